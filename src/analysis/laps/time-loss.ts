import { getValueAt } from '../../series/sample-interval';
import type { Series } from '../../series/series';
import { SECOND_US } from '../../time/units';

/** The rate is measured over this long on each side of a time, which smooths the noise of the distance signal. */
const HALF_WINDOW_US = SECOND_US;

/**
 * Returns the seconds lost to the reference in each second of driving at `atUs`, from the lap channels `delta` and
 * `lapTime`. It is negative for a gain, and NaN where `delta` has no value.
 */
export function computeTimeLossRate(delta: Series, lapTime: Series, atUs: number): number {
  if (Number.isNaN(getValueAt(delta, atUs))) return Number.NaN;
  const getLapStartUs = (index: number) => delta.timeUs[index]! - getValueAt(lapTime, delta.timeUs[index]!) * SECOND_US;
  const index = delta.findIndexAtOrBefore(atUs);
  const lapStartUs = Math.round(getLapStartUs(index));
  const fromIndex = Math.min(index, delta.findIndexAtOrAfter(Math.max(atUs - HALF_WINDOW_US, lapStartUs)));
  let toIndex = delta.findIndexAtOrBefore(atUs + HALF_WINDOW_US);
  const lastLapStartUs = Math.round(getLapStartUs(toIndex));
  if (lastLapStartUs !== lapStartUs) toIndex = Math.max(index, delta.findIndexAtOrAfter(lastLapStartUs) - 1);
  const lostS = delta.values[toIndex]! - delta.values[fromIndex]!;
  return (lostS * SECOND_US) / (delta.timeUs[toIndex]! - delta.timeUs[fromIndex]!);
}
