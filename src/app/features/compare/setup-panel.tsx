import { useEffect, useEffectEvent, useRef } from 'react';
import { useStore } from 'zustand';
import type { Session } from '../../session/session';
import { useSessions } from '../../session/session-manager';
import { useDialogs } from '../../ui/dialog-store';
import { JobStatus, useJob } from '../../ui/job';
import { useWorkspace } from '../../workspace/workspace';
import { compareDemoRun } from './demo-run';
import { ComparisonDialog } from './lazy-dialog';
import { SetupTable } from './setup-table';
import { useRunRows } from './use-comparison';

/** In the demo, compares an earlier run with the live car for as long as the component is mounted. */
function useDemoRun() {
  const sessions = useSessions();
  const workspace = useWorkspace();
  const job = useJob();
  const demoRun = useRef<Session>(undefined);
  const isDemo = useStore(sessions.live.telemetry, ({ descriptions }) =>
    descriptions.values().some(({ layout }) => layout === 'demo'),
  );
  const addRun = () =>
    job.start(({ signal }) =>
      compareDemoRun({ sessions, workspace }, signal, (session) => {
        demoRun.current = session;
      }),
    );
  const addRunIfAlone = useEffectEvent(() => {
    if (sessions.listShown().every((session) => session === sessions.live)) addRun();
  });
  useEffect(() => {
    if (!isDemo) return;
    addRunIfAlone();
    return () => {
      if (demoRun.current && demoRun.current !== sessions.active.getState()) sessions.close(demoRun.current);
    };
  }, [isDemo, sessions]);
  return { job, addRun: isDemo ? addRun : undefined };
}

export default function SetupPanel() {
  const dialogs = useDialogs();
  const rows = useRunRows();
  const { job, addRun } = useDemoRun();
  if (rows.length > 1) return <SetupTable rows={rows} />;
  if (job.progress !== undefined) return <p className="empty">Loading the earlier run…</p>;
  return (
    <div className="empty">
      Add a run to see how its set-up differs.
      <JobStatus job={job} label="Progress" />
      <button type="button" className="button" onClick={addRun ?? (() => dialogs.open(<ComparisonDialog />))}>
        {addRun ? 'Compare with the earlier run' : 'Compare runs'}
      </button>
    </div>
  );
}
