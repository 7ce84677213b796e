import { allocateColumns, lowerBound } from '../../series/columns';
import { isValidAt } from '../../series/sample-interval';
import { Series } from '../../series/series';
import type { Span } from '../../time/span';
import { MAX_TIME_US, MIN_TIME_US } from './spans';

/** Samples to be written to a {@link DerivedSeries}. */
export class SampleBuffer {
  readonly timeUs: number[] = [];
  readonly values: number[] = [];
  readonly segmentIds: number[] = [];
  readonly holdDurationsUs: number[] = [];
  readonly estimateFlags: number[] = [];

  add(timeUs: number, value: number, segmentId: number, holdUs: number, isEstimate: boolean): void {
    this.timeUs.push(timeUs);
    this.values.push(value);
    this.segmentIds.push(segmentId);
    this.holdDurationsUs.push(Math.fround(holdUs));
    this.estimateFlags.push(Number(isEstimate));
  }
}

/** A series computed from others. Each sample also has a hold time, for which it stays valid, and an estimate flag. */
export class DerivedSeries extends Series {
  override holdDurationsUs = new Float32Array(0);
  override estimateFlags = new Uint8Array(0);
  /** Notified of each change immediately. Polling would merge a backfill and the newest samples into one long span. */
  readonly listeners = new Set<{ handleInputChange(series: Series, span: Span): void }>();

  protected override removeRange(fromIndex: number, toIndex: number): void {
    if (fromIndex >= toIndex) return;
    if (fromIndex === 0) {
      this.holdDurationsUs = this.holdDurationsUs.subarray(toIndex);
      this.estimateFlags = this.estimateFlags.subarray(toIndex);
    } else this.moveMetadata(toIndex, fromIndex);
    super.removeRange(fromIndex, toIndex);
  }

  /**
   * Replaces the samples in `span` with `buffer`, writing only those that differ. Returns whether the span's last
   * sample changed.
   */
  replaceSpan(span: Span, buffer: SampleBuffer): boolean {
    let start = findIndexNearEnd(this, span.fromUs);
    let end = findIndexNearEnd(this, span.toUs);
    let first = 0;
    let last = buffer.timeUs.length;
    for (; start < end && first < last && this.isSampleEqual(end - 1, buffer, last - 1); end--) last--;
    const isLastSampleEqual = last < buffer.timeUs.length;
    for (; start < end && first < last && this.isSampleEqual(start, buffer, first); start++) first++;
    if (start === end && first === last) return false;

    const changed = {
      fromUs: Math.min(
        start < end ? this.timeUs[start]! : MAX_TIME_US,
        first < last ? buffer.timeUs[first]! : MAX_TIME_US,
      ),
      toUs:
        Math.max(
          start < end ? this.timeUs[end - 1]! : MIN_TIME_US,
          first < last ? buffer.timeUs[last - 1]! : MIN_TIME_US,
        ) + 1,
    };
    this.removeRange(start, end);
    this.moveMetadata(start, start + last - first);
    const columns = allocateColumns(last - first);
    for (let row = first; row < last; row++) {
      columns.timeUs[row - first] = buffer.timeUs[row]!;
      columns.values[row - first] = buffer.values[row]!;
      columns.segmentIds[row - first] = buffer.segmentIds[row]!;
      this.holdDurationsUs[start + row - first] = buffer.holdDurationsUs[row]!;
      this.estimateFlags[start + row - first] = buffer.estimateFlags[row]!;
    }
    // Distinct inputs with one timestamp may give equal outputs, which `merge` would treat as duplicates.
    if (first < last) this.insertAt(start, columns);
    for (const listener of this.listeners) listener.handleInputChange(this, changed);
    return !isLastSampleEqual;
  }

  private isSampleEqual(index: number, buffer: SampleBuffer, row: number): boolean {
    return (
      this.timeUs[index] === buffer.timeUs[row] &&
      Object.is(this.values[index], buffer.values[row]) &&
      this.segmentIds[index] === buffer.segmentIds[row] &&
      this.holdDurationsUs[index] === buffer.holdDurationsUs[row] &&
      this.estimateFlags[index] === buffer.estimateFlags[row]
    );
  }

  /** Moves the hold durations and estimate flags from `fromIndex` onwards so that they start at `toIndex`. */
  private moveMetadata(fromIndex: number, toIndex: number): void {
    const requiredLength = this.length + toIndex - fromIndex;
    if (requiredLength > this.holdDurationsUs.length) {
      const { holdDurationsUs, estimateFlags } = this;
      this.holdDurationsUs = new Float32Array(Math.ceil(requiredLength * 1.25) + 64);
      this.estimateFlags = new Uint8Array(this.holdDurationsUs.length);
      this.holdDurationsUs.set(holdDurationsUs);
      this.estimateFlags.set(estimateFlags);
    }
    if (fromIndex === this.length) return;
    this.holdDurationsUs.copyWithin(toIndex, fromIndex, this.length);
    this.estimateFlags.copyWithin(toIndex, fromIndex, this.length);
  }
}

/** A placeholder for a signal that has no series yet. */
export const EMPTY_SERIES = new Series();

export function isEstimate(series: Series, index: number): boolean {
  return series instanceof DerivedSeries && series.estimateFlags[index] === 1;
}

export function getNewestUs(series: Series): number {
  return series.timeUs[series.length - 1] ?? MIN_TIME_US;
}

/** Allowance for the latency of live samples. */
export const LATENCY_ALLOWANCE_US = 1_000_000;

export function isStale(series: Series, nowUs: number): boolean {
  return series.length === 0 || !isValidAt(series, series.length - 1, nowUs - LATENCY_ALLOWANCE_US);
}

/**
 * Returns the index of the first sample at or after `timeUs`. Faster than a full binary search near the end of
 * `series`, where nearly all work is.
 */
export function findIndexNearEnd(series: Series, timeUs: number): number {
  const tailIndex = Math.max(0, series.length - 8);
  return lowerBound(series.timeUs, timeUs, series.timeUs[tailIndex]! < timeUs ? tailIndex : 0, series.length);
}
