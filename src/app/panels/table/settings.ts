import * as v from 'valibot';

export const TABLE_COLUMNS = ['name', 'value', 'min', 'max', 'rate', 'age'] as const;
export type TablePanelColumn = (typeof TABLE_COLUMNS)[number];

export const TableSettingsSchema = v.object({
  /** If unset, the rows are in the order of the panel's signals. */
  sortBy: v.optional(v.picklist(TABLE_COLUMNS)),
  isDescending: v.optional(v.boolean(), false),
});

export type TableSettings = v.InferOutput<typeof TableSettingsSchema>;
