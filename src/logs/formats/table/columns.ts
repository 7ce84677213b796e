import { cleanHeading, isUnit, parseHeading } from '../../../decoders/text/heading';
import { quoteText } from '../../diagnostics';
import { AmbiguousInputError, getOverride } from '../../errors';
import { findIndexByKeys, makeNamesUnique, normalizeName } from '../../headings';
import type { ParseOverrides } from '../../types';
import { inferCellFormat } from './cell-format';
import type { TableHead } from './header';
import { areBareHexNumbers, DECIMAL_MARKS, HexReader, inferDecimalMarks, isNumber, NumberReader } from './numbers';
import type { TableColumn } from './schema';

/** Infers each column's name, unit and number format. */
export function readColumns(
  { delimiter, header, subheaderRows, data, timestampIndexes }: TableHead,
  overrides: ParseOverrides,
): TableColumn[] {
  const [units = [], ...lowerRows] = subheaderRows
    .map(({ cells }) => cells)
    .filter((row) => row.join() !== header.cells.join());
  const unitsBelow = units.map((cell) =>
    cell
      .trim()
      .replace(/^[[("](.*)[\])"]$/, '$1')
      .replace(/^-$/, ''),
  );
  const isUnitsRow = 2 * unitsBelow.filter(isUnit).length >= unitsBelow.filter(Boolean).length;
  const headings = header.cells.map((rawCell, index) => {
    const cell = index === 0 ? rawCell.replace(/^\s*#/, '') : rawCell;
    const { name, unit } = parseHeading(cell);
    const unitBelow = unitsBelow[index] ?? '';
    // The bracket in `Inj Duty (Sec)` above `%` is a part of the name.
    if (isUnitsRow && unit && unitBelow && unit.toLowerCase() !== unitBelow.toLowerCase() && /[\])]\W*$/.test(cell))
      return { name: cleanHeading(cell), unit: unitBelow };
    return { name: name || `Column ${index + 1}`, unit: unit || unitBelow };
  });
  const sampleCells = headings.map((): TableColumn['firstCells'] => []);
  for (const { cells, line } of data) {
    for (const [index, cell] of cells.entries()) if (cell.trim()) sampleCells[index]?.push({ cell: cell.trim(), line });
  }
  const formats = sampleCells.map((firstCells, index) =>
    inferCellFormat(
      firstCells.map(({ cell }) => cell),
      headings[index]!,
    ),
  );
  for (const [index, firstCells] of sampleCells.entries())
    for (const entry of firstCells) entry.cell = formats[index]!.strip(entry.cell);
  const isHex = sampleCells.map(
    (firstCells, index) => !formats[index]!.unit && areBareHexNumbers(firstCells.map(({ cell }) => cell)),
  );
  for (const [index, firstCells] of sampleCells.entries())
    if (isHex[index]) for (const entry of firstCells) entry.cell = `0x${entry.cell}`;
  const override = getOverride(overrides, 'decimal', DECIMAL_MARKS);
  const marks = inferDecimalMarks(sampleCells.map((firstCells) => firstCells.map(({ cell }) => cell)));
  return makeNamesUnique(headings, lowerRows.at(-1) ?? []).map((name, index) => ({
    index,
    name,
    unit: headings[index]!.unit || formats[index]!.unit,
    numberReader: isHex[index]
      ? new HexReader(undefined)
      : new NumberReader(override ?? marks[index], delimiter === ',', formats[index]),
    isTimestamp: timestampIndexes?.includes(index),
    hasNumbers: sampleCells[index]!.some(({ cell }) => isNumber(cell)),
    firstCells: sampleCells[index]!,
  }));
}

export const matchesMostCells = ({ firstCells }: TableColumn, predicate: (cell: string) => unknown) =>
  firstCells.filter(({ cell }) => predicate(cell)).length > firstCells.length / 2;

export const toChoices = (columns: readonly TableColumn[]) =>
  columns.map(({ name, firstCells }): [string, string] => [
    name,
    `the column that starts with ${quoteText(firstCells[0]?.cell ?? '')}`,
  ]);

export const findColumnByKeys = (columns: readonly TableColumn[], keys: readonly string[]) =>
  columns[
    findIndexByKeys(
      columns.map(({ name }) => name),
      keys,
    )
  ];

/** Returns the column that the override for `option` names, with or without its unit. */
export function findOverrideColumn(
  columns: readonly TableColumn[],
  overrides: ParseOverrides,
  option: keyof ParseOverrides,
): TableColumn | undefined {
  const override = overrides[option];
  if (override === undefined) return undefined;
  const column =
    columns.find(({ name }) => name === override) ??
    findColumnByKeys(columns, [normalizeName(parseHeading(override).name)]);
  if (column) return column;
  throw new AmbiguousInputError(
    option,
    `The table has no column ${quoteText(override)}. Which one is meant?`,
    toChoices(columns),
  );
}
