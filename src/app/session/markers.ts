import { ALL_TIME } from '../../time/span';
import { MINUTE_US, MS_US } from '../../time/units';
import { isEqual } from '../../util/equality';
import {
  createEntryStore,
  type Entries,
  type EntryChange,
  type EntryStore,
  getValues,
  mergeEntries,
  setEntries,
} from '../storage/entries';
import { renumberDuplicates } from './marker-numbers';
import { MAX_HISTORY_US } from './retention';
import type { Session } from './session';
import { fromStoredMarkers, RECORDED_MARKER_PARTS, toStoredMarkers } from './stored-markers';
import type { Marker } from './view';

/** A live session lists the markers that were edited within this time, and those of the recording that it resumes. */
const MAX_MARKER_AGE_US = 12 * 60 * MINUTE_US;

const indexById = (markers: readonly Marker[]) => new Map(markers.map((marker) => [marker.id, marker]));
const compareTimes = (a: Marker, b: Marker) => a.atUs - b.atUs;

function getChanges(before: readonly Marker[], after: readonly Marker[]): EntryChange<Marker>[] {
  const [beforeById, afterById] = [indexById(before), indexById(after)];
  return [...new Set([...beforeById.keys(), ...afterById.keys()])]
    .filter((id) => !isEqual(beforeById.get(id), afterById.get(id)))
    .map((id) => [id, afterById.get(id) ?? null]);
}

/**
 * Keeps the markers of the session's view equal to those of its recording merged with `edits`. Each change to the view's
 * markers is written to `edits` at once, and to the recording at its next write. Only the markers in `span`
 * are listed.
 */
export function persistMarkers(
  session: Session,
  edits: EntryStore<Marker> = createEntryStore(),
  span = ALL_TIME,
  getTeamNowMs = () => Date.now(),
): void {
  const { view, source, persistedState, closeSignal } = session;
  session.markerEdits = edits;
  const openedMs = Date.now();
  /** Uses the earliest clock reading, so that a clock that is or was ahead cannot hide a new marker. */
  const isExpired = (version: number) =>
    source.isLive && (Math.min(openedMs, Date.now(), getTeamNowMs()) - version) * MS_US > MAX_MARKER_AGE_US;
  const restoredIds = new Set<string>();
  let restoredEntries: Entries<Marker> = [];
  let appliedMarkers = view.getState().markers;
  /** Markers before this time belong to an earlier recording. */
  let recordedFromUs = source.isLive ? Number.POSITIVE_INFINITY : Number.NEGATIVE_INFINITY;

  const getEntries = () =>
    mergeEntries(restoredEntries, edits.getState()).filter(
      ({ key, version, value }) =>
        (!isExpired(version) || restoredIds.has(key)) &&
        (!value || (value.atUs >= span.fromUs && value.atUs <= span.toUs)),
    );
  /** The markers in `listed` keep their order, which determines the numbers of those that have none. */
  const updateView = (listed: readonly Marker[]) => {
    const markersById = indexById(renumberDuplicates(getValues(getEntries()).sort(compareTimes)));
    const ids = new Set([...listed.map(({ id }) => id), ...markersById.keys()]);
    const markers = [...ids].flatMap((id) => markersById.get(id) ?? []);
    if (isEqual(markers, view.getState().markers)) return;
    appliedMarkers = markers;
    view.setState({ markers });
  };
  updateView([]);
  closeSignal.addEventListener(
    'abort',
    edits.subscribe(() => updateView(view.getState().markers)),
  );
  view.subscribe(() => {
    const [before, after] = [appliedMarkers, view.getState().markers];
    appliedMarkers = after;
    if (after !== before) setEntries(edits, getChanges(before, after), restoredEntries);
  });
  persistedState.register('markers', {
    save() {
      recordedFromUs = Math.min(recordedFromUs, source.nowUs() - MAX_HISTORY_US);
      return toStoredMarkers(getEntries().filter(({ value }) => !value || value.atUs >= recordedFromUs));
    },
    parts: RECORDED_MARKER_PARTS,
    restore(saved) {
      restoredEntries = fromStoredMarkers(saved);
      for (const { key, value } of restoredEntries) {
        restoredIds.add(key);
        if (value) recordedFromUs = Math.min(recordedFromUs, value.atUs);
      }
      updateView([]);
    },
  });
}
