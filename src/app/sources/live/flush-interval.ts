/**
 * At a low sample rate, rendering is nearly all of the page's cost, so flushes are less frequent. At a high rate, more
 * frames add little.
 */
const LOW_RATE_INTERVAL_MS = 75;
/**
 * Not a multiple of the display's frame time, which could lock every flush to just after a frame, where it waits
 * longest.
 */
const HIGH_RATE_INTERVAL_MS = 48;
const HIGH_RATE_SAMPLES_PER_SECOND = 1_500;
/** Often enough for values and alarms, but not for smooth scrolling. */
const RELAXED_INTERVAL_MS = 200;

/**
 * The interval at which the worker reads the network and posts to the page. Each post causes a frame, so it sets the
 * page's latency and CPU cost.
 */
export class FlushInterval {
  /** Set while the view is paused or the page is overloaded. */
  isRelaxed = false;
  private rateIntervalMs = LOW_RATE_INTERVAL_MS;
  private sampleCount = 0;
  private countStartMs = 0;

  get intervalMs(): number {
    return this.isRelaxed ? RELAXED_INTERVAL_MS : this.rateIntervalMs;
  }

  /** Counts a batch of live samples, and updates `intervalMs` from the sample rate about once a second. */
  recordBatch(batchSize: number, nowMs: number): void {
    this.sampleCount += batchSize;
    const elapsedS = (nowMs - this.countStartMs) / 1000;
    if (elapsedS < 1) return;
    this.rateIntervalMs =
      this.sampleCount / elapsedS >= HIGH_RATE_SAMPLES_PER_SECOND ? HIGH_RATE_INTERVAL_MS : LOW_RATE_INTERVAL_MS;
    this.sampleCount = 0;
    this.countStartMs = nowMs;
  }

  getNextFlushMs(afterMs: number): number {
    return (Math.floor(afterMs / this.intervalMs) + 1) * this.intervalMs;
  }
}
