import { MapacheHistoryClient, type MapacheRun } from '../../../client/servers/mapache/mapache-history-client';
import type { Run } from '../../../protocol/history';
import { HOUR_US, MS_US } from '../../../time/units';
import type { AppServices } from '../../extension-api/feature';
import { getRunningClocks } from '../../session/vehicle-clocks';
import type { HistoryServer } from './history-server';

/** Listing the signals of a longer range would block the query service for its other users. */
const MAX_SCROLL_BACK_US = 3 * HOUR_US;

/** Mapache's sessions and stored samples. It sends no request until one of them is needed. */
export function createMapacheServer({ urlParams, liveSource, sessions: { live } }: AppServices): HistoryServer {
  const getOptions = () => ({ server: urlParams.server, token: liveSource.token, history: liveSource.history });
  const client = new MapacheHistoryClient(getOptions());
  const toRun = ({ id, vehicle, name, notes, fromUs, toUs, bestLapUs }: MapacheRun): Run => ({
    ...{ id, vehicle, name, fromUs, bestLapUs, comment: notes, driver: '', venue: '', setupNotes: '' },
    toUs: toUs ?? Math.max(fromUs, Math.round(liveSource.nowUs() || Date.now() * MS_US)),
    isOpen: toUs === undefined,
  });
  /** Mapache gives best laps only in a list of one vehicle. */
  const fetchRuns = async (vehicles: readonly (string | undefined)[], signal: AbortSignal) => {
    const runs: Run[] = [];
    for (const vehicle of vehicles) runs.push(...((await client.fetchRuns(vehicle, signal)) ?? []).map(toRun));
    return runs;
  };
  const getDelaysUs = () =>
    Array.from(
      live.telemetry.getState().vehicles,
      ([id, vehicle]) => [id, Math.round(getRunningClocks(vehicle)[0]?.segment.delayUs ?? 0)] as const,
    );
  return {
    label: 'Mapache',
    maxScrollBackUs: MAX_SCROLL_BACK_US,
    getArchiveAddress: (isRun) => ({ kind: 'mapache', ...getOptions(), delaysUs: new Map(isRun ? [] : getDelaysUs()) }),
    getVehicleRanges: () =>
      live.vehicleSelection.getState().vehicles.map((id) => ({ id, fromUs: 0, toUs: Number.POSITIVE_INFINITY })),
    async listRuns(_search, signal) {
      const { vehicles } = live.vehicleSelection.getState();
      const runs = await fetchRuns(vehicles.length > 0 ? vehicles : [undefined], signal);
      return { runs, totalCount: runs.length };
    },
    async fetchRun(id, signal) {
      const run = (await fetchRuns([undefined], signal)).find((candidate) => candidate.id === id);
      if (!run) throw new Error('Mapache has no such session');
      return run;
    },
  };
}
