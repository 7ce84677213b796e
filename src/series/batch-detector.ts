import { STABLE_TOLERANCE_US } from './min-delay-estimator';

/** This many consecutive batches distinguish a radio that sends in batches from the backlogs of separate outages. */
const MIN_BATCH_COUNT = 3;
const MAX_INTERVAL_RATIO = 1.5;

/**
 * Detects that one signal arrives in regular batches. Within a batch the delay falls as in a late upload, so only the
 * last sample of each shows the delay of the clock.
 */
export class BatchDetector {
  private readonly batches: { startIngestUs: number; previousEndDelayUs: number }[] = [];

  /** Records a batch that starts at `startIngestUs`, after a sample with the delay `previousEndDelayUs`. */
  addBatch(startIngestUs: number, previousEndDelayUs: number): void {
    if (this.batches.push({ startIngestUs, previousEndDelayUs }) > MIN_BATCH_COUNT) this.batches.shift();
  }

  /** Returns the longest expected interval between batches, or NaN if the signal was not in batches at `ingestUs`. */
  getMaxIntervalUs(ingestUs: number): number {
    const startsUs = this.batches.map(({ startIngestUs }) => startIngestUs);
    const intervalsUs = startsUs.slice(1).map((startUs, index) => startUs - startsUs[index]!);
    const maxIntervalUs = MAX_INTERVAL_RATIO * Math.min(...intervalsUs);
    const isRegular =
      startsUs.length === MIN_BATCH_COUNT && Math.max(ingestUs - startsUs.at(-1)!, ...intervalsUs) <= maxIntervalUs;
    return isRegular ? maxIntervalUs : Number.NaN;
  }

  /** Returns the delay at which the latest batches all ended, if the signal is in batches at `ingestUs`. */
  findStableDelayUs(ingestUs: number): number | undefined {
    if (ingestUs !== this.batches.at(-1)?.startIngestUs || Number.isNaN(this.getMaxIntervalUs(ingestUs)))
      return undefined;
    const delaysUs = this.batches.map(({ previousEndDelayUs }) => previousEndDelayUs);
    const minDelayUs = Math.min(...delaysUs);
    return Math.max(...delaysUs) - minDelayUs <= STABLE_TOLERANCE_US ? minDelayUs : undefined;
  }
}
