/** A message that waits longer than this for the page's thread is late. */
const MAX_QUEUE_DELAY_MS = 150;
/** Messages must be late for this long. One long task delays several, but those are then received together. */
const ONSET_MS = 1_000;
/** How long the overload lasts after messages are on time again. It doubles whenever the overload returns sooner. */
const HOLD_MS = { min: 20_000, max: 320_000 };

/** Decides whether the page's thread is too slow for the worker's messages, from how long each waited in the queue. */
export class OverloadDetector {
  #lateSinceMs: number | undefined;
  #overloadedUntilMs = Number.NEGATIVE_INFINITY;
  #holdMs = HOLD_MS.min;

  /** Records a message that was received at `nowMs`, and returns whether the page is overloaded. */
  recordMessage(queueDelayMs: number, nowMs: number): boolean {
    this.#lateSinceMs = queueDelayMs > MAX_QUEUE_DELAY_MS ? (this.#lateSinceMs ?? nowMs) : undefined;
    if (nowMs - (this.#lateSinceMs ?? nowMs) >= ONSET_MS) {
      const normalMs = nowMs - this.#overloadedUntilMs;
      if (normalMs >= 0) this.#holdMs = normalMs < this.#holdMs ? Math.min(2 * this.#holdMs, HOLD_MS.max) : HOLD_MS.min;
      this.#overloadedUntilMs = nowMs + this.#holdMs;
    }
    return nowMs < this.#overloadedUntilMs;
  }
}
