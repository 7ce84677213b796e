/**
 * The binary framing of the history API. A record is two little-endian uint32 lengths, a JSON header and a payload of
 * numeric columns. Each column uses the smallest of four lossless encodings.
 */
import * as v from 'valibot';
import { ProtocolError } from './columns';
import { parseJson } from './record-buffer';

export interface ColumnRecord {
  header: unknown;
  /** All have the same length. */
  columns: Float64Array[];
}

const PREFIX_BYTES = 8;
const MAX_RECORD_BYTES = 256 * 1024 * 1024;
const MAX_ROW_COUNT = MAX_RECORD_BYTES / 8;

/**
 * - `repeat`: the column at this index of the previous record, as the times of signals in one CAN frame are.
 * - A number: integers, as int32 differences that start from that number.
 */
const EncodingSchema = v.union([v.picklist(['repeat', 'float32', 'float64']), v.pipe(v.number(), v.safeInteger())]);
const EnvelopeSchema = v.object({
  header: v.unknown(),
  rows: v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(MAX_ROW_COUNT)),
  encodings: v.pipe(v.array(EncodingSchema), v.maxLength(8)),
});
type Encoding = v.InferOutput<typeof EncodingSchema>;

/** Rounds up to a multiple of 8, so that a typed array can view each column in place. */
const alignBytes = (byteCount: number): number => Math.ceil(byteCount / 8) * 8;

function getColumnBytes(encoding: Encoding, rowCount: number): number {
  return encoding === 'repeat' ? 0 : alignBytes(rowCount * (encoding === 'float64' ? 8 : 4));
}

function isSameColumn(column: Float64Array, other: Float64Array | undefined): boolean {
  if (column.length !== other?.length) return false;
  for (let index = 0; index < column.length; index++) if (!Object.is(column[index], other[index])) return false;
  return true;
}

/** Each `tryWrite` function returns false at the first value that its encoding would change. */
function tryWriteDeltas(column: Float64Array, target: Int32Array): boolean {
  let previous = column[0]!;
  if (!Number.isSafeInteger(previous)) return false;
  for (let index = 0; index < column.length; index++) {
    const delta = (column[index]! - previous) | 0;
    previous += delta;
    if (previous !== column[index] || (previous === 0 && Object.is(column[index], -0))) return false;
    target[index] = delta;
  }
  return true;
}

function tryWriteFloat32(column: Float64Array, target: Float32Array): boolean {
  for (let index = 0; index < column.length; index++) {
    const value = column[index]!;
    if (Math.fround(value) !== value && !Number.isNaN(value)) return false;
    target[index] = value;
  }
  return true;
}

/** Encodes the records of one response, in order. The columns must not change until the next record is encoded. */
export class ColumnRecordEncoder {
  #previousColumns: readonly Float64Array[] = [];
  /** Has room for the longest encodings, of which a record usually needs a fraction. */
  #buffer = new ArrayBuffer(0);

