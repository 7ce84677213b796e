import type { Series } from '../../series/series';
import type { Span } from '../../time/span';
import { forEachHeldInterval } from './held-intervals';

/** `count` bins of equal `width`, of which the first starts at `min`. The last also includes its upper edge. */
export interface Bins {
  min: number;
  width: number;
  count: number;
}

/** Each share is a fraction of `totalUs`, or 0 if that is 0. */
export interface Histogram {
  /** The time for which the signal has a value in the selected spans. */
  totalUs: number;
  binShares: Float64Array;
  outsideShare: number;
  /** The time at values above and below zero, and beyond plus and minus the `threshold`. */
  signShares: { positive: number; negative: number; highPositive: number; highNegative: number };
}

/** Returns the share of time, not of samples, that `series` spends in each bin during `spans`. */
export function computeHistogram(series: Series, spans: readonly Span[], bins: Bins, threshold = 0): Histogram {
  const binTimesUs = new Float64Array(bins.count);
  const timesUs = { total: 0, outside: 0, positive: 0, negative: 0, highPositive: 0, highNegative: 0 };
  const addInterval = (fromUs: number, toUs: number, value: number) => {
    const durationUs = toUs - fromUs;
    // The tolerance puts a decimal value on an edge, such as 0.3 with bins of 0.1, in the bin that it starts.
    const position = (value - bins.min) / bins.width + 1e-9;
    timesUs.total += durationUs;
    if (position >= 0 && position <= bins.count + 2e-9)
      binTimesUs[Math.min(Math.floor(position), bins.count - 1)]! += durationUs;
    else timesUs.outside += durationUs;
    if (value > 0) timesUs.positive += durationUs;
    if (value < 0) timesUs.negative += durationUs;
    if (value > threshold) timesUs.highPositive += durationUs;
    if (value < -threshold) timesUs.highNegative += durationUs;
  };
  for (const span of spans) forEachHeldInterval(series, span, addInterval);
  const toShare = (durationUs: number) => durationUs / (timesUs.total || 1);
  return {
    totalUs: timesUs.total,
    binShares: binTimesUs.map(toShare),
    outsideShare: toShare(timesUs.outside),
    signShares: {
      positive: toShare(timesUs.positive),
      negative: toShare(timesUs.negative),
      highPositive: toShare(timesUs.highPositive),
      highNegative: toShare(timesUs.highNegative),
    },
  };
}
