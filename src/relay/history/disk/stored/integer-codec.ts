/**
 * Compresses integers. It takes differences up to twice, subtracts their median, divides by their common divisor, and packs
 * each block of results in as few bits as its largest needs. A call to a general compressor costs more than all of that.
 */
import type { ByteReader, ByteWriter } from './byte-stream';

/** The largest difference between two of the integers for which every intermediate result is exact. */
export const MAX_INTEGER_RANGE = 2 ** 48;

const MAX_ORDER = 2;
/** The first differences are tried first, so that they win a tie, as on a signal that rarely changes. */
const ORDERS = [1, 0, 2];
const PROBE_COUNT = 15;
const BLOCK_LENGTH = 32;
/** Wider numbers are packed in several passes, so that the bits of each pass fit an int32. */
const MAX_PASS_BITS = 24;

/**
 * A block's header byte is its width in bits. With `SPARSE_FLAG`, a mask of its nonzero numbers follows, and only those are
 * packed. With `ZERO_RUN_FLAG`, the other bits count consecutive blocks of zeros.
 */
const SPARSE_FLAG = 64;
const ZERO_RUN_FLAG = 128;

const probes = new Float64Array(PROBE_COUNT);
const block = new Float64Array(BLOCK_LENGTH);

/** Returns the index of probe `probeIndex`. The golden ratio spaces the probes so that they match no period of a signal. */
export function getProbeIndex(probeIndex: number, length: number): number {
  const position = probeIndex * 0.618034;
  return Math.floor((position - Math.floor(position)) * length);
}

function countBits(unsigned: number): number {
  return unsigned < 2 ** 32 ? 32 - Math.clz32(unsigned) : 64 - Math.clz32(unsigned / 2 ** 32);
}

/** Fills `probes` with differences of the given `order`, sorted, and returns their median. */
function probeDifferences(integers: Float64Array, count: number, order: number): number {
  for (let probeIndex = 0; probeIndex < PROBE_COUNT; probeIndex++) {
    const index = MAX_ORDER + getProbeIndex(probeIndex, count - MAX_ORDER);
    let probe = integers[index]!;
    if (order > 0) probe -= integers[index - 1]!;
    if (order > 1) probe -= integers[index - 1]! - integers[index - 2]!;
    let rank = probeIndex;
    for (; rank > 0 && probes[rank - 1]! > probe; rank--) probes[rank] = probes[rank - 1]!;
    probes[rank] = probe;
  }
  return probes[PROBE_COUNT >> 1]!;
}

/** Returns how many times to take differences, and the median of the results. */
function choosePredictor(integers: Float64Array, count: number): { order: number; median: number } {
  const best = { order: 0, median: count > 0 ? integers[0]! : 0 };
  if (count <= MAX_ORDER) return best;
  for (let rank = 0, bestCost = Number.POSITIVE_INFINITY; rank < ORDERS.length && bestCost > 0; rank++) {
    const median = probeDifferences(integers, count, ORDERS[rank]!);
    let cost = 0;
    for (let index = 0; index < PROBE_COUNT; index++) cost += countBits(Math.abs(probes[index]! - median));
    if (cost >= bestCost) continue;
    best.order = ORDERS[rank]!;
    best.median = median;
    bestCost = cost;
  }
  return best;
}

/** Returns the greatest common divisor of the distances from `median`, or 0 if all are 0. */
function findCommonDivisor(integers: Float64Array, fromIndex: number, count: number, median: number): number {
  let divisor = 0;
  for (let index = fromIndex; index < count && divisor !== 1; index++) {
    let remainder = Math.abs(integers[index]! - median);
    // A division is much faster than `%` on doubles.
    if (remainder === 0 || Math.floor(remainder / divisor) * divisor === remainder) continue;
    while (remainder !== 0) {
      const nextRemainder = divisor % remainder;
      divisor = remainder;
      remainder = nextRemainder;
    }
  }
  return divisor;
}

/** Packs the first `length` numbers of `block` at `startOffset`, and returns the offset after them. */
function packBlock(output: Uint8Array, startOffset: number, length: number, width: number): number {
  let offset = startOffset;
  let bits = 0;
  let bitCount = 0;
  for (let remainingBits = width, scale = 1; remainingBits > 0; remainingBits -= MAX_PASS_BITS, scale *= 2 ** -24) {
    const passBits = Math.min(remainingBits, MAX_PASS_BITS);
    const mask = (1 << passBits) - 1;
    for (let index = 0; index < length; index++) {
      bits |= ((block[index]! * scale) & mask) << bitCount;
      for (bitCount += passBits; bitCount >= 8; bitCount -= 8, bits >>>= 8) output[offset++] = bits;
    }
  }
  if (bitCount > 0) output[offset++] = bits;
  return offset;
}

