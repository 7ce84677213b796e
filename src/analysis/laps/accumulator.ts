/** Resumable accumulation of a signal's statistics over a lap. */

import { getHoldDurationUs, isGapBefore } from '../../series/sample-interval';
import type { Series } from '../../series/series';
import { findLastEndUs, type Span } from '../../time/span';
import { SECOND_US } from '../../time/units';
import { shouldInterpolateGap } from '../channels/integral';
import type { LapStatistic } from '../definitions';
import { isEstimate } from '../incremental/derived-series';
import { MAX_TIME_US, MIN_TIME_US } from '../incremental/spans';
import type { LapAccumulator } from '../snapshot';

const EMPTY_ACCUMULATOR: LapAccumulator = {
  count: 0,
  min: Number.POSITIVE_INFINITY,
  max: Number.NEGATIVE_INFINITY,
  sum: 0,
  change: 0,
  integral: 0,
  hasGap: false,
  isEstimate: false,
};

/**
 * Returns `initial` extended by the samples after its last one and before `untilUs`. An interval between two samples
 * that crosses a lap boundary is split between the laps, so that their changes and integrals sum to the session's.
 */
export function accumulateLap(
  series: Series,
  lap: Span,
  missingSpans: readonly Span[],
  initial = EMPTY_ACCUMULATOR,
  untilUs = MAX_TIME_US,
): LapAccumulator {
  const { timeUs, values, segmentIds } = series;
  const accumulator = { ...initial };
  let { atUs: lastUs = MIN_TIME_US, value: lastValue = 0, segmentId: lastSegmentId } = initial.last ?? {};
  let lastIndex = -1;
  const firstIndex = initial.last
    ? series.findIndexAtOrBefore(lastUs) + 1
    : Math.max(0, Math.min(series.findIndexAtOrBefore(lap.fromUs), series.findIndexAtOrAfter(lap.fromUs)));
  for (let index = firstIndex; index < series.length && lastUs < lap.toUs && timeUs[index]! < untilUs; index++) {
    const atUs = timeUs[index]!;
    const value = values[index]!;
    if (!Number.isFinite(value)) continue;
    if (atUs >= lap.fromUs && atUs < lap.toUs) {
      accumulator.count++;
      accumulator.sum += value;
      accumulator.min = Math.min(accumulator.min, value);
      accumulator.max = Math.max(accumulator.max, value);
      accumulator.isEstimate ||= isEstimate(series, index);
    }
    if (lastUs === MIN_TIME_US) accumulator.hasGap ||= atUs > lap.fromUs && lap.fromUs > MIN_TIME_US;
    else {
      const stepUs = atUs - lastUs;
      const fromFraction = lastUs >= lap.fromUs ? 0 : (lap.fromUs - lastUs) / stepUs;
      const toFraction = Math.min(1, (lap.toUs - lastUs) / stepUs);
      const isRestart = (lastSegmentId ?? segmentIds[index]) !== segmentIds[index];
      const isLost =
        missingSpans.length > 0 && findLastEndUs(missingSpans, Math.min(atUs, lap.toUs)) > Math.max(lastUs, lap.fromUs);
      const isContiguous =
        lastIndex < 0
          ? atUs <= initial.last!.expiryUs && !isRestart
          : lastIndex === index - 1 && !isGapBefore(series, index);
      accumulator.hasGap ||= isLost || !isContiguous;
      if (!isRestart) accumulator.change += (value - lastValue) * (toFraction - fromFraction);
      if (isContiguous || shouldInterpolateGap(stepUs, isLost, isRestart)) {
        accumulator.integral +=
          ((lastValue + ((value - lastValue) * (fromFraction + toFraction)) / 2) *
            (toFraction - fromFraction) *
            stepUs) /
          SECOND_US;
      }
    }
    lastUs = atUs;
    lastValue = value;
    lastSegmentId = segmentIds[index];
    lastIndex = index;
  }
  if (lastIndex >= 0)
    accumulator.last = {
      atUs: lastUs,
      value: lastValue,
      segmentId: lastSegmentId,
      expiryUs: lastUs + getHoldDurationUs(series, lastIndex),
    };
  return accumulator;
}

/** Whether the signal is missing for any part of the lap before `untilUs`. */
export function isIncomplete(accumulator: LapAccumulator, untilUs: number): boolean {
  return accumulator.hasGap || (accumulator.last?.expiryUs ?? MIN_TIME_US) < untilUs;
}

export function computeStatistic(
  accumulator: LapAccumulator | undefined,
  statistic: LapStatistic['statistic'],
): number {
  if (!accumulator?.count) return Number.NaN;
  return statistic === 'mean' ? accumulator.sum / accumulator.count : accumulator[statistic];
}
