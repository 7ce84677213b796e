import type { CoverageState } from '../../coverage/coverage-state';
import type { CoverageTracker } from '../../coverage/coverage-tracker';
import type { Span } from '../../time/span';
import { SECOND_US } from '../../time/units';

/**
 * Spans closer than this are fetched in one request, since the samples between them cost less than a second request.
 * Twice the server's response delay is added, so that spans cannot accumulate faster than requests complete.
 */
const BASE_MERGE_GAP_US = 2 * SECOND_US;

export interface MergedRange {
  trackers: CoverageTracker[];
  span: Span;
}

/**
 * Merges the oldest nearby ranges after `afterUs` whose state satisfies `predicate`. Only trackers that need the start
 * of the result are included, so that a new pattern's history does not refetch every other pattern.
 */
export function findOldestMergedRange(
  trackers: readonly CoverageTracker[],
  predicate: (state: CoverageState) => boolean,
  afterUs = Number.NEGATIVE_INFINITY,
  responseDelayUs = 0,
): MergedRange | undefined {
  const maxGapUs = BASE_MERGE_GAP_US + 2 * responseDelayUs;
  const candidates = trackers
    .map((tracker) => ({ tracker, spans: tracker.findRanges(predicate).filter((span) => span.toUs > afterUs) }))
    .filter(({ spans }) => spans.length > 0);
  if (candidates.length === 0) return undefined;
  const fromUs = Math.max(afterUs, Math.min(...candidates.map(({ spans }) => spans[0]!.fromUs)));
  const included = candidates.filter(({ spans }) => spans[0]!.fromUs < fromUs + BASE_MERGE_GAP_US);
  let toUs = fromUs;
  for (const span of included.flatMap(({ spans }) => spans).sort((a, b) => a.fromUs - b.fromUs)) {
    if (span.fromUs < toUs + maxGapUs) toUs = Math.max(toUs, span.toUs);
  }
  return { trackers: included.map(({ tracker }) => tracker), span: { fromUs, toUs } };
}
