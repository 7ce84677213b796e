import { Backlog } from './backlog';
import { BatchDetector } from './batch-detector';
import { type SampleRun, TimestampCursor } from './sample-run';
import {
  ACTIVE_MARGIN_US,
  findBestSegment,
  MATCH_TOLERANCE_US,
  MAX_BACKLOG_US,
  MIN_STEP_US,
  type SegmentTable,
  STEP_THRESHOLD_US,
  type TrackedSegment,
} from './segment-table';

/** What one signal's streams share. */
export interface SignalContext {
  table: SegmentTable;
  /** The segments that the signal has had on-time samples in, on any stream. */
  knownSegments: Set<TrackedSegment>;
  sequences: Set<SignalSequence>;
}

/** One signal's unbroken sequence of samples on one stream: its current segment, and which samples continue it. */
export class SignalSequence {
  segment: TrackedSegment | undefined;
  /** Follows the samples that are in sequence in `segment`. */
  readonly cursor = new TimestampCursor();
  /** The latest run that was treated as late for lack of evidence. */
  unconfirmedStep: { delayUs: number; ingestUs: number } | undefined;
  batchDetector: BatchDetector | undefined;
  /** Set while the samples in sequence are late. */
  private backlog: Backlog | undefined;

  constructor(readonly context: SignalContext) {}

  /** Whether a sample with the delay `delayUs` is on time in the current segment, and that segment is aligned. */
  isOnTime(delayUs: number): boolean {
    const { segment } = this;
    return (
      segment !== undefined &&
      this.backlog === undefined &&
      delayUs - this.cursor.lastDelayUs <= MIN_STEP_US &&
      Math.abs(delayUs - segment.delayUs) <= MATCH_TOLERANCE_US &&
      this.context.table.isAligned(segment)
    );
  }

  /** Whether the newest sample in sequence was late. */
  get isLate(): boolean {
    return this.backlog !== undefined;
  }

  /** Forgets the current segment. */
  reset(): void {
    this.segment = undefined;
    this.backlog = undefined;
  }

  /** Returns the segment of a sample, if the sample alone determines it. */
  selectSegment(carUs: number, ingestUs: number, runs: readonly SampleRun<unknown>[]): TrackedSegment | undefined {
    const { segment, cursor } = this;
    const delayUs = ingestUs - carUs;
    if (!segment) return runs.length > 0 ? undefined : this.selectFirstSegment(delayUs, ingestUs);
    const jumpUs = delayUs - cursor.lastDelayUs;
    const excessUs = delayUs - segment.delayUs;
    if (runs.length > 0) {
      const runJumpUs = Math.min(Math.abs(delayUs - runs.at(-1)!.lastDelayUs), Math.abs(delayUs - runs[0]!.minDelayUs));
      const isNearerToRun = runJumpUs < Math.min(Math.abs(jumpUs), Math.abs(excessUs));
      // A run that continues the sequence keeps its later samples, even as its backlog drains.
      if (isNearerToRun || (runs[0]!.first.carUs > cursor.newestCarUs && runs.at(-1)!.isContiguous(carUs)))
        return undefined;
    }
    if (jumpUs <= MIN_STEP_US && excessUs >= -MATCH_TOLERANCE_US) return segment;

    const matchingSegment = runs.length === 0 && this.findActiveSegment(delayUs, ingestUs);
    if (matchingSegment) return matchingSegment;
    if (excessUs < 0) {
      if (this.isJustRestarted(segment)) return undefined;
      const isFirstEstimate =
        segment.isDelayUnknown || segment.lastIngestUs - segment.firstIngestUs <= MATCH_TOLERANCE_US;
      return -excessUs <= (isFirstEstimate ? MAX_BACKLOG_US : STEP_THRESHOLD_US) ? segment : undefined;
    }
    const isJitter = carUs > cursor.newestCarUs && segment.estimator.isStable && jumpUs <= STEP_THRESHOLD_US;
    return isJitter ? segment : undefined;
  }

  /** Like `selectSegment`, for a stream that has no current segment. */
  private selectFirstSegment(delayUs: number, ingestUs: number): TrackedSegment | undefined {
    const { table, knownSegments } = this.context;
    if (!table.referenceSegment) return table.startSegment(delayUs, ingestUs);
    const nearestSegment = this.findNearestKnownSegment(ingestUs);
    if (nearestSegment) {
      const isFirstEstimate = nearestSegment.isDelayUnknown && knownSegments.size === 1;
      return isFirstEstimate && Math.abs(delayUs - nearestSegment.delayUs) < MAX_BACKLOG_US
        ? nearestSegment
        : this.findActiveSegment(delayUs, ingestUs);
    }
    const mayBeLate = table.segments.some((segment) => {
      const excessUs = delayUs - segment.delayUs;
      return (
        excessUs > STEP_THRESHOLD_US && excessUs < MAX_BACKLOG_US && segment.getDistanceUs(ingestUs) <= ACTIVE_MARGIN_US
      );
    });
    return mayBeLate ? undefined : table.findByDelay(delayUs, ingestUs);
  }

