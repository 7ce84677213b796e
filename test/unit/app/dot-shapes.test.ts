import { expect, test } from 'vitest';
import { createDotMask, getDotShape } from '../../../src/app/panels/scatter/dot-shapes';

function formatMask({ sizePx, runs }) {
  const countRunsAt = (x, y) => runs.filter(({ column, top, bottom }) => column === x && top <= y && y < bottom).length;
  return Array.from({ length: sizePx }, (_, y) => Array.from({ length: sizePx }, (_, x) => countRunsAt(x, y)).join(''));
}

test("each of four vehicles' dots has its own shape, and paints no pixel twice", () => {
  expect([0, 1, 2, 3].map((index) => formatMask(createDotMask(getDotShape(index), 2)))).toEqual([
    ['11', '11'],
    ['00100', '00100', '11111', '00100', '00100'],
    ['10001', '01010', '00100', '01010', '10001'],
    ['11111', '10001', '10001', '10001', '11111'],
  ]);
});
