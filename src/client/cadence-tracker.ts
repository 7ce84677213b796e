import { getSilenceThresholdUs, SILENCE_THRESHOLD_US } from '../series/silence';

/** The last ingest time of one signal, and its two latest intervals. */
export interface SignalCadence {
  lastUs: number;
  intervalUs: number;
  previousIntervalUs: number;
}

/** Measures the intervals of one vehicle's signals, to tell the pauses of slow signals from a silence. */
export class CadenceTracker {
  /** The fastest of the slow signals that are still being sent. */
  private slowSignal: { cadence: SignalCadence; intervalUs: number } | undefined;

  /** How long a pause after a sample of a slow signal may last before it is a silence. */
  get slowThresholdUs(): number {
    return getSilenceThresholdUs(this.slowSignal?.intervalUs ?? Number.POSITIVE_INFINITY);
  }

  /** Updates `cadence`, and returns whether its signal is fast: its next sample is due within `SILENCE_THRESHOLD_US`. */
  addSample(cadence: SignalCadence, ingestUs: number): boolean {
    const latestIntervalUs = Math.abs(ingestUs - cadence.lastUs) || cadence.intervalUs;
    // The least of three ignores a gap, and the two jumps in time that a backfill causes.
    const intervalUs = Math.min(latestIntervalUs, cadence.intervalUs, cadence.previousIntervalUs);
    cadence.previousIntervalUs = cadence.intervalUs;
    cadence.intervalUs = latestIntervalUs;
    cadence.lastUs = ingestUs;
    if (getSilenceThresholdUs(intervalUs) === SILENCE_THRESHOLD_US) return true;
    const { slowSignal } = this;
    if (
      !slowSignal ||
      slowSignal.cadence === cadence ||
      intervalUs < slowSignal.intervalUs ||
      ingestUs - slowSignal.cadence.lastUs > this.slowThresholdUs
    )
      this.slowSignal = { cadence, intervalUs };
    return false;
  }
}
