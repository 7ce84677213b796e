/** Style rules apply to all pages, so imported ones are restricted to signals that the user's layout does not use. */
import { getRequiredPatterns } from '../../../analysis/patterns';
import { compilePatterns, escapeSignalName, isGlob } from '../../../protocol/glob';
import { isEqual } from '../../../util/equality';
import type { Layout, StyleRule } from '../../workspace/schema';

const getPanelPatterns = ({ pages }: Layout) =>
  pages.flatMap(({ panels, isTemporary }) => (isTemporary ? [] : panels.flatMap(({ signals }) => signals)));

/** Whether a name could match both globs. It compares only their literal prefixes and suffixes, so it errs on true. */
function canGlobsOverlap(a: string, b: string): boolean {
  const [partsA, partsB] = [a, b].map((glob) => glob.split(/[*?[\]\\]/)) as [string[], string[]];
  const [prefixA, prefixB, suffixA, suffixB] = [partsA[0]!, partsB[0]!, partsA.at(-1)!, partsB.at(-1)!];
  return (
    (prefixA.startsWith(prefixB) || prefixB.startsWith(prefixA)) &&
    (suffixA.endsWith(suffixB) || suffixB.endsWith(suffixA))
  );
}

/**
 * Returns the style rules of `imported` that change nothing in `userLayout`, and the patterns of the others. A
 * conflicting glob is replaced by a rule for each name that only the imported panels show, of their own and of
 * `knownNames`.
 */
export function restrictImportedStyles(
  userLayout: Layout,
  imported: Layout,
  knownNames: readonly string[],
): { styles: StyleRule[]; conflictingPatterns: string[] } {
  const userPatterns = [
    ...new Set([
      ...getPanelPatterns(userLayout),
      ...getRequiredPatterns({ alarms: userLayout.alarms, laps: userLayout.laps }),
      ...userLayout.styles.map(({ pattern }) => pattern),
    ]),
  ];
  const isUserSignal = compilePatterns(userPatterns);
  const [userGlobs, userNames] = [userPatterns.filter(isGlob), userPatterns.filter((pattern) => !isGlob(pattern))];
  const hasConflict = (pattern: string) =>
    isGlob(pattern)
      ? userNames.some(compilePatterns([pattern])) || userGlobs.some((glob) => canGlobsOverlap(glob, pattern))
      : isUserSignal(pattern);
  const importedPatterns = getPanelPatterns(imported);
  const importedOnlyNames = [...new Set([...importedPatterns.filter((pattern) => !isGlob(pattern)), ...knownNames])]
    .filter(compilePatterns(importedPatterns))
    .filter((name) => !isUserSignal(name));
  const userRules = Map.groupBy(userLayout.styles, ({ pattern }) => pattern);
  const conflictingPatterns = new Set<string>();
  const styles = imported.styles.flatMap((rule) => {
    if (userRules.get(rule.pattern)?.some((userRule) => isEqual(userRule, rule))) return [];
    if (!hasConflict(rule.pattern)) return rule;
    conflictingPatterns.add(rule.pattern);
    return importedOnlyNames
      .filter(compilePatterns([rule.pattern]))
      .map((name) => ({ ...rule, pattern: escapeSignalName(name) }));
  });
  return { styles, conflictingPatterns: [...conflictingPatterns] };
}
