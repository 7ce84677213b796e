import * as v from 'valibot';
import { RangeSchema } from '../../workspace/schema';
import { type LimitLine, LimitLinesSchema } from '../settings/limits';

export const StripChartSettingsSchema = v.object({
  /** `auto` overlays up to two scales, and stacks more if the chart is tall enough. */
  arrangement: v.optional(v.picklist(['auto', 'overlaid', 'stacked']), 'auto'),
  /** One fixed range for every trace. */
  range: v.optional(RangeSchema),
  /** Each is drawn on the scale of its signal, or else on the first. */
  limits: LimitLinesSchema,
  /** Whether the limits of the alarm rules on the chart's signals are drawn too. */
  showsRuleLimits: v.optional(v.boolean(), true),
});

export type StripChartSettings = v.InferOutput<typeof StripChartSettingsSchema>;

/** A limit line of the panel's own, or of an alarm rule. `severity` is its colour in the palette. */
export interface ChartLimit extends Omit<LimitLine, 'severity'> {
  severity: LimitLine['severity'] | 'muted';
  label?: string;
}

/** A chart's settings, with the limits of alarm rules added. */
export type ChartOptions = Pick<StripChartSettings, 'arrangement' | 'range'> & { limits: readonly ChartLimit[] };
