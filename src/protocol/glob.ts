/**
 * Matches signal patterns by the rules of Go's `path.Match`, which Mapache uses. The usual npm libraries differ: here
 * `[^a]` negates and `[!a]` does not, braces are literal, and `*` and `?` do not match `/`.
 */

export class PatternError extends Error {
  constructor(
    readonly pattern: string,
    /** What is wrong and how to fix it, for display to the user. */
    readonly reason: string,
  ) {
    super(`invalid pattern ${JSON.stringify(pattern)}: ${reason}`);
  }
}

export type NameMatcher = (name: string) => boolean;

type CharacterPredicate = (character: string) => boolean;

/** The part of a pattern between two `*` wildcards, or between a `*` and either end. */
interface PatternSegment {
  isAfterStar: boolean;
  predicates: CharacterPredicate[];
  /** The indexes in `predicates` of the literal characters. */
  literalIndexes: number[];
}

/** Whether `entry` contains a wildcard. Any other entry is an exact name, in which backslashes are literal. */
export function isGlob(entry: string): boolean {
  return /[*?[]/.test(entry);
}

/**
 * Splits a `signals` list as the server does: at every comma, even inside brackets. Entries are trimmed and
 * deduplicated.
 */
export function splitPatterns(list: string): string[] {
  return [...new Set(list.split(',').map((entry) => entry.trim()))].filter(Boolean);
}

/** Escapes `name` as a `signals` entry. A comma, or whitespace at either end, cannot be escaped and becomes `?`. */
export function escapeSignalName(name: string): string {
  if (!/[*?[,]|^\s|\s$/.test(name)) return name;
  return name.replace(/[*?[\\]/g, (special) => `[\\${special}]`).replace(/,|^\s|\s$/g, '?');
}

/** Returns the only name that `entry` matches, if it is an exact name or the result of escaping `*`, `?` or `[`. */
export function parseExactName(entry: string): string | undefined {
  if (!isGlob(entry)) return entry;
  return /^(?:[^*?[\\]|\[\\[*?[\\]\])*$/.test(entry) ? entry.replace(/\[\\(.)\]/g, '$1') : undefined;
}

/** Parses a character class, popping from `remaining`: the characters after its `[`, in reverse order. */
function parseCharacterClass(pattern: string, remaining: string[]): CharacterPredicate {
  const parseRangeBound = (): number => {
    const character = remaining.pop();
    if (character === '-')
      throw new PatternError(pattern, 'a - inside [ ] needs a character on each side, or write \\-');
    if (character === ']') throw new PatternError(pattern, 'a character is missing before ], or write \\]');
    const bound = character === '\\' ? remaining.pop() : character;
    if (bound === undefined) throw new PatternError(pattern, 'a [ has no closing ] (a comma always ends a pattern)');
    return bound.codePointAt(0)!;
  };
  const isNegated = remaining.at(-1) === '^' && remaining.pop() === '^';
  const ranges: [number, number][] = [];
  do {
    const low = parseRangeBound();
    ranges.push([low, remaining.at(-1) === '-' && remaining.pop() ? parseRangeBound() : low]);
  } while (remaining.at(-1) !== ']');
  remaining.pop();
  return (character) => {
    const codePoint = character.codePointAt(0)!;
    return ranges.some(([low, high]) => low <= codePoint && codePoint <= high) !== isNegated;
  };
}

function parseSegments(pattern: string): PatternSegment[] {
  const remaining = [...pattern].reverse();
  const segments: PatternSegment[] = [{ isAfterStar: false, predicates: [], literalIndexes: [] }];
  for (let token = remaining.pop(); token !== undefined; token = remaining.pop()) {
    const { isAfterStar, predicates, literalIndexes } = segments.at(-1)!;
    if (token === '*') {
      if (predicates.length > 0 || !isAfterStar)
        segments.push({ isAfterStar: true, predicates: [], literalIndexes: [] });
    } else if (token === '?') {
      predicates.push((character) => character !== '/');
    } else if (token === '[') {
      predicates.push(parseCharacterClass(pattern, remaining));
    } else {
      const literal = token === '\\' ? remaining.pop() : token;
      if (literal === undefined) throw new PatternError(pattern, 'it ends in a \\ that escapes nothing');
      literalIndexes.push(predicates.length);
      predicates.push((character) => character === literal);
    }
  }
  return segments;
}

/**
 * Each segment matches at the first possible position and is never retried, so no pattern can cause backtracking.
 * `segmentPositions` receives those positions.
 */
function matchSegments(
  segments: readonly PatternSegment[],
  name: readonly string[],
  segmentPositions?: number[],
): boolean {
  let position = 0;
  for (const [index, { isAfterStar, predicates }] of segments.entries()) {
    const lastPosition = name.length - predicates.length;
    const isLastSegment = index === segments.length - 1;
    for (; ; position++) {
      if (position > lastPosition) return false;
      if (
        (!isLastSegment || position === lastPosition) &&
        predicates.every((predicate, offset) => predicate(name[position + offset]!))
      )
        break;
      if (!isAfterStar || name[position] === '/') return false;
    }
    segmentPositions?.push(position);
    position += predicates.length;
  }
  return true;
}

/**
 * Returns a predicate for names that match any of `entries`. Throws a {@link PatternError} for the first invalid entry.
 */
export function compilePatterns(entries: readonly string[]): NameMatcher {
  const exactNames = new Set(entries.map(parseExactName));
  const globs = entries.filter((entry) => parseExactName(entry) === undefined).map(parseSegments);
  return (name) => {
    if (exactNames.has(name)) return true;
    const characters = globs.length > 0 ? [...name] : [];
    return globs.some((segments) => matchSegments(segments, characters));
  };
}

/** Returns the parts of `name` that the wildcards of `entry` match. Adjacent wildcards give one part. */
export function findWildcardMatches(entry: string, name: string): string[] {
  if (parseExactName(entry) !== undefined) return [];
  const segments = parseSegments(entry);
  const characters = [...name];
  const positions: number[] = [];
  if (!matchSegments(segments, characters, positions)) return [];
  const literalPositions = segments.flatMap(({ literalIndexes }, index) =>
    literalIndexes.map((literalIndex) => positions[index]! + literalIndex),
  );
  return [...literalPositions, characters.length]
    .map((end, index) => characters.slice((literalPositions[index - 1] ?? -1) + 1, end).join(''))
    .filter(Boolean);
}

/** Returns the error of the first invalid entry, if any. */
export function findPatternError(entries: readonly string[]): PatternError | undefined {
  try {
    compilePatterns(entries);
  } catch (error) {
    if (error instanceof PatternError) return error;
    throw error;
  }
  return undefined;
}
