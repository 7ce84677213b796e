import { compilePatterns, escapeSignalName, findPatternError, isGlob, splitPatterns } from '../../protocol/glob';
import { describeUnmatchedPatterns } from '../../protocol/unknown-names';

export interface SearchResult {
  names: string[];
  /** The error message, if the query contains an invalid pattern. */
  error?: string;
  /** If nothing matches: the nearest name, or an explanation of braces. */
  advice?: string | undefined;
}

/**
 * Returns the `names` that match any comma-separated entry of `query`. An entry that contains `*`, `?` or `[` is a
 * glob, as on the server. Any other entry is a list of words that must all occur in the name or its label, ignoring
 * case.
 */
export function searchNames(names: readonly string[], query: string, getLabel: (name: string) => string): SearchResult {
  const entries = splitPatterns(query);
  const error = findPatternError(entries);
  if (error) return { names: [], error: `In “${error.pattern}”, ${error.reason}.` };
  const matchesGlob = compilePatterns(entries.filter(isGlob));
  const phrases = entries.filter((entry) => !isGlob(entry)).map((entry) => entry.toLowerCase().split(/\s+/));
  const matchesPhrase = (name: string) =>
    phrases.some((words) => {
      const text = `${name} ${getLabel(name)}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
  const matchingNames = names.filter((name) => entries.length === 0 || matchesGlob(name) || matchesPhrase(name));
  return {
    names: matchingNames,
    ...(matchingNames.length === 0 && { advice: describeUnmatchedPatterns(entries, names) }),
  };
}

/**
 * Returns patterns that select everything that `searchNames` lists for `query`. A glob is retained, so that it also
 * matches later signals, and so is a single word that matches nothing yet.
 */
export function toSearchPatterns(
  names: readonly string[],
  query: string,
  getLabel: (name: string) => string,
): string[] {
  const patterns = splitPatterns(query).flatMap((entry) => {
    if (isGlob(entry)) return entry;
    const matches = searchNames(names, entry, getLabel).names.map(escapeSignalName);
    return matches.length > 0 || /\s/.test(entry) ? matches : entry;
  });
  return [...new Set(patterns)];
}
