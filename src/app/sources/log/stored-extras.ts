/** Converts the `extras` frame of a `.pitwall` file. The keys of `StoredExtras` are part of the format and must not change. */
import type { PatternCoverage } from '../../../coverage/types';
import type { VehicleDescription } from '../../../protocol/catalogue';
import type { ClockState } from '../../../series/car-clock';
import {
  fromStoredClock,
  fromStoredCoverage,
  fromStoredDescription,
  mapValues,
  type StoredClock,
  type StoredCoverage,
  type StoredDescription,
  toStoredClock,
  toStoredCoverage,
  toStoredDescription,
} from '../../storage/stored-telemetry';

/** What a `.pitwall` file contains besides samples. */
interface FileMetadata {
  clocks: ReadonlyMap<string, ClockState>;
  descriptions: ReadonlyMap<string, VehicleDescription>;
  coverage: PatternCoverage[];
  /** Each feature's own versioned JSON, by provider name. */
  persistedState: Record<string, unknown>;
}

interface StoredExtras {
  version: 1;
  clocks: [vehicle: string, clock: StoredClock][];
  descriptions: [vehicle: string, description: StoredDescription][];
  coverage: StoredCoverage[];
  kept: Record<string, unknown>;
}

export function toStoredExtras(metadata: FileMetadata): StoredExtras {
  return {
    version: 1,
    clocks: [...mapValues(metadata.clocks, toStoredClock)],
    descriptions: [...mapValues(metadata.descriptions, toStoredDescription)],
    coverage: toStoredCoverage(metadata.coverage),
    kept: metadata.persistedState,
  };
}

export function fromStoredExtras(stored: StoredExtras): FileMetadata {
  return {
    clocks: mapValues(stored.clocks, fromStoredClock),
    descriptions: mapValues(stored.descriptions, fromStoredDescription),
    coverage: fromStoredCoverage(stored.coverage),
    persistedState: stored.kept,
  };
}
