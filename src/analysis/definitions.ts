/**
 * The schemas of the math channels, alarm rules and lap settings in a layout. Layouts can come from links, so every
 * size is bounded. This file imports nothing from the engine, so that the engine can load on demand.
 */
import * as v from 'valibot';
import type { LapMarkDetails } from '../protocol/catalogue';

export const MAX_EXPRESSION_LENGTH = 1_000;

const createStringSchema = (maxLength: number) => v.pipe(v.string(), v.maxLength(maxLength));
const NameSchema = v.pipe(createStringSchema(200), v.nonEmpty());
const ExpressionSchema = createStringSchema(MAX_EXPRESSION_LENGTH);
const FiniteNumberSchema = v.pipe(v.number(), v.finite());
const createRangeSchema = (min: number, max: number) => v.pipe(v.number(), v.minValue(min), v.maxValue(max));
export const createArraySchema = <Item extends v.GenericSchema>(item: Item, maxLength: number) =>
  v.pipe(v.array(item), v.maxLength(maxLength));
const areDistinct = (keys: string[]) => new Set(keys).size === keys.length;

export const ChannelSchema = v.object({
  name: NameSchema,
  expression: ExpressionSchema,
  unit: v.optional(createStringSchema(40)),
});

/** In ascending order of urgency. */
export const SEVERITIES = ['info', 'warning', 'critical'] as const;

const commonRuleFields = {
  id: NameSchema,
  name: NameSchema,
  severity: v.picklist(SEVERITIES),
  /** An expression. The rule applies only while it is true. */
  gate: v.optional(ExpressionSchema),
  /** Whether an alarm stays on the banner after it ends, until it is acknowledged. */
  latching: v.optional(v.boolean()),
  disabled: v.optional(v.boolean()),
};

const limitFields = { above: v.optional(FiniteNumberSchema), below: v.optional(FiniteNumberSchema) };

const thresholdFields = {
  ...limitFields,
  /** A second level, beyond `above` and `below`, whose alarms are critical whatever the rule's `severity`. */
  critical: v.optional(v.object(limitFields)),
  /** How far back inside the limit the value must return to end an alarm. */
  hysteresis: v.optional(v.pipe(FiniteNumberSchema, v.minValue(0))),
  holdMs: v.optional(createRangeSchema(0, 3_600_000)),
};

/** `signal` is a name or a glob. An expression with neither `above` nor `below` raises the alarm while it is true. */
export const AlarmRuleSchema = v.variant('kind', [
  v.object({ kind: v.literal('limit'), ...commonRuleFields, signal: NameSchema, ...thresholdFields }),
  v.object({ kind: v.literal('expression'), ...commonRuleFields, expression: ExpressionSchema, ...thresholdFields }),
  v.object({
    kind: v.literal('no-data'),
    ...commonRuleFields,
    signal: NameSchema,
    seconds: createRangeSchema(0.5, 3_600),
  }),
]);

const PositionSchema = v.object({ latitude: createRangeSchema(-90, 90), longitude: createRangeSchema(-180, 180) });
const gpsFields = { latitude: NameSchema, longitude: NameSchema };

const LapSourceSchema = v.variant('kind', [
  v.object({ kind: v.literal('counter'), signal: NameSchema }),
  v.object({
    kind: v.literal('line'),
    ...gpsFields,
    /** The ends of the line. With `oneWay`, a crossing counts only if the driver has `left` on the left. */
    left: PositionSchema,
    right: PositionSchema,
    oneWay: v.optional(v.boolean()),
  }),
  v.object({ kind: v.literal('marks') }),
]);

export const METRES_PER_SECOND = { 'm/s': 1, 'km/h': 1 / 3.6, mph: 0.44704 };
export const METRES_PER_DISTANCE_UNIT = { m: 1, km: 1_000, ft: 0.3048, mi: 1_609.344 };

const DistanceSourceSchema = v.variant('kind', [
  v.object({ kind: v.literal('distance'), signal: NameSchema, unit: v.picklist(['m', 'km', 'ft', 'mi']) }),
  v.object({ kind: v.literal('speed'), signal: NameSchema, unit: v.picklist(['m/s', 'km/h', 'mph']) }),
  v.object({ kind: v.literal('gps'), ...gpsFields }),
]);

