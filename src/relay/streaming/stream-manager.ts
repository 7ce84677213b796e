import { randomBytes } from 'node:crypto';
import type { ServerNotice } from '../../protocol/messages';
import type { DecodedStreamRequest } from '../../protocol/request';
import type { IngestPipeline } from '../ingest/pipeline';
import type { Logger } from '../logger';
import { BufferBudget } from './buffer-budget';
import { ClientStream } from './client-stream';
import type { ClientConnection } from './connection';
import { isReplayRequested, usesExtension } from './replay-request';
import { ReplayScheduler } from './replay-scheduler';

const HEARTBEAT_INTERVAL_MS = 1_000;
const SHUTDOWN_GRACE_MS = 1_000;
const REPLAY_BUDGET_FRACTION = 1 / 2;

interface StreamClient {
  connection: ClientConnection;
  request: DecodedStreamRequest;
  address: string | undefined;
  /** Resolves when the connection closes. */
  closed: Promise<void>;
  /** Undefined while the client waits for its replay to start. */
  stream?: ClientStream;
}

export function createNotice(code: ServerNotice['code'], status: number, error: string): ServerNotice {
  return { type: 'notice', code, status, error };
}

const SHUTDOWN_NOTICE = createNotice('shutting_down', 503, 'the relay is shutting down');

/**
 * Whether `request` counts towards `maxReplays`. A plain Mapache backfill does not, because a browser's `EventSource`
 * never retries a rejected request.
 */
function isLimitedReplay(request: DecodedStreamRequest): boolean {
  return usesExtension(request) && isReplayRequested(request);
}

/** Tracks all open streams: enforces their limits, sends their heartbeats and closes them at shutdown. */
export class StreamManager {
  sentSampleCount = 0;
  slowClientCount = 0;
  isClosing = false;
  readonly bufferBudget: BufferBudget;
  readonly #replayScheduler: ReplayScheduler<StreamClient>;
  readonly #clients = new Set<StreamClient>();
  #evictionTimer: NodeJS.Immediate | undefined;
  readonly #activeReplays = new Set<DecodedStreamRequest>();
  readonly #instanceId = randomBytes(6).toString('hex');
  readonly #heartbeatTimer = setInterval(() => this.#sendHeartbeats(), HEARTBEAT_INTERVAL_MS);

  constructor(
    private readonly pipeline: IngestPipeline,
    private readonly logger: Logger,
  ) {
    const { maxBufferBytes } = pipeline.limits;
    this.bufferBudget = new BufferBudget(
      maxBufferBytes,
      () => this.streamCount,
      () => this.#scheduleEviction(),
    );
    this.#replayScheduler = new ReplayScheduler(
      maxBufferBytes * REPLAY_BUDGET_FRACTION,
      (client) => this.#startStream(client),
      ({ stream }) => stream?.activeBytes ?? 0,
    );
  }

  get streamCount(): number {
    return this.#clients.size;
  }

  get replayCount(): number {
    return this.#activeReplays.size;
  }

  /** Returns a notice if `request` must be rejected because of a limit or shutdown. */
  checkCapacity(request: DecodedStreamRequest): ServerNotice | undefined {
    const { maxConnections, maxReplays } = this.pipeline.limits;
    if (this.isClosing) return SHUTDOWN_NOTICE;
    if (this.streamCount >= maxConnections) return createNotice('at_capacity', 503, 'server at connection capacity');
    if (isLimitedReplay(request) && this.replayCount >= maxReplays) {
      return createNotice('limit_exceeded', 429, `limit_exceeded: at most ${maxReplays} replays run at once`);
    }
    return undefined;
  }

  /** Opens the stream now, or once its replay fits in the buffer budget. */
  openStream(connection: ClientConnection, request: DecodedStreamRequest, clientAddress: string | undefined): void {
    if (isLimitedReplay(request)) this.#activeReplays.add(request);
    const { promise, resolve } = Promise.withResolvers<void>();
    const client: StreamClient = { connection, request, address: clientAddress, closed: promise };
    this.#clients.add(client);
    connection.onClose(() => {
      this.#clients.delete(client);
      this.#finishReplay(client);
      resolve();
    });
    if (isReplayRequested(request)) this.#replayScheduler.schedule(client);
    else this.#startStream(client);
  }

  async close(): Promise<void> {
    this.isClosing = true;
    clearInterval(this.#heartbeatTimer);
    for (const { stream, connection } of this.#clients) {
      if (stream) stream.end(SHUTDOWN_NOTICE, SHUTDOWN_GRACE_MS);
      else connection.destroy();
    }
    await Promise.all([...this.#clients].map(({ closed }) => closed));
  }

  #startStream(client: StreamClient): void {
    if (this.isClosing) return;
    client.stream = new ClientStream(client.connection, client.request, this.pipeline, this.bufferBudget, {
      instanceId: this.#instanceId,
      onReplayEnd: () => this.#finishReplay(client),
      onSamplesSent: (sampleCount) => {
        this.sentSampleCount += sampleCount;
      },
      onTooSlow: (reason) => {
        this.slowClientCount++;
        const fields = { client: client.address, reason };
        this.logger.warnThrottled(reason, fields, 'disconnected a client that fell too far behind');
      },
      onError: (err) => this.logger.error({ client: client.address, err }, 'a stream failed'),
    });
  }

  #finishReplay(client: StreamClient): void {
    this.#activeReplays.delete(client.request);
    this.#replayScheduler.remove(client);
  }

  /** Waits for the end of the event loop iteration, by which time the writes to healthy clients have finished. */
  #scheduleEviction(): void {
    this.#evictionTimer ??= setImmediate(() => {
      this.#evictionTimer = undefined;
      this.#evictSlowestStreams();
    });
  }

  /** Disconnects streams until the buffers fit in the budget, starting with the one that is furthest behind. */
  #evictSlowestStreams(): void {
    const candidates = [...this.#clients]
      .flatMap(({ stream }) => (stream && Number.isFinite(stream.oldestUnsentMs) ? stream : []))
      .sort((a, b) => a.oldestUnsentMs - b.oldestUnsentMs);
    for (const stream of candidates) {
      if (this.bufferBudget.usedBytes <= this.bufferBudget.maxBytes) return;
      stream.evict();
    }
  }

  #sendHeartbeats(): void {
    const { clock, hub } = this.pipeline;
    // A heartbeat confirms only the samples that precede it in each stream's queue.
    hub.flush();
    const watermarkUs = this.pipeline.getConfirmableUs();
    const nowUs = clock();
    for (const { stream } of this.#clients) stream?.sendHeartbeat(nowUs, watermarkUs);
  }
}
