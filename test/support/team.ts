/** Pages and relays with the real team state, joined by queues that a test delivers in any order. */
import { openServerMarkers } from '../../src/app/session/server-markers';
import { getValues, setEntries } from '../../src/app/storage/entries';
import { SyncedDocument } from '../../src/app/storage/synced-document';
import { TeamClient } from '../../src/app/storage/team-client';
import { createLayout, createOverviewPage, createPanel } from '../../src/app/workspace/edits';
import { createTeamLayoutBackend, TEAM_LAYOUT_FORMAT } from '../../src/app/workspace/team-layout';
import { createWorkspace } from '../../src/app/workspace/workspace';
import { TeamReplicator } from '../../src/relay/team/team-replicator';
import { TeamStore } from '../../src/relay/team/team-store';
import { TEAM_DOCUMENT_NAMES } from '../../src/team/documents';

const SILENT_LOGGER = { info() {}, warn() {}, error() {}, warnThrottled() {} };

export const createSuggestedLayout = () =>
  createLayout([createOverviewPage(['a', 'b'].map((id) => createPanel('strip', ['speed'], { id })))]);

export function createMemoryBackend(text = null) {
  return {
    read: () => text,
    write(newText) {
      text = newText;
    },
    subscribe() {},
  };
}

export class SimulatedRelay {
  store: TeamStore;
  replicator: TeamReplicator;
  screens = new Set<SimulatedScreen>();

  /** `brokerQueue` receives what the relay publishes. */
  constructor(private readonly brokerQueue = []) {
    this.restart();
  }

  /** Loses everything, as if its disk were replaced. */
  restart() {
    for (const screen of this.screens) screen.disconnect();
    this.store = new TeamStore(() => Date.now());
    this.replicator = new TeamReplicator(this.store, (message) => this.brokerQueue.push(message), SILENT_LOGGER);
    this.store.subscribe(({ document, entries }) => {
      for (const screen of this.screens) screen.inbox.push({ type: 'entries', document, entries });
    });
  }
}

export class SimulatedScreen {
  team: TeamClient;
  workspace;
  markerStore;
  inbox = [];
  outbox = [];
  errors = [];
  private relay: SimulatedRelay | undefined;
  private listener;
  private readonly storage = new Map();

  constructor(private readonly options: { author?: string; clockErrorMs?: number; isWall?: boolean } = {}) {
    this.reload();
  }

  get layout() {
    return this.workspace.getState().layout;
  }

  get markers() {
    return getValues(this.markerStore.getState()).sort((a, b) => a.id.localeCompare(b.id));
  }

  /** Adds or changes the marker `id`, or deletes it if `fields` is null. */
  setMarker(id, fields) {
    const marker = this.markers.find((other) => other.id === id) ?? { id, atUs: 1, note: '', number: 1 };
    setEntries(this.markerStore, [[id, fields && { ...marker, ...fields }]]);
  }

  /** Starts a new page on the same browser storage. */
  reload() {
    this.disconnect();
    const getBackend = (key) => this.storage.getOrInsertComputed(key, () => createMemoryBackend());
    const outbox = [];
    this.outbox = outbox;
    this.team = new TeamClient({
      id: 'test',
      createCache: getBackend,
      isReadOnly: () => this.options.isWall ?? false,
      getUrl: (path) => new URL(path, 'http://relay.test'),
      openTransport: (listener) => {
        this.listener = listener;
        return { send: (message) => outbox.push(structuredClone(message)), reconnect: () => this.disconnect() };
      },
    });
    this.team.status.setState({ author: this.options.author ?? '' });
    this.team.getNowMs = () => Date.now() + (this.options.clockErrorMs ?? 0);
    this.markerStore = openServerMarkers('', () => {}, this.team, getBackend('local markers'));
    const backend = createTeamLayoutBackend(this.team, getBackend('private'), () => document.base);
    const document = new SyncedDocument(backend, TEAM_LAYOUT_FORMAT, createSuggestedLayout());
    const workspace = createWorkspace(document.base);
    this.workspace = workspace;
    let appliedLayout = document.base;
    const syncLayout = () => {
      appliedLayout = document.sync(workspace.getState().layout);
      workspace.setState({ layout: appliedLayout });
    };
    syncLayout();
    workspace.subscribe(({ layout }) => layout === appliedLayout || syncLayout());
    backend.subscribe(syncLayout);
  }

  connect(relay: SimulatedRelay) {
    this.disconnect();
    this.relay = relay;
    relay.screens.add(this);
    const documents = Object.fromEntries(
      TEAM_DOCUMENT_NAMES.map((name) => [name, [...relay.store.read(name).values()]]),
    );
    this.inbox.push({ type: 'welcome', nowMs: Date.now(), documents });
  }

  /** Loses the messages in flight. */
  disconnect() {
    this.relay?.screens.delete(this);
    this.relay = undefined;
    this.inbox.length = this.outbox.length = 0;
    this.listener?.onClose();
  }

  deliverToRelay() {
    for (const { document, entries } of this.outbox.splice(0)) {
      const error = this.relay.store.merge(document, entries, 'page');
      if (error) this.errors.push(error);
      this.inbox.push({ type: 'result', error });
    }
  }

  deliverToScreen(count = this.inbox.length) {
    for (const message of this.inbox.splice(0, count)) this.listener.onMessage(structuredClone(message));
  }
}

/** Delivers the messages of `screens` until none is left. */
export async function deliverAll(screens: SimulatedScreen[]) {
  do {
    for (const screen of screens) {
      screen.deliverToRelay();
      screen.deliverToScreen();
    }
    await Promise.resolve();
  } while (screens.some(({ inbox, outbox }) => inbox.length + outbox.length > 0));
}
