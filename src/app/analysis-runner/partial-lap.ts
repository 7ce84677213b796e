import type { VehicleAnalysis } from '../../analysis';

/**
 * Returns the number of the lap that the engine numbers 0. A page that opened during a run received only the end of that
 * lap, so its number follows from the next lap's. The result is 0 for an out lap.
 */
export function getPartialLapNumber(analysis: VehicleAnalysis): number {
  return ((analysis.getFinishedLaps()[1] ?? analysis.getCurrentLap())?.number || 1) - 1;
}
