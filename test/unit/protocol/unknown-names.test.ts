import { expect, test } from 'vitest';
import { describeUnmatchedPatterns, findNearestName } from '../../../src/protocol/unknown-names';

const NAMES = [
  'wheel_fl_speed',
  'ecu_speed',
  'ecu_throttle',
  'tyre_fl_temp',
  'bms_cell001_temp',
  'Speed [km/h]',
  'rpm',
];

test.each([
  ['sped*', 'ecu_speed'],
  ['ecu_thrttle', 'ecu_throttle'],
  ['ECU_Throttle', 'ecu_throttle'],
  ['ecuthrottle', 'ecu_throttle'],
  ['throt', 'ecu_throttle'],
  ['tire_*_temp', 'tyre_fl_temp'],
  ['bms_cel[0-9]*_tmp', 'bms_cell001_temp'],
  ['rmp', 'rpm'],
  ['oil_pressure', undefined],
  ['x', undefined],
])('the nearest name to %s is %s', (pattern, expected) => {
  expect(findNearestName(pattern, NAMES)).toBe(expected);
});

test.each([
  [['ecu_speed', '*_temp'], undefined],
  [
    ['ecu_sped', 'oil*'],
    'No known signal is named “ecu_sped”. Did you mean ecu_speed? No known signal matches “oil*”.',
  ],
  [['Speed [km/h]'], 'No known signal matches “Speed [km/h]”. Did you mean Speed [\\[]km/h]?'],
  [['q1', 'q2', 'q3', 'q4', 'q5'], expect.stringMatching(/“q3”\. 2 more are unknown\.$/)],
])('describes %j', (patterns, expected) => {
  expect(describeUnmatchedPatterns(patterns, NAMES)).toEqual(expected);
});

test('while no names are known, only braces are reported', () => {
  expect(describeUnmatchedPatterns(['sped'], [])).toBeUndefined();
  expect(describeUnmatchedPatterns(['tyre_{fl', 'fr}_temp'], [])).toMatch(/^Braces are not wildcards[^“]*$/);
  expect(describeUnmatchedPatterns(['{id}'], ['{id}'])).toBeUndefined();
});
