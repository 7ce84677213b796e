import * as v from 'valibot';
import { type DisplayUnit, formatLimit } from '../../workspace/display-units';
import { NumberSchema, TextSchema } from '../../workspace/schema';

export const MAX_LIMITS = 16;

const limitLineEntries = {
  value: NumberSchema,
  severity: v.optional(v.picklist(['warning', 'alarm']), 'alarm'),
  /** The name of the signal that the limit applies to. */
  signal: v.optional(TextSchema),
};
const LimitLineSchema = v.object(limitLineEntries);
const LimitSchema = v.object({ ...limitLineEntries, side: v.optional(v.picklist(['above', 'below']), 'above') });

/** Limits that are drawn as lines and not checked. */
export const LimitLinesSchema = v.optional(v.pipe(v.array(LimitLineSchema), v.maxLength(MAX_LIMITS)), []);
/** Limits that values are checked against. A limit with no `signal` applies to all of the panel's signals. */
export const LimitsSchema = v.optional(v.pipe(v.array(LimitSchema), v.maxLength(MAX_LIMITS)), []);

export type LimitLine = v.InferOutput<typeof LimitLineSchema>;
export type ValueLimit = v.InferOutput<typeof LimitSchema>;

export function getSignalLimits(limits: readonly ValueLimit[], signalName: string): ValueLimit[] {
  return limits.filter(({ signal }) => !signal || signal === signalName);
}

/** Returns the most severe limit that `value` exceeds. */
export function findExceededLimit(limits: readonly ValueLimit[], value: number): ValueLimit | undefined {
  const exceeded = limits.filter((limit) => (limit.side === 'above' ? value > limit.value : value < limit.value));
  return exceeded.find(({ severity }) => severity === 'alarm') ?? exceeded[0];
}

/** Describes an exceeded limit in text, so that it is not indicated by colour alone. */
export function formatExceededLimit({ side, value }: ValueLimit, displayUnit: DisplayUnit): string {
  return `${side} ${formatLimit(displayUnit, value).replace('-', '−')}`;
}
