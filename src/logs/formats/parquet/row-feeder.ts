import type { LogInput } from '../../log-input';
import type { TableSchema, TimeParser } from '../table/schema';
import { TableBodyReader } from '../table/table-body';
import type { ParquetColumn } from './read-row-group';

export function formatCell(value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return Object.is(value, -0) ? '-0' : `${value}`;
  return value === null || value === undefined ? '' : String(value);
}

/** Returns the first row after `row` in which one of `columns` changes, or `toRow`. */
function findRunEnd(columns: readonly ParquetColumn[], row: number, toRow: number): number {
  for (let end = row + 1; end < toRow; end++)
    for (let index = 0; index < columns.length; index++) if (columns[index]![end] !== columns[index]![row]) return end;
  return toRow;
}

/** Passes rows to a table reader. Values and plain times go as numbers, since formatting them would take most of the time. */
export class RowFeeder {
  readonly body: TableBodyReader;
  private readonly values: Float64Array;

  constructor(
    private readonly schema: TableSchema,
    { builder, options }: LogInput,
  ) {
    const { time, timeParser, columns } = schema;
    const values = new Float64Array(columns.length).fill(Number.NaN);
    const read: TimeParser['read'] = (cells, line) =>
      Number.isNaN(values[time.index])
        ? timeParser.read(cells, line)
        : Math.round(values[time.index]! * timeParser.unitUs!) + 0;
    this.values = values;
    // The parser may change its other fields as it reads, so they are inherited and not copied.
    const numberParser: TimeParser = Object.create(timeParser, { read: { value: read } });
    this.body = new TableBodyReader({ ...schema, timeParser: numberParser }, builder, options);
  }

  /** Adds the rows from `fromRow` to `toRow` of a row group, before which the file has `groupStart` rows. */
  addRows(columns: ParquetColumn[], fromRow: number, toRow: number, groupStart: number): void {
    const { body, values } = this;
    const { shape, time, timeParser } = this.schema;
    const isNumeric = columns.map(() => false);
    for (const { index } of shape.kind === 'wide' ? shape.signals : [shape.value]) isNumeric[index] = true;
    isNumeric[time.index] = timeParser.unitUs !== undefined;
    // Reading typed and plain arrays in one place would allocate each number.
    const typedColumns = columns.map((column, index) =>
      isNumeric[index] && column instanceof Float64Array ? column : undefined,
    );
    const times = typedColumns[time.index];
    const sampleValues = shape.kind === 'long' ? typedColumns[shape.value.index] : undefined;
    const labelColumns = columns.filter((column) => column !== times && column !== sampleValues);
    const cells = columns.map(() => '');
    let row = fromRow;
    const parsedRow = { values, getTextCells: () => columns.map((column) => formatCell(column[row])) };
    for (; row < toRow; row++) {
      for (let index = 0; index < columns.length; index++) {
        const typedColumn = typedColumns[index];
        if (typedColumn) {
          values[index] = typedColumn[row]!;
          cells[index] = Number.isNaN(values[index]) ? 'NaN' : '';
          continue;
        }
        const value: unknown = columns[index]![row];
        values[index] =
          isNumeric[index] && (typeof value === 'bigint' || typeof value === 'number') ? Number(value) : Number.NaN;
        cells[index] = Number.isNaN(values[index]) ? formatCell(value) : '';
      }
      body.addRow(cells, groupStart + row + 1, parsedRow);
      if (!times || !sampleValues) continue;
      const runEnd = findRunEnd(labelColumns, row, toRow);
      if (runEnd > row + 1)
        row += body.continueSignal(
          times.subarray(row + 1, runEnd),
          sampleValues.subarray(row + 1, runEnd),
          groupStart + row + 2,
        );
    }
  }
}
