import type { VehicleAnalysis } from '../../../analysis';
import type { Lap } from '../../../analysis/results';
import type { LapSpan } from '../../../logs/formats/csv-export/write';
import { ALL_TIME } from '../../../time/span';
import { getPartialLapNumber } from '../../analysis-runner/partial-lap';
import type { Session } from '../../session/session';
import { sleep } from '../../ui/sleep';

const POLL_INTERVAL_MS = 100;

/** Returns the finished laps and the current one, oldest first, numbered as in the lap table. An out lap is 0. */
export function listLaps(analysis: VehicleAnalysis): Lap[] {
  const partialLapNumber = getPartialLapNumber(analysis);
  return [...analysis.getFinishedLaps(), analysis.getCurrentLap()].flatMap((lap) =>
    lap ? { ...lap, number: lap.number || partialLapNumber } : [],
  );
}

/** Returns each vehicle's laps in vehicle time, once the samples that were just loaded have been searched for laps. */
export async function readLapSpans(session: Session, signal: AbortSignal): Promise<Map<string, LapSpan[]>> {
  const getResults = () => [...session.analysis.getState().results.values()];
  do {
    await sleep(POLL_INTERVAL_MS);
    signal.throwIfAborted();
  } while (getResults().some(({ analysis }) => analysis.isDetectingLaps));
  return new Map(
    getResults().map(({ vehicle, analysis }) => [
      vehicle.id,
      listLaps(analysis).map(({ number, startUs, endUs }, index) => ({
        number,
        // An out lap includes the samples before the first one of the lap settings' signals.
        fromUs: number === 0 && index === 0 ? ALL_TIME.fromUs : startUs,
        toUs: endUs ?? ALL_TIME.toUs,
      })),
    ]),
  );
}
