import { MINUTE_US, SECOND_US } from '../time/units';
import { isValidAt } from './sample-interval';
import type { Series } from './series';

/** A car that has sent nothing for this long counts as silent, unless all its signals are slow. */
export const SILENCE_THRESHOLD_US = 2 * SECOND_US;
/** The threshold for signals whose interval is not known yet. It allows for 0.1 Hz. */
export const UNKNOWN_RATE_THRESHOLD_US = 15 * SECOND_US;
/** A longer time between two samples is taken as a gap, and not as the signal's interval. */
const MAX_INTERVAL_US = 1.5 * MINUTE_US;
/** A signal whose last sample expired at most this long before the vehicle's newest sample was still being sent. */
const ACTIVE_SIGNAL_MARGIN_US = SECOND_US;
/** A signal's interval is the least of this many, so that a gap does not lengthen it. */
const RECENT_INTERVAL_COUNT = 3;

/** How long a car may send nothing before it counts as silent, if its fastest signal has `intervalUs`. */
export function getSilenceThresholdUs(intervalUs: number): number {
  if (!(intervalUs <= MAX_INTERVAL_US)) return UNKNOWN_RATE_THRESHOLD_US;
  return Math.max(SILENCE_THRESHOLD_US, 1.25 * intervalUs + SECOND_US / 2);
}

/** Returns the timestamp of the newest sample in `allSeries`, or -Infinity if there is none. */
export function getNewestSampleUs(allSeries: Iterable<Series>): number {
  let newestUs = Number.NEGATIVE_INFINITY;
  for (const { timeUs, length } of allSeries) if (length > 0) newestUs = Math.max(newestUs, timeUs[length - 1]!);
  return newestUs;
}

/** Returns Infinity if `series` has fewer than two timestamps. */
function getRecentIntervalUs({ timeUs, length }: Series): number {
  let minIntervalUs = Number.POSITIVE_INFINITY;
  for (let index = length - 1, count = 0; index > 0 && count < RECENT_INTERVAL_COUNT; index--) {
    const intervalUs = timeUs[index]! - timeUs[index - 1]!;
    if (intervalUs === 0) continue;
    minIntervalUs = Math.min(minIntervalUs, intervalUs);
    count++;
  }
  return minIntervalUs;
}

/**
 * Whether the next sample of a vehicle with `allSeries` is overdue at `nowUs`. The fastest signal that was still being
 * sent decides, so neither a slow signal nor one that stopped earlier affects the result.
 */
export function isNextSampleOverdue(allSeries: readonly Series[], nowUs: number): boolean {
  const newestUs = getNewestSampleUs(allSeries);
  let minIntervalUs = Number.POSITIVE_INFINITY;
  for (const series of allSeries) {
    if (series.length === 0 || !isValidAt(series, series.length - 1, newestUs - ACTIVE_SIGNAL_MARGIN_US)) continue;
    const intervalUs = getRecentIntervalUs(series);
    const isFast = getSilenceThresholdUs(intervalUs) === SILENCE_THRESHOLD_US;
    if (isFast && !isValidAt(series, series.length - 1, nowUs)) return true;
    minIntervalUs = Math.min(minIntervalUs, intervalUs);
  }
  return Number.isFinite(newestUs) && nowUs - newestUs > getSilenceThresholdUs(minIntervalUs);
}
