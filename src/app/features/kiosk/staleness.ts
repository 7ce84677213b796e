import { getNewestSampleUs, isNextSampleOverdue } from '../../../series/silence';
import { SECOND_US } from '../../../time/units';
import { getRawSeries, type VehicleData } from '../../session/telemetry';

/**
 * Brief dropouts do not raise the no-data banner, or viewers would learn to ignore it. Individual values turn stale
 * sooner.
 */
const NO_DATA_THRESHOLD_US = 3 * SECOND_US;

/**
 * Returns the age of the newest sample of `vehicle` if its data has stopped, Infinity if it has no samples, and
 * otherwise undefined.
 */
export function getNoDataDurationUs(vehicle: VehicleData | undefined, nowUs: number): number | undefined {
  if (!vehicle) return Number.POSITIVE_INFINITY;
  const allSeries = getRawSeries(vehicle);
  const vehicleNowUs = nowUs - vehicle.clock.offsetUs;
  const ageUs = vehicleNowUs - getNewestSampleUs(allSeries);
  if (ageUs < NO_DATA_THRESHOLD_US) return undefined;
  const isOutage = nowUs - (vehicle.disconnectedSinceUs ?? nowUs) >= NO_DATA_THRESHOLD_US;
  const hasStopped = !Number.isFinite(ageUs) || isOutage || isNextSampleOverdue(allSeries, vehicleNowUs);
  return hasStopped ? ageUs : undefined;
}
