/** The markers of a server's live data, which are stored apart from its samples and shared by the browser's windows and the team. */

import { diffMarker, parseMarkerKey, readMarker } from '../../team/marker-entries';
import type { Span } from '../../time/span';
import { createEntryStore, type EntryStore, mergeEntries } from '../storage/entries';
import type { DocumentBackend } from '../storage/synced-document';
import { readEntries, syncEntries } from '../storage/synced-entries';
import type { TeamClient } from '../storage/team-client';
import { shareEntries } from '../storage/team-entries';
import { createWebStorageBackend } from '../storage/web-storage-backend';
import { MAX_HISTORY_US } from './retention';
import { fromStoredMarkers, MARKER_ENTRY_FORMAT, toStoredMarkers } from './stored-markers';
import type { Marker } from './view';

const createBackend = (server: string) => createWebStorageBackend(`pitwall.markers.v1 ${server}`);

export function openServerMarkers(
  server: string,
  onSaveStatus: (isSaved: boolean) => void,
  team?: TeamClient,
  backend: DocumentBackend = createBackend(server),
): EntryStore<Marker> {
  const store = createEntryStore<Marker>();
  // With a team, its document merges the windows' edits, and the stored markers are a copy of the result.
  const format = team ? { ...MARKER_ENTRY_FORMAT, mergeValues: undefined } : MARKER_ENTRY_FORMAT;
  syncEntries(store, backend, format, onSaveStatus);
  if (team)
    shareEntries(store, team, 'markers', format, {
      readEntry: (entries, key) => readMarker(entries, parseMarkerKey(key)),
      listChanges: diffMarker,
    });
  return store;
}

/**
 * Returns a recording's `persistedState` with the marker edits that the recorder did not write, for example because the
 * page closed first. A marker in the pause that ends a recording belongs to it.
 */
export function addServerMarkers(
  persistedState: Record<string, unknown>,
  { server, fromUs, toUs }: Span & { server: string },
): Record<string, unknown> {
  const recorded = fromStoredMarkers(persistedState.markers);
  const recordedIds = new Set(recorded.map(({ key }) => key));
  const edits = readEntries(createBackend(server), MARKER_ENTRY_FORMAT).filter(
    ({ key, value }) => recordedIds.has(key) || (value && value.atUs >= fromUs && value.atUs < toUs + MAX_HISTORY_US),
  );
  return edits.length > 0
    ? { ...persistedState, markers: toStoredMarkers(mergeEntries(recorded, edits)) }
    : persistedState;
}
