/** The lap settings that the user made for one log. The schema's keys are part of the format and must not change. */
import * as v from 'valibot';
import { LapSettingsSchema } from '../../analysis/definitions';
import { StorageItem } from '../storage/storage-item';

/** Null if the log uses the layout's settings. Without `settings`, its laps are not timed. */
const StoredLogLapsSchema = v.nullable(v.object({ settings: v.optional(LapSettingsSchema) }));

export function getLapOverrideStorage(storageKey: string): StorageItem<v.InferOutput<typeof StoredLogLapsSchema>> {
  return new StorageItem(`pitwall.log-laps.v1 ${storageKey}`, StoredLogLapsSchema);
}
