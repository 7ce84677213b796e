import { tmpdir } from 'node:os';
import { subtractSpans } from '../../../../time/interval-set';
import { ALL_TIME, intersectSpans, type Span, widenToGrid } from '../../../../time/span';
import { TimeSlicer } from '../../time-slicer';
import type { ArchiveWrite, SpanChange } from '../messages';
import { FRAME_LENGTH, readBatch } from '../sample-batch';
import { getColumnsSpan, mergeColumns, type SignalColumns, sliceColumns } from '../signal-columns';
import { SegmentEncoder } from '../stored/chunk-codec';
import { CompactedSegments } from './compacted-segments';
import { type Connection, getSqliteCode } from './connection';
import { isDamageError } from './database-file';
import { type DiskUsage, getWriteLimits, measureFreeBytes, measureUsage } from './disk-space';
import { ImportTable } from './import-table';
import { Journal } from './journal';
import { deleteReplacedDescriptions, findProtectedSpans, writeDescription } from './metadata-tables';
import type { OpenSegment } from './open-segment';
import { ALL_NAMES, MAX_SEGMENT_US, type Segment, type SegmentReader } from './segment';
import { SpanTable } from './span-table';

/** The pages that one step returns to the file system. */
const VACUUM_STEP_PAGES = 256;

export interface DatabaseOptions {
  directory: string | undefined;
  maxBytes: number | undefined;
  onSpanChange(change: SpanChange): void;
  /** Called when a part of the database cannot be read. The part is then reported as removed. */
  onDamage(error: unknown): void;
}

/**
 * One open database. `write` is synchronous, and may be called at any time. The asynchronous methods that change it yield
 * between short steps so that writes continue, and must not run concurrently with one another.
 */
export class HistoryDatabase {
  readonly spans: SpanTable;
  readonly imports: ImportTable;
  readonly compacted: CompactedSegments;
  readonly journal: Journal;
  readonly timeSlicer = new TimeSlicer();
  hasEvicted = false;
  /** Whether the last attempt to enforce the limit left the history above it. */
  isEvictionBlocked = false;
  /** Every earlier segment is protected. */
  #evictionCursorUs = Number.NEGATIVE_INFINITY;

  constructor(
    readonly connection: Connection,
    private readonly options: DatabaseOptions,
  ) {
    this.spans = new SpanTable(connection, options.onSpanChange);
    // After the spans, since an import outranks an earlier removal.
    this.imports = new ImportTable(connection, options.onSpanChange);
    this.compacted = new CompactedSegments(connection);
    const { maxSegmentSamples } = getWriteLimits(options.maxBytes);
    this.journal = new Journal(connection, this.compacted.getMaxId(), maxSegmentSamples, (segment, error) => {
      // The damaged row's times are unknown, but lie within the segment's minute.
      const { toUs = 0 } = this.spans.vehicleRanges.get(segment.vehicle) ?? {};
      const span = widenToGrid(segment.sampleCount > 0 ? segment : { fromUs: toUs - 1, toUs }, MAX_SEGMENT_US);
      connection.runTransaction(() =>
        this.spans.add('removed', segment.vehicle, { ...span, toUs: Math.min(span.toUs, toUs) }),
      );
      options.onDamage(error);
    });
  }

  measureUsage(): DiskUsage {
    const { directory = tmpdir(), maxBytes } = this.options;
    return measureUsage(this.connection, measureFreeBytes(directory), maxBytes);
  }

  write({ batches, recordedSpans, vehicleGaps, uncertainSpans, descriptions }: ArchiveWrite): void {
    const { connection, spans } = this;
    connection.runTransaction(() => {
      for (const batch of batches) {
        const columns = readBatch(batch.buffer);
        this.journal.append(batch, columns);
        spans.addActivity(batch.vehicle, columns.frames, FRAME_LENGTH);
      }
      for (const span of recordedSpans) spans.add('recorded', '', span);
      for (const span of vehicleGaps) spans.add('removed', span.vehicle, span);
      for (const span of uncertainSpans) spans.add('uncertain', span.vehicle, span);
      for (const change of descriptions) writeDescription(connection, change);
    });
  }

  /** Returns the segments that overlap `span`, sorted by their start. */
  findSegments(vehicle: string, span: Span): Segment[] {
    const openSegments = this.journal.segments
      .values()
      .filter((segment) => segment.vehicle === vehicle && intersectSpans(segment, span));
    return [...this.compacted.findOverlapping(vehicle, span), ...openSegments].sort(
      (a, b) => a.fromUs - b.fromUs || a.id - b.id,
    );
  }

