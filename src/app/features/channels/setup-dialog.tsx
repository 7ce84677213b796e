import { useId, useState } from 'react';
import { useStore } from 'zustand';
import { formatSetupCall } from '../../../analysis/expression/completion';
import { parseSetupNotes } from '../../../analysis/setup/parse-notes';
import type { RunSetup } from '../../../analysis/setup/run-setups';
import { RUN_TEXT_LIMITS } from '../../../protocol/history';
import { useSetup } from '../../analysis-runner/setup/use-setup';
import type { SessionSetup } from '../../session/analysis';
import { useActiveSession } from '../../session/session-manager';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { useUnsavedWork } from '../../ui/dialog-guard';
import { useDialogs } from '../../ui/dialog-store';
import { formatDateTime } from '../../ui/format';
import { useJob } from '../../ui/job';
import { Modal } from '../../ui/modal';
import './channels.css';

const STORAGE_TEXTS = { relay: 'The relay stores them with the run.', browser: 'This browser stores them.' };

/** Shows how each entry of `notes` is read. */
function ConstantList({ notes }: { notes: string }) {
  const { entries } = parseSetupNotes(notes);
  if (entries.length === 0) return null;
  return (
    <dl className="setup-constants" aria-label="Constants">
      {entries.map((entry) => (
        <div key={entry.key}>
          <dt>{formatSetupCall(entry)}</dt>
          <dd className={entry.problem ? 'hint' : undefined}>
            {entry.problem ? `“${entry.text}” ${entry.problem}` : entry.value}
          </dd>
        </div>
      ))}
    </dl>
  );
}

interface SetupFormProps {
  vehicle: string;
  /** The vehicle's runs, oldest first. */
  runs: readonly RunSetup[];
  setup: SessionSetup;
}

function SetupForm({ vehicle, runs, setup: { storage, saveNotes } }: SetupFormProps) {
  const id = useId();
  const dialogs = useDialogs();
  const job = useJob();
  const { source, view } = useActiveSession();
  // The run does not change while its notes are being typed.
  const [run] = useState(() => {
    const atUs = source.isLive ? Number.POSITIVE_INFINITY : (view.getState().cursorUs ?? view.getSpan().toUs);
    return runs.findLast(({ fromUs }) => fromUs <= atUs) ?? runs[0];
  });
  const savedNotes = run?.notes ?? '';
  const [notes, setNotes] = useState(savedNotes);
  const earlierNotes = runs.findLast((other) => other.notes !== '' && run && other.fromUs < run.fromUs)?.notes;
  useUnsavedWork(notes === savedNotes ? undefined : 'The set-up notes have not been saved.');
  const saveTo = (targetRun: RunSetup | undefined) =>
    job.start(async () => {
      await saveNotes?.(vehicle, notes, targetRun);
      dialogs.close();
    });
  const isBusy = job.progress !== undefined;
  return (
    <div className="form">
      <div className="field">
        <label htmlFor={id}>
          Set-up notes of {vehicle}
          {run && run.fromUs > 0 && `, from ${formatDateTime(run.fromUs)}`}
        </label>
        <textarea
          id={id}
          className="input setup-notes"
          rows={8}
          placeholder={'Front wing: 12°\nTyre pressure FL: 1.4 bar'}
          maxLength={RUN_TEXT_LIMITS.setupNotes}
          readOnly={!saveNotes}
          value={notes}
          onChange={({ target }) => setNotes(target.value)}
        />
        <p className="hint">
          Math channels and alarm rules can use each name that has a number.{' '}
          {saveNotes ? STORAGE_TEXTS[storage!] : 'This screen may only read them.'}
        </p>
      </div>
      <ConstantList notes={notes} />
      {job.error && (
        <p className="error" role="alert">
          The notes were not saved: {job.error}.
        </p>
      )}
      {saveNotes && (
        <div className="row actions">
          {notes === '' && earlierNotes && (
            <button type="button" className="button" onClick={() => setNotes(earlierNotes)}>
              Copy the previous notes
            </button>
          )}
          {source.isLive && run && (
            <button type="button" className="button" disabled={isBusy} onClick={() => saveTo(undefined)}>
              Save as a new run
            </button>
          )}
          <button type="button" className="button primary" disabled={isBusy} onClick={() => saveTo(run)}>
            {run ? 'Save for this run' : 'Save'}
          </button>
        </div>
      )}
    </div>
  );
}

export default function SetupDialog() {
  const dialogs = useDialogs();
  const setup = useSetup();
  const vehicle = useStore(useActiveSession().vehicleSelection, getSelectedVehicle);
  const runs = setup.runs?.filter((run) => run.vehicle === vehicle);
  return (
    <Modal title="Run set-up" onClose={dialogs.close}>
      {setup.error && <p className="warning">The notes did not load from the relay: {setup.error}. Trying again.</p>}
      {vehicle && runs ? (
        <SetupForm vehicle={vehicle} runs={runs} setup={setup} />
      ) : (
        <p className="hint">{vehicle ? 'Waiting for the server' : 'Follow a car or open a log first.'}</p>
      )}
    </Modal>
  );
}
