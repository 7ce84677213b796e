import { escapeName } from '../table/escape';

/** A string stays text in a spreadsheet. Undefined and NaN are empty cells. */
export type CsvCell = string | number | undefined;

function formatCell(cell: CsvCell): string {
  if (typeof cell === 'string') return escapeName(cell);
  return cell === undefined || Number.isNaN(cell) ? '' : String(cell);
}

/** Returns a table of results as CSV. It starts with a byte order mark, without which Excel does not decode UTF-8. */
export function formatCsvTable(rows: readonly (readonly CsvCell[])[]): string {
  return `\uFEFF${rows.map((row) => `${row.map(formatCell).join(',')}\n`).join('')}`;
}
