/**
 * A last-writer-wins map, as a list of entries. A merge does not depend on the order of the writes, so an old copy of
 * the map, such as the one in a recording, cannot undo an edit.
 */
import { createStore, type StoreApi } from 'zustand/vanilla';

export interface Entry<Value> {
  key: string;
  /** Greater than the version of every entry that the writer had. Otherwise it is the writer's `Date.now()`. */
  version: number;
  /** Null is a tombstone, which prevents a merge from restoring a deleted value. */
  value: Value | null;
}

/** One entry for each key, in order of version. */
export type Entries<Value> = readonly Entry<Value>[];

export type EntryChange<Value> = readonly [key: string, value: Value | null];

export interface EntryStore<Value> extends StoreApi<Entries<Value>> {
  /** Called by `setEntries`: for this page's own edits, and not for those that are merged in. */
  onEdit?(changes: readonly EntryChange<Value>[], version: number): void;
}

export function createEntryStore<Value>(entries: Entries<Value> = []): EntryStore<Value> {
  return createStore(() => entries);
}

/** Returns the entry with the highest version of each key. If versions are equal, the later argument wins. */
export function mergeEntries<Value>(...lists: Entries<Value>[]): Entries<Value> {
  const compareVersions = (a: Entry<Value>, b: Entry<Value>) => a.version - b.version;
  const entriesByKey = new Map(
    lists
      .flat()
      .sort(compareVersions)
      .map((entry) => [entry.key, entry]),
  );
  return [...entriesByKey.values()].sort((a, b) => compareVersions(a, b) || (a.key < b.key ? -1 : 1));
}

/** Returns the values that are not deleted, oldest first. */
export function getValues<Value>(entries: Entries<Value>): Value[] {
  return entries.flatMap(({ value }) => (value === null ? [] : [value]));
}

/** Applies `changes` to `store`, with versions that supersede its entries and those of `otherEntries`. */
export function setEntries<Value>(
  store: EntryStore<Value>,
  changes: readonly EntryChange<Value>[],
  otherEntries: Entries<Value> = [],
): void {
  if (changes.length === 0) return;
  const entries = store.getState();
  const version = Math.max(Date.now(), ...[entries, otherEntries].map((list) => (list.at(-1)?.version ?? 0) + 1));
  const changedEntries = changes.map(([key, value]) => ({ key, version, value }));
  store.setState(mergeEntries(entries, changedEntries), true);
  store.onEdit?.(changes, version);
}
