import type { RejectedSpans } from '../coverage/rejected-spans';
import type { UncertainSpans } from '../coverage/uncertain-spans';
import type { Span } from '../time/span';
import { MINUTE_US, MS_US, SECOND_US } from '../time/units';
import type { HistorySource } from './backfill/history-source';
import type { IngestClock } from './ingest-clock';
import type { RequestLog } from './request-log';
import type { ServerClockSteps } from './server-clock-steps';
import type { Timers } from './timers';
import type { Transport } from './transport/transport';
import type { SampleBatch, SourceKind, TransportKind } from './types';

const WARNING_LIFETIME_US = MINUTE_US;
const MAX_WARNINGS = 20;

/** What the client has detected about its server. */
interface ServerInfo {
  /** Whether the latest stream used the relay's protocol extension. */
  isRelay: boolean;
  /** The `instance` of the first relay that responded. */
  firstInstance?: string;
  /** Whether another relay instance has responded too. Each instance assigns its own ingest times. */
  hasReplicas: boolean;
  windowUs: number;
  /** The `historyFromUs` of the latest relay to respond. */
  historyFromUs?: number | undefined;
  /** False until the request for `windowUs` has ended, or has taken so long that the default is used meanwhile. */
  isWindowResolved: boolean;
  /** The `generatedHistory` of the latest relay to respond. */
  generatedHistory?: Span | undefined;
  /** If set, the server's history before this time contradicts samples that were received live, and is not fetched. */
  excludedBeforeUs?: number;
}

export function getServerKind({ isRelay }: ServerInfo): SourceKind {
  return isRelay ? 'relay' : 'mapache-live';
}

export function recordRelayInstance(server: ServerInfo, instance: string): void {
  server.firstInstance ??= instance;
  server.hasReplicas ||= instance !== server.firstInstance;
}

/** The dependencies, settings and mutable state shared by the components of one client. */
export interface ClientContext {
  readonly openRequest: Transport;
  readonly timers: Timers;
  readonly random: () => number;
  readonly clock: IngestClock;
  readonly clockSteps: ServerClockSteps;
  readonly uncertainSpans: UncertainSpans;
  readonly rejectedSpans: RejectedSpans;
  readonly requestLog: RequestLog;
  readonly warnings: WarningList;
  readonly server: ServerInfo;
  /** Where backfills are fetched, in order of preference. The first is the server of the live stream. */
  readonly historySources: readonly HistorySource[];
  /** The URL that precedes `/live/sse`, without a trailing slash. */
  readonly baseUrl: string;
  readonly token: string | undefined;
  readonly includeRecords: boolean;
  readonly newestFirst: boolean;
  readonly maxVehicleSignals: number;
  readonly maxGapAgeUs: number;
  transport: TransportKind;
  isReplayEnabled: boolean;
  /**
   * Active time: monotonic time that excludes system sleep and paused reading. Timeouts use it, since neither is a
   * connection failure. Names that end in `ActiveUs` are on this clock.
   */
  activeUs: number;
  /** Counts of requests in flight. They are limited because a browser allows only six connections to a host. */
  readonly inFlight: { backfillCount: number; probeCount: number };
  deliverBatch(batch: SampleBatch): void;
  notifyBackfilled(): void;
  /** Whether the system has slept since the last tick. A network read may precede the tick that handles the sleep. */
  hasSleptSinceTick(): boolean;
  /** Call it after a step of Mapache's clock. If no stream spanned the step, `refetchFromUs` is its earliest time. */
  handleClockStep(refetchFromUs: number | undefined): void;
  /** Updates the live connections and backfill schedulers now, without waiting for the next tick. */
  update(): void;
}

/** Warnings for the user, one per topic. Each expires `WARNING_LIFETIME_US` after it was last set. */
export class WarningList {
  private readonly warningsByTopic = new Map<string, { text: string; expiryMonoUs: number }>();

  constructor(private readonly timers: Timers) {}

  set(topic: string, text: string): void {
    if (this.warningsByTopic.size >= MAX_WARNINGS && !this.warningsByTopic.has(topic))
      this.delete(this.warningsByTopic.keys().next().value!);
    this.warningsByTopic.set(topic, { text, expiryMonoUs: this.timers.getMonotonicUs() + WARNING_LIFETIME_US });
  }

  delete(topic: string): void {
    this.warningsByTopic.delete(topic);
  }

  getActiveMessages(): string[] {
    const monoUs = this.timers.getMonotonicUs();
    return [...this.warningsByTopic.values()]
      .filter((warning) => warning.expiryMonoUs > monoUs)
      .map(({ text }) => text);
  }
}

/** Exponential backoff with jitter. The 2 s cap limits how long a restored network stays unused. */
export function computeBackoffUs(failureCount: number, random: () => number): number {
  return Math.round(Math.min(2 * SECOND_US, 100 * MS_US * 2 ** (failureCount - 1)) * (0.5 + random() / 2));
}

export function computeBusyBackoffUs(random: () => number): number {
  return Math.round((1 + random()) * SECOND_US);
}
