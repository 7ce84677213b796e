import type { LapSource } from '../../analysis/definitions';
import { isValidFix, Projection } from '../../analysis/laps/projection';
import type { VehicleData } from '../session/telemetry';

const MAX_CHECKED_FIXES = 2_000;
/** A fix this close to a start line is on the same circuit. */
const MAX_DISTANCE_M = 1_000;

/**
 * Whether evenly spaced fixes of `vehicle` come near `line`. It is true if the position is a math channel that has not
 * been computed yet.
 */
export function passesNearStartLine({ signals }: VehicleData, line: Extract<LapSource, { kind: 'line' }>): boolean {
  const [latitudes, longitudes] = [signals.get(line.latitude), signals.get(line.longitude)];
  if (!latitudes?.length || !longitudes?.length) return true;
  const projection = new Projection(line.left);
  const step = Math.ceil(latitudes.length / MAX_CHECKED_FIXES);
  for (let index = 0; index < latitudes.length; index += step) {
    const latitude = latitudes.values[index]!;
    const longitude = longitudes.values[longitudes.findIndexAtOrBefore(latitudes.timeUs[index]!)] ?? Number.NaN;
    const { x, y } = projection.toPoint(latitude, longitude);
    if (isValidFix(latitude, longitude) && Math.hypot(x, y) <= MAX_DISTANCE_M) return true;
  }
  return false;
}
