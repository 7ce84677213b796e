/** A logger that appends to its file writes its header again, and may have other columns by then. */
import { cleanHeading, parseHeading } from '../../../decoders/text/heading';
import { NumberReader } from './numbers';
import type { TableSchema } from './schema';

/** Puts a row's cells in the order of the schema's columns. */
export type RowMapper = (cells: readonly string[]) => string[];

/**
 * Adds the new columns among `headings` to `schema`, and returns the mapper for the rows below them. Returns undefined,
 * and changes nothing, unless the headings show that those rows continue the table.
 */
export function extendSchema(schema: TableSchema, headings: readonly string[]): RowMapper | undefined {
  const { shape, columns, header, time, timeParser, vehicle } = schema;
  if (shape.kind !== 'wide' || schema.hasSubheader) return undefined;
  const laterKeys = headings.map(cleanHeading);
  const laterIndexes = new Map(laterKeys.map((key, index) => [key, index]));
  const knownKeys = new Set(header.map(cleanHeading));
  const findLaterIndex = (index: number) => laterIndexes.get(cleanHeading(header[index]!)) ?? -1;
  const isPresent = ({ index }: { index: number }) => header[index]!.trim() !== '' && findLaterIndex(index) >= 0;
  const newKeys = laterKeys.filter((key) => key !== '' && !knownKeys.has(key));
  // A known name with another unit would mix the units in one signal.
  const names = [...columns.map(({ name }) => name), ...newKeys.map((key) => parseHeading(key).name)];
  const isContinuation =
    [time, vehicle ?? time, ...(timeParser.dateColumns ?? [])].every(isPresent) &&
    shape.signals.some(isPresent) &&
    new Set(names).size === names.length &&
    knownKeys.size === header.length &&
    laterIndexes.size === laterKeys.length;
  if (!isContinuation) return undefined;
  const mark = columns.map(({ numberReader }) => numberReader.mark).find(Boolean);
  for (const key of newKeys) {
    const numberReader = new NumberReader(mark, schema.delimiter === ',');
    const column = { index: header.length, ...parseHeading(key), numberReader, firstCells: [] };
    header.push(key);
    columns.push(column);
    shape.signals.push(column);
  }
  const sourceIndexes = header.map((_, index) => findLaterIndex(index));
  // Cells beyond the header stay beyond it, so that their row is still refused.
  return (cells) => [...sourceIndexes.map((index) => cells[index] ?? ''), ...cells.slice(headings.length)];
}
