import type { BatchDetector } from './batch-detector';
import { MinDelayEstimator, STABLE_TOLERANCE_US } from './min-delay-estimator';
import { MIN_STEP_US, STEP_THRESHOLD_US } from './segment-table';

/** A delay that has varied is attributed to the clock only after its minimum has been constant for this long. */
const MIN_PLATEAU_US = 45_000_000;

/**
 * Follows one signal while its timestamps are continuous but late. A clock that stopped for a while raises the delay once,
 * and it then stays constant. Behind a congested link or a starved relay it rises and falls, and may be level by chance.
 */
export class Backlog {
  readonly initialDelayUs: number;
  readonly #estimator: MinDelayEstimator;
  #minDelayUs = Number.POSITIVE_INFINITY;
  #maxDelayUs = Number.NEGATIVE_INFINITY;
  #plateau: { delayUs: number; fromUs: number } | undefined;

  /** `fromUs` is the ingest time of the last sample that was on time, with the delay `onTimeDelayUs`. */
  constructor(
    readonly fromUs: number,
    private readonly onTimeDelayUs: number,
    carUs: number,
    ingestUs: number,
  ) {
    this.initialDelayUs = ingestUs - carUs;
    this.#estimator = new MinDelayEstimator(onTimeDelayUs, ingestUs);
  }

  /** Adds a late sample. Returns the clock's new delay once the samples show that it has one. */
  observeSample(carUs: number, ingestUs: number, batchDetector: BatchDetector | undefined): number | undefined {
    this.#minDelayUs = Math.min(this.#minDelayUs, ingestUs - carUs);
    this.#maxDelayUs = Math.max(this.#maxDelayUs, ingestUs - carUs);
    const batchDelayUs = batchDetector?.findStableDelayUs(ingestUs);
    const delayUs = this.#estimator.observeSample(carUs, ingestUs) ?? batchDelayUs;
    if (delayUs === undefined || delayUs - this.onTimeDelayUs <= STEP_THRESHOLD_US) return undefined;
    // The first sample of a batch has waited for up to one interval of the batches.
    const maxWaitUs = batchDelayUs === undefined ? 0 : batchDetector!.getMaxIntervalUs(ingestUs);
    const hasRisenOnce =
      delayUs - this.#minDelayUs <= STABLE_TOLERANCE_US && this.#maxDelayUs - delayUs <= maxWaitUs + MIN_STEP_US;
    // Stalls that are regular by chance look like batches, but then the rise is no longer than that wait.
    if (hasRisenOnce && delayUs - this.onTimeDelayUs > maxWaitUs) return delayUs;
    if (!this.#plateau || Math.abs(delayUs - this.#plateau.delayUs) > STABLE_TOLERANCE_US)
      this.#plateau = { delayUs, fromUs: ingestUs };
    return ingestUs - this.#plateau.fromUs >= MIN_PLATEAU_US ? delayUs : undefined;
  }
}
