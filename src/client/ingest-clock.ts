import { MS_US, SECOND_US } from '../time/units';

/** The maximum drift rate between two quartz clocks. The offset decays at this rate unless samples confirm it. */
export const MAX_DRIFT_RATE = 200e-6;
/** A larger change of the offset is a clock step or a system sleep, and not a refinement of the estimate. */
const JUMP_THRESHOLD_US = SECOND_US;
const MAX_SLEW_US = 250 * MS_US;
const SLEW_RATE = 0.1;
const OBSERVATION_LIFETIME_US = 3 * SECOND_US;

/**
 * Estimates the server's ingest clock as an offset from the monotonic clock. A message is timestamped before it
 * arrives, so each timestamp is a lower bound and the maximum is the best estimate: a lagging stream cannot lower it.
 * The offset is 0 until `isKnown`, so coverage can be tracked from the start and shifted later.
 */
export class IngestClock {
  isKnown = false;
  /** True when the estimate may be wrong by any amount, as after system sleep. A new observation clears it. */
  isUnreliable = true;
  /** How far the estimate may be behind, in addition to network latency. A live timestamp resets it to 0. */
  uncertaintyUs = 0;
  offsetUs = 0;
  private isFallback = false;
  private lastObservedMonoUs = Number.NEGATIVE_INFINITY;
  private smoothedOffsetUs = 0;
  private smoothedMonoUs = 0;

  constructor(
    private readonly getMonotonicUs: () => number,
    private readonly onChange: (change: 'initialized' | 'jumped', deltaUs: number) => void,
  ) {}

  /** Whether the estimate comes from the server's clock, and no system sleep has followed. */
  get isSynchronized(): boolean {
    return !this.isUnreliable && !this.isFallback;
  }

  getNowUs(): number {
    return this.toIngestUs(this.getMonotonicUs());
  }

  toIngestUs(monoUs: number): number {
    return Math.floor(monoUs + this.offsetUs);
  }

  /** The estimate with corrections applied gradually, so that a live chart scrolls smoothly and never backwards. */
  getSmoothedNowUs(): number | undefined {
    if (!this.isKnown) return undefined;
    const monoUs = this.getMonotonicUs();
    const errorUs = this.offsetUs - this.smoothedOffsetUs;
    const maxCorrectionUs = (monoUs - this.smoothedMonoUs) * SLEW_RATE;
    this.smoothedOffsetUs +=
      errorUs > MAX_SLEW_US ? errorUs : Math.max(-maxCorrectionUs, Math.min(maxCorrectionUs, errorUs));
    this.smoothedMonoUs = monoUs;
    return Math.floor(monoUs + this.smoothedOffsetUs);
  }

  /** `offsetUs` is a live ingest time minus the monotonic time of its arrival. The caller must exclude outliers. */
  observeOffset(offsetUs: number): void {
    const monoUs = this.getMonotonicUs();
    const decayedOffsetUs =
      this.offsetUs - Math.min(monoUs - this.lastObservedMonoUs, OBSERVATION_LIFETIME_US) * MAX_DRIFT_RATE;
    const wasEstimateAhead = this.uncertaintyUs > 0 && offsetUs < this.offsetUs - JUMP_THRESHOLD_US;
    this.lastObservedMonoUs = monoUs;
    this.setOffset(
      this.isKnown && !this.isFallback && !wasEstimateAhead ? Math.max(decayedOffsetUs, offsetUs) : offsetUs,
      0,
    );
  }

  /** Call it after a possible system sleep, which the monotonic clock may not have counted. */
  markUnreliable(): void {
    this.isUnreliable = true;
    this.lastObservedMonoUs = Number.NEGATIVE_INFINITY;
  }

  /** Uses the car's clock while no other is known, for a publisher that sends no `created_at`. */
  setFallbackOffset(offsetUs: number): void {
    if (this.isKnown) return;
    this.setOffset(offsetUs, 0);
    this.isFallback = true;
  }

  /** Applies bounds on the offset that were measured by a request to the server. */
  applyOffsetBounds(lowUs: number, highUs: number): void {
    const hasRecentObservation = this.getMonotonicUs() - this.lastObservedMonoUs < OBSERVATION_LIFETIME_US;
    if (
      !this.isKnown ||
      this.isFallback ||
      this.offsetUs > highUs + JUMP_THRESHOLD_US ||
      (!hasRecentObservation && this.offsetUs < lowUs - JUMP_THRESHOLD_US)
    ) {
      this.setOffset(lowUs, Math.max(MS_US, Math.min(highUs - lowUs, 2 * SECOND_US)));
    }
    this.isUnreliable = !hasRecentObservation && highUs === Number.POSITIVE_INFINITY;
  }

  private setOffset(offsetUs: number, uncertaintyUs: number): void {
    const deltaUs = Math.round(offsetUs - this.offsetUs);
    const isInitial = !this.isKnown || this.isFallback;
    const hasJumped = deltaUs > JUMP_THRESHOLD_US + this.uncertaintyUs || deltaUs < -JUMP_THRESHOLD_US;
    this.isKnown = true;
    this.isFallback = false;
    this.isUnreliable = false;
    this.offsetUs = offsetUs;
    this.uncertaintyUs = uncertaintyUs;
    if (!isInitial && !hasJumped) return;
    this.smoothedOffsetUs = offsetUs;
    this.onChange(isInitial ? 'initialized' : 'jumped', deltaUs);
  }
}
