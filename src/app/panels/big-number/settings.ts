import * as v from 'valibot';
import { LimitsSchema } from '../../rendering/settings/limits';
import { createCountSchema, RangeSchema } from '../../workspace/schema';

export const MAX_TREND_S = 600;
export const DEFAULT_TREND_S = 5;

export const NumberSettingsSchema = v.object({
  hasBar: v.optional(v.boolean(), true),
  /** The bar's minimum and maximum. */
  range: v.optional(RangeSchema),
  hasTrend: v.optional(v.boolean(), true),
  /** The period, in seconds, over which the trend is measured. */
  trendS: v.optional(createCountSchema(MAX_TREND_S)),
  limits: LimitsSchema,
});

export type NumberSettings = v.InferOutput<typeof NumberSettingsSchema>;
