/** Parses single values and timestamps, for every text format. */
import { parseTimeUs } from '../protocol/signal';
import { TIME_UNITS, type TimeUnit } from '../time/units';
import type { RecordTime } from './record';

export const MAX_STATE_WORD_LENGTH = 40;

const DECIMAL_PATTERN = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const ISO_TIME_PATTERN = /^(\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d)(?:[.,](\d+))? ?(?:[Zz]|([+-]\d\d):?(\d\d)?)?$/;
/** `ovf` is what an Arduino prints for a float that is out of range. */
const VALUES_BY_KEYWORD = new Map([
  ['true', 1],
  ['false', 0],
  ...['', '-', 'null', 'n/a', 'ovf'].map((keyword) => [keyword, Number.NaN] as const),
]);

/** Parses a number in a `printf` format, such as `+3.5`, `007`, `nan` or `-inf`. */
export function parseNumber(text: string): number | undefined {
  if (DECIMAL_PATTERN.test(text)) return Number(text);
  if (/^[+-]?nan$/i.test(text)) return Number.NaN;
  if (!/^[+-]?inf(?:inity)?$/i.test(text)) return undefined;
  return text.startsWith('-') ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
}

/** Returns the number that `text` stands for, or `text` trimmed if it is a state word, or undefined if it is neither. */
export function parseFieldText(text: string): number | string | undefined {
  const trimmed = text.trim();
  const number = parseNumber(trimmed) ?? VALUES_BY_KEYWORD.get(trimmed.toLowerCase());
  if (number !== undefined) return number;
  if (/^0x[\da-f]{1,13}$/i.test(trimmed)) return Number(trimmed);
  return trimmed.length <= MAX_STATE_WORD_LENGTH && /^\p{L}[^\p{Cc}\uFFFD]*$/u.test(trimmed) ? trimmed : undefined;
}

export interface TimeKey {
  /** Of several time fields, the one with the lowest `priority` is used. */
  priority: number;
  /** Set if the key states it, as `time_ms` does. */
  unit: TimeUnit | undefined;
}

const TIME_KEYS = new Map<string, TimeKey>([
  ...['timestamp', 'ts', 'time'].flatMap((base, priority): [string, TimeKey][] => [
    [base, { priority, unit: undefined }],
    ...TIME_UNITS.flatMap((unit) =>
      // `times` is a plural, and not a time in seconds.
      (unit === 's' ? ['_'] : ['_', '']).map((separator): [string, TimeKey] => [
        base + separator + unit,
        { priority, unit },
      ]),
    ),
  ]),
  ['millis', { priority: 3, unit: 'ms' }],
  ['micros', { priority: 3, unit: 'us' }],
]);

/** Returns undefined unless `key` is the name of a time field. */
export function parseTimeKey(key: string): TimeKey | undefined {
  // Every such name starts with `t` or `m`, and most keys fail this faster test.
  const initial = key.charCodeAt(0) | 0x20;
  return initial === 0x74 || initial === 0x6d ? (TIME_KEYS.get(key) ?? TIME_KEYS.get(key.toLowerCase())) : undefined;
}

/** Parses a number, a quoted number or an ISO 8601 time. A time without a zone is read as UTC. */
export function parseRecordTime(field: unknown, unit: TimeUnit | undefined): RecordTime | undefined {
  const value = typeof field === 'string' ? parseNumber(field.trim()) : field;
  if (typeof value === 'number') return Number.isFinite(value) ? { value, unit } : undefined;
  const match = typeof field === 'string' ? ISO_TIME_PATTERN.exec(field.trim()) : null;
  if (!match) return undefined;
  const [, dateTime, fraction = '0', zoneHours = '+00', zoneMinutes = '00'] = match;
  const timeUs = parseTimeUs(`${dateTime}.${fraction}${zoneHours}:${zoneMinutes}`);
  return Number.isNaN(timeUs) ? undefined : { value: timeUs, unit: 'iso' };
}