  /** Returns the result of `read`, or undefined if the segment is damaged or no longer exists. */
  readSegment<Result>(segment: Segment, read: (reader: SegmentReader) => Result): Result | undefined {
    const openSegment = this.journal.segments.get(segment.id);
    if (openSegment) return read(openSegment);
    try {
      const current = this.compacted.getSegment(segment.id);
      return current && read(this.compacted.createReader(current));
    } catch (error) {
      if (!this.connection.isOpen || (getSqliteCode(error) !== undefined && !isDamageError(error))) throw error;
      const { vehicle, fromUs, toUs } = segment;
      this.options.onSpanChange({ kind: 'removed', vehicle, fromUs, toUs, isAdded: true });
      this.options.onDamage(error);
      return undefined;
    }
  }

  async compactClosedSegments(): Promise<void> {
    for (const segment of [...this.journal.segments.values()]) if (segment.isClosed) await this.#compact(segment);
  }

  /** Stores `signals` as `segment`, in one transaction with the changes of `write`. They must lie within one minute. */
  async storeSegment(
    { id, vehicle, epoch }: Omit<Segment, keyof Span>,
    signals: readonly SignalColumns[],
    write: () => void,
  ): Promise<void> {
    const span = getColumnsSpan(signals);
    const encoder = new SegmentEncoder(span.fromUs);
    await this.timeSlicer.forEach(signals, (signal) => encoder.addSignal(signal));
    this.connection.runTransaction(() => {
      write();
      if (signals.length > 0) this.compacted.insert({ id, vehicle, epoch, ...span }, encoder);
    });
    this.#evictionCursorUs = Math.min(this.#evictionCursorUs, span.fromUs);
  }

  /** Call it when protected ranges change. */
  resetEvictionCursor(): void {
    this.#evictionCursorUs = Number.NEGATIVE_INFINITY;
  }

  /** Evicts the oldest segments until the history is within its limit, or all that remain are protected. */
  async enforceLimit(): Promise<void> {
    for (;;) {
      const { sizeBytes, evictionBytes, isOversized } = this.measureUsage();
      const hasEvicted = sizeBytes > evictionBytes && this.#evictOldestSegment();
      this.isEvictionBlocked = sizeBytes > evictionBytes && !hasEvicted;
      if (!hasEvicted && !isOversized) return;
      if (!hasEvicted) this.#releaseFreePages();
      await this.timeSlicer.waitForTimeSlice();
    }
  }

  async deleteRange(vehicle: string, span: Span): Promise<void> {
    for (const segment of this.journal.segments.values())
      segment.isClosed ||= segment.vehicle === vehicle && intersectSpans(segment, span) !== undefined;
    await this.compactClosedSegments();
    const remainders = subtractSpans(ALL_TIME, [span]);
    for (const segment of this.compacted.findOverlapping(vehicle, span)) {
      const isWhollyDeleted = span.fromUs <= segment.fromUs && segment.toUs <= span.toUs;
      const signals = isWhollyDeleted
        ? []
        : this.readSegment(segment, (reader) => reader.readSignals(ALL_NAMES, ALL_TIME));
      const parts = (signals ?? []).flatMap((signal) => remainders.map((part) => sliceColumns(signal, part)));
      await this.storeSegment(segment, mergeColumns(parts), () => {
        this.compacted.delete(segment.id);
        this.#markRemoved(vehicle, signals ? intersectSpans(segment, span)! : segment);
      });
      await this.timeSlicer.waitForTimeSlice();
    }
    this.connection.runTransaction(() => this.#markRemoved(vehicle, span));
    this.hasEvicted = false;
    await this.shrinkFile();
  }

  /** Returns the free pages to the file system. */
  async shrinkFile(): Promise<void> {
    while (this.connection.getPragma('freelist_count') > 0) {
      this.#releaseFreePages();
      await this.timeSlicer.waitForTimeSlice();
    }
  }

  async #compact(segment: OpenSegment): Promise<void> {
    await this.timeSlicer.waitForTimeSlice();
    await this.storeSegment(segment, segment.readSignals(ALL_NAMES, ALL_TIME), () => this.journal.delete(segment));
  }

  #evictOldestSegment(): boolean {
    const segment = this.compacted.findOldestUnprotected(this.#evictionCursorUs);
    if (!segment) return false;
    const { vehicle, toUs } = segment;
    this.#evictionCursorUs = segment.fromUs;
    this.connection.runTransaction(() => {
      // Including the silence before the segment merges all the evicted spans between two protected ones.
      const fromUs = Math.min(segment.fromUs, this.compacted.findPreviousEndUs(vehicle, segment.fromUs));
      this.compacted.delete(segment.id);
      for (const span of subtractSpans(
        { fromUs, toUs },
        findProtectedSpans(this.connection, vehicle, { fromUs, toUs }),
      ))
        this.#markRemoved(vehicle, span);
      deleteReplacedDescriptions(this.connection, vehicle, fromUs, toUs);
    });
    this.hasEvicted = true;
    return true;
  }

  #markRemoved(vehicle: string, span: Span): void {
    this.spans.markRemoved(vehicle, span);
    this.imports.removeSpan(vehicle, span);
  }

  #releaseFreePages(): void {
    this.connection.execute(`PRAGMA incremental_vacuum(${VACUUM_STEP_PAGES})`);
  }
}
