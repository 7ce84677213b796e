import Papa from 'papaparse';
import type { DecodeError } from '../record';
import { parseFieldText, parseNumber } from '../scalars';
import { parseHeading } from './heading';
import type { LineFields, ParsedLine } from './pairs';

/** After this many consecutive rows with another cell count, the sender has changed its columns. */
const ROWS_TO_CHANGE_WIDTH = 3;
const MAX_COLUMN_COUNT = 10_000;
const DELIMITERS = ['\t', ';', ','];

interface Header {
  names: string[];
  units: Map<string, string>;
}

function splitCells(line: string, delimiter: string | undefined): string[] {
  if (!delimiter) return line.split(/ +/);
  const cells = line.includes('"') ? (Papa.parse<string[]>(line, { delimiter }).data[0] ?? []) : line.split(delimiter);
  // Where commas do not separate the cells, they are decimal marks.
  return cells.map((cell) => (delimiter === ',' ? cell.trim() : cell.trim().replace(/^([+-]?\d+),(\d+)$/, '$1.$2')));
}

function parseHeader(cells: readonly string[]): Header {
  const names = new Set<string>();
  const units = new Map<string, string>();
  for (const [index, cell] of cells.entries()) {
    const heading = parseHeading(cell.replace(/^#/, ''));
    const name =
      heading.name === '' || names.has(heading.name) ? `${heading.name || 'column'}${index + 1}` : heading.name;
    names.add(names.has(name) ? `${name}_${index + 1}` : name);
    if (heading.unit) units.set(name, heading.unit);
  }
  return { names: [...names], units };
}

/**
 * Reads the CSV lines of one source. A row with an unexpected cell count is rejected, because a lost delimiter would
 * put its values in the wrong signals.
 */
export class CsvLineReader {
  #header: Header | undefined;
  /** A line of names. It becomes the header if the next row has as many cells. */
  #headerCandidate: Header | undefined;
  #width: number | undefined;
  #otherFormatLineCount = 0;
  #otherWidth = { cellCount: 0, rowCount: 0 };

  /** `columnNames` replaces any header that the source sends. */
  constructor(private readonly columnNames?: readonly string[]) {
    this.#header = columnNames && parseHeader(columnNames);
    this.#width = columnNames?.length;
  }

  /** Call it for a line of another format. A fragment of such a line may look like a row, and is then rejected. */
  handleOtherFormat(): void {
    if (++this.#otherFormatLineCount > 1) this.#width ??= 0;
    this.#otherWidth.rowCount = 0;
  }

  /** Returns undefined if `line` is not CSV, and `header` for a line of names. */
  readLine(line: string): ParsedLine | DecodeError | 'header' | undefined {
    const delimiter = DELIMITERS.find((candidate) => line.includes(candidate));
    const cells = splitCells(line, delimiter);
    if (cells.length > MAX_COLUMN_COUNT)
      return { reason: 'too_large', cause: `it has over ${MAX_COLUMN_COUNT} columns` };
    // Many sketches print a delimiter after every value.
    const expectedWidth = this.#headerCandidate?.names.length ?? this.#width;
    if (cells.at(-1) === '' && cells.length !== expectedWidth) cells.pop();
    const isNumber = (cell: string): boolean => parseNumber(cell) !== undefined;
    if (!delimiter && !cells.every(isNumber)) return undefined;
    if (!cells.some(isNumber)) return this.#readHeader(cells);
    if (cells.some((cell) => /[{}[\]]|^[^\d]*[:=]/.test(cell) && parseFieldText(cell) === undefined)) return undefined;
    this.#adoptHeader(cells.length);
    if (!this.#acceptWidth(cells.length)) {
      if (this.#width === 0) return undefined;
      return { reason: 'bad_line', cause: `the row has ${cells.length} columns instead of ${this.#width}` };
    }
    const header = this.#header?.names.length === cells.length ? this.#header : undefined;
    const fields: LineFields = Object.create(null);
    for (const [index, cell] of cells.entries()) {
      if (cell !== '') fields[header?.names[index] ?? (cells.length > 1 ? `column${index + 1}` : 'value')] = cell;
    }
    return { fields, units: header?.units };
  }

  #readHeader(cells: string[]): DecodeError | 'header' | undefined {
    if (cells.length < 2 || !cells.every((cell) => /^#? ?[\p{L}_][^{}:=]*$/u.test(cell))) return undefined;
    const candidate = parseHeader(cells);
    const previousCandidate = this.#headerCandidate;
    const currentNames = new Set(this.#header?.names);
    // A log message may have as many commas as the header, but has none of its names.
    if (
      !this.columnNames &&
      cells.length === currentNames.size &&
      !candidate.names.some((name) => currentNames.has(name))
    )
      return undefined;
    if (!this.columnNames) this.#headerCandidate = candidate;
    return previousCandidate
      ? { reason: 'bad_line', cause: 'two lines of names had no row of numbers between them' }
      : 'header';
  }

  #adoptHeader(cellCount: number): void {
    if (this.#headerCandidate?.names.length === cellCount) {
      this.#header = this.#headerCandidate;
      this.#width = cellCount;
    }
    this.#headerCandidate = undefined;
  }

  #acceptWidth(cellCount: number): boolean {
    const { cellCount: previousCount, rowCount } = this.#otherWidth;
    this.#otherWidth = { cellCount, rowCount: cellCount === previousCount ? rowCount + 1 : 1 };
    const hasChanged = !this.columnNames && this.#otherWidth.rowCount >= ROWS_TO_CHANGE_WIDTH;
    if (this.#width === undefined || hasChanged || cellCount === this.#header?.names.length) this.#width = cellCount;
    return cellCount === this.#width;
  }
}
