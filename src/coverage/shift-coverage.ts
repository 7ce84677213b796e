import { shiftSpan } from '../time/span';
import type { CoverageSpan, PatternCoverage } from './types';

/** Returns `coverage` moved later by `deltaUs`. Patterns that share an array of spans still do. */
export function shiftCoverage(coverage: readonly PatternCoverage[], deltaUs: number): PatternCoverage[] {
  if (deltaUs === 0) return [...coverage];
  const shiftedSpans = new Map<CoverageSpan[], CoverageSpan[]>();
  return coverage.map((entry) => {
    const spans = shiftedSpans.get(entry.spans) ?? entry.spans.map((span) => shiftSpan(span, deltaUs));
    shiftedSpans.set(entry.spans, spans);
    return { ...entry, spans };
  });
}
