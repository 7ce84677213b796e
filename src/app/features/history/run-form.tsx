import { type FormEvent, useId } from 'react';
import { RUN_TEXT_LIMITS, type Run, type RunTextField } from '../../../protocol/history';
import { TextField } from '../../ui/fields';
import { formatAttribution } from '../../ui/format-author';
import { useJob } from '../../ui/job';
import { explainFailure } from './explain-failure';
import type { HistoryServer } from './history-server';
import './history.css';
import type { RunDraft } from './use-run-drafts';
import { useRunEdits } from './use-run-edits';

const LINE_FIELDS = { name: 'Run name', driver: 'Driver', venue: 'Venue' } as const;
const NOTE_FIELDS = { setupNotes: 'Set-up notes', comment: 'Comment' } as const;

const listFields = (labels: Partial<Record<RunTextField, string>>) =>
  Object.entries(labels) as [RunTextField, string][];

interface RunFormProps {
  run: Run;
  server: HistoryServer;
  draft: RunDraft;
  /** The draft is cleared once the result resolves. */
  onDone(): Promise<void> | void;
}

/** Edits a run's details. It saves only the fields that were changed, and the relay merges them with others' edits. */
export function RunForm({ run, server, draft: { changes = {}, setChanges }, onDone }: RunFormProps) {
  const id = useId();
  const job = useJob();
  const { queue } = useRunEdits();
  const client = server.relay?.status.canWrite ? server.relay.client : undefined;
  const getProps = (field: RunTextField) => ({
    value: changes[field] ?? run[field],
    maxLength: RUN_TEXT_LIMITS[field],
    readOnly: !client,
  });
  const setText = (field: RunTextField, text: string) =>
    setChanges({ ...changes, [field]: text, previous: { [field]: run[field], ...changes.previous } });
  const closeForm = async () => {
    await onDone();
    setChanges(undefined);
  };
  const handleSubmit = (event: FormEvent) => {
    event.preventDefault();
    job.start(async () => {
      if (client) await queue!.saveEdit(client, run.id, changes).catch(explainFailure('The details were not saved'));
      await closeForm();
    });
  };
  return (
    <form className="form" aria-label="Run details" onSubmit={handleSubmit}>
      <div className="row">
        {listFields(LINE_FIELDS).map(([field, label]) => (
          <TextField key={field} label={label} {...getProps(field)} onChange={(text) => setText(field, text)} />
        ))}
      </div>
      <div className="row">
        {listFields(NOTE_FIELDS).map(([field, label]) => (
          <div key={field} className="field run-notes">
            <label htmlFor={id + field}>{label}</label>
            <textarea
              id={id + field}
              className="input"
              rows={4}
              {...getProps(field)}
              onChange={({ target }) => setText(field, target.value)}
            />
          </div>
        ))}
      </div>
      {run.lastEdit && <p className="hint">Last changed by {formatAttribution(run.lastEdit)}</p>}
      {server.relay && !client && <p className="hint">This screen may only read the details.</p>}
      {job.error && (
        <p className="error" role="alert">
          {job.error}
        </p>
      )}
      <div className="row actions">
        <button type="button" className="button" onClick={closeForm}>
          {client ? 'Cancel' : 'Hide details'}
        </button>
        {client && (
          <button type="submit" className="button primary" disabled={job.progress !== undefined}>
            Save
          </button>
        )}
      </div>
    </form>
  );
}
