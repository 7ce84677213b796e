import { clamp } from '../util/clamp';
import { STABLE_TOLERANCE_US } from './min-delay-estimator';
import { MAX_BURST_SPACING_US, type SampleRun } from './sample-run';
import {
  findBestSegment,
  MATCH_TOLERANCE_US,
  MAX_BACKLOG_US,
  MIN_STEP_US,
  STEP_THRESHOLD_US,
  type TrackedSegment,
} from './segment-table';
import type { SignalSequence } from './signal-sequence';

/** The ingest time needed to distinguish a clock step from a late upload or a single outlier. */
const DECISION_WINDOW_US = 600_000;
/** After this long, in ingest time or in real time, a run is classified with the evidence that there is. */
export const MAX_BUFFER_DURATION_US = 2_000_000;
/** Timestamps that advance but are late may be a backlog that changes slowly, so they need a stricter test. */
const FORWARD_STABLE_DURATION_US = 1_000_000;

interface Classification {
  segment: TrackedSegment;
  /** False for samples beside the signal's own sequence, such as a late upload or an outlier. */
  isInSequence: boolean;
}

/** Decides whether the oldest of `runs`, which did not continue `sequence`, is a clock step, a late upload or an outlier. */
export class RunClassifier {
  constructor(
    private readonly sequence: SignalSequence,
    private readonly runs: readonly SampleRun<unknown>[],
  ) {}

  /** Returns undefined if more samples are needed after the one at `lastIngestUs`, but never with `isForced`. */
  classifyOldestRun(lastIngestUs: number, isForced: boolean): Classification | undefined {
    const run = this.runs[0]!;
    if (!isForced && this.isAwaitingSequence(run, lastIngestUs)) return undefined;
    const ageUs = lastIngestUs - run.first.ingestUs;
    return this.classifyRun(run, ageUs, isForced || ageUs >= MAX_BUFFER_DURATION_US);
  }

  /**
   * Whether the next sample in sequence is not yet overdue, and would show whether `run` is a late upload. A slow
   * signal's late samples can span the decision window between two on-time ones.
   */
  private isAwaitingSequence({ first }: SampleRun<unknown>, lastIngestUs: number): boolean {
    const { newestIngestUs, intervalUs } = this.sequence.cursor;
    return (
      this.sequence.segment !== undefined &&
      newestIngestUs - first.ingestUs <= MIN_STEP_US &&
      lastIngestUs - newestIngestUs < intervalUs + MIN_STEP_US
    );
  }

  /** Returns undefined if more samples are needed, which is never the case with `isFinal`. */
  private classifyRun(run: SampleRun<unknown>, ageUs: number, isFinal: boolean): Classification | undefined {
    const { first, minDelayUs } = run;
    const { segment, cursor } = this.sequence;
    const isWindowComplete = isFinal || ageUs >= DECISION_WINDOW_US;
    const hasSequenceContinued =
      segment !== undefined && cursor.newestIngestUs - first.ingestUs > (isFinal && run.isSingle ? 0 : MIN_STEP_US);
    if (hasSequenceContinued)
      return isWindowComplete ? { segment: this.selectSideSegment(run, segment), isInSequence: false } : undefined;

    const activeSegment = this.sequence.findActiveSegment(minDelayUs, first.ingestUs);
    if (activeSegment && (isWindowComplete || run.isSingle)) return { segment: activeSegment, isInSequence: true };
    if (segment && this.isBacklogStart(run, segment))
      return isFinal || !run.isUniform ? { segment, isInSequence: true } : undefined;
    if (!isWindowComplete) return undefined;
    const previousSegment = segment ?? this.sequence.findNearestKnownSegment(first.ingestUs);
    const classification = segment ? undefined : this.classifyFirstRun(run, previousSegment);
    if (classification) return classification;

    const expectedSegment = previousSegment ?? this.findLeastLateSegment(run);
    const excessUs = minDelayUs - expectedSegment.delayUs;
    if (this.isClockStep(run, expectedSegment, isFinal)) {
      // The larger the step, the less likely it is that another clock has a similar delay by chance.
      const toleranceUs = clamp(Math.abs(excessUs) / 4, MATCH_TOLERANCE_US, STEP_THRESHOLD_US);
      return { segment: this.getSegmentFor(run, toleranceUs), isInSequence: true };
    }
    if (!isFinal) return undefined;
    if (Math.abs(excessUs) >= MAX_BACKLOG_US && (excessUs < 0 || !previousSegment))
      return { segment: this.getSegmentFor(run), isInSequence: true };
    const isUnconfirmed = run.isSingle && excessUs > STEP_THRESHOLD_US;
    const isRepeat = segment !== undefined && run.newestCarUs <= cursor.newestCarUs;
    if (isUnconfirmed || (isRepeat && excessUs > STEP_THRESHOLD_US))
      this.sequence.unconfirmedStep = { delayUs: minDelayUs, ingestUs: first.ingestUs };
    return { segment: expectedSegment, isInSequence: !isUnconfirmed && !isRepeat };
  }