export const LAP_STATISTICS = ['min', 'max', 'mean', 'change', 'integral'] as const;

export const BUDGET_STATISTICS = ['change', 'integral'] as const;
const LapStatisticSchema = v.object({ signal: NameSchema, statistic: v.picklist(LAP_STATISTICS) });

export const MAX_BUDGET_LIMITS = 6;
/** `side` is the side of `value` that the signal must not reach. */
const BudgetLimitSchema = v.object({
  signal: NameSchema,
  side: v.picklist(['above', 'below']),
  value: FiniteNumberSchema,
});

const BudgetSchema = v.object({
  /** A lap's consumption is `scale` times the change of a total or level, or `scale` times the integral of a rate. */
  signal: NameSchema,
  statistic: v.picklist(BUDGET_STATISTICS),
  scale: v.optional(FiniteNumberSchema),
  unit: v.optional(createStringSchema(40)),
  targetPerLap: v.optional(FiniteNumberSchema),
  /** The amount available at the start of lap `fromLap`, or of the session. */
  capacity: v.optional(FiniteNumberSchema),
  fromLap: v.optional(createRangeSchema(0, 1e9)),
  /** A signal that reports the remaining amount, in the budget's unit. It overrides `capacity`. */
  remainingSignal: v.optional(NameSchema),
  /** The number of the run's last lap. */
  lastLap: v.optional(createRangeSchema(1, 1e9)),
  /** The signals that are projected to `lastLap`. */
  limits: v.optional(createArraySchema(BudgetLimitSchema, MAX_BUDGET_LIMITS)),
});

export const MAX_SECTORS = 20;

export const LapSettingsSchema = v.object({
  source: LapSourceSchema,
  minimumLapS: v.optional(createRangeSchema(1, 3_600)),
  /** With a start line, the default is the line's GPS signals. */
  distance: v.optional(DistanceSourceSchema),
  figures: v.optional(createArraySchema(LapStatisticSchema, 24)),
  /**
   * The signals stored with the best lap and the pinned laps, so that overlays work after their samples are evicted.
   */
  traceSignals: v.optional(createArraySchema(NameSchema, 12)),
  /** Where each sector but the first starts, as fractions of the lap's length. By default they follow the corners. */
  sectors: v.optional(createArraySchema(v.pipe(v.number(), v.gtValue(0), v.ltValue(1)), MAX_SECTORS - 1)),
  budget: v.optional(BudgetSchema),
});

export const AnalysisConfigSchema = v.object({
  channels: v.optional(
    v.pipe(
      createArraySchema(ChannelSchema, 200),
      v.check((channels) => areDistinct(channels.map((channel) => channel.name)), 'Two math channels share a name'),
    ),
    () => [],
  ),
  alarms: v.optional(
    v.pipe(
      createArraySchema(AlarmRuleSchema, 500),
      v.check((rules) => areDistinct(rules.map((rule) => rule.id)), 'Two alarm rules share an id'),
    ),
    () => [],
  ),
  laps: v.optional(LapSettingsSchema),
});

export type ChannelDefinition = v.InferOutput<typeof ChannelSchema>;
export type AlarmRule = v.InferOutput<typeof AlarmRuleSchema>;
export type Severity = AlarmRule['severity'];
export type GeoPosition = v.InferOutput<typeof PositionSchema>;
export type LapSource = v.InferOutput<typeof LapSourceSchema>;
export type DistanceSource = v.InferOutput<typeof DistanceSourceSchema>;
export type LapStatistic = v.InferOutput<typeof LapStatisticSchema>;
export type BudgetLimit = v.InferOutput<typeof BudgetLimitSchema>;
export type BudgetSettings = v.InferOutput<typeof BudgetSchema>;
export type LapSettings = v.InferOutput<typeof LapSettingsSchema>;
export type AnalysisConfig = v.InferInput<typeof AnalysisConfigSchema>;

/** A crossing of the line that a logger recorded, in vehicle time. */
export interface LapMark extends LapMarkDetails {
  atUs: number;
}
