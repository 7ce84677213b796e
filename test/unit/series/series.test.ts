import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createColumns } from '../../../src/series/columns';
import { createEmptyRange } from '../../../src/series/extremes';
import { computeRateHz, getValueAt, isGapBefore } from '../../../src/series/sample-interval';
import { Series } from '../../../src/series/series';
import { computeStatistics } from '../../../src/series/statistics';
import { createColumnsFromPairs, createSeriesFromPairs, generatePairs } from '../../support/series';

const timeArbitrary = fc.integer({ min: 0, max: 600 });
const valueArbitrary = fc.oneof(fc.integer({ min: -99, max: 99 }), fc.constantFrom(Number.NaN, Infinity, -Infinity));
const stepArbitrary = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({ add: fc.array(fc.tuple(timeArbitrary, valueArbitrary), { maxLength: 150, size: 'max' }) }),
  },
  fc.record({ fromUs: timeArbitrary, toUs: timeArbitrary }),
);
const findGapTimes = (series: Series) =>
  [...series.slice().timeUs].filter((_, index) => index > 0 && isGapBefore(series, index));

test('matches a sorted list model after any merges and removals, including extremes and changed spans', async () => {
  await fc.assert(
    fc.property(fc.array(stepArbitrary, { maxLength: 12 }), timeArbitrary, (steps, start) => {
      const series = new Series();
      let model = [];
      for (const { add, fromUs, toUs } of steps) {
        const previousModel = model;
        const version = series.version;
        if (add) {
          const addedSamples = add.filter(
            (sample, index) =>
              ![...model, ...add.slice(index + 1)].some(
                (other) => other[0] === sample[0] && Object.is(other[1], sample[1]),
              ),
          );
          model = [...model, ...addedSamples].sort((a, b) => a[0] - b[0]);
          const times = add.map(([timeUs]) => timeUs);
          expect(
            series.merge(
              createColumns(
                times,
                add.map(([, value]) => value),
                times,
              ),
            ),
          ).toBe(addedSamples.length);
        } else {
          model = model.filter(([timeUs]) => timeUs < fromUs || timeUs >= toUs);
          series.remove({ fromUs, toUs });
        }
        const times = model.map(([timeUs]) => timeUs);
        const values = model.map(([, value]) => value);
        expect(series.slice()).toEqual(createColumns(times, values, times));
        expect(series.findIndexAtOrBefore(start)).toBe(times.findLastIndex((timeUs) => timeUs <= start));

        const from = Math.min(start % 40, series.length);
        const finite = values.slice(from).filter(Number.isFinite);
        const range = createEmptyRange();
        series.extendValueRange(range, from, series.length);
        expect(range).toEqual({ min: Math.min(...finite), max: Math.max(...finite) });

        const changed = series.getChangedSpanSince(version);
        const changedTimes = [...new Set(previousModel).symmetricDifference(new Set(model))].map(([timeUs]) => timeUs);
        expect(changedTimes.filter((timeUs) => !(changed?.fromUs <= timeUs && timeUs < changed.toUs))).toEqual([]);
      }
    }),
    { seed: 3, numRuns: 200 },
  );
});

test('samples that arrive as 1, 2, 5, 3, 4 are stored in order, and the newest stays 5', () => {
  const series = new Series();
  for (const seconds of [1, 2, 5, 3, 4]) series.merge(createColumnsFromPairs([[seconds, seconds]]));
  expect([...series.slice().values]).toEqual([1, 2, 3, 4, 5]);
});

test('reports all time as changed for a version older than the change log', () => {
  const series = new Series();
  for (const pair of generatePairs(0, 10, 10)) series.merge(createColumnsFromPairs([pair]));
  expect(series.getChangedSpanSince(0)).toEqual({ fromUs: -Infinity, toUs: Infinity });
  expect(series.getChangedSpanSince(99)).toEqual({ fromUs: 9_900_000, toUs: 9_900_001 });
});

test('releases memory when samples are removed', () => {
  const series = createSeriesFromPairs(generatePairs(0, 1000, 100));
  series.remove({ fromUs: -Infinity, toUs: 990e6 });
  expect(series.values.buffer.byteLength).toBeLessThan(2000 * 8);
});

