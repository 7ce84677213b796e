/**
 * The render time per frame in each mode. The browser needs the remainder for layout and compositing, and needs more
 * while the user moves the view. During the initial load, drawing every panel matters more than the frame rate. An
 * overloaded page has only a few frames a second, and draws one panel in each while messages are waiting.
 */
const BUDGET_MS = { interactive: 4, steady: 7, overloaded: 20, initialLoad: 40 };
export type FrameMode = keyof typeof BUDGET_MS | 'backlogged';
const MAX_EXTENDED_BUDGET_MS = 16;
/** The time between two `runFrame` calls on a machine that renders at the display's refresh rate. */
const TYPICAL_FRAME_GAP_MS = 14;

/**
 * Divides each frame's time budget among render callbacks, round-robin: those that were denied time run first in the
 * next frame.
 */
export class FrameScheduler<Callback> {
  readonly callbacks = new Set<Callback>();
  private interruptedAtMs: number | undefined;

  constructor(private readonly getNowMs = () => performance.now()) {}

  /** Calls `invoke` for every callback. Returns true if `hasTime` returned false for any of them. */
  runFrame(mode: FrameMode, invoke: (callback: Callback, hasTime: () => boolean) => void): boolean {
    const { callbacks, getNowMs } = this;
    // If frames are slow regardless of rendering, a small budget only delays every panel, so extend it by the excess
    // gap.
    const frameGapMs = getNowMs() - (this.interruptedAtMs ?? Number.POSITIVE_INFINITY);
    const extendedBudgetMs = Math.min(frameGapMs - TYPICAL_FRAME_GAP_MS, MAX_EXTENDED_BUDGET_MS);
    const budgetMs = mode === 'backlogged' ? 0 : Math.max(BUDGET_MS[mode], extendedBudgetMs);
    const granted: Callback[] = [];
    let deadlineMs = Number.POSITIVE_INFINITY;
    let isUnfinished = false;
    for (const callback of callbacks) {
      invoke(callback, () => {
        if (granted.length === 0) deadlineMs = getNowMs() + budgetMs;
        else if (getNowMs() >= deadlineMs) isUnfinished = true;
        if (!isUnfinished) granted.push(callback);
        return !isUnfinished;
      });
    }
    for (const callback of granted) if (callbacks.delete(callback)) callbacks.add(callback);
    this.interruptedAtMs = isUnfinished ? getNowMs() : undefined;
    return isUnfinished;
  }
}
