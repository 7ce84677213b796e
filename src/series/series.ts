import { countIndexesWhile } from '../time/binary-search';
import { ALL_TIME, getBoundingSpan, type Span } from '../time/span';
import {
  allocateColumns,
  copyColumns,
  lowerBound,
  type SampleColumns,
  sliceColumns,
  sortAndDeduplicate,
  subtractColumns,
} from './columns';
import { BlockExtremes, type ValueRange } from './extremes';
import type { UnloadedSamples } from './summary';

const CHANGE_LOG_CAPACITY = 64;
const MAX_DISCRETE_VALUES = 12;
const BACKFILL_RESERVE_FACTOR = 6;
const MAX_BACKFILL_RESERVE = 8192;

/** Varies spare capacity from 20% to 39%, so series with equal sample rates do not reallocate in the same frame. */
let reallocationCount = 0;

/**
 * One signal's samples in time order, in growable typed columns. Consecutive samples may have the same time. The columns may be longer than `length`,
 * and any change may replace them: do not cache or modify them.
 */
export class Series implements SampleColumns {
  timeUs: Float64Array = new Float64Array(0);
  values: Float64Array = new Float64Array(0);
  segmentIds: Uint16Array = new Uint16Array(0);
  length = 0;
  /** Incremented by every change. See {@link getChangedSpanSince}. */
  version = 0;
  /** How long each sample is valid. Only in a derived series, whose sample intervals do not indicate gaps. */
  holdDurationsUs: Float32Array | undefined;
  /** In a derived series, 1 for each sample that was estimated across missing data. */
  estimateFlags: Uint8Array | undefined;
  /** Set while the source has samples of this signal that are not in the columns. Its times are on the shared axis. */
  unloaded: UnloadedSamples | undefined;

  private readonly extremes = new BlockExtremes();
  /** A ring buffer of the latest changes, as pairs of start and end times. */
  private readonly changes: number[] = [];
  private distinctValues: Set<number> | undefined = new Set();

  /** Whether all values so far are from a small set of integers, as for a state or a fault word. */
  get isDiscrete(): boolean {
    return this.distinctValues !== undefined;
  }

  /**
   * Inserts `samples`, which may be in any order, and returns how many were not duplicates. A new sample follows the
   * existing samples that have the same time.
   */
  merge(samples: SampleColumns): number {
    let incoming = sortAndDeduplicate(samples);
    const count = incoming.timeUs.length;
    if (count === 0) return 0;
    const isAppend = this.length === 0 || incoming.timeUs[0]! > this.timeUs[this.length - 1]!;
    const fromIndex = isAppend ? this.length : this.findIndexAtOrAfter(incoming.timeUs[0]!);
    if (isAppend || this.timeUs[fromIndex]! > incoming.timeUs[count - 1]!) {
      this.insertAt(fromIndex, incoming);
      return count;
    }
    incoming = subtractColumns(incoming, sliceColumns(this, fromIndex, this.length));
    if (incoming.timeUs.length > 0) this.interleave(incoming);
    return incoming.timeUs.length;
  }

  /** Like `merge`, but takes ownership of `samples`: an empty series uses the columns without copying. */
  adopt(samples: SampleColumns): void {
    if (this.length > 0 || samples.timeUs.length === 0) return void this.merge(samples);
    const { timeUs, values, segmentIds } = sortAndDeduplicate(samples);
    const columns = { timeUs, values, segmentIds };
    Object.assign(this, columns);
    this.extremes.invalidateFrom(0);
    this.recordInsertion(columns);
  }

  /** Removes the samples in a span. */
  remove({ fromUs, toUs }: Span): void {
    this.removeRange(this.findIndexAtOrAfter(fromUs), this.findIndexAtOrAfter(toUs));
  }

  /** Removes the samples at indexes [`fromIndex`, `toIndex`). */
  protected removeRange(fromIndex: number, toIndex: number): void {
    if (fromIndex >= toIndex) return;
    this.recordChange(this.timeUs[fromIndex]!, this.timeUs[toIndex - 1]! + 1);
    if (fromIndex < this.length - toIndex) {
      copyColumns(this, toIndex - fromIndex, sliceColumns(this, 0, fromIndex));
      Object.assign(this, sliceColumns(this, toIndex - fromIndex));
      if (fromIndex === 0) this.extremes.dropFirst(toIndex);
      else this.extremes.invalidateFrom(0);
    } else {
      copyColumns(this, fromIndex, sliceColumns(this, toIndex, this.length));
      this.extremes.invalidateFrom(fromIndex);
    }
    this.length -= toIndex - fromIndex;
    if (this.segmentIds.buffer.byteLength / Uint16Array.BYTES_PER_ELEMENT > this.length * 1.5 + 256)
      this.reallocate(this.length);
  }

  /** Returns spans that cover every sample added or removed since `version`. */
  getChangesSince(version: number): Span[] {
    if (this.version - version > CHANGE_LOG_CAPACITY) return [ALL_TIME];
    const spans: Span[] = [];
    for (let change = version; change < this.version; change++) {
      const slot = (change % CHANGE_LOG_CAPACITY) * 2;
      spans.push({ fromUs: this.changes[slot]!, toUs: this.changes[slot + 1]! });
    }
    return spans;
  }

  /** Returns one span that covers all changes since `version`, or undefined if there are none. */
  getChangedSpanSince(version: number): Span | undefined {
    return this.getChangesSince(version).reduce<Span | undefined>(getBoundingSpan, undefined);
  }

