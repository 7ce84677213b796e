import { type ClockScenario, type EcuModel, EPOCH_CAR_S } from './clock-simulation';

type Random = () => number;
const pickRandom = <T>(random: Random, list: T[]): T => list[Math.floor(random() * list.length)]!;

const createSteadyEcu = (): EcuModel => ({ startCarS: EPOCH_CAR_S, intervalsS: [0.1, 1] });
const pickIntervals = (random: Random) => pickRandom(random, [[0.1], [0.1, 1], [0.1, 1, 10]]);
const pickBatchS = (random: Random) => pickRandom(random, [2, 3, 5, 10]);
const addOtherEcu = (random: Random, ecu: EcuModel) => (random() < 0.5 ? [ecu] : [createSteadyEcu(), ecu]);

function createRestartingEcu(random: Random, atS: number, intervalsS = pickIntervals(random)): EcuModel {
  return { startCarS: pickRandom(random, [5, 30, 3000]), intervalsS, step: { atS, offS: 3 * random() } };
}

function createSteppingEcu(random: Random, atS: number, intervalsS: number[], deltasS = [-5, 5, -30, 30]): EcuModel {
  return { startCarS: EPOCH_CAR_S, intervalsS, step: { atS, deltaS: pickRandom(random, deltasS) } };
}

function createOutage(random: Random) {
  return { fromS: 20, toS: 25 + 35 * random(), backfillDelayS: pickRandom(random, [0.2, 1.5, 5]) };
}

/** Each kind of schedule, by what happens in it. */
export const CLOCK_SCENARIOS: Record<string, (random: Random) => ClockScenario> = {
  'a radio sends batches': (random) => ({
    durationS: 60,
    batchS: pickBatchS(random),
    ecus: [{ startCarS: 100, intervalsS: pickRandom(random, [[0.1, 1, 10], [0.3], [1], [0.7, 1, 1, 3]]) }],
  }),
  'an ECU is offset behind a radio that sends batches': (random) => ({
    durationS: 50,
    batchS: pickBatchS(random),
    ecus: [
      createSteadyEcu(),
      { startCarS: EPOCH_CAR_S + pickRandom(random, [-5, 5, -30, 30, -3600]), intervalsS: pickIntervals(random) },
    ],
  }),
  'an ECU restarts in one of the first batches': (random) => {
    const batchS = pickBatchS(random);
    const ecus = addOtherEcu(random, createRestartingEcu(random, batchS * (1 + 4 * random())));
    return { durationS: 8 * batchS + 10, batchS, ecus };
  },
  'a clock steps in one of the first batches': (random) => {
    const batchS = pickBatchS(random);
    const ecus = addOtherEcu(random, createSteppingEcu(random, batchS * (1 + 4 * random()), pickIntervals(random)));
    return { durationS: 8 * batchS + 10, batchS, ecus };
  },
  'an ECU restarts during an outage': (random) => {
    const outage = createOutage(random);
    const atS = outage.fromS + random() * (outage.toS - outage.fromS);
    return { durationS: 90, outage, ecus: addOtherEcu(random, createRestartingEcu(random, atS)) };
  },
  'a clock steps during an outage': (random) => {
    const outage = createOutage(random);
    const atS = outage.fromS + random() * (outage.toS - outage.fromS);
    return { durationS: 90, outage, ecus: addOtherEcu(random, createSteppingEcu(random, atS, pickIntervals(random))) };
  },
  'a clock with a fast and a slow signal steps': (random) => ({
    durationS: 100,
    ecus: addOtherEcu(random, createSteppingEcu(random, 30 + 10 * random(), [0.1, 1, 5, 10])),
  }),
  'a clock with only slow signals steps': (random) => ({
    durationS: 120,
    ecus: addOtherEcu(random, createSteppingEcu(random, 40 + 10 * random(), [10, 10, 10])),
  }),
  'a clock with one slow signal steps': (random) => ({
    durationS: 120,
    ecus: addOtherEcu(random, createSteppingEcu(random, 40 + 10 * random(), [10])),
  }),
  'a backlog follows a radio shadow': (random) => ({
    durationS: 120,
    shadow: { fromS: 30, toS: 32 + 20 * random(), speed: pickRandom(random, [1.5, 3, 1000]) },
    outage: random() < 0.5 ? createOutage(random) : undefined,
    ecus: addOtherEcu(random, {
      startCarS: 100,
      intervalsS: pickRandom(random, [[0.1, 1, 10], [1, 1], [10, 10, 10], [10]]),
    }),
  }),
};
