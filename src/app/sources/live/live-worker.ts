import { createClient } from '../../../client/client';
import type { HistoryOptions } from '../../../client/servers/mapache/history-endpoint';
import type {
  Client,
  ClientTotals,
  ConnectionStatus,
  InjectedFault,
  SampleBatch,
  TransportKind,
} from '../../../client/types';
import type { SignalSpans } from '../../../coverage/rejected-spans';
import type { PatternCoverage } from '../../../coverage/types';
import type { ClockState } from '../../../series/car-clock';
import { getTransferList } from '../../../series/columns';
import { type Span, shiftSpan } from '../../../time/span';
import { MS_US } from '../../../time/units';
import { type Packet, PacketBuilder } from '../shared/packet-builder';
import { createBrowserFetch } from './browser-fetch';
import { FlushInterval } from './flush-interval';

export interface LiveWorkerOptions {
  server: string;
  token: string | undefined;
  transport: TransportKind | undefined;
  firstWindowUs: number;
  history: HistoryOptions;
  maxGapAgeUs: number;
}

export interface LiveWorkerStatus {
  connection: ConnectionStatus;
  coverage: PatternCoverage[];
  rejectedSpans: SignalSpans[];
  ingestNowUs: number | undefined;
  /** The sum of the steps of the server's clock. This status includes it, and the clocks in packets do not. */
  clockStepUs: number;
  /**
   * The worker's monotonic clock. The page's own would mislead, because a busy page receives messages late and in
   * bursts.
   */
  monotonicUs: number;
  totals: ClientTotals;
  fault: InjectedFault | undefined;
}

export interface LiveWorkerMessage {
  packets: Packet[];
  status?: LiveWorkerStatus;
  /** The message of an unhandled promise rejection. A browser does not propagate those from a worker to its page. */
  errorMessage?: string;
}

/** A flush runs this long after each interval boundary, so that it includes the network reads made at that boundary. */
const FLUSH_DELAY_MS = 2;
/** A buffer is flushed at this size, because merging a larger packet would be a long task on the page. */
const MAX_BUFFERED_SAMPLES = 100_000;
/**
 * A backfill that buffers this many samples between two statuses is CPU-bound, so live flushes slow down to leave it
 * time.
 */
const FAST_BACKFILL_SAMPLES = 15_000;
const STATUS_INTERVAL_MS = 200;
/** Each signal takes memory on the page however few samples it has, so the sample budget alone does not bound it. */
const MAX_VEHICLE_SIGNALS = 10_000;

/**
 * The worker side of the live source. It runs the client, and posts packets of samples and the connection status to the
 * page.
 */
export class LiveWorker {
  readonly client: Client;
  private readonly packetBuilders = new Map<string, PacketBuilder>();
  private readonly flushInterval = new FlushInterval();
  private flushTimer: ReturnType<typeof setTimeout> | undefined;
  private nextFlushMs = 0;
  private fastBackfillUntilMs = 0;
  private lastFlushMs = 0;
  private lastStatusMs = 0;

  constructor(
    options: LiveWorkerOptions,
    private readonly postMessage: (message: LiveWorkerMessage, transfer: ArrayBufferLike[]) => void,
  ) {
    // A transport set in the URL overrides the preferred one, however many tabs are open.
    const fetch = createBrowserFetch(options.server, (preferredTransport) =>
      queueMicrotask(() => this.client.setTransport(options.transport ?? preferredTransport)),
    );
    this.client = createClient({
      ...options,
      fetch,
      diagnosesSilence: true,
      maxVehicleSignals: MAX_VEHICLE_SIGNALS,
      getFlushIntervalMs: () => this.flushInterval.intervalMs,
      onSamples: (batch) => this.addBatch(batch),
      onBackfilled: () =>
        [...this.packetBuilders.values()].some(({ buffers }) => buffers.backfill.size > 0) && this.flush(true),
    });
    this.flush();
  }