  /**
   * Whether `run` is late, but its car time continues from the previous sample. A clock that stepped during an outage
   * can do that by chance, so a run with a constant delay waits for another signal or stream to show the step.
   */
  private isBacklogStart(run: SampleRun<unknown>, segment: TrackedSegment): boolean {
    const { carUs, ingestUs } = run.first;
    const { cursor } = this.sequence;
    const excessUs = ingestUs - carUs - segment.delayUs;
    return (
      (segment.estimator.isStable || this.sequence.isLate) &&
      cursor.isContiguous(carUs) &&
      excessUs > 0 &&
      excessUs < MAX_BACKLOG_US &&
      !this.confirmsStep(run) &&
      !(this.mayHaveRestarted(run) && run.isUniform && run.isStable)
    );
  }

  /** Whether the clock of `run` is an uptime that may have started after the last sample in sequence. */
  private mayHaveRestarted({ first }: SampleRun<unknown>): boolean {
    return first.carUs >= 0 && first.carUs <= first.ingestUs - this.sequence.cursor.newestIngestUs;
  }

  /** Classifies `run` if it is on a clock that has a segment, for a stream that has no current segment. */
  private classifyFirstRun(
    run: SampleRun<unknown>,
    nearestSegment: TrackedSegment | undefined,
  ): Classification | undefined {
    const lowestRun = this.runs.reduce((lowest, other) => (other.minDelayUs < lowest.minDelayUs ? other : lowest));
    const isLate = run.minDelayUs - lowestRun.minDelayUs > MIN_STEP_US && !run.isStable;
    const isBootLoop = this.isRestartNext(run) || (nearestSegment && this.sequence.isJustRestarted(nearestSegment));
    const segment = this.findSegmentFor(isLate ? lowestRun : run, isBootLoop ? 0 : STEP_THRESHOLD_US);
    return segment && { segment, isInSequence: !isLate };
  }

  /** Returns the stable segment in which `run` would be least late, or else the reference segment. */
  private findLeastLateSegment({ minDelayUs }: SampleRun<unknown>): TrackedSegment {
    const { table } = this.sequence.context;
    const getLatenessUs = (segment: TrackedSegment) =>
      segment.delayUs <= minDelayUs && segment.estimator.isStable
        ? minDelayUs - segment.delayUs
        : Number.POSITIVE_INFINITY;
    return findBestSegment(table.segments, getLatenessUs) ?? table.referenceSegment!;
  }

  /** Whether the clock went back after `run`, the oldest run. Runs that arrive together are a reordered burst. */
  private isRestartNext({ first, newestCarUs }: SampleRun<unknown>): boolean {
    const next = this.runs[1]?.first;
    return next !== undefined && next.carUs <= newestCarUs && next.ingestUs - first.ingestUs > MIN_STEP_US;
  }

  /** Whether `run`, the oldest run, is on another clock segment than `expectedSegment`, which has not continued. */
  private isClockStep(run: SampleRun<unknown>, expectedSegment: TrackedSegment, isFinal: boolean): boolean {
    const { cursor } = this.sequence;
    const { first, minDelayUs } = run;
    const excessUs = minDelayUs - expectedSegment.delayUs;
    if (Math.abs(excessUs) <= MIN_STEP_US) return false;
    const nextRun = this.runs[1];
    const isRestartNext = this.isRestartNext(run);
    const isBackward = this.sequence.segment !== undefined && first.carUs <= cursor.newestCarUs;
    const { isStable } = run;
    // A few samples with one delay are no evidence against a clock that runs slower than real time, as in a replay that
    // cannot keep up.
    const mayRunSlow =
      !expectedSegment.estimator.isStable && !isBackward && !isRestartNext && Math.abs(excessUs) < MAX_BACKLOG_US;
    const isUniform = (isFinal || nextRun !== undefined) && run.isUniform && !mayRunSlow;
    // A boot loop repeats the same timestamps, however briefly each boot lasts.
    if (isRestartNext && Math.abs(nextRun!.first.carUs - first.carUs) <= MIN_STEP_US) return true;
    if (isBackward && excessUs <= STEP_THRESHOLD_US && !this.sequence.isJustRestarted(expectedSegment))
      return isStable && run.samples.filter(({ carUs }) => carUs <= cursor.newestCarUs).length > 1;
    if (isBackward && isStable) return true;
    if (isBackward && isFinal && (this.confirmsStep(run) || this.replacesBatch(run, expectedSegment))) return true;
    if (excessUs > 0 && !isStable && run.isInBurst) return false;
    // The stream began with the last samples before a restart.
    if (!this.sequence.segment && nextRun?.isStable && nextRun.first.carUs <= run.newestCarUs) return true;
    if (excessUs > 0 && expectedSegment.matchesBacklog(first.ingestUs - first.carUs, first.ingestUs)) return false;
    if (this.confirmsStep(run)) return true;
    if (excessUs < 0 || isRestartNext) return isStable || isUniform;
    if (this.sequence.isJustRestarted(expectedSegment) && (isStable || (isUniform && isFinal))) return true;
    if (this.sequence.segment && !isBackward) {
      if (run.isSingle)
        return isFinal && excessUs > STEP_THRESHOLD_US && cursor.isShiftedSample(first.carUs, first.ingestUs);
      return (
        excessUs > STEP_THRESHOLD_US && run.getStableDurationUs(STABLE_TOLERANCE_US / 2) >= FORWARD_STABLE_DURATION_US
      );
    }
    if (!run.isSingle) return isStable || isUniform;
    const elapsedUs = first.ingestUs - cursor.newestIngestUs;
    // A sample that arrives when the next one is due replaces it, and so is not a late upload.
    const isDue = elapsedUs >= 0.75 * cursor.intervalUs - MATCH_TOLERANCE_US;
    return isFinal && isBackward && (isDue || this.mayHaveRestarted(run));
  }

