const SLOT_US = 1_000_000;
/** A longer delay that is stable for the time of this many slots is attributed to the clock, and not to the uplink. */
const SLOTS_TO_RISE = 16;
/** The slots of a slow signal span that time sooner, but this many are needed to show that its delay is stable. */
const MIN_SLOT_COUNT = 3;
export const STABLE_TOLERANCE_US = 150_000;
export const MIN_STABLE_DURATION_US = 2_000_000;

/**
 * Estimates the minimum of `created_at` − `timestamp` for one clock segment. The estimate falls as soon as two frames
 * have a lower delay. It rises only after a long period of higher, stable delay, since the delay of a backlog is never
 * stable.
 */
export class MinDelayEstimator {
  /** The span of ingest time over which the delay has been approximately constant. */
  private stableSpan: { delayUs: number; fromUs: number; toUs: number };
  private candidateCarUs = Number.NaN;
  private candidateDelayUs = Number.NaN;
  private slot = Number.NaN;
  private slotMinimaUs: number[] = [];
  /** The slot of each of `slotMinimaUs`. */
  private slots: number[] = [];

  /** `delayUs` was observed from the ingest time `fromUs` to `toUs`. */
  constructor(
    public delayUs: number,
    fromUs: number,
    toUs = fromUs,
  ) {
    this.stableSpan = { delayUs, fromUs, toUs };
  }

  /** Whether the delay has been stable for long enough that a sudden change indicates a clock step. */
  get isStable(): boolean {
    return this.stableSpan.toUs - this.stableSpan.fromUs >= MIN_STABLE_DURATION_US;
  }

  /**
   * Updates the estimate with a sample. Returns a higher delay if one has been stable for `SLOTS_TO_RISE` slots; the
   * caller decides whether to apply it.
   */
  observeSample(carUs: number, ingestUs: number): number | undefined {
    const delayUs = ingestUs - carUs;
    if (delayUs < this.delayUs) this.lowerEstimate(carUs, ingestUs);
    if (delayUs - this.delayUs < STABLE_TOLERANCE_US) {
      this.stableSpan.fromUs = Math.min(this.stableSpan.fromUs, ingestUs);
      this.stableSpan.toUs = Math.max(this.stableSpan.toUs, ingestUs);
    }

    const slot = Math.floor(ingestUs / SLOT_US);
    const minima = this.slotMinimaUs;
    if (slot === this.slot) minima[minima.length - 1] = Math.min(minima.at(-1)!, delayUs);
    if (slot <= this.slot) return undefined;
    this.slot = slot;
    minima.push(delayUs);
    this.slots.push(slot);
    if (minima.length < MIN_SLOT_COUNT || slot - this.slots[0]! < SLOTS_TO_RISE) return undefined;
    const middleIndex = this.slots.findIndex((other) => 2 * other >= this.slots[0]! + slot);
    const olderMinUs = Math.min(...minima.slice(0, middleIndex));
    const newerMinUs = Math.min(...minima.slice(middleIndex));
    minima.shift();
    this.slots.shift();
    const minDelayUs = Math.min(olderMinUs, newerMinUs);
    return minDelayUs > this.delayUs && Math.abs(olderMinUs - newerMinUs) < STABLE_TOLERANCE_US
      ? minDelayUs
      : undefined;
  }

  private lowerEstimate(carUs: number, ingestUs: number): void {
    const delayUs = ingestUs - carUs;
    const isCorroborated =
      carUs !== this.candidateCarUs && Math.abs(carUs - this.candidateCarUs) < SLOTS_TO_RISE * SLOT_US;
    const newDelayUs = !this.isStable
      ? delayUs
      : isCorroborated
        ? Math.max(delayUs, this.candidateDelayUs)
        : this.delayUs;
    // A draining backlog lowers the estimate in many small steps, which must not count as a stable delay.
    const referenceDelayUs = this.isStable ? this.delayUs : this.stableSpan.delayUs;
    if (referenceDelayUs - newDelayUs > STABLE_TOLERANCE_US)
      this.stableSpan = { delayUs: newDelayUs, fromUs: ingestUs, toUs: ingestUs };
    this.delayUs = Math.min(this.delayUs, newDelayUs);
    this.candidateCarUs = carUs;
    this.candidateDelayUs = delayUs;
  }
}