test('a recurring 5 s pause is a gap in a 10 Hz signal, and a 1 Hz signal has no gaps', () => {
  const flapping = createSeriesFromPairs([0, 6, 12, 18].flatMap((from) => generatePairs(from, from + 1, 10)));
  expect(findGapTimes(flapping)).toEqual([6e6, 12e6, 18e6]);
  expect(getValueAt(flapping, 3e6)).toBeNaN();
  expect(computeRateHz(flapping)).toBeCloseTo(10);
  expect(findGapTimes(createSeriesFromPairs(generatePairs(0, 60, 1)))).toEqual([]);
});

test('a sender that bursts five times a second has no gaps once the pattern repeats', () => {
  const bursts = createSeriesFromPairs(
    generatePairs(0, 10, 5).flatMap(([from]) => generatePairs(from, from + 0.008, 1000)),
  );
  expect(findGapTimes(bursts).filter((timeUs) => timeUs > 500_000)).toEqual([]);
});

test('statistics use finite samples, and report whether the span has a gap', () => {
  const series = createSeriesFromPairs([
    ...generatePairs(0, 10, 10, (_, index) => 1e14 + (index % 2)),
    ...generatePairs(15, 20, 10),
  ]);
  const completeStatistics = computeStatistics(series, { fromUs: 1e6, toUs: 9e6 });
  expect(completeStatistics).toMatchObject({ count: 80, min: 1e14, max: 1e14 + 1, hasGap: false });
  expect(completeStatistics.standardDeviation).toBeCloseTo(0.5, 1);
  for (const [from, to] of [
    [5, 12],
    [12, 17],
    [5, 17],
    [11, 12],
    [-3, 5],
  ]) {
    expect(computeStatistics(series, { fromUs: from * 1e6, toUs: to * 1e6 }).hasGap).toBe(true);
  }
});

test('the extremes of any range stay correct through appends, backfills and evictions', async () => {
  const operationArbitrary = fc.record({
    kind: fc.constantFrom('append', 'append', 'evict', 'backfill'),
    size: fc.nat(3_000),
    from: fc.nat(),
    to: fc.nat(),
  });
  const generateNoise = (timeUs) => (timeUs % 97 === 0 ? Number.NaN : Math.sin(timeUs * 12.9898) * 1e4);
  await fc.assert(
    fc.property(fc.array(operationArbitrary, { maxLength: 25, size: 'max' }), (operations) => {
      const series = new Series();
      const addSamples = (times) => series.merge(createColumns(times, times.map(generateNoise)));
      let endUs = 0;
      for (const { kind, size, from, to } of operations) {
        const generateTimes = (startUs) => Array.from({ length: size }, (_, index) => startUs + 2 * index);
        if (kind === 'evict') series.remove({ fromUs: -Infinity, toUs: series.timeUs[0] + size });
        else addSamples(generateTimes(kind === 'append' ? endUs : endUs - 3 * size + 1));
        if (kind === 'append') endUs += 2 * size;
        const bounds = [from, to].map((index) => index % (series.length + 1)).sort((a, b) => a - b);
        for (const [first, last] of [bounds, [0, series.length]]) {
          const finite = series.values.subarray(first, last).filter(Number.isFinite);
          const range = createEmptyRange();
          series.extendValueRange(range, first, last);
          expect(range).toEqual({
            min: finite.reduce((a, b) => Math.min(a, b), Infinity),
            max: finite.reduce((a, b) => Math.max(a, b), -Infinity),
          });
        }
      }
    }),
    { seed: 5, numRuns: 80 },
  );
});

test('reports an eviction and an append as separate changes, so that the range between them is not redrawn', () => {
  const series = createSeriesFromPairs(generatePairs(0, 100, 1));
  const { version } = series;
  series.remove({ fromUs: -Infinity, toUs: 2e6 });
  series.merge(createColumnsFromPairs([[100, 1]]));
  expect(series.getChangesSince(version)).toEqual([
    { fromUs: 0, toUs: 1_000_001 },
    { fromUs: 100e6, toUs: 100_000_001 },
  ]);
});
