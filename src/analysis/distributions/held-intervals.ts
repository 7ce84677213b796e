import { getHoldDurationUs, isGapBefore } from '../../series/sample-interval';
import type { Series } from '../../series/series';
import type { Span } from '../../time/span';

/**
 * Calls `onInterval` for each part of `span` in which a finite value of `series` holds. A value lasts until the next
 * sample. Before a gap it lasts for one more of its intervals, and not for the time that it takes to notice the gap.
 */
export function forEachHeldInterval(
  series: Series,
  span: Span,
  onInterval: (fromUs: number, toUs: number, value: number) => void,
): void {
  const { timeUs, values, length } = series;
  for (
    let index = Math.max(0, series.findIndexAtOrBefore(span.fromUs));
    index < length && timeUs[index]! < span.toUs;
    index++
  ) {
    if (!Number.isFinite(values[index])) continue;
    const nextUs = index + 1 < length ? timeUs[index + 1]! : Number.POSITIVE_INFINITY;
    let endUs = nextUs;
    if (index + 1 === length || isGapBefore(series, index + 1)) {
      const intervalUs = index > 0 ? timeUs[index]! - timeUs[index - 1]! : 0;
      endUs = Math.min(nextUs, timeUs[index]! + Math.min(intervalUs, getHoldDurationUs(series, index)));
    }
    const fromUs = Math.max(span.fromUs, timeUs[index]!);
    const toUs = Math.min(span.toUs, endUs);
    if (toUs > fromUs) onInterval(fromUs, toUs, values[index]!);
  }
}

/** Returns the parts of `span` in which `series` has a value that passes `predicate`, sorted and disjoint. */
export function findSpansWhere(series: Series, span: Span, predicate: (value: number) => boolean): Span[] {
  const spans: { fromUs: number; toUs: number }[] = [];
  forEachHeldInterval(series, span, (fromUs, toUs, value) => {
    if (!predicate(value)) return;
    const last = spans.at(-1);
    if (last?.toUs === fromUs) last.toUs = toUs;
    else spans.push({ fromUs, toUs });
  });
  return spans;
}

/** Returns the time in `span` for which `series` has no finite value. */
export function getMissingUs(series: Series, span: Span): number {
  return findSpansWhere(series, span, () => true).reduce(
    (missingUs, { fromUs, toUs }) => missingUs - (toUs - fromUs),
    span.toUs - span.fromUs,
  );
}
