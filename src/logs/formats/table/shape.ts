import { AmbiguousInputError } from '../../errors';
import type { ParseOverrides } from '../../types';
import { findColumnByKeys, findOverrideColumn, matchesMostCells, toChoices } from './columns';
import { getCellKind } from './header';
import { isNumber } from './numbers';
import type { TableColumn, TableSchema } from './schema';
import { getBooleanValue } from './state-words';

const NAME_KEYS = [
  'signal',
  'channel',
  'telemetry',
  'parameter',
  'sensor',
  'metric',
  'variable',
  'measurement',
  'key',
  'topic',
  'tag',
  'pid',
  '',
]
  .flatMap((word) => [`${word}name`, word, `${word}id`])
  .filter(Boolean);
const VALUE_KEYS = ['value', 'telemetryvalue', 'signalvalue', 'channelvalue', 'sensorvalue', 'val', 'reading'];
const UNIT_KEYS = ['unit', 'units'];
/** The `nameColumn` override which means that each column is a signal. */
const NO_COLUMN = 'none';

const listCells = ({ firstCells }: TableColumn) => firstCells.map(({ cell }) => cell);

/** A state lasts for several rows of one timeline, whereas names alternate, or share or repeat their times. */
function containsStates(column: TableColumn, time: TableColumn): boolean {
  const cells = listCells(column);
  if (cells.every((cell) => getBooleanValue(cell) !== undefined)) return true;
  const changeCount = cells.filter((cell, index) => index > 0 && cell !== cells[index - 1]).length;
  return new Set(listCells(time)).size === time.firstCells.length && 3 * changeCount < cells.length;
}

function mayContainNames(column: TableColumn): boolean {
  const { size } = new Set(column.firstCells.map(({ cell }) => cell));
  const repeatsQuantities = column.numberReader.format.isUnitInferred && size < column.firstCells.length;
  return size > 1 && (repeatsQuantities || matchesMostCells(column, (cell) => getCellKind(cell) === 'text'));
}

const hasHexIds = (column: TableColumn) =>
  new Set(listCells(column)).size > 1 && listCells(column).every((cell) => /^0x/i.test(cell));

/** Decides whether each column is a signal, or each row names one. */
export function inferShape(columns: TableColumn[], time: TableColumn, overrides: ParseOverrides): TableSchema['shape'] {
  const wide = { kind: 'wide', signals: columns } as const;
  if (overrides.nameColumn === NO_COLUMN) return wide;
  const numeric = columns.filter((column) => matchesMostCells(column, isNumber));
  let value = findOverrideColumn(columns, overrides, 'valueColumn') ?? findColumnByKeys(columns, VALUE_KEYS);
  const keyedName = findColumnByKeys(columns, NAME_KEYS);
  const hasOneReading = keyedName && numeric.length === 1 && mayContainNames(keyedName) && numeric[0] !== keyedName;
  const name = findOverrideColumn(columns, overrides, 'nameColumn') ?? (value || hasOneReading ? keyedName : undefined);
  if (!name) {
    // Reading a long table as a wide one would merge all its signals into one.
    const labels = columns.filter(
      (column) =>
        column !== value &&
        (value
          ? mayContainNames(column) || hasHexIds(column)
          : mayContainNames(column) && !containsStates(column, time)),
    );
    const readings = numeric.filter((column) => !labels.includes(column));
    if (labels.length === 0 || (!value && readings.length !== 1)) return wide;
    const choices = [...toChoices(labels), [NO_COLUMN, 'none: each column is a signal'] as const];
    throw new AmbiguousInputError('nameColumn', 'Does a column name the signal of each row?', choices);
  }
  const candidates = numeric.filter((column) => column !== name);
  value ??= candidates.length === 1 ? candidates[0] : undefined;
  if (!value)
    throw new AmbiguousInputError('valueColumn', 'Which column contains the value of each row?', toChoices(columns));
  return { kind: 'long', name, value, unit: findColumnByKeys(columns, UNIT_KEYS) };
}
