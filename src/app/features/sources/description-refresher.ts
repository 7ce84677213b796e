import { useEffect } from 'react';
import { createErrorLogger } from '../../../util/errors';
import type { Session } from '../../session/session';
import { useLiveSession } from '../../session/session-manager';
import type { SeriesBatch } from '../../session/telemetry';

/** The relay stores a description within 100 ms of its sample. The delay also limits the rate of requests. */
const REFRESH_DELAY_MS = 400;
/** A signal may have many values that no state names, as a counter with one error code has. */
const MAX_UNNAMED_VALUES = 4;

/** What the catalogue says about one vehicle's signals, indexed by name. */
function indexSignals({ telemetry }: Session, vehicle: string): Map<string, Set<number> | undefined> {
  const { catalogues, descriptions } = telemetry.getState();
  const stateValuesByName = new Map<string, Set<number> | undefined>();
  for (const { name } of catalogues.get(vehicle)?.signals ?? []) stateValuesByName.set(name, undefined);
  for (const { name, states } of descriptions.get(vehicle)?.signals ?? [])
    stateValuesByName.set(name, states && new Set(states.map(([value]) => value)));
  return stateValuesByName;
}

/**
 * Fetches the catalogue when a sample shows that it is out of date: it lacks the signal, or has states and none for the
 * value. Each such signal or value causes one request at most. Returns a function that stops it.
 */
export function refreshDescriptionsOnDemand(session: Session): () => void {
  const logError = createErrorLogger('fetch the catalogue');
  const indexes = new Map<string, ReturnType<typeof indexSignals>>();
  /** By vehicle and signal, the values that have caused a request. */
  const requestedValues = new Map<string, Set<number>>();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const scheduleRefresh = () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      session.source.refreshCatalogue([]).catch(logError);
    }, REFRESH_DELAY_MS);
  };
  const handleBatch = ({ vehicle, signals }: SeriesBatch) => {
    const index = indexes.get(vehicle) ?? indexSignals(session, vehicle);
    indexes.set(vehicle, index);
    for (const { name, columns } of signals) {
      const stateValues = index.get(name);
      if (stateValues ? columns.values.every((value) => stateValues.has(value)) : index.has(name)) continue;
      const key = `${vehicle}\n${name}`;
      if (!requestedValues.has(key)) scheduleRefresh();
      const unnamedValues = requestedValues.get(key) ?? new Set();
      requestedValues.set(key, unnamedValues);
      if (!stateValues) continue;
      for (const value of unnamedValues) if (stateValues.has(value)) unnamedValues.delete(value);
      for (const value of columns.values) {
        if (unnamedValues.size >= MAX_UNNAMED_VALUES) break;
        if (stateValues.has(value) || unnamedValues.has(value)) continue;
        unnamedValues.add(value);
        scheduleRefresh();
      }
    }
  };
  const unsubscribeBatches = session.batches.subscribe(handleBatch);
  const unsubscribeTelemetry = session.telemetry.subscribe((state, previous) => {
    if (state.catalogues !== previous.catalogues) indexes.clear();
  });
  return () => {
    unsubscribeBatches();
    unsubscribeTelemetry();
    clearTimeout(timer);
  };
}

export default function DescriptionRefresher() {
  const session = useLiveSession();
  useEffect(() => refreshDescriptionsOnDemand(session), [session]);
  return null;
}
