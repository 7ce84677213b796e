import type { ControlMessage } from '../../protocol/messages';
import type { IngestedSample } from '../history/sample';
import { type BufferBudget, type SharedBatch, WRITE_COPY_COUNT } from './buffer-budget';
import { estimateRowLength } from './row-json';

const MAX_WRITE_SAMPLES = 32_768;
/** The approximate encoded size of a sample in a `columns` frame, and of the framing around a JSON row. */
const COLUMN_SAMPLE_BYTES = 32;
const ROW_FRAMING_BYTES = 48;

type Samples = readonly IngestedSample[];
export type Heartbeat = Extract<ControlMessage, { type: 'heartbeat' }>;
type QueueItem = { queuedMs: number } & ({ batch: SharedBatch } | { heartbeat: Heartbeat });

interface SampleWrite {
  samples: Samples;
  encodedBytes: number;
}

/** Streams that share a batch also share its writes, so that each write can be encoded once for all of them. */
const writesCache = new WeakMap<Samples, { maxBytes: number; writes: SampleWrite[] }>();

/** Splits `samples` into writes that exceed `maxBytes` by at most one sample. */
function splitIntoWrites(samples: Samples, maxBytes: number, isColumns: boolean): SampleWrite[] {
  if (isColumns && samples.length * COLUMN_SAMPLE_BYTES <= maxBytes)
    return [{ samples, encodedBytes: samples.length * COLUMN_SAMPLE_BYTES }];
  const cached = isColumns ? undefined : writesCache.get(samples);
  if (cached?.maxBytes === maxBytes) return cached.writes;
  const writes: SampleWrite[] = [];
  let startIndex = 0;
  let encodedBytes = 0;
  for (let endIndex = 1; endIndex <= samples.length; endIndex++) {
    encodedBytes += isColumns ? COLUMN_SAMPLE_BYTES : estimateRowLength(samples[endIndex - 1]!) + ROW_FRAMING_BYTES;
    if (encodedBytes < maxBytes && endIndex < samples.length) continue;
    const isWholeBatch = endIndex - startIndex === samples.length;
    writes.push({ samples: isWholeBatch ? samples : samples.slice(startIndex, endIndex), encodedBytes });
    startIndex = endIndex;
    encodedBytes = 0;
  }
  if (!isColumns) writesCache.set(samples, { maxBytes, writes });
  return writes;
}

/** One stream's queue and the samples that it is writing, charged to the budget of all streams. */
export class SendBuffer {
  #queue: QueueItem[] = [];
  /** The batches that are being written. */
  #activeBatches: SharedBatch[] = [];
  #writeBytes = 0;
  /** Whether the active samples came from a queue with a backlog. */
  #isCatchingUp = false;

  constructor(
    private readonly budget: BufferBudget,
    private readonly isColumns: boolean,
  ) {}

  get oldestQueuedMs(): number | undefined {
    return this.#queue[0]?.queuedMs;
  }

  /** The memory of the samples that are being written. */
  get activeBytes(): number {
    return this.#activeBatches.reduce((sum, { sizeBytes }) => sum + sizeBytes, this.#writeBytes);
  }

  enqueueSamples(samples: Samples, sourceSamples: Samples): void {
    this.#queue.push({ queuedMs: performance.now(), batch: this.budget.retainBatch(samples, sourceSamples) });
  }

  enqueueHeartbeat(heartbeat: Heartbeat): void {
    this.#queue.push({ queuedMs: performance.now(), heartbeat });
  }

  /**
   * Removes the next heartbeat or samples from the queue. Consecutive batches are merged, so that a lagging client
   * catches up with fewer, larger writes. The samples stay charged until `iterateWrites` ends.
   */
  dequeue(): { heartbeat: Heartbeat } | { samples: Samples } | undefined {
    const item = this.#queue.shift();
    if (!item || 'heartbeat' in item) return item;
    this.#isCatchingUp = this.#queue.length > 0;
    const maxWriteBytes = this.#getMaxWriteBytes();
    const batches = [item.batch];
    let sampleCount = item.batch.samples.length;
    let sizeBytes = item.batch.sizeBytes;
    for (let next = this.#queue[0]; next && 'batch' in next; next = this.#queue[0]) {
      sampleCount += next.batch.samples.length;
      sizeBytes += next.batch.sizeBytes;
      if (sampleCount > MAX_WRITE_SAMPLES) break;
      if ((this.isColumns ? sampleCount * COLUMN_SAMPLE_BYTES : sizeBytes) > maxWriteBytes) break;
      batches.push(next.batch);
      this.#queue.shift();
    }
    this.#activeBatches = batches;
    return { samples: batches.length > 1 ? batches.flatMap(({ samples }) => samples) : item.batch.samples };
  }

  /** Charges `samples`, which did not come from the queue, until `iterateWrites` ends. */
  retainSamples(samples: Samples): void {
    this.#activeBatches.push(this.budget.retainBatch(samples, samples));
  }

  /** Yields `samples` in parts that fit the stream's share of the budget. Finish each write before taking the next. */
  *iterateWrites(samples: Samples): Generator<Samples> {
    try {
      for (const write of splitIntoWrites(samples, this.#getMaxWriteBytes(), this.isColumns)) {
        this.#setWriteBytes(write.encodedBytes * WRITE_COPY_COUNT);
        yield write.samples;
      }
    } finally {
      this.releaseActiveSamples();
    }
  }

  clearQueue(): void {
    for (const item of this.#queue.splice(0)) if ('batch' in item) this.budget.releaseBatch(item.batch);
  }

  releaseActiveSamples(): void {
    for (const batch of this.#activeBatches.splice(0)) this.budget.releaseBatch(batch);
    this.#setWriteBytes(0);
    this.#isCatchingUp = false;
  }

  #getMaxWriteBytes(): number {
    return this.#isCatchingUp ? this.budget.maxCatchUpWriteBytes : this.budget.maxWriteBytes;
  }

  #setWriteBytes(sizeBytes: number): void {
    if (this.#isCatchingUp) this.budget.catchUpBytes += sizeBytes - this.#writeBytes;
    this.budget.addBytes(sizeBytes - this.#writeBytes);
    this.#writeBytes = sizeBytes;
  }
}
