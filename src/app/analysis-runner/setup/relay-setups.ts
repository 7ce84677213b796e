/** The set-up notes of a relay's runs. */
import { toRunSetups } from '../../../analysis/setup/run-setups';
import type { RelayHistoryClient } from '../../../client/servers/relay/history-client';
import type { HistoryStatus } from '../../../protocol/history';
import { HOUR_US } from '../../../time/units';
import { isEqual } from '../../../util/equality';
import { getErrorMessage } from '../../../util/errors';
import type { SessionSetup } from '../../session/analysis';
import type { Session } from '../../session/session';
import type { TeamClient } from '../../storage/team-client';

/** A run that starts after a silence is announced by no event. */
const POLL_INTERVAL_MS = 5_000;
const LIVE_LOOKBACK_US = 12 * HOUR_US;

/** Keeps the session's set-up equal to the relay's until the session closes. */
export function syncRelaySetups(
  { source, analysis, closeSignal }: Session,
  live: Session,
  client: RelayHistoryClient,
  status: HistoryStatus,
  team: TeamClient | undefined,
): void {
  let requestCount = 0;
  let appliedRequestNumber = 0;
  const refreshSetups = async () => {
    const requestNumber = ++requestCount;
    const query = source.isLive
      ? { fromUs: (source.nowUs() || status.nowUs) - LIVE_LOOKBACK_US }
      : source.getAvailableRange();
    const change = await client.fetchRuns(query, closeSignal).then(
      ({ runs }) => ({ runs: toRunSetups(runs), error: undefined }),
      (error: unknown) => ({ error: getErrorMessage(error) }),
    );
    if (requestNumber < appliedRequestNumber) return;
    appliedRequestNumber = requestNumber;
    const previous = analysis.getState().setup;
    const setup = { ...previous, ...change, storage: 'relay' as const, saveNotes };
    if (!isEqual(setup, previous)) analysis.setState({ setup });
  };
  const saveNotes: SessionSetup['saveNotes'] = status.canWrite
    ? async (vehicle, setupNotes, run) => {
        const { saveRunNotes = client.updateRun.bind(client) } = live.analysis.getState();
        await (run?.runId
          ? saveRunNotes(run.runId, { setupNotes, previous: { setupNotes: run.notes } })
          : client.startRun(vehicle, { setupNotes }));
        await refreshSetups();
      }
    : undefined;
  const timer = setInterval(refreshSetups, POLL_INTERVAL_MS);
  const unsubscribe = team?.getDocument('run-revision').subscribe(() => void refreshSetups());
  closeSignal.addEventListener('abort', () => {
    clearInterval(timer);
    unsubscribe?.();
  });
  void refreshSetups();
}
