/** Text for a signal name or pattern that matches none of a server's names, and so is probably mistyped. */
import { distance } from 'fastest-levenshtein';
import { compilePatterns, escapeSignalName, findPatternError, isGlob } from './glob';

const MAX_DESCRIBED_PATTERNS = 3;
const BRACES_ADVICE =
  'Braces are not wildcards, and a comma always ends a pattern. List each name, or use [ ] for one character, as in tyre_f[lr]_temp.';

const splitWords = (text: string): string[] => text.match(/\p{L}+|\d+/gu) ?? [];
const getMaxEditCount = ({ length }: string): number => (length < 3 ? 0 : length < 5 ? 1 : 2);

/** The edit distance, in which a swap of two letters counts once. */
function countEdits(text: string, other: string): number {
  const editCount = distance(text, other);
  const isSwap = editCount === 2 && [...text].sort().join() === [...other].sort().join();
  return isSwap ? 1 : editCount;
}

/** The sum of each word's edit distance to its nearest word in `nameWords`, or Infinity if one has none nearby. */
function computeWordDistance(words: readonly string[], nameWords: readonly string[]): number {
  let totalCount = 0;
  for (const word of words) {
    const editCount = Math.min(
      ...nameWords.map((other) => (other.startsWith(word) ? Number(other !== word) : countEdits(word, other))),
    );
    if (editCount > getMaxEditCount(word)) return Number.POSITIVE_INFINITY;
    totalCount += editCount;
  }
  return words.length > 0 ? totalCount : Number.POSITIVE_INFINITY;
}

/**
 * Returns the one of `names` that `pattern` most resembles, ignoring case: as a whole, or else word by word, so that
 * `sped*` finds `ecu_speed`. Returns undefined if none is near.
 */
export function findNearestName(pattern: string, names: readonly string[]): string | undefined {
  const text = pattern.toLowerCase();
  const words = splitWords(text.replace(/\[.*?\]/g, ' '));
  let nearest = { name: undefined as string | undefined, editCount: Number.POSITIVE_INFINITY, wholeEditCount: 0 };
  for (const name of names) {
    const nameText = name.toLowerCase();
    const wholeEditCount = countEdits(text, nameText);
    const editCount = Math.min(
      wholeEditCount <= getMaxEditCount(text) ? wholeEditCount : Number.POSITIVE_INFINITY,
      // The 0.5 ranks a match of the whole name above one of some of its words.
      computeWordDistance(words, splitWords(nameText)) + 0.5,
    );
    if (editCount < nearest.editCount || (editCount === nearest.editCount && wholeEditCount < nearest.wholeEditCount))
      nearest = { name, editCount, wholeEditCount };
  }
  return nearest.name;
}

/** Returns the valid `patterns` that match none of `names`. */
export function findUnmatchedPatterns(patterns: readonly string[], names: readonly string[]): string[] {
  const nameSet = new Set(names);
  return patterns.filter((pattern) =>
    isGlob(pattern)
      ? !findPatternError([pattern]) && !names.some(compilePatterns([pattern]))
      : pattern !== '' && !nameSet.has(pattern),
  );
}

function describePattern(pattern: string, names: readonly string[]): string {
  const nearestName = findNearestName(pattern, names);
  // A name such as `Speed [km/h]` is read as a wildcard unless it is escaped.
  const suggestion = nearestName === pattern ? escapeSignalName(pattern) : nearestName;
  return `No known signal ${isGlob(pattern) ? 'matches' : 'is named'} “${pattern}”.${suggestion ? ` Did you mean ${suggestion}?` : ''}`;
}

/**
 * Names the `patterns` that match none of `names`, each with the nearest name. Returns undefined if all match. While no
 * names are known, only braces are reported.
 */
export function describeUnmatchedPatterns(patterns: readonly string[], names: readonly string[]): string | undefined {
  const unmatchedPatterns = findUnmatchedPatterns(patterns, names);
  const bracelessPatterns = unmatchedPatterns.filter((pattern) => !/[{}]/.test(pattern));
  const mistypedPatterns = names.length > 0 ? bracelessPatterns : [];
  const omittedCount = mistypedPatterns.length - MAX_DESCRIBED_PATTERNS;
  const sentences = [
    bracelessPatterns.length < unmatchedPatterns.length && BRACES_ADVICE,
    ...mistypedPatterns.slice(0, MAX_DESCRIBED_PATTERNS).map((pattern) => describePattern(pattern, names)),
    omittedCount > 0 && `${omittedCount} more ${omittedCount === 1 ? 'is' : 'are'} unknown.`,
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}
