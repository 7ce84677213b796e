import { MINUTE_US, MS_US, SECOND_US } from '../../../../time/units';
import type { SignalColumns } from '../signal-columns';
import { viewBytes } from './byte-stream';
import { decodeColumn, decodeColumns, encodeColumn, encodeColumns } from './column-codec';

/** The width of a stored summary's buckets. */
export const SUMMARY_BUCKET_US = SECOND_US;
/** A slower signal has no stored summary, since its samples are as quick to read. */
const MIN_SAMPLES_PER_BUCKET = 8;
/** Bounds the search for an equal column. */
const MAX_SIMILAR_COLUMNS = 8;
/** A segment is at most a minute long. */
const MAX_BUCKETS = MINUTE_US / SUMMARY_BUCKET_US + 1;

const bucketFields = new Float64Array(4 * MAX_BUCKETS);

/** A row of `chunks`. Each `Column` is an index among the segment's columns. */
export interface StoredChunk {
  name: string;
  sampleCount: number;
  carColumn: number;
  ingestColumn: number;
  /** 1 if the ingest column holds ingest time minus car time. */
  isIngestRelative: number;
  createdColumn: number;
  valueColumn: number;
  /**
   * Two columns about the non-empty buckets: their numbers from the segment's first followed by their sample counts, and
   * their minima followed by their maxima.
   */
  summary: Uint8Array | null;
}

/** Receives the finite extremes of some samples, which are NaN if there are none, and the number of all of them. */
export type BucketSink = (timeUs: number, min: number, max: number, sampleCount: number) => void;

/** Calls `sink` with the start of each non-empty bucket, in order. */
export function summarizeSamples(
  ingestUs: Float64Array,
  values: Float64Array,
  bucketUs: number,
  sink: BucketSink,
): void {
  for (let index = 0; index < values.length;) {
    const startIndex = index;
    const fromUs = Math.floor(ingestUs[index]! / bucketUs) * bucketUs;
    const toUs = fromUs + bucketUs;
    let min = Number.POSITIVE_INFINITY;
    let max = Number.NEGATIVE_INFINITY;
    do {
      const value = values[index]!;
      if (value < min && value > Number.NEGATIVE_INFINITY) min = value;
      if (value > max && value < Number.POSITIVE_INFINITY) max = value;
    } while (++index < values.length && ingestUs[index]! < toUs);
    if (min <= max) sink(fromUs, min, max, index - startIndex);
    else sink(fromUs, Number.NaN, Number.NaN, index - startIndex);
  }
}

/** Passes the stored summary of `chunk` to `sink`. Returns false if it has none. */
export function readStoredSummary(chunk: StoredChunk, segmentFromUs: number, sink: BucketSink): boolean {
  if (!chunk.summary) return false;
  const [counts, extremes] = decodeColumns(chunk.summary) as [Float64Array, Float64Array];
  const bucketCount = counts.length / 2;
  const firstBucket = Math.floor(segmentFromUs / SUMMARY_BUCKET_US);
  for (let index = 0; index < bucketCount; index++) {
    const timeUs = (firstBucket + counts[index]!) * SUMMARY_BUCKET_US;
    sink(timeUs, extremes[index]!, extremes[bucketCount + index]!, counts[bucketCount + index]!);
  }
  return true;
}

function isSameColumn(first: Float64Array, second: Float64Array): boolean {
  return first === second || (first.length === second.length && viewBytes(first).equals(viewBytes(second)));
}

/** Encodes the signals of one segment, and stores each distinct column once. */
export class SegmentEncoder {
  readonly chunks: StoredChunk[] = [];
  readonly columns: Uint8Array[] = [];
  readonly #similarColumns = new Map<number, { values: Float64Array; index: number }[]>();
  /** The ingest columns so far, by the index of their car column. */
  readonly #ingestColumns = new Map<number, { ingestUs: Float64Array; index: number; isRelative: boolean }>();

  constructor(private readonly segmentFromUs: number) {}

