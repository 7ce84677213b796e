import { isUnit, parseHeading } from '../../../decoders/text/heading';
import { LogError } from '../../errors';
import { scoreTimeName } from '../../headings';
import { MAX_SIGNALS } from '../../log-builder';
import { createEncodingError, type TextStream } from '../../text-stream';
import { isDate, parseTime } from './dates';
import { isNumber } from './numbers';
import { isComment, splitRows, type TableRow } from './rows';

export const DELIMITERS = new Map([
  [',', 'commas'],
  [';', 'semicolons'],
  ['\t', 'tabs'],
  ['|', 'bars'],
]);
const MAX_HEADER_ROW = 1000;
const MAX_ROWS_UNDER_HEADER = 4;
const SCORED_ROW_COUNT = 12;
/** A time column outweighs any number of others. */
const TIME_COLUMN_SCORE = 1e6;

/** The start of a table, split into its parts. */
export interface TableHead {
  delimiter: string;
  rowsAbove: TableRow[];
  header: TableRow;
  /** Rows of text between the header and the data: units first, then sources. */
  subheaderRows: TableRow[];
  data: TableRow[];
  /** The indexes of the columns whose type, in a format that has types, is a timestamp in µs. */
  timestampIndexes?: readonly number[];
}

type CellKind = 'empty' | 'value' | 'text';

export function getCellKind(cell = ''): CellKind {
  if (cell.trim() === '') return 'empty';
  return isNumber(cell) || parseTime(cell) || isDate(cell) ? 'value' : 'text';
}

/** Unquotes `"Speed"|"MPH"|0|150|10`, which some loggers write as one cell although CSV forbids it. */
export function repairPackedHeadings(head: string): string {
  return head.replace(/"([^"\r\n]{1,99})"\|"([^"\r\n]{0,99})"(?=(?:\|[-\d.]+){3})/g, '$1|$2');
}

/**
 * Scores `cells` as the header of the rows `below`: one point for each distinct name above values, and
 * `TIME_COLUMN_SCORE` or more for a time column.
 */
function scoreHeader(cells: string[], kinds: CellKind[], below: CellKind[][]): number {
  const names = new Set<string>();
  let timeScore = 0;
  for (const [column, kind] of kinds.entries()) {
    if (kind !== 'text') continue;
    const countKind = (expectedKind: CellKind) => below.filter((row) => row[column] === expectedKind).length;
    if (countKind('value') === 0 || countKind('value') < countKind('text')) continue;
    const { name } = parseHeading(cells[column]!);
    if (!isUnit(name)) names.add(name);
    // A `Time` field in the metadata above a table is followed by more metadata, not by a time.
    if (below[0]![column] === 'value') timeScore = Math.max(timeScore, scoreTimeName(name));
  }
  const countKind = (expectedKind: CellKind) => kinds.filter((kind) => kind === expectedKind).length;
  // A data row that contains text is not a header, unless that text names a time column.
  const isAboveValues = below.filter((row) => row.includes('value')).length > 0.75 * below.length;
  return timeScore > 0 || (isAboveValues && countKind('text') > countKind('value'))
    ? 1 + names.size + timeScore * TIME_COLUMN_SCORE
    : 0;
}

/** Whether `row` is `header` written again, perhaps with some other columns. */
function repeatsMostHeadings({ cells }: TableRow, header: TableRow): boolean {
  const headings = new Set(cells.map((cell) => cell.trim()).filter(Boolean));
  const sharedCount = headings.intersection(new Set(header.cells.map((cell) => cell.trim()))).size;
  return sharedCount > 1 && 2 * sharedCount > headings.size;
}

