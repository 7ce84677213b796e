import { countWhile } from './binary-search';

/** The half-open time range [`fromUs`, `toUs`). */
export interface Span {
  fromUs: number;
  toUs: number;
}

export const ALL_TIME: Span = { fromUs: Number.NEGATIVE_INFINITY, toUs: Number.POSITIVE_INFINITY };

/** The smallest span that contains both `first` and `second`. */
export function getBoundingSpan(first: Span | undefined, second: Span): Span {
  return first ? { fromUs: Math.min(first.fromUs, second.fromUs), toUs: Math.max(first.toUs, second.toUs) } : second;
}

/** A copy of `span`, with any other fields that it has, that is `deltaUs` later. */
export function shiftSpan<Shifted extends Span>(span: Shifted, deltaUs: number): Shifted {
  return { ...span, fromUs: span.fromUs + deltaUs, toUs: span.toUs + deltaUs };
}

/** The span that starts `marginUs` earlier and ends `marginUs` later. */
export function padSpan({ fromUs, toUs }: Span, marginUs: number): Span {
  return { fromUs: fromUs - marginUs, toUs: toUs + marginUs };
}

/** The time that is in both `first` and `second`, or undefined if they do not overlap. */
export function intersectSpans(first: Span, second: Span): Span | undefined {
  const fromUs = Math.max(first.fromUs, second.fromUs);
  const toUs = Math.min(first.toUs, second.toUs);
  return fromUs < toUs ? { fromUs, toUs } : undefined;
}

/** The smallest span that contains the given one and whose ends are multiples of `gridUs`. */
export function widenToGrid({ fromUs, toUs }: Span, gridUs: number): Span {
  return { fromUs: Math.floor(fromUs / gridUs) * gridUs, toUs: Math.ceil(toUs / gridUs) * gridUs };
}

/** The end of the last of the sorted, disjoint `spans` that starts before `beforeUs`, or -Infinity if none does. */
export function findLastEndUs(spans: readonly Span[], beforeUs: number): number {
  return spans[countWhile(spans, (span) => span.fromUs < beforeUs) - 1]?.toUs ?? Number.NEGATIVE_INFINITY;
}