  /** Whether `run` has the delay of an earlier run that was treated as late, with no sample in sequence between them. */
  private confirmsStep({ first, minDelayUs }: SampleRun<unknown>): boolean {
    const { unconfirmedStep, cursor } = this.sequence;
    return (
      unconfirmedStep !== undefined &&
      first.ingestUs - unconfirmedStep.ingestUs > MAX_BURST_SPACING_US &&
      !(cursor.newestIngestUs > unconfirmedStep.ingestUs) &&
      Math.abs(minDelayUs - unconfirmedStep.delayUs) <= MATCH_TOLERANCE_US
    );
  }

  /** Whether the signal arrives in batches, and `run` is one that fits in the time since the sequence stopped. */
  private replacesBatch({ first, newestCarUs, newestIngestUs }: SampleRun<unknown>, segment: TrackedSegment): boolean {
    const { cursor, batchDetector } = this.sequence;
    const stoppedForUs = newestIngestUs - segment.delayUs - cursor.newestCarUs;
    const maxDurationUs = batchDetector?.getMaxIntervalUs(cursor.newestIngestUs) ?? Number.NaN;
    return (
      stoppedForUs > cursor.intervalUs + MATCH_TOLERANCE_US &&
      newestCarUs - first.carUs <= Math.min(stoppedForUs, maxDurationUs)
    );
  }

  /** Returns the segment for a run that arrived beside the samples of `segment`. */
  private selectSideSegment(run: SampleRun<unknown>, segment: TrackedSegment): TrackedSegment {
    const { first, minDelayUs } = run;
    const excessUs = minDelayUs - segment.delayUs;
    if (excessUs >= MAX_BACKLOG_US && run.isStable) return this.getSegmentFor(run, STEP_THRESHOLD_US);
    if (excessUs >= -MIN_STEP_US) return segment;
    // The samples may have been measured before the clock restarted.
    const earlierSegment = findBestSegment(this.sequence.context.knownSegments, (known) => {
      const measuredUs = first.carUs + known.delayUs;
      const isPossible = measuredUs >= known.firstIngestUs - STEP_THRESHOLD_US && measuredUs <= segment.firstIngestUs;
      return isPossible ? segment.firstIngestUs - measuredUs : Number.POSITIVE_INFINITY;
    });
    return earlierSegment ?? this.getSegmentFor(run, STEP_THRESHOLD_US);
  }

  /**
   * Finds the segment with the delay of `run`. Signals of one clock may have different latencies, so a segment that is
   * stable, or that was active throughout `run`, may differ by up to `toleranceUs`.
   */
  private findSegmentFor(run: SampleRun<unknown>, toleranceUs: number): TrackedSegment | undefined {
    const { first, minDelayUs, newestIngestUs } = run;
    const { table } = this.sequence.context;
    return (
      table.findByDelay(minDelayUs, first.ingestUs) ??
      findBestSegment(table.segments, (segment) => {
        const differenceUs = Math.abs(minDelayUs - segment.delayUs);
        const isConcurrent =
          segment.getDistanceUs(newestIngestUs) <= MATCH_TOLERANCE_US &&
          segment.firstIngestUs <= (first.ingestUs + newestIngestUs) / 2;
        const isBeforeRestart =
          newestIngestUs < segment.firstIngestUs && run.newestCarUs > segment.firstIngestUs - segment.delayUs;
        return differenceUs <= toleranceUs && !isBeforeRestart && (segment.estimator.isStable || isConcurrent)
          ? differenceUs
          : Number.POSITIVE_INFINITY;
      })
    );
  }

  private getSegmentFor(run: SampleRun<unknown>, toleranceUs = 0): TrackedSegment {
    return (
      this.findSegmentFor(run, toleranceUs) ??
      this.sequence.context.table.startSegment(run.minDelayUs, run.first.ingestUs)
    );
  }
}
