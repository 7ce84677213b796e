import { hasAmbiguousComma, parseDecimal } from '../../util/parse-decimal';

export type ParseResult<T> = { value: T } | { error: string };

export interface NumberConstraints {
  /** `min` and `max` are inclusive. */
  min?: number;
  max?: number;
  isInteger?: boolean;
  /** Rejects 0 as well as negative numbers. */
  isPositive?: boolean;
}

/** Returns the message for a `value` that violates `constraints`. */
export function findConstraintError(value: number, constraints: NumberConstraints): string | undefined {
  const { min = Number.NEGATIVE_INFINITY, max = Number.POSITIVE_INFINITY, isInteger, isPositive } = constraints;
  if (value >= min && value <= max && (!isInteger || Number.isInteger(value)) && (!isPositive || value > 0))
    return undefined;
  const hasMax = Number.isFinite(max);
  const lowerBound = isPositive ? ' above 0' : Number.isFinite(min) ? ` from ${min}${hasMax ? '' : ' up'}` : '';
  const upperBound = hasMax ? `${Number.isFinite(min) ? '' : ' up'} to ${max}` : '';
  return `Enter a ${isInteger ? 'whole ' : ''}number${lowerBound}${upperBound}.`;
}

/**
 * Parses a typed number, with a decimal point or comma and optional thousands separators. Blank text has the value
 * undefined. Text such as `6,000`, which has two readings, is an error.
 */
export function parseNumber(text: string, constraints: NumberConstraints = {}): ParseResult<number | undefined> {
  const normalized = text.trim().replaceAll('−', '-');
  if (normalized === '') return { value: undefined };
  const value = parseDecimal(normalized);
  if (hasAmbiguousComma(normalized))
    return {
      error: `That comma could be a decimal or a thousands separator. Enter ${normalized.replace(',', '')} or ${value}.`,
    };
  if (!Number.isFinite(value)) return { error: `Enter a number, such as ${constraints.isInteger ? 12 : 12.5}.` };
  const error = findConstraintError(value, constraints);
  return error === undefined ? { value } : { error };
}
