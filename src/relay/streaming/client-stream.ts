import { PROTOCOL_VERSION, type ReplaySummary, type SampleOrigin, type ServerNotice } from '../../protocol/messages';
import type { DecodedStreamRequest } from '../../protocol/request';
import { MINUTE_US } from '../../time/units';
import type { IngestedSample } from '../history/sample';
import type { IngestPipeline } from '../ingest/pipeline';
import type { SampleListener } from '../ingest/sample-hub';
import type { BufferBudget } from './buffer-budget';
import type { ClientConnection } from './connection';
import { createExtensionEncoder, createMapacheEncoder, type StreamEncoder } from './encoder';
import { openReplay } from './replay';
import { type Heartbeat, SendBuffer } from './send-buffer';
import { createWallTimeEncoder } from './wall-time';

const MIN_RATE_INTERVAL_MS = 10;
/** A replay keeps evicted history in memory, so it may fall only this far behind the start of the retained range. */
const MAX_REPLAY_LAG_US = MINUTE_US;

export interface StreamHooks {
  instanceId: string;
  /** Called when the replay finishes or the stream ends. It may be called more than once. */
  onReplayEnd(): void;
  onSamplesSent(sampleCount: number): void;
  onTooSlow(reason: 'write_timeout' | 'buffer_memory'): void;
  onError(error: unknown): void;
}

function findEarliestMs(...timesMs: (number | undefined)[]): number {
  return Math.min(...timesMs.map((timeMs) => timeMs ?? Number.POSITIVE_INFINITY));
}

/**
 * One client's stream: its replay, then live samples from the end of the replay's snapshot. One write is in flight at a
 * time and the others are queued, so a slow client does not delay other clients. A client that falls too far behind is
 * disconnected; samples are never skipped.
 */
export class ClientStream {
  readonly #encoder: StreamEncoder;
  readonly #clockStepUs: number;
  readonly #cleanupCallbacks: (() => void)[] = [];
  readonly #buffer: SendBuffer;
  /** The ingest time of the replayed samples that are being written. */
  #replayPositionUs = Number.POSITIVE_INFINITY;
  /** When the write in flight started. */
  #writeStartMs: number | undefined;
  /**
   * When the replay ended. Time that live samples spend queued behind the replay does not count towards the write
   * timeout.
   */
  #liveSinceMs: number | undefined;
  #isDraining = false;
  #isEnded = false;
  #confirmedToUs = 0;
  /** The start of what the replay's snapshot keeps in memory, or infinity if it is wholly on disk. */
  readonly #snapshotFromUs: number;

  constructor(
    private readonly connection: ClientConnection,
    private readonly request: DecodedStreamRequest,
    private readonly pipeline: IngestPipeline,
    budget: BufferBudget,
    private readonly hooks: StreamHooks,
  ) {
    this.#buffer = new SendBuffer(budget, request.frames === 'columns');
    const nowUs = pipeline.clock();
    this.#clockStepUs = pipeline.clock.stepUs;
    const retainedFromUs = pipeline.history.getRetainedFromUs(nowUs);
    const isOnDisk = typeof request.untilUs === 'number' && request.untilUs - this.#clockStepUs <= retainedFromUs;
    this.#snapshotFromUs = isOnDisk ? Number.POSITIVE_INFINITY : retainedFromUs;
    this.#encoder = createWallTimeEncoder(
      request.frames ? createExtensionEncoder(connection, request.frames) : createMapacheEncoder(connection),
      this.#clockStepUs,
      request.frames !== undefined,
    );
    connection.onClose(() => this.#handleClose());
    this.#start(nowUs).catch((error) => this.#handleError(error));
  }

