/**
 * Gap detection from a signal's own sample intervals. Each result depends only on a sample and the
 * {@link INTERVAL_WINDOW_SAMPLES} before it, so it is independent of arrival order.
 */
import type { Series } from './series';

export const INTERVAL_WINDOW_SAMPLES = 24;

/** A shorter pause is jitter at any rate. */
const MIN_HOLD_US = 50_000;
/** How long a signal's first sample is valid, while its rate is unknown. */
const FIRST_SAMPLE_HOLD_US = 2_500_000;
/** A recurring pause up to this long is normal for a bursty sender. A longer one is a gap. */
const MAX_BURST_PAUSE_US = 1_000_000;
/** Three missed samples make a gap, and one or two do not. */
const HOLD_INTERVALS = 3.5;

const intervalBuffer = new Float64Array(INTERVAL_WINDOW_SAMPLES);

/**
 * A lower bound of {@link getHoldDurationUs} from the last two intervals. It avoids the sort for nearly every sample.
 */
function getMinHoldDurationUs({ timeUs, holdDurationsUs }: Series, index: number): number {
  if (holdDurationsUs) return holdDurationsUs[index]!;
  if (index < 2) return MIN_HOLD_US;
  const shorterIntervalUs = Math.min(timeUs[index]! - timeUs[index - 1]!, timeUs[index - 1]! - timeUs[index - 2]!);
  return Math.max(MIN_HOLD_US, 2 * shorterIntervalUs);
}

/** How long the sample at `index` remains the signal's value. After that, the signal has a gap or is stale. */
export function getHoldDurationUs(series: Series, index: number): number {
  if (series.holdDurationsUs) return series.holdDurationsUs[index]!;
  let intervalCount = 0;
  for (let endIndex = index; endIndex > Math.max(0, index - INTERVAL_WINDOW_SAMPLES); endIndex--) {
    const intervalUs = series.timeUs[endIndex]! - series.timeUs[endIndex - 1]!;
    // Samples that share a timestamp do not indicate when the next timestamp is due.
    if (intervalUs > 0) intervalBuffer[intervalCount++] = intervalUs;
  }
  if (intervalCount === 0) return FIRST_SAMPLE_HOLD_US;
  const intervals = intervalBuffer.subarray(0, intervalCount);
  intervals.sort();
  const upperQuartileUs = intervals[Math.floor((intervals.length - 1) * 0.75)]!;
  const burstPauseUs = Math.min(2 * (intervals[intervals.length - 2] ?? 0), MAX_BURST_PAUSE_US);
  return Math.max(getMinHoldDurationUs(series, index), HOLD_INTERVALS * upperQuartileUs, burstPauseUs);
}

/** Whether the sample at `index` is still valid at the later time `timeUs`. */
export function isValidAt(series: Series, index: number, timeUs: number): boolean {
  const ageUs = timeUs - series.timeUs[index]!;
  return ageUs <= getMinHoldDurationUs(series, index) || ageUs <= getHoldDurationUs(series, index);
}

/** Whether a gap, or a step of the car's clock, separates the sample at `index` from the previous one. */
export function isGapBefore(series: Series, index: number): boolean {
  return (
    index === 0 ||
    series.segmentIds[index] !== series.segmentIds[index - 1] ||
    !isValidAt(series, index - 1, series.timeUs[index]!)
  );
}

/** Whether a line connects the sample at `index` to the previous one: both are finite, with no gap between them. */
export function isConnectedToPrevious(series: Series, index: number): boolean {
  const { values, length } = series;
  return (
    index < length &&
    Number.isFinite(values[index - 1]) &&
    Number.isFinite(values[index]) &&
    !isGapBefore(series, index)
  );
}

/** The value of the last sample at or before `timeUs`, or NaN if that sample has expired. */
export function getValueAt(series: Series, timeUs: number): number {
  const index = series.findIndexAtOrBefore(timeUs);
  return index >= 0 && isValidAt(series, index, timeUs) ? series.values[index]! : Number.NaN;
}

/** The sample rate over the 200 samples before `endIndex`, excluding gaps. NaN with fewer than two timestamps. */
export function computeRateHz(series: Series, endIndex = series.length): number {
  let intervalCount = 0;
  let totalUs = 0;
  for (let index = Math.max(1, endIndex - 200); index < endIndex; index++) {
    if (series.length > 4 && isGapBefore(series, index)) continue;
    intervalCount++;
    totalUs += series.timeUs[index]! - series.timeUs[index - 1]!;
  }
  return totalUs > 0 ? (intervalCount / totalUs) * 1e6 : Number.NaN;
}