  /** Whether `segment` is a short one after a step, so that the clock may be in a boot loop. */
  isJustRestarted(segment: TrackedSegment): boolean {
    return !segment.estimator.isStable && this.context.knownSegments.size > 1;
  }

  findNearestKnownSegment(ingestUs: number): TrackedSegment | undefined {
    // Other signals may keep a segment active after this one has left it, so a later start breaks a tie.
    return findBestSegment(
      this.context.knownSegments,
      (segment) => segment.getDistanceUs(ingestUs) + Math.abs(ingestUs - segment.firstIngestUs) / MAX_BACKLOG_US,
    );
  }

  /**
   * Finds an active segment with the delay `delayUs` that another stream found for this signal, or that other signals
   * started after its last sample. Any other match may be a coincidence: a late upload passes through every delay.
   */
  findActiveSegment(delayUs: number, ingestUs: number): TrackedSegment | undefined {
    const { table, knownSegments } = this.context;
    const segment = table.findByDelay(delayUs, ingestUs);
    if (!segment || segment.getDistanceUs(ingestUs) > ACTIVE_MARGIN_US) return undefined;
    if (!this.segment || ingestUs < this.cursor.newestIngestUs) return knownSegments.has(segment) ? segment : undefined;
    const minFirstIngestUs = knownSegments.has(segment)
      ? this.segment.firstIngestUs
      : this.cursor.newestIngestUs - MIN_STEP_US;
    return segment.firstIngestUs >= minFirstIngestUs ? segment : undefined;
  }

  /** Adds a sample of `segment`'s clock to the sequence, and returns the segment in which to emit it. */
  appendSample(segment: TrackedSegment, carUs: number, ingestUs: number): TrackedSegment {
    // A sample from before a step may be delivered after it.
    const isReordered = this.segment !== undefined && ingestUs < this.cursor.newestIngestUs;
    if (!isReordered) {
      segment = this.context.table.getAlignedSegment(segment, ingestUs);
      if (segment !== this.segment) this.switchSegment(segment);
      const { cursor } = this;
      if (ingestUs - carUs - cursor.lastDelayUs > MIN_STEP_US && cursor.isContiguous(carUs)) {
        this.batchDetector ??= new BatchDetector();
        this.batchDetector.addBatch(ingestUs, cursor.lastDelayUs);
      }
      const isLate = ingestUs - carUs - segment.delayUs > STEP_THRESHOLD_US;
      if (isLate) segment = this.followBacklog(segment, carUs, ingestUs);
      else this.backlog = undefined;
    }
    if (segment === this.segment) this.cursor.advance(carUs, ingestUs);
    return segment;
  }

  private switchSegment(segment: TrackedSegment): void {
    this.segment = segment;
    this.context.knownSegments.add(segment);
    this.cursor.newestCarUs = this.cursor.newestIngestUs = Number.NaN;
    this.backlog = undefined;
    this.unconfirmedStep = undefined;
  }

  /**
   * Returns the segment for a late sample in sequence. A delay that stays constant for long, or that another stream or
   * signal has found a segment for, is a clock that stopped for a while.
   */
  private followBacklog(segment: TrackedSegment, carUs: number, ingestUs: number): TrackedSegment {
    const { table, knownSegments, sequences } = this.context;
    const delayUs = ingestUs - carUs;
    this.backlog ??= new Backlog(this.cursor.newestIngestUs, segment.delayUs, carUs, ingestUs);
    const stableDelayUs = this.backlog.observeSample(carUs, ingestUs, this.batchDetector);
    const laterSegment = findBestSegment(knownSegments, (known) =>
      Math.abs(delayUs - known.delayUs) <= MATCH_TOLERANCE_US && known.firstIngestUs > segment.firstIngestUs
        ? known.getDistanceUs(ingestUs)
        : Number.POSITIVE_INFINITY,
    );
    const isDelayConstant = Math.abs(delayUs - this.backlog.initialDelayUs) <= MIN_STEP_US;
    const otherSegment = isDelayConstant ? table.findByDelay(delayUs, ingestUs) : undefined;
    if (laterSegment && isDelayConstant) {
      this.switchSegment(laterSegment);
    } else if (otherSegment && otherSegment.firstIngestUs >= this.backlog.fromUs - MIN_STEP_US) {
      this.switchSegment(otherSegment);
    } else if (laterSegment && Math.abs(ingestUs - laterSegment.firstIngestUs) <= STEP_THRESHOLD_US) {
      // The backlog grew into `laterSegment`, so the stream that started it had joined during the backlog.
      knownSegments.delete(laterSegment);
      for (const sequence of sequences) if (sequence.segment === laterSegment) sequence.segment = segment;
    } else if (stableDelayUs !== undefined) {
      this.switchSegment(
        table.findByDelay(stableDelayUs, ingestUs, MIN_STEP_US) ?? table.startSegment(stableDelayUs, ingestUs),
      );
    }
    return this.segment!;
  }
}
