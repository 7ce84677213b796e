/** Markers as they are serialized. The schemas' keys are part of the formats and must not change. */

import * as v from 'valibot';
import { mergeTexts, VARIANT_SEPARATOR } from '../../util/merge-text';
import { type Entries, type Entry, mergeEntries } from '../storage/entries';
import type { EntryFormat } from '../storage/synced-entries';
import type { StatePartFormat } from '../storage/synced-parts';
import type { Marker } from './view';

const StoredMarkerSchema = v.object({
  id: v.string(),
  atUs: v.pipe(v.number(), v.finite()),
  note: v.string(),
  number: v.optional(v.pipe(v.number(), v.safeInteger())),
});

/** The markers of a recording. */
const StoredMarkersSchema = v.object({
  version: v.literal(1),
  /** `editVersion` is the version of the marker's entry, and is omitted if that is 0. */
  markers: v.array(v.object({ ...StoredMarkerSchema.entries, editVersion: v.optional(v.number()) })),
  /** Tombstones. Without them, a merge with another tab's state would restore a deleted marker. */
  removedIds: v.array(v.string()),
});

function toStoredMarker({ id, atUs, note, number }: Marker): v.InferOutput<typeof StoredMarkerSchema> {
  return { id, atUs, note, ...(number !== undefined && { number }) };
}

/** A changed note wins over a deletion, and a move does not. */
function mergeMarkers(base: Marker, older: Marker | null, newer: Marker | null): Marker | null {
  if (!older || !newer) return [older, newer].find((marker) => marker && marker.note !== base.note) ?? null;
  const note = mergeTexts([older.note, newer.note], base.note, VARIANT_SEPARATOR);
  return { ...newer, atUs: newer.atUs === base.atUs ? older.atUs : newer.atUs, note };
}

/** The markers of a server or a log, in Web Storage. */
export const MARKER_ENTRY_FORMAT: EntryFormat<Marker> = {
  schema: StoredMarkerSchema,
  toStored: toStoredMarker,
  maxCount: 2_000,
  mergeValues: mergeMarkers,
};

export function toStoredMarkers(entries: Entries<Marker>): v.InferOutput<typeof StoredMarkersSchema> {
  return {
    version: 1,
    markers: entries
      .flatMap(({ value, version }) =>
        value ? { ...toStoredMarker(value), ...(version > 0 && { editVersion: version }) } : [],
      )
      .sort((a, b) => a.atUs - b.atUs),
    removedIds: entries.flatMap(({ key, value }) => (value ? [] : key)),
  };
}

/** Returns the markers of a recording. An invalid state has none. */
export function fromStoredMarkers(state: unknown): Entries<Marker> {
  if (!v.is(StoredMarkersSchema, state)) return [];
  const removedIds = new Set(state.removedIds);
  const entries = state.markers.map(({ id, atUs, note, number, editVersion = 0 }) => ({
    key: id,
    version: editVersion,
    value: { id, atUs, note, ...(number !== undefined && { number }) },
  }));
  return mergeEntries<Marker>(
    entries.filter(({ key }) => !removedIds.has(key)),
    Array.from(removedIds, (key) => ({ key, version: 0, value: null })),
  );
}

export const RECORDED_MARKER_PARTS: StatePartFormat<Entry<Marker>> = {
  // A recorded tombstone has no version, and wins a conflict.
  split: (state) =>
    fromStoredMarkers(state).map((entry) => (entry.value ? entry : { ...entry, version: Number.POSITIVE_INFINITY })),
  join: toStoredMarkers,
};
