/** Compresses a column of doubles without loss, by finding the integers that it was computed from. */
import { constants, crc32, zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import { ByteReader, ByteWriter, copyToDoubles, viewBytes } from './byte-stream';
import { getProbeIndex, MAX_INTEGER_RANGE, readIntegers, writeIntegers } from './integer-codec';

/** A format up to `MAX_DECIMALS` is a number of decimals. */
const MAX_DECIMALS = 9;
const FLOAT32_FORMAT = 10;
const FLOAT64_FORMAT = 11;
const POWERS_OF_TEN = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
const PROBE_COUNT = 16;
/** A value such as 3 * 0.1 is a few units in the last place from a decimal. */
const MAX_CORRECTION = 1024;
const CHECKSUM_BYTES = 4;

/** Columns are written one after another into shared slabs, since many small buffers cause full garbage collections. */
const SLAB_BYTES = 256 * 1024;

let writer = new ByteWriter(Buffer.alloc(0));
let integers = new Float64Array(0);
const doubleRegister = new Float64Array(2);
const wordRegister = new Int32Array(doubleRegister.buffer);

/** Returns the fewest decimals that fit each finite probe, or undefined. */
function findDecimals(values: Float64Array): number | undefined {
  let decimals = 0;
  for (let probeIndex = 0; probeIndex < PROBE_COUNT; probeIndex++) {
    const value = values[getProbeIndex(probeIndex, values.length)]!;
    if (!Number.isFinite(value)) continue;
    for (; decimals <= MAX_DECIMALS; decimals++) {
      const scaled = value * POWERS_OF_TEN[decimals]!;
      if (Math.abs(scaled - Math.round(scaled)) <= Math.min(1e-4, Math.abs(scaled) * 1e-13)) break;
    }
  }
  return decimals <= MAX_DECIMALS ? decimals : undefined;
}

function findFirstInteger(values: Float64Array, scale: number): number {
  for (let index = 0; index < values.length; index++)
    if (Math.abs(values[index]! * scale) <= Number.MAX_SAFE_INTEGER) return Math.round(values[index]! * scale);
  return 0;
}

/**
 * Writes each value as an integer divided by a power of ten, plus a correction of its last bits. A value that does not
 * fit is written whole, as an exception. If too many do not fit, it writes nothing and returns false.
 */
function writeDecimals(values: Float64Array, decimals: number): boolean {
  const scale = POWERS_OF_TEN[decimals]!;
  const output = integers;
  let corrections: Float64Array | undefined;
  const exceptionIndexes: number[] = [];
  const first = findFirstInteger(values, scale);
  let previous = first;
  for (let index = 0; index < values.length; index++) {
    const value = values[index]!;
    // Adding 0 turns -0 into 0.
    const integer = Math.floor(value * scale + 0.5) + 0;
    const decoded = integer / scale;
    let isEncodable =
      Math.abs(integer - first) <= MAX_INTEGER_RANGE / 2 && Math.abs(integer) <= Number.MAX_SAFE_INTEGER;
    if (isEncodable && (decoded !== value || (value === 0 && 1 / value < 0))) {
      doubleRegister[0] = value;
      doubleRegister[1] = decoded;
      const correction = wordRegister[0]! - wordRegister[2]!;
      isEncodable = wordRegister[1] === wordRegister[3] && Math.abs(correction) <= MAX_CORRECTION;
      if (isEncodable) {
        corrections ??= new Float64Array(values.length);
        corrections[index] = correction;
      }
    }
    if (isEncodable) previous = integer;
    else if (exceptionIndexes.push(index) > values.length / 8) return false;
    output[index] = previous;
  }
  writer.writeUnsigned(decimals);
  writeIntegers(writer, output, values.length);
  writer.writeUnsigned(corrections ? 1 : 0);
  if (corrections) writeIntegers(writer, corrections, values.length);
  writer.writeUnsigned(exceptionIndexes.length);
  for (const index of exceptionIndexes) {
    writer.writeUnsigned(index);
    writer.writeDouble(values[index]!);
  }
  return true;
}

function readDecimals(reader: ByteReader, count: number, decimals: number): Float64Array {
  const values = readIntegers(reader, count);
  const scale = POWERS_OF_TEN[decimals]!;
  if (decimals > 0) for (let index = 0; index < count; index++) values[index]! /= scale;
  if (reader.readUnsigned() === 1) {
    const corrections = readIntegers(reader, count);
    const words = new Int32Array(values.buffer);
    for (let index = 0; index < count; index++) words[2 * index]! += corrections[index]!;
  }
  for (let remainingCount = reader.readUnsigned(); remainingCount > 0; remainingCount--) {
    const index = reader.readUnsigned();
    values[index] = reader.readDouble();
  }
  return values;
}

function writeValues(values: Float64Array): void {
  const decimals = findDecimals(values);
  if (decimals !== undefined && writeDecimals(values, decimals)) return;
  // A few probes can miss the values with the most decimals.
  if (decimals !== undefined && decimals + 3 <= MAX_DECIMALS && writeDecimals(values, decimals + 3)) return;
  if (values.every((value) => Object.is(Math.fround(value), value))) {
    writer.writeUnsigned(FLOAT32_FORMAT);
    integers.set(new Int32Array(new Float32Array(values).buffer));
    writeIntegers(writer, integers, values.length);
  } else {
    writer.writeUnsigned(FLOAT64_FORMAT);
    // Stating the size lets zstd allocate and clear small tables, which is most of the cost for a small input.
    const options = { pledgedSrcSize: values.byteLength, chunkSize: (values.byteLength >> 1) + 1024 };
    writer.writeBytes(zstdCompressSync(values, { ...options, params: { [constants.ZSTD_c_compressionLevel]: 3 } }));
  }
}

/** Encodes `columns` with one checksum. */
export function encodeColumns(columns: readonly Float64Array[]): Uint8Array {
  const totalLength = columns.reduce((sum, { length }) => sum + length, 0);
  const maxBytes = 18 * totalLength + 256 * columns.length;
  if (writer.offset + maxBytes > writer.buffer.length)
    writer = new ByteWriter(Buffer.allocUnsafeSlow(SLAB_BYTES + maxBytes));
  if (integers.length < totalLength) integers = new Float64Array(2 * totalLength);
  const { buffer, offset: startOffset } = writer;
  writer.offset += CHECKSUM_BYTES;
  for (const values of columns) {
    writer.writeUnsigned(values.length);
    writeValues(values);
  }
  const viewFrom = (offset: number) => new Uint8Array(buffer.buffer, offset, writer.offset - offset);
  buffer.writeUInt32LE(crc32(viewFrom(startOffset + CHECKSUM_BYTES)), startOffset);
  return viewFrom(startOffset);
}

function readValues(reader: ByteReader): Float64Array {
  const count = reader.readUnsigned();
  const format = reader.readUnsigned();
  if (format <= MAX_DECIMALS) return readDecimals(reader, count, format);
  if (format === FLOAT64_FORMAT) return copyToDoubles(zstdDecompressSync(reader.readBytes()));
  return new Float64Array(new Float32Array(new Int32Array(readIntegers(reader, count)).buffer));
}

/** Throws if `bytes` are damaged. */
export function decodeColumns(bytes: Uint8Array): Float64Array[] {
  const buffer = viewBytes(bytes);
  const body = buffer.subarray(CHECKSUM_BYTES);
  if (body.length === 0 || buffer.readUInt32LE() !== crc32(body)) throw new Error('a column has the wrong checksum');
  const columns: Float64Array[] = [];
  for (const reader = new ByteReader(body); reader.offset < body.length;) columns.push(readValues(reader));
  return columns;
}

export const encodeColumn = (values: Float64Array): Uint8Array => encodeColumns([values]);
export const decodeColumn = (bytes: Uint8Array): Float64Array => decodeColumns(bytes)[0]!;
