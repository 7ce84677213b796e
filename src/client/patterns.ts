import { compilePatterns, findPatternError, isGlob, splitPatterns } from '../protocol/glob';
import { exceedsStarLimit } from '../protocol/request';
import type { Subscription } from './types';

const MAX_PATTERNS = 5_000;
/** nginx rejects a request line over 8 KiB, which also includes the path prefix, the token and the other parameters. */
export const MAX_QUERY_LENGTH = 6_000;

const getEncodedLength = (text: string): number => new URLSearchParams({ '': text }).toString().length;

/** The number of characters that a subscription adds to a query string. */
export function getQueryLength({ vehicle, patterns }: Subscription): number {
  return '&vehicle_id&signals'.length + getEncodedLength(vehicle) + getEncodedLength(patterns.join(','));
}

/**
 * Replaces each escape sequence and character class of `glob` with `?`. Returns undefined if a class matches `/`, which
 * no wildcard does.
 */
function replaceCharacterClasses(glob: string): string | undefined {
  let hasSlashClass = false;
  const replaced = glob.replace(/\\.|\[(?:\\.|[^\\\]])+\]/gsu, (token) => {
    hasSlashClass ||= token.startsWith('[') && compilePatterns([token])('/');
    return token === '\\/' ? '/' : '?';
  });
  return hasSlashClass ? undefined : replaced;
}

/**
 * Returns a pattern that matches everything `pattern` does, with at most `prefixLength` literal leading characters. It
 * has a `*` for each path segment, since `*` does not match `/`.
 */
function widenPattern(pattern: string, prefixLength: number): string {
  if (pattern.length <= prefixLength) return pattern;
  const simplePattern = isGlob(pattern) ? replaceCharacterClasses(pattern) : pattern;
  if (simplePattern === undefined) return pattern;
  const prefix = [.../^[^*?\\]*/.exec(simplePattern)![0]].slice(0, prefixLength).join('');
  return `${prefix}${simplePattern
    .slice(prefix.length)
    .replace(/[^/]+|^|$/g, '*')
    .replace(/\*+/g, '*')
    .replace(/\/(?=\/)/g, '/*')}`;
}

/**
 * Fits a subscription within `MAX_QUERY_LENGTH` by widening its patterns to the longest common prefixes that fit. The
 * client discards the samples that only the widened patterns match.
 */
export function fitSubscription({ vehicle, patterns }: Subscription): Subscription {
  for (const prefixLength of [Number.POSITIVE_INFINITY, 32, 24, 20, 16, 14, 12, 10, 8, 6, 4, 2, 1, 0]) {
    const fitted = { vehicle, patterns: [...new Set(patterns.map((pattern) => widenPattern(pattern, prefixLength)))] };
    if (getQueryLength(fitted) <= MAX_QUERY_LENGTH && !exceedsStarLimit(fitted.patterns)) return fitted;
  }
  throw new RangeError(`the patterns for ${vehicle} don't fit in a request: use fewer whose [ ] class can match a /`);
}

/**
 * Returns each vehicle's patterns, split and deduplicated. Throws if a pattern is invalid or they do not fit in a
 * request.
 */
export function parseSubscriptions(subscriptions: readonly Subscription[]): Map<string, string[]> {
  const patternsByVehicle = new Map<string, string[]>();
  for (const { vehicle, patterns } of subscriptions) {
    const splitEntries = splitPatterns(patterns.join());
    if (splitEntries.length > 0)
      patternsByVehicle.set(vehicle, [...new Set([...(patternsByVehicle.get(vehicle) ?? []), ...splitEntries])]);
  }
  for (const [vehicle, patterns] of patternsByVehicle) {
    if (vehicle === '') throw new RangeError('a subscription needs a vehicle');
    if (patterns.length > MAX_PATTERNS) {
      throw new RangeError(
        `${vehicle} has ${patterns.length} patterns, and the limit is ${MAX_PATTERNS}: use a * to cover several`,
      );
    }
    const patternError = findPatternError(patterns);
    if (patternError) throw patternError;
    fitSubscription({ vehicle, patterns });
  }
  return patternsByVehicle;
}
