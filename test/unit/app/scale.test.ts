import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { AutoRange, computeValueTicks } from '../../../src/app/rendering/plot/scale';
import { formatDuration, formatElapsed, formatNumber, formatTimeOfDay } from '../../../src/app/ui/format';

test('a range grows immediately, shrinks only after a delay, and is unchanged by empty data', () => {
  const autoRange = new AutoRange();
  autoRange.update({ min: 0, max: 10 }, 0, false);
  autoRange.update({ min: 0, max: 500 }, 100, false);
  const grownRange = autoRange.range;
  expect(grownRange.max).toBeGreaterThanOrEqual(500);
  autoRange.update({ min: 0, max: 10 }, 1000, false);
  autoRange.update({ min: 0, max: 10 }, 3000, false);
  autoRange.update({ min: Infinity, max: -Infinity }, 60_000, false);
  expect(autoRange.range).toBe(grownRange);
  autoRange.update({ min: 0, max: 10 }, 61_000, false);
  expect(autoRange.range).toEqual({ min: 0, max: 11 });
});

test('any finite data gets a range that contains it, with a few distinct tick labels', async () => {
  const value = fc.double({ noNaN: true, noDefaultInfinity: true });
  const nearlyEqualPair = fc
    .tuple(value, fc.double({ min: 0, max: 1e-3, noNaN: true }))
    .map(([a, fraction]) => [a, a * (1 - fraction)]);
  await fc.assert(
    fc.property(fc.oneof(fc.tuple(value, value), nearlyEqualPair), (bounds) => {
      const data = { min: Math.min(...bounds), max: Math.max(...bounds) };
      const autoRange = new AutoRange();
      autoRange.update(data, 0, false);
      const labels = computeValueTicks(autoRange.range, 6).map(({ label }) => label);
      expect(autoRange.contains(data)).toBe(true);
      expect(labels.length).toBeGreaterThan(1);
      expect(labels.length).toBeLessThan(12);
      expect(computeValueTicks(autoRange.range, 1).length).toBeGreaterThan(0);
      expect(new Set(labels).size).toBe(labels.length);
    }),
    { seed: 6, numRuns: 3000 },
  );
});

test('formats numbers, elapsed times, durations and clock times', () => {
  expect([formatNumber(-0.004, 2), formatNumber(-12.345, 1), formatNumber(-7.5e177, 1)]).toEqual([
    '0.00',
    '−12.3',
    '−7.500e177',
  ]);
  expect([83_456_000, 59_999_600, -1_500_000].map((us) => formatElapsed(us))).toEqual([
    '1:23.456',
    '1:00.000',
    '−0:01.500',
  ]);
  expect([250_000, 60e6, 1800e6].map(formatDuration)).toEqual(['250 ms', '60 s', '30 min']);
  expect(formatTimeOfDay(new Date(2027, 0, 2, 9, 5, 7).getTime() * 1000 + 42_000, 3)).toBe('09:05:07.042');
});
