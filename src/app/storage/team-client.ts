import { createStore } from 'zustand/vanilla';
import type { TeamChange, TeamEntry, TeamServerMessage } from '../../protocol/team';
import { isTeamDocumentName, TEAM_DOCUMENT_NAMES, TEAM_DOCUMENTS, type TeamDocumentName } from '../../team/documents';
import { createId } from '../../util/random-id';
import type { DocumentBackend } from './synced-document';
import { TeamReplica } from './team-replica';
import type { TeamTransport, TeamTransportListener } from './team-socket';

export interface TeamStatus {
  /** `connecting` lasts only until the first attempt ends. */
  connection: 'connecting' | 'connected' | 'offline';
  /** Why the relay refuses the connection. */
  connectionError?: string | undefined;
  /** Why this connection may only read. */
  writeError?: string | undefined;
  /** Why the relay refused changes that this page still has. */
  refusalError?: string | undefined;
  /** Why the relay cannot save team state. */
  saveError?: string | undefined;
  hasUnsharedChanges: boolean;
  /** False if the browser's storage is full or blocked. */
  isCached: boolean;
  author: string;
}

export interface TeamClientOptions {
  /** Identifies the team in the keys of this browser's storage. */
  id: string;
  openTransport(listener: TeamTransportListener): TeamTransport;
  createCache(document: TeamDocumentName): DocumentBackend;
  /** While it returns true, as on a wall, nothing is sent. */
  isReadOnly(): boolean;
  /** Returns the URL of one of the relay's routes, with the token. */
  getUrl(path: string): URL;
}

/** Keeps this page's replicas of the team's documents in step with the relay's. */
export class TeamClient {
  readonly status = createStore<TeamStatus>(() => ({
    connection: 'connecting',
    hasUnsharedChanges: false,
    isCached: true,
    author: '',
  }));
  readonly id: string;
  /** Identifies this page until it is closed. */
  readonly screenId = createId();
  readonly getUrl: TeamClientOptions['getUrl'];
  private readonly replicas: Map<TeamDocumentName, TeamReplica>;
  private readonly transport: TeamTransport;
  /** Only one write is in flight, so edits made meanwhile are sent together. */
  private pendingWrite: { replica: TeamReplica; batch: TeamEntry[] } | undefined;
  private retryTimer: ReturnType<typeof setTimeout> | undefined;
  private shouldDiscard = false;
  /** The relay's clock minus `Date.now()`. */
  private clockOffsetMs = 0;

  constructor(private readonly options: TeamClientOptions) {
    this.id = options.id;
    this.getUrl = options.getUrl;
    const names = TEAM_DOCUMENT_NAMES.filter((name) => !TEAM_DOCUMENTS[name].isRelayOnly);
    this.replicas = new Map(names.map((name) => [name, new TeamReplica(name, options.createCache(name))]));
    this.transport = options.openTransport({
      onMessage: (message) => this.handleMessage(message),
      onClose: () => {
        this.pendingWrite = undefined;
        this.status.setState({ connection: 'offline' });
      },
    });
  }

  getDocument(name: TeamDocumentName): TeamReplica {
    return this.replicas.get(name)!;
  }

  /** Returns the time on the relay's clock, or on this machine's before the first connection. */
  getNowMs(): number {
    return Date.now() + this.clockOffsetMs;
  }

  /** Sets keys to values, or deletes those whose value is null. By default, this supersedes every known entry. */
  write(name: TeamDocumentName, changes: readonly TeamChange[], version?: number): void {
    if (changes.length === 0) return;
    // An entry of version 0 is generated, and conflicts with no edit.
    const writer = TEAM_DOCUMENTS[name].retainsConflicts && version !== 0 ? this.screenId : undefined;
    const { author } = this.status.getState();
    this.getDocument(name).addLocalChanges(changes, { author, atMs: this.getNowMs(), writer }, version);
    queueMicrotask(() => this.sendNextBatch());
  }

  /** Connects again at once, as after the token has changed. */
  reconnect(): void {
    this.transport.reconnect();
  }

  /** Replaces this page's documents with the relay's, once it is reachable. */
  discardUnsharedChanges(): void {
    this.shouldDiscard = true;
    this.reconnect();
  }

  /** Resolves when the first attempt to connect has ended. */
  waitForFirstAttempt(): Promise<void> {
    return new Promise((resolve) => {
      if (this.status.getState().connection !== 'connecting') return resolve();
      const unsubscribe = this.status.subscribe(({ connection }) => {
        if (connection === 'connecting') return;
        unsubscribe();
        resolve();
      });
    });
  }

  private handleMessage(message: TeamServerMessage): void {
    if ('nowMs' in message) this.clockOffsetMs = message.nowMs - Date.now();
    if (message.type === 'welcome') {
      for (const [name, replica] of this.replicas)
        replica[this.shouldDiscard ? 'reset' : 'reconcile'](message.documents[name] ?? []);
      this.shouldDiscard = false;
      const { writeError } = message;
      this.status.setState({
        connection: 'connected',
        connectionError: undefined,
        refusalError: undefined,
        writeError,
      });
    } else if (message.type === 'entries') {
      if (isTeamDocumentName(message.document)) this.replicas.get(message.document)?.addRelayEntries(message.entries);
    } else if (message.type === 'result') this.handleResult(message.error, message.retryAfterMs);
    else if (message.type === 'refusal') this.status.setState({ connectionError: message.error });
    else if (message.type === 'heartbeat' && message.saveError !== this.status.getState().saveError)
      this.status.setState({ saveError: message.saveError });
    this.sendNextBatch();
  }

  private handleResult(error: string | undefined, retryAfterMs: number | undefined): void {
    const write = this.pendingWrite;
    this.pendingWrite = undefined;
    if (retryAfterMs === undefined) {
      write?.replica.finishBatch(write.batch, error !== undefined);
      if (error !== undefined) this.status.setState({ refusalError: error });
      return;
    }
    this.retryTimer = setTimeout(() => {
      this.retryTimer = undefined;
      this.sendNextBatch();
    }, retryAfterMs);
  }

  private sendNextBatch(): void {
    const status = this.status.getState();
    const replicas = [...this.replicas.values()];
    const canSend = status.connection === 'connected' && !status.writeError && !this.options.isReadOnly();
    for (const replica of replicas) {
      if (!canSend || this.pendingWrite || this.retryTimer !== undefined) break;
      const batch = replica.getNextBatch();
      if (batch.length === 0) continue;
      this.pendingWrite = { replica, batch };
      this.transport.send({ type: 'write', document: replica.name, entries: batch });
    }
    const hasUnsharedChanges = replicas.some((replica) => replica.hasUnsharedEntries);
    const isCached = replicas.every((replica) => replica.isCached);
    if (hasUnsharedChanges !== status.hasUnsharedChanges || isCached !== status.isCached)
      this.status.setState({ hasUnsharedChanges, isCached, ...(!hasUnsharedChanges && { refusalError: undefined }) });
  }
}
