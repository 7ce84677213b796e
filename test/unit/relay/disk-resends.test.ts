import { expect, test } from 'vitest';
import { MS_US, SECOND_US } from '../../../src/time/units';
import { openTestHistory, START_US } from '../../support/disk-history';

const INTERVAL_US = 10 * MS_US;

/** Returns the samples [`from`, `to`) of a 100 Hz signal. They are on time, unless they all arrive at `ingestUs`. */
const createSamples = (from, to, { ingestUs = undefined, carStartUs = START_US, delayUs = 0 } = {}) =>
  Array.from({ length: to - from }, (_, offset) => ({
    carUs: carStartUs + (from + offset) * INTERVAL_US,
    ingestUs: ingestUs ?? START_US + (from + offset) * INTERVAL_US + delayUs,
    value: 1,
  }));
const arrivingAt = (seconds) => ({ ingestUs: START_US + seconds * SECOND_US });

test.each([
  ['one sample, 2 s later', [createSamples(0, 500), createSamples(499, 500, arrivingAt(7))], 500],
  ['the last 3 s, after an outage', [createSamples(0, 500), createSamples(200, 900, arrivingAt(9))], 900],
  ['the last 3 s, and nothing more', [createSamples(0, 500), createSamples(200, 500, arrivingAt(9))], 500],
  [
    'an old sample among new ones',
    [createSamples(0, 500), createSamples(100, 101, arrivingAt(4.995)), createSamples(500, 900)],
    900,
  ],
  [
    'no sample, since the clock steps back 3 s',
    [createSamples(0, 500), createSamples(200, 900, { delayUs: 3 * SECOND_US })],
    1200,
  ],
  [
    'no sample, since the car restarts and uploads late',
    [createSamples(0, 500, { carStartUs: 1 }), createSamples(0, 500, { carStartUs: 1, ...arrivingAt(11) })],
    1000,
  ],
])('the archive returns each sample once if a publisher repeats %s', async (_name, parts, expectedCount) => {
  const history = await openTestHistory();
  for (const sample of parts.flat()) history.append(sample);
  history.advanceTo(START_US + 20 * SECOND_US);
  const query = { vehicle: 'car', fromUs: START_US, toUs: history.nowUs };
  const windows = await Array.fromAsync(history.archive.readSamples(query));
  expect(windows.flatMap(({ blocks }) => [...blocks[0].values])).toHaveLength(expectedCount);
});
