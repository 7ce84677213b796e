import type { TextStream } from '../../text-stream';
import { LONG_HEADER, parseWideHeading, unescapeName, WIDE_HEADER_START } from '../table/escape';
import { getCellKind } from '../table/header';
import { NumberReader } from '../table/numbers';
import { splitRows } from '../table/rows';
import type { TableColumn, TableSchema } from '../table/schema';
import { createScaledTimeParser, isRoundedTime } from '../table/time-column';

/**
 * Returns the schema of a CSV file that Pitwall exported, or undefined for any other file. Nothing is inferred, and
 * names are used exactly.
 */
export function detectExportSchema({ head, newline }: TextStream): TableSchema | undefined {
  const isLong = head.startsWith(LONG_HEADER) && /^[\r\n]?$/.test(head.charAt(LONG_HEADER.length));
  if (!isLong && !head.startsWith(`${WIDE_HEADER_START},`)) return undefined;
  const [headerRow, ...rows] = splitRows(head, ',', newline);
  const header = headerRow!.cells;
  const columns = header.map(
    (cell, index): TableColumn => ({
      index,
      ...parseWideHeading(cell),
      numberReader: new NumberReader('point'),
      firstCells: [],
    }),
  );
  const signals = columns.slice(2);
  const names = signals.map(({ name }) => name);
  // Long CSV with its columns in another order is left to `tableFormat`.
  if (!isLong && names.includes('value') && getCellKind(rows[0]?.cells[2]) === 'text') return undefined;
  if (!isLong && (names.includes('') || new Set(header).size < header.length)) return undefined;
  const time = columns[isLong ? 2 : 1]!;
  // So is an export that a spreadsheet has saved again with its own number format.
  const hasDecimalComma = (cells: string[]) =>
    cells.some((cell, index) => index >= time.index && /^-?\d+,\d/.test(cell));
  if (rows.some(({ cells }) => isRoundedTime(cells[time.index]) || hasDecimalComma(cells))) return undefined;
  return {
    delimiter: ',',
    header,
    firstDataLine: 2,
    columns,
    time,
    timeParser: { ...createScaledTimeParser(time, 1), description: 'microseconds' },
    vehicle: columns[0],
    shape: isLong ? { kind: 'long', name: columns[1]!, value: columns[3]! } : { kind: 'wide', signals },
    parseName: unescapeName,
    beaconsUs: [],
    details: {},
    diagnostics: [],
  };
}
