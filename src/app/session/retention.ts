import type { Series } from '../../series/series';
import type { Span } from '../../time/span';
import { MINUTE_US, SECOND_US } from '../../time/units';
import { getRawSeries, iterateAllSeries, type TelemetryState, toVehicleTime, type VehicleData } from './telemetry';

export const MAX_HISTORY_US = 30 * MINUTE_US;
/** About 500 MB, at 18 B per sample plus the columns' spare capacity. */
export const SAMPLE_BUDGET = 20_000_000;

/** The requested samples exceed `SAMPLE_BUDGET`. */
export class SampleBudgetError extends Error {
  constructor() {
    super('That is more samples than the page can hold. Choose fewer signals or a shorter span.');
  }
}

function countSamplesSince(state: TelemetryState, fromUs: number): number {
  let count = 0;
  for (const { vehicle, series } of iterateAllSeries(state)) {
    count += series.length - series.findIndexAtOrAfter(fromUs - vehicle.clock.offsetUs);
  }
  return count;
}

/**
 * Returns the longest history, in whole seconds up to `MAX_HISTORY_US`, that contains at most `sampleBudget` samples.
 */
export function computeRetentionUs(state: TelemetryState, nowUs: number, sampleBudget: number): number {
  if (countSamplesSince(state, nowUs - MAX_HISTORY_US) <= sampleBudget) return MAX_HISTORY_US;
  let withinBudgetS = 1;
  let overBudgetS = MAX_HISTORY_US / SECOND_US;
  while (overBudgetS - withinBudgetS > 1) {
    const middleS = (withinBudgetS + overBudgetS) >> 1;
    if (countSamplesSince(state, nowUs - middleS * SECOND_US) <= sampleBudget) withinBudgetS = middleS;
    else overBudgetS = middleS;
  }
  return withinBudgetS * SECOND_US;
}

/** Computes results from a session's samples, and must finalize them before those samples are evicted. */
export interface EvictionListener {
  /** Whether `beforeEviction` would now have so much to compute that it would block the page. */
  isBusy(vehicle: VehicleData): boolean;
  /** Called before `span`, in vehicle time, is evicted. The listener removes it from the series that it derives. */
  beforeEviction(vehicle: VehicleData, span: Span): void;
  afterEviction(vehicle: VehicleData): void;
}

/**
 * Math channel samples within this margin of the paused span are retained, so that lines extend to the chart's edges.
 */
const PAUSED_SPAN_MARGIN_US = 5 * SECOND_US;

function evictFromSeries(series: Series, cutoffUs: number, retainedSpan: Span | undefined): void {
  if (series.length === 0) return;
  const toUs = Math.min(cutoffUs, series.timeUs[series.length - 1]!);
  // Retain one sample on each side of `retainedSpan`, so that lines extend to the chart's edges.
  const retainedFromUs = retainedSpan
    ? series.timeUs[Math.max(0, series.findIndexAtOrBefore(retainedSpan.fromUs))]!
    : toUs;
  if (retainedSpan) {
    const retainedToUs = series.timeUs[Math.min(series.length - 1, series.findIndexAtOrAfter(retainedSpan.toUs))]!;
    series.remove({ fromUs: retainedToUs + 1, toUs });
  }
  series.remove({ fromUs: Number.NEGATIVE_INFINITY, toUs: Math.min(retainedFromUs, toUs) });
}

/**
 * Evicts samples older than `cutoffUs`, except those in `pausedSpan` and each signal's last sample. Times are on the
 * shared axis.
 */
export function evictHistory(
  vehicle: VehicleData,
  cutoffUs: number,
  pausedSpan: Span | undefined,
  listener?: EvictionListener,
): void {
  const expiredSpan = toVehicleTime(vehicle, { fromUs: Number.NEGATIVE_INFINITY, toUs: cutoffUs });
  const retainedSpan = pausedSpan && toVehicleTime(vehicle, pausedSpan);
  const derivedSpans =
    !retainedSpan || retainedSpan.fromUs - PAUSED_SPAN_MARGIN_US >= expiredSpan.toUs
      ? [expiredSpan]
      : [
          { ...expiredSpan, fromUs: Math.min(retainedSpan.toUs + PAUSED_SPAN_MARGIN_US, expiredSpan.toUs) },
          { ...expiredSpan, toUs: retainedSpan.fromUs - PAUSED_SPAN_MARGIN_US },
        ];
  for (const [index, span] of derivedSpans.entries()) {
    listener?.beforeEviction(vehicle, span);
    if (index === 0)
      for (const series of getRawSeries(vehicle)) evictFromSeries(series, expiredSpan.toUs, retainedSpan);
    listener?.afterEviction(vehicle);
  }
}
