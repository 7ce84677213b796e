import { expect, test } from 'vitest';
import { createSeededRandom } from '../../../src/sim/random';
import { CLOCK_SCENARIOS } from '../../support/clock-scenarios';
import { deliverSamples, runClockScenario } from '../../support/clock-simulation';

const listSeeds = (count: number) => Array.from({ length: count }, (_, seed) => seed);

test.each(Object.keys(CLOCK_SCENARIOS))('each sample is drawn where it was measured when %s', (name) => {
  const failedSeeds = listSeeds(50).filter((seed) => {
    const random = createSeededRandom(seed, 1);
    const schedule = CLOCK_SCENARIOS[name](random);
    const errorsS = runClockScenario(schedule, random).map(({ errorS }) => errorS);
    // The offset includes the shortest delay, which in a batch is up to one interval of the fastest signal.
    const maxDelayS = schedule.batchS ? Math.min(...schedule.ecus[0].intervalsS) : 0;
    const [minErrorS, maxErrorS] = [Math.min(...errorsS), Math.max(...errorsS)];
    return !(maxErrorS - minErrorS < 0.3 && minErrorS > -0.3 && maxErrorS < 0.3 + maxDelayS);
  });
  expect(failedSeeds).toEqual([]);
});

test('a replay that is too fast for its machine keeps its order, across stalls and a backfill', () => {
  const failedSeeds = listSeeds(100).filter((seed) => {
    const random = createSeededRandom(seed, 1);
    const [stallProbability, maxStallS] = [[0.02, 0.1, 0.3, 1][seed % 4], [0.5, 1.5, 4][seed % 3]];
    const samples = [];
    let atS = 0;
    for (let row = 0; row < 400; row++) {
      if (row % 5 === 0) atS += random() * (random() < stallProbability ? maxStallS : 0.1);
      // `play` advances each signal by at least 1 µs, however high the speed.
      for (const period of [1, 3, 25].filter((period) => row % period === 0))
        samples.push({
          name: `${period}`,
          carUs: 1.4e15 + row / period,
          ingestUs: 1.8e15 + Math.round(atS * 1e6),
          atS,
        });
    }
    const [openedS, backfillDelayS] = [random() * atS, random() * 4];
    const deliveries = samples.map((sample) =>
      sample.atS < openedS
        ? { atS: openedS + backfillDelayS, origin: 'backfill', sample }
        : { atS: sample.atS, origin: 'live', sample },
    );
    const timesUs = new Map();
    deliverSamples(deliveries, (sample, timeUs) => timesUs.set(sample, timeUs));
    return !Map.groupBy(samples, ({ name }) => name)
      .values()
      .every((list) => list.slice(1).every((sample, index) => timesUs.get(sample) > timesUs.get(list[index])));
  });
  expect(failedSeeds).toEqual([]);
});

test.each([0.3, 0.7])(
  'a relay that stalls for seconds, and is otherwise busy %d of the time, moves no sample',
  (load) => {
    const failedSeeds = listSeeds(25).filter((seed) => {
      const random = createSeededRandom(seed, 1);
      const deliveries = [];
      let atS = 0;
      for (let tick = 0; tick < 9_000; tick++) {
        const isStarved = tick > 1_000 && tick < 7_000;
        atS = Math.max(atS + (isStarved ? load * (0.5 + random()) * 0.01 : 0.001), tick / 100 + 0.015);
        if (isStarved && random() < 0.003) atS += random() * 4.5;
        for (const period of [1, 10, 100].filter((period) => tick % period === 0)) {
          const sample = { name: `${period}`, carUs: 1.8e15 + tick * 1e4, ingestUs: 1.8e15 + Math.round(atS * 1e6) };
          deliveries.push({ atS, origin: 'live', sample });
        }
      }
      const shiftsUs = new Set();
      deliverSamples(deliveries, (sample, timeUs) => shiftsUs.add(timeUs - sample.carUs));
      return shiftsUs.size !== 1;
    });
    expect(failedSeeds).toEqual([]);
  },
);
