import { describe, expect, test } from 'vitest';
import { getChannelUnit } from '../../../src/analysis/channel-unit';
import { convertValue, findDisplayUnit, findUnit } from '../../../src/analysis/units';
import { getStatisticUnit } from '../../../src/app/analysis-runner/statistic-unit';
import { formatPeriod } from '../../../src/app/features/export/format-period';
import { formatStatistics } from '../../../src/app/features/measure/statistics';
import { describeTrend } from '../../../src/app/panels/big-number/trend';
import { computeDisplayTicks } from '../../../src/app/rendering/plot/scale';
import { formatValue, readValueAt } from '../../../src/app/rendering/traces/reading';
import { createVehicleData } from '../../../src/app/session/telemetry';
import { resolveDisplayUnit, toDisplayValue } from '../../../src/app/workspace/display-units';
import { createStyleResolver } from '../../../src/app/workspace/signal-style';
import { convertPeak } from '../../../src/relay/alarms/alarm-config';
import { createColumns } from '../../../src/series/columns';
import { Series } from '../../../src/series/series';

const FAHRENHEIT = resolveDisplayUnit('°C', ['°F']);

/** One sample a second. */
function createTrace(displayUnit, values) {
  const series = new Series();
  series.merge(
    createColumns(
      values.map((_, index) => index * 1e6),
      values,
    ),
  );
  return { name: 'x', vehicle: createVehicleData('car'), series, style: { label: 'x', ...displayUnit } };
}

test.each([
  [160.9344, 'KPH', 'mph', 100],
  [36, 'Km/Hr', 'm/s', 10],
  [100, 'degC', '°F', 212],
  [-40, '℃', 'deg F', -40],
  [0, 'º C', 'K', 273.15],
  [10, 'delta C', '°F', 18],
  [1, 'Bar', 'psi', 14.503774],
  [1, 'G', 'm/s2', 9.80665],
  [100, 'N.m', 'lb-ft', 73.756215],
  [1, 'kN', 'lbf', 224.808943],
  [100, 'N/mm', 'lb/in', 571.014715],
])('%d %s in %s is %d', (value, from, to, expected) => {
  expect(convertValue(findDisplayUnit(from, [to]).conversion, value)).toBeCloseTo(expected, 5);
});

test('a unit is not converted to one of another quantity, or to itself', () => {
  expect([findDisplayUnit('kN', ['mph']), findDisplayUnit('kph', ['km/h']), findUnit('mPa')]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('one wildcard chooses the units of all signals, and a later rule overrides it for its own quantity', () => {
  const units = { speed: 'kph', wind: 'km/h', oil: '°C', volts: 'V' };
  const signals = Object.entries(units).map(([name, unit]) => ({ name, unit }));
  const rules = [
    { pattern: '*', displayUnits: ['mph', '°F'] },
    { pattern: 'wind', displayUnits: ['km/h'] },
    { pattern: 'oil', displayUnits: ['psi'] },
  ];
  const resolveStyle = createStyleResolver(rules, new Map([['car', { signals }]]));
  expect(signals.map(({ name }) => resolveStyle('car', name).unit)).toEqual(['mph', 'km/h', '°F', 'V']);
});

test.each([
  ['max("cell*") - min("cell*")', 'Δ°C'],
  ['abs(inlet - "Outlet (a-b)")', 'Δ°C'],
  ['(a + b) - (c + d)', 'Δ°C'],
  ['kelvin - 273.15', 'degC'],
  ['a + (b - c)', 'degC'],
  ['max(a - b, c)', 'degC'],
])('the channel %s in degC has the unit %s', (expression, expected) => {
  expect(getChannelUnit({ name: 'c', expression, unit: 'degC' })).toBe(expected);
});

describe('a temperature shown in °F', () => {
  const trace = createTrace(FAHRENHEIT, [10, 10, 20, 20]);

  test('has an offset in its values, and none in their differences', () => {
    expect(formatStatistics(trace, 0, 3e6).slice(0, 7)).toEqual(['50', '68', '+18', '50', '68', '59.0', '9.0']);
    expect(describeTrend(trace, readValueAt(trace, 3e6), 3e6, 3)).toBe('↑ 18 in 3 s');
    const units = ['max', 'change', 'integral'].map((statistic) => getStatisticUnit(FAHRENHEIT, statistic));
    expect(units.map((unit) => `${Math.round(toDisplayValue(unit, 10))} ${unit.unit}`)).toEqual([
      '50 °F',
      '18 °F',
      '10 °C·s',
    ]);
  });

  test('has round ticks at the positions of their samples', () => {
    const ticks = computeDisplayTicks(FAHRENHEIT, { min: 0, max: 100 }, 4);
    expect(ticks.map(({ label }) => label)).toEqual(['50', '100', '150', '200']);
    for (const { label, value } of ticks) expect(value).toBeCloseTo(((Number(label) - 32) * 5) / 9, 9);
  });

  test("is in the webhook's text", () => {
    const styles = [{ pattern: '*', displayUnits: ['°F'] }];
    expect(convertPeak({ signal: 'oil', peak: 100 }, styles, [], '°C')).toEqual({
      peak: expect.closeTo(212),
      unit: '°F',
    });
  });
});

test('automatic decimals keep the resolution of the samples', () => {
  expect(formatValue(createTrace(resolveDisplayUnit('kPa', ['bar']), [140, 141, 180]), 141)).toBe('1.41');
});

test('a period that ends on another day has both dates', () => {
  const fromUs = new Date(2027, 0, 31, 23, 0).getTime() * 1000;
  expect(formatPeriod({ fromUs, toUs: fromUs + 60e6 })).toBe('2027-01-31 23:00:00 to 23:01:00');
  expect(formatPeriod({ fromUs, toUs: fromUs + 7200e6 })).toBe('2027-01-31 23:00:00 to 2027-02-01 01:00:00');
});

test('a lap time of a minute or more has minutes', () => {
  const trace = createTrace({ unit: 's', decimals: 2, isLapTime: true }, [0]);
  expect([59.5, 83.456].map((value) => formatValue(trace, value))).toEqual(['59.50', '1:23.46']);
});
