import { parseTimeUs, type WireSignal } from './signal';

/**
 * Validates `record` as a sample, or returns undefined if a required field is invalid. Replaces a `null` value with NaN
 * in place.
 */
export function toWireSignal(record: unknown): WireSignal | undefined {
  if (typeof record !== 'object' || record === null) return undefined;
  const signal = record as WireSignal;
  if (signal.value === null) signal.value = Number.NaN;
  const { vehicle_id, name, timestamp, value } = signal;
  const hasValidNames = typeof vehicle_id === 'string' && typeof name === 'string' && name !== '';
  return hasValidNames && Number.isInteger(timestamp) && timestamp !== 0 && typeof value === 'number'
    ? signal
    : undefined;
}

const DATE_TIME_LENGTH = '2027-01-02T12:54:33'.length;

/**
 * Creates a parser from `created_at` to µs, which returns NaN for a missing or zero time. Consecutive samples usually
 * share a second, so it caches the parsed date and time and reads only the decimals for each sample.
 */
export function createTimestampParser(): (text: unknown) => number {
  let lastText: unknown;
  let lastUs = Number.NaN;
  let secondText = '';
  let secondUs = Number.NaN;
  const parseTimestamp = (text: string): number => {
    const hasDecimals = text[DATE_TIME_LENGTH] === '.' && text.length > DATE_TIME_LENGTH + 2;
    if (!hasDecimals || text[text.length - 1] !== 'Z') return parseTimeUs(text);
    const second = text.slice(0, DATE_TIME_LENGTH);
    if (second !== secondText) {
      secondText = second;
      secondUs = parseTimeUs(`${second}Z`);
    }
    let fractionUs = 0;
    for (
      let index = DATE_TIME_LENGTH + 1, unitUs = 100_000;
      index < text.length - 1;
      index++, unitUs = (unitUs / 10) | 0
    ) {
      const digit = text.charCodeAt(index) - 48;
      if (digit < 0 || digit > 9) return Number.NaN;
      fractionUs += digit * unitUs;
    }
    return secondUs + fractionUs;
  };
  return (text) => {
    if (text !== lastText) {
      lastText = text;
      const timeUs = typeof text === 'string' ? parseTimestamp(text) : Number.NaN;
      lastUs = timeUs > 0 ? timeUs : Number.NaN;
    }
    return lastUs;
  };
}
