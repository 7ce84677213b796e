import { estimateUnbatchedTimes, type SampleRows } from './radio-batch';
import { STEP_THRESHOLD_US } from './segment-table';
import type { SignalClock } from './signal-clock';

/** A batch has at least this much ingest time without samples before and after it. */
const MIN_SILENCE_US = 300_000;
/** The real time without samples after which a batch is complete. */
const IDLE_TIMEOUT_US = 150_000;
/** In each interval of this much ingest time, a batch's timestamps advance at least twice as fast as real time. */
const BURST_INTERVAL_US = 100_000;
/** A longer burst is a backlog. */
const MAX_BATCH_DURATION_US = 1_000_000;
const UNKNOWN_POSITION = { newestCarUs: Number.NaN, intervalUs: Number.NaN };

/** The rows since a silence, while they may be a batch. */
interface CandidateBatch<T> extends SampleRows<T> {
  /** The ingest time of the row before the silence. Undefined at the start of a stream or of a new backfill. */
  silenceFromUs: number | undefined;
  /** A stream's first rows do not wait, unless their delays differ. */
  emittedCount: number;
  /** The first row of the current `BURST_INTERVAL_US`. */
  intervalStartRow: number;
}

/** Whether the rows from `intervalStartRow` are part of a burst. */
function isBurst({ names, carUs, ingestUs, intervalStartRow }: CandidateBatch<unknown>): boolean {
  const firstDelaysUs = new Map<string, number>();
  for (let row = intervalStartRow; row < names.length; row++) {
    const delayUs = ingestUs[row]! - carUs[row]!;
    const firstDelayUs = firstDelaysUs.get(names[row]!);
    if (firstDelayUs === undefined) firstDelaysUs.set(names[row]!, delayUs);
    else if (firstDelayUs - delayUs > BURST_INTERVAL_US) return true;
  }
  return false;
}

/**
 * Buffers each batch of a radio that sends one stream's samples in batches, and emits it with the ingest times that it
 * would have had without batching. Within a batch, the delays say nothing about the car's clocks.
 */
export class RadioBatchBuffer<T> {
  private candidate: CandidateBatch<T> | undefined;
  private newestIngestUs = Number.POSITIVE_INFINITY;
  /** The ingest time of the last row of the latest batch. */
  private batchEndUs = Number.NaN;
  /** The real time since the last row. Undefined until the next call of `advanceTime`. */
  private idleUs: number | undefined;

  constructor(
    private readonly findClock: (name: string) => SignalClock<T> | undefined,
    private readonly emitRow: (name: string, value: T, carUs: number, ingestUs: number) => void,
  ) {}

  addRows({ names, carUs, ingestUs, values }: SampleRows<T>): void {
    for (let row = 0; row < names.length; row++) {
      const gapUs = ingestUs[row]! - this.newestIngestUs;
      // A new backfill starts at an earlier time.
      if (gapUs > MIN_SILENCE_US || gapUs < -STEP_THRESHOLD_US)
        this.handleSilence(names[row]!, carUs[row]!, ingestUs[row]!);
      else if (gapUs > 0) this.newestIngestUs = ingestUs[row]!;
      if (this.candidate) this.bufferRow(this.candidate, names[row]!, values[row]!, carUs[row]!, ingestUs[row]!);
      else this.emitRow(names[row]!, values[row]!, carUs[row]!, ingestUs[row]!);
    }
  }

  /** Advances real time by `elapsedUs`, so that a batch is emitted without waiting for the next. */
  advanceTime(elapsedUs: number): void {
    if (!this.candidate) return;
    // The first `elapsedUs` may have passed before the last row, unless it is longer than any flush interval.
    this.idleUs = this.idleUs === undefined ? Math.max(0, elapsedUs - STEP_THRESHOLD_US) : this.idleUs + elapsedUs;
    if (this.idleUs >= IDLE_TIMEOUT_US) this.emitCandidate(true);
  }

