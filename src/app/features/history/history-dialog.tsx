import { useCallback, useEffect, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { MINUTE_US, MS_US } from '../../../time/units';
import type { SessionEntry } from '../../extension-api/session-entry';
import { Slot } from '../../extension-api/slot';
import { useNotifications } from '../../notifications/notification-store';
import { useLiveSession } from '../../session/session-manager';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { useDialogGuard } from '../../ui/dialog-guard';
import { useDialogs } from '../../ui/dialog-store';
import { compareNatural, formatBytes } from '../../ui/format';
import { type Job, JobStatus, useJob } from '../../ui/job';
import { Modal } from '../../ui/modal';
import { useShowMore } from '../../ui/show-more';
import { DayTimeline } from './day-timeline';
import { EntryRow } from './entry-row';
import type { HistoryServer } from './history-server';
import { useHistory } from './history-store';
import './history.css';
import { groupByDay, type ListEntry, searchEntries } from './list-entries';
import { RangeForm } from './range-form';
import { RunForm } from './run-form';
import { useRunActions } from './use-run-actions';
import { useRunDrafts } from './use-run-drafts';
import { useRuns } from './use-runs';

const DEFAULT_RANGE_US = 60 * MINUTE_US;

function describeStorage({ relay }: HistoryServer): string {
  if (!relay)
    return "Runs are Mapache's sessions, which need its vehicle and query services at the server's address or at ?history=. Without those, “pitwall serve” keeps runs on disk.";
  const { storage, sizeBytes, maxBytes, canWrite } = relay.status;
  const usage =
    storage === 'temporary'
      ? "This relay's runs are deleted when it stops. “pitwall serve” keeps them on disk."
      : `The relay has ${formatBytes(sizeBytes)}${maxBytes ? ` of ${formatBytes(maxBytes)}` : ''} on disk. When it is full, the oldest runs without a name are deleted.`;
  return canWrite ? usage : `${usage} To change runs, open the relay's own page with its token.`;
}

/** Returns the function that shows a failed edit: in the list while that is open, and afterwards as a notice. */
function useEditError(): [message: string | undefined, setError: (error: Error | undefined) => void] {
  const notifications = useNotifications();
  const [message, setMessage] = useState<string>();
  const isOpen = useRef(true);
  useEffect(() => {
    isOpen.current = true;
    return () => {
      isOpen.current = false;
    };
  }, []);
  return [
    message,
    (error) =>
      isOpen.current || !error
        ? setMessage(error?.message)
        : notifications.show({ id: 'run edit', text: error.message }),
  ];
}

/** The one list of the server's runs, this browser's recordings and the logs opened in this tab, by day. */
function HistoryList() {
  const guard = useDialogGuard();
  const getDraft = useRunDrafts();
  const live = useLiveSession();
  const liveVehicle = useStore(live.vehicleSelection, getSelectedVehicle);
  const { server, hint } = useStore(useHistory());
  const job = useJob();
  const startOpening: Job['start'] = (task) => guard.confirmDiscard(() => job.start(task));
  const [search, setSearch] = useState('');
  const [isRangeShown, setRangeShown] = useState(false);
  const [selectedIds, setSelectedIds] = useState<string[]>([]);
  const [editError, setEditError] = useEditError();
  const [featureEntries, setFeatureEntries] = useState<Record<string, readonly SessionEntry[]>>({});
  const handleEntries = useCallback(
    (featureId: string, entries: readonly SessionEntry[]) =>
      setFeatureEntries((current) => ({ ...current, [featureId]: entries })),
    [],
  );
  const { list, error, refresh } = useRuns(server, search);
  const actions = useRunActions(server, () => {
    setEditError(undefined);
    return refresh();
  });
  const runEntries = (actions && list?.runs.map(actions.toEntry)) ?? [];
  const { rows, showMoreButton } = useShowMore(
    searchEntries([...runEntries, ...Object.values(featureEntries).flat()], search),
  );
  const mergeIds = selectedIds.filter((id) => rows.some(({ run }) => run?.id === id));
  const nowUs = live.source.nowUs() || Date.now() * MS_US;

  const renderEntry = (entry: ListEntry) => {
    const { run, id } = entry;
    const setSelected = (isSelected: boolean) =>
      setSelectedIds(isSelected ? [...mergeIds, id] : mergeIds.filter((other) => other !== id));
    const renderDetails = (onDone: () => void) => (
      <RunForm run={run!} server={server!} draft={getDraft(run!.id)} onDone={() => refresh().then(onDone)} />
    );
    return (
      <EntryRow
        key={`${entry.origin} ${id}`}
        entry={entry}
        startOpening={startOpening}
        onError={setEditError}
        selection={run && actions?.mergeRuns && { isSelected: mergeIds.includes(id), onChange: setSelected }}
        renderDetails={run && renderDetails}
      />
    );
  };
  const renderTimelines = (entries: ListEntry[]) =>
    server &&
    actions &&
    Array.from(
      Map.groupBy(
        entries.flatMap(({ run }) => run ?? []).sort((a, b) => compareNatural(a.vehicle, b.vehicle)),
        ({ vehicle }) => vehicle,
      ),
      ([vehicle, runs]) => (
        <DayTimeline
          key={vehicle}
          server={server}
          runs={runs}
          onOpenRun={(run) => startOpening(actions.toEntry(run).open)}
          onOpenRange={(range) => startOpening((control) => actions.openRange(range, vehicle, control))}
        />
      ),
    );

  return (
    <div className="form">
      <div className="history-top">
        <div className="row">
          <input
            className="input history-search"
            type="search"
            aria-label="Search"
            placeholder="Search names, drivers and notes"
            maxLength={200}
            value={search}
            onChange={({ target }) => setSearch(target.value)}
          />
          {mergeIds.length > 0 && (
            <button
              type="button"
              className="button primary"
              disabled={mergeIds.length < 2}
              onClick={() => actions?.mergeRuns?.(mergeIds).then(() => setSelectedIds([]), setEditError)}
            >
              {mergeIds.length < 2 ? 'Select another run to merge' : `Merge ${mergeIds.length} runs`}
            </button>
          )}
          {actions?.startRun && liveVehicle && (
            <button
              type="button"
              className="button"
              onClick={() => actions.startRun?.(liveVehicle).catch(setEditError)}
            >
              New run of {liveVehicle}
            </button>
          )}
          {actions && (
            <button
              type="button"
              className="button"
              aria-expanded={isRangeShown}
              onClick={() => setRangeShown(!isRangeShown)}
            >
              Choose a range
            </button>
          )}
          <Slot name="openFileActions" />
        </div>
        {isRangeShown && actions && (
          <RangeForm
            initialRange={{ fromUs: nowUs - DEFAULT_RANGE_US, toUs: nowUs }}
            onOpen={(range) => startOpening((control) => actions.openRange(range, undefined, control))}
          />
        )}
        {[error, editError].map(
          (text) =>
            text && (
              <p key={text} className="error" role="alert">
                {text}
              </p>
            ),
        )}
        <JobStatus job={job} label="Progress" />
      </div>
      {Array.from(groupByDay(rows), ([day, entries]) => (
        <section key={day} className="history-day" aria-label={day}>
          <h3>{day}</h3>
          {renderTimelines(entries)}
          <ul>{entries.map(renderEntry)}</ul>
        </section>
      ))}
      {showMoreButton}
      {rows.length === 0 && (
        <p className="empty">
          {server && !list && !error
            ? 'Loading runs…'
            : search
              ? `Nothing matches “${search}”.`
              : 'No runs or recordings yet. One starts when samples arrive.'}
        </p>
      )}
      {list && list.totalCount > list.runs.length && (
        <p className="hint">
          The newest {list.runs.length} of {list.totalCount} runs are listed. Search to find the others.
        </p>
      )}
      <p className="hint">{server ? describeStorage(server) : hint}</p>
      <Slot name="sessionList" job={job} onEntries={handleEntries} />
    </div>
  );
}

export default function HistoryDialog() {
  return (
    <Modal title="Runs and logs" isWide onClose={useDialogs().close}>
      <HistoryList />
    </Modal>
  );
}
