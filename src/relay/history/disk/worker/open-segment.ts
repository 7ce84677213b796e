import { ALL_TIME, intersectSpans, type Span } from '../../../../time/span';
import { type BatchColumns, CAR_US, CREATED_US, END_INDEX, FRAME_LENGTH, INGEST_US } from '../sample-batch';
import { concatenateDoubles, type SignalColumns, sortColumns } from '../signal-columns';
import { viewBytes } from '../stored/byte-stream';
import { type BucketSink, summarizeSamples } from '../stored/chunk-codec';
import type { NameFilter, Segment, SegmentReader } from './segment';

/** A segment that is not yet compacted. Its samples are in the journal, and here in memory for reading. */
export class OpenSegment implements Segment, SegmentReader {
  fromUs = Number.POSITIVE_INFINITY;
  toUs = Number.NEGATIVE_INFINITY;
  sampleCount = 0;
  readonly journalIds: number[] = [];
  /** Whether the segment waits for compaction, and takes no more samples. */
  isClosed = false;
  /** The names of the last batch, and the index of each in this segment. */
  namesJson = '';
  #nameIndexes: number[] = [];
  readonly #indexesByName = new Map<string, number>();
  readonly #sampleCounts: number[] = [];
  readonly #batches: BatchColumns[] = [];

  /** `bounds` are the ingest times that the segment accepts. */
  constructor(
    readonly id: number,
    readonly vehicle: string,
    readonly epoch: number,
    readonly bounds: Span,
  ) {}

  /** Takes ownership of `batch`, and renumbers its names. */
  append(namesJson: string, batch: BatchColumns): void {
    if (namesJson !== this.namesJson) {
      this.#nameIndexes = (JSON.parse(namesJson) as string[]).map((name) => {
        if (!this.#indexesByName.has(name)) this.#indexesByName.set(name, this.#sampleCounts.push(0) - 1);
        return this.#indexesByName.get(name)!;
      });
      this.namesJson = namesJson;
    }
    renumberNames(batch.nameIndexes, this.#nameIndexes, this.#sampleCounts);
    this.#batches.push(batch);
    this.fromUs = Math.min(this.fromUs, batch.fromUs);
    this.toUs = Math.max(this.toUs, batch.toUs);
    this.sampleCount += batch.values.length;
  }

  countSamples({ matches }: NameFilter): { name: string; sampleCount: number }[] {
    return [...this.#indexesByName]
      .map(([name, index]) => ({ name, sampleCount: this.#sampleCounts[index]! }))
      .filter(({ name, sampleCount }) => sampleCount > 0 && matches(name));
  }

  readSignals(filter: NameFilter, span: Span): SignalColumns[] {
    const counts = this.countSamples(filter);
    if (counts.length === 0) return [];
    // One array holds the values of all the signals, each from its own offset.
    const nextOffsets = new Int32Array(this.#sampleCounts.length).fill(-1);
    let totalCount = 0;
    const startOffsets = counts.map(({ name, sampleCount }) => {
      nextOffsets[this.#indexesByName.get(name)!] = totalCount;
      totalCount += sampleCount;
      return totalCount - sampleCount;
    });
    const batches = this.#batches.filter((batch) => intersectSpans(batch, span));
    const frames = concatenateDoubles(batches.map((batch) => batch.frames));
    const output = { values: new Float64Array(totalCount), frameOffsets: new Uint32Array(totalCount) };
    let baseOffset = 0;
    for (const batch of batches) {
      scatterSamples(batch, baseOffset, nextOffsets, output);
      baseOffset += batch.frames.length;
    }
    // The signals of one message have the same frames, and share their time columns.
    const timesByFirstFrame = new Map<number | undefined, { offsetBytes: Buffer; times: TimeColumns }>();
    return counts.map(({ name }, index) => {
      const [startOffset, endOffset] = [startOffsets[index]!, nextOffsets[this.#indexesByName.get(name)!]!];
      const frameOffsets = output.frameOffsets.subarray(startOffset, endOffset);
      const offsetBytes = viewBytes(frameOffsets);
      const shared = timesByFirstFrame.get(frameOffsets[0]);
      const times = shared?.offsetBytes.equals(offsetBytes) ? shared.times : gatherTimes(frames, frameOffsets);
      timesByFirstFrame.set(frameOffsets[0], { offsetBytes, times });
      const { ingestUs, carUs, createdOffsetsUs } = times;
      const values = output.values.subarray(startOffset, endOffset);
      return sortColumns({ name, ingestUs, carUs, values, createdOffsetsUs }, 'ingestUs');
    });
  }

  summarize(filter: NameFilter, bucketUs: number, getSink: (name: string) => BucketSink): void {
    for (const { name, ingestUs, values } of this.readSignals(filter, ALL_TIME))
      summarizeSamples(ingestUs, values, bucketUs, getSink(name));
  }
}

/** Replaces each of `nameIndexes` with its entry in `newIndexes`, and counts the samples of each new index. */
function renumberNames(nameIndexes: Uint32Array, newIndexes: readonly number[], sampleCounts: number[]): void {
  for (let index = 0; index < nameIndexes.length; index++) {
    const nameIndex = newIndexes[nameIndexes[index]!]!;
    nameIndexes[index] = nameIndex;
    sampleCounts[nameIndex]!++;
  }
}

/** Writes each sample's value, and `baseOffset` plus its frame's offset, at its signal's next offset unless that is -1. */
function scatterSamples(
  { frames, values, nameIndexes }: BatchColumns,
  baseOffset: number,
  nextOffsets: Int32Array,
  { values: outputValues, frameOffsets }: { values: Float64Array; frameOffsets: Uint32Array },
): void {
  for (let offset = 0, index = 0; offset < frames.length; offset += FRAME_LENGTH) {
    for (const endIndex = frames[offset + END_INDEX]! | 0; index < endIndex; index++) {
      const nameIndex = nameIndexes[index]!;
      const outputOffset = nextOffsets[nameIndex]!;
      if (outputOffset < 0) continue;
      nextOffsets[nameIndex] = outputOffset + 1;
      outputValues[outputOffset] = values[index]!;
      frameOffsets[outputOffset] = baseOffset + offset;
    }
  }
}

type TimeColumns = Omit<SignalColumns, 'name' | 'values'>;

function gatherTimes(frames: Float64Array, frameOffsets: Uint32Array): TimeColumns {
  const { length } = frameOffsets;
  const all = new Float64Array(3 * length);
  for (let index = 0; index < length; index++) {
    const offset = frameOffsets[index]!;
    const ingestUs = frames[offset + INGEST_US]!;
    all[index] = ingestUs;
    all[length + index] = frames[offset + CAR_US]!;
    all[2 * length + index] = frames[offset + CREATED_US]! - ingestUs;
  }
  return {
    ingestUs: all.subarray(0, length),
    carUs: all.subarray(length, 2 * length),
    createdOffsetsUs: all.subarray(2 * length),
  };
}
