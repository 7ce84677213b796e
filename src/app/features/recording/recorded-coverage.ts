/** The coverage that is stored with a recording. Every span in it is either confirmed or `lost`. */

import type { CoverageSpan, PatternCoverage } from '../../../coverage/types';
import { isConfirmed } from '../../../coverage/types';
import { IntervalMap } from '../../../time/interval-map';

type Spans = CoverageSpan[];

const NO_SPANS: Spans = [];
const MAX_SPANS = 5_000;
const getCoverageKey = ({ vehicle, pattern }: PatternCoverage) => JSON.stringify([vehicle, pattern]);

/**
 * Applies `combineSpans` to each entry and the entry of `others` with the same vehicle and pattern. Patterns that share
 * a `spans` array also share the result, which is then stored once.
 */
function combineCoverage(
  entries: readonly PatternCoverage[],
  others: readonly PatternCoverage[],
  combineSpans: (spans: Spans, other: Spans) => Spans,
) {
  const otherSpans = new Map(others.map((entry) => [getCoverageKey(entry), entry.spans]));
  const cache = new Map<Spans, Map<Spans, Spans>>();
  return entries.map((entry): PatternCoverage => {
    const other = otherSpans.get(getCoverageKey(entry)) ?? NO_SPANS;
    const cachedByOther = cache.get(entry.spans) ?? new Map<Spans, Spans>();
    if (!cachedByOther.has(other)) cache.set(entry.spans, cachedByOther.set(other, combineSpans(entry.spans, other)));
    return { ...entry, spans: cachedByOther.get(other)! };
  });
}

/**
 * Returns the coverage that is safe to record: a span is confirmed only if both `earlier` and `current` confirm it.
 * The client's coverage runs ahead of the store, because it assumes that the last moments are complete, and samples at
 * a step of the car's clock are buffered for a while.
 */
export function getStableCoverage(
  current: readonly PatternCoverage[],
  earlier: readonly PatternCoverage[],
): PatternCoverage[] {
  return combineCoverage(current, earlier, (spans, earlierSpans) => {
    // A pattern with no earlier coverage is recorded as lost, so that a reload requests it from where it began.
    if (earlierSpans.length === 0) return spans.map((span): CoverageSpan => ({ ...span, kind: 'lost' }));
    const earlierIntervals = new IntervalMap(earlierSpans);
    return spans.flatMap((span) =>
      earlierIntervals
        .slice(span.fromUs, span.toUs)
        .map((part): CoverageSpan => ({ ...part, kind: isConfirmed(span) && isConfirmed(part) ? span.kind : 'lost' })),
    );
  });
}

/** Merges `incoming` into `recorded`. A span is complete if any tab has recorded it as complete. */
export function mergeCoverage(
  recorded: readonly PatternCoverage[],
  incoming: readonly PatternCoverage[],
): PatternCoverage[] {
  const incomingKeys = new Set(incoming.map(getCoverageKey));
  const merged = combineCoverage(incoming, recorded, (spans, recordedSpans) => {
    const intervals = new IntervalMap(recordedSpans);
    for (const { fromUs, toUs, kind } of spans) {
      intervals.update(fromUs, toUs, (old) =>
        !old || old === 'lost' || kind === 'uncertain' || (old === 'silent' && kind !== 'lost') ? kind : old,
      );
    }
    return intervals.spans.slice(-MAX_SPANS);
  });
  return [...recorded.filter((entry) => !incomingKeys.has(getCoverageKey(entry))), ...merged];
}

export function clipCoverage(coverage: readonly PatternCoverage[], sinceUs: number): PatternCoverage[] {
  return combineCoverage(coverage, [], (spans) => new IntervalMap(spans).slice(sinceUs)).filter(
    ({ spans }) => spans.length > 0,
  );
}

/**
 * Prepares coverage for viewing a recording as a log: marks the time between its spans as lost, and removes a leading
 * lost span.
 */
export function markGapsLost(coverage: readonly PatternCoverage[]): PatternCoverage[] {
  return combineCoverage(coverage, [], (spans) => {
    const intervals = new IntervalMap(spans);
    intervals.update(spans[0]?.fromUs ?? 0, spans.at(-1)?.toUs ?? 0, (old) => old ?? 'lost');
    return intervals.spans.slice(intervals.spans[0]?.kind === 'lost' ? 1 : 0);
  });
}
