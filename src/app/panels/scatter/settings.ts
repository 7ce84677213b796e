import * as v from 'valibot';
import { RangeSchema, TextSchema } from '../../workspace/schema';

export const ScatterSettingsSchema = v.object({
  /** Each names one of the panel's signals. If unset, its first two signals are used. */
  x: v.optional(TextSchema),
  y: v.optional(TextSchema),
  xRange: v.optional(RangeSchema),
  yRange: v.optional(RangeSchema),
  /** Whether it shows the visible span, or each lap of the page's lap overlay. */
  scope: v.optional(v.picklist(['view', 'laps'])),
  /** Whether both axes have the same scale. With `auto` they do if the signals have the same unit. */
  axes: v.optional(v.picklist(['auto', 'equal', 'free']), 'auto'),
});

export type ScatterSettings = v.InferOutput<typeof ScatterSettingsSchema>;
