import { MS_US } from '../../../time/units';
import { createId } from '../../../util/random-id';
import type { Session } from '../../session/session';
import { formatTimeOfDay } from '../../ui/format';
import { setTitlePart } from '../../ui/tab-title';

/**
 * Chrome does not freeze a page that holds a Web Lock, or an IndexedDB connection that blocks another request. Only the
 * second is available without a secure context. The lock is held until `released` resolves.
 */
async function holdLock(released: Promise<void>): Promise<void> {
  const name = `pitwall-tab-lock-${createId()}`;
  if (navigator.locks) return navigator.locks.request(name, () => released);
  const request = indexedDB.open(name);
  await new Promise((resolve, reject) => {
    request.onsuccess = resolve;
    request.onerror = () => reject(request.error);
  });
  indexedDB.deleteDatabase(name);
  await released;
  request.result.close();
}

/** Opts out of tab freezing and proactive discarding while the page is hidden and `live` follows a vehicle. */
export function preventSuspensionWhileHidden({ vehicleSelection, ticks, closeSignal }: Session): void {
  let lockRelease: PromiseWithResolvers<void> | undefined;
  const updateOptOut = () => {
    const isNeeded = document.hidden && vehicleSelection.getState().vehicles.length > 0;
    // Chrome's Memory Saver does not discard a tab whose title has changed while it was hidden. It ignores changes
    // while the page loads, so the title has a time that changes every minute.
    setTitlePart('suffix', isNeeded ? `(running at ${formatTimeOfDay(Date.now() * MS_US).slice(0, 5)})` : '');
    if (isNeeded === (lockRelease !== undefined)) return;
    lockRelease?.resolve();
    lockRelease = isNeeded ? Promise.withResolvers() : undefined;
    if (lockRelease)
      holdLock(lockRelease.promise).catch((error: unknown) => console.warn('Cannot opt out of tab freezing:', error));
  };
  document.addEventListener('visibilitychange', updateOptOut, { signal: closeSignal });
  ticks.subscribe(updateOptOut);
}
