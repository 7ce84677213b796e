/** Persists reference laps from opened logs in this browser, and which reference is selected. */

import * as v from 'valibot';
import { createStore, type StoreApi } from 'zustand/vanilla';
import type { LapTrace } from '../../../analysis/results';
import { isEqual } from '../../../util/equality';
import { createEntryStore, type EntryStore, getValues, setEntries } from '../../storage/entries';
import { StorageItem } from '../../storage/storage-item';
import { readEntries, syncEntries } from '../../storage/synced-entries';
import { createWebStorageBackend } from '../../storage/web-storage-backend';
import { createServiceContext } from '../../ui/service-context';
import { REFERENCE_LAP_ENTRY_FORMAT, type SavedReferenceLap } from './stored-reference-laps';

const MAX_STORED_LAPS = 4;
const MAX_TRACE_POINTS = 1_500;

const version1Storage = new StorageItem('pitwall.reference-laps.v1', v.array(REFERENCE_LAP_ENTRY_FORMAT.schema));
const selectionStorage = new StorageItem('pitwall.reference.v1', v.string(), 'sessionStorage');

export const BEST_LAP_KEY = 'best';

/** Where an overlaid lap was at the elapsed time of the overlay's cursor. `fraction` is of the lap's length. */
export interface OverlayCar {
  label: string;
  colour: string;
  fraction: number;
}

export type ReferenceStore = StoreApi<{ selectedKey: string }> & {
  laps: EntryStore<SavedReferenceLap>;
  /** `owner` is the overlay that set `cars`. Maps prepare to draw them only once `wereShown` is true. */
  overlayCars: StoreApi<{ cars: readonly OverlayCar[]; owner?: object; wereShown: boolean }>;
};

/** The laps of version 1 of the format are migrated by the first write of version 2. */
export function createReferenceStore(onSaveStatus: (isSaved: boolean) => void): ReferenceStore {
  const backend = createWebStorageBackend('pitwall.reference-laps.v2');
  const isMigrated = readEntries(backend, REFERENCE_LAP_ENTRY_FORMAT).length > 0;
  const version1Laps = isMigrated ? [] : (version1Storage.read() ?? []);
  const laps = createEntryStore(version1Laps.map((value, version) => ({ key: value.key, version, value })));
  syncEntries(laps, backend, REFERENCE_LAP_ENTRY_FORMAT, onSaveStatus);
  const overlayCars: ReferenceStore['overlayCars'] = createStore(() => ({
    cars: [] as readonly OverlayCar[],
    wereShown: false as boolean,
  }));
  return { ...createStore(() => ({ selectedKey: selectionStorage.read() ?? BEST_LAP_KEY })), laps, overlayCars };
}

/** Shows the `cars` of the overlay `owner` on the maps. Another overlay's cars stay, unless `takesOver` is true. */
export function setOverlayCars(
  { overlayCars }: ReferenceStore,
  owner: object,
  cars: readonly OverlayCar[],
  takesOver = false,
): void {
  const state = overlayCars.getState();
  if (state.owner !== owner && (cars.length === 0 || (state.cars.length > 0 && !takesOver))) return;
  if (state.owner !== owner || !isEqual(cars, state.cars)) overlayCars.setState({ cars, owner, wereShown: true });
}

export const [provideReferenceStore, useReferenceStore] = createServiceContext<ReferenceStore>('ReferenceStore');

export function setSelectedReference(store: ReferenceStore, selectedKey: string): void {
  selectionStorage.write(selectedKey);
  store.setState({ selectedKey });
}

/** Reduces `trace` to about `MAX_TRACE_POINTS` points, because local storage is small. */
function downsampleTrace(trace: LapTrace): LapTrace {
  const { length } = trace.distanceM;
  const step = Math.ceil(length / MAX_TRACE_POINTS);
  const downsampleColumn = (values: number[]) =>
    values
      .filter((_, index) => index % step === 0 || index === length - 1)
      .map((value) => Number(value.toPrecision(7)));
  const signals = trace.signals.map(({ name, values }) => ({ name, values: downsampleColumn(values) }));
  return {
    ...trace,
    distanceM: downsampleColumn(trace.distanceM),
    elapsedS: downsampleColumn(trace.elapsedS),
    signals,
  };
}

/** Stores `lap` under `key` and removes the oldest laps beyond `MAX_STORED_LAPS`. If `lap` is undefined, removes `key`. */
export function storeReferenceLap(
  { laps }: ReferenceStore,
  key: string,
  lap?: { label: string; trace: LapTrace },
): void {
  const otherLaps = getValues(laps.getState()).filter((other) => other.key !== key);
  const evictedLaps = lap ? otherLaps.slice(0, 1 - MAX_STORED_LAPS) : [];
  setEntries(laps, [
    ...evictedLaps.map((evicted) => [evicted.key, null] as const),
    [key, lap ? { key, label: lap.label, trace: downsampleTrace(lap.trace) } : null],
  ]);
}
