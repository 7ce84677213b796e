import { expect, test } from 'vitest';
import { parseDurationUs } from '../../../src/time/duration';

test.each([
  ['250ms', 250_000],
  ['60s', 60_000_000],
  ['1.5m', 90_000_000],
  [' 10 min ', 600_000_000],
  ['1h30m', 5_400_000_000],
  ['0s', 0],
])('parses %j as %d µs', (text, durationUs) => {
  expect(parseDurationUs(text)).toBe(durationUs);
});

test.each(['', '60', '1,5s', '-5s', '5 parsecs', '1h30', 'soon 5s', '1e3s', '9999999999d'])('rejects %j', (text) => {
  expect(parseDurationUs(text)).toBeUndefined();
});
