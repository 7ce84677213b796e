import type { DbcFile } from '../decoders/can/can-database';
import type { LapMarkDetails, SignalDescription } from '../protocol/catalogue';

export interface LogSignal extends SignalDescription {
  /**
   * Integer µs on the log's clock, which may start at zero. Sorted. Samples with different values may have the same time. Signals may share the array, so do not
   * modify it.
   */
  carUs: Float64Array;
  values: Float64Array;
  /** The clock segment of each sample. Only a recording has these. */
  clockSegments?: Uint16Array;
  /** The number of rows dropped for having the same time and value as a sample. */
  duplicateCount: number;
}

export interface LogVehicle {
  id: string;
  /** Each has at least one sample. */
  signals: LogSignal[];
  /** The vehicle times at which laps end, sorted. */
  lapMarksUs: number[];
  /** One entry for each mark, if the logger counts laps. */
  lapMarkDetails?: LapMarkDetails[];
  /** The metadata that the page stored with this vehicle in a recording. Not validated. */
  extras?: unknown;
}

/** A message for the user about how the file was read. */
export interface ParseDiagnostic {
  kind: 'understood' | 'changed' | 'left out';
  text: string;
}

/** What a file's header says about the run, as written there. */
export type LogDetails = Partial<Record<'driver' | 'vehicle' | 'venue' | 'session' | 'date' | 'comment', string>>;

export interface ParsedLog {
  format: 'table' | 'json lines' | 'messages' | 'can' | 'motec' | 'vbox' | 'parquet' | 'recording';
  /** At least one. */
  vehicles: LogVehicle[];
  diagnostics: ParseDiagnostic[];
  details?: LogDetails;
  /** Whether the file is known to be truncated. A diagnostic says where. */
  isTruncated: boolean;
  /** The metadata that the page stored with the entire recording. Not validated. */
  extras?: unknown;
}

/** The options that resolve ambiguities in a file, with the command-line flag of each. */
export const OVERRIDE_FLAGS = {
  encoding: '--encoding',
  timeColumn: '--time-column',
  timeUnit: '--time-unit',
  dateOrder: '--date-order',
  decimal: '--decimal',
  radix: '--radix',
  nameColumn: '--name-column',
  valueColumn: '--value-column',
  restarts: '--restarts',
  repeatedTimes: '--repeated-times',
} as const;

/** Each override is the `value` of one of its ambiguity's `choices`. */
export type ParseOverrides = { [Option in keyof typeof OVERRIDE_FLAGS]?: string };

/**
 * Something that cannot be determined from the file. To resolve it, read the file again with the override `option` set
 * to the `value` of one of `choices`.
 */
export interface Ambiguity {
  cause: string;
  option: keyof ParseOverrides;
  flag: string;
  choices: { value: string; label: string }[];
}

export interface ReadOptions extends ParseOverrides {
  /** The id for samples whose vehicle the file does not name. */
  defaultVehicle?: string;
  /** The definitions for a log of CAN frames. */
  dbcFiles?: readonly DbcFile[];
  /** The `.ldx` file beside a MoTeC log. */
  ldxFile?: { name: string; bytes: Uint8Array } | undefined;
  /** The file's size. A Blob provides its own. Knowing it halves the memory needed. */
  sizeBytes?: number;
  onProgress?: (bytesRead: number) => void;
}

export type ReadResult = { log: ParsedLog; ambiguity?: undefined } | { ambiguity: Ambiguity; log?: undefined };

export type ByteSource = Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export const DEFAULT_VEHICLE = 'log';
