import { join } from 'node:path';
import { TEAM_DOCUMENT_NAMES } from '../../team/documents';
import { MS_US } from '../../time/units';
import type { RelayClock } from '../clock';
import { type Broker, type MqttMessage, publishOnce } from '../ingest/mqtt/broker';
import type { Logger } from '../logger';
import { startLayoutPurges } from './layout-purger';
import { LayoutVersions } from './layout-versions';
import { RecordFile } from './record-file';
import { StoredList } from './stored-list';
import { TeamReplicator } from './team-replicator';
import { TeamStore } from './team-store';

const RECONCILE_INTERVAL_MS = 2_000;

export interface TeamOptions {
  /** Pages cache team state under this name, so that a demo's never merges into that of a service on the same port. */
  name: string;
  /** Without it, team state is only in memory. */
  dataDirectory: string | undefined;
  /** Whether team state is exchanged with the other relays on the broker. */
  isReplicated: boolean;
}

/** The relay's team state: the store, with its files, its replication and the earlier versions of the layout. */
export class Team {
  readonly store: TeamStore;
  readonly layoutVersions: LayoutVersions;
  readonly replicator: TeamReplicator | undefined;
  /** For the alarm log and the webhook's queue, if the relay has no disk history. */
  readonly records = new RecordFile();
  readonly #files = new Map<string, StoredList>();
  #reconcileTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly options: TeamOptions,
    broker: Broker,
    clock: RelayClock,
    private readonly logger: Logger,
  ) {
    this.store = new TeamStore(() => Math.round((clock() + clock.stepUs) / MS_US));
    this.layoutVersions = new LayoutVersions(this.store, () => this.#files.get('layout-versions')?.scheduleSave());
    this.store.subscribe(({ document, origin }) => origin === 'disk' || this.#files.get(document)?.scheduleSave());
    startLayoutPurges(this.store);
    const publish = (message: MqttMessage) => {
      if (broker.hasOtherSubscribers?.() ?? true) publishOnce(broker, message, logger);
    };
    this.replicator = options.isReplicated ? new TeamReplicator(this.store, publish, logger) : undefined;
  }

  /** Why team state is not saved. */
  get saveError(): string | undefined {
    return this.#files.values().find(({ error }) => error !== undefined)?.error;
  }

  /** Loads the stored state. Relays that share a data directory each have their own `historyDirectory` in it. */
  async open(historyDirectory: string | undefined): Promise<void> {
    const { dataDirectory } = this.options;
    if (dataDirectory !== undefined) await this.#loadFiles(join(historyDirectory ?? dataDirectory, 'team'));
    this.#reconcileTimer = setInterval(() => this.replicator?.reconcile(), RECONCILE_INTERVAL_MS);
  }

  async close(): Promise<void> {
    clearInterval(this.#reconcileTimer);
    await Promise.all(this.#files.values().map((file) => file.close()));
  }

  async #loadFiles(directory: string): Promise<void> {
    const createFile = (name: string, getItems: () => unknown[]) => {
      const file = new StoredList(join(directory, `${name}.json`), getItems, this.logger);
      this.#files.set(name, file);
      return file;
    };
    const loadFile = (name: string, getItems: () => unknown[]) => createFile(name, getItems).load();
    await this.records.open((getItems) => createFile('records', getItems));
    this.layoutVersions.restore(await loadFile('layout-versions', () => this.layoutVersions.versions));
    for (const name of TEAM_DOCUMENT_NAMES) {
      const cause = this.store.merge(name, await loadFile(name, () => [...this.store.read(name).values()]), 'disk');
      if (cause) this.logger.warn({ directory, cause }, 'ignored stored team state');
    }
  }
}
