import type { LogDetails, ParseDiagnostic } from '../../types';
import type { NumberReader } from './numbers';

export interface TableColumn {
  index: number;
  /** The name of its signal, unique among the columns. */
  name: string;
  unit: string;
  numberReader: NumberReader;
  /** Whether the file declares its type as a timestamp. */
  isTimestamp?: boolean | undefined;
  /** Whether any of its first cells, or a cell read since, is a number. */
  hasNumbers?: boolean;
  /** Its first non-empty cells, trimmed and with their number format removed. */
  firstCells: { cell: string; line: number }[];
}

export interface TimeParser {
  /** The time format, in words for the user. */
  description: string;
  /** The other columns that it reads, if the date is separate from the time. */
  dateColumns?: TableColumn[] | undefined;
  /** What to add to every time that `read` has returned. Later rows may change it. */
  correctionUs?: number;
  /** The unit, once the time is known to be just the time column's number in that unit. */
  unitUs?: number;
  /** Returns a row's time in µs, or NaN. */
  read(cells: readonly string[], line: number): number;
}

export type SelectedTime = Pick<TableSchema, 'time' | 'timeParser'>;

/** Each row names its signal. */
export interface LongShape {
  kind: 'long';
  name: TableColumn;
  value: TableColumn;
  unit?: TableColumn;
}

/** Each column is a signal. */
export interface WideShape {
  kind: 'wide';
  signals: TableColumn[];
}

/** Everything needed to convert a table's rows to samples. */
export interface TableSchema {
  /** Empty if the table is not text. */
  delimiter: string;
  /** The file's own delimiter, in words, if it was replaced with `delimiter` before the rows were read. */
  originalDelimiter?: string;
  header: string[];
  /** Whether rows such as units lie between the header and the data. */
  hasSubheader?: boolean;
  firstDataLine: number;
  columns: TableColumn[];
  time: TableColumn;
  timeParser: TimeParser;
  vehicle?: TableColumn;
  /** The lap counter of a long table. In a wide table it is one of the signals. */
  lap?: TableColumn;
  shape: LongShape | WideShape;
  /** Decodes a cell of the vehicle or name column. */
  parseName(cell: string): string;
  /** Lap marks from the rows above the header. */
  beaconsUs: number[];
  details: LogDetails;
  diagnostics: ParseDiagnostic[];
}
