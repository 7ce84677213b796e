import { type FormEvent, useId, useState } from 'react';
import type { RelayHistoryClient } from '../../../client/servers/relay/history-client';
import {
  describeImport,
  type ImportResult,
  importLog,
  StartTimeRequiredError,
} from '../../../client/servers/relay/import-log';
import { MS_US } from '../../../time/units';
import type { Session } from '../../session/session';
import { useSessions } from '../../session/session-manager';
import type { LogSource } from '../../sources/log/log-source';
import { useDialogs } from '../../ui/dialog-store';
import { SelectField, TextField } from '../../ui/fields';
import { formatDateTime } from '../../ui/format';
import { JobStatus, useJob } from '../../ui/job';
import { Modal } from '../../ui/modal';
import { useWorkspace } from '../../workspace/workspace';
import { explainFailure } from './explain-failure';
import type { HistoryServer } from './history-server';
import { openRun } from './open-history';

interface ImportDialogProps {
  session: Session<LogSource>;
  server: HistoryServer;
  client: RelayHistoryClient;
}

function ImportSummary({ result, server }: { result: ImportResult; server: HistoryServer }) {
  const dialogs = useDialogs();
  const sessions = useSessions();
  const workspace = useWorkspace();
  const job = useJob();
  const [run] = result.runs;
  const handleOpen = (id: string) =>
    job.start(async ({ signal }) => {
      await openRun({ sessions, workspace, server }, id, signal).catch(explainFailure('The run could not be opened'));
      dialogs.close();
    });
  return (
    <div className="form">
      <p role="status">
        {describeImport(result)} It starts at {formatDateTime(result.fromUs)}.
      </p>
      <JobStatus job={job} label="Opening the run" />
      <div className="row actions">
        <button type="button" className="button" onClick={dialogs.close}>
          Stay on the log
        </button>
        {run && (
          <button type="button" className="button primary" onClick={() => handleOpen(run.id)}>
            Open the run
          </button>
        )}
      </div>
    </div>
  );
}

/** Imports the opened log into the relay's history, and asks for its start time if that cannot be determined. */
export default function ImportDialog({ session, server, client }: ImportDialogProps) {
  const listId = useId();
  const dialogs = useDialogs();
  const job = useJob();
  const { vehicles, descriptions } = session.telemetry.getState();
  const logIds = [...vehicles.keys()];
  const relayIds = server.getVehicleRanges().map(({ id }) => id);
  const [logId, setLogId] = useState(logIds[0]!);
  const [typedVehicle, setTypedVehicle] = useState<string>();
  const defaultVehicle = relayIds.length === 0 || relayIds.includes(logId) ? logId : '';
  const vehicle = typedVehicle ?? (defaultVehicle || (relayIds.length === 1 ? relayIds[0]! : ''));
  const [startText, setStartText] = useState('');
  const [startReason, setStartReason] = useState<string>();
  const [result, setResult] = useState<ImportResult>();

  const handleVehicleChange = (id: string) => {
    setTypedVehicle(id);
    // The log may match this car's samples.
    setStartReason(undefined);
  };
  const handleSubmit = (event: FormEvent) => {
    event.preventDefault();
    const log = {
      vehicle: vehicle.trim(),
      signals: Array.from(vehicles.get(logId)!.signals, ([name, series]) => ({ name, ...series.slice() })).filter(
        ({ values }) => values.length > 0,
      ),
      description: descriptions.get(logId),
      fileName: session.source.name,
      details: session.source.details,
      startUs: startText ? new Date(startText).getTime() * MS_US : undefined,
    };
    job.start(async (control) => {
      try {
        setResult(await importLog(client, log, control));
      } catch (error) {
        if (error instanceof StartTimeRequiredError) setStartReason(error.message);
        else explainFailure('The import did not finish')(error);
      }
    });
  };
  return (
    <Modal title={`Import ${session.source.name}`} onClose={dialogs.close}>
      {result ? (
        <ImportSummary result={result} server={server} />
      ) : (
        <form className="form" aria-label="Import" onSubmit={handleSubmit}>
          <p className="hint">
            The log is sent to the relay and becomes a run. Samples that the relay already has are not added again.
          </p>
          {logIds.length > 1 && (
            <SelectField
              label="Car in the log"
              value={logId}
              options={logIds.map((id) => [id, id])}
              onChange={setLogId}
            />
          )}
          <TextField label="Car on the relay" required list={listId} value={vehicle} onChange={handleVehicleChange} />
          <datalist id={listId}>
            {relayIds.map((id) => (
              <option key={id} value={id} />
            ))}
          </datalist>
          <TextField
            label="Time of the first sample"
            type="datetime-local"
            step={1}
            required={startReason !== undefined}
            hint="Optional. Without it, the log is placed by the relay's own samples, or by its date."
            error={startReason && `${startReason} Enter its start time.`}
            value={startText}
            onChange={setStartText}
          />
          <JobStatus job={job} label="Import progress" />
          <div className="row actions">
            <button type="submit" className="button primary" disabled={job.progress !== undefined}>
              Import
            </button>
          </div>
        </form>
      )}
    </Modal>
  );
}
