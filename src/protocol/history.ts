/**
 * The relay's history API, which Mapache does not have. Every time is integer µs on the ingest clock unless it is named
 * `carUs`, and every range is [`fromUs`, `toUs`).
 */
import * as v from 'valibot';
import type { Span } from '../time/span';
import { clamp } from '../util/clamp';
import type { VehicleDescription } from './catalogue';
import type { ColumnRecord, ColumnRecordEncoder } from './column-records';
import { ProtocolError } from './columns';
import { type ConfirmedRange, ConfirmedRangeSchema } from './messages';
import { encodeRequest } from './request';
import { MAX_AUTHOR_LENGTH } from './team';

export const HISTORY_PATHS = {
  status: '/live/history',
  signals: '/live/history/signals',
  summaries: '/live/history/summaries',
  samples: '/live/history/samples',
  export: '/live/export',
  runs: '/live/runs',
  run: '/live/runs/run',
  mergeRuns: '/live/runs/merge',
} as const;

export const COLUMN_RECORDS_CONTENT_TYPE = 'application/vnd.pitwall.columns';
export const MAX_SUMMARY_BUCKETS = 10_000;

const integerSchema = v.pipe(v.number(), v.safeInteger());
const spanFields = { fromUs: integerSchema, toUs: integerSchema };

export const HistoryStatusSchema = v.object({
  nowUs: integerSchema,
  /** `temporary` history is deleted when the relay stops, as the demo's is. `none` means that history is disabled. */
  storage: v.picklist(['disk', 'temporary', 'none']),
  /** The range from the oldest retained sample to the newest, for each vehicle that has any. */
  vehicles: v.array(v.object({ id: v.string(), ...spanFields })),
  sizeBytes: v.number(),
  /** The size at which the oldest data is deleted, from `--max-disk` or the free space. */
  maxBytes: v.optional(v.number()),
  /** `message` is a sentence for the user. `code` stays the same while the condition lasts. */
  warnings: v.array(v.object({ code: v.string(), message: v.string() })),
  /** Whether this request's token and origin may change runs. */
  canWrite: v.boolean(),
});
export type HistoryStatus = v.InferOutput<typeof HistoryStatusSchema>;

/** The maximum length of each text field of a run. */
export const RUN_TEXT_LIMITS = { name: 120, driver: 120, venue: 120, setupNotes: 10_000, comment: 10_000 } as const;
export type RunTextField = keyof typeof RUN_TEXT_LIMITS;

/** Who last changed a run's text or merged it, and when, on the relay's clock. `author` may be empty. */
export const RunEditSchema = v.object({
  author: v.pipe(v.string(), v.maxLength(MAX_AUTHOR_LENGTH)),
  atMs: v.pipe(integerSchema, v.minValue(0), v.maxValue(8.64e15)),
});

export const RunSchema = v.object({
  /** It encodes the vehicle and the start time. Any replica resolves it, also after the run is merged into another. */
  id: v.string(),
  vehicle: v.string(),
  /** The run's duration is `toUs` minus `fromUs`. */
  ...spanFields,
  /** Whether later samples may still extend the run. */
  isOpen: v.boolean(),
  /** Empty until a user sets it. A run with a name is never deleted to free disk space. */
  name: v.string(),
  driver: v.string(),
  venue: v.string(),
  setupNotes: v.string(),
  comment: v.string(),
  /** The duration of the fastest lap, as reported by a page that timed the laps. */
  bestLapUs: v.optional(integerSchema),
  lastEdit: v.optional(RunEditSchema),
});
export type Run = v.InferOutput<typeof RunSchema>;

/** An absent field stays unchanged. A `bestLapUs` of null clears it. */
export interface RunChanges extends Partial<Pick<Run, RunTextField>> {
  bestLapUs?: number | null;
  /** The texts that the user started from. If the run's differ, the edit is merged with them. */
  previous?: Partial<Pick<Run, RunTextField>>;
}

export interface RunQuery extends Partial<Span> {
  vehicle?: string;
  /** Words that must all occur in the vehicle id or the text fields, ignoring case and accents. */
  search?: string;
  /** The default is 1,000, and the maximum 10,000. */
  limit?: number;
}

/** Newest first. `totalCount` is the number of matches before the limit. */
export const RunListSchema = v.object({ runs: v.array(RunSchema), totalCount: integerSchema });
export type RunList = v.InferOutput<typeof RunListSchema>;

