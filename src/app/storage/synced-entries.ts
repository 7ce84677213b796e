import * as v from 'valibot';
import { isEqual } from '../../util/equality';
import { type Entries, type Entry, type EntryStore, mergeEntries } from './entries';
import { type DocumentBackend, type DocumentFormat, SyncedDocument } from './synced-document';

/** How one kind of value is stored in a document of entries. */
export interface EntryFormat<Value> {
  /** Validates a stored value, and converts it to a `Value`. */
  schema: v.GenericSchema<unknown, Value>;
  toStored(value: Value): unknown;
  /** The document retains this many of the newest values, and as many tombstones. */
  maxCount: number;
  /** Merges two windows' concurrent edits of `base`. Without it, `newer` wins. */
  mergeValues?: ((base: Value, older: Value | null, newer: Value | null) => Value | null) | undefined;
}

function createDocumentFormat<Value>(format: EntryFormat<Value>): DocumentFormat<Entries<Value>> {
  // The keys are part of the stored format and must not change.
  const schema = v.object({
    revision: v.number(),
    writes: v.array(v.string()),
    entries: v.array(v.tuple([v.string(), v.number(), v.nullable(format.schema)])),
  });
  return {
    parse(text) {
      try {
        const { revision, writes, entries } = v.parse(schema, JSON.parse(text));
        const content = entries.map(([key, version, value]) => ({ key, version, value }));
        return { revision, writeIds: writes, content };
      } catch {
        // The storage key includes the format's version, so the text is corrupt, and must not block new edits.
        return { revision: 0, writeIds: [], content: [] };
      }
    },
    serialize({ revision, writeIds, content }) {
      const entries = content.map(({ key, version, value }) => [
        key,
        version,
        value === null ? null : format.toStored(value),
      ]);
      return JSON.stringify({ revision, writes: writeIds, entries });
    },
    merge(base, local, remote) {
      // Of two entries with equal versions, one that is new to this writer wins.
      const baseEntries = new Map(base.map((entry) => [entry.key, entry]));
      const localEdits = local.filter((entry) => !isEqual(entry, baseEntries.get(entry.key)));
      const remoteEntries = new Map(remote.map((entry) => [entry.key, entry]));
      const mergeEdit = (edit: Entry<Value>): Entry<Value> => {
        const [baseEntry, other] = [baseEntries.get(edit.key), remoteEntries.get(edit.key)];
        if (!format.mergeValues || !baseEntry?.value || !other || other.version <= baseEntry.version) return edit;
        const [older, newer] = edit.version < other.version ? [edit, other] : [other, edit];
        const value = format.mergeValues(baseEntry.value, older.value, newer.value);
        return isEqual(value, newer.value) ? edit : { key: edit.key, version: newer.version + 1, value };
      };
      const entries = mergeEntries(local, remote, localEdits.map(mergeEdit));
      const getNewest = (isTombstone: boolean) =>
        entries.filter(({ value }) => (value === null) === isTombstone).slice(-format.maxCount);
      return entries.length > format.maxCount ? mergeEntries(getNewest(true), getNewest(false)) : entries;
    },
    omitLocalState: (entries) => entries,
  };
}

/** Returns the stored entries, or none if the backend is unavailable. */
export function readEntries<Value>(backend: DocumentBackend, format: EntryFormat<Value>): Entries<Value> {
  try {
    return new SyncedDocument(backend, createDocumentFormat(format), []).read()?.content ?? [];
  } catch {
    return [];
  }
}

/**
 * Makes `store` a `SyncedDocument` in `backend`: it is loaded now, each change is written before `setState` returns, and
 * other writers' changes are merged in. The store's current entries are not written until there is a change.
 * `onSaveStatus` is called when changes become unsaved because the backend throws, and when they are saved again.
 * Aborting `signal` stops listening to other writers.
 */
export function syncEntries<Value>(
  store: EntryStore<Value>,
  backend: DocumentBackend,
  format: EntryFormat<Value>,
  onSaveStatus: (isSaved: boolean) => void,
  signal?: AbortSignal,
): void {
  const syncedDocument = new SyncedDocument(backend, createDocumentFormat(format), store.getState());
  let syncedEntries = store.getState();
  let wasSaved = true;
  const setSaveStatus = (isSaved: boolean) => {
    if (isSaved !== wasSaved) onSaveStatus(isSaved);
    wasSaved = isSaved;
  };
  const syncStore = () => {
    try {
      syncedEntries = syncedDocument.sync(store.getState());
    } catch {
      syncedEntries = syncedDocument.base;
      setSaveStatus(isEqual(store.getState(), syncedEntries));
      return;
    }
    if (!isEqual(syncedEntries, store.getState())) store.setState(syncedEntries, true);
    setSaveStatus(true);
  };
  syncStore();
  store.subscribe((entries) => entries === syncedEntries || syncStore());
  backend.subscribe(syncStore, signal);
}
