import type { BucketRange } from '../../../series/buckets';
import { isConnectedToPrevious } from '../../../series/sample-interval';
import type { Trace } from '../../rendering/traces/traces';
import { getBit } from './lanes';

/** Consecutive samples with the same value and no gap, as a range of pixel columns. */
export interface ValueInterval {
  value: number;
  /** The value of the sample before the interval. */
  previousValue: number;
  firstColumn: number;
  lastColumn: number;
}

/**
 * Returns the intervals that overlap a range of columns. An interval extends to the next sample, unless a gap precedes
 * that sample.
 */
export function findValueIntervals(
  { series, vehicle }: Pick<Trace, 'series' | 'vehicle'>,
  { first, count, bucketUs }: BucketRange,
): ValueInterval[] {
  const { timeUs, values } = series;
  const { offsetUs } = vehicle.clock;
  const getColumn = (index: number) => Math.floor((timeUs[index]! + offsetUs) / bucketUs) - first;
  const endIndex = series.findIndexAtOrAfter((first + count) * bucketUs - offsetUs);
  const intervals: ValueInterval[] = [];
  for (let index = Math.max(0, series.findIndexAtOrAfter(first * bucketUs - offsetUs) - 1); index < endIndex; index++) {
    const value = values[index]!;
    if (!Number.isFinite(value)) continue;
    const startIndex = index;
    while (index + 1 < endIndex && values[index + 1] === value && isConnectedToPrevious(series, index + 1)) index++;
    const lastColumn = getColumn(isConnectedToPrevious(series, index + 1) ? index + 1 : index);
    intervals.push({
      value,
      previousValue: values[startIndex - 1] ?? value,
      firstColumn: getColumn(startIndex),
      lastColumn,
    });
  }
  return intervals;
}

/**
 * Returns a lane's value in each column (NaN for none), and whether it changed there. Each change is extended by
 * `changeWidthPx` columns, so that a single sample is visible however many samples share its column.
 */
export function computeLaneColumns(
  intervals: readonly ValueInterval[],
  bit: number | undefined,
  columnCount: number,
  changeWidthPx: number,
) {
  const values = new Float64Array(columnCount).fill(Number.NaN);
  const changes = new Uint8Array(columnCount);
  const getState = (value: number) => (bit === undefined ? value : getBit(value, bit));
  for (const { value, previousValue, firstColumn, lastColumn } of intervals) {
    const state = getState(value);
    if (Number.isNaN(state)) continue;
    values.fill(state, Math.max(0, firstColumn), Math.max(0, lastColumn + 1));
    if (state !== getState(previousValue))
      changes.fill(1, Math.max(0, firstColumn), Math.max(0, firstColumn + changeWidthPx + 1));
  }
  return { values, changes };
}
