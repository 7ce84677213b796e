import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { FrameScheduler } from '../../../src/app/rendering/frame-scheduler';

/** Simulates callbacks that take `costsMs` each, and returns for each frame the indexes of those that rendered. */
function simulateFrames(costsMs, frameCount, frameGapMs, mode = 'interactive') {
  let nowMs = 0;
  const scheduler = new FrameScheduler(() => nowMs);
  for (const index of costsMs.keys()) scheduler.callbacks.add(index);
  return Array.from({ length: frameCount }, () => {
    const rendered = [];
    nowMs += frameGapMs;
    const isUnfinished = scheduler.runFrame(mode, (index, hasTime) => {
      if (!hasTime()) return;
      rendered.push(index);
      nowMs += costsMs[index];
    });
    expect(isUnfinished).toBe(rendered.length < costsMs.length);
    return rendered;
  });
}

test('every callback renders once before any renders twice, however slow they are', async () => {
  await fc.assert(
    fc.property(fc.array(fc.nat(30), { minLength: 1, maxLength: 20 }), fc.nat(100), (costsMs, frameGapMs) => {
      const order = simulateFrames(costsMs, 2 * costsMs.length, frameGapMs).flat();
      expect(order.length).toBeGreaterThanOrEqual(2 * costsMs.length);
      expect(order).toEqual(order.map((_, position) => position % costsMs.length));
    }),
    { seed: 11 },
  );
});

test('fast callbacks share one frame, and the budget grows when frames are slow anyway', () => {
  const getRenderCounts = (costMs, frameGapMs) =>
    simulateFrames(new Array(12).fill(costMs), 3, frameGapMs).map((rendered) => rendered.length);
  expect(getRenderCounts(0.2, 12)).toEqual([12, 12, 12]);
  expect(getRenderCounts(3, 12)).toEqual([2, 2, 2]);
  expect(getRenderCounts(3, 80)).toEqual([2, 6, 6]);
});

test('the initial load has a larger frame budget', () => {
  const getRenderCounts = (mode) =>
    simulateFrames(new Array(12).fill(3), 2, 12, mode).map((rendered) => rendered.length);
  expect([getRenderCounts('steady'), getRenderCounts('initialLoad')]).toEqual([
    [3, 3],
    [12, 12],
  ]);
});
