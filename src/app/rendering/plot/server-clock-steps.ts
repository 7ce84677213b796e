import { SECOND_US } from '../../../time/units';
import type { VehicleData } from '../../session/telemetry';
import { formatDuration } from '../../ui/format';

/** A smaller step is not marked, and two steps that differ by less are the same. */
const STEP_TOLERANCE_US = SECOND_US;

/** Returns the time and label of each step of the server's clock. */
export function listServerClockSteps(vehicles: readonly VehicleData[]): { atUs: number; label: string }[] {
  const steps = vehicles.flatMap(({ serverClockSteps = [] }) => serverClockSteps);
  return [...new Map(steps.map(({ atUs, deltaUs }) => [atUs, deltaUs]))]
    .filter(([, deltaUs]) => Math.abs(deltaUs) >= STEP_TOLERANCE_US)
    .map(([atUs, deltaUs]) => ({
      atUs,
      label: `server clock step ${deltaUs > 0 ? '+' : ''}${formatDuration(deltaUs)}`,
    }));
}

/** Whether a step in a vehicle's timestamps is the server's own, as it is for timestamps that the relay assigns. */
export function isServerClockStep({ serverClockSteps = [] }: VehicleData, stepUs: number): boolean {
  return serverClockSteps.some(({ deltaUs }) => Math.abs(deltaUs - stepUs) < STEP_TOLERANCE_US);
}
