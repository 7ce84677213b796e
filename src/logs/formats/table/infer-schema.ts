import { cleanHeading, parseHeading } from '../../../decoders/text/heading';
import { formatCount, formatList, quoteText } from '../../diagnostics';
import { LAP_KEYS } from '../../laps';
import type { ParseDiagnostic, ParseOverrides } from '../../types';
import { findColumnByKeys, readColumns } from './columns';
import { unescapeName } from './escape';
import type { TableHead } from './header';
import { findBeaconsUs, findDetails } from './metadata';
import { NumberReader } from './numbers';
import type { TableColumn, TableSchema } from './schema';
import { inferShape } from './shape';
import { assertSecondsPresent, assertSingleTimeColumn, selectTime } from './time-selection';

const VEHICLE_KEYS = ['vehicleid', 'vehicle', 'carid', 'car'];

function describeColumns(
  head: TableHead,
  columns: readonly TableColumn[],
  used: ReadonlySet<unknown>,
): ParseDiagnostic[] {
  const diagnostics: ParseDiagnostic[] = [];
  const { header, subheaderRows, rowsAbove } = head;
  const units = subheaderRows[0] ? `, and units on line ${subheaderRows[0].line}` : '';
  if (header.line > 0) diagnostics.push({ kind: 'understood', text: `Column names on line ${header.line}${units}.` });
  const renamed = columns.filter(
    ({ name, index }) =>
      name !== cleanHeading(header.cells[index]!) && name.startsWith(`${parseHeading(header.cells[index]!).name} (`),
  );
  if (renamed.length > 0) {
    diagnostics.push({
      kind: 'changed',
      text: `Renamed columns with duplicate names to ${formatList(renamed.map(({ name }) => quoteText(name)))}.`,
    });
  }
  if (rowsAbove.length > 0)
    diagnostics.push({
      kind: 'left out',
      text: `${formatCount(rowsAbove.length, 'row')} above the ${header.line > 0 ? 'column names' : 'table'}.`,
    });
  const unused = columns
    .filter((column) => !used.has(column) && column.firstCells.length > 0)
    .map(({ name }) => quoteText(name));
  if (unused.length > 0)
    diagnostics.push({
      kind: 'left out',
      text: `${formatCount(unused.length, 'other column')}: ${formatList(unused)}.`,
    });
  return diagnostics;
}

/**
 * Infers the role of each column. Throws an {@link AmbiguousInputError} if the first rows allow several
 * interpretations.
 */
export function inferSchema(head: TableHead, overrides: ParseOverrides): TableSchema {
  const columns = readColumns(head, overrides);
  const { time, timeParser } = selectTime(columns, overrides);
  const timeColumns = [time, ...(timeParser.dateColumns ?? [])];
  const vehicle = findColumnByKeys(columns, VEHICLE_KEYS);
  const others = columns.filter((column) => ![...timeColumns, vehicle].includes(column));
  const shape = inferShape(others, time, overrides);
  if (shape.kind === 'wide' && !vehicle) assertSecondsPresent(time);
  if (shape.kind === 'wide' && overrides.timeColumn === undefined)
    assertSingleTimeColumn(time, columns, head.header.cells);
  const lap = shape.kind === 'long' ? findColumnByKeys(others, LAP_KEYS) : undefined;
  const used = new Set([...timeColumns, vehicle, lap, ...Object.values(shape).flat()]);
  return {
    delimiter: head.delimiter,
    header: head.header.cells,
    hasSubheader: head.subheaderRows.length > 0,
    firstDataLine: head.data[0]!.line,
    columns,
    time,
    timeParser,
    vehicle,
    lap,
    shape,
    // Pitwall's long CSV retains its apostrophes when a spreadsheet saves it again.
    parseName: (cell) =>
      unescapeName(
        cell
          .replaceAll('\0', '')
          .trim()
          .replace(/^"(.*)"$/, '$1'),
      ).normalize(),
    beaconsUs: findBeaconsUs(head.rowsAbove, new NumberReader(time.numberReader.mark, head.delimiter === ',')),
    details: findDetails(head.rowsAbove),
    diagnostics: describeColumns(head, columns, used),
  };
}
