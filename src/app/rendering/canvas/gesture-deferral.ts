import type { RenderFrame } from '../frame-loop';

/** A redraw that takes longer than this makes a gesture miss a frame. */
const MAX_GESTURE_REDRAW_MS = 8;
/** A gesture has ended when the view has been still for this long. */
const STILL_MS = 150;

/** Postpones a slow panel's redraws while a paused view is being zoomed or panned. */
export class GestureDeferral {
  private span: RenderFrame['span'] | undefined;
  private movedAtMs = Number.NEGATIVE_INFINITY;

  /** `lastRedrawMs` is the duration of the last redraw. Frames continue while paused, so the final position is drawn. */
  shouldDefer({ span, isLive }: RenderFrame, nowMs: number, lastRedrawMs = Number.POSITIVE_INFINITY): boolean {
    if (this.span && (span.fromUs !== this.span.fromUs || span.toUs !== this.span.toUs)) this.movedAtMs = nowMs;
    this.span = span;
    return !isLive && nowMs - this.movedAtMs < STILL_MS && lastRedrawMs > MAX_GESTURE_REDRAW_MS;
  }
}
