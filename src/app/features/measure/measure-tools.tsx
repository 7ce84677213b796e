import { Flag, List, Ruler } from 'lucide-react';
import { useStore } from 'zustand';
import { createId } from '../../../util/random-id';
import { useCommands } from '../../commands/use-commands';
import { showBriefNotification } from '../../notifications/brief-notification';
import { useNotifications } from '../../notifications/notification-store';
import { appendMarker } from '../../session/marker-numbers';
import { useActiveSession } from '../../session/session-manager';
import { fractionToTimeUs } from '../../session/view';
import { useDialogs } from '../../ui/dialog-store';
import { IconButton } from '../../ui/icon-button';
import { lazy } from '../../ui/lazy';
import './measure-tools.css';

const MarkersDialog = lazy(() => import('./markers-dialog'));

const MAX_MARKERS = 1_000;

/** Buttons and keyboard shortcuts for the reference cursor and markers. */
export function MeasureTools() {
  const dialogs = useDialogs();
  const notifications = useNotifications();
  const { view, source } = useActiveSession();
  const isMeasuring = useStore(view, (state) => state.referenceUs !== undefined);
  const hasMarkers = useStore(view, (state) => state.markers.length > 0);

  const clearReference = () => view.setState({ referenceUs: undefined });
  const placeReference = () => {
    const atUs = view.getCursorUs() ?? fractionToTimeUs(view.getSpan(), 0.5);
    if (atUs === view.getState().referenceUs) return clearReference();
    view.pause();
    view.setState({ referenceUs: atUs });
  };
  const addMarker = () => {
    const { markers, pausedSpan, cursorUs } = view.getState();
    if (source.nowUs() === 0)
      return showBriefNotification(notifications, {
        id: 'markers',
        text: 'No marker is added, because no data has arrived yet.',
      });
    if (markers.length >= MAX_MARKERS) {
      return notifications.show({
        id: 'markers',
        text: `There are ${MAX_MARKERS} markers, which is the limit. Delete some to add more.`,
      });
    }
    // In the live view, the hover position is ignored: the marker goes at the placed cursor or the current time.
    const atUs = pausedSpan ? (view.getCursorUs() ?? pausedSpan.toUs) : (cursorUs ?? source.nowUs());
    view.setState({ markers: appendMarker(markers, { id: createId(), atUs, note: '' }) });
  };
  const openMarkers = () => dialogs.open(<MarkersDialog />);

  useCommands(
    [
      { id: 'reference', label: 'Drop the reference cursor', keys: ['r'], run: placeReference },
      { id: 'clear-reference', label: 'Clear the reference cursor', keys: ['Shift+r'], run: clearReference },
      { id: 'marker', label: 'Drop a marker', keys: ['m'], run: addMarker },
      { id: 'markers', label: 'Markers and their notes', keys: ['n'], run: openMarkers },
    ].map((command) => ({ ...command, group: 'Measure' })),
  );
  return (
    <div className="measure-tools">
      <IconButton
        icon={Ruler}
        label="Reference cursor"
        shortcut="R"
        aria-pressed={isMeasuring}
        onClick={isMeasuring ? clearReference : placeReference}
      />
      <IconButton icon={Flag} label="Drop a marker" shortcut="M" onClick={addMarker} />
      <IconButton
        icon={List}
        label="Markers and their notes"
        shortcut="N"
        disabled={!hasMarkers}
        onClick={openMarkers}
      />
    </div>
  );
}
