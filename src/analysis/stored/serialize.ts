import type { AnalysisSnapshot } from '../snapshot';
import { fromStoredSnapshot, toStoredSnapshot } from './conversions';
import { parseStoredSnapshot, stringifyStoredSnapshot } from './schema';

export function serializeSnapshot(snapshot: AnalysisSnapshot): string {
  return stringifyStoredSnapshot(toStoredSnapshot(snapshot));
}

/** Throws if `text` is not a snapshot of a supported version. */
export function parseSnapshot(text: string): AnalysisSnapshot {
  try {
    return fromStoredSnapshot(parseStoredSnapshot(text));
  } catch (cause) {
    throw new Error(`The saved alarms, laps and totals can't be read: ${(cause as Error).message}`, { cause });
  }
}
