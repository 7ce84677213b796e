/** Decides which summaries to fetch next. It does no I/O. */
import { intersectSpans, type Span } from '../../../time/span';
import { CHUNK_SAMPLES, MAX_QUERY_NAMES } from './load-plan';
import type { RangeSignal } from './range-signal';

const OVERVIEW_BUCKET_COUNT = 2_000;
/** A detail is twice as long as the view. */
const DETAIL_BUCKET_COUNT = 4_000;
/** A summary is used until the view has been zoomed in by this factor. */
const MAX_ZOOM_FACTOR = 1.6;

export interface SummaryRequest {
  level: 'overview' | 'detail';
  /** Of one vehicle. */
  signals: RangeSignal[];
  span: Span;
  bucketCount: number;
}

const getLengthUs = ({ fromUs, toUs }: Span): number => toUs - fromUs;

const takeFirstGroup = (signals: readonly RangeSignal[]): RangeSignal[] =>
  signals.filter(({ vehicle }) => vehicle === signals[0]!.vehicle).slice(0, MAX_QUERY_NAMES);

/** Every signal gets an overview, whose counts also tell how much of it fits in memory. */
export function findNextOverview(signals: readonly RangeSignal[], range: Span): SummaryRequest | undefined {
  const group = takeFirstGroup(signals.filter(({ overview }) => !overview));
  return group.length > 0
    ? { level: 'overview', signals: group, span: range, bucketCount: OVERVIEW_BUCKET_COUNT }
    : undefined;
}

/** A detail is needed if the overview is too coarse for `visibleSpan`, and its raw samples take several requests. */
export function findNextDetail(
  signals: readonly RangeSignal[],
  range: Span,
  visibleSpan: Span,
): SummaryRequest | undefined {
  const lengthUs = getLengthUs(visibleSpan);
  const visiblePart = intersectSpans(visibleSpan, range);
  if (!visiblePart || getLengthUs(range) <= lengthUs * MAX_ZOOM_FACTOR) return undefined;
  const unloadedCounts = signals.map((signal) => signal.estimateUnloadedCount(visiblePart));
  if (unloadedCounts.reduce((sum, count) => sum + count, 0) <= CHUNK_SAMPLES) return undefined;
  const isSufficient = (span: Span | undefined) =>
    span &&
    span.fromUs <= visiblePart.fromUs &&
    span.toUs >= visiblePart.toUs &&
    getLengthUs(span) <= 2 * lengthUs * MAX_ZOOM_FACTOR;
  const group = takeFirstGroup(
    signals.filter(({ detailSpan }, index) => unloadedCounts[index]! > 0 && !isSufficient(detailSpan)),
  );
  if (group.length === 0) return undefined;
  const marginUs = Math.round(lengthUs / 2);
  const span = intersectSpans(range, { fromUs: visibleSpan.fromUs - marginUs, toUs: visibleSpan.toUs + marginUs })!;
  return { level: 'detail', signals: group, span, bucketCount: DETAIL_BUCKET_COUNT };
}
