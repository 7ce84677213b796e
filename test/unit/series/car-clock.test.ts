import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { CarClock, createCarTimeConverter } from '../../../src/series/car-clock';
import { Simulation, VEHICLE_SETUPS } from '../../../src/sim/simulation';

const SECOND_US = 1e6;
const START_US = 1_800_000_000 * SECOND_US;

/**
 * Generates samples whose car clock is off by `errorS`, and which are ingested `lateS(trueS)` after they were measured.
 */
function generateSamples(fromS, toS, { errorS = 0, lateS = (_trueS) => 0.02, rateHz = 20, origin = 'live' } = {}) {
  return Array.from({ length: Math.round((toS - fromS) * rateHz) }, (_, index) => {
    const trueS = fromS + index / rateHz;
    const toTimeUs = (seconds) => START_US + Math.round(seconds * SECOND_US);
    return {
      origin,
      trueUs: toTimeUs(trueS),
      carUs: toTimeUs(trueS + errorS),
      ingestUs: toTimeUs(trueS + lateS(trueS)),
    };
  });
}
const generateBackfill = (fromS, toS, options = {}) => generateSamples(fromS, toS, { ...options, origin: 'backfill' });
const mergeByIngestTime = (...parts) => parts.flat().sort((a, b) => a.ingestUs - b.ingestUs);

/** With `isRealTime`, real time advances with the samples' ingest times. Otherwise they all arrive at once. */
function runClock(samples, restored, isRealTime = false) {
  const emitted = [];
  const clock = new CarClock(
    () => (sample, timeUs, segmentId) => emitted.push({ ...sample, timeUs, segmentId }),
    restored,
  );
  for (const [index, sample] of samples.entries()) {
    const { origin, name = 'speed', carUs, ingestUs } = sample;
    if (isRealTime && index > 0) clock.advanceTime(ingestUs - samples[index - 1].ingestUs);
    clock.addSamples(origin, { names: [name], carUs: [carUs], ingestUs: [ingestUs], values: [sample] });
  }
  clock.advanceTime(3 * SECOND_US);
  const state = clock.getState();
  const errorsS = emitted.map(({ timeUs, trueUs }) => Math.abs(timeUs + state.offsetUs - trueUs) / SECOND_US);
  expect(emitted.length).toBe(samples.length);
  return { emitted, state, errorsS, maxErrorS: errorsS.reduce((a, b) => Math.max(a, b)) };
}

test.each([3600, -3600, -1_700_000_000])('a clock that is off by %d s is aligned with ingest time', (errorS) => {
  const { state, maxErrorS } = runClock(generateSamples(0, 30, { errorS }));
  expect(maxErrorS).toBeLessThan(0.05);
  expect(state.segments.map((segment) => Math.round(-segment.delayUs / SECOND_US))).toEqual([errorS]);
});

test.each([
  [-3600, 20],
  [-10, 20],
  [-2, 20],
  [2, 20],
  [10, 20],
  [3600, 20],
  [-10, 1],
  [3600, 1],
])('a step of %d s at %d Hz starts a new segment that follows the previous one', (errorS, rateHz) => {
  const { emitted, maxErrorS } = runClock([
    ...generateSamples(0, 30, { rateHz }),
    ...generateSamples(30, 60, { errorS, rateHz }),
  ]);
  expect(maxErrorS).toBeLessThan(0.05);
  expect(emitted.map(({ segmentId }) => segmentId)).toEqual(
    emitted.map(({ trueUs }) => (trueUs < START_US + 30 * SECOND_US ? 0 : 1)),
  );
});

test('one sample with a timestamp next year is emitted at its arrival time and affects no others', () => {
  const { emitted, maxErrorS } = runClock(
    mergeByIngestTime(generateSamples(0, 30), generateSamples(15.01, 15.06, { errorS: 365 * 86400 })),
  );
  expect(maxErrorS).toBeLessThan(0.05);
  expect(emitted.filter(({ segmentId }) => segmentId !== 0).length).toBe(1);
});

