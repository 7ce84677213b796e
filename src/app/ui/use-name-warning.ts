import { useMemo } from 'react';
import { describeUnmatchedPatterns } from '../../protocol/unknown-names';

/** Returns the warning for the `patterns` that match none of `names`. The search for the nearest names is memoized. */
export function useNameWarning(patterns: readonly string[], names: readonly string[]): string | undefined {
  const patternsJson = JSON.stringify(patterns);
  return useMemo(() => describeUnmatchedPatterns(JSON.parse(patternsJson), names), [patternsJson, names]);
}
