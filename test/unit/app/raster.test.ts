import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Raster } from '../../../src/app/rendering/plot/raster';

test('fillPattern matches per-pixel evaluation, and stays within its columns and rows', async () => {
  const integerUpTo = (max) => fc.integer({ min: 0, max });
  await fc.assert(
    fc.property(
      integerUpTo(60),
      integerUpTo(60),
      integerUpTo(20),
      fc.integer({ min: 1, max: 12 }),
      (a, b, rowCount, period) => {
        const [from, to] = [Math.min(a, b), Math.max(a, b)];
        const getPixel = (x, y) => 1 + (x % period) + 100 * (y % period);
        const raster = new Raster();
        raster.reset(60, 20, 0);
        raster.fillPattern(from, to, rowCount, period, getPixel);
        const expected = Int32Array.from({ length: 60 * 20 }, (_, index) => {
          const [x, y] = [index % 60, Math.floor(index / 60)];
          return x >= from && x < to && y < rowCount ? getPixel(x, y) : 0;
        });
        expect(raster.pixels).toEqual(expected);
      },
    ),
    { seed: 1 },
  );
});
