/** Parses plain decimals directly from ASCII bytes, giving the same double as `Number` does for their text. */
import { POWERS_OF_TEN } from './numbers';

const MINUS = 45;
/** While `head` is below this, it stays exact after four more digits are appended. */
const MAX_HEAD = 9e11;
const MAX_TAIL_DIGITS = 8;
/** Splits a double into halves of 26 bits, whose products are exact. */
const SPLITTER = 2 ** 27 + 1;
/** Far above the error of the correction in `divideLongDecimal`, which is under 2⁻⁹⁰ of the result. */
const MARGIN = 2 ** -80;
const POWERS_OF_TEN_F64 = Float64Array.from(POWERS_OF_TEN);

/** How many bytes past the end of a decimal may be read. */
export const LOOK_AHEAD_BYTES = 4;

/** Returns the rounding error of `product`, which is `a * b`. */
function computeProductError(a: number, b: number, product: number): number {
  const aHigh = a * SPLITTER - (a * SPLITTER - a);
  const bHigh = b * SPLITTER - (b * SPLITTER - b);
  const aLow = a - aHigh;
  const bLow = b - bHigh;
  return aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow;
}

/**
 * Returns the double nearest to `(head * tailScale + tail) / divisor`, for a decimal with more digits than a double
 * holds. Each argument must be exact. Returns NaN if the decimal is too near the midpoint of two doubles to round
 * reliably.
 */
function divideLongDecimal(head: number, tail: number, tailScale: number, divisor: number): number {
  const high = head * tailScale;
  const low = computeProductError(head, tailScale, high) + tail;
  const quotient = high / divisor;
  const product = quotient * divisor;
  const correction = (high - product - computeProductError(quotient, divisor, product) + low) / divisor;
  const above = quotient + (correction + quotient * MARGIN);
  return above === quotient + (correction - quotient * MARGIN) ? above : Number.NaN;
}

/** Returns the number formed by the four digit values in `word`, with the most significant in the lowest byte. */
function decodeFourDigits(word: number): number {
  const pairs = (Math.imul(word, 10) + (word >>> 8)) & 0x00ff00ff;
  return (Math.imul(pairs, 100) + (pairs >>> 16)) & 0xffff;
}

/**
 * Parses the decimal at offset `from` into `values[index]`, and returns its end offset. Stores NaN if it must be parsed
 * as text. Returning the number would allocate. Digits are read four at a time, as the bytes of one integer.
 */
export function readDecimal(bytes: DataView, from: number, markCode: number, values: Float64Array, index: number) {
  const signLength = +(bytes.getUint8(from) === MINUS);
  const start = from + signLength;
  let offset = start;
  let head = 0;
  let tail = 0;
  let tailDigits = 0;
  let fractionOffset = -1;
  for (;;) {
    // After the XOR, a digit's byte holds its value. Adding 0x76 sets the top bit of any other byte.
    const word = bytes.getInt32(offset, true) ^ 0x30303030;
    const nonDigitMask = (word + 0x76767676) & 0x80808080;
    // Four digits have their own branch, so that the next read does not depend on this one's digit count.
    if (nonDigitMask === 0) {
      if (head < MAX_HEAD) head = head * 1e4 + decodeFourDigits(word);
      else {
        tail = tail * 1e4 + decodeFourDigits(word);
        tailDigits += 4;
      }
      offset += 4;
      continue;
    }
    const count = (31 - Math.clz32(nonDigitMask & -nonDigitMask)) >> 3;
    // Two shifts, because a single shift by 32 bits does nothing.
    const group = decodeFourDigits((word << 8) << (24 - (count << 3)));
    if (head < MAX_HEAD) head = head * POWERS_OF_TEN_F64[count]! + group;
    else {
      tail = tail * POWERS_OF_TEN_F64[count]! + group;
      tailDigits += count;
    }
    offset += count;
    if (fractionOffset >= 0 || offset === start || bytes.getUint8(offset) !== markCode) break;
    fractionOffset = ++offset;
  }
  const decimals = fractionOffset < 0 ? 0 : offset - fractionOffset;
  let magnitude = Number.NaN;
  if (offset > start && decimals < POWERS_OF_TEN_F64.length && tailDigits <= MAX_TAIL_DIGITS) {
    magnitude =
      tailDigits === 0
        ? head / POWERS_OF_TEN_F64[decimals]!
        : divideLongDecimal(head, tail, POWERS_OF_TEN_F64[tailDigits]!, POWERS_OF_TEN_F64[decimals]!);
  }
  values[index] = magnitude * (1 - 2 * signLength);
  return offset;
}