  /** `signal` must not be empty. */
  addSignal(signal: SignalColumns): void {
    const carColumn = this.#addColumn(signal.carUs);
    const { index: ingestColumn, isRelative } = this.#addIngestColumn(signal, carColumn);
    const summary = this.#encodeSummary(signal);
    this.chunks.push({
      name: signal.name,
      sampleCount: signal.values.length,
      carColumn,
      ingestColumn,
      isIngestRelative: isRelative ? 1 : 0,
      createdColumn: this.#addColumn(signal.createdOffsetsUs),
      valueColumn: this.#addColumn(signal.values),
      summary,
    });
  }

  #addIngestColumn({ ingestUs, carUs }: SignalColumns, carColumn: number): { index: number; isRelative: boolean } {
    const previous = this.#ingestColumns.get(carColumn);
    if (previous && isSameColumn(previous.ingestUs, ingestUs)) return previous;
    // Arrival times are whole milliseconds, which subtracting the car's µs would hide.
    const isRelative = ingestUs.subarray(0, 4).some((timeUs) => timeUs % MS_US !== 0);
    const column = isRelative ? ingestUs.slice() : ingestUs;
    if (isRelative) for (let row = 0; row < column.length; row++) column[row]! -= carUs[row]!;
    const entry = { ingestUs, index: this.#addColumn(column), isRelative };
    this.#ingestColumns.set(carColumn, entry);
    return entry;
  }

  #addColumn(values: Float64Array): number {
    const { length } = values;
    const hash = length + 0.3 * values[0]! + 0.7 * values[length >> 1]! + 1.1 * values[length - 1]!;
    const similarColumns = this.#similarColumns.get(hash) ?? [];
    for (const column of similarColumns) if (isSameColumn(column.values, values)) return column.index;
    const index = this.columns.push(encodeColumn(values)) - 1;
    if (similarColumns.length < MAX_SIMILAR_COLUMNS)
      this.#similarColumns.set(hash, [...similarColumns, { values, index }]);
    return index;
  }

  #encodeSummary({ ingestUs, values }: SignalColumns): Uint8Array | null {
    const firstBucket = Math.floor(this.segmentFromUs / SUMMARY_BUCKET_US);
    let count = 0;
    summarizeSamples(ingestUs, values, SUMMARY_BUCKET_US, (timeUs, min, max, sampleCount) => {
      bucketFields[count] = timeUs / SUMMARY_BUCKET_US - firstBucket;
      bucketFields[MAX_BUCKETS + count] = sampleCount;
      bucketFields[2 * MAX_BUCKETS + count] = min;
      bucketFields[3 * MAX_BUCKETS + count++] = max;
    });
    if (values.length < MIN_SAMPLES_PER_BUCKET * count) return null;
    for (let field = 1; field < 4; field++)
      bucketFields.copyWithin(field * count, field * MAX_BUCKETS, field * MAX_BUCKETS + count);
    return encodeColumns([bucketFields.subarray(0, 2 * count), bucketFields.subarray(2 * count, 4 * count)]);
  }
}

/** Decodes chunks of one segment, and decodes each shared column once. */
export class SegmentDecoder {
  readonly #columns = new Map<number, Float64Array>();
  readonly #ingestColumns = new Map<string, Float64Array>();

  constructor(private readonly loadColumn: (index: number) => Uint8Array) {}

  decodeChunk(chunk: StoredChunk): SignalColumns {
    const carUs = this.#getColumn(chunk.carColumn);
    return {
      name: chunk.name,
      carUs,
      ingestUs: chunk.isIngestRelative ? this.#getAbsoluteIngestUs(chunk, carUs) : this.#getColumn(chunk.ingestColumn),
      createdOffsetsUs: this.#getColumn(chunk.createdColumn),
      values: this.#getColumn(chunk.valueColumn),
    };
  }

  #getAbsoluteIngestUs({ carColumn, ingestColumn }: StoredChunk, carUs: Float64Array): Float64Array {
    const key = `${carColumn} ${ingestColumn}`;
    let ingestUs = this.#ingestColumns.get(key);
    if (!ingestUs) {
      ingestUs = decodeColumn(this.loadColumn(ingestColumn));
      for (let index = 0; index < ingestUs.length; index++) ingestUs[index]! += carUs[index]!;
      this.#ingestColumns.set(key, ingestUs);
    }
    return ingestUs;
  }

  #getColumn(index: number): Float64Array {
    const column = this.#columns.get(index) ?? decodeColumn(this.loadColumn(index));
    this.#columns.set(index, column);
    return column;
  }
}
