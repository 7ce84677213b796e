import type { Span } from '../../../time/span';
import type { IngestedSample } from '../sample';

/** The offset of each field of a frame: consecutive samples with equal times, such as the signals of one CAN message. */
export const INGEST_US = 0;
export const CAR_US = 1;
export const CREATED_US = 2;
/** The index after the frame's last sample. */
export const END_INDEX = 3;
export const FRAME_LENGTH = 4;

/** The number of frames and the number of samples, each as a uint32. */
const HEADER_BYTES = 8;

/** Samples of one vehicle. */
export interface SampleBatch {
  vehicle: string;
  /** A JSON array, which may have unused names. It rarely changes, so it is cheap to copy and to recognize. */
  namesJson: string;
  /** The {@link BatchColumns}. A thread can transfer them without a copy, and the journal stores them as they are. */
  buffer: ArrayBuffer;
}

/** Views of a batch's buffer. Its span is the smallest that contains the ingest times. */
export interface BatchColumns extends Span {
  frames: Float64Array;
  values: Float64Array;
  nameIndexes: Uint32Array;
}

type Columns = Omit<BatchColumns, keyof Span>;

function viewColumns(buffer: ArrayBuffer, frameCount: number, sampleCount: number): Columns {
  const frames = new Float64Array(buffer, HEADER_BYTES, frameCount * FRAME_LENGTH);
  const values = new Float64Array(buffer, HEADER_BYTES + frames.byteLength, sampleCount);
  return { frames, values, nameIndexes: new Uint32Array(buffer, values.byteOffset + values.byteLength, sampleCount) };
}

export function readBatch(buffer: ArrayBuffer): BatchColumns {
  const header = new Uint32Array(buffer, 0, 2);
  const { frames, values, nameIndexes } = viewColumns(buffer, header[0]!, header[1]!);
  let fromUs = Number.POSITIVE_INFINITY;
  let lastUs = Number.NEGATIVE_INFINITY;
  for (let offset = INGEST_US; offset < frames.length; offset += FRAME_LENGTH) {
    const ingestUs = frames[offset]!;
    if (ingestUs < fromUs) fromUs = ingestUs;
    if (ingestUs > lastUs) lastUs = ingestUs;
  }
  return { frames, values, nameIndexes, fromUs, toUs: lastUs + 1 };
}

function doubleCapacity<Column extends Float64Array | Uint32Array>(column: Column): Column {
  const grown = new (column.constructor as new (length: number) => Column)(2 * column.length);
  grown.set(column);
  return grown;
}

/** Collects the columns of a batch. */
class ColumnsBuilder {
  sampleCount = 0;
  #frames = new Float64Array(64 * FRAME_LENGTH);
  #values = new Float64Array(256);
  #nameIndexes = new Uint32Array(256);
  #frameOffset = -FRAME_LENGTH;

  append(nameIndex: number, value: number, ingestUs: number, carUs: number, createdUs: number): void {
    let frames = this.#frames;
    let offset = this.#frameOffset;
    if (
      offset < 0 ||
      frames[offset + CAR_US] !== carUs ||
      frames[offset + INGEST_US] !== ingestUs ||
      frames[offset + CREATED_US] !== createdUs
    ) {
      offset = this.#frameOffset += FRAME_LENGTH;
      if (offset === frames.length) frames = this.#frames = doubleCapacity(frames);
      frames[offset + INGEST_US] = ingestUs;
      frames[offset + CAR_US] = carUs;
      frames[offset + CREATED_US] = createdUs;
    }
    const index = this.sampleCount++;
    if (index === this.#values.length) {
      this.#values = doubleCapacity(this.#values);
      this.#nameIndexes = doubleCapacity(this.#nameIndexes);
    }
    this.#values[index] = value;
    this.#nameIndexes[index] = nameIndex;
    frames[offset + END_INDEX] = index + 1;
  }

  /** Returns the samples so far, and empties the builder. */
  takeBuffer(): ArrayBuffer {
    const { sampleCount } = this;
    const frameCount = this.#frameOffset / FRAME_LENGTH + 1;
    const buffer = new ArrayBuffer(HEADER_BYTES + 8 * FRAME_LENGTH * frameCount + (8 + 4) * sampleCount);
    new Uint32Array(buffer, 0, 2).set([frameCount, sampleCount]);
    const { frames, values, nameIndexes } = viewColumns(buffer, frameCount, sampleCount);
    frames.set(this.#frames.subarray(0, frames.length));
    values.set(this.#values.subarray(0, sampleCount));
    nameIndexes.set(this.#nameIndexes.subarray(0, sampleCount));
    this.sampleCount = 0;
    this.#frameOffset = -FRAME_LENGTH;
    return buffer;
  }
}

/** Returns a buffer with the samples whose ingest time is in the span, and with `shiftUs` added to that time. */
export function selectSamples({ frames, values, nameIndexes }: Columns, span: Span, shiftUs = 0): ArrayBuffer {
  const builder = new ColumnsBuilder();
  for (let offset = 0, index = 0; offset < frames.length; offset += FRAME_LENGTH) {
    const ingestUs = frames[offset + INGEST_US]!;
    const endIndex = frames[offset + END_INDEX]!;
    if (ingestUs < span.fromUs || ingestUs >= span.toUs) index = endIndex;
    for (; index < endIndex; index++) {
      const [carUs, createdUs] = [frames[offset + CAR_US]!, frames[offset + CREATED_US]!];
      builder.append(nameIndexes[index]!, values[index]!, ingestUs + shiftUs, carUs, createdUs);
    }
  }
  return builder.takeBuffer();
}

/** After this many batches, the names that are no longer sent are dropped. */
const NAME_LIFETIME_BATCHES = 600;

/** Collects the samples of one vehicle between two writes. */
export class BatchBuilder {
  readonly #indexesByName = new Map<string, number>();
  readonly #columns = new ColumnsBuilder();
  #namesJson: string | undefined;
  #batchCount = 0;

  constructor(readonly vehicle: string) {}

  get isEmpty(): boolean {
    return this.#columns.sampleCount === 0;
  }

  append({ name, ingestUs, carUs, createdUs, value }: IngestedSample): void {
    let nameIndex = this.#indexesByName.get(name);
    if (nameIndex === undefined) {
      nameIndex = this.#indexesByName.size;
      this.#indexesByName.set(name, nameIndex);
      this.#namesJson = undefined;
    }
    this.#columns.append(nameIndex, value, ingestUs, carUs, createdUs);
  }

  /** Returns the samples so far, and empties the builder. */
  takeBatch(): SampleBatch {
    this.#namesJson ??= JSON.stringify([...this.#indexesByName.keys()]);
    const batch = { vehicle: this.vehicle, namesJson: this.#namesJson, buffer: this.#columns.takeBuffer() };
    if (++this.#batchCount % NAME_LIFETIME_BATCHES === 0) this.#indexesByName.clear();
    return batch;
  }
}
