import { listRemovedItems } from '../../team/layout-entries';
import { formatPurgeKey } from '../../team/layout-purge';
import type { TeamStore } from './team-store';

/** The most recently removed items are retained up to this many characters of JSON. */
const MAX_REMOVED_LENGTH = 512 * 1024;
/** Reading the layout takes milliseconds, so removed items are looked for only after changes of this size. */
const CHECK_INTERVAL_LENGTH = 64 * 1024;

function purgeRemovedItems(store: TeamStore): void {
  const newestFirst = listRemovedItems(store.read('layout').values()).sort((a, b) => b.version - a.version);
  let length = 0;
  const oldItems = newestFirst.filter((item) => {
    length += item.length;
    return length > MAX_REMOVED_LENGTH;
  });
  const fields = { author: '', atMs: store.getNowMs(), value: true };
  const purges = oldItems.map(({ key, version }) => ({ key: formatPurgeKey(key), version, ...fields }));
  store.merge('layout', purges, 'relay');
}

/** Deletes the entries of items that were removed long ago, which would otherwise fill the layout's document. */
export function startLayoutPurges(store: TeamStore): void {
  let changedLength = 0;
  store.subscribe(({ document, entries }) => {
    if (document !== 'layout') return;
    changedLength += JSON.stringify(entries).length;
    if (changedLength < CHECK_INTERVAL_LENGTH) return;
    changedLength = 0;
    // The other listeners have not received this change yet.
    queueMicrotask(() => purgeRemovedItems(store));
  });
}