  private handleSilence(name: string, carUs: number, ingestUs: number): void {
    this.emitCandidate(true);
    const silenceFromUs = ingestUs > this.newestIngestUs ? this.newestIngestUs : undefined;
    this.newestIngestUs = ingestUs;
    if (silenceFromUs !== this.batchEndUs && this.findClock(name)?.sequence.isOnTime(ingestUs - carUs)) return;
    const rows = { names: [], carUs: [], ingestUs: [], values: [] };
    this.candidate = { ...rows, silenceFromUs, emittedCount: 0, intervalStartRow: 0 };
  }

  private bufferRow(candidate: CandidateBatch<T>, name: string, value: T, carUs: number, ingestUs: number): void {
    const row = candidate.names.push(name) - 1;
    candidate.carUs.push(carUs);
    candidate.ingestUs.push(ingestUs);
    candidate.values.push(value);
    this.idleUs = undefined;
    const sinceStartUs = ingestUs - candidate.ingestUs[0]!;
    const hasFirstDelay = Math.abs(sinceStartUs - (carUs - candidate.carUs[0]!)) <= BURST_INTERVAL_US;
    if (candidate.silenceFromUs === undefined && candidate.emittedCount === row && hasFirstDelay) {
      candidate.emittedCount++;
      this.emitRow(name, value, carUs, ingestUs);
    }
    if (ingestUs - candidate.ingestUs[candidate.intervalStartRow]! <= BURST_INTERVAL_US) return;
    if (sinceStartUs > MAX_BATCH_DURATION_US || !isBurst(candidate)) this.emitCandidate(false);
    candidate.intervalStartRow = row;
  }

  /**
   * Returns the ingest times of a burst whose rows could not be timed. A signal with one row in each batch has a
   * constant delay, like a clock that is behind, so the row counts as on time if it was measured in the silence.
   */
  private retimeSlowSignals(candidate: CandidateBatch<T>): number[] {
    const { names, carUs, ingestUs, silenceFromUs } = candidate;
    if (silenceFromUs === undefined || !isBurst({ ...candidate, intervalStartRow: 0 })) return ingestUs;
    const occurrences = Map.groupBy(names, (name) => name);
    return names.map((name, row) => {
      const sequence = occurrences.get(name)!.length === 1 ? this.findClock(name)?.sequence : undefined;
      const segment = sequence?.segment ?? sequence?.context.table.referenceSegment;
      const measuredUs = carUs[row]! + (segment?.delayUs ?? Number.NaN);
      return measuredUs >= silenceFromUs - STEP_THRESHOLD_US ? Math.min(measuredUs, ingestUs[row]!) : ingestUs[row]!;
    });
  }

  /** `isComplete` is true if a silence followed the rows. */
  private emitCandidate(isComplete: boolean): void {
    const { candidate } = this;
    if (!candidate) return;
    this.candidate = undefined;
    const { silenceFromUs, emittedCount, carUs, values } = candidate;
    const getPosition = (name: string) =>
      (silenceFromUs !== undefined && this.findClock(name)?.sequence.cursor) || UNKNOWN_POSITION;
    const context = { silenceFromUs, followsBatch: silenceFromUs === this.batchEndUs, getPosition };
    const unbatchedUs = isComplete ? estimateUnbatchedTimes(candidate, context) : undefined;
    if (unbatchedUs) this.batchEndUs = this.newestIngestUs;
    const ingestUs = unbatchedUs ?? (isComplete ? this.retimeSlowSignals(candidate) : candidate.ingestUs);
    for (const [row, name] of candidate.names.entries()) {
      if (row >= emittedCount) this.emitRow(name, values[row]!, carUs[row]!, ingestUs[row]!);
      else if (unbatchedUs) this.findClock(name)?.correctIngestTime(carUs[row]!, ingestUs[row]!);
    }
  }
}