test.each([
  ['in one burst, before the live samples', (trueS) => 30 - trueS],
  ['beside the live samples', () => 10],
  ['in a burst among the live samples', (trueS) => 33 + (trueS - 20) / 10 - trueS],
])('samples uploaded late %s are emitted at their measurement time', (_, lateS) => {
  const { state, maxErrorS } = runClock(
    mergeByIngestTime(generateSamples(0, 20), generateSamples(20, 30, { lateS }), generateSamples(30, 60)),
  );
  expect(maxErrorS).toBeLessThan(0.05);
  expect(state.segments.length).toBe(1);
});

test('first samples that arrive together and out of order share one segment', () => {
  const samples = [1, 2, 5, 3, 4].flatMap((atS, index) =>
    generateSamples(atS, atS + 1, { rateHz: 1, lateS: () => 5 - atS + index / 1000 }),
  );
  const { state, maxErrorS } = runClock(samples);
  expect(maxErrorS).toBeLessThan(0.05);
  expect(state.segments.length).toBe(1);
});

test('a late first sample does not determine the offset', () => {
  const { state, maxErrorS } = runClock(
    mergeByIngestTime(generateSamples(0, 10, { lateS: (trueS) => 10 - trueS }), generateSamples(10, 20)),
  );
  expect(maxErrorS).toBeLessThan(0.05);
  expect(state.segments.length).toBe(1);
});

test('a clock that stopped while the car was off is eventually realigned', () => {
  const { errorsS } = runClock([...generateSamples(0, 30), ...generateSamples(90, 130, { errorS: -60 })]);
  expect(Math.max(...errorsS.slice(-400))).toBeLessThan(0.05);
});

test.each([
  [-5, 1],
  [-2, 2],
])('a step of %d s in an irregular 0.1 Hz signal misplaces at most %i samples', (errorS, maxCount) => {
  const samples = Array.from({ length: 20 }, (_, index) => {
    const atS = 10 * index + 0.4 * (index % 2);
    return generateSamples(atS, atS + 1, { rateHz: 1, errorS: index < 6 ? 0 : errorS });
  });
  const { errorsS } = runClock(samples.flat(), undefined, true);
  expect(errorsS.filter((sampleErrorS) => sampleErrorS > 0.05).length).toBeLessThanOrEqual(maxCount);
});

test('drift in either direction is tracked without a new segment', () => {
  for (const driftRate of [2e-4, -2e-4]) {
    const samples = generateSamples(0, 3 * 3600, { rateHz: 2 }).map((sample) => ({
      ...sample,
      carUs: sample.carUs + Math.round((sample.trueUs - START_US) * driftRate),
    }));
    const { state, errorsS } = runClock(samples);
    expect(errorsS.at(-1)).toBeLessThan(0.05);
    expect(state.segments.length).toBe(1);
  }
});

test('a step that appears only in a backfill is handled like one in the live stream', () => {
  const { state, maxErrorS } = runClock([
    ...generateSamples(60, 61),
    ...generateBackfill(57, 60),
    ...generateBackfill(0, 30, { errorS: -20 }),
    ...generateBackfill(30, 57),
  ]);
  expect(maxErrorS).toBeLessThan(0.05);
  expect(state.segments.length).toBe(2);
});

test.each([-20, -3, 20, -3600])('a step of %d s during an outage is located by the backfill', (errorS) => {
  const { state, maxErrorS } = runClock([
    ...generateSamples(0, 30),
    ...generateSamples(60, 61, { errorS }),
    ...generateBackfill(30, 40),
    ...generateBackfill(40, 60, { errorS }),
    ...generateSamples(61, 90, { errorS }),
  ]);
  expect(maxErrorS).toBeLessThan(0.05);
  expect(state.segments.length).toBe(2);
});

test('a step during an outage is found before a slow backfill reveals it', () => {
  const after = { errorS: -20 };
  const { errorsS } = runClock([
    ...generateSamples(0, 30),
    ...generateSamples(60, 65, after),
    ...generateBackfill(30, 40),
    ...generateBackfill(40, 60, after),
    ...generateSamples(65, 70, after),
  ]);
  expect(Math.max(...errorsS)).toBeLessThan(0.05);
});

