import { resolve } from 'node:path';

/**
 * Returns the path of a real capture or log, such as `logs/aim-kart.csv`. Only tests under `test/samples/` may call it.
 */
export function getSamplePath(name) {
  return resolve(process.env.PITWALL_SAMPLES, name);
}