function unpackBlock(input: Uint8Array, startOffset: number, length: number, width: number): number {
  let offset = startOffset;
  let bits = 0;
  let bitCount = 0;
  for (let remainingBits = width, scale = 1; remainingBits > 0; remainingBits -= MAX_PASS_BITS, scale *= 2 ** 24) {
    const passBits = Math.min(remainingBits, MAX_PASS_BITS);
    const mask = (1 << passBits) - 1;
    for (let index = 0; index < length; index++) {
      for (; bitCount < passBits; bitCount += 8) bits |= input[offset++]! << bitCount;
      block[index] = remainingBits === width ? bits & mask : block[index]! + (bits & mask) * scale;
      bits >>>= passBits;
      bitCount -= passBits;
    }
  }
  return offset;
}

function writeResiduals(
  writer: ByteWriter,
  integers: Float64Array,
  order: number,
  count: number,
  median: number,
): void {
  const divisor = findCommonDivisor(integers, order, count, median);
  writer.writeSigned(median);
  writer.writeUnsigned(divisor);
  if (divisor === 0) return;
  const output = writer.buffer;
  let { offset } = writer;
  let zeroRunLength = 0;
  for (let startIndex = order; startIndex < count; startIndex += BLOCK_LENGTH) {
    const length = Math.min(BLOCK_LENGTH, count - startIndex);
    let max = 0;
    let nonzeroMask = 0;
    let nonzeroCount = 0;
    for (let index = 0; index < length; index++) {
      const distance = integers[startIndex + index]! - median;
      const zigzag = Math.abs(2 * (divisor === 1 ? distance : distance / divisor) + 0.5) - 0.5;
      const nonzeroBit = Number(zigzag !== 0);
      block[index] = zigzag;
      if (zigzag > max) max = zigzag;
      nonzeroMask |= nonzeroBit << index;
      nonzeroCount += nonzeroBit;
    }
    if (nonzeroCount === 0) {
      zeroRunLength = (zeroRunLength % (ZERO_RUN_FLAG - 1)) + 1;
      if (zeroRunLength === 1) offset++;
      output[offset - 1] = ZERO_RUN_FLAG | zeroRunLength;
      continue;
    }
    zeroRunLength = 0;
    const width = countBits(max);
    const isSparse = (length - nonzeroCount) * width > BLOCK_LENGTH;
    output[offset++] = isSparse ? SPARSE_FLAG | width : width;
    if (isSparse) {
      for (let shift = 0; shift < BLOCK_LENGTH; shift += 8) output[offset++] = nonzeroMask >> shift;
      for (let index = 0, rank = 0; index < length; index++) if (block[index] !== 0) block[rank++] = block[index]!;
    }
    offset = packBlock(output, offset, isSparse ? nonzeroCount : length, width);
  }
  writer.offset = offset;
}

/** Writes the first `count` of `integers`, and overwrites them. It takes at most 8 bytes for each, and 64 more. */
export function writeIntegers(writer: ByteWriter, integers: Float64Array, count: number): void {
  const { order, median } = choosePredictor(integers, count);
  writer.writeUnsigned(order);
  for (let pass = 0; pass < order; pass++) {
    writer.writeSigned(integers[pass]!);
    for (let index = count - 1; index > pass; index--) integers[index]! -= integers[index - 1]!;
  }
  writeResiduals(writer, integers, order, count, median);
}

function readResiduals(reader: ByteReader, integers: Float64Array, order: number): void {
  const median = reader.readSigned();
  const divisor = reader.readUnsigned();
  integers.fill(median, order);
  if (divisor === 0) return;
  const input = reader.buffer;
  let { offset } = reader;
  for (let startIndex = order; startIndex < integers.length; startIndex += BLOCK_LENGTH) {
    const header = input[offset++]!;
    if (header >= ZERO_RUN_FLAG) {
      startIndex += (header - ZERO_RUN_FLAG - 1) * BLOCK_LENGTH;
      continue;
    }
    let length = Math.min(BLOCK_LENGTH, integers.length - startIndex);
    let mask = -1;
    if (header >= SPARSE_FLAG) {
      mask = 0;
      for (let shift = 0; shift < BLOCK_LENGTH; shift += 8) mask |= input[offset++]! << shift;
      length = 0;
      for (let remainingMask = mask; remainingMask !== 0; remainingMask &= remainingMask - 1) length++;
    }
    offset = unpackBlock(input, offset, length, header & (SPARSE_FLAG - 1));
    for (let rank = 0; rank < length; rank++, mask &= mask - 1) {
      const zigzag = block[rank]!;
      const isNegative = zigzag & 1;
      const index = startIndex + 31 - Math.clz32(mask & -mask);
      integers[index] = median + (zigzag + isNegative) * (0.5 - isNegative) * divisor;
    }
  }
  reader.offset = offset;
}

export function readIntegers(reader: ByteReader, count: number): Float64Array {
  const integers = new Float64Array(count);
  const order = reader.readUnsigned();
  for (let pass = 0; pass < order; pass++) integers[pass] = reader.readSigned();
  readResiduals(reader, integers, order);
  for (let pass = order - 1; pass >= 0; pass--) {
    let sum = integers[pass]!;
    for (let index = pass + 1; index < count; index++) {
      sum += integers[index]!;
      integers[index] = sum;
    }
  }
  return integers;
}
