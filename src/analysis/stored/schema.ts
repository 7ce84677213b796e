/**
 * The JSON format of an analysis snapshot. The keys of these schemas are part of the format and must not change, and
 * neither must the order of the keys in a schema that is passed to `createTableSchema`.
 */
import * as v from 'valibot';

const VERSION = 2;

/** JSON has no NaN or Infinity, so those are written as strings. */
const NumberSchema = v.union([v.number(), v.pipe(v.picklist(['NaN', 'Infinity', '-Infinity']), v.transform(Number))]);
const BooleanSchema = v.boolean();

/**
 * The schema of a list that grows through the day. Each record is an array of its values, in the order of the keys of
 * `schema`. Version 1 of the format has objects instead, which are also accepted.
 */
function createTableSchema<Schema extends v.ObjectSchema<v.ObjectEntries, undefined>>(schema: Schema) {
  const keys = Object.keys(schema.entries);
  const toRecord = (row: unknown) =>
    Array.isArray(row) ? Object.fromEntries(keys.map((key, index) => [key, row[index]])) : row;
  return v.array(v.pipe(v.unknown(), v.transform(toRecord), schema));
}

function toTableRows<Item>(schema: { entries: Record<keyof Item, unknown> }, items: readonly Item[]): unknown[][] {
  const keys = Object.keys(schema.entries) as (keyof Item)[];
  return items.map((item) => keys.map((key) => item[key]));
}

const CheckpointSchema = v.object({
  atUs: NumberSchema,
  total: NumberSchema,
  rate: NumberSchema,
  isEstimate: BooleanSchema,
});

const AlarmEntrySchema = v.object({
  id: v.string(),
  startUs: NumberSchema,
  raisedUs: NumberSchema,
  endUs: NumberSchema,
  peak: NumberSchema,
  peakUs: NumberSchema,
  excess: NumberSchema,
  hasGap: BooleanSchema,
  anchorUs: NumberSchema,
  acknowledgedUs: NumberSchema,
  isLate: BooleanSchema,
  isAcknowledged: BooleanSchema,
});

const RuleSchema = v.object({
  ruleId: v.string(),
  name: v.string(),
  severity: v.picklist(['info', 'warning', 'critical']),
  signal: v.string(),
  recipe: v.string(),
  seenUs: NumberSchema,
  entries: createTableSchema(AlarmEntrySchema),
});

const CrossingSchema = v.object({
  atUs: NumberSchema,
  earliestUs: NumberSchema,
  counter: NumberSchema,
  step: NumberSchema,
  number: NumberSchema,
  recipe: v.string(),
});

const LastSampleSchema = v.object({
  atUs: NumberSchema,
  value: NumberSchema,
  lapseUs: NumberSchema,
  run: v.optional(NumberSchema),
});

const AccumulatorSchema = v.object({
  count: NumberSchema,
  min: NumberSchema,
  max: NumberSchema,
  sum: NumberSchema,
  change: NumberSchema,
  integral: NumberSchema,
  hasGap: BooleanSchema,
  isEstimate: BooleanSchema,
  last: v.optional(LastSampleSchema),
});

const TraceSchema = v.object({
  number: NumberSchema,
  startUs: NumberSchema,
  isFinished: BooleanSchema,
  hasLostData: BooleanSchema,
  gaps: v.optional(v.array(v.object({ fromS: NumberSchema, toS: NumberSchema, isDistanceKnown: BooleanSchema }))),
  distanceM: v.array(NumberSchema),
  elapsedS: v.array(NumberSchema),
  signals: v.array(v.object({ name: v.string(), values: v.array(NumberSchema) })),
});

const LapSchema = v.object({
  fromUs: NumberSchema,
  toUs: NumberSchema,
  tallies: v.array(v.tuple([v.string(), AccumulatorSchema])),
  summary: v.optional(v.array(NumberSchema), () => []),
});

const LapsSchema = v.object({
  originUs: NumberSchema,
  crossings: createTableSchema(CrossingSchema),
  laps: createTableSchema(LapSchema),
  columns: v.optional(v.array(v.string()), () => []),
  pinnedUs: v.array(NumberSchema),
  traces: v.array(TraceSchema),
});

const SnapshotSchema = v.object({
  version: v.picklist([1, VERSION], `it is not of version 1 or ${VERSION}`),
  totals: v.array(v.tuple([v.string(), CheckpointSchema])),
  alarms: v.array(RuleSchema),
  laps: LapsSchema,
});

export type StoredCheckpoint = v.InferOutput<typeof CheckpointSchema>;
export type StoredAlarmEntry = v.InferOutput<typeof AlarmEntrySchema>;
export type StoredRule = v.InferOutput<typeof RuleSchema>;
export type StoredCrossing = v.InferOutput<typeof CrossingSchema>;
export type StoredLastSample = v.InferOutput<typeof LastSampleSchema>;
export type StoredAccumulator = v.InferOutput<typeof AccumulatorSchema>;
export type StoredLap = v.InferOutput<typeof LapSchema>;
export type StoredLaps = v.InferOutput<typeof LapsSchema>;
export type StoredSnapshot = Omit<v.InferOutput<typeof SnapshotSchema>, 'version'>;

export function stringifyStoredSnapshot({ totals, alarms, laps }: StoredSnapshot): string {
  const json = {
    version: VERSION,
    totals,
    alarms: alarms.map((rule) => ({ ...rule, entries: toTableRows(AlarmEntrySchema, rule.entries) })),
    laps: { ...laps, crossings: toTableRows(CrossingSchema, laps.crossings), laps: toTableRows(LapSchema, laps.laps) },
  };
  return JSON.stringify(json, (_key, value: unknown) =>
    typeof value === 'number' && !Number.isFinite(value) ? String(value) : value,
  );
}

/** Throws if `text` is not a snapshot of a supported version. */
export function parseStoredSnapshot(text: string): StoredSnapshot {
  return v.parse(SnapshotSchema, JSON.parse(text), { abortEarly: true });
}
