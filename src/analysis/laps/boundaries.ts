import { MS_US } from '../../time/units';
import type { LapCrossing } from '../snapshot';

/** About one day of 45 s laps. */
export const MAX_LAPS = 2_000;

/** Two windows' times for one crossing differ by less than this, and no lap is as short. */
const LAP_START_TOLERANCE_US = 250 * MS_US;

export const isSameLapStart = (firstUs: number, secondUs: number) =>
  Math.abs(firstUs - secondUs) < LAP_START_TOLERANCE_US;

export const isExactCrossing = (crossing: LapCrossing) => crossing.earliestUs === crossing.atUs;

/**
 * Returns the crossings that separate laps, with their lap numbers. `retained` come from evicted samples or a snapshot,
 * and `detected` from the stored samples. A crossing may be in both.
 */
export function computeLapBoundaries(
  retained: readonly LapCrossing[],
  detected: readonly LapCrossing[],
  minimumLapUs: number,
): LapCrossing[] {
  const exact = detected.filter(isExactCrossing);
  const isSuperseded = (candidate: LapCrossing) =>
    !isExactCrossing(candidate) &&
    exact.some(({ atUs }) => atUs >= candidate.earliestUs && atUs < candidate.atUs + minimumLapUs);
  const boundaries: LapCrossing[] = [];
  for (const crossing of [...retained.filter((crossing) => !isSuperseded(crossing)), ...detected].sort(
    (a, b) => a.atUs - b.atUs,
  )) {
    const last = boundaries.at(-1);
    // A counter that drops and returns to its previous value does not start a lap.
    const isDip = crossing.step > 1 && crossing.counter === last?.counter;
    if (last && (crossing.atUs - last.atUs < minimumLapUs || isDip)) continue;
    const lastNumber = last?.number ?? 0;
    const number =
      crossing.counter > lastNumber ? crossing.counter : Math.max(crossing.number, lastNumber + crossing.step);
    boundaries.push(number === crossing.number ? crossing : { ...crossing, number });
  }
  return boundaries.slice(-MAX_LAPS);
}
