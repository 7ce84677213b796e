import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseSetupNotes, toSetupKey } from '../../../src/analysis/setup/parse-notes';
import { createMutatedTextArbitrary, getFuzzOptions } from '../../support/fuzz';

const listEntries = (notes) => parseSetupNotes(notes).entries.map(({ key, value, unit }) => [key, value, unit]);

describe('set-up notes', () => {
  test.each([
    ['Front wing: 12°', 'front_wing', 12, '°'],
    ['tyre pressure FL = 1,4 bar', 'tyre_pressure_fl', 1.4, 'bar'],
    ['- Camber FL:\t−2.5 deg (was -2.0, too little)', 'camber_fl', -2.5, 'deg'],
    ['2. Rear spring 1 200 lb/in', 'rear_spring', 1200, 'lb/in'],
    ['Ride height (mm): 32', 'ride_height', 32, 'mm'],
    ['Höhe vorn=.5in.', 'hohe_vorn', 0.5, 'in'],
    ['Brake bias 56%', 'brake_bias', 56, '%'],
    ['Sprocket 78', 'sprocket', 78, ''],
    ['Mass: 1,234.5 kg, with the driver', 'mass', 1234.5, 'kg'],
    ['Limit: 9.81 m/s2 # from run 4', 'limit', 9.81, 'm/s2'],

    ['__proto__: 1', 'proto', 1, ''],
  ])('%s', (line, ...expected) => expect(listEntries(line)).toEqual([expected]));

  test.each([
    ['Tyres: soft', 'is not a number'],
    ['Wing: 12 -> 14', 'has more than one number'],
    ['Pressure: 1.4-1.5 bar', 'has more than one number'],
    ['Pressure: 1.4, 1.5', 'has more than one number'],
    ['Ratio: 3.5:1', 'has more than one number'],
    ['Needle: 1½ turns', 'has more than one number'],
    ['Mass: 1,400 kg', 'has a comma that could be a decimal or a thousands separator'],
    ['Camber - 2.5°', 'has a dash that could be a minus sign'],
    ['Wing: 12\nwing = 14', 'is listed more than once, with different values'],
  ])('%j has no value', (notes, problem) => {
    expect(parseSetupNotes(notes).entries).toMatchObject([{ value: Number.NaN, problem }]);
  });

  test('keeps free text apart, and joins a heading to a position', () => {
    const notes = [
      'Understeer on entry to turn 3, better after 14:02',
      'See https://example.org/sheet',
      'Changes:',
      'Wing: 12; wing = 12.0, Gurney: 5 mm',
      'Pressure (bar): FL 1,4, FR 1,45',
      'Left: 3',
      'Rear:',
      '  Camber: -1.5°',
      '',
      'Toe: 0.1°',
    ].join('\r\n');
    expect(listEntries(notes)).toEqual([
      ['wing', 12, ''],
      ['gurney', 5, 'mm'],
      ['pressure_fl', 1.4, 'bar'],
      ['pressure_fr', 1.45, 'bar'],
      ['left', 3, ''],
      ['rear_camber', -1.5, '°'],
      ['toe', 0.1, '°'],
    ]);
    expect(parseSetupNotes(notes).freeLines).toEqual(notes.split('\r\n').slice(0, 3));
  });

  test('reads back generated entries in any notation, between free text', async () => {
    const entry = fc.record({
      label: fc.stringMatching(/^[A-Za-z]{3,8}( [a-z]{2,6}){0,3}$/),
      hundredths: fc.integer({ min: -99_999, max: 99_999 }),
      unit: fc.constantFrom('', '°', 'bar', 'N/mm', 'clicks', '%', 'm/s2'),
      bullet: fc.constantFrom('', '- ', '  * '),
      separator: fc.constantFrom(': ', ':', ' = ', '=', '\t'),
      decimalSeparator: fc.constantFrom('.', ','),
      terminator: fc.constantFrom('\n', '\r\n', '; ', ' (was 3)\n', '\nFelt better in turn 4 than before\n'),
    });
    await fc.assert(
      fc.property(fc.uniqueArray(entry, { selector: ({ label }) => toSetupKey(label) }), (entries) => {
        const lines = entries.map(({ label, hundredths, unit, bullet, separator, decimalSeparator, terminator }) => {
          const numberText = String(hundredths / 100).replace('.', decimalSeparator);
          return `${bullet}${label}${separator}${numberText} ${unit}${terminator}`;
        });
        expect(listEntries(lines.join(''))).toEqual(
          entries.map(({ label, hundredths, unit }) => [toSetupKey(label), hundredths / 100, unit]),
        );
      }),
      getFuzzOptions(21, 300),
    );
  });

  test('gives any text distinct keys, each with a finite value or a problem', async () => {
    const texts = ['Front wing: 12°\nPressure (bar): FL 1,4, FR 1.5\nRear:\n camber -2 deg\nwet'];
    await fc.assert(
      fc.property(createMutatedTextArbitrary(texts, [...':=;,.-()[]\n\t 0', '1e999', '$&']), (notes) => {
        const { entries } = parseSetupNotes(notes);
        expect(new Set(entries.map(({ key }) => key)).size).toBe(entries.length);
        for (const { key, label, value, problem } of entries) {
          expect(key).toBe(toSetupKey(label));
          expect(key).not.toBe('');
          expect(Number.isFinite(value)).toBe(problem === undefined);
        }
      }),
      getFuzzOptions(22, 500),
    );
  });
});
