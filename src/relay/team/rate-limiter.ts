/** A token bucket that holds `capacity` and refills at `ratePerSecond`. */
export class RateLimiter {
  #level: number;
  #updatedMs = performance.now();

  constructor(
    private readonly ratePerSecond: number,
    private readonly capacity: number,
  ) {
    this.#level = capacity;
  }

  /** Takes `amount` and returns 0, or takes nothing and returns the time in ms until that much is available. */
  take(amount: number): number {
    const nowMs = performance.now();
    this.#level = Math.min(this.capacity, this.#level + ((nowMs - this.#updatedMs) * this.ratePerSecond) / 1000);
    this.#updatedMs = nowMs;
    if (amount > this.#level) return Math.ceil(((amount - this.#level) * 1000) / this.ratePerSecond);
    this.#level -= amount;
    return 0;
  }
}
