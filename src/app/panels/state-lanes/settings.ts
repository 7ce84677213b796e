import * as v from 'valibot';

export const StatesSettingsSchema = v.object({
  /**
   * `auto` splits a signal into bits if its bits have names, or if its name ends in a word such as `faults` or `flags`.
   */
  split: v.optional(v.picklist(['auto', 'bits', 'states']), 'auto'),
  /** Hides the lanes of bits that have never been set. */
  hidesQuiet: v.optional(v.boolean(), false),
});

export type StatesSettings = v.InferOutput<typeof StatesSettingsSchema>;
