/** Reference laps as they are serialized in local storage. The schema's keys are part of the format and must not change. */

import * as v from 'valibot';
import type { LapTrace } from '../../../analysis/results';
import { fromStoredLapTrace, toStoredLapTrace } from '../../../analysis/stored/lap-trace';
import type { EntryFormat } from '../../storage/synced-entries';

/** A lap of an opened log that the user has saved for comparison. */
export interface SavedReferenceLap {
  key: string;
  label: string;
  trace: LapTrace;
}

/** JSON writes NaN as null. */
const ColumnSchema = v.array(v.fallback(v.number(), Number.NaN));

const StoredReferenceLapSchema = v.object({
  key: v.string(),
  label: v.string(),
  trace: v.object({
    number: v.number(),
    startUs: v.number(),
    isFinished: v.boolean(),
    hasLostData: v.boolean(),
    gaps: v.optional(v.array(v.object({ fromS: v.number(), toS: v.number(), isDistanceKnown: v.boolean() }))),
    distanceM: v.pipe(ColumnSchema, v.nonEmpty()),
    elapsedS: ColumnSchema,
    signals: v.array(v.object({ name: v.string(), values: ColumnSchema })),
  }),
});

type StoredReferenceLap = v.InferOutput<typeof StoredReferenceLapSchema>;

export function toStoredReferenceLap(lap: SavedReferenceLap): StoredReferenceLap {
  return { key: lap.key, label: lap.label, trace: toStoredLapTrace(lap.trace) };
}

export function fromStoredReferenceLap(stored: StoredReferenceLap): SavedReferenceLap {
  return { key: stored.key, label: stored.label, trace: fromStoredLapTrace(stored.trace) };
}

export const REFERENCE_LAP_ENTRY_FORMAT: EntryFormat<SavedReferenceLap> = {
  schema: v.pipe(StoredReferenceLapSchema, v.transform(fromStoredReferenceLap)),
  toStored: toStoredReferenceLap,
  maxCount: 64,
};