function findBestHeader(rows: TableRow[], delimiter: string): { score: number; head?: TableHead } {
  const kinds = new Map<TableRow, CellKind[]>();
  const getCellKinds = (row: TableRow) => kinds.get(row) ?? kinds.set(row, row.cells.map(getCellKind)).get(row)!;
  const body = rows.filter(({ cells }) => !isComment(cells));
  let best: { score: number; head?: TableHead } = { score: 0 };
  let isCertain = false;
  let bodyIndex = 0;
  for (const [index, row] of rows.slice(0, MAX_HEADER_ROW).entries()) {
    if (body[bodyIndex] === row) bodyIndex++;
    const isInBestData = best.head !== undefined && row.line >= best.head.data[0]!.line;
    if (isInBestData && isCertain) break;
    if (row.cells.length > MAX_SIGNALS) {
      throw new LogError(`Line ${row.line} exceeds the limit of ${MAX_SIGNALS.toLocaleString('en')} cells.`);
    }
    if (getCellKinds(row).filter((kind) => kind !== 'empty').length < 2) continue;
    if (isInBestData && best.score > TIME_COLUMN_SCORE && repeatsMostHeadings(row, best.head!.header)) break;
    const start = body
      .slice(bodyIndex, bodyIndex + MAX_ROWS_UNDER_HEADER + 1)
      .findIndex((candidate) => getCellKinds(candidate).includes('value'));
    if (start < 0) continue;
    const below = body.slice(bodyIndex + start, bodyIndex + start + SCORED_ROW_COUNT).map(getCellKinds);
    const score = scoreHeader(row.cells, getCellKinds(row), below);
    // If two rows both name a time column, prefer the lower: the upper one only groups its columns.
    if (score < best.score + (score > TIME_COLUMN_SCORE && !isInBestData ? 0 : 1)) continue;
    const subheaderRows = body.slice(bodyIndex, bodyIndex + start);
    best = {
      score,
      head: {
        delimiter,
        rowsAbove: rows.slice(0, index),
        header: row,
        subheaderRows,
        data: body.slice(bodyIndex + start),
      },
    };
    isCertain = score > TIME_COLUMN_SCORE && below.every((candidate) => candidate.includes('value'));
  }
  return best;
}

/** Finds rows of numbers that have no names above them. The columns are then numbered, and the header's line is 0. */
function findHeaderlessTable(rows: TableRow[], delimiter: string): TableHead | undefined {
  const isDataRow = ({ cells }: TableRow) =>
    cells.length > 1 && 2 * cells.filter((cell) => getCellKind(cell) === 'value').length > cells.length;
  const start = rows.slice(0, MAX_HEADER_ROW).findIndex(isDataRow);
  const data = rows.slice(start).filter(({ cells }) => !isComment(cells));
  // A serial capture often starts in the middle of a row, so the second row gives the width.
  const columnCount = (data[1] ?? data[0])?.cells.length ?? 0;
  const scoredRows = data.slice(0, SCORED_ROW_COUNT);
  const regularCount = scoredRows.filter((row) => isDataRow(row) && row.cells.length === columnCount).length;
  if (start < 0 || regularCount < Math.max(2, 0.75 * scoredRows.length)) return undefined;
  const skippedCount = data[0]!.cells.length === columnCount ? 0 : 1;
  const header = { cells: Array.from({ length: columnCount }, (_, index) => `Column ${index + 1}`), line: 0 };
  return {
    delimiter,
    rowsAbove: rows.slice(0, start + skippedCount),
    header,
    subheaderRows: [],
    data: data.slice(skippedCount),
  };
}

/** Finds the delimiter and the header row together, as the pair with the highest score. */
export function findTableHead(
  { head: text, newline }: TextStream,
  encoding: string | undefined,
): TableHead | undefined {
  const splits = [...DELIMITERS.keys()]
    .filter((delimiter) => text.includes(delimiter))
    .map((delimiter) => ({ delimiter, rows: splitRows(text, delimiter, newline) }));
  const { head } = splits
    .map(({ delimiter, rows }) => findBestHeader(rows, delimiter))
    .reduce((best, candidate) => (candidate.score > best.score ? candidate : best), { score: 0 });
  if (head) return head;
  if (text.includes('\0')) throw createEncodingError(encoding);
  // Commas are tried last, since they may be decimal marks.
  for (const { delimiter, rows } of splits.toReversed()) {
    const headerless = findHeaderlessTable(rows, delimiter);
    if (headerless) return headerless;
  }
  return undefined;
}
