import { createErrorLogger } from '../../../util/errors';
import type { Session } from '../../session/session';
import { sleep } from '../../ui/sleep';

const RETRY_INTERVAL_MS = 2_000;
const REFRESH_INTERVAL_MS = 10_000;
const MAX_AUTO_FOLLOWED_VEHICLES = 10;

/**
 * Polls the server's catalogue, and stops if the server turns out to have none. If the session starts with no vehicle,
 * it follows those in the catalogue until the user chooses others.
 */
export async function pollCatalogue({ telemetry, vehicleSelection, source }: Session): Promise<void> {
  let followedIds = vehicleSelection.getState().vehicles;
  const followsCatalogue = followedIds.length === 0;
  const logError = createErrorLogger('fetch the catalogue');
  while (telemetry.getState().hasCatalogue !== false) {
    const hasSucceeded = await source.refreshCatalogue([]).then(() => true, logError);
    const { vehicles } = vehicleSelection.getState();
    const catalogueIds = [...telemetry.getState().catalogues.keys()].sort();
    const knownIds = [...new Set([...vehicles, ...catalogueIds])].slice(0, MAX_AUTO_FOLLOWED_VEHICLES);
    if (followsCatalogue && vehicles === followedIds && knownIds.length > vehicles.length) {
      followedIds = knownIds;
      vehicleSelection.setState({ vehicles: knownIds });
    }
    const isReachable = hasSucceeded || telemetry.getState().connection.state === 'live';
    await sleep(isReachable && followedIds.length > 0 ? REFRESH_INTERVAL_MS : RETRY_INTERVAL_MS);
  }
}
