import { getValueAt, isGapBefore } from '../../series/sample-interval';
import type { Series } from '../../series/series';
import type { GeoPosition } from '../definitions';
import { isValidFix } from './projection';

/** Linearly interpolates `series` at `timeUs`. Returns NaN in a gap. */
export function interpolateSeries(series: Series, timeUs: number): number {
  const { timeUs: times, values } = series;
  const nextIndex = series.findIndexAtOrAfter(timeUs);
  if (nextIndex === series.length || times[nextIndex] === timeUs || isGapBefore(series, nextIndex))
    return getValueAt(series, timeUs);
  return (
    values[nextIndex - 1]! +
    ((values[nextIndex]! - values[nextIndex - 1]!) * (timeUs - times[nextIndex - 1]!)) /
      (times[nextIndex]! - times[nextIndex - 1]!)
  );
}

/**
 * Returns the position at sample `index` of `latitudes`. `longitudes` is interpolated, because it may have different
 * timestamps.
 */
export function getFixAt(latitudes: Series, longitudes: Series, index: number): GeoPosition | undefined {
  const latitude = latitudes.values[index]!;
  const timeUs = latitudes.timeUs[index]!;
  const nextIndex = longitudes.findIndexAtOrAfter(timeUs);
  // Interpolating towards the zero of a lost fix would give a false position.
  const isBetween = longitudes.timeUs[nextIndex] !== timeUs && nextIndex < longitudes.length;
  if (isBetween && (longitudes.values[nextIndex] === 0 || longitudes.values[nextIndex - 1] === 0)) return undefined;
  const longitude =
    longitudes.values[longitudes.findPairedIndex(latitudes, index)] ?? interpolateSeries(longitudes, timeUs);
  return isValidFix(latitude, longitude) ? { latitude, longitude } : undefined;
}
