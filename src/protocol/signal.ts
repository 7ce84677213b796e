import { MS_US, SECOND_US } from '../time/units';

/** One sample in the JSON format of Mapache's publishers and its `live` service. */
export interface WireSignal {
  id?: string;
  /** The time on the car's clock, in µs. Several samples of one signal may share it. */
  timestamp: number;
  vehicle_id: string;
  name: string;
  value: number;
  raw_value?: number;
  produced_at?: string;
  /** The time on the ingest server's clock. Older publishers send the year 1. */
  created_at?: string;
}

const RFC_3339 = /^(\d{4}-\d\d-\d\d)[Tt ]((?!24)\d\d:\d\d:\d\d)(?:\.(\d+))?([Zz]|[+-]\d\d:\d\d)$/;

/**
 * Parses an RFC 3339 time to integer µs since 1970, or NaN if invalid. `Date.parse` alone truncates to milliseconds.
 */
export function parseTimeUs(text: string): number {
  const parts = RFC_3339.exec(text);
  if (!parts) return Number.NaN;
  const [, date, time, fraction = '', zone] = parts;
  // `Date.parse` accepts 30 February as 2 March.
  const day = Number(date!.slice(-2));
  if (day > 28 && new Date(date!).getUTCDate() !== day) return Number.NaN;
  return Date.parse(`${date}T${time}${zone!.toUpperCase()}`) * MS_US + Number(fraction.slice(0, 6).padEnd(6, '0'));
}

// `toISOString` is slow, and consecutive times usually share a second. The cache has several entries because calls
// alternate between car time and ingest time.
const formattedSecondsCache = new Map<number, string>();
const MAX_CACHED_SECONDS = 64;

function formatSeconds(seconds: number): string {
  let text = formattedSecondsCache.get(seconds);
  if (text === undefined) {
    if (formattedSecondsCache.size >= MAX_CACHED_SECONDS) formattedSecondsCache.clear();
    text = new Date(seconds * 1000).toISOString().slice(0, -5);
    formattedSecondsCache.set(seconds, text);
  }
  return text;
}

/** Formats `timeUs`, integer µs since 1970, as RFC 3339 in UTC with six decimals. */
export function formatTimeUs(timeUs: number): string {
  const seconds = Math.floor(timeUs / SECOND_US);
  const fraction = String(timeUs - seconds * SECOND_US).padStart(6, '0');
  return `${formatSeconds(seconds)}.${fraction}Z`;
}
