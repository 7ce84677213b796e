import type { LineChunk } from '../../text-stream';
import { LOOK_AHEAD_BYTES, readDecimal } from './decimal-bytes';
import { HexReader, type NumberReader } from './numbers';
import type { TableSchema } from './schema';

/** A row whose plain decimals are already parsed. Their text cells are empty. */
export interface ParsedRow {
  /** Each cell's decimal value, or NaN. */
  values: Float64Array;
  /** Returns all cells of the row as text. */
  getTextCells(): string[];
}

const LF = 10;
const CR = 13;

/**
 * The fast path for ASCII chunks with no quotes, which make up most logs. Parsing values from bytes, with no string for
 * each, takes under half the time.
 */
export class AsciiRowParser implements ParsedRow {
  readonly values: Float64Array;
  /** By column index. Set for the columns that are needed only as numbers. */
  private readonly readers: (NumberReader | undefined)[];
  private readonly delimiter: string;
  private readonly delimiterCode: number;
  private readonly newlineCode: number;
  private readonly cells: string[] = [];
  private readonly encoder = new TextEncoder();
  private bytes = new Uint8Array();
  private text = '';
  private rowStart = 0;

  constructor(
    { header, shape, lap, delimiter }: TableSchema,
    private readonly newline: '\n' | '\r',
    private readonly onRow: (cells: string[], line: number, parsedRow: ParsedRow) => void,
  ) {
    this.delimiter = delimiter;
    this.delimiterCode = delimiter.charCodeAt(0);
    this.newlineCode = newline.charCodeAt(0);
    this.values = new Float64Array(header.length).fill(Number.NaN);
    this.readers = header.map(() => undefined);
    for (const { index, numberReader } of shape.kind === 'wide' ? shape.signals : [shape.value])
      if (!(numberReader instanceof HexReader)) this.readers[index] = numberReader;
    if (shape.kind === 'long')
      for (const column of [lap, shape.name, shape.unit]) if (column) this.readers[column.index] = undefined;
  }

  getTextCells(): string[] {
    return this.text.slice(this.rowStart, this.text.indexOf(this.newline, this.rowStart)).split(this.delimiter);
  }

  /**
   * Calls `onRow` for each line of a chunk of complete lines, and returns their count. Returns undefined, with no
   * calls, if the chunk has quotes or is not ASCII.
   */
  parseChunk({ text, ascii }: LineChunk, firstLine: number): number | undefined {
    if (text.includes('"')) return undefined;
    if (this.bytes.length < text.length + LOOK_AHEAD_BYTES)
      this.bytes = new Uint8Array(2 * text.length + LOOK_AHEAD_BYTES);
    if (ascii) this.bytes.set(ascii);
    // Only ASCII encodes to one byte per character.
    else if (this.encoder.encodeInto(text, this.bytes.subarray(0, text.length)).read < text.length) return undefined;
    this.text = text;
    const bytes = new DataView(this.bytes.buffer);
    let line = firstLine;
    for (let offset = 0; offset < text.length; line++) {
      offset = this.parseRow(bytes, offset);
      this.onRow(this.cells, line, this);
    }
    return line - firstLine;
  }

  /** Returns the offset of the next row. */
  private parseRow(bytes: DataView, rowStart: number): number {
    const { readers, values, cells, delimiterCode, newlineCode } = this;
    this.rowStart = rowStart;
    let offset = rowStart;
    let index = 0;
    let code: number;
    do {
      const start = offset;
      const reader = index < readers.length ? readers[index] : undefined;
      if (reader)
        offset = readDecimal(bytes, offset, reader.markCode === delimiterCode ? -1 : reader.markCode, values, index);
      code = bytes.getUint8(offset);
      if (code === CR && newlineCode === LF && bytes.getUint8(offset + 1) === LF) code = bytes.getUint8(++offset);
      const digitsEnd = offset;
      while (code !== delimiterCode && code !== newlineCode) code = bytes.getUint8(++offset);
      if (reader && offset > digitsEnd) values[index] = Number.NaN;
      const cell = offset === start || (reader && !Number.isNaN(values[index])) ? '' : this.text.slice(start, offset);
      cells[index++] = cell;
      offset++;
    } while (code === delimiterCode);
    if (cells.length > index) cells.length = index;
    return offset;
  }
}
