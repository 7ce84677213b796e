import { expect, test } from 'vitest';
import { ReadCoalescer } from '../../../src/client/transport/read-coalescer';

const FLUSH_INTERVAL_MS = 56;
const SAMPLE_BYTES = 290;

/** Simulates reading a constant-rate stream for 3 s, and returns the end time and length of each delay. */
function collectDelays(coalescer: ReadCoalescer, samplesPerSecond, fromMs) {
  const bytesPerMs = (samplesPerSecond * SAMPLE_BYTES) / 1000;
  const delays = [];
  for (let nowMs = fromMs; nowMs < fromMs + 3_000;) {
    nowMs += 2;
    const delayMs = coalescer.computeDelayMs(2 * bytesPerMs, true, nowMs);
    nowMs += delayMs;
    expect(coalescer.computeDelayMs(delayMs * bytesPerMs, false, nowMs)).toBe(0);
    delays.push({ endMs: nowMs, delayMs });
  }
  return delays;
}

test('slow streams are read once per flush interval, all at the same times', () => {
  const delaysByStream = [0, 17].map((startMs) =>
    collectDelays(new ReadCoalescer(() => FLUSH_INTERVAL_MS, startMs), 400, startMs).slice(-20),
  );
  for (const streamDelays of delaysByStream) {
    expect(streamDelays.map(({ endMs }) => endMs % FLUSH_INTERVAL_MS)).toEqual(new Array(20).fill(0));
    expect(streamDelays.at(-1).endMs - streamDelays[0].endMs).toBe(19 * FLUSH_INTERVAL_MS);
  }
});

test.each([2_000, 4_800, 20_000])(
  "at %d samples a second, a delay never accumulates half of Mapache's queue",
  (rate) => {
    const maxDelayMs = Math.max(
      ...collectDelays(new ReadCoalescer(() => FLUSH_INTERVAL_MS, 0), rate, 0).map(({ delayMs }) => delayMs),
    );
    expect(maxDelayMs).toBeGreaterThan(0);
    expect((maxDelayMs * rate) / 1000).toBeLessThan(128);
  },
);

test("a fast stream that resumes after being idle does not fill Mapache's queue during a delay", () => {
  const coalescer = new ReadCoalescer(() => FLUSH_INTERVAL_MS, 0);
  collectDelays(coalescer, 4_800, 0);
  const maxDelayMs = Math.max(...collectDelays(coalescer, 4_800, 60_000).map(({ delayMs }) => delayMs));
  expect(maxDelayMs * 4.8).toBeLessThan(256);
});
