import type { Span } from '../time/span';
import { createEmptyRange } from './extremes';
import { isGapBefore, isValidAt } from './sample-interval';
import type { Series } from './series';

/** Statistics of the finite samples in a span. They are NaN when `count` is 0. */
export interface SeriesStatistics {
  count: number;
  min: number;
  max: number;
  mean: number;
  /** The population standard deviation. */
  standardDeviation: number;
  /** Whether the signal is missing for any part of the span. */
  hasGap: boolean;
}

export function computeStatistics(series: Series, span: Span): SeriesStatistics {
  const fromIndex = series.findIndexAtOrAfter(span.fromUs);
  const toIndex = series.findIndexAtOrAfter(span.toUs);
  const initialIndex = series.findIndexAtOrBefore(span.fromUs);
  let hasGap =
    initialIndex < 0 ||
    !isValidAt(series, initialIndex, span.fromUs) ||
    !isValidAt(series, Math.max(initialIndex, toIndex - 1), span.toUs);
  let count = 0;
  let mean = 0;
  let sumOfSquares = 0;
  for (let index = fromIndex; index < toIndex; index++) {
    const value = series.values[index]!;
    hasGap ||= !Number.isFinite(value) || (index > initialIndex && isGapBefore(series, index));
    if (!Number.isFinite(value)) continue;
    // Welford's algorithm stays accurate when the variance is small relative to the mean.
    const delta = value - mean;
    mean += delta / ++count;
    sumOfSquares += delta * (value - mean);
  }
  if (count === 0)
    return { count, min: Number.NaN, max: Number.NaN, mean: Number.NaN, standardDeviation: Number.NaN, hasGap };
  const range = createEmptyRange();
  series.extendValueRange(range, fromIndex, toIndex);
  return { count, ...range, mean, standardDeviation: Math.sqrt(sumOfSquares / count), hasGap };
}
