import { Trash2 } from 'lucide-react';
import { useState } from 'react';
import { useStore } from 'zustand';
import { readMarker } from '../../../team/marker-entries';
import { createId } from '../../../util/random-id';
import { Slot } from '../../extension-api/slot';
import { appendMarker, type NumberedMarker, numberMarkers } from '../../session/marker-numbers';
import { useActiveSession } from '../../session/session-manager';
import { useTeamEntries } from '../../storage/use-team';
import { useDialogs } from '../../ui/dialog-store';
import { formatTimeOfDay } from '../../ui/format';
import { formatAttribution } from '../../ui/format-author';
import { IconButton } from '../../ui/icon-button';
import { Modal } from '../../ui/modal';
import '../../ui/results.css';
import './measure.css';

export default function MarkersDialog() {
  const dialogs = useDialogs();
  const { view, persistedState } = useActiveSession();
  const teamMarkers = useTeamEntries('markers');
  const isLoading = useStore(persistedState.isLoading);
  const markers = numberMarkers(useStore(view, (state) => state.markers));
  const [deletedMarkers, setDeletedMarkers] = useState<NumberedMarker[]>([]);
  const lastDeleted = deletedMarkers.at(-1);
  const deleteMarker = (marker: NumberedMarker) => {
    view.setState({ markers: markers.filter(({ id }) => id !== marker.id) });
    setDeletedMarkers([...deletedMarkers, marker]);
  };
  const restoreMarker = (marker: NumberedMarker) => {
    // A recording's tombstone is permanent, so the restored marker needs a new id.
    view.setState({ markers: appendMarker(markers, { ...marker, id: createId() }) });
    setDeletedMarkers(deletedMarkers.slice(0, -1));
  };
  const setNote = (id: string, note: string) =>
    view.setState({ markers: markers.map((marker) => (marker.id === id ? { ...marker, note } : marker)) });
  const goToTime = (atUs: number) => {
    view.placeCursor(atUs);
    dialogs.close();
  };
  return (
    <Modal title="Markers" onClose={dialogs.close}>
      {isLoading && (
        <p className={markers.length === 0 ? 'empty' : 'hint'} role="status">
          Loading the recording's markers…
        </p>
      )}
      {!isLoading && markers.length === 0 && (
        <p className="empty">
          <strong>No markers yet</strong>Close this, and press <kbd>M</kbd> to mark a moment.
        </p>
      )}
      <ul className="markers">
        {markers
          .toSorted((a, b) => b.number - a.number)
          .map(({ id, atUs, note, number }) => (
            <li key={id}>
              <span className="marker-number">M{number}</span>
              <input
                className="input"
                aria-label={`Note on marker ${number}`}
                placeholder={`Note on M${number}`}
                maxLength={256}
                value={note}
                onChange={(event) => setNote(id, event.target.value)}
                onKeyDown={(event) => {
                  if (event.key !== 'Enter') return;
                  event.preventDefault();
                  dialogs.close();
                }}
              />
              <button type="button" className="button" title="Go to this marker" onClick={() => goToTime(atUs)}>
                {formatTimeOfDay(atUs, 3)}
              </button>
              <IconButton
                icon={Trash2}
                label={`Delete marker ${number}`}
                onClick={() => deleteMarker({ id, atUs, note, number })}
              />
              {teamMarkers.has(id) && (
                <span className="hint marker-author">{formatAttribution(readMarker(teamMarkers, id)!)}</span>
              )}
            </li>
          ))}
      </ul>
      {lastDeleted && (
        <div className="row actions markers-undo">
          <p className="hint" role="status">
            Deleted M{lastDeleted.number}
            {lastDeleted.note && `, “${lastDeleted.note}”`}.
          </p>
          <button type="button" className="button" onClick={() => restoreMarker(lastDeleted)}>
            Undo
          </button>
        </div>
      )}
      {markers.length > 0 && !isLoading && (
        <div className="row actions table-export">
          <Slot name="tableExport" table="markers" />
        </div>
      )}
    </Modal>
  );
}