test('a backfill long after a backward step is assigned to the new segment', () => {
  const after = { errorS: -20 };
  const { maxErrorS } = runClock([
    ...generateBackfill(0, 30),
    ...generateSamples(30, 40),
    ...generateSamples(40, 100, after),
    ...generateSamples(110, 111, after),
    ...generateBackfill(100, 110, after),
  ]);
  expect(maxErrorS).toBeLessThan(0.05);
});

test('a backlog that grew during an outage is not treated as a step', () => {
  const backlog = { lateS: (trueS) => 0.02 + (trueS - 30) / 4 };
  const { state, maxErrorS } = runClock([
    ...generateSamples(0, 30),
    ...generateSamples(60, 61, backlog),
    ...generateBackfill(30, 60, backlog),
  ]);
  expect(maxErrorS).toBeLessThan(0.05);
  expect(state.segments.length).toBe(1);
});

test('a backfill that starts inside a backlog stays in its segment', () => {
  const backlog = { lateS: (trueS) => 0.02 + Math.max(0, trueS - 10) / 4 };
  const { state, maxErrorS } = runClock([
    ...generateSamples(0, 30, backlog),
    ...generateSamples(60, 61, backlog),
    ...generateBackfill(30, 60, backlog),
  ]);
  expect(maxErrorS).toBeLessThan(0.05);
  expect(state.segments.length).toBe(1);
});

test.each([
  ['grows', (trueS) => 0.02 + Math.max(0, trueS - 20) / 4],
  ['drains', (trueS) => 0.02 + Math.max(0, Math.min(trueS - 20, (80 - trueS) / 2))],
])('a page that opens during a backlog that %s aligns it using the history', (_, lateS) => {
  const { state, maxErrorS } = runClock([
    ...generateSamples(60, 66, { lateS }),
    ...generateBackfill(0, 60, { lateS }),
    ...generateSamples(66, 70, { lateS }),
  ]);
  expect(maxErrorS).toBeLessThan(0.05);
  expect(state.segments.length).toBe(1);
});

test('a page that opens soon after a backward step uses the new segment once the history arrives', () => {
  const after = { errorS: -20 };
  const { errorsS } = runClock([
    ...generateSamples(60, 60.1, after),
    ...generateBackfill(0, 30),
    ...generateBackfill(30, 60, after),
    ...generateSamples(60.1, 70, after),
  ]);
  expect(Math.max(...errorsS.slice(2))).toBeLessThan(0.05);
});

test('a restored clock assigns the same times to the same samples', () => {
  const samples = [...generateSamples(0, 30), ...generateSamples(30, 60, { errorS: -500 })];
  const before = runClock(samples);
  expect(runClock(samples.slice(900), before.state).emitted).toEqual(before.emitted.slice(900));
});

test('for any timestamps, each sample is emitted once and its original timestamp is recoverable', async () => {
  const sampleArbitrary = fc.record({
    origin: fc.constantFrom('live', 'backfill'),
    carUs: fc.oneof(
      fc.integer({ min: START_US, max: START_US + 30 * SECOND_US }),
      fc.integer({ min: 1, max: 2 * START_US }),
    ),
    ingestUs: fc.integer({ min: START_US, max: START_US + 30 * SECOND_US }),
  });
  await fc.assert(
    fc.property(
      fc.array(sampleArbitrary, { minLength: 1, maxLength: 80, size: 'max' }),
      fc.boolean(),
      (samples, isSorted) => {
        const { emitted, state } = runClock(isSorted ? mergeByIngestTime(samples) : samples);
        const toCarUs = createCarTimeConverter(state);
        expect(emitted.map(({ timeUs, segmentId }) => toCarUs(timeUs, segmentId))).toEqual(
          emitted.map(({ carUs }) => carUs),
        );
      },
    ),
    { seed: 4, numRuns: 300 },
  );
});

