import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { MinMaxBuckets } from '../../../src/series/buckets';
import { createSeriesFromPairs, generatePairs } from '../../support/series';

function computeBucketRanges(series, range, isStepped = false) {
  const buckets = new MinMaxBuckets();
  buckets.fill(series, 0, range, isStepped);
  return Array.from({ length: range.count }, (_, index) => [buckets.min[index], buckets.max[index]]);
}

const pairsArbitrary = fc
  .array(
    fc.tuple(
      fc.constantFrom(0.001, 0.01, 0.1, 3),
      fc.oneof({ weight: 20, arbitrary: fc.integer({ min: -500, max: 500 }) }, fc.constant(Number.NaN)),
    ),
    { maxLength: 400, size: 'max' },
  )
  .map((steps) => {
    let seconds = 0;
    return steps.map(([stepS, value]) => {
      seconds += stepS;
      return [seconds, value];
    });
  });

test('every sample lies inside its bucket, and a bucket is the same wherever the range starts', async () => {
  await fc.assert(
    fc.property(
      pairsArbitrary,
      fc.double({ min: 2e4, max: 3e6, noNaN: true }),
      fc.nat(40),
      fc.boolean(),
      (pairs, bucketUs, skippedCount, isStepped) => {
        const series = createSeriesFromPairs(pairs);
        const allRanges = computeBucketRanges(series, { first: 0, count: 80, bucketUs }, isStepped);
        for (const [index, timeUs] of series.slice().timeUs.entries()) {
          const extent = allRanges.find((_, bucket) => timeUs < Math.ceil((bucket + 1) * bucketUs));
          const value = series.values[index];
          if (extent && Number.isFinite(value)) expect(extent[0] <= value && value <= extent[1]).toBe(true);
        }
        expect(
          computeBucketRanges(series, { first: skippedCount, count: 80 - skippedCount, bucketUs }, isStepped),
        ).toEqual(allRanges.slice(skippedCount));
      },
    ),
    { seed: 5, numRuns: 100 },
  );
});

test('interpolates through the buckets between two samples, and holds the value when stepped', () => {
  const series = createSeriesFromPairs([
    [0, 0],
    [2, 40],
  ]);
  const range = { first: 0, count: 5, bucketUs: 500_000 };
  expect(computeBucketRanges(series, range)).toEqual([
    [0, 10],
    [10, 20],
    [20, 30],
    [30, 40],
    [40, 40],
  ]);
  expect(computeBucketRanges(series, range, true)).toEqual([
    [0, 0],
    [0, 0],
    [0, 0],
    [0, 0],
    [0, 40],
  ]);
});

test('buckets inside a gap are empty', () => {
  const series = createSeriesFromPairs([...generatePairs(0, 2, 10), ...generatePairs(4, 6, 10)]);
  expect(computeBucketRanges(series, { first: 0, count: 6, bucketUs: 1e6 }).map(([min, max]) => min <= max)).toEqual([
    true,
    true,
    false,
    false,
    true,
    true,
  ]);
});
