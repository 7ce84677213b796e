import type { LapMark } from '../../analysis/definitions';
import { SECOND_US } from '../../time/units';
import type { Session } from './session';
import type { VehicleData } from './telemetry';

/**
 * Returns the vehicle's lap marks in vehicle time. Beacon marks in the last second are skipped, because a logger also
 * writes one when it stops.
 */
export function getLapMarks({ telemetry, source }: Session, { id, clock }: VehicleData): LapMark[] {
  const shiftUs = clock.segments.at(-1)?.shiftUs ?? 0;
  const lastUs =
    (source.isLive ? Number.POSITIVE_INFINITY : source.getAvailableRange().toUs) - clock.offsetUs - SECOND_US;
  const { lapMarksUs = [], lapMarkDetails } = telemetry.getState().descriptions.get(id) ?? {};
  return lapMarksUs
    .map((carUs, index) => ({ ...lapMarkDetails?.[index], atUs: carUs + shiftUs }))
    .filter(({ atUs }) => lapMarkDetails !== undefined || atUs < lastUs);
}

export function hasLapMarks(session: Session): boolean {
  return [...session.telemetry.getState().vehicles.values()].some(
    (vehicle) => getLapMarks(session, vehicle).length > 0,
  );
}
