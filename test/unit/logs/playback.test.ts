import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Playback } from '../../../src/logs/playback';

const NOW_US = 1.8e15;
const createVehicles = (...columns) => [
  {
    id: 'car',
    signals: columns.map((times, signalIndex) => ({
      name: `s${signalIndex}`,
      carUs: Float64Array.from(times),
      values: Float64Array.from(times.keys()),
    })),
  },
];
const getPassTimes = (playback) => Array.from(playback.generatePass(), ({ carUs, dueUs }) => [carUs, dueUs]);

test("the first pass keeps the file's timestamps, and the next follows one step later", () => {
  const playback = new Playback(createVehicles([1000, 1100, 1200], [1150]), 1, NOW_US);
  expect(getPassTimes(playback)).toEqual([
    [1000, 0],
    [1100, 100],
    [1150, 150],
    [1200, 200],
  ]);
  expect(getPassTimes(playback)).toEqual([
    [1300, 300],
    [1400, 400],
    [1450, 450],
    [1500, 500],
  ]);
});

test('speed divides the intervals, including those of lap marks', () => {
  const playback = new Playback(createVehicles([1000, 1100, 1200]), 4, NOW_US);
  expect(playback.toPublishedUs(1100)).toBe(1025);
  expect(getPassTimes(playback)).toEqual([
    [1000, 0],
    [1025, 25],
    [1050, 50],
  ]);
});

test('a log that starts at zero is shifted to now, and a gap of a year is skipped', () => {
  expect(getPassTimes(new Playback(createVehicles([0, 3e13]), 1, NOW_US))).toEqual([
    [NOW_US, 0],
    [NOW_US + 3e13, 1e6],
  ]);
});

test('at any speed, each pass gives every sample in order, with unique timestamps', async () => {
  const times = fc
    .uniqueArray(fc.integer({ min: -50, max: 500 }), { minLength: 1 })
    .map((list) => list.sort((a, b) => a - b));
  const property = fc.property(fc.array(times, { minLength: 1 }), fc.constantFrom(0.1, 1, 3, 1e6), (columns, speed) => {
    const playback = new Playback(createVehicles(...columns), speed, NOW_US);
    const played = [...playback.generatePass(), ...playback.generatePass()];
    expect(played.every(({ dueUs }, index) => index === 0 || dueUs >= played[index - 1].dueUs)).toBe(true);
    for (const [signalIndex, column] of columns.entries()) {
      const signalSamples = played.filter(({ name }) => name === `s${signalIndex}`);
      expect(signalSamples.map(({ value }) => value)).toEqual([...column.keys(), ...column.keys()]);
      expect(
        signalSamples.every(
          ({ carUs }, index) => Number.isInteger(carUs) && carUs > (signalSamples[index - 1]?.carUs ?? 0),
        ),
      ).toBe(true);
    }
  });
  await fc.assert(property, { seed: 2 });
});
