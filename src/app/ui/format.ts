import { HOUR_US, MIN_DATE_US, MINUTE_US, MS_US, SECOND_US } from '../../time/units';

export const DASH = '–';

const padTwoDigits = (integer: number) => String(integer).padStart(2, '0');

export function formatNumber(value: number, decimals: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : value > 0 ? '∞' : '−∞';
  const magnitude = Math.abs(value);
  const digits = magnitude >= 1e10 ? magnitude.toExponential(3).replace('+', '') : magnitude.toFixed(decimals);
  return value < 0 && Number(digits) !== 0 ? `−${digits}` : digits;
}

/** Formats a duration in a single unit: `250 ms`, `4.2 s`, `60 s`, `12 min`. */
export function formatDuration(durationUs: number): string {
  const formatRounded = (value: number) =>
    String(Number(value.toFixed(Math.abs(value) < 10 ? 1 : 0))).replace('-', '−');
  const magnitudeUs = Math.abs(durationUs);
  if (magnitudeUs < SECOND_US) return `${formatRounded(durationUs / MS_US)} ms`;
  if (magnitudeUs < 2 * MINUTE_US) return `${formatRounded(durationUs / SECOND_US)} s`;
  if (magnitudeUs < 2 * HOUR_US) return `${formatRounded(durationUs / MINUTE_US)} min`;
  return magnitudeUs < 48 * HOUR_US
    ? `${formatRounded(durationUs / HOUR_US)} h`
    : `${formatRounded(durationUs / (24 * HOUR_US))} d`;
}

/** Formats a lap time or other elapsed time: `1:23.456`. */
export function formatElapsed(elapsedUs: number, decimals = 3): string {
  const ticks = Math.round((Math.abs(elapsedUs) / SECOND_US) * 10 ** decimals);
  const minutes = Math.floor(ticks / (60 * 10 ** decimals));
  const seconds = (ticks / 10 ** decimals - minutes * 60)
    .toFixed(decimals)
    .padStart(decimals > 0 ? 3 + decimals : 2, '0');
  return `${elapsedUs < 0 && ticks > 0 ? '−' : ''}${minutes}:${seconds}`;
}

/** Formats a time on the shared axis as the time of day in the local time zone. */
export function formatTimeOfDay(atUs: number, decimals = 0): string {
  if (atUs < MIN_DATE_US) return formatElapsed(atUs, decimals);
  const date = new Date(Math.floor(atUs / MS_US));
  const fraction = String(Math.floor(atUs % SECOND_US))
    .padStart(6, '0')
    .slice(0, decimals);
  return `${padTwoDigits(date.getHours())}:${padTwoDigits(date.getMinutes())}:${padTwoDigits(date.getSeconds())}${fraction && `.${fraction}`}`;
}

export function formatRate(rateHz: number): string {
  return rateHz > 0 && Number.isFinite(rateHz) ? `${Number(rateHz.toFixed(rateHz < 9.95 ? 1 : 0))} Hz` : DASH;
}

/** Created on first use, since constructing the first `Intl` object takes 10 ms or more. */
let collator: Intl.Collator | undefined;

/** Compares names with their digits as numbers: `cell_2` sorts before `cell_10`. */
export function compareNatural(a: string, b: string): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(a, b);
}

export function formatBytes(bytes: number): string {
  const [size, unit] = bytes >= 1e9 ? [bytes / 1e9, 'GB'] : bytes >= 1e6 ? [bytes / 1e6, 'MB'] : [bytes / 1e3, 'kB'];
  return `${Number(size.toFixed(size < 10 ? 1 : 0))} ${unit}`;
}

/** Formats a time on the shared axis as `2027-01-31` in the local time zone. */
export function formatDate(atUs: number): string {
  if (atUs < MIN_DATE_US) return '';
  const date = new Date(atUs / MS_US);
  return `${date.getFullYear()}-${padTwoDigits(date.getMonth() + 1)}-${padTwoDigits(date.getDate())}`;
}

/** Formats a time on the shared axis as `2027-01-31 14:05` in the local time zone. */
export function formatDateTime(atUs: number): string {
  const date = formatDate(atUs);
  return date && `${date} ${formatTimeOfDay(atUs).slice(0, 5)}`;
}
