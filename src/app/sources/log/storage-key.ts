import { hashDefinition } from '../../../analysis/incremental/hash';
import { iterateAllSeries, type TelemetryState } from '../../session/telemetry';

const HASHED_SAMPLES_PER_SIGNAL = 8;

/**
 * Hashes each signal's name, length and evenly spaced samples. The file's name is not part of it, because loggers reuse
 * names and users rename files.
 */
export function computeLogStorageKey(state: TelemetryState): string {
  const signalHashes = Array.from(iterateAllSeries(state), ({ name, series: { length, timeUs, values } }) => {
    const samples = Array.from({ length: HASHED_SAMPLES_PER_SIGNAL }, (_, step) => {
      const index = Math.round((step * (length - 1)) / (HASHED_SAMPLES_PER_SIGNAL - 1));
      return [timeUs[index], values[index]];
    });
    return hashDefinition(JSON.stringify([name, length, samples]));
  });
  return hashDefinition(signalHashes.sort().join());
}
