import { expect, test } from 'vitest';
import { createClock } from '../../../src/relay/clock';

const HOUR_MS = 3_600_000;

function createFakeMachine() {
  const times = { wallMs: 10 * HOUR_MS, monotonicMs: 0, uptimeMs: 500 };
  const clock = createClock(
    () => times.wallMs,
    () => times.monotonicMs,
    () => times.uptimeMs,
  );
  const startUs = clock();
  /** Returns the relay time since the start, and the sum of the steps, in ms. */
  const advanceClocks = ({ runMs = 10, stepMs = 0, sleepMs = 0 }) => {
    times.monotonicMs += runMs;
    times.uptimeMs += runMs + sleepMs;
    times.wallMs += runMs + sleepMs + stepMs;
    return [(clock() - startUs) / 1000, clock.stepUs / 1000];
  };
  return advanceClocks;
}

test('steps of the system clock are summed, and relay time continues through them', () => {
  const advanceClocks = createFakeMachine();
  expect(advanceClocks({ stepMs: -HOUR_MS })).toEqual([10, -HOUR_MS]);
  expect(advanceClocks({ stepMs: 2 * HOUR_MS })).toEqual([20, HOUR_MS]);
  expect(advanceClocks({})).toEqual([30, HOUR_MS]);
});

test('relay time follows a small correction forwards, and never decreases', () => {
  const advanceClocks = createFakeMachine();
  expect(advanceClocks({ stepMs: 40 })).toEqual([50, 0]);
  expect(advanceClocks({ stepMs: -60 })).toEqual([60, 0]);
  expect(advanceClocks({ stepMs: -60 })).toEqual([70, -120]);
});

test('a sleep of the machine is elapsed time, also when the clock is stepped on waking', () => {
  const advanceClocks = createFakeMachine();
  expect(advanceClocks({ sleepMs: 60_000 })).toEqual([60_010, 0]);
  expect(advanceClocks({ sleepMs: 60_000, stepMs: -HOUR_MS })).toEqual([120_020, -HOUR_MS]);
});

test('preemption between the readings of the two clocks is not a step', () => {
  const monotonicReadingsMs = [0, 0, 900, 900];
  const wallReadingsMs = [HOUR_MS, HOUR_MS, HOUR_MS + 900];
  const clock = createClock(
    () => wallReadingsMs.shift(),
    () => monotonicReadingsMs.shift(),
    () => 0,
  );
  expect([clock(), clock.stepUs]).toEqual([(HOUR_MS + 900) * 1000, 0]);
});
