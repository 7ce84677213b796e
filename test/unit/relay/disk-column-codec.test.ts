import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeColumn, encodeColumn } from '../../../src/relay/history/disk/stored/column-codec';
import { getFuzzOptions } from '../../support/fuzz';

const toBytes = (values) => Buffer.from(values.buffer, values.byteOffset, values.byteLength);
const createColumn = (length, getValue) => Float64Array.from({ length }, (_, index) => getValue(index));
const getNoise = (index) => Math.abs(Math.sin(index * 12.9898) * 43_758.5453) % 1;

const valueArbitrary = fc.oneof(
  fc.double(),
  fc.float(),
  fc.maxSafeInteger(),
  fc.integer({ min: -300, max: 300 }),
  fc.constantFrom(-0, Number.NaN, Number.POSITIVE_INFINITY, 2 ** 53, 2 ** 47, -(2 ** 47)),
);

test('restores every bit of any column', async () => {
  const columnArbitrary = fc
    .record({
      steps: fc.array(fc.integer({ min: -1000, max: 1000 }), { maxLength: 400, size: 'max' }),
      stride: fc.constantFrom(0, 1, 7, 1000, 2 ** 30, 2 ** 37),
      start: fc.constantFrom(0, 1.8e15, -(2 ** 52), 12_345),
      scale: fc.constantFrom(1, 0.1, 0.001, 1 / 256, 1 / 3),
      isCumulative: fc.boolean(),
      isFloat32: fc.boolean(),
      outliers: fc.array(fc.tuple(fc.nat(), valueArbitrary), { maxLength: 3 }),
    })
    .map(({ steps, stride, start, scale, isCumulative, isFloat32, outliers }) => {
      let sum = 0;
      const values = steps.map((step) => {
        sum = (isCumulative ? sum : 0) + step * stride;
        return isFloat32 ? Math.fround((start + sum) * scale) : (start + sum) * scale;
      });
      for (const [index, value] of outliers) values[index % (values.length + 1)] = value;
      return values;
    });
  await fc.assert(
    fc.property(fc.oneof(columnArbitrary, fc.array(valueArbitrary)), (values) => {
      const decoded = decodeColumn(encodeColumn(new Float64Array(values)));
      expect(decoded.length).toBe(values.length);
      expect(values.findIndex((value, index) => !Object.is(value, decoded[index]))).toBe(-1);
    }),
    getFuzzOptions(17, 1500),
  );
});

test.each([
  ['a constant', () => 3.7, 0.01],
  ['regular timestamps', (index) => 1.8e15 + index * 10_000, 0.01],
  ['timestamps with 400 µs of jitter', (index) => 1.8e15 + index * 10_000 + Math.round(400 * getNoise(index)), 1.3],
  ['a scaled CAN value', (index) => Math.round(900 + 300 * Math.sin(index / 80) + 8 * getNoise(index)) * 0.1, 0.8],
  ['decimals with some NaN', (index) => (index % 500 === 0 ? Number.NaN : (index % 50) / 100), 0.2],
])('compresses %s', (_name, getValue, maxBytesPerValue) => {
  const column = createColumn(4000, getValue);
  const encoded = encodeColumn(column);
  expect(encoded.length / column.length).toBeLessThan(maxBytesPerValue);
  expect(toBytes(decodeColumn(encoded)).equals(toBytes(column))).toBe(true);
});

test('detects a changed byte', () => {
  const encoded = encodeColumn(createColumn(100, getNoise));
  encoded[40] ^= 1;
  expect(() => decodeColumn(encoded)).toThrow('a column has the wrong checksum');
});
