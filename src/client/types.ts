import type { SignalSpans } from '../coverage/rejected-spans';
import type { PatternCoverage } from '../coverage/types';
import type { Catalogue, CatalogueSignal } from '../protocol/catalogue';
import type { WireSignal } from '../protocol/signal';
import type { Span } from '../time/span';

export type TransportKind = 'sse' | 'ws';

export interface Subscription {
  vehicle: string;
  patterns: readonly string[];
}

/**
 * New samples of one vehicle from one network read, as parallel columns in arrival order. The receiver may retain the
 * arrays.
 */
export interface SampleBatch {
  vehicle: string;
  origin: 'live' | 'backfill';
  names: string[];
  carUs: number[];
  /** For a sample without `created_at`, the client's estimate of the ingest clock at its arrival. */
  ingestUs: number[];
  values: number[];
  /** The samples with all of Mapache's fields. Present only with the `includeRecords` option. */
  records?: WireSignal[];
}

export type ConnectionState =
  'live' | 'catching-up' | 'lagging' | 'car-silent' | 'connecting' | 'reconnecting' | 'refused';

export interface VehicleStatus {
  vehicle: string;
  state: ConnectionState;
  /** The cause of `state` and the action being taken, as text for the user. Empty when there is no problem. */
  detail: string;
  /** The latency of the newest live samples, above the minimum latency observed. */
  lagUs: number;
  /**
   * Whether a backfill for a first connect or a reconnect is in progress, or will start once the connection is
   * restored.
   */
  isBackfilling: boolean;
  /** Set while `maxVehicleSignals` excludes signals of this vehicle. */
  signalLimitWarning?: string;
  /** Set if nothing arrives because the server does not know the vehicle, or any subscribed signal. `detail` names it. */
  unknownName?: 'vehicle' | 'signal';
  /** Set in `car-silent` while nothing shows that the vehicle exists, so its id may be mistyped. */
  isVehicleUnconfirmed?: boolean;
}

/** The state of Mapache's query service. It is `unused` until a stream opens, and beside a relay. */
export interface QueryServiceStatus {
  state: 'unused' | 'detecting' | 'available' | 'absent' | 'unauthorized' | 'unreachable';
  /** The URL that precedes `/query/pairs`. */
  url: string;
  /** Why it cannot be used, as a lower-case clause. */
  detail: string;
  /** Whether it cannot be used and, in the last minute, might have supplied data that the live server lacked. */
  isNeeded: boolean;
}

export interface ConnectionStatus {
  /** The state and detail that summarize all vehicles. */
  state: ConnectionState;
  detail: string;
  /** Set if every vehicle's status has it. */
  unknownName?: VehicleStatus['unknownName'];
  vehicles: VehicleStatus[];
  /** Active warnings, such as that replay is unavailable. */
  warnings: string[];
  /** The duration of history that the server retains in memory. */
  serverWindowUs: number;
  /** The start of the history that is stored on disk, by a relay or in Mapache's database, whose start is unknown and given as 0. */
  historyFromUs?: number | undefined;
  /** Present with the `history` option. */
  queryService?: QueryServiceStatus | undefined;
}

export type ConnectReason =
  'first-connect' | 'reconnect' | 'dead-stream' | 'lag' | 'wake' | 'subscription' | 'transport';

/**
 * `possible-drop` refetches a range in which the server may have dropped samples. `follow-up` resumes an interrupted
 * response. `retry` requests a range that an earlier response did not confirm.
 */
export type BackfillReason = 'history' | 'gap' | 'possible-drop' | 'follow-up' | 'retry';

/**
 * `done`: a backfill received its complete response. `closed`: this client ended the request. `cut`: the response was
 * interrupted. `failed`: no usable response arrived. `busy`: the server rejected it temporarily. `refused`: the server
 * rejected it permanently.
 */
export type RequestOutcome = 'open' | 'done' | 'closed' | 'cut' | 'failed' | 'busy' | 'refused';

export interface RequestFailure {
  outcome: 'cut' | 'failed' | 'busy' | 'refused';
  /** A lower-case clause, suitable for use after a colon. */
  detail: string;
}

export type SourceKind = 'relay' | 'mapache-live' | 'mapache-query';

