/** The benchmark's samples: `{ vehicle, name, carUs, ingestUs, value }`, in the order of ingest. */
import { openAsBlob, readdirSync } from 'node:fs';
import { readLog } from '../../../src/logs/read-log';
import { Simulation } from '../../../src/sim/simulation';
import { SECOND_US } from '../../../src/time/units';
import { getSamplePath } from '../../support/samples';
import { forEachSample } from '../page/workloads';

/** Returns what the demo's two cars publish in `durationUs`, ending at `endUs`. */
export function createDemoSamples(durationUs, endUs) {
  let nowUs = endUs - durationUs;
  const simulation = new Simulation(1, () => nowUs);
  nowUs = simulation.startUs + durationUs;
  const samples = [];
  while (!simulation.catchUp((sample) => samples.push(sample)));
  return samples.filter(({ value }) => Number.isFinite(value));
}

/**
 * Returns the first `fraction` of each real log, as one vehicle each, starting at `fromUs`. Each row arrives 20 to 30 ms
 * after its car time. Values that a peer would drop or overwrite are left out: non-finite ones, and repeated times.
 */
export async function readLogSamples(fraction, fromUs) {
  const samples = [];
  for (const file of readdirSync(getSamplePath('logs')).filter((name) => name.endsWith('.csv'))) {
    const { log, ambiguity } = await readLog(await openAsBlob(getSamplePath(`logs/${file}`)));
    if (ambiguity) throw new Error(`${file} is ambiguous: ${ambiguity.cause}`);
    const { signals } = log.vehicles[0];
    const vehicle = file.slice(0, -'.csv'.length);
    const firstUs = Math.min(...signals.map(({ carUs }) => carUs[0]));
    for (const { name, carUs: timesUs, values } of signals) {
      for (let index = 0; index < values.length * Math.min(1, fraction); index++) {
        if (!Number.isFinite(values[index]) || timesUs[index] === timesUs[index - 1]) continue;
        const carUs = fromUs + timesUs[index] - firstUs;
        const delayMs = 20 + ((Math.imul(Math.floor(carUs / 1000), 2654435761) >>> 16) % 10);
        samples.push({
          vehicle,
          name,
          carUs,
          ingestUs: (Math.floor(carUs / 1000) + delayMs) * 1000,
          value: values[index],
        });
      }
    }
  }
  return samples.sort((first, second) => first.ingestUs - second.ingestUs || first.carUs - second.carUs);
}

/** Yields the samples of a page workload, without holding them all in memory. */
export function* generateWorkloadSamples(workload, { vehicle, fromUs, toUs }) {
  for (let startUs = fromUs; startUs < toUs; startUs += 5 * SECOND_US) {
    const samples = [];
    forEachSample(workload, startUs, Math.min(toUs, startUs + 5 * SECOND_US), (sample) => {
      sample.vehicle = vehicle;
      samples.push(sample);
    });
    yield* samples;
  }
}
