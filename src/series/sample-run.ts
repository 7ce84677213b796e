import { STABLE_TOLERANCE_US } from './min-delay-estimator';
import { MATCH_TOLERANCE_US, MAX_BACKLOG_US, MIN_STEP_US, STEP_THRESHOLD_US } from './segment-table';

const MIN_STABLE_RUN_US = 300_000;
/** Samples that are ingested within this time arrived together. */
export const MAX_BURST_SPACING_US = 20_000;

interface BufferedSample<T> {
  sample: T;
  carUs: number;
  ingestUs: number;
}

/** Follows the timestamps of one signal, to detect where they stop being continuous. */
export class TimestampCursor {
  newestCarUs = Number.NaN;
  newestIngestUs = Number.NaN;
  lastDelayUs = Number.NaN;
  /** The latest advance of the car time, or NaN before the second sample. */
  intervalUs = Number.NaN;
  private previousIntervalUs = Number.NaN;

  advance(carUs: number, ingestUs: number): void {
    if (carUs > this.newestCarUs) {
      this.previousIntervalUs = this.intervalUs;
      this.intervalUs = carUs - this.newestCarUs;
    }
    if (!(carUs <= this.newestCarUs)) this.newestCarUs = carUs;
    if (!(ingestUs <= this.newestIngestUs)) this.newestIngestUs = ingestUs;
    this.lastDelayUs = ingestUs - carUs;
  }

  /** Whether `carUs` is the timestamp of the next sample, with at most one missed. */
  isContiguous(carUs: number): boolean {
    const intervalCount = (carUs - this.newestCarUs) / this.intervalUs;
    return intervalCount >= 0.75 && intervalCount <= 2.5 && !this.isOffPeriod(carUs - this.newestCarUs);
  }

  /**
   * Whether a periodic signal's sample arrived on its period, but is not stamped on it. A late sample does the
   * opposite.
   */
  isShiftedSample(carUs: number, ingestUs: number): boolean {
    return this.isOffPeriod(carUs - this.newestCarUs) && !this.isOffPeriod(ingestUs - this.newestIngestUs);
  }

  /** Whether the signal is periodic, and `durationUs` is not a multiple of its period. */
  private isOffPeriod(durationUs: number): boolean {
    const { intervalUs } = this;
    return (
      Math.abs(intervalUs - this.previousIntervalUs) <= MATCH_TOLERANCE_US &&
      Math.abs(durationUs - Math.round(durationUs / intervalUs) * intervalUs) > MIN_STEP_US
    );
  }
}

/** Consecutive buffered samples of one signal, with no sign of a clock step between them. It is never empty. */
export class SampleRun<T> extends TimestampCursor {
  readonly samples: BufferedSample<T>[] = [];
  /** Whether another run began at the same ingest time, as the parts of a reordered upload do. */
  isInBurst = false;
  minDelayUs = Number.POSITIVE_INFINITY;
  maxDelayUs = Number.NEGATIVE_INFINITY;

  /** `intervalUs` is the signal's sample interval before the run, or NaN. */
  constructor(intervalUs: number) {
    super();
    this.intervalUs = intervalUs;
  }

  get first(): BufferedSample<T> {
    return this.samples[0]!;
  }

  /** Whether the samples have one timestamp, which says nothing about the clock's rate. */
  get isSingle(): boolean {
    return this.samples.every(({ carUs }) => carUs === this.first.carUs);
  }

  /** Whether the timestamps have advanced in real time for long enough to be those of a running clock. */
  get isStable(): boolean {
    return this.getStableDurationUs(STABLE_TOLERANCE_US) >= MIN_STABLE_RUN_US;
  }

  /** Whether every sample has about the same delay. */
  get isUniform(): boolean {
    return this.maxDelayUs - this.minDelayUs <= STABLE_TOLERANCE_US;
  }

  addSample(sample: T, carUs: number, ingestUs: number): void {
    this.samples.push({ sample, carUs, ingestUs });
    this.advance(carUs, ingestUs);
    this.minDelayUs = Math.min(this.minDelayUs, this.lastDelayUs);
    this.maxDelayUs = Math.max(this.maxDelayUs, this.lastDelayUs);
  }

  isContinuedBy(carUs: number, ingestUs: number): boolean {
    const jumpUs = ingestUs - carUs - this.lastDelayUs;
    if (jumpUs <= MIN_STEP_US) return jumpUs > -MAX_BACKLOG_US;
    // A radio that sends in batches raises the delay at the start of each batch.
    return jumpUs <= STEP_THRESHOLD_US && this.isContiguous(carUs);
  }

  /**
   * The span of ingest time between the samples within `toleranceUs` of the minimum delay. It is long only if the
   * timestamps advance in real time, which those of a backlog do not.
   */
  getStableDurationUs(toleranceUs: number): number {
    const isNearMinimum = ({ carUs, ingestUs }: BufferedSample<T>) => ingestUs - carUs - this.minDelayUs <= toleranceUs;
    return this.samples.findLast(isNearMinimum)!.ingestUs - this.samples.find(isNearMinimum)!.ingestUs;
  }
}
