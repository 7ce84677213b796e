import { expect, test } from 'vitest';
import { FlushInterval } from '../../../src/app/sources/live/flush-interval';

const LOW_RATE = 400;
const HIGH_RATE = 4_800;
const BATCH_INTERVAL_MS = 10;
const FRAME_MS = 1000 / 60;

/** Returns a function that streams at a rate for `durationMs`, and returns the times of the flushes meanwhile. */
function createStream() {
  const flushInterval = new FlushInterval();
  let nowMs = 0;
  let nextFlushMs = flushInterval.getNextFlushMs(0);
  return (samplesPerSecond, durationMs) => {
    const flushTimesMs = [];
    for (const endMs = nowMs + durationMs; nowMs < endMs;) {
      nowMs += BATCH_INTERVAL_MS;
      flushInterval.recordBatch((samplesPerSecond * BATCH_INTERVAL_MS) / 1000, nowMs);
      if (nextFlushMs > nowMs) continue;
      flushTimesMs.push(nextFlushMs);
      nextFlushMs = flushInterval.getNextFlushMs(nextFlushMs);
    }
    return flushTimesMs;
  };
}

/** Allows 2 s for the interval to adapt to the rate, and returns the flush times of the next 10 s. */
function measureFlushTimes(stream, samplesPerSecond) {
  stream(samplesPerSecond, 2_000);
  return stream(samplesPerSecond, 10_000);
}

const getIntervalsMs = (timesMs) => timesMs.slice(1).map((atMs, index) => atMs - timesMs[index]);

test('flushes become more frequent when the sample rate rises, and less frequent again when it falls', () => {
  const stream = createStream();
  const [before, during, after] = [LOW_RATE, HIGH_RATE, LOW_RATE].map((rate) => measureFlushTimes(stream, rate).length);
  expect(during).toBeGreaterThan(before * 1.25);
  expect(Math.abs(after - before)).toBeLessThanOrEqual(1);
});

test('a 100 ms burst does not change the interval of a slow stream', () => {
  const stream = createStream();
  const timesMs = [...stream(LOW_RATE, 2_950), ...stream(HIGH_RATE, 100), ...stream(LOW_RATE, 3_000)];
  expect(new Set(getIntervalsMs(timesMs)).size).toBe(1);
});

test.each([LOW_RATE, HIGH_RATE])('at %i samples/s, flushes are over two frames and under 100 ms apart', (rate) => {
  const intervalsMs = getIntervalsMs(measureFlushTimes(createStream(), rate));
  expect(Math.min(...intervalsMs)).toBeGreaterThan(2 * FRAME_MS);
  expect(Math.max(...intervalsMs)).toBeLessThan(100);
});

test.each([LOW_RATE, HIGH_RATE])('at %i samples/s, flushes do not lock to just after a 60 Hz frame', (rate) => {
  const timesMs = measureFlushTimes(createStream(), rate);
  for (let phaseMs = 0.5; phaseMs < FRAME_MS; phaseMs++) {
    const totalWaitMs = timesMs.reduce((sumMs, atMs) => sumMs + FRAME_MS - ((atMs + phaseMs) % FRAME_MS), 0);
    expect(totalWaitMs / timesMs.length).toBeLessThan(0.8 * FRAME_MS);
  }
});

test('a timer that fires late does not shift later flushes', () => {
  const flushInterval = new FlushInterval();
  const firstMs = flushInterval.getNextFlushMs(1_000);
  const secondMs = flushInterval.getNextFlushMs(firstMs);
  expect(secondMs).toBeGreaterThan(firstMs);
  expect(flushInterval.getNextFlushMs(firstMs + 20)).toBe(secondMs);
});
