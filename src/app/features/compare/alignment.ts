import type { Lap } from '../../../analysis/results';
import { intersectSpans, shiftSpan } from '../../../time/span';
import type { Session } from '../../session/session';
import type { Alignment, ComparedRun } from '../../session/session-manager';
import { getSelectedVehicle } from '../../session/vehicle-selection';

export function getRunVehicleId({ vehicleSelection }: Session): string {
  return getSelectedVehicle(vehicleSelection.getState()) ?? '';
}

/** Returns the start of a lap on the session's axis. A live main run uses its current lap in place of its best. */
function findLapStartUs(session: Session, alignment: Alignment, isMain: boolean): number | undefined {
  const results = session.analysis.getState().results.get(getRunVehicleId(session));
  if (!results) return undefined;
  const { analysis, vehicle } = results;
  const laps = [...analysis.getFinishedLaps(), analysis.getCurrentLap()].filter((lap): lap is Lap =>
    Boolean(lap?.number),
  );
  const { isLive } = session.source;
  // While the view is paused, a new lap must not move the overlay.
  const untilUs = (session.view.getState().pausedSpan?.toUs ?? Number.POSITIVE_INFINITY) - vehicle.clock.offsetUs;
  const lap =
    alignment === 'first lap'
      ? laps[0]
      : isMain && isLive
        ? laps.findLast(({ startUs }) => startUs < untilUs)
        : laps.find(({ isBest }) => isBest);
  return lap && lap.startUs + vehicle.clock.offsetUs;
}

/**
 * Returns where `session`, shifted by `shiftUs`, ends on the axis of `main`. It is undefined if the two do not overlap,
 * as clock times of different days would give an axis that is nearly all empty.
 */
export function findOverlayEndUs(main: Session, session: Session, shiftUs: number): number | undefined {
  const span = shiftSpan(session.source.getAvailableRange(), shiftUs);
  return intersectSpans(span, main.source.getAvailableRange()) && span.toUs;
}

export interface RunShift {
  /** Added to a time of the compared run, it gives that on the main run's axis. */
  shiftUs: number;
  /** Whether the starts are aligned instead, because either run lacks the lap that the alignment needs. */
  lacksLap: boolean;
}

/** `liveStartUs` stands for the start of the live session, which has none. */
export function computeRunShift(
  main: Session,
  { session, alignment, offsetUs }: ComparedRun,
  liveStartUs: number,
): RunShift {
  if (alignment === 'clock') return { shiftUs: offsetUs, lacksLap: false };
  const getStartUs = ({ source }: Session) =>
    source.isLive || source.continuesLive ? liveStartUs : source.getAvailableRange().fromUs;
  const startShiftUs = getStartUs(main) - getStartUs(session) + offsetUs;
  if (alignment === 'start') return { shiftUs: startShiftUs, lacksLap: false };
  const [mainUs, runUs] = [findLapStartUs(main, alignment, true), findLapStartUs(session, alignment, false)];
  return mainUs === undefined || runUs === undefined
    ? { shiftUs: startShiftUs, lacksLap: true }
    : { shiftUs: Math.round(mainUs - runUs) + offsetUs, lacksLap: false };
}
