import * as v from 'valibot';
import { RangeSchema, TextSchema } from '../../workspace/schema';

export const MapSettingsSchema = v.object({
  /** Each names one of the panel's signals. If unset, the signal is inferred from its name. */
  latitude: v.optional(TextSchema),
  longitude: v.optional(TextSchema),
  /** If unset, the panel's first signal that is not a coordinate is used. */
  colourBy: v.optional(TextSchema),
  /** Colours the trail by the time gained or lost against the reference lap, instead of by a signal. */
  showsTimeLoss: v.optional(v.boolean()),
  range: v.optional(RangeSchema),
});

export type MapSettings = v.InferOutput<typeof MapSettingsSchema>;
