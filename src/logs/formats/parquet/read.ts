import { type FileMetaData, type ParquetParsers, parquetMetadata, parquetSchema } from 'hyparquet';
import * as v from 'valibot';
import { parseJson } from '../../../protocol/record-buffer';
import { MS_US } from '../../../time/units';
import { getErrorMessage } from '../../../util/errors';
import { formatList, quoteText } from '../../diagnostics';
import { AmbiguousInputError, LogError } from '../../errors';
import type { LogInput } from '../../log-input';
import { MAX_SAMPLES } from '../../sample-list';
import type { ParsedLog } from '../../types';
import { LONG_HEADER } from '../table/escape';
import { inferSchema } from '../table/infer-schema';
import type { TableSchema } from '../table/schema';
import { FORMAT_VERSION } from './format';
import { type ParquetColumn, readRowGroup } from './read-row-group';
import { formatCell, RowFeeder } from './row-feeder';

const INFERENCE_ROW_COUNT = 2000;
/** A file may be one row group, so progress is also reported within one. */
const CELLS_PER_PROGRESS_REPORT = 2 ** 18;
const TIMESTAMP_PARSERS: Partial<ParquetParsers> = {
  timestampFromMilliseconds: (count) => Number(count) * MS_US,
  timestampFromMicroseconds: Number,
  timestampFromNanoseconds: (count) => Number(count / 1000n),
  dateFromDays: (days) => new Date(days * 86_400_000).toISOString().slice(0, 10),
};

const createSignalMapSchema = <T extends v.GenericSchema>(value: T) =>
  v.optional(v.record(v.string(), v.record(v.string(), value)), {});
const MetadataSchema = v.object({
  version: v.number(),
  units: createSignalMapSchema(v.string()),
  states: createSignalMapSchema(v.array(v.tuple([v.number(), v.string()]))),
});

function readPitwallMetadata({
  key_value_metadata: entries,
}: FileMetaData): v.InferOutput<typeof MetadataSchema> | undefined {
  const result = v.safeParse(MetadataSchema, parseJson(entries?.find(({ key }) => key === 'pitwall')?.value ?? ''));
  if (!result.success) return undefined;
  if (result.output.version <= FORMAT_VERSION) return result.output;
  throw new LogError(
    `The file has format version ${result.output.version}, and this Pitwall reads version ${FORMAT_VERSION}. Open it with a newer Pitwall.`,
  );
}

/** Infers the table's schema from its first rows, as for a CSV file. */
function inferParquetSchema(names: string[], units: string[], columns: ParquetColumn[], input: LogInput): TableSchema {
  const data = Array.from({ length: Math.min(columns[0]!.length, INFERENCE_ROW_COUNT) }, (_, row) => ({
    cells: columns.map((column) => formatCell(column[row])),
    line: row + 1,
  }));
  const head = {
    delimiter: '',
    rowsAbove: [],
    header: { cells: names, line: 0 },
    subheaderRows: [{ cells: units, line: 0 }],
    timestampIndexes: units.flatMap((unit, index) => (unit ? index : [])),
    data,
  };
  return inferSchema(head, { ...input.options, decimal: 'point' });
}

async function readRows(
  file: ArrayBuffer,
  metadata: FileMetaData,
  input: LogInput,
  isExport: boolean,
): Promise<ParsedLog> {
  const fields = parquetSchema(metadata).children;
  const flatFields = fields
    .filter(({ children, element }) => children.length === 0 && element.repetition_type !== 'REPEATED')
    .map(({ element }) => element);
  const names = flatFields.map(({ name }) => name);
  const units = flatFields.map(({ type, logical_type, converted_type }) =>
    type === 'INT96' || logical_type?.type === 'TIMESTAMP' || converted_type?.startsWith('TIMESTAMP') ? 'µs' : '',
  );
  let table: RowFeeder | undefined;
  let rowEnd = 0;
  for (const group of metadata.row_groups) {
    const rowStart = rowEnd;
    const rowCount = Number(group.num_rows);
    rowEnd += rowCount;
    if (names.length === 0 || rowCount === 0) continue;
    const reportProgress = (fraction: number) =>
      input.reportProgress((rowStart + fraction * rowCount) / Number(metadata.num_rows));
    const options = { file, metadata, parsers: TIMESTAMP_PARSERS };
    const columns = await readRowGroup(group, flatFields, options, (fraction) => reportProgress(fraction / 2));
    if (!table) {
      const schema = inferParquetSchema(names, units, columns, input);
      if (isExport && names.join() === LONG_HEADER) schema.parseName = (cell) => cell;
      table = new RowFeeder(schema, input);
    }
    for (let toRow = 0; toRow < rowCount;) {
      const fromRow = toRow;
      toRow = Math.min(rowCount, fromRow + Math.ceil(CELLS_PER_PROGRESS_REPORT / names.length));
      table.addRows(columns, fromRow, toRow, rowStart);
      reportProgress((1 + toRow / rowCount) / 2);
    }
  }
  if (!table) throw new LogError('The Parquet file has no rows of numbers.');
  const log = table.body.finish();
  const nestedNames = fields.map(({ element }) => element.name).filter((name) => !names.includes(name));
  if (nestedNames.length > 0)
    log.diagnostics.push({
      kind: 'left out',
      text: `Columns of lists or structures: ${formatList(nestedNames.map(quoteText))}.`,
    });
  return log;
}

export async function readParquetLog(input: LogInput): Promise<ParsedLog> {
  const { buffer } = await input.readWholeFile();
  try {
    const metadata = parquetMetadata(buffer, { parsers: TIMESTAMP_PARSERS });
    const rowCount = metadata.row_groups.reduce((total, group) => total + Number(group.num_rows), 0);
    if (!(rowCount <= MAX_SAMPLES))
      throw new LogError(
        `The file exceeds the limit of ${MAX_SAMPLES.toLocaleString('en')} samples. Split it into smaller files.`,
      );
    const described = readPitwallMetadata(metadata);
    const log = await readRows(buffer, metadata, input, described !== undefined);
    for (const { id, signals } of described ? log.vehicles : []) {
      const units = new Map(Object.entries(described!.units[id] ?? {}));
      const states = new Map(Object.entries(described!.states[id] ?? {}));
      for (const signal of signals) {
        if (units.has(signal.name)) signal.unit = units.get(signal.name)!;
        if (states.has(signal.name)) signal.states = states.get(signal.name)!;
      }
    }
    return { ...log, format: 'parquet' };
  } catch (error) {
    if (error instanceof LogError || error instanceof AmbiguousInputError) throw error;
    throw new LogError(`The Parquet file is cut short or damaged (${getErrorMessage(error)}).`);
  }
}
