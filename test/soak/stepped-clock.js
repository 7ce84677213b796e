/**
 * Runs before the product, in the page, its worker and the relay. Freezes their clocks, which then advance only in
 * `stepClock`, and defers animation frames until `drawFrame`. A timer fires at most once per step. This function is
 * sent to the browser as source text, so it must not reference outer variables.
 */
export function installSteppedClock(startMs) {
  /**
   * Timeouts up to this long only batch input, so they fire without waiting for a step. The client's tick is 100 ms.
   */
  const MAX_BATCHING_DELAY_MS = 90;
  const realTimeout = setTimeout;
  const timers = new Set();
  const frames = new Set();
  let elapsedMs = 0;

  const fireTimer = (timer) => {
    if (!timers.delete(timer)) return;
    if (timer.isRepeating) timer.refresh();
    timer.run();
  };
  const createTimerFunction =
    (isRepeating) =>
    (callback, delayMs = 0, ...args) => {
      const timer = {
        isRepeating,
        run: () => callback(...args),
        ref: () => timer,
        unref: () => timer,
        refresh() {
          timer.dueMs = elapsedMs + delayMs;
          timers.add(timer);
          if (!isRepeating && delayMs <= MAX_BATCHING_DELAY_MS) realTimeout(fireTimer, 0, timer);
          return timer;
        },
      };
      return timer.refresh();
    };
  const clearTimer = (timer) => timers.delete(timer);

  Date.now = () => startMs + elapsedMs;
  performance.now = () => elapsedMs;
  Object.assign(globalThis, {
    realTimeout: (callback, delayMs = 0) => realTimeout(callback, delayMs),
    setTimeout: createTimerFunction(false),
    setInterval: createTimerFunction(true),
    clearTimeout: clearTimer,
    clearInterval: clearTimer,
    requestAnimationFrame(callback) {
      const frame = { callback };
      frames.add(frame);
      return frame;
    },
    cancelAnimationFrame: (frame) => frames.delete(frame),
    drawFrame() {
      for (const frame of [...frames]) if (frames.delete(frame)) frame.callback(elapsedMs);
    },
    /** Sets the clock without firing timers, as in a hidden page. */
    setClock(toMs) {
      elapsedMs = toMs;
    },
    /**
     * `yieldAfterTimer` is awaited after each timer, so that its asynchronous work finishes before the next timer
     * fires.
     */
    async stepClock(toMs, yieldAfterTimer) {
      elapsedMs = toMs;
      for (const timer of [...timers].sort((a, b) => a.dueMs - b.dueMs)) {
        if (timer.dueMs > toMs) continue;
        fireTimer(timer);
        await yieldAfterTimer?.();
      }
    },
  });
}
