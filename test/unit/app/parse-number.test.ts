import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseNumber } from '../../../src/app/ui/parse-number';

test.each([
  ['6,5', 6.5],
  ['0,125', 0.125],
  ['1234,567', 1234.567],
  ['3.300', 3.3],
  [' −2,5 ', -2.5],
  [',5', 0.5],
  ['6 000', 6000],
  ["6'000.5", 6000.5],
  ['1,000,000', 1e6],
  ['6,000.5', 6000.5],
  ['6.000,5', 6000.5],
  ['1e−3', 0.001],
  ['0x1F', 31],
  ['  ', undefined],
])('parses %j as %s', (text, value) => {
  expect(parseNumber(text)).toEqual({ value });
});

test.each(['6,5,1', '1,000,5', '6 5', '12 V', '-', 'Infinity', '1e999', '0b11'])('rejects %j', (text) => {
  expect(parseNumber(text)).toEqual({ error: 'Enter a number, such as 12.5.' });
});

test('gives both readings of an ambiguous comma', () => {
  expect(parseNumber('6,000').error).toMatch(/Enter 6000 or 6\.$/);
  expect(parseNumber('-1,250').error).toMatch(/Enter -1250 or -1\.25\.$/);
});

test.each([
  ['-5', { isPositive: true }, 'Enter a number above 0.'],
  ['0', { isPositive: true }, 'Enter a number above 0.'],
  ['-1', { min: 0 }, 'Enter a number from 0 up.'],
  ['11', { max: 10 }, 'Enter a number up to 10.'],
  ['2,5', { min: 1, max: 8, isInteger: true }, 'Enter a whole number from 1 to 8.'],
])('rejects %j with the constraints %j', (text, constraints, error) => {
  expect(parseNumber(text, constraints)).toEqual({ error });
});

test('parses every number as a field formats it', async () => {
  await fc.assert(
    fc.property(
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      (value) => parseNumber(String(value)).value === value,
    ),
    { seed: 1 },
  );
});
