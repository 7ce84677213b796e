import { useEffect, useMemo, useRef } from 'react';
import { useStore } from 'zustand';
import { useShallow } from 'zustand/react/shallow';
import type { LapSettings } from '../../analysis/definitions';
import type { AnalysisResults, AnalysisState } from '../session/analysis';
import type { Session } from '../session/session';
import { useActiveSession } from '../session/session-manager';
import { resolvePanelVehicles, type VehicleFilter } from '../session/vehicle-selection';
import { resolveLapSettings } from './config';
import { useDefinitions } from './use-definitions';

/** Returns a selector of the results of the vehicles that `filter` selects, and has the session start its runner. */
function useResultsSelector(filter: VehicleFilter, session: Session): (state: AnalysisState) => AnalysisResults[] {
  const vehicleIds = resolvePanelVehicles(filter, useStore(session.vehicleSelection));
  useEffect(() => session.analysis.setState({ isRequested: true }), [session]);
  return ({ results }) => vehicleIds.flatMap((id) => results.get(id) ?? []);
}

/** The results of each vehicle that `filter` selects and that has sent a sample. `session` defaults to the active one. */
export function useAnalysisResults(filter: VehicleFilter, session?: Session): AnalysisResults[] {
  const activeSession = useActiveSession();
  const targetSession = session ?? activeSession;
  return useStore(targetSession.analysis, useShallow(useResultsSelector(filter, targetSession)));
}

function hasSameLaps(a: AnalysisResults, b: AnalysisResults | undefined): boolean {
  return a.analysis === b?.analysis && a.revisions.laps === b.revisions.laps && a.silentSinceUs === b.silentSinceUs;
}

/** Like `useAnalysisResults`, but renders only when laps change. An active alarm's peak may change with every update. */
export function useLapResults(filter: VehicleFilter): AnalysisResults[] {
  const session = useActiveSession();
  const selectResults = useResultsSelector(filter, session);
  const previous = useRef<AnalysisResults[]>([]);
  return useStore(session.analysis, (state) => {
    const next = selectResults(state);
    const isUnchanged =
      next.length === previous.current.length &&
      next.every((results, index) => hasSameLaps(results, previous.current[index]));
    if (!isUnchanged) previous.current = next;
    return previous.current;
  });
}

/** The lap settings that apply to the active session. */
export function useLapSettings(): LapSettings | undefined {
  const session = useActiveSession();
  const lapOverride = useStore(session.analysis, (state) => state.lapOverride);
  const definitions = useDefinitions(session);
  return useMemo(() => resolveLapSettings(session, definitions, lapOverride), [session, definitions, lapOverride]);
}
