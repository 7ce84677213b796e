import { SECOND_US } from '../../../time/units';
import { getDecimals, readValueAt, type SignalReading } from '../../rendering/traces/reading';
import type { Trace } from '../../rendering/traces/traces';
import { formatDuration, formatNumber } from '../../ui/format';
import { toDisplayDifference } from '../../workspace/display-units';

/**
 * Describes the change in a fresh reading over the last `trendS` seconds. Returns '' unless both readings are fresh and
 * finite.
 */
export function describeTrend(trace: Trace, reading: SignalReading, readoutUs: number, trendS: number): string {
  if (reading.state !== 'fresh') return '';
  const earlierReading = readValueAt(trace, readoutUs - reading.ageUs - trendS * SECOND_US);
  const change = reading.value - earlierReading.value;
  if (earlierReading.state !== 'fresh' || !Number.isFinite(change)) return '';
  const magnitudeText = formatNumber(toDisplayDifference(trace.style, Math.abs(change)), getDecimals(trace));
  if (Number(magnitudeText) === 0) return 'steady';
  return `${change > 0 ? '↑' : '↓'} ${magnitudeText} in ${formatDuration(trendS * SECOND_US)}`;
}
