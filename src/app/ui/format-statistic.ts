import { clamp } from '../../util/clamp';
import { DASH, formatNumber } from './format';

/** Returns the decimal places that give the largest of `values` four significant digits, or 0 if all are integers. */
export function getDecimalPlaces(values: readonly number[]): number {
  const maxMagnitude = values.reduce(
    (max, value) => (Number.isFinite(value) ? Math.max(max, Math.abs(value)) : max),
    0,
  );
  return maxMagnitude === 0 || values.every((value) => Number.isInteger(value) || Number.isNaN(value))
    ? 0
    : clamp(3 - Math.floor(Math.log10(maxMagnitude)), 0, 6);
}

/** Formats NaN as a dash. */
export function formatStatistic(value: number, decimals = getDecimalPlaces([value])): string {
  return Number.isNaN(value) ? DASH : formatNumber(value, decimals);
}

/** Formats a difference, with a plus sign unless it is negative or NaN. */
export function formatSigned(value: number, decimals: number): string {
  const text = formatStatistic(value, decimals);
  return /^\d/.test(text) ? `+${text}` : text;
}
