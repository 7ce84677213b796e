import { expect, test } from 'vitest';
import { computeBudget } from '../../../src/analysis/laps/budget';
import { forecastLimit, getPaceAdvice } from '../../../src/analysis/laps/forecast';
import { AnalysisFixture, filterByTime } from '../../support/analysis';
import { LAP_SAMPLES, LAP_SETTINGS } from '../../support/laps';
import { generatePairs } from '../../support/series';

/** The last value is of the current lap. */
const createLaps = (values, getFields) =>
  values.map((value, index) => ({
    number: index + 1,
    endUs: index < values.length - 1 ? index + 1 : undefined,
    timeUs: 1,
    used: 1,
    hasLostData: false,
    ...getFields(value),
  }));
const budget = { signal: 'fuel', statistic: 'change', capacity: 30, lastLap: 12 };

test('the margin and the allowed use have the 95% intervals of a hand calculation', () => {
  // The mean is 2 and the standard deviation 0.1. With 9 laps to go, the variance is 0.01 × (9 + 81 / 3).
  expect(
    computeBudget(
      budget,
      createLaps([1.9, 2, 2.1, 0.5], (used) => ({ used })),
      Number.NaN,
    ),
  ).toMatchObject({
    margin: expect.closeTo(6, 9),
    marginUncertainty: expect.closeTo(4.303 * 0.6, 9),
    allowedPerLap: expect.closeTo(24 / 9, 9),
    allowedUncertainty: expect.closeTo(0.4303 / 3, 9),
  });
});

test('one lap gives a margin with no uncertainty, and so no advice', () => {
  const { margin, marginUncertainty } = computeBudget(
    budget,
    createLaps([2, 0], (used) => ({ used })),
    Number.NaN,
  );
  expect([margin, getPaceAdvice(margin, marginUncertainty)]).toEqual([6, undefined]);
  expect([2, 0.5, -0.5, -2].map((value) => getPaceAdvice(value, 1))).toEqual(['push', 'hold', 'hold', 'lift']);
});

test.each([
  ['above', 1],
  ['below', -1],
])('a signal that must not go %s a limit is projected by least squares', (side, sign) => {
  // The line is 40 + 2 × lap, and the residuals are 1, -1, -1 and 1.
  const laps = createLaps([43, 43, 45, 49, 0], (value) => ({ limitValues: [sign * value] }));
  const { limits } = computeBudget({ ...budget, limits: [{ signal: 'cell', side, value: sign * 59 }] }, laps, 0);
  const uncertainty = expect.closeTo(4.303 * Math.sqrt(2 * (1 + 1 / 4 + 9.5 ** 2 / 5)), 9);
  expect(limits).toEqual([{ projected: sign * 64, margin: -5, uncertainty, crossingLap: 10, isEstimate: false }]);
});

test('the budget at an earlier time is what it was then, in any order of arrival', () => {
  const samples = { ...LAP_SAMPLES, fuel: generatePairs(0, 130, 10, (seconds) => seconds / 10) };
  const laps = { ...LAP_SETTINGS, budget: { ...budget, limits: [{ signal: 'fuel', side: 'above', value: 20 }] } };
  const earlySamples = filterByTime(samples, (seconds) => seconds <= 100);
  const { margin, marginUncertainty, limits } = new AnalysisFixture({ laps })
    .deliverAll(earlySamples)
    .analysis.getBudget();
  // 10 of 30 are used, 0.8 of it in lap 4, and laps 1 to 3 averaged 2.9.
  expect(margin).toBeCloseTo(20 + 0.8 - 9 * 2.9, 6);
  expect(limits[0].crossingLap).toBe(7);
  const { analysis } = new AnalysisFixture({ laps })
    .deliverAll(filterByTime(samples, (seconds) => seconds > 100))
    .deliverAll(earlySamples);
  expect(analysis.getBudget(100e6)).toMatchObject({ margin: expect.closeTo(margin, 6), marginUncertainty, limits });
});

test('a temperature that levels off is projected to its level, and its interval has the true value', () => {
  const getTemperature = (number) => 55 - 25 * 0.8 ** number;
  const forecast = (lapCount, getNoise, limit) => {
    const laps = Array.from({ length: lapCount }, (_, index) => ({
      number: index + 1,
      timeUs: 60e6,
      limitValues: [getTemperature(index + 1) + getNoise(index)],
    }));
    return forecastLimit({ side: 'above', value: limit }, 0, laps, 22);
  };
  expect(forecast(5, () => 0, 54)).toMatchObject({ projected: expect.closeTo(getTemperature(22), 6), crossingLap: 15 });
  const { projected, margin, uncertainty } = forecast(8, (index) => 0.2 * Math.sin(index * 2.4), 60);
  expect(Math.abs(projected - getTemperature(22))).toBeLessThan(uncertainty);
  expect(margin).toBeGreaterThan(uncertainty);
});
