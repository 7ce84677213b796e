/** The export dialog's choices, as they are serialized in Web Storage. The schema's keys must not change. */
import { useState } from 'react';
import * as v from 'valibot';
import { StorageItem } from '../../storage/storage-item';

const ChoicesSchema = v.object({
  range: v.optional(v.picklist(['loaded', 'visible']), 'loaded'),
  scope: v.optional(v.picklist(['all', 'loaded', 'page', 'chosen']), 'all'),
  names: v.optional(v.array(v.string()), []),
  /** Exclusions are stored, so that a car that is new to this browser is exported. */
  excludedVehicles: v.optional(v.array(v.string()), []),
  format: v.optional(v.picklist(['long', 'wide', 'parquet']), 'long'),
  rateHz: v.optional(v.number()),
  includesElapsed: v.optional(v.boolean(), false),
  includesLap: v.optional(v.boolean(), false),
});

export type ExportChoices = v.InferOutput<typeof ChoicesSchema>;

const storedChoices = new StorageItem('pitwall.export.v1', ChoicesSchema);
const DEFAULT_RATE_HZ = 20;

/** Returns the choices and a function that changes and stores them. If storage fails, they last until the dialog closes. */
export function useExportChoices(): [ExportChoices, (change: Partial<ExportChoices>) => void] {
  const [choices, setChoices] = useState<ExportChoices>(() => ({
    rateHz: DEFAULT_RATE_HZ,
    ...(storedChoices.read() ?? v.parse(ChoicesSchema, {})),
  }));
  const updateChoices = (change: Partial<ExportChoices>) => {
    const next = { ...choices, ...change };
    setChoices(next);
    storedChoices.write(next);
  };
  return [choices, updateChoices];
}
