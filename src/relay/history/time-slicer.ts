import { setImmediate } from 'node:timers/promises';

/** How long an iteration may run before it yields to the event loop. */
const TIME_SLICE_MS = 4;

/**
 * Runs synchronous iterations in time slices. One waiting iteration resumes per event loop iteration, so concurrent
 * replays delay live samples no more than one replay does.
 */
export class TimeSlicer {
  #lastTimeSlice = Promise.resolve();

  /** Yields the defined values of `steps`. An undefined value marks a point at which the iteration may be paused. */
  async *iterate<Item>(steps: Iterable<Item | undefined>): AsyncGenerator<Item> {
    let timeSliceStartMs = performance.now();
    for (const item of steps) {
      if (item !== undefined) yield item;
      if (performance.now() - timeSliceStartMs < TIME_SLICE_MS) continue;
      await this.waitForTimeSlice();
      timeSliceStartMs = performance.now();
    }
  }

  /** Calls `visit` with each of `items`, in time slices. */
  async forEach<Item extends object>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
    for await (const item of this.iterate(items)) visit(item);
  }

  waitForTimeSlice(): Promise<void> {
    this.#lastTimeSlice = this.#lastTimeSlice.then(() => setImmediate());
    return this.#lastTimeSlice;
  }
}
