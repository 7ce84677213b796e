import { expect, test } from 'vitest';
import { formatLimitLabel } from '../../../src/app/rendering/strip-chart/limit-labels';

test.each([
  ['Power above 80 kW', false, 80, 'Power above 80 kW'],
  ['Power above 80 kW', true, 85, 'Critical: Power above 80 kW (85)'],
  ['Regen below −20.0 A', false, -20, 'Regen below −20.0 A'],
  ['Hot cell80', false, 80, 'Hot cell80 (80)'],
])('the limit line of “%s” gives its value once', (ruleName, isCritical, value, expected) => {
  expect(formatLimitLabel(ruleName, isCritical, value)).toBe(expected);
});
