import { parseTimeUs } from '../../../src/protocol/signal';
import { toWireSignal } from '../../../src/sim/simulated-sample';
import { Simulation } from '../../../src/sim/simulation';
import { SECOND_US } from '../../../src/time/units';

export const LIVE_START_US = 1_800_000_000 * SECOND_US;

/** Creates a simulation with a clock that the test controls. */
export function createSimulationFixture(seed) {
  const clock = { nowUs: LIVE_START_US };
  const simulation = new Simulation(seed, () => clock.nowUs);
  const runSimulation = (seconds, publish, pollUs = SECOND_US) => {
    for (const endUs = clock.nowUs + seconds * SECOND_US; clock.nowUs < endUs;) {
      clock.nowUs = Math.min(endUs, clock.nowUs + pollUs);
      simulation.advance(publish);
    }
  };
  return { clock, simulation, runSimulation };
}

/**
 * Records the history and `liveS` more seconds. Returns a function from vehicle id and signal name to samples, whose
 * `timeS` is car time relative to `LIVE_START_US`.
 */
export function recordSimulation(seed, liveS, shouldRecord = (_name) => true) {
  const series = new Map();
  const recordSignal = (signal) => {
    if (!shouldRecord(signal.name)) return;
    const key = `${signal.vehicle_id}/${signal.name}`;
    if (!series.has(key)) series.set(key, []);
    series.get(key).push({
      timeS: (signal.timestamp - LIVE_START_US) / SECOND_US,
      value: signal.value,
      createdAt: signal.created_at,
    });
  };
  const { simulation, runSimulation } = createSimulationFixture(seed);
  while (!simulation.catchUp((sample) => recordSignal(toWireSignal(sample))));
  runSimulation(liveS, recordSignal);
  for (const samples of series.values()) samples.sort((a, b) => a.timeS - b.timeS);
  return (vehicle, name) => series.get(`${vehicle}/${name}`);
}

export const getLagS = (sample) => (parseTimeUs(sample.createdAt) - LIVE_START_US) / SECOND_US - sample.timeS;

/** Returns each maximal sequence of consecutive samples that satisfy `predicate`. */
export function findMatchingIntervals(samples, predicate) {
  const intervals = [];
  samples.forEach((sample, index) => {
    if (!predicate(sample)) return;
    if (index === 0 || !predicate(samples[index - 1])) intervals.push([]);
    intervals.at(-1).push(sample);
  });
  return intervals;
}