test.each([0.1, 0.2])('late samples that each follow an on-time one at %d Hz are not a step', (rateHz) => {
  const { state, maxErrorS } = runClock(
    mergeByIngestTime(
      generateSamples(0, 60, { rateHz }),
      generateSamples(60, 90, { rateHz, lateS: () => 30.5 }),
      generateSamples(90, 200, { rateHz }),
    ),
    undefined,
    true,
  );
  expect(maxErrorS).toBeLessThan(0.05);
  expect(state.segments.length).toBe(1);
});

const createBatchDelay = (batchS) => (trueS) => (Math.floor(trueS / batchS + 1e-9) + 1) * batchS - trueS;

test.each([2, 3, 5, 10])('a restart is found behind a radio that sends a batch every %d s', (batchS) => {
  const lateS = createBatchDelay(batchS);
  for (const restartS of [60, 60.1, 60.6, 61.3]) {
    const { state, maxErrorS } = runClock(
      [...generateSamples(0, restartS, { lateS }), ...generateSamples(restartS + 3, 120, { lateS, errorS: -restartS })],
      undefined,
      true,
    );
    expect(maxErrorS).toBeLessThan(0.15);
    expect(state.segments.length).toBe(2);
  }
});

test('a restart is found in the batch that has it, before the batches are known to be regular', () => {
  const lateS = createBatchDelay(10);
  const { maxErrorS } = runClock([
    ...generateSamples(0, 30, { lateS }),
    ...generateSamples(30, 90, { lateS, errorS: -30 }),
  ]);
  expect(maxErrorS).toBeLessThan(0.15);
});

test('an ECU that is 30 s behind is aligned after three batches that are grouped by signal', () => {
  const lateS = createBatchDelay(5);
  const cellSamples = generateSamples(0, 60, { lateS, errorS: -30 }).map((sample) => ({ ...sample, name: 'cell' }));
  const { emitted, errorsS } = runClock(mergeByIngestTime(generateSamples(0, 60, { lateS }), cellSamples));
  const laterErrorsS = errorsS.filter((_, index) => emitted[index].trueUs >= START_US + 15 * SECOND_US);
  expect(Math.max(...laterErrorsS)).toBeLessThan(0.15);
});

test('an ECU that is 30 s behind is aligned from the first batch of a radio', () => {
  const lateS = createBatchDelay(5);
  const cellSamples = generateSamples(0, 60, { lateS, errorS: -30 }).map((sample) => ({ ...sample, name: 'cell' }));
  const samples = [...generateSamples(0, 60, { lateS }), ...cellSamples].sort((a, b) => a.trueUs - b.trueUs);
  expect(runClock(samples).maxErrorS).toBeLessThan(0.15);
});

test.each([0.2, 0.5, 1, 2, 5])('a late upload beside a %d Hz signal fills its past, whatever its phase', (rateHz) => {
  const misplacedDelaysS = Array.from({ length: 100 }, (_, index) => 30 + index / 100 / rateHz).filter((delayS) => {
    const { state, maxErrorS } = runClock(
      mergeByIngestTime(
        generateSamples(0, 40, { rateHz }),
        generateSamples(40, 60, { rateHz, lateS: (trueS) => delayS + 0.02 * Math.cos(trueS) }),
        generateSamples(60, 120, { rateHz }),
      ),
    );
    return state.segments.length > 1 || maxErrorS > 0.05;
  });
  expect(misplacedDelaysS).toEqual([]);
});

test("the demo's late uploads start no clock segment", () => {
  const simulation = new Simulation(1, () => START_US);
  const clocks = new Map(VEHICLE_SETUPS.map(({ id }) => [id, new CarClock(() => () => undefined)]));
  const addSample = ({ vehicle, name, carUs, ingestUs }) =>
    clocks.get(vehicle).addSamples('live', { names: [name], carUs: [carUs], ingestUs: [ingestUs], values: [0] });
  while (!simulation.catchUp(addSample));
  expect(Array.from(clocks.values(), (clock) => clock.getState().segments.length)).toEqual([1, 1]);
});
