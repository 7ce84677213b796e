import { computeStatistics } from '../../../series/statistics';
import { formatValue, getDecimals, readValueAt, type SignalReading } from '../../rendering/traces/reading';
import type { Trace } from '../../rendering/traces/traces';
import { isTraceUnloaded } from '../../rendering/traces/unloaded';
import { toVehicleTime } from '../../session/telemetry';
import { DASH, formatNumber } from '../../ui/format';
import { toDisplayDifference, toDisplayValue } from '../../workspace/display-units';

export const STATISTIC_LABELS = [
  'At reference',
  'At cursor',
  'Difference',
  'Min',
  'Max',
  'Mean',
  'Std dev',
  'Samples',
  'Span',
];

/**
 * Formats the statistics of `trace` from `referenceUs` to `cursorUs` inclusive, in the order of
 * `STATISTIC_LABELS`.
 */
export function formatStatistics(trace: Trace, referenceUs: number, cursorUs: number): string[] {
  const span = { fromUs: Math.min(referenceUs, cursorUs), toUs: Math.max(referenceUs, cursorUs) + 1 };
  if (isTraceUnloaded(trace, span)) return [...STATISTIC_LABELS.slice(1).map(() => DASH), 'Not loaded'];
  const { count, min, max, mean, standardDeviation, hasGap } = computeStatistics(
    trace.series,
    toVehicleTime(trace.vehicle, span),
  );
  const getFreshValue = ({ state, value }: SignalReading) => (state === 'fresh' ? value : Number.NaN);
  const referenceValue = getFreshValue(readValueAt(trace, referenceUs));
  const cursorValue = getFreshValue(readValueAt(trace, cursorUs));
  const formatSample = (value: number) => (Number.isNaN(value) ? DASH : formatValue(trace, value));
  const formatDerived = (value: number, extraDecimals: number) =>
    Number.isNaN(value) ? DASH : formatNumber(value, getDecimals(trace) + extraDecimals);
  return [
    formatSample(referenceValue),
    formatSample(cursorValue),
    `${cursorValue > referenceValue ? '+' : ''}${formatDerived(toDisplayDifference(trace.style, cursorValue - referenceValue), 0)}`,
    formatSample(min),
    formatSample(max),
    formatDerived(toDisplayValue(trace.style, mean), 1),
    formatDerived(toDisplayDifference(trace.style, standardDeviation), 1),
    String(count),
    hasGap ? 'Has a gap' : 'No gaps',
  ];
}
