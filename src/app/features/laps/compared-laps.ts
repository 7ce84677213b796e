import { useEffect } from 'react';
import { useStore } from 'zustand';
import { useSignalStyles } from '../../rendering/traces/signal-styles';
import type { Overlay } from '../../rendering/traces/traces';
import type { AnalysisResults } from '../../session/analysis';
import { useStoresValue } from '../../ui/use-stores-value';

/** A compared run with its laps. `results` is undefined until they have been computed. */
export interface ComparedLaps {
  run: Overlay;
  results: AnalysisResults | undefined;
}

const getResults = ({ session, vehicleId }: Overlay) => session.analysis.getState().results.get(vehicleId);

/** The laps of each compared run. It causes a render when any of them change. */
export function useComparedLaps(): ComparedLaps[] {
  const { overlays } = useStore(useSignalStyles().comparison);
  useEffect(() => {
    for (const { session } of overlays) session.analysis.setState({ isRequested: true });
  }, [overlays]);
  useStoresValue(
    overlays.map(({ session }) => session.analysis),
    () => overlays.map((run) => getResults(run)?.revisions.laps).join(),
  );
  return overlays.map((run) => ({ run, results: getResults(run) }));
}

/** Returns the key of a compared run's best lap, or of its lap that starts at `startUs`. */
export function getComparedLapKey({ session }: Overlay, startUs?: number): string {
  return `run ${session.id} ${startUs ?? 'best'}`;
}
