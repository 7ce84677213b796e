import { DerivedSeries } from '../../../analysis/incremental/derived-series';
import type { Lap } from '../../../analysis/results';
import { SECOND_US } from '../../../time/units';
import type { VehicleData } from '../../session/telemetry';
import type { SavedReferenceLap } from './stored-reference-laps';

const MAX_CHECKSUM_SAMPLES = 64;

const checksumCache = new WeakMap<Lap, number>();

/** Returns a checksum of evenly spaced samples of each signal in `lap`. It does not depend on the order of the signals. */
function computeChecksum({ signals }: VehicleData, { startUs, endUs = startUs }: Lap): number {
  const sample = new Float64Array(2);
  const words = new Int32Array(sample.buffer);
  let checksum = 0;
  for (const series of signals.values()) {
    if (series instanceof DerivedSeries) continue;
    const [fromIndex, toIndex] = [series.findIndexAtOrAfter(startUs), series.findIndexAtOrAfter(endUs)];
    const step = Math.ceil((toIndex - fromIndex) / MAX_CHECKSUM_SAMPLES);
    let hash = 0;
    for (let index = fromIndex; index < toIndex; index += step) {
      sample[0] = series.timeUs[index]!;
      sample[1] = series.values[index]! || 0;
      for (const word of words) hash = Math.imul(((hash << 13) | (hash >>> 19)) ^ word, 0x9e3779b1);
    }
    checksum = (checksum + hash) >>> 0;
  }
  return checksum;
}

/**
 * Returns the key of a log's lap. Loggers reuse file names, so it includes a checksum of the lap's samples. A lap in
 * `storedLaps` whose key has no checksum matches if it has the same start and duration.
 */
export function getLogLapKey(
  logName: string,
  vehicle: VehicleData,
  lap: Lap,
  storedLaps: readonly SavedReferenceLap[],
): string {
  const fields = [logName, vehicle.id, lap.number];
  const shortKey = JSON.stringify(fields);
  const trace = storedLaps.find(({ key }) => key === shortKey)?.trace;
  const durationS = (lap.endUs! - lap.startUs) / SECOND_US;
  if (trace?.startUs === lap.startUs && Math.abs(trace.elapsedS.at(-1)! - durationS) < 0.001) return shortKey;
  if (!checksumCache.has(lap)) checksumCache.set(lap, computeChecksum(vehicle, lap));
  return JSON.stringify([...fields, checksumCache.get(lap)]);
}
