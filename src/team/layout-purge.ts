/**
 * A removed item keeps its entries, so that a concurrent edit can restore it, until a purge deletes them. The purge is an
 * entry with the key `purged PATH`. It makes every entry at or below `PATH` obsolete, up to its own version.
 */
const PURGE_PREFIX = 'purged ';

export const formatPurgeKey = (key: string): string => PURGE_PREFIX + key;

/** Returns the key of the item that `key` purges, or undefined if it is no purge. */
export const parsePurgeKey = (key: string): string | undefined =>
  key.startsWith(PURGE_PREFIX) ? key.slice(PURGE_PREFIX.length) : undefined;

/** Returns the keys of the purges that apply to the entry `key`. */
export function listPurgeKeys(key: string): string[] {
  const path = parsePurgeKey(key) === undefined ? (JSON.parse(key) as string[]) : [];
  return path.map((_, index) => formatPurgeKey(JSON.stringify(path.slice(0, index + 1))));
}
