import { compilePatterns } from '../../protocol/glob';
import type { DisplayUnit } from '../workspace/display-units';

/** Says which unit an expression with `patterns` reads, for each of `names` that panels show in another. */
export function describeSourceUnits(
  patterns: readonly string[],
  names: readonly string[],
  getDisplayUnit: (name: string) => DisplayUnit,
): string | undefined {
  const texts = patterns.flatMap((pattern) => {
    const displayUnits = names.filter(compilePatterns([pattern])).map(getDisplayUnit);
    const { unit, conversion } = displayUnits.find((candidate) => candidate.conversion) ?? {};
    return conversion ? `${pattern} is in ${conversion.sourceUnit} here, not ${unit}.` : [];
  });
  return texts.join(' ') || undefined;
}
