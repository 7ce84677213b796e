import { RelayHistoryClient } from '../../../client/servers/relay/history-client';
import { MAX_ZOOM_US } from '../../session/view';
import type { HistoryState } from './history-store';

const NO_HISTORY_HINT =
  'This relay keeps no history on disk, so it has no runs. Start “pitwall serve” without --window 0, and with a --data-dir that it can write to.';

/** Asks the relay at `baseUrl` for its history's status. Resolves with undefined if it has no history API. */
export async function findRelayHistory(
  baseUrl: string,
  token: string | undefined,
  getAuthor?: () => string | undefined,
) {
  const client = new RelayHistoryClient({ baseUrl, token, getAuthor });
  const status = await client.fetchStatus();
  if (!status) return undefined;
  const state: HistoryState = {
    hint: NO_HISTORY_HINT,
    server:
      status.storage === 'none'
        ? undefined
        : {
            label: 'Relay',
            relay: { client, status },
            maxScrollBackUs: MAX_ZOOM_US,
            getArchiveAddress: () => ({ kind: 'relay', baseUrl, token }),
            getVehicleRanges: () => status.vehicles,
            listRuns: (search, signal) => client.fetchRuns({ search: search || undefined }, signal),
            fetchRun: (id, signal) => client.fetchRun(id, signal),
          },
  };
  return { state, warnings: status.warnings };
}