  encode(header: object, columns: readonly Float64Array[] = []): Uint8Array {
    const rows = columns[0]?.length ?? 0;
    // The header's length depends on the encodings, so space for the longest ones is reserved, and padded with spaces.
    const textEncoder = new TextEncoder();
    const maxEnvelope = { header, rows, encodings: columns.map(() => Number.MIN_SAFE_INTEGER) };
    const headerBytes = alignBytes(textEncoder.encode(JSON.stringify(maxEnvelope)).length);
    const payloadOffset = PREFIX_BYTES + headerBytes;
    const maxBytes = payloadOffset + columns.length * rows * 8;
    if (this.#buffer.byteLength < maxBytes) this.#buffer = new ArrayBuffer(maxBytes);
    const buffer = this.#buffer;
    let offset = payloadOffset;
    const writeColumn = (column: Float64Array, index: number): Encoding => {
      if (isSameColumn(column, this.#previousColumns[index])) return 'repeat';
      if (tryWriteDeltas(column, new Int32Array(buffer, offset, rows))) return column[0]!;
      if (tryWriteFloat32(column, new Float32Array(buffer, offset, rows))) return 'float32';
      new Float64Array(buffer, offset, rows).set(column);
      return 'float64';
    };
    const encodings = columns.map((column, index) => {
      const encoding = writeColumn(column, index);
      offset += getColumnBytes(encoding, rows);
      return encoding;
    });
    this.#previousColumns = columns;
    const prefix = new DataView(buffer);
    prefix.setUint32(0, headerBytes, true);
    prefix.setUint32(4, offset - payloadOffset, true);
    const headerTarget = new Uint8Array(buffer, PREFIX_BYTES, headerBytes).fill(0x20);
    textEncoder.encodeInto(JSON.stringify({ header, rows, encodings }), headerTarget);
    return new Uint8Array(buffer.slice(0, offset));
  }
}

/** A view of one encoded column. It is never passed to the receiver, so it stays valid for a later `repeat`. */
interface EncodedColumn {
  items: Int32Array | Float32Array | Float64Array;
  /** Set for differences. */
  start?: number;
}

function decodeColumn({ items, start }: EncodedColumn): Float64Array {
  if (start === undefined) return new Float64Array(items);
  const column = new Float64Array(items.length);
  let value = start;
  for (let index = 0; index < items.length; index++) {
    value += items[index]!;
    column[index] = value;
  }
  return column;
}

/** Decodes one response, which may be split anywhere. Throws a {@link ProtocolError} for invalid bytes. */
export class ColumnRecordDecoder {
  /** Receives the prefix of a record, and then its header and payload. */
  #target = new Uint8Array(PREFIX_BYTES);
  #filledBytes = 0;
  /** Undefined while the prefix is being read. */
  #headerBytes: number | undefined;
  #previousColumns: EncodedColumn[] = [];

  constructor(private readonly maxRecordBytes = MAX_RECORD_BYTES) {}

  get hasPartialRecord(): boolean {
    return this.#filledBytes > 0 || this.#headerBytes !== undefined;
  }

  /** Returns the records that `bytes` completes. The receiver owns their columns. */
  push(bytes: Uint8Array): ColumnRecord[] {
    const records: ColumnRecord[] = [];
    for (let offset = 0; offset < bytes.length;) {
      const part = bytes.subarray(offset, offset + this.#target.length - this.#filledBytes);
      this.#target.set(part, this.#filledBytes);
      offset += part.length;
      this.#filledBytes += part.length;
      if (this.#filledBytes < this.#target.length) break;
      this.#filledBytes = 0;
      if (this.#headerBytes === undefined) {
        this.#readPrefix();
      } else {
        records.push(this.#readRecord(this.#headerBytes));
        this.#headerBytes = undefined;
        this.#target = new Uint8Array(PREFIX_BYTES);
      }
    }
    return records;
  }

  #readPrefix(): void {
    const prefix = new DataView(this.#target.buffer);
    const headerBytes = prefix.getUint32(0, true);
    const recordBytes = headerBytes + prefix.getUint32(4, true);
    if (headerBytes === 0 || headerBytes % 8 !== 0 || recordBytes > this.maxRecordBytes)
      throw new ProtocolError('a history record has an invalid length');
    this.#headerBytes = headerBytes;
    this.#target = new Uint8Array(recordBytes);
  }

  #readRecord(headerBytes: number): ColumnRecord {
    const { buffer } = this.#target;
    const envelope = parseJson(new TextDecoder().decode(this.#target.subarray(0, headerBytes)));
    if (!v.is(EnvelopeSchema, envelope)) throw new ProtocolError('a history record has an invalid header');
    const { header, rows, encodings } = envelope;
    const payloadBytes = encodings.reduce<number>((sum, encoding) => sum + getColumnBytes(encoding, rows), 0);
    if (headerBytes + payloadBytes !== buffer.byteLength)
      throw new ProtocolError('a history record has a payload length that differs from its header');
    let nextOffset = headerBytes;
    this.#previousColumns = encodings.map((encoding, index): EncodedColumn => {
      const offset = nextOffset;
      nextOffset += getColumnBytes(encoding, rows);
      if (encoding === 'float32') return { items: new Float32Array(buffer, offset, rows) };
      if (encoding === 'float64') return { items: new Float64Array(buffer, offset, rows) };
      if (encoding !== 'repeat') return { items: new Int32Array(buffer, offset, rows), start: encoding };
      const previousColumn = this.#previousColumns[index];
      if (previousColumn?.items.length !== rows)
        throw new ProtocolError('a history record repeats a column that the previous record does not have');
      return previousColumn;
    });
    return { header, columns: this.#previousColumns.map(decodeColumn) };
  }
}
