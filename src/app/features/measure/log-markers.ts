import { persistMarkers } from '../../session/markers';
import type { Session } from '../../session/session';
import { MARKER_ENTRY_FORMAT } from '../../session/stored-markers';
import type { Marker } from '../../session/view';
import { createEntryStore } from '../../storage/entries';
import { syncEntries } from '../../storage/synced-entries';
import { createWebStorageBackend } from '../../storage/web-storage-backend';

/** Stores the markers of a log in this browser, and restores those that it had when it was last open. */
export function persistLogMarkers(session: Session, onSaveStatus: (isSaved: boolean) => void): void {
  const { storageKey } = session.source;
  if (storageKey === undefined) return;
  const edits = createEntryStore<Marker>();
  const backend = createWebStorageBackend(`pitwall.log-markers.v1 ${storageKey}`);
  syncEntries(edits, backend, MARKER_ENTRY_FORMAT, onSaveStatus, session.closeSignal);
  persistMarkers(session, edits);
}
