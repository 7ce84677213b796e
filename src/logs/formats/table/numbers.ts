import { quoteText } from '../../diagnostics';
import { AmbiguousInputError } from '../../errors';
import { CellFormat } from './cell-format';

export type DecimalMark = 'point' | 'comma';
export const DECIMAL_MARKS = new Map<DecimalMark, string>([
  ['point', '1.5 is one and a half'],
  ['comma', '1,5 is one and a half'],
]);

const MARK_CODES = { point: 46, comma: 44 };
const MAX_NUMBER_CHARACTERS = 400;
/** Longer numbers have too many digits for the fast path. */
const MAX_SHORT_CHARACTERS = 17;
export const POWERS_OF_TEN = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
const NUMBER_PATTERNS = {
  point: /^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[, '’]\d{3})+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i,
  comma: /^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?$/i,
};
const HEX_NUMBER = /^0x[\da-f]{1,13}$/i;
const NAMED_VALUES = new Map([
  ['nan', Number.NaN],
  ['-nan', Number.NaN],
  ['true', 1],
  ['false', 0],
  ...['inf', 'infinity', '∞'].flatMap((word): [string, number][] => [
    [word, Number.POSITIVE_INFINITY],
    [`+${word}`, Number.POSITIVE_INFINITY],
    [`-${word}`, Number.NEGATIVE_INFINITY],
  ]),
]);

/** Converts typographic minus signs, no-break spaces and full-width digits to ASCII. */
function normalizeCell(cell: string): string {
  if (cell.length > MAX_NUMBER_CHARACTERS) return '';
  return cell
    .trim()
    .replace(/[\u00a0\u202f\uff0b-\uff19]/g, (character) => character.normalize('NFKC'))
    .replace('−', '-');
}

function parseWithMark(mark: DecimalMark, text: string): number | undefined {
  if (!NUMBER_PATTERNS[mark].test(text)) return undefined;
  return Number(mark === 'point' ? text.replace(/[, '’]/g, '') : text.replace(/[. '’]/g, '').replace(',', '.'));
}

export function isNumber(cell: string): boolean {
  const text = normalizeCell(cell);
  return (
    NUMBER_PATTERNS.point.test(text) ||
    NUMBER_PATTERNS.comma.test(text) ||
    HEX_NUMBER.test(text) ||
    NAMED_VALUES.has(text.toLowerCase())
  );
}

export const isBareHex = (text: string): boolean => /^[\da-f]{1,13}$/i.test(text);

/** Whether `cells` are hexadecimal without a prefix, such as `18`, `1A` and `FF`: all of one even width. */
export function areBareHexNumbers(cells: readonly string[]): boolean {
  const width = cells[0]?.length ?? 0;
  return (
    width % 2 === 0 &&
    cells.every((cell) => cell.length === width && /^[\da-f]{2,12}$/i.test(cell)) &&
    cells.some((cell) => /[a-df]/i.test(cell)) &&
    cells.some((cell) => /^\d.*\d$|^[a-f].*\d$|^0/i.test(cell))
  );
}

/**
 * Returns the decimal marks that `cells` show unambiguously: `0.5` and `1,234.5` imply a point, and `1.234` implies
 * nothing.
 */
function findUnambiguousMarks(cells: readonly string[]): DecimalMark[] {
  const marks = new Set<DecimalMark>();
  for (const text of cells.map(normalizeCell)) {
    const point = NUMBER_PATTERNS.point.test(text);
    if (point !== NUMBER_PATTERNS.comma.test(text)) marks.add(point ? 'point' : 'comma');
  }
  return [...marks];
}

/**
 * Returns each column's decimal mark: the one that its own cells imply, or else the one that all other columns agree
 * on.
 */
export function inferDecimalMarks(columns: readonly (readonly string[])[]): (DecimalMark | undefined)[] {
  const getOnlyMark = (marks: DecimalMark[]) => (new Set(marks).size === 1 ? marks[0] : undefined);
  const columnMarks = columns.map(findUnambiguousMarks);
  const fileMark = getOnlyMark(columnMarks.flat());
  return columns.map((cells, index) => {
    // 860 beside 1,003 suggests a thousands separator, even if the other columns have decimal commas.
    const mayBeGrouped = fileMark === 'comma' && cells.some((cell) => /^-?\d{3}$/.test(cell));
    return (
      getOnlyMark(columnMarks[index]!) ??
      (mayBeGrouped && cells.some((cell) => cell.includes(',')) ? undefined : fileMark)
    );
  });
}

/**
 * Parses the numbers of one column. `mark` matters only for a cell, such as `1,234`, that is valid with either decimal
 * mark.
 */
export class NumberReader {
  /** The result of the last successful `read`. It is a field because returning it would allocate. */
  value = Number.NaN;
  /** The decimal mark's character code, or -1 until a cell determines it. */
  markCode: number;
  /** The last line whose number, such as `1E5` or `12A`, has another value as hexadecimal with letters. */
  hexLikeLine = 0;

  constructor(
    public mark: DecimalMark | undefined,
    /** Set for a comma-separated file, where a point is a decimal point unless a cell shows otherwise. */
    private readonly defaultsToPoint = false,
    readonly format = new CellFormat(),
  ) {
    this.markCode = mark ? MARK_CODES[mark] : -1;
  }

  /**
   * Parses `cell` into `value`, and returns whether it is a number. Plain decimals use a path several times faster than
   * `Number`.
   */
  read(cell: string, line: number): boolean {
    let end = cell.length;
    if (end === 0) return false;
    if (end > MAX_SHORT_CHARACTERS && this.markCode === 46 && this.readLong(cell)) return true;
    if (cell.charCodeAt(end - 1) === 13) end--;
    const isNegative = cell.charCodeAt(0) === 45;
    const start = isNegative ? 1 : 0;
    let digits = 0;
    let markIndex = -1;
    for (let index = start; index < end; index++) {
      const code = cell.charCodeAt(index);
      if (code >= 48 && code <= 57) digits = digits * 10 + (code - 48);
      else if (code === this.markCode && markIndex < 0 && index > start) markIndex = index;
      else return this.readSlowPath(cell, line);
    }
    if (end <= start) return false;
    const decimals = markIndex < 0 ? 0 : end - 1 - markIndex;
    if (digits > Number.MAX_SAFE_INTEGER || decimals >= POWERS_OF_TEN.length) {
      this.value = Number(this.mark === 'comma' ? cell.replace(',', '.') : cell);
    } else {
      // Both operands are exact, so the quotient is rounded just as `Number` would round it.
      this.value = (isNegative ? -digits : digits) / POWERS_OF_TEN[decimals]!;
    }
    return true;
  }

  /** `Number` also accepts blanks and prefixes such as `0x`, which the check of the first two characters excludes. */
  private readLong(cell: string): boolean {
    this.value = Number(cell);
    return cell.charCodeAt(0) > 32 && cell.charCodeAt(1) <= 57 && !Number.isNaN(this.value);
  }

  private readSlowPath(cell: string, line: number): boolean {
    const formatted = normalizeCell(cell);
    const text = this.format.strip(formatted);
    const point = parseWithMark('point', text);
    const comma = this.mark === 'point' && point !== undefined ? point : parseWithMark('comma', text);
    let value = point ?? comma ?? (HEX_NUMBER.test(text) ? Number(text) : NAMED_VALUES.get(formatted.toLowerCase()));
    if (value === undefined) return false;
    if (isBareHex(formatted) && /[a-f]/i.test(formatted)) this.hexLikeLine = line;
    if (text !== formatted) this.format.recordUsage(formatted);
    if (point !== undefined && comma !== undefined && point !== comma) {
      if (!this.mark && !(this.defaultsToPoint && text.includes('.'))) {
        const cause = `${quoteText(cell)} on line ${line} could be ${point} or ${comma}. Which is the decimal mark?`;
        throw new AmbiguousInputError('decimal', cause, DECIMAL_MARKS);
      }
      value = this.mark === 'comma' ? comma : point;
    } else if (!this.mark && point !== comma) {
      this.mark = point === undefined ? 'comma' : 'point';
      this.markCode = MARK_CODES[this.mark];
    }
    this.value = value;
    return true;
  }
}

/** Reads a column for which `areBareHexNumbers` is true. */
export class HexReader extends NumberReader {
  override read(cell: string, line: number): boolean {
    return super.read(cell.trim().replace(/^(?:0x)?/i, '0x'), line);
  }
}
