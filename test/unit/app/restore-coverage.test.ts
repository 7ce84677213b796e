import { expect, test } from 'vitest';
import { markPendingBefore } from '../../../src/app/sources/live/restore-coverage';

test('history that is still being restored shows as pending, and its lost spans stay lost', () => {
  const createSpans = (list) => list.map(([fromUs, toUs, kind]) => ({ fromUs, toUs, kind }));
  const spans = createSpans([
    [0, 10, 'backfilled'],
    [10, 20, 'lost'],
    [20, 40, 'live'],
    [40, 50, 'backfilled'],
  ]);
  const [first, second] = markPendingBefore(
    ['a', 'b'].map((pattern) => ({ vehicle: 'car', pattern, spans })),
    30,
  );
  expect(first.spans).toEqual(
    createSpans([
      [0, 10, 'pending'],
      [10, 20, 'lost'],
      [20, 30, 'pending'],
      [30, 40, 'live'],
      [40, 50, 'backfilled'],
    ]),
  );
  expect(second.spans).toBe(first.spans);
});
