import * as v from 'valibot';
import { RangeSchema, TextSchema } from '../../workspace/schema';

export const MAX_BINS = 200;
const PositiveSchema = v.pipe(v.number(), v.finite(), v.gtValue(0));
/**
 * The time that is summarized: the visible span, the lap at the cursor, the seconds before it, all that is loaded, or
 * each lap of the page's lap overlay.
 */
const ScopeSchema = v.optional(v.picklist(['view', 'lap', 'cursor', 'all', 'laps']), 'view');

export const HistogramSettingsSchema = v.object({
  scope: ScopeSchema,
  range: v.optional(RangeSchema),
  bins: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(MAX_BINS))),
  /** Only the time for which this signal is above or below `conditionValue` counts. */
  conditionSignal: v.optional(TextSchema),
  conditionSide: v.optional(v.picklist(['above', 'below']), 'above'),
  conditionValue: v.optional(v.pipe(v.number(), v.finite())),
  /** Which sign of a damper's speed is bump. */
  bump: v.optional(v.picklist(['none', 'positive', 'negative']), 'none'),
  highSpeedAbove: v.optional(PositiveSchema),
});

export const SpectrumSettingsSchema = v.object({
  scope: ScopeSchema,
  resolutionHz: v.optional(PositiveSchema),
  maxHz: v.optional(PositiveSchema),
});

export type Scope = v.InferOutput<typeof ScopeSchema>;
export type HistogramSettings = v.InferOutput<typeof HistogramSettingsSchema>;
export type SpectrumSettings = v.InferOutput<typeof SpectrumSettingsSchema>;
