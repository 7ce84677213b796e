import { useEffect, useEffectEvent, useState } from 'react';
import { useStore } from 'zustand';
import type { Run } from '../../../protocol/history';
import { useTeamEntries } from '../../storage/use-team';
import { useDialogs } from '../../ui/dialog-store';
import { JobStatus, useJob } from '../../ui/job';
import { Modal } from '../../ui/modal';
import { explainFailure } from './explain-failure';
import type { HistoryServer } from './history-server';
import { useHistory } from './history-store';
import { RunForm } from './run-form';
import { useRunDrafts } from './use-run-drafts';
import { useRunEdits } from './use-run-edits';

function RunEditor({ run, server }: { run: Run; server: HistoryServer }) {
  const getDraft = useRunDrafts();
  return <RunForm run={run} server={server} draft={getDraft(run.id)} onDone={useDialogs().close} />;
}

/** Shows the current details of `initialRun`, or those that it has if the server is unreachable. */
export default function RunDialog({ initialRun }: { initialRun: Run }) {
  const runId = initialRun.id;
  const dialogs = useDialogs();
  const { server } = useStore(useHistory());
  const job = useJob();
  const { applyEdits } = useRunEdits();
  const [run, setRun] = useState<Run>();
  if (job.error && !run) setRun(initialRun);
  const revision = useTeamEntries('run-revision').get('revision');
  const fetchRun = useEffectEvent((id: string, _revision: unknown) =>
    job.start(async ({ signal }) =>
      setRun(await server?.fetchRun(id, signal).catch(explainFailure('The run could not be read'))),
    ),
  );
  useEffect(() => fetchRun(runId, revision), [runId, revision]);
  return (
    <Modal title="Run details" onClose={dialogs.close}>
      {(!run || job.error) && <JobStatus job={job} label="Loading the run" onCancel={dialogs.close} />}
      {run && server && <RunEditor run={applyEdits(run)} server={server} />}
    </Modal>
  );
}
