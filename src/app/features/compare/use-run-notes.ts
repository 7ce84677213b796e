import { useEffect } from 'react';
import { requestSetup } from '../../session/analysis';
import type { Session } from '../../session/session';
import { useStoresValue } from '../../ui/use-stores-value';
import { getRunVehicleId } from './alignment';

/** Returns the notes that apply now to the live car, or in the middle of any other run. Undefined while they load. */
function getRunNotes(session: Session): string | undefined {
  const { source, analysis } = session;
  const setups = analysis.getState().setup?.runs;
  if (!setups) return source.details?.setupNotes;
  const { fromUs, toUs } = source.getAvailableRange();
  const atUs = source.isLive ? Number.POSITIVE_INFINITY : (fromUs + toUs) / 2;
  const vehicleId = getRunVehicleId(session);
  return setups.findLast((setup) => setup.vehicle === vehicleId && setup.fromUs <= atUs)?.notes.trim() ?? '';
}

/** Returns the set-up notes of each of `sessions`, and has their runners load them. */
export function useRunNotes(sessions: readonly Session[]): (string | undefined)[] {
  useEffect(() => {
    for (const { analysis } of sessions) requestSetup(analysis);
  });
  useStoresValue(
    sessions.flatMap(({ analysis, vehicleSelection }) => [analysis, vehicleSelection]),
    () => JSON.stringify(sessions.map(getRunNotes)),
  );
  return sessions.map(getRunNotes);
}