export const HistorySignalsSchema = v.object({
  /** Sorted by name. `sampleCount` may include samples just outside the range, so it is an upper bound. */
  signals: v.array(v.object({ name: v.string(), sampleCount: integerSchema })),
  description: v.optional(v.custom<VehicleDescription>((value) => typeof value === 'object' && value !== null)),
});
export type HistorySignals = v.InferOutput<typeof HistorySignalsSchema>;

export interface HistoryQuery extends Span {
  vehicle: string;
  /** Wildcard patterns, or names from `escapeSignalName`. If absent, every signal is selected. */
  patterns?: readonly string[];
}

export type ExportFormat = 'csv' | 'parquet';

/** Raw samples of one signal, in the order of ingest. A signal's blocks are in that order too. */
export interface SampleBlock {
  name: string;
  carUs: Float64Array;
  ingestUs: Float64Array;
  values: Float64Array;
}

/**
 * One signal in equal buckets: bucket `i` starts at `fromUs + i * bucketUs`. The relay aligns the buckets to those that
 * it stores, so their count and range may differ slightly from the request.
 */
export interface SignalSummary {
  name: string;
  fromUs: number;
  bucketUs: number;
  /** Both are NaN in a bucket without a finite sample. */
  min: Float64Array;
  max: Float64Array;
  sampleCounts: Float64Array;
}

/** A span in which a log has completed the signals `names`. */
const ImportedSpanSchema = v.object({ ...spanFields, names: v.array(v.string()) });
export type ImportedSpan = v.InferOutput<typeof ImportedSpanSchema>;

/** `missing` has the spans that any selected signal lacks. It does not apply to a signal within its `imported` spans. */
export type HistoryRange = ConfirmedRange & { imported?: ImportedSpan[] | undefined };

/**
 * A response of `summaries` or `samples` ends with its `range`, without which it is incomplete. The range ends before the
 * request's `toUs` if the relay cannot yet confirm that time.
 */
export type HistoryRecord =
  ({ type: 'samples' } & SampleBlock) | ({ type: 'summary' } & SignalSummary) | ({ type: 'range' } & HistoryRange);

const RecordHeaderSchema = v.variant('type', [
  v.object({ type: v.literal('samples'), name: v.string() }),
  v.object({ type: v.literal('summary'), name: v.string(), fromUs: integerSchema, bucketUs: integerSchema }),
  v.object({
    type: v.literal('range'),
    ...ConfirmedRangeSchema.entries,
    imported: v.optional(v.array(ImportedSpanSchema)),
  }),
]);

export function encodeHistoryRecord(encoder: ColumnRecordEncoder, record: HistoryRecord): Uint8Array {
  if (record.type === 'range') return encoder.encode(record);
  const { type, name } = record;
  if (type === 'samples') return encoder.encode({ type, name }, [record.carUs, record.ingestUs, record.values]);
  const { fromUs, bucketUs, min, max, sampleCounts } = record;
  return encoder.encode({ type, name, fromUs, bucketUs }, [min, max, sampleCounts]);
}

export function parseHistoryRecord({ header, columns: [first, second, third] }: ColumnRecord): HistoryRecord {
  if (!v.is(RecordHeaderSchema, header)) throw new ProtocolError('a history record has an unknown type or field');
  if (header.type === 'range') return header;
  if (!first || !second || !third) throw new ProtocolError(`a ${header.type} record is missing a column`);
  return header.type === 'samples'
    ? { ...header, carUs: first, ingestUs: second, values: third }
    : { ...header, min: first, max: second, sampleCounts: third };
}

/** Returns the parameters that `signals`, `summaries`, `samples` and `export` share. */
export function encodeHistoryQuery({ vehicle, patterns, fromUs, toUs }: HistoryQuery): URLSearchParams {
  const query = new URLSearchParams(
    encodeRequest({
      subscriptions: [{ vehicle, patterns: patterns ?? [] }],
      sinceUs: toRequestTimeUs(fromUs),
      untilUs: toRequestTimeUs(toUs),
    }),
  );
  if (!patterns) query.delete('signals');
  return query;
}

export function encodeRunQuery({ vehicle, fromUs, toUs, search, limit }: RunQuery): URLSearchParams {
  const parameters = {
    vehicle_id: vehicle,
    since: fromUs && toRequestTimeUs(fromUs),
    until: toUs && toRequestTimeUs(toUs),
    search,
    limit,
  };
  return new URLSearchParams(
    Object.entries(parameters).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]])),
  );
}

/** Samples have integer times, so rounding both ends of a range up selects the same samples. */
function toRequestTimeUs(timeUs: number): number {
  return clamp(Math.ceil(timeUs), 0, Number.MAX_SAFE_INTEGER);
}
