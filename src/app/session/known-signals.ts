import { useEffect, useMemo } from 'react';
import { useStore } from 'zustand';
import type { SignalDescription } from '../../protocol/catalogue';
import { createErrorLogger } from '../../util/errors';
import { compareNatural } from '../ui/format';
import type { DataSource } from './data-source';
import type { Session } from './session';
import { useActiveSession } from './session-manager';
import type { TelemetryState } from './telemetry';

function getSignalNames(
  { vehicles, catalogues }: Pick<TelemetryState, 'vehicles' | 'catalogues'>,
  id: string,
): string[] {
  return [...(catalogues.get(id)?.signals.map(({ name }) => name) ?? []), ...(vehicles.get(id)?.signals.keys() ?? [])];
}

/**
 * Returns the signals that the followed vehicles have sent or that their catalogues list, with the publisher's
 * description if any.
 */
export function getKnownSignals({ telemetry, vehicleSelection }: Session): SignalDescription[] {
  const state = telemetry.getState();
  const signalsByName = new Map<string, SignalDescription>();
  for (const id of vehicleSelection.getState().vehicles) {
    const descriptions = new Map(state.descriptions.get(id)?.signals?.map((signal) => [signal.name, signal]));
    for (const name of getSignalNames(state, id))
      signalsByName.set(name, descriptions.get(name) ?? signalsByName.get(name) ?? { name });
  }
  return [...signalsByName.values()];
}

/** For each source, the vehicles whose catalogue is in flight, since many panels may need it at once. */
const pendingVehicleIds = new WeakMap<DataSource, Set<string>>();

function fetchCatalogues(source: DataSource, vehicleIds: readonly string[]): void {
  const pendingIds = pendingVehicleIds.get(source) ?? new Set();
  const newIds = vehicleIds.filter((id) => !pendingIds.has(id));
  if (newIds.length === 0) return;
  for (const id of newIds) pendingIds.add(id);
  pendingVehicleIds.set(source, pendingIds);
  // The error is only logged, since the connection status already reports an unreachable server.
  source
    .refreshCatalogue(newIds)
    .finally(() => newIds.map((id) => pendingIds.delete(id)))
    .catch(createErrorLogger('list the signals'));
}

/** Returns the followed vehicles' signal names, subscribed or not. It fetches any catalogue that is not loaded. */
export function useKnownSignalNames(): string[] {
  const { telemetry, vehicleSelection, source } = useActiveSession();
  const vehicleIds = useStore(vehicleSelection, (state) => state.vehicles);
  const vehicles = useStore(telemetry, (state) => state.vehicles);
  const catalogues = useStore(telemetry, (state) => state.catalogues);
  useEffect(() => {
    const idsWithoutCatalogue = vehicleIds.filter((id) => !telemetry.getState().catalogues.get(id)?.signals.length);
    fetchCatalogues(source, idsWithoutCatalogue);
  }, [vehicleIds, telemetry, source]);
  return useMemo(
    () => [...new Set(vehicleIds.flatMap((id) => getSignalNames({ vehicles, catalogues }, id)))].sort(compareNatural),
    [vehicleIds, vehicles, catalogues],
  );
}

export function formatMatchCount(matchCount: number, knownCount: number): string {
  if (knownCount === 0) return 'No signals are known yet.';
  return `${matchCount === 0 ? 'None' : matchCount} of ${knownCount} known signals ${matchCount === 1 ? 'matches' : 'match'}.`;
}
