import { LOOK_AHEAD_BYTES, readDecimal } from '../table/decimal-bytes';

const SPACE = 32;
const PLUS = 43;
const POINT = 46;

/** Parses lines of numbers that are separated by white space. It reads bytes, which takes a third of the time of splitting. */
export class NumberLineParser {
  /** The numbers of the last line. */
  readonly values: Float64Array;
  private readonly encoder = new TextEncoder();
  private bytes = new Uint8Array();
  private view = new DataView(this.bytes.buffer);

  constructor(columnCount: number) {
    this.values = new Float64Array(columnCount);
  }

  /** Returns whether `rawLine` has one number for each column. */
  parseLine(rawLine: string): boolean {
    const line = this.encodeLine(rawLine);
    const { bytes, view, values } = this;
    let count = 0;
    for (let offset = 0; offset < line.length; offset++) {
      if (bytes[offset]! <= SPACE) continue;
      if (count === values.length) return false;
      const start = offset;
      const digitsEnd = readDecimal(view, bytes[start] === PLUS ? start + 1 : start, POINT, values, count);
      for (offset = digitsEnd; bytes[offset]! > SPACE;) offset++;
      if (offset > digitsEnd || Number.isNaN(values[count])) {
        const cell = line.slice(start, offset);
        values[count] = Number(cell);
        if (Number.isNaN(values[count]) && !/^[+-]?nan$/i.test(cell)) return false;
      }
      count++;
    }
    return count === values.length;
  }

  /** Puts `line` into `bytes`, followed by a space. Returns it as ASCII, so that each character is at its byte's offset. */
  private encodeLine(line: string): string {
    if (this.bytes.length <= 3 * line.length + LOOK_AHEAD_BYTES) {
      this.bytes = new Uint8Array(6 * line.length + 2 * LOOK_AHEAD_BYTES);
      this.view = new DataView(this.bytes.buffer);
    }
    if (this.encoder.encodeInto(line, this.bytes).written > line.length)
      return this.encodeLine(line.replace(/\s/g, ' ').replace(/\P{ASCII}/gu, '?'));
    this.bytes[line.length] = SPACE;
    return line;
  }
}
