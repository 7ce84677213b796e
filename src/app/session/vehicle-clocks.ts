import type { ClockSegment } from '../../series/car-clock';
import { MIN_DATE_US, SECOND_US } from '../../time/units';
import { formatDuration } from '../ui/format';
import type { VehicleData } from './telemetry';

/** A clock whose newest sample is this much older than the vehicle's newest has stopped. */
const MAX_IDLE_US = 15 * SECOND_US;
/** A smaller offset is probably uplink latency, and is too small to mislead. */
const MIN_DISPLAYED_OFFSET_US = 2 * SECOND_US;

export interface RunningClock {
  segment: ClockSegment;
  signalNames: string[];
}

/** Groups a vehicle's signals by the clock segment of their newest sample. The clock with the most signals is first. */
export function getRunningClocks({ clock, signals, channels }: VehicleData): RunningClock[] {
  const namesById = Map.groupBy(
    signals.keys().filter((name) => !channels.has(name)),
    (name) => signals.get(name)!.segmentIds[signals.get(name)!.length - 1],
  );
  const usedSegments = clock.segments.filter(({ id }) => namesById.has(id));
  const newestIngestUs = Math.max(...usedSegments.map(({ lastIngestUs }) => lastIngestUs));
  return usedSegments
    .filter(({ lastIngestUs }) => lastIngestUs >= newestIngestUs - MAX_IDLE_US)
    .map((segment) => ({ segment, signalNames: namesById.get(segment.id)! }))
    .sort((a, b) => b.signalNames.length - a.signalNames.length);
}

/** Returns the last reading of a clock that counts from its own start, or undefined for a calendar clock. */
export function getUptimeUs({ delayUs, lastIngestUs }: ClockSegment): number | undefined {
  const carUs = lastIngestUs - delayUs;
  return lastIngestUs >= MIN_DATE_US && carUs < MIN_DATE_US ? carUs : undefined;
}

/** Summarizes how the running clocks, `segments`, differ from the server's. It is empty if they do not. */
export function formatClockSummary(segments: readonly ClockSegment[]): string {
  const offsetsUs = segments.filter((segment) => getUptimeUs(segment) === undefined).map(({ delayUs }) => -delayUs);
  const uptimeCount = segments.length - offsetsUs.length;
  const aheadUs = offsetsUs.reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a), 0);
  const offset =
    Math.abs(aheadUs) < MIN_DISPLAYED_OFFSET_US ? '' : `${aheadUs > 0 ? '+' : ''}${formatDuration(aheadUs)}`;
  if (segments.length === 1) return uptimeCount > 0 ? 'uptime clock' : offset && `clock ${offset}`;
  const details = [uptimeCount > 0 && `${uptimeCount} on uptime`, offset && `up to ${offset}`].filter(Boolean);
  return details.length > 0 ? `${segments.length} clocks, ${details.join(', ')}` : '';
}