  /** When the oldest unsent data was queued or its write started, or infinity if there is none. */
  get oldestUnsentMs(): number {
    return findEarliestMs(this.#writeStartMs, this.#buffer.oldestQueuedMs);
  }

  /** The memory of the samples that are being written. */
  get activeBytes(): number {
    return this.#buffer.activeBytes;
  }

  /** Destroys the connection without a notice, which frees its buffers immediately. */
  evict(): void {
    if (!this.#isEnded) this.hooks.onTooSlow('buffer_memory');
    this.#handleClose();
    this.connection.destroy();
  }

  /**
   * Queues a heartbeat, or disconnects a client that has exceeded the write timeout. Called once a second, after the
   * hub is flushed.
   */
  sendHeartbeat(nowUs: number, watermarkUs: number): void {
    if (this.#isEnded) return;
    const { limits, history } = this.pipeline;
    const queuedMs = this.#buffer.oldestQueuedMs;
    const waitingSinceMs = queuedMs && this.#liveSinceMs && Math.max(queuedMs, this.#liveSinceMs);
    const isTimedOut = performance.now() - findEarliestMs(this.#writeStartMs, waitingSinceMs) > limits.writeTimeoutMs;
    const pinnedFromUs = Math.max(this.#replayPositionUs, this.#snapshotFromUs);
    const isReplayTooSlow = history.getRetainedFromUs(nowUs) - pinnedFromUs > MAX_REPLAY_LAG_US;
    if (isTimedOut || isReplayTooSlow) this.#disconnectSlowClient();
    else if (this.#liveSinceMs !== undefined) this.#queueHeartbeat(nowUs, watermarkUs);
  }

  /** Ends the stream. The connection is destroyed if the client has not read the remaining data within `graceMs`. */
  end(notice?: ServerNotice, graceMs = 3 * this.pipeline.limits.writeTimeoutMs): void {
    const destroyTimer = setTimeout(() => this.connection.destroy(), graceMs);
    this.connection.onClose(() => clearTimeout(destroyTimer));
    if (this.#isEnded) return;
    this.#releaseResources();
    this.connection.end(notice);
  }

  async #start(nowUs: number): Promise<void> {
    const { pipeline, request, hooks } = this;
    // Subscribe and take the replay's snapshot synchronously, so that each sample is in exactly one of the two.
    if (request.untilUs === undefined) this.#subscribe();
    const replay = openReplay(pipeline, request, nowUs);
    this.#confirmedToUs = pipeline.watermark.getLiveFromUs(nowUs);
    await this.#trackWrite(
      this.#encoder.writeControlMessage({
        type: 'hello',
        version: PROTOCOL_VERSION,
        instance: hooks.instanceId,
        vehicles: request.subscriptions.map(({ vehicle }) => vehicle),
        nowUs,
        liveFromUs: this.#confirmedToUs,
        clockStepUs: this.#clockStepUs || undefined,
        windowUs: pipeline.limits.windowUs,
        historyFromUs: pipeline.history.getArchivedFromUs(),
        generatedHistory: pipeline.generatedHistory,
        brokerConnected: pipeline.watermark.isConnected,
        rejections: pipeline.rejectionLog.findRejections(request.subscriptions),
      }),
    );
    let summary: ReplaySummary | undefined;
    for await (const step of replay) {
      if (this.#isEnded) return;
      if ('summary' in step) summary = step.summary;
      else if ('progress' in step)
        await this.#trackWrite(this.#encoder.writeControlMessage({ type: 'progress', ...step.progress }));
      else await this.#sendSamples('replay', step.samples);
    }
    if (this.#isEnded) return;
    hooks.onReplayEnd();
    await this.#trackWrite(this.#encoder.endReplay(summary));
    if (this.#isEnded) return;
    if (request.untilUs !== undefined) return this.end();
    // An untruncated replay has also sent the samples after `summary.toUs`, so heartbeats can confirm from that time.
    if (summary && !summary.truncated && summary.toUs >= pipeline.history.getEvictedBeforeUs(nowUs)) {
      this.#confirmedToUs = Math.min(this.#confirmedToUs, summary.toUs);
    }
    this.#liveSinceMs = performance.now();
    await this.#drainQueue();
  }

  #subscribe(): void {
    const { rateHz, subscriptions } = this.request;
    const listener: SampleListener = rateHz
      ? this.#createRateLimitedListener(rateHz)
      : (samples, sourceSamples) => this.#queueSamples(samples, sourceSamples);
    for (const subscription of subscriptions) {
      this.#cleanupCallbacks.push(this.pipeline.hub.subscribe(subscription, listener));
    }
  }

  /** Returns a listener that queues only each signal's newest sample, `rateHz` times a second. */
  #createRateLimitedListener(rateHz: number): SampleListener {
    const newestByName = new Map<string, IngestedSample>();
    const queueNewest = (): void => {
      if (newestByName.size > 0) this.#queueSamples([...newestByName.values()]);
      newestByName.clear();
    };
    const rateTimer = setInterval(queueNewest, Math.max(1000 / rateHz, MIN_RATE_INTERVAL_MS));
    this.#cleanupCallbacks.push(() => clearInterval(rateTimer));
    return (samples) => {
      for (const sample of samples) {
        if (sample.carUs >= (newestByName.get(sample.name) ?? sample).carUs) newestByName.set(sample.name, sample);
      }
    };
  }

  #queueSamples(samples: readonly IngestedSample[], sourceSamples = samples): void {
    this.#buffer.enqueueSamples(samples, sourceSamples);
    this.#startDraining();
  }

  #queueHeartbeat(nowUs: number, watermarkUs: number): void {
    const { history, inputGaps, watermark, clock } = this.pipeline;
    if (this.request.frames && clock.stepUs !== this.#clockStepUs) {
      this.end({ type: 'notice', code: 'clock_step', status: 409, error: "the relay's clock was stepped" });
      return;
    }
    const confirmedRange = history.confirmRange(this.#confirmedToUs, Math.max(this.#confirmedToUs, watermarkUs));
    this.#confirmedToUs = confirmedRange.toUs;
    const { subscriptions } = this.request;
    const heartbeat: Heartbeat = {
      type: 'heartbeat',
      ...inputGaps.addToRange(confirmedRange, subscriptions),
      uncertain: confirmedRange.uncertain?.filter(({ vehicle }) =>
        subscriptions.some((entry) => entry.vehicle === vehicle),
      ),
      nowUs,
      brokerConnected: watermark.isConnected,
      ...(this.pipeline.brokerSync.isCheckingDrops && { checkingDrops: true }),
      rejections: this.pipeline.rejectionLog.findRejections(this.request.subscriptions, confirmedRange.fromUs),
    };
    this.#buffer.enqueueHeartbeat(heartbeat);
    this.#startDraining();
  }

  #startDraining(): void {
    if (this.#liveSinceMs !== undefined && !this.#isDraining)
      this.#drainQueue().catch((error) => this.#handleError(error));
  }

  async #drainQueue(): Promise<void> {
    this.#isDraining = true;
    for (let item = this.#buffer.dequeue(); item; item = this.#buffer.dequeue()) {
      if ('heartbeat' in item) await this.#trackWrite(this.#encoder.writeControlMessage(item.heartbeat));
      else await this.#sendSamples('live', item.samples);
    }
    this.#isDraining = false;
  }

  async #sendSamples(origin: SampleOrigin, samples: readonly IngestedSample[]): Promise<void> {
    if (origin === 'replay') {
      this.#buffer.retainSamples(samples);
      this.#replayPositionUs = samples.at(-1)!.ingestUs;
    }
    for (const writeSamples of this.#buffer.iterateWrites(samples)) {
      if (this.#isEnded) break;
      this.hooks.onSamplesSent(writeSamples.length);
      await this.#trackWrite(this.#encoder.writeSamples(origin, writeSamples));
    }
    this.#replayPositionUs = Number.POSITIVE_INFINITY;
  }

  /** Awaits `pendingWrite`, and records its start for the write timeout. */
  async #trackWrite(pendingWrite: Promise<void>): Promise<void> {
    this.#writeStartMs = performance.now();
    await pendingWrite;
    this.#writeStartMs = undefined;
  }

  #disconnectSlowClient(): void {
    this.hooks.onTooSlow('write_timeout');
    const error = 'this client fell too far behind and was disconnected. Reconnect, and replay what is missing';
    this.end({ type: 'notice', code: 'too_slow', status: 408, error });
  }

  #handleError(error: unknown): void {
    this.hooks.onError(error);
    this.connection.destroy();
  }

  #handleClose(): void {
    this.#buffer.releaseActiveSamples();
    this.#writeStartMs = undefined;
    this.#releaseResources();
  }

  #releaseResources(): void {
    this.#isEnded = true;
    this.#buffer.clearQueue();
    for (const cleanup of this.#cleanupCallbacks.splice(0)) cleanup();
    this.hooks.onReplayEnd();
  }
}
