import parseDuration from 'parse-duration';
import { MS_US } from './units';

// `parse-duration` is too lenient: it reads `1,5s` as 15 s and skips unknown words.
const DURATION_PATTERN = /^(?:\d+(?:\.\d+)? ?(?:ms|s|sec|m|min|h|hr|d) ?)+$/;

/**
 * Parses a duration such as `90s`, `1.5m` or `1h30m` to integer µs. Returns undefined if a number is negative or has no
 * unit.
 */
export function parseDurationUs(text: string): number | undefined {
  if (!DURATION_PATTERN.test(text.trim())) return undefined;
  const durationUs = Math.round((parseDuration(text) ?? Number.NaN) * MS_US);
  return Number.isSafeInteger(durationUs) ? durationUs : undefined;
}
