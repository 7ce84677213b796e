import { useStore } from 'zustand';
import { useActiveSession, useLiveSession } from '../../session/session-manager';

/** Whether a log is displayed and the live session follows no vehicle, so the connection state is irrelevant. */
export function useOfflineMode(): boolean {
  const live = useLiveSession();
  const hasNoLiveVehicles = useStore(live.vehicleSelection, ({ vehicles }) => vehicles.length === 0);
  return !useActiveSession().source.isLive && hasNoLiveVehicles;
}
