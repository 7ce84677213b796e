import { findPositionSignals } from '../../../series/position-signals';
import { SECOND_US } from '../../../time/units';
import type { RenderFrame } from '../../rendering/frame-loop';
import type { Overlay, Trace } from '../../rendering/traces/traces';
import { readFixSegments } from './fixes';
import type { MapVehicle } from './map-vehicles';

/** A run's car is shown while it has a fix this recent. */
const MAX_FIX_AGE_US = 10 * SECOND_US;

/** Returns the compared runs that have the position signals of `main`, or else their own. */
export function findRunVehicles(overlays: readonly Overlay[], main: MapVehicle): MapVehicle[] {
  return overlays.flatMap(({ vehicle, colour }) => {
    const ownNames = findPositionSignals([...vehicle.signals.keys()]);
    const [latitude, longitude] = (['latitude', 'longitude'] as const).map((axis): Trace | undefined => {
      const name = vehicle.signals.has(main[axis].name) ? main[axis].name : ownNames[axis];
      return name === undefined ? undefined : { ...main[axis], vehicle, name, series: vehicle.signals.get(name)! };
    });
    return latitude && longitude ? { id: vehicle.id, colour, latitude, longitude, colourBy: undefined } : [];
  });
}

/** A compared run has a marker and no trail, so only its fixes just before the cursor are read. */
export function readRecentFixes(vehicle: MapVehicle, { readoutUs }: RenderFrame) {
  const readFixes = (lengthUs: number) =>
    readFixSegments(vehicle, { fromUs: readoutUs - lengthUs, toUs: readoutUs + 1 }).flat();
  const fixes = readFixes(SECOND_US);
  return fixes.length > 0 ? fixes : readFixes(MAX_FIX_AGE_US);
}
