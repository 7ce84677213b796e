import * as v from 'valibot';
import { LimitsSchema } from '../../rendering/settings/limits';
import { createCountSchema, RangeSchema } from '../../workspace/schema';

export const MAX_CELLS = 1024;

export const HeatmapSettingsSchema = v.object({
  /** Which cell is highlighted. `furthest` means furthest from the mean. */
  worst: v.optional(v.picklist(['lowest', 'highest', 'furthest']), 'furthest'),
  columns: v.optional(createCountSchema(MAX_CELLS)),
  /** The expected number of cells. Without it, cells missing from either end of the sequence cannot be detected. */
  cells: v.optional(createCountSchema(MAX_CELLS)),
  range: v.optional(RangeSchema),
  limits: LimitsSchema,
});

export type HeatmapSettings = v.InferOutput<typeof HeatmapSettingsSchema>;
