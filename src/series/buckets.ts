import { lowerBound } from './columns';
import { createEmptyRange } from './extremes';
import { isConnectedToPrevious } from './sample-interval';
import type { Series } from './series';
import { getUnloadedExtremes, type UnloadedSamples } from './summary';

/**
 * Buckets are numbered from the epoch, so a sample stays in its bucket as the view scrolls, and the trace does not
 * flicker.
 */
export interface BucketRange {
  first: number;
  count: number;
  bucketUs: number;
}

/**
 * {@link lowerBound} by exponential search from `guessIndex`. The guess is close for a steady signal, which avoids
 * cache misses.
 */
function findLowerBoundNear(
  sorted: Float64Array,
  target: number,
  minIndex: number,
  maxIndex: number,
  guessIndex: number,
): number {
  let low = Math.max(minIndex, Math.min(guessIndex, maxIndex));
  let high = low;
  for (let step = 1; low > minIndex && sorted[low - 1]! >= target; step *= 2) {
    high = low - 1;
    low = Math.max(minIndex, low - step);
  }
  for (let step = 1; high < maxIndex && sorted[high]! < target; step *= 2) {
    low = high + 1;
    high = Math.min(maxIndex, high + step);
  }
  return lowerBound(sorted, target, low, high);
}

/** The minimum and maximum of a signal's line in each time bucket. `min > max` in an empty bucket. */
export class MinMaxBuckets {
  min = new Float64Array(0);
  max = new Float64Array(0);
  /** 1 if the bucket has samples and the line connects them to neither adjacent bucket. */
  isIsolated = new Uint8Array(0);

  /**
   * Each bucket's range covers its samples and the values at which the line crosses its two edges. Adjacent ranges
   * therefore touch, and one vertical stroke per bucket draws the line with every spike. `summaryOffsetUs` is added to
   * the times of the summaries, as `offsetUs` is to those of the samples.
   */
  fill(
    series: Series,
    offsetUs: number,
    { first, count, bucketUs }: BucketRange,
    isStepped: boolean,
    summaryOffsetUs = 0,
  ): void {
    if (this.min.length < count) {
      this.min = new Float64Array(count);
      this.max = new Float64Array(count);
      this.isIsolated = new Uint8Array(count);
    }
    const { timeUs, values, length } = series;
    const range = createEmptyRange();
    let fromIndex = -1;
    let crossesEdge = false;
    let entryValue = Number.NaN;
    let stride = 1;
    for (let bucket = -1; bucket < count; bucket++) {
      const edgeUs = Math.ceil((first + bucket + 1) * bucketUs) - offsetUs;
      const toIndex = findLowerBoundNear(timeUs, edgeUs, Math.max(fromIndex, 0), length, fromIndex + stride);
      if (toIndex !== fromIndex) crossesEdge = isConnectedToPrevious(series, toIndex);
      let exitValue = Number.NaN;
      if (crossesEdge) {
        const fraction = isStepped ? 0 : (edgeUs - timeUs[toIndex - 1]!) / (timeUs[toIndex]! - timeUs[toIndex - 1]!);
        exitValue = values[toIndex - 1]! * (1 - fraction) + values[toIndex]! * fraction;
      }
      if (bucket >= 0) {
        range.min = range.max = entryValue;
        if (Number.isNaN(entryValue)) {
          range.min = Number.POSITIVE_INFINITY;
          range.max = Number.NEGATIVE_INFINITY;
        }
        if (toIndex > fromIndex) series.extendValueRange(range, fromIndex, toIndex);
        this.min[bucket] = crossesEdge ? Math.min(exitValue, range.min) : range.min;
        this.max[bucket] = crossesEdge ? Math.max(exitValue, range.max) : range.max;
        this.isIsolated[bucket] = !crossesEdge && Number.isNaN(entryValue) && range.min <= range.max ? 1 : 0;
        stride = toIndex - fromIndex;
      }
      fromIndex = toIndex;
      entryValue = exitValue;
    }
    if (series.unloaded)
      this.addSummaries(series.unloaded, { first: first - summaryOffsetUs / bucketUs, count, bucketUs });
  }

  /** Adds the summaries of the unloaded samples. Each range is extended to touch the previous one, to form a line. */
  private addSummaries(unloaded: UnloadedSamples, { first, count, bucketUs }: BucketRange): void {
    const getExtremes = (bucket: number) =>
      getUnloadedExtremes(unloaded, { fromUs: (first + bucket) * bucketUs, toUs: (first + bucket + 1) * bucketUs });
    let [previous, current] = [getExtremes(-1), getExtremes(0)];
    for (let bucket = 0; bucket < count; bucket++) {
      const next = getExtremes(bucket + 1);
      if (current.min <= current.max) {
        const isJoined = previous.min <= previous.max;
        this.min[bucket] = Math.min(this.min[bucket]!, current.min, isJoined ? previous.max : current.min);
        this.max[bucket] = Math.max(this.max[bucket]!, current.max, isJoined ? previous.min : current.max);
        this.isIsolated[bucket] = !isJoined && next.min > next.max ? 1 : 0;
      }
      [previous, current] = [current, next];
    }
  }
}
