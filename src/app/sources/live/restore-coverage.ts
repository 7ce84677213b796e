import type { CoverageSpan, PatternCoverage } from '../../../coverage/types';
import { IntervalMap } from '../../../time/interval-map';

/**
 * Marks received coverage before `beforeUs` as pending. Used while those samples are being restored from a recording.
 */
export function markPendingBefore(coverage: readonly PatternCoverage[], beforeUs: number): PatternCoverage[] {
  // Patterns that share a `spans` array also share the result.
  const maskedSpans = new Map(
    [...new Set(coverage.map(({ spans }) => spans))].map((spans) => {
      const intervals = new IntervalMap<CoverageSpan['kind']>();
      for (const { fromUs, toUs, kind } of spans) {
        intervals.set(fromUs, toUs, kind);
        if (kind === 'live' || kind === 'backfilled') intervals.set(fromUs, Math.min(toUs, beforeUs), 'pending');
      }
      return [spans, [...intervals.spans]];
    }),
  );
  return coverage.map((entry) => ({ ...entry, spans: maskedSpans.get(entry.spans)! }));
}
