import { formatTimeUs } from '../../../protocol/signal';
import type { Session } from '../../session/session';
import type { HistoryDataSource } from '../../sources/history/history-data-source';

function removeHistoryParams(url: URL): URL {
  for (const name of ['run', 'from', 'to']) url.searchParams.delete(name);
  return url;
}

/** Returns the page's URL with the parameters that open `session`. After scrolling back, that is its visible span. */
export function createSessionUrl({ source, view, vehicleSelection }: Session<HistoryDataSource>): URL {
  const url = removeHistoryParams(new URL(location.href));
  const { searchParams } = url;
  if (source.run) {
    searchParams.set('run', source.run.id);
    return url;
  }
  const { fromUs, toUs } = source.continuesLive ? view.getSpan() : source.span;
  searchParams.set('from', formatTimeUs(fromUs));
  searchParams.set('to', formatTimeUs(toUs));
  // Without `vehicle`, a range opens with every vehicle.
  const namedVehicles = searchParams.getAll('vehicle').join().split(',');
  const { vehicles } = vehicleSelection.getState();
  if (searchParams.has('vehicle') && vehicles.some((id) => !namedVehicles.includes(id)))
    searchParams.set('vehicle', vehicles.join());
  return url;
}

/** Puts the link of `session` in the address bar until it is closed, so that a reload or a bookmark opens it again. */
export function showLinkInAddressBar(session: Session<HistoryDataSource>): void {
  const vehicleParam = new URL(location.href).searchParams.getAll('vehicle').join();
  history.replaceState(history.state, '', createSessionUrl(session));
  session.closeSignal.addEventListener('abort', () => {
    const url = removeHistoryParams(new URL(location.href));
    if (vehicleParam) url.searchParams.set('vehicle', vehicleParam);
    history.replaceState(history.state, '', url);
  });
}
