import { MS_US, SECOND_US } from '../../time/units';
import type { ClientContext } from '../context';

export const LAG_THRESHOLD_US = SECOND_US;

const getPeakHoldUs = (lagUs: number) =>
  Math.min(10 * SECOND_US, lagUs > LAG_THRESHOLD_US ? 1.5 * lagUs : 1200 * MS_US);

/**
 * A peak-hold meter of live sample latency. A peak is held for longer than its own value, so a proxy that releases the
 * stream in bursts reads as lagging throughout, and not as live after each burst.
 */
export class LagMeter {
  private peakOffsetUs = Number.POSITIVE_INFINITY;
  private peakActiveUs = 0;

  constructor(private readonly context: ClientContext) {}

  get lagUs(): number {
    const lagUs = Math.max(0, Math.round(this.context.clock.offsetUs - this.peakOffsetUs));
    return this.context.activeUs - this.peakActiveUs < getPeakHoldUs(lagUs) ? lagUs : 0;
  }

  /** `offsetUs` is an ingest time minus the monotonic time of its arrival. */
  observeOffset(offsetUs: number): void {
    const { lagUs } = this;
    // Each read of a burst has slightly less lag than the previous one. A recent peak yields only to a higher value, so
    // that those reads do not lower it step by step.
    const isPeakRecent = this.context.activeUs - this.peakActiveUs < getPeakHoldUs(lagUs) / 2;
    if (!(this.context.clock.offsetUs - offsetUs >= (isPeakRecent ? 1 : 0.7) * lagUs)) return;
    this.peakOffsetUs = offsetUs;
    this.peakActiveUs = this.context.activeUs;
  }

  reset(): void {
    this.peakOffsetUs = Number.POSITIVE_INFINITY;
  }
}