  /** The index of the first sample at or after a time, or `length`. */
  findIndexAtOrAfter(timeUs: number): number {
    return lowerBound(this.timeUs, timeUs, 0, this.length);
  }

  /** The index of the last sample at or before a time, or -1. */
  findIndexAtOrBefore(timeUs: number): number {
    const index = this.findIndexAtOrAfter(timeUs);
    if (index === this.length || this.timeUs[index] !== timeUs) return index - 1;
    if (this.timeUs[index + 1] !== timeUs) return index;
    return countIndexesWhile(this.length, (candidateIndex) => this.timeUs[candidateIndex]! <= timeUs) - 1;
  }

  /**
   * The index of the sample that pairs with sample `otherIndex` of `other`, or -1 if none has its time. Samples that
   * share a time pair in order, and the last of them pairs with any that remain.
   */
  findPairedIndex(other: Series, otherIndex: number): number {
    const timeUs = other.timeUs[otherIndex]!;
    const lastIndex = this.findIndexAtOrBefore(timeUs);
    if (this.timeUs[lastIndex] !== timeUs) return -1;
    if (this.timeUs[lastIndex - 1] !== timeUs) return lastIndex;
    return Math.min(lastIndex, this.findIndexAtOrAfter(timeUs) + otherIndex - other.findIndexAtOrAfter(timeUs));
  }

  /** A view of the samples in a span, valid until the next change. */
  slice({ fromUs, toUs }: Span = ALL_TIME): SampleColumns {
    return sliceColumns(this, this.findIndexAtOrAfter(fromUs), this.findIndexAtOrAfter(toUs));
  }

  /** Extends `range` to include the finite values at indexes [`fromIndex`, `toIndex`). */
  extendValueRange(range: ValueRange, fromIndex: number, toIndex: number): void {
    this.extremes.extendValueRange(this.values, fromIndex, toIndex, range);
  }

  /** Inserts `incoming` without checking for duplicates. It must not be empty, and must be in time order there. */
  protected insertAt(insertIndex: number, incoming: SampleColumns): void {
    this.reserve(incoming.timeUs.length, insertIndex === this.length);
    if (insertIndex < this.length) {
      copyColumns(this, insertIndex + incoming.timeUs.length, sliceColumns(this, insertIndex, this.length));
      this.extremes.invalidateFrom(insertIndex);
    }
    copyColumns(this, insertIndex, incoming);
    this.recordInsertion(incoming);
  }

  /** Merges from the end, so that only samples newer than the oldest incoming one are moved. */
  private interleave(incoming: SampleColumns): void {
    const count = incoming.timeUs.length;
    this.reserve(count, false);
    let incomingIndex = count - 1;
    const firstNewerIndex = this.findIndexAtOrBefore(incoming.timeUs[incomingIndex]!) + 1;
    copyColumns(this, firstNewerIndex + count, sliceColumns(this, firstNewerIndex, this.length));
    let existingIndex = firstNewerIndex - 1;
    for (let writeIndex = existingIndex + count; writeIndex > existingIndex;) {
      const existingUs = existingIndex < 0 ? Number.NEGATIVE_INFINITY : this.timeUs[existingIndex]!;
      const source = existingUs > incoming.timeUs[incomingIndex]! ? this : incoming;
      const index = source === this ? existingIndex-- : incomingIndex--;
      this.timeUs[writeIndex] = source.timeUs[index]!;
      this.values[writeIndex] = source.values[index]!;
      this.segmentIds[writeIndex--] = source.segmentIds[index]!;
    }
    this.extremes.invalidateFrom(existingIndex + 1);
    this.recordInsertion(incoming);
  }

  /** Makes room for `count` more samples. */
  reserve(count: number, isAppend = true): void {
    if (this.length + count <= this.timeUs.length) return;
    // An insertion into the past is usually one of several chunks of a backfill, so capacity is reserved for more.
    const backfillReserve = isAppend ? 0 : Math.min(count * BACKFILL_RESERVE_FACTOR, MAX_BACKFILL_RESERVE);
    this.reallocate(this.length + count + backfillReserve);
  }

  private recordInsertion({ timeUs, values }: SampleColumns): void {
    this.length += timeUs.length;
    this.recordDistinctValues(values);
    this.recordChange(timeUs[0]!, timeUs[timeUs.length - 1]! + 1);
  }

  private reallocate(length: number): void {
    const spareFraction = 0.2 + (reallocationCount++ % 16) / 80;
    const columns = allocateColumns(Math.ceil(length * (1 + spareFraction)) + 64);
    copyColumns(columns, 0, sliceColumns(this, 0, this.length));
    Object.assign(this, columns);
  }

  private recordDistinctValues(values: Float64Array): void {
    for (let index = 0; this.distinctValues && index < values.length; index++) {
      const value = values[index]!;
      if (!Number.isFinite(value)) continue;
      if (!Number.isInteger(value) || this.distinctValues.add(value).size > MAX_DISCRETE_VALUES)
        this.distinctValues = undefined;
    }
  }

  private recordChange(fromUs: number, toUs: number): void {
    const slot = (this.version++ % CHANGE_LOG_CAPACITY) * 2;
    this.changes[slot] = fromUs;
    this.changes[slot + 1] = toUs;
  }
}
