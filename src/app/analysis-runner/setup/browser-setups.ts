/** Set-up notes that this browser stores: those of a log, and of a server that stores none. */
import { parseSetupNotes } from '../../../analysis/setup/parse-notes';
import type { RunSetup } from '../../../analysis/setup/run-setups';
import type { SessionSetup } from '../../session/analysis';
import { MAX_HISTORY_US } from '../../session/retention';
import type { Session } from '../../session/session';
import { createEntryStore, getValues, setEntries } from '../../storage/entries';
import { readEntries, syncEntries } from '../../storage/synced-entries';
import { createSetupBackend, SETUP_ENTRY_FORMAT } from './stored-setups';

const getKey = ({ vehicle, fromUs }: RunSetup) => JSON.stringify([vehicle, fromUs]);

/** Returns the notes that a fixed range has before the user edits them. */
function listInitialSetups({ source, vehicleSelection }: Session, server: string | undefined): RunSetup[] {
  // A log or a run on Mapache has only a comment.
  const notes = source.details?.setupNotes || source.details?.comment || '';
  if (parseSetupNotes(notes).entries.length > 0)
    return vehicleSelection.getState().vehicles.map((vehicle) => ({ vehicle, fromUs: 0, notes }));
  if (server === undefined) return [];
  const { fromUs, toUs } = source.getAvailableRange();
  const setups = getValues(readEntries(createSetupBackend(server), SETUP_ENTRY_FORMAT));
  const isSuperseded = (setup: RunSetup) =>
    setups.some((other) => other.vehicle === setup.vehicle && other.fromUs > setup.fromUs && other.fromUs <= fromUs);
  return setups.filter((setup) => setup.fromUs < toUs && !isSuperseded(setup));
}

/** `server` is undefined for a log, and `recorded` has the notes that a log was recorded with. */
export function syncBrowserSetups(
  session: Session,
  server: string | undefined,
  recorded: readonly RunSetup[],
  onSaveStatus: (isSaved: boolean) => void,
): void {
  const { source, analysis, closeSignal } = session;
  const scope = source.isLive ? source.name : (source.storageKey ?? `${server} ${source.getAvailableRange().fromUs}`);
  const initialSetups = source.isLive ? [] : recorded.length > 0 ? recorded : listInitialSetups(session, server);
  const store = createEntryStore<RunSetup>();
  syncEntries(store, createSetupBackend(scope), SETUP_ENTRY_FORMAT, onSaveStatus, closeSignal);
  const listSetups = () => {
    const setups = [...initialSetups, ...getValues(store.getState())];
    return [...new Map(setups.map((setup) => [getKey(setup), setup])).values()].sort((a, b) => a.fromUs - b.fromUs);
  };
  const getStartUs = (vehicle: string) => {
    if (!source.isLive) return 0;
    const nowUs = Math.round(source.nowUs());
    if (nowUs === 0) throw new Error('the server has not given its time yet');
    // A vehicle's first notes also apply to the history that the page may load.
    return listSetups().some((setup) => setup.vehicle === vehicle) ? nowUs : nowUs - MAX_HISTORY_US;
  };
  const saveNotes: SessionSetup['saveNotes'] = async (vehicle, notes, run) => {
    const setup = { vehicle, notes, fromUs: run?.fromUs ?? getStartUs(vehicle) };
    setEntries(store, [[getKey(setup), setup]]);
  };
  const publishSetups = () => analysis.setState({ setup: { runs: listSetups(), storage: 'browser', saveNotes } });
  store.subscribe(publishSetups);
  publishSetups();
}
