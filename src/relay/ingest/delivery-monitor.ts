import { MS_US, SECOND_US } from '../../time/units';

export const ROUND_TRIP_INTERVAL_MS = 100;

/** After this delay, an arrival time no longer says when a sample was published. */
const STALL_THRESHOLD_US = SECOND_US;
/** The time allowed for the publishers' own buffers to drain after a stall. */
const STALL_RECOVERY_US = 500 * MS_US;

/**
 * Infers from the timing of broker round trips whether messages were delayed. A stall of this process and a stall of
 * the link look the same.
 */
export class DeliveryMonitor {
  #minRoundTripUs: number | undefined;
  /** The start of the last completed round trip. */
  #previousStartUs: number | undefined;
  #stall = { fromUs: 0, recoveredUs: 0 };

  /** Discards the timing so far. Call it when no earlier message can still arrive. */
  reset(nowUs: number): void {
    this.#previousStartUs = nowUs;
    this.#minRoundTripUs = undefined;
  }

  /** If a message that arrives at `nowUs` may have been delayed by a stall, returns when the stall began. */
  getStallStartUs(nowUs: number): number | undefined {
    if (nowUs < this.#stall.recoveredUs) return this.#stall.fromUs;
    return this.#getDelayUs(nowUs) > STALL_THRESHOLD_US ? this.#previousStartUs : undefined;
  }

  recordRoundTrip(startUs: number, nowUs: number): void {
    if (this.#getDelayUs(nowUs) > STALL_THRESHOLD_US)
      this.#stall = { fromUs: this.getStallStartUs(nowUs)!, recoveredUs: nowUs + STALL_RECOVERY_US };
    this.#previousStartUs = startUs;
    this.#minRoundTripUs = Math.min(this.#minRoundTripUs ?? STALL_THRESHOLD_US, nowUs - startUs);
  }

  /** Returns by how much the time since the last completed round trip started exceeds its normal maximum. */
  #getDelayUs(nowUs: number): number {
    const normalUs = ROUND_TRIP_INTERVAL_MS * MS_US + 2 * (this.#minRoundTripUs ?? 0);
    return nowUs - (this.#previousStartUs ?? nowUs) - normalUs;
  }
}
