/**
 * The bytes that may accumulate during one delay: under half of Mapache's queue, so that the delay is not detected as a
 * possible drop. A sudden rise in the rate may cost one backfill.
 */
const MAX_BUFFERED_BYTES = 34_000;
/** The delay grows gradually, since an idle stream may resume at any rate. */
const DELAY_GROWTH_FACTOR = 1.5;

/**
 * Computes the delay between reads of a stream. Mapache writes each CAN frame separately, and waking for one costs more
 * than parsing it. Delays end on multiples of the flush interval, or of a fraction of it, so that all streams wake
 * together.
 */
export class ReadCoalescer {
  private bytes = 0;
  private maxDelayMs = 0;

  constructor(
    private readonly getFlushIntervalMs: () => number,
    private sinceMs: number,
  ) {}

  /**
   * Returns the delay before the next read. It is 0 unless `hasWaited`, since a read that returned immediately may have
   * more data queued behind it.
   */
  computeDelayMs(bytes: number, hasWaited: boolean, nowMs: number): number {
    this.bytes += bytes;
    if (!hasWaited) return 0;
    const bufferFillMs = ((nowMs - this.sinceMs) * MAX_BUFFERED_BYTES) / this.bytes;
    const flushIntervalMs = this.getFlushIntervalMs();
    this.maxDelayMs = Math.min(flushIntervalMs, this.maxDelayMs * DELAY_GROWTH_FACTOR + 1, bufferFillMs);
    this.bytes = 0;
    this.sinceMs = nowMs;
    if (this.maxDelayMs < 1) return 0;
    const stepMs = flushIntervalMs / Math.ceil(flushIntervalMs / this.maxDelayMs);
    return Math.ceil(stepMs - (nowMs % stepMs));
  }
}
