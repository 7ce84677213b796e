import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import type { SampleFilter } from './history-store';
import type { IngestedSample } from './sample';

const CHUNK_CAPACITY = 2048;
/** Seals a chunk of unusually long rows early, so that a single compression cannot stall the relay. */
const MAX_TEXT_LENGTH = 1024 * 1024;
const NUMBERS_PER_SAMPLE = 4;
const COLUMN_BYTES =
  CHUNK_CAPACITY * (NUMBERS_PER_SAMPLE * Float64Array.BYTES_PER_ELEMENT + Uint16Array.BYTES_PER_ELEMENT);
const NAME_REFERENCE_BYTES = 8;
const BROTLI_OPTIONS = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } };

/**
 * A sequence of one vehicle's samples in arrival order. It is append-only, so a sample count identifies a snapshot.
 * Times and values are stored in a typed array. JSON rows are stored as published, and compressed together when the
 * chunk is full.
 */
export class CacheChunk {
  sampleCount = 0;
  readonly earliest = { ingestUs: Number.POSITIVE_INFINITY, createdUs: Number.POSITIVE_INFINITY };
  readonly latest = { ingestUs: Number.NEGATIVE_INFINITY, createdUs: Number.NEGATIVE_INFINITY };
  /** For each sample: `ingestUs`, `createdUs`, `carUs` and `value`. */
  readonly #numbers = new Float64Array(CHUNK_CAPACITY * NUMBERS_PER_SAMPLE);
  readonly #nameIndexes = new Uint16Array(CHUNK_CAPACITY);
  readonly #names: string[] = [];
  #writeBuffer: { indexesByName: Map<string, number>; rows: string[] } | undefined = {
    indexesByName: new Map(),
    rows: [],
  };
  /** Undefined if no sample has a row of its own. */
  #compressedRows: Uint8Array | undefined;
  #textBytes = 0;

  constructor(readonly vehicle: string) {}

  get isFull(): boolean {
    return !this.#writeBuffer;
  }

  get sizeBytes(): number {
    return COLUMN_BYTES + this.#names.length * NAME_REFERENCE_BYTES + this.#textBytes;
  }

  append({ name, carUs, ingestUs, createdUs, value, json }: IngestedSample): void {
    const { indexesByName, rows } = this.#writeBuffer!;
    let nameIndex = indexesByName.get(name);
    if (nameIndex === undefined) {
      nameIndex = this.#names.push(name) - 1;
      indexesByName.set(name, nameIndex);
    }
    this.#nameIndexes[this.sampleCount] = nameIndex;
    const offset = this.sampleCount++ * NUMBERS_PER_SAMPLE;
    this.#numbers[offset] = ingestUs;
    this.#numbers[offset + 1] = createdUs;
    this.#numbers[offset + 2] = carUs;
    this.#numbers[offset + 3] = value;
    const { earliest, latest } = this;
    earliest.ingestUs = Math.min(earliest.ingestUs, ingestUs);
    earliest.createdUs = Math.min(earliest.createdUs, createdUs);
    latest.ingestUs = Math.max(latest.ingestUs, ingestUs);
    latest.createdUs = Math.max(latest.createdUs, createdUs);
    if (json !== '') {
      rows[this.sampleCount - 1] = json;
      this.#textBytes += json.length;
    }
    if (this.sampleCount < CHUNK_CAPACITY && this.#textBytes < MAX_TEXT_LENGTH) return;
    // zlib may return a small view of a large buffer, as `Buffer.from` does, so store a copy of the exact size.
    if (rows.length > 0) this.#compressedRows = new Uint8Array(brotliCompressSync(rows.join('\n'), BROTLI_OPTIONS));
    this.#textBytes = this.#compressedRows?.length ?? 0;
    this.#writeBuffer = undefined;
  }

  /** Counts the samples whose ingest time is `ingestUs` or later. */
  countSamplesFrom(ingestUs: number): number {
    if (this.earliest.ingestUs >= ingestUs) return this.sampleCount;
    let count = 0;
    for (let index = 0; index < this.sampleCount; index++)
      if (this.#numbers[index * NUMBERS_PER_SAMPLE]! >= ingestUs) count++;
    return count;
  }

  /** Appends to `output` those of the first `count` samples that pass the filter. */
  readSamples(
    count: number,
    { fromUs, toUs, createdFromUs, matches, includeJson }: SampleFilter,
    output: IngestedSample[],
  ): void {
    const isNameSelected = this.#names.map(matches);
    if (!isNameSelected.includes(true)) return;
    const numbers = this.#numbers;
    let rows = this.#writeBuffer?.rows;
    for (let index = 0; index < count; index++) {
      const offset = index * NUMBERS_PER_SAMPLE;
      const nameIndex = this.#nameIndexes[index]!;
      const ingestUs = numbers[offset]!;
      const createdUs = numbers[offset + 1]!;
      if (!isNameSelected[nameIndex] || ingestUs < fromUs || ingestUs >= toUs || createdUs < createdFromUs) continue;
      if (includeJson && this.#compressedRows)
        rows ??= brotliDecompressSync(this.#compressedRows, { chunkSize: 256 * 1024 })
          .toString()
          .split('\n');
      output.push({
        vehicle: this.vehicle,
        name: this.#names[nameIndex]!,
        carUs: numbers[offset + 2]!,
        ingestUs,
        createdUs,
        value: numbers[offset + 3]!,
        json: (includeJson && rows?.[index]) || '',
      });
    }
  }
}
