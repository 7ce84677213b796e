import { createEmptyRange, type ValueRange } from '../../../series/extremes';
import { computeRateHz } from '../../../series/sample-interval';
import { hasUnloadedSamples } from '../../../series/summary';
import { SECOND_US } from '../../../time/units';
import type { RenderFrame } from '../../rendering/frame-loop';
import {
  formatAge,
  formatAgeColumn,
  formatReading,
  formatValue,
  readFrameValue,
  type SignalReading,
} from '../../rendering/traces/reading';
import type { Trace } from '../../rendering/traces/traces';
import { toVehicleTime } from '../../session/telemetry';
import { compareNatural, DASH, formatRate } from '../../ui/format';
import type { TablePanelColumn, TableSettings } from './settings';

export const COLUMN_HEADINGS: Record<TablePanelColumn, string> = {
  name: 'Signal',
  value: 'Value',
  min: 'Min',
  max: 'Max',
  rate: 'Rate',
  age: 'Age',
};

function getVisibleExtremes({ series, vehicle }: Trace, { span }: RenderFrame): ValueRange {
  const { fromUs, toUs } = toVehicleTime(vehicle, span);
  const range = createEmptyRange();
  if (!hasUnloadedSamples(series, span))
    series.extendValueRange(range, series.findIndexAtOrAfter(fromUs), series.findIndexAtOrBefore(toUs) + 1);
  return range.min <= range.max ? range : { min: Number.NaN, max: Number.NaN };
}

/** Returns NaN if the reading is stale or missing. */
function getRateAtCursorHz({ series, vehicle }: Trace, { readoutUs }: RenderFrame, { state }: SignalReading): number {
  return state === 'fresh'
    ? computeRateHz(series, series.findIndexAtOrBefore(readoutUs - vehicle.clock.offsetUs) + 1)
    : Number.NaN;
}

function describeAge({ state, ageUs }: SignalReading): string {
  if (state !== 'fresh') return state === 'stale' ? formatAge(ageUs) : DASH;
  return formatAgeColumn(ageUs);
}

/** A row's value, min, max, rate and age, as text. */
export function formatRow(trace: Trace, frame: RenderFrame): { state: SignalReading['state']; texts: string[] } {
  const reading = readFrameValue(trace, frame);
  const { min, max } = getVisibleExtremes(trace, frame);
  const extremes = [min, max].map((value) => (Number.isNaN(value) ? DASH : formatValue(trace, value)));
  const rate = formatRate(getRateAtCursorHz(trace, frame, reading));
  return { state: reading.state, texts: [formatReading(trace, reading), ...extremes, rate, describeAge(reading)] };
}

/** The sort key of each column. Rates and ages are rounded, so that jitter does not reorder rows. */
const SORT_KEYS: Record<Exclude<TablePanelColumn, 'name'>, (trace: Trace, frame: RenderFrame) => number> = {
  value: (trace, frame) => readFrameValue(trace, frame).value,
  min: (trace, frame) => getVisibleExtremes(trace, frame).min,
  max: (trace, frame) => getVisibleExtremes(trace, frame).max,
  rate: (trace, frame) => Number.parseFloat(formatRate(getRateAtCursorHz(trace, frame, readFrameValue(trace, frame)))),
  age(trace, frame) {
    const { state, ageUs } = readFrameValue(trace, frame);
    if (state === 'missing') return Number.POSITIVE_INFINITY;
    return state === 'stale' ? ageUs : Math.floor(ageUs / SECOND_US);
  },
};

/** Rows whose key is NaN go last in either direction. A signal with no samples has the greatest age. */
export function sortRows(
  traces: readonly Trace[],
  { sortBy, isDescending }: TableSettings,
  frame: RenderFrame,
): readonly Trace[] {
  if (!sortBy) return traces;
  const sign = isDescending ? -1 : 1;
  if (sortBy === 'name') return traces.toSorted((a, b) => sign * compareNatural(a.label, b.label));
  return traces
    .map((trace) => ({ trace, key: SORT_KEYS[sortBy](trace, frame) }))
    .sort((a, b) => Number(Number.isNaN(a.key)) - Number(Number.isNaN(b.key)) || sign * (a.key - b.key) || 0)
    .map(({ trace }) => trace);
}
