import { createEmptyRange, type ValueRange } from '../../../series/extremes';
import type { SignalReading } from '../../rendering/traces/reading';
import type { HeatmapSettings } from './settings';

/** Statistics of a grid. `range`, `mean` and `worstIndex` use only fresh, finite readings. */
export interface HeatmapSummary {
  range: ValueRange;
  mean: number;
  /** The index of the worst cell, or -1. */
  worstIndex: number;
  isLowestWorst: boolean;
  staleCount: number;
  /** The number of cells with no sample, or with a fresh value that is not finite. */
  missingCount: number;
  /** The age of the newest stale cell. */
  minStaleAgeUs: number;
}

export const isValidReading = ({ state, value }: SignalReading) => state === 'fresh' && Number.isFinite(value);

export function summarizeReadings(readings: readonly SignalReading[], rule: HeatmapSettings['worst']): HeatmapSummary {
  const validReadings = readings.filter(isValidReading);
  const staleReadings = readings.filter(({ state }) => state === 'stale');
  const range = createEmptyRange();
  let mean = 0;
  for (const { value } of validReadings) {
    range.min = Math.min(range.min, value);
    range.max = Math.max(range.max, value);
    mean += value / validReadings.length;
  }
  const isLowestWorst = rule === 'furthest' ? mean - range.min > range.max - mean : rule === 'lowest';
  return {
    range,
    mean,
    worstIndex: readings.findIndex(
      (reading) => isValidReading(reading) && reading.value === (isLowestWorst ? range.min : range.max),
    ),
    isLowestWorst,
    staleCount: staleReadings.length,
    missingCount: readings.length - validReadings.length - staleReadings.length,
    minStaleAgeUs: Math.min(...staleReadings.map(({ ageUs }) => ageUs)),
  };
}
