/** Min/max summaries, which stand in for the samples that a series has not loaded. All times are on the shared axis. */
import { countWhile } from '../time/binary-search';
import { intersectSpans, type Span } from '../time/span';
import { createEmptyRange, type ValueRange } from './extremes';

/** One signal in consecutive buckets of `bucketUs`. `min > max` in a bucket that has no finite value. */
export interface Summary {
  fromUs: number;
  bucketUs: number;
  min: Float64Array;
  max: Float64Array;
  counts: Float64Array;
}

/** The part of a series that its source has, but has not loaded. It is replaced, not mutated, when it changes. */
export interface UnloadedSamples {
  /** Sorted and disjoint. */
  spans: readonly Span[];
  /** Finest first. Empty until one has arrived, and if the source has no summaries. */
  summaries: readonly Summary[];
}

/** As for raw samples, three missed samples make a gap. */
const HOLD_INTERVALS = 3.5;

export function createEmptySummary({ fromUs, toUs }: Span): Summary {
  const { min, max } = createEmptyRange();
  return {
    fromUs,
    bucketUs: toUs - fromUs,
    min: Float64Array.of(min),
    max: Float64Array.of(max),
    counts: Float64Array.of(0),
  };
}

function getSummarySpan({ fromUs, bucketUs, counts }: Summary): Span {
  return { fromUs, toUs: fromUs + bucketUs * counts.length };
}

function getBucketIndexes({ fromUs, bucketUs, counts }: Summary, span: Span): [fromIndex: number, toIndex: number] {
  return [
    Math.max(0, Math.floor((span.fromUs - fromUs) / bucketUs)),
    Math.min(counts.length, Math.ceil((span.toUs - fromUs) / bucketUs)),
  ];
}

/** Estimates the number of samples in `span`. A bucket that is partly in it counts in proportion. */
export function estimateSampleCount(summary: Summary, span: Span): number {
  const { fromUs, bucketUs, counts } = summary;
  const [fromIndex, toIndex] = getBucketIndexes(summary, span);
  let sampleCount = 0;
  for (let index = fromIndex; index < toIndex; index++) {
    const startUs = fromUs + index * bucketUs;
    sampleCount +=
      (counts[index]! * (Math.min(span.toUs, startUs + bucketUs) - Math.max(span.fromUs, startUs))) / bucketUs;
  }
  return sampleCount;
}

const getMedian = (values: number[]): number => values.sort((a, b) => a - b)[values.length >> 1] ?? 1;

/**
 * Copies each bucket's range into the empty buckets that follow it, unless they are a gap at the signal's own rate. A
 * signal that is slower than the buckets is then drawn as a line. `counts` is not changed.
 */
export function fillBetweenSamples({ min, max, counts }: Summary): void {
  const indexes = Array.from(counts.keys()).filter((index) => counts[index]! > 0);
  const distances = indexes.slice(1).map((index, position) => index - indexes[position]!);
  const intervalBuckets = getMedian([...distances]) / getMedian(indexes.map((index) => counts[index]!));
  for (const [position, distance] of distances.entries()) {
    const index = indexes[position]!;
    if (distance - 1 >= HOLD_INTERVALS * intervalBuckets) continue;
    min.fill(min[index]!, index + 1, index + distance);
    max.fill(max[index]!, index + 1, index + distance);
  }
}

/** Extends `range` to include every bucket of `summary` that overlaps `span`. */
function extendBySummary(range: ValueRange, summary: Summary, span: Span): void {
  const [fromIndex, toIndex] = getBucketIndexes(summary, span);
  for (let index = fromIndex; index < toIndex; index++) {
    range.min = Math.min(range.min, summary.min[index]!);
    range.max = Math.max(range.max, summary.max[index]!);
  }
}

/** Returns a range that contains every unloaded sample in `span`. Each part uses the finest summary that covers it. */
export function getUnloadedExtremes({ spans, summaries }: UnloadedSamples, span: Span): ValueRange {
  const range = createEmptyRange();
  for (const unloadedSpan of spans) {
    const part = intersectSpans(span, unloadedSpan);
    if (!part) continue;
    const summary =
      summaries.find((candidate) => part.fromUs >= candidate.fromUs && part.toUs <= getSummarySpan(candidate).toUs) ??
      summaries.at(-1);
    if (summary) extendBySummary(range, summary, part);
  }
  return range;
}

/** Whether any part of `span` is not loaded, so that a value or a statistic of its raw samples could be wrong. */
export function hasUnloadedSamples({ unloaded }: { unloaded?: UnloadedSamples | undefined }, span: Span): boolean {
  if (!unloaded) return false;
  const nextSpan = unloaded.spans[countWhile(unloaded.spans, ({ toUs }) => toUs <= span.fromUs)];
  return nextSpan !== undefined && nextSpan.fromUs < span.toUs;
}
