import { expect, test } from 'vitest';
import { compareSetupNotes } from '../../../src/analysis/setup/differences';

test('entries are matched by name, and numbers are compared in the unit of the first run', () => {
  const { rows, freeLines } = compareSetupNotes([
    'Front wing: 12°\nRide height: 3 cm\nBar: Soft\nCamber: -2\nDry track all day',
    'front-wing = 14.5°\nRide height: 30 mm\nBar: soft\nToe: 1 mm\nDry track all day',
    'Front wing: 12 clicks\nRide height: 1 in\nBar: hard\nCamber: -2.0\nDry track all day\nNew tyres were fitted',
  ]);
  const toSummary = ({ label, cells }) => [label, ...cells.slice(1).map((cell) => cell.isDifferent && cell.change)];
  expect(rows.map(toSummary)).toEqual([
    ['Front wing', 2.5, Number.NaN],
    ['Ride height', false, expect.closeTo(2.54 - 3, 9)],
    ['Bar', false, Number.NaN],
    ['Camber', Number.NaN, false],
    ['Toe', Number.NaN, false],
  ]);
  expect(freeLines).toEqual([[], [], ['New tyres were fitted']]);
});
