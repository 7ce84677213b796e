import { MAX_BUFFER_DURATION_US, RunClassifier } from './run-classifier';
import { MAX_BURST_SPACING_US, SampleRun } from './sample-run';
import { ACTIVE_MARGIN_US, STEP_THRESHOLD_US, type TrackedSegment } from './segment-table';
import type { SignalSequence } from './signal-sequence';

const DECISION_INTERVAL_US = 100_000;

/**
 * Assigns the samples of one signal on one stream (live or backfill) to clock segments. A sample that continues the
 * current segment is emitted immediately. Any other is buffered in a `SampleRun`, since only later samples distinguish
 * a clock step (the new delay is stable and the old one stops) from a late upload or an outlier.
 */
export class SignalClock<T> {
  /** The ingest time of the last sample received. */
  lastIngestUs = Number.NEGATIVE_INFINITY;
  private readonly runs: SampleRun<T>[] = [];
  private nextDecisionUs = Number.NEGATIVE_INFINITY;
  private bufferedForUs = 0;

  constructor(
    readonly sequence: SignalSequence,
    private readonly emitSample: (sample: T, timeUs: number, segmentId: number) => void,
  ) {}

  get hasBufferedSamples(): boolean {
    return this.runs.length > 0;
  }

  addSample(sample: T, carUs: number, ingestUs: number): void {
    const { sequence } = this;
    // The fast path. `routeSample` would have the same result.
    if (this.runs.length === 0 && ingestUs >= this.lastIngestUs && sequence.isOnTime(ingestUs - carUs)) {
      this.lastIngestUs = ingestUs;
      sequence.cursor.advance(carUs, ingestUs);
      this.emitInSegment(sequence.segment!, sample, carUs, ingestUs);
    } else this.routeSample(sample, carUs, ingestUs);
  }

  /** Replaces the ingest time of a sample that was emitted, when it turns out to be the start of a batch. */
  correctIngestTime(carUs: number, ingestUs: number): void {
    const { segment, cursor, context } = this.sequence;
    if (!segment || this.hasBufferedSamples) return;
    this.lastIngestUs = cursor.newestIngestUs = ingestUs;
    cursor.lastDelayUs = ingestUs - carUs;
    context.table.observeSample(segment, carUs, ingestUs);
  }

  private routeSample(sample: T, carUs: number, ingestUs: number): void {
    // A new backfill starts at an earlier time, so the state of the previous one does not apply.
    if (ingestUs < this.lastIngestUs - STEP_THRESHOLD_US || this.hasSkippedStep(ingestUs)) this.reset();
    this.lastIngestUs = ingestUs;
    const segment = this.sequence.selectSegment(carUs, ingestUs, this.runs);
    if (segment) this.emitInSequence(segment, sample, carUs, ingestUs);
    else this.bufferSample(sample, carUs, ingestUs);
    if (this.runs.length === 0 || ingestUs < this.nextDecisionUs) return;
    this.nextDecisionUs = ingestUs + DECISION_INTERVAL_US;
    this.resolveRuns(false);
  }

  /** Advances real time by `elapsedUs`, so that buffered samples are emitted even if no more arrive. */
  advanceTime(elapsedUs: number): void {
    this.bufferedForUs += elapsedUs;
    this.resolveRuns(this.bufferedForUs >= MAX_BUFFER_DURATION_US);
  }

  /** Emits the buffered samples, and forgets the current segment. */
  private reset(): void {
    this.resolveRuns(true);
    this.sequence.reset();
    this.nextDecisionUs = Number.NEGATIVE_INFINITY;
  }

  /** Whether this stream skipped to `ingestUs` over the start of a segment that another stream found for the signal. */
  private hasSkippedStep(ingestUs: number): boolean {
    return (
      ingestUs - this.lastIngestUs > ACTIVE_MARGIN_US &&
      this.sequence.context.knownSegments
        .values()
        .some(({ firstIngestUs }) => firstIngestUs > this.lastIngestUs && firstIngestUs <= ingestUs)
    );
  }

  private bufferSample(sample: T, carUs: number, ingestUs: number): void {
    const { runs } = this;
    if (runs.length === 0) this.bufferedForUs = 0;
    // A sample that was delivered out of order belongs to the run in which it was ingested.
    let run = runs.findLast(({ first }) => first.ingestUs <= ingestUs);
    if (!run?.isContinuedBy(carUs, ingestUs)) run = runs.at(-1);
    if (!run?.isContinuedBy(carUs, ingestUs)) {
      run = new SampleRun<T>(this.sequence.cursor.intervalUs);
      const previousRun = runs.at(-1);
      if (previousRun && Math.abs(ingestUs - previousRun.first.ingestUs) <= MAX_BURST_SPACING_US)
        run.isInBurst = previousRun.isInBurst = true;
      runs.push(run);
    }
    run.addSample(sample, carUs, ingestUs);
  }

  /** Emits the runs that can be classified, oldest first. With `isForced`, that is all of them. */
  private resolveRuns(isForced: boolean): void {
    while (this.runs.length > 0) {
      const classification = new RunClassifier(this.sequence, this.runs).classifyOldestRun(this.lastIngestUs, isForced);
      if (!classification) return;
      const run = this.runs.shift()!;
      this.bufferedForUs = 0;
      const { segment, isInSequence } = classification;
      for (const { sample, carUs, ingestUs } of run.samples) {
        if (isInSequence) this.emitInSequence(segment, sample, carUs, ingestUs);
        else this.emitInSegment(segment, sample, carUs, ingestUs);
      }
    }
  }

  private emitInSegment(segment: TrackedSegment, sample: T, carUs: number, ingestUs: number): void {
    this.emitSample(sample, carUs + segment.shiftUs, segment.id);
    // Late samples do not extend a segment that the signal is not known to use.
    if (this.sequence.segment) this.sequence.context.table.observeSample(segment, carUs, ingestUs);
  }

  private emitInSequence(segment: TrackedSegment, sample: T, carUs: number, ingestUs: number): void {
    this.emitInSegment(this.sequence.appendSample(segment, carUs, ingestUs), sample, carUs, ingestUs);
  }
}
