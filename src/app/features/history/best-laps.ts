/** Laps are timed on the page, so the page tells the relay each run's best lap. */
import type { RelayHistoryClient } from '../../../client/servers/relay/history-client';
import type { Run } from '../../../protocol/history';
import { createErrorLogger } from '../../../util/errors';
import type { AnalysisResults } from '../../session/analysis';
import type { Session } from '../../session/session';

const CHECK_INTERVAL_MS = 1_000;

/** Returns the time of the fastest timed lap that is wholly in `run`. */
function findBestLapUs({ vehicle, analysis }: AnalysisResults, { fromUs, toUs }: Run): number | undefined {
  const { offsetUs } = vehicle.clock;
  const timesUs = analysis
    .getFinishedLaps()
    .filter(({ timeUs, startUs }) => timeUs > 0 && startUs + offsetUs >= fromUs && startUs + offsetUs + timeUs <= toUs)
    .map(({ timeUs }) => Math.round(timeUs));
  return timesUs.length > 0 ? Math.min(...timesUs) : undefined;
}

/** Reports the best lap of an opened run whenever all its laps are timed and it differs from the stored one. */
export function reportRunBestLap(session: Session, client: RelayHistoryClient, run: Run): void {
  const logError = createErrorLogger('report the best lap');
  let reportedUs = run.bestLapUs;
  const timer = setInterval(() => {
    const results = session.analysis.getState().results.get(run.vehicle);
    if (!results || session.source.analysisInputState !== 'complete' || session.analysisRunner?.isBusy(results.vehicle))
      return;
    const bestLapUs = findBestLapUs(results, run);
    if (bestLapUs === undefined || bestLapUs === reportedUs) return;
    reportedUs = bestLapUs;
    client.updateRun(run.id, { bestLapUs }).catch((error: unknown) => {
      reportedUs = undefined;
      logError(error);
    });
  }, CHECK_INTERVAL_MS);
  session.closeSignal.addEventListener('abort', () => clearInterval(timer));
}

/**
 * Returns a function that reports the live session's new laps. It only ever lowers a run's best lap, since the page may
 * not have seen the whole run.
 */
export function createLiveLapReporter(live: Session): (client: RelayHistoryClient) => Promise<void> {
  const reportedRevisions = new Map<string, number>();
  return async (client) => {
    for (const [vehicle, results] of live.analysis.getState().results) {
      const firstLap = results.analysis.getFinishedLaps().find(({ timeUs }) => timeUs > 0);
      if (!firstLap || reportedRevisions.get(vehicle) === results.revisions.laps) continue;
      const { runs } = await client.fetchRuns({ vehicle, fromUs: firstLap.startUs + results.vehicle.clock.offsetUs });
      for (const run of runs) {
        const bestLapUs = findBestLapUs(results, run.isOpen ? { ...run, toUs: Number.POSITIVE_INFINITY } : run);
        if (bestLapUs !== undefined && bestLapUs < (run.bestLapUs ?? Number.POSITIVE_INFINITY))
          await client.updateRun(run.id, { bestLapUs });
      }
      reportedRevisions.set(vehicle, results.revisions.laps);
    }
  };
}
