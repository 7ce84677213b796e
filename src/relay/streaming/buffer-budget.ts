import { clamp } from '../../util/clamp';
import type { IngestedSample } from '../history/sample';
import { MIB } from '../limits';

/** The approximate heap size of a sample object and its numbers, without its JSON text. */
const SAMPLE_OBJECT_BYTES = 150;
const ARRAY_ELEMENT_BYTES = 8;
const MIN_WRITE_BYTES = 4096;
const MAX_WRITE_BYTES = 8 * MIB;
/** A pending write exists both as text and as bytes. */
export const WRITE_COPY_COUNT = 2;
/** The part of the budget that the pending writes of all streams may take. */
const WRITE_FRACTION = 1 / 4;
/** The part of the budget for the larger writes of lagging streams, and the part of its remainder that one may take. */
const CATCH_UP_FRACTION = 1 / 8;

type Samples = readonly IngestedSample[];

export function getHeapBytes(samples: Samples): number {
  let sizeBytes = samples.length * SAMPLE_OBJECT_BYTES;
  for (const { json } of samples) sizeBytes += json.length;
  return sizeBytes;
}

/** The usage of one source batch. Its subsets share its sample objects, so together they take at most `sizeBytes`. */
interface SourceUsage {
  readonly sizeBytes: number;
  subsetBytes: number;
}

/** An array of samples, which any number of streams may reference. */
export interface SharedBatch {
  readonly samples: Samples;
  readonly sizeBytes: number;
  readonly source: SourceUsage;
  referenceCount: number;
}

/** Accounts for the memory of all streams' queues and pending writes. A sample that streams share counts once. */
export class BufferBudget {
  /** The part of `usedBytes` that is in writes limited by `maxCatchUpWriteBytes`. */
  catchUpBytes = 0;
  #usedBytes = 0;
  readonly #batches = new WeakMap<Samples, SharedBatch>();
  readonly #sources = new WeakMap<Samples, SourceUsage>();

  /** `onExceeded` is called at each allocation that leaves `usedBytes` above `maxBytes`. */
  constructor(
    readonly maxBytes: number,
    private readonly getStreamCount: () => number,
    private readonly onExceeded: () => void,
  ) {}

  get usedBytes(): number {
    return this.#usedBytes;
  }

  /** Each stream's share for one write. It is a power of two, so it rarely changes. */
  get maxWriteBytes(): number {
    const shareBytes = (this.maxBytes * WRITE_FRACTION) / WRITE_COPY_COUNT / this.getStreamCount();
    return clamp(2 ** Math.floor(Math.log2(shareBytes)), MIN_WRITE_BYTES, MAX_WRITE_BYTES);
  }

  /** A compressed stream finishes one write per event loop iteration, so catching up may need more than its share. */
  get maxCatchUpWriteBytes(): number {
    const freeBytes = this.maxBytes * CATCH_UP_FRACTION - this.catchUpBytes;
    return clamp((freeBytes * CATCH_UP_FRACTION) / WRITE_COPY_COUNT, this.maxWriteBytes, MAX_WRITE_BYTES);
  }

  addBytes(deltaBytes: number): void {
    this.#usedBytes += deltaBytes;
    if (deltaBytes > 0 && this.#usedBytes > this.maxBytes) this.onExceeded();
  }

  /** Adds a reference to `samples`, which is a subset of `sourceSamples`. */
  retainBatch(samples: Samples, sourceSamples: Samples): SharedBatch {
    let batch = this.#batches.get(samples);
    if (!batch) {
      const source = this.#sources.get(sourceSamples) ?? { sizeBytes: getHeapBytes(sourceSamples), subsetBytes: 0 };
      this.#sources.set(sourceSamples, source);
      const sizeBytes = samples.length === sourceSamples.length ? source.sizeBytes : getHeapBytes(samples);
      batch = { samples, sizeBytes, source, referenceCount: 0 };
      this.#batches.set(samples, batch);
    }
    if (batch.referenceCount++ === 0) this.#updateUsage(batch, 1);
    return batch;
  }

  releaseBatch(batch: SharedBatch): void {
    if (--batch.referenceCount === 0) this.#updateUsage(batch, -1);
  }

  #updateUsage({ samples, sizeBytes, source }: SharedBatch, sign: 1 | -1): void {
    const previousBytes = Math.min(source.sizeBytes, source.subsetBytes);
    source.subsetBytes += sign * sizeBytes;
    const deltaBytes = Math.min(source.sizeBytes, source.subsetBytes) - previousBytes;
    this.addBytes(deltaBytes + sign * samples.length * ARRAY_ELEMENT_BYTES);
  }
}
