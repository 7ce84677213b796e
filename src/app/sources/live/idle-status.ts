import type { ConnectionStatus } from '../../../client/types';

/** Returns the connection status to show while nothing is subscribed and the only requests are for the catalogue. */
export function getIdleStatus(
  catalogueError: Error | undefined,
  hasCatalogue: boolean | undefined,
  hasVehicles: boolean,
): Pick<ConnectionStatus, 'state' | 'detail'> {
  if (catalogueError) {
    const cause = catalogueError.message.replace(/^./, (firstLetter) => firstLetter.toUpperCase()).replace(/\.?$/, '.');
    if (catalogueError.name === 'RefusedError') return { state: 'refused', detail: cause };
    return { state: 'connecting', detail: `${cause} Trying again.` };
  }
  if (hasVehicles) return { state: 'connecting', detail: 'No signal is requested yet.' };
  if (hasCatalogue) return { state: 'car-silent', detail: 'The relay is up, and no car has published yet.' };
  return { state: 'connecting', detail: hasCatalogue === undefined ? '' : 'as soon as you name a vehicle.' };
}
