import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { OverloadDetector } from '../../../src/app/sources/live/overload-detector';

const MESSAGE_INTERVAL_MS = 200;

/** Returns a function that receives messages with one queue delay for a duration, and returns the overloaded time. */
function createReceiver() {
  const detector = new OverloadDetector();
  let nowMs = 0;
  return (queueDelayMs, durationMs) => {
    let overloadedMs = 0;
    for (const endMs = nowMs + durationMs; nowMs < endMs; nowMs += MESSAGE_INTERVAL_MS)
      if (detector.recordMessage(queueDelayMs, nowMs)) overloadedMs += MESSAGE_INTERVAL_MS;
    return overloadedMs;
  };
}

test('an overload starts after 1 s of late messages, and ends 20 s after the last', () => {
  const receive = createReceiver();
  expect(receive(150, 60_000)).toBe(0);
  expect(receive(151, 5_000)).toBe(4_000);
  expect(receive(0, 60_000)).toBe(19_800);
});

test('an overload that returns at once lasts twice as long, up to 320 s, and one that returns later does not', () => {
  const receive = createReceiver();
  const holdTimesS = Array.from({ length: 7 }, () => {
    receive(500, 1_200);
    let holdMs = MESSAGE_INTERVAL_MS;
    while (receive(0, MESSAGE_INTERVAL_MS) > 0) holdMs += MESSAGE_INTERVAL_MS;
    return holdMs / 1000;
  });
  expect(holdTimesS).toEqual([20, 40, 80, 160, 320, 320, 320]);
  receive(0, 400_000);
  receive(500, 1_200);
  expect(receive(0, 60_000)).toBe(19_800);
});

test('separate long tasks are no overload, however long each is', async () => {
  await fc.assert(
    fc.property(fc.array(fc.integer({ min: 0, max: 20_000 })), (taskDurationsMs) => {
      const detector = new OverloadDetector();
      let sentMs = 0;
      for (const durationMs of taskDurationsMs) {
        // The messages that were sent during the task are received when it ends. One more arrives on time.
        for (const endMs = sentMs + durationMs; sentMs < endMs; sentMs += MESSAGE_INTERVAL_MS)
          expect(detector.recordMessage(endMs - sentMs, endMs)).toBe(false);
        expect(detector.recordMessage(0, sentMs)).toBe(false);
      }
    }),
    { seed: 1 },
  );
});
