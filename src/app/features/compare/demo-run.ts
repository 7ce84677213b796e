import { HOUR_US } from '../../../time/units';
import type { Session } from '../../session/session';
import type { SessionManager } from '../../session/session-manager';
import { createLogSession, showLog } from '../../sources/log/show-log';
import { runInWorker } from '../../ui/run-in-worker';
import type { Workspace } from '../../workspace/workspace';
import type { SimulateEarlierRun } from './demo-worker';

const VEHICLE_ID = 'pw01';

/** Simulates the demo's earlier run, and compares it with the main session, lap against lap. */
export async function compareDemoRun(
  services: { sessions: SessionManager; workspace: Workspace },
  signal: AbortSignal,
  onCreated: (session: Session) => void,
): Promise<void> {
  const { sessions } = services;
  const worker = new Worker(new URL('./demo-worker.ts', import.meta.url), { type: 'module' });
  const { description, setupNotes, signals } = await runInWorker<SimulateEarlierRun, ReturnType<SimulateEarlierRun>>(
    worker,
    signal,
    (simulate) => simulate(Math.round(sessions.live.source.nowUs() - HOUR_US)),
  );
  const session = createLogSession(sessions, 'Earlier run', [
    { kind: 'understood', text: 'A simulated run of the demo.' },
  ]);
  session.source.details = { setupNotes };
  session.merge({
    vehicle: VEHICLE_ID,
    clock: { offsetUs: 0, segments: [] },
    signals: signals.map(({ name, ...columns }) => ({
      name,
      columns: { ...columns, segmentIds: new Uint16Array(columns.timeUs.length) },
    })),
    transfersOwnership: true,
  });
  onCreated(session);
  await showLog(
    services,
    session,
    { descriptions: new Map([[VEHICLE_ID, description]]), coverage: [], persistedState: {} },
    signal,
    'compare',
  );
  sessions.updateRun(session, { alignment: 'best lap' });
}