/** One live stream or one backfill request. Times are on the ingest clock. */
export interface RequestLogEntry {
  id: number;
  /** The vehicle id. A relay's live stream may carry several vehicles, whose ids are joined by ", ". */
  vehicle: string;
  origin: 'live' | 'backfill';
  transport: TransportKind;
  reason: ConnectReason | BackfillReason;
  /** Undefined for a live stream that has not responded. */
  source?: SourceKind | undefined;
  /** The backoff delay before this attempt. */
  backoffUs: number;
  /** The `Last-Event-ID` or `since` that was sent. Live streams send none. */
  cursorUs?: number;
  /** The span that a backfill requested. */
  requestedSpan?: Span;
  /** The parts of `requestedSpan` that the response completed. */
  confirmedSpans?: Span[] | undefined;
  /** From the oldest sample received to the newest. */
  receivedSpan?: Span;
  /** Samples received, duplicates included. */
  sampleCount: number;
  duplicateCount: number;
  /** The parts of `requestedSpan` that were within the server's window, and that it did not confirm. */
  unavailableSpans: Span[];
  /** The parts of `requestedSpan` that had left the server's window by the time of its response. */
  expiredSpans?: Span[];
  /** Whether the server started a valid stream. */
  hasResponded: boolean;
  /** The time from the request to its first live sample. */
  timeToFirstLiveSampleUs?: number;
  /** Undefined until the ingest clock is known. */
  startUs?: number;
  endUs?: number;
  outcome: RequestOutcome;
  /** Why the request ended, using the server's message if it sent one. */
  detail: string;
}

/** Counts since the client was created. */
export interface ClientTotals {
  /** Samples delivered to the receiver. */
  sampleCount: number;
  duplicateCount: number;
  malformedCount: number;
  /** Bytes of response bodies, after any decompression. */
  bytes: number;
  /** The part of `bytes` used by backfills and probes. */
  backfillBytes: number;
}

/** A fault that the client injects into its own connection to demonstrate gap recovery. The server is not affected. */
export type InjectedFault =
  | { kind: 'drop'; durationUs: number }
  | { kind: 'stall'; durationUs: number }
  | { kind: 'throttle'; durationUs: number; bytesPerSecond: number };

export interface Client {
  /**
   * Replaces the subscriptions. Patterns that stay subscribed are not interrupted, and a new pattern's first window is
   * backfilled. Throws, and changes nothing, if a pattern is invalid or there are too many.
   */
  subscribe(subscriptions: readonly Subscription[]): void;
  /**
   * Imports the coverage of an earlier client whose samples the receiver still stores. Call it before `subscribe`. The
   * time between those spans and now is then backfilled or marked lost. Samples at the edges of the spans may be
   * delivered again.
   */
  restoreCoverage(coverage: readonly PatternCoverage[]): void;
  /**
   * Backfills the samples measured in `span`, as when the user scrolls back. Servers select by ingest time, so this
   * fetches all time from the start of `span` to the present that has no coverage state yet.
   */
  requestRange(span: Span): void;
  /**
   * Evicts coverage and request log entries before `ingestUs`, except within `pinnedSpan`. Call it after evicting those
   * samples.
   */
  evictBefore(ingestUs: number, pinnedSpan?: Span): void;
  /** The current ingest time, or undefined until the ingest clock is known. */
  getIngestNowUs(): number | undefined;
  /**
   * The sum of the steps of the server's clock since this client connected. The times that these methods take and return
   * include it. A batch's `ingestUs` does not, so that it never steps.
   */
  getClockStepUs(): number;
  getStatus(): ConnectionStatus;
  getCoverage(): PatternCoverage[];
  /** Whether the server has confirmed, or lacks, everything that was requested before `ingestUs`. */
  isResolvedBefore(ingestUs: number): boolean;
  /** The lost spans, of any pattern, that left the server's window before a response covered them. */
  getExpiredSpans(): Span[];
  /**
   * Resolves to the relay's catalogue, or to undefined if the server has none. Rejects if the request fails, with an
   * error named `RefusedError` if the server refused it.
   */
  fetchCatalogue(): Promise<Catalogue | undefined>;
  /** Lists a vehicle's signals with a short `*` request, which does not affect coverage. */
  discoverSignals(vehicle: string): Promise<CatalogueSignal[]>;
  /** Asks the server about the subscribed vehicles and patterns that have no samples, and describes those it lacks. */
  describeUnknownNames(): Promise<string[]>;
  /** The spans in which a relay dropped messages of a signal. They do not affect coverage, which is by pattern. */
  getRejectedSpans(): SignalSpans[];
  /** Skips the current reconnect backoff. Call it when connectivity may have changed, such as on an `online` event. */
  retryNow(): void;
  /** Replaces the token of the query service. If it is accepted, lost spans are requested again. */
  setHistoryToken(token: string): void;
  setTransport(transport: TransportKind): void;
  /** With replay disabled, no backfill is requested and each gap is marked lost immediately. */
  setReplay(isEnabled: boolean): void;
  /** The most recent live streams and backfill requests, oldest first. */
  getRequestLog(): RequestLogEntry[];
  getTotals(): ClientTotals;
  /** Injects `fault`, replacing any active one. `undefined` clears it. */
  setFault(fault: InjectedFault | undefined): void;
  /** The active fault, with its remaining duration. */
  getFault(): InjectedFault | undefined;
  /** Pauses network reads, for a receiver that cannot keep up. Samples missed meanwhile are backfilled afterwards. */
  setPaused(isPaused: boolean): void;
  close(): void;
}
