import { MS_US } from '../time/units';

export interface Timers {
  /** A monotonic clock, which may stop during system sleep. Names that end in `MonoUs` are on this clock. */
  getMonotonicUs(): number;
  /** The local wall clock. It is used only to detect system sleep. */
  getWallClockUs(): number;
  /** Runs `callback` once after `delayUs`. Returns a function that cancels it. */
  schedule(delayUs: number, callback: () => void): () => void;
}

export const systemTimers: Timers = {
  getMonotonicUs: () => Math.round(performance.now() * MS_US),
  getWallClockUs: () => Date.now() * MS_US,
  schedule(delayUs, callback) {
    const timer = setTimeout(callback, delayUs / MS_US);
    return () => clearTimeout(timer);
  },
};
