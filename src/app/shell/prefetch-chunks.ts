import { createErrorLogger } from '../../util/errors';
import type { NotificationStore } from '../notifications/notification-store';
import type { DisplayStore } from '../ui/display-store';
import { RETRY_DELAY_MS } from '../ui/error-boundary';
import { sleep } from '../ui/sleep';

/** Prefetching is delayed, so on a slow connection it does not compete with the first window of samples. */
const PREFETCH_DELAY_MS = 15_000;

async function retryUntilSuccess(attempt: () => Promise<unknown>): Promise<void> {
  const logError = createErrorLogger('fetch the files of the page');
  while (!(await attempt().catch(logError))) await sleep(RETRY_DELAY_MS);
}

/** Returns the script and style files in Vite's build manifest. */
async function fetchChunkList(): Promise<string[]> {
  const response = await fetch('chunks.json', { cache: 'no-store' });
  const manifest: Record<string, { file: string; css?: string[]; assets?: string[] }> = await response.json();
  const files = Object.values(manifest).flatMap(({ file, css = [], assets = [] }) => [file, ...css, ...assets]);
  return [...new Set(files)].filter((file) => /\.(js|css)$/.test(file));
}

/**
 * A chunk that fails to load is requested again. That cannot succeed if the site has been updated, or if the browser
 * caches a failed import. So if a chunk still fails once the server is reachable, this offers a reload. A kiosk always
 * reloads, since nobody is there to repeat an action that failed.
 */
function handleChunkErrors(notifications: NotificationStore, display: DisplayStore): void {
  const reload = () => location.reload();
  let errorCount = 0;
  let isChecking = false;
  const checkRecovery = async () => {
    await sleep(RETRY_DELAY_MS);
    await retryUntilSuccess(fetchChunkList);
    if (display.getState().isKiosk) return reload();
    const previousErrorCount = errorCount;
    await sleep(2 * RETRY_DELAY_MS);
    if (errorCount === previousErrorCount) return;
    await retryUntilSuccess(fetchChunkList);
    const text =
      'Part of Pitwall could not be loaded, because its server was unreachable or has been updated. Reload the page.';
    notifications.show({ id: 'reload', text, action: { label: 'Reload', run: reload } });
  };
  window.addEventListener('vite:preloadError', async () => {
    errorCount++;
    if (isChecking) return;
    isChecking = true;
    await checkRecovery();
    isChecking = false;
  });
}

/**
 * Loads the lazy chunks into the browser's cache, since a feature such as the inspector is needed exactly when the
 * server is unreachable.
 */
export function prefetchChunks(notifications: NotificationStore, display: DisplayStore): void {
  void sleep(PREFETCH_DELAY_MS).then(() =>
    retryUntilSuccess(async () => {
      for (const file of await fetchChunkList()) await (await fetch(file, { priority: 'low' })).blob();
      return true;
    }),
  );
  handleChunkErrors(notifications, display);
}
