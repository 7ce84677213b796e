import { createEmptyRange, type ValueRange } from '../../../series/extremes';
import { isConnectedToPrevious } from '../../../series/sample-interval';
import { getUnloadedExtremes } from '../../../series/summary';
import type { Span } from '../../../time/span';
import { toSourceTime, toVehicleTime } from '../../session/telemetry';
import type { Trace } from '../traces/traces';

/** Returns the smallest range that contains all of `ranges`. */
export function mergeValueRanges(ranges: readonly ValueRange[]): ValueRange {
  return ranges.reduce((a, b) => ({ min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) }), createEmptyRange());
}

/**
 * Returns the extremes of a trace's samples in `span`, including the sample on each side that its line is joined to.
 */
export function getTraceExtremes({ series, vehicle }: Trace, span: Span): ValueRange {
  const { fromUs, toUs } = toVehicleTime(vehicle, span);
  const range = series.unloaded
    ? getUnloadedExtremes(series.unloaded, toSourceTime(vehicle, span))
    : createEmptyRange();
  const fromIndex = series.findIndexAtOrAfter(fromUs);
  const toIndex = series.findIndexAtOrAfter(toUs);
  series.extendValueRange(
    range,
    fromIndex - (isConnectedToPrevious(series, fromIndex) ? 1 : 0),
    toIndex + (isConnectedToPrevious(series, toIndex) ? 1 : 0),
  );
  return range;
}
