import { proxy } from 'comlink';
import { type FormEvent, useEffect, useEffectEvent, useState } from 'react';
import type { Ambiguity, ParseOverrides } from '../../../logs/types';
import { type OpenMode, useSessions } from '../../session/session-manager';
import { useDialogs } from '../../ui/dialog-store';
import { formatBytes } from '../../ui/format';
import { JobStatus, useJob } from '../../ui/job';
import { Modal } from '../../ui/modal';
import { runInWorker } from '../../ui/run-in-worker';
import { createYielder } from '../../ui/yield';
import { useWorkspace } from '../../workspace/workspace';
import './log.css';
import { Slot } from '../../extension-api/slot';
import { createLogSession, showLog } from '../../sources/log/show-log';
import type { LogReadResult, MissingFile, ReadLogFile } from '../../sources/log/worker';
import { assertSessionSlot } from '../../sources/shared/sample-budgets';
import LogDiagnosticsDialog from './diagnostics-dialog';
import { MissingFilePrompt } from './missing-file-prompt';
import { getLogId, useOpenedLogs } from './opened-logs';

interface ReadRequest {
  companionFiles: readonly File[];
  overrides: ParseOverrides;
}

function AmbiguityForm({ ambiguity, onAnswer }: { ambiguity: Ambiguity; onAnswer(value: string): void }) {
  const handleSubmit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    onAnswer(String(new FormData(event.currentTarget).get('answer')));
  };
  return (
    <form className="form" onSubmit={handleSubmit}>
      <fieldset className="log-ambiguity">
        <legend>{ambiguity.cause}</legend>
        {ambiguity.choices.map(({ value, label }) => (
          <label key={value} className="check">
            <input type="radio" name="answer" value={value} required />
            <strong>{value}</strong> {label !== value && label}
          </label>
        ))}
      </fieldset>
      <div className="row actions">
        <button type="submit" className="button primary">
          Read it that way
        </button>
      </div>
    </form>
  );
}

interface OpenLogDialogProps {
  file: File;
  companionFiles: readonly File[];
  mode?: OpenMode | undefined;
  /** Logs to add to the comparison afterwards. */
  nextFiles?: readonly File[];
}

/** Parses `file` in a worker, asks the user about anything ambiguous, and shows the log. */
export default function OpenLogDialog({ file, companionFiles, mode, nextFiles = [] }: OpenLogDialogProps) {
  const dialogs = useDialogs();
  const workspace = useWorkspace();
  const sessions = useSessions();
  const openedLogs = useOpenedLogs();
  const job = useJob();
  const [prompt, setPrompt] = useState<ReadRequest & { ambiguity?: Ambiguity; missingFile?: MissingFile }>();

  const openFile = (request: ReadRequest) => {
    setPrompt(undefined);
    job.start(async ({ signal, onProgress }) => {
      if (mode === 'compare') assertSessionSlot(sessions.listShown().length);
      const worker = new Worker(new URL('../../sources/log/worker.ts', import.meta.url), { type: 'module' });
      const result = await runInWorker<ReadLogFile, LogReadResult>(worker, signal, (readFile) =>
        readFile(file, request.companionFiles, request.overrides, proxy(onProgress)),
      );
      if (!('log' in result)) return setPrompt({ ...request, ...result });
      const session = createLogSession(sessions, file.name, result.log.diagnostics);
      session.source.details = result.log.details;
      const yieldIfDue = createYielder(signal);
      for (const batch of result.log.batches) {
        for (const signalColumns of batch.signals) {
          session.merge({ ...batch, signals: [signalColumns] });
          await yieldIfDue();
        }
      }
      await showLog({ sessions, workspace }, session, result.log, signal, mode);
      const log = {
        ...session.source.span,
        file,
        companionFiles: request.companionFiles,
        vehicles: session.vehicleSelection.getState().vehicles,
      };
      openedLogs.setState((logs) => new Map(logs).set(getLogId(file), log), true);
      const [nextFile, ...laterFiles] = nextFiles;
      dialogs.open(
        nextFile ? (
          <OpenLogDialog file={nextFile} companionFiles={companionFiles} mode="compare" nextFiles={laterFiles} />
        ) : (
          <LogDiagnosticsDialog source={session.source} />
        ),
      );
    });
  };
  const startReading = useEffectEvent((_file: File) => openFile({ companionFiles, overrides: {} }));
  useEffect(() => startReading(file), [file]);

  return (
    <Modal title={`Opening ${file.name}`} onClose={dialogs.close}>
      <div className="form">
        {job.progress !== undefined && (
          <p className="hint">Reading {formatBytes(file.size)}. It stays on this computer.</p>
        )}
        <JobStatus job={job} label="Reading progress" onCancel={dialogs.close} />
        {job.error !== undefined && nextFiles.length > 0 && (
          <p className="hint">Also not opened: {nextFiles.map(({ name }) => name).join(', ')}.</p>
        )}
        {job.error !== undefined && (
          <div className="row actions">
            <Slot name="openFileActions" mode={mode} />
          </div>
        )}
        {prompt?.ambiguity && (
          <AmbiguityForm
            ambiguity={prompt.ambiguity}
            onAnswer={(value) =>
              openFile({
                companionFiles: prompt.companionFiles,
                overrides: { ...prompt.overrides, [prompt.ambiguity!.option]: value },
              })
            }
          />
        )}
        {prompt?.missingFile && (
          <MissingFilePrompt
            missingFile={prompt.missingFile}
            onAnswer={(files) => openFile({ companionFiles: files, overrides: prompt.overrides })}
          />
        )}
      </div>
    </Modal>
  );
}