  /** Continues the vehicle time of samples that the page has restored. Call it before subscribing. */
  restoreClock(vehicle: string, clock: ClockState): void {
    this.packetBuilders.set(vehicle, new PacketBuilder(vehicle, clock));
  }

  setFlushRelaxed(isRelaxed: boolean): void {
    this.flushInterval.isRelaxed = isRelaxed;
  }

  /** `oldestSampleUs` is earlier than `cutoffUs` when a signal that has stopped retains its last sample. The times include `clockStepUs`. */
  evictBefore(cutoffUs: number, pausedSpan: Span | undefined, oldestSampleUs: number, clockStepUs: number): void {
    const deltaUs = this.client.getClockStepUs() - clockStepUs;
    this.client.evictBefore(cutoffUs + deltaUs, pausedSpan && shiftSpan(pausedSpan, deltaUs));
    for (const { clock } of this.packetBuilders.values()) clock.evictBefore(oldestSampleUs - clockStepUs);
  }

  private addBatch(batch: SampleBatch): void {
    const isFirstBatch = !this.packetBuilders.has(batch.vehicle);
    if (isFirstBatch) this.packetBuilders.set(batch.vehicle, new PacketBuilder(batch.vehicle));
    const builder = this.packetBuilders.get(batch.vehicle)!;
    builder.addBatch(batch);
    const nowMs = performance.now();
    if (builder.buffers.backfill.size >= FAST_BACKFILL_SAMPLES) this.fastBackfillUntilMs = nowMs + STATUS_INTERVAL_MS;
    if (batch.origin === 'live') this.flushInterval.recordBatch(batch.names.length, nowMs);
    const nextIntervalMs = this.flushInterval.getNextFlushMs(this.lastFlushMs) + FLUSH_DELAY_MS;
    if (isFirstBatch || builder.buffers[batch.origin].size >= MAX_BUFFERED_SAMPLES) this.flush(true);
    else if (nextIntervalMs < this.nextFlushMs && nowMs > this.fastBackfillUntilMs) this.scheduleFlush(nextIntervalMs);
    // A long backfill can delay the timer.
    else if (nowMs > this.nextFlushMs + this.flushInterval.intervalMs) this.flush();
  }

  private scheduleFlush(atMs: number): void {
    clearTimeout(this.flushTimer);
    this.nextFlushMs = atMs;
    this.flushTimer = setTimeout(() => this.flush(), Math.ceil(atMs - performance.now()));
  }

  /**
   * Posts the buffered samples. Backfilled ones are sent only with a status, so that they never arrive after the
   * coverage that confirms them and do not cause a redraw in every frame.
   */
  private flush(needsStatus = false): void {
    const nowMs = performance.now();
    const packetBuilders = [...this.packetBuilders.values()];
    for (const { clock } of packetBuilders) clock.advanceTime((nowMs - this.lastFlushMs) * MS_US);
    const hasStatus = needsStatus || nowMs - this.lastStatusMs > STATUS_INTERVAL_MS - this.flushInterval.intervalMs / 2;
    const origins = hasStatus ? (['backfill', 'live'] as const) : (['live'] as const);
    const message: LiveWorkerMessage = {
      packets: origins.flatMap((origin) =>
        packetBuilders.filter(({ buffers }) => buffers[origin].size > 0).map((builder) => builder.takePacket(origin)),
      ),
    };
    if (hasStatus) {
      const { client } = this;
      message.status = {
        connection: client.getStatus(),
        coverage: client.getCoverage(),
        rejectedSpans: client.getRejectedSpans(),
        ingestNowUs: client.getIngestNowUs(),
        clockStepUs: client.getClockStepUs(),
        monotonicUs: nowMs * MS_US,
        totals: client.getTotals(),
        fault: client.getFault(),
      };
      this.lastStatusMs = nowMs;
    }
    this.lastFlushMs = nowMs;
    this.scheduleFlush(nowMs + STATUS_INTERVAL_MS);
    if (!message.status && message.packets.length === 0) return;
    this.postMessage(message, getTransferList(message.packets.map(({ columns }) => columns)));
  }
}
