import type { PatternCoverage } from '../../coverage/types';
import type { Span } from '../../time/span';
import { MS_US } from '../../time/units';
import type { Session } from '../session/session';
import { isLoadingWindow } from '../session/telemetry';
import { getScrollStepUs, type Highlight, type Marker } from '../session/view';
import { createServiceContext } from '../ui/service-context';
import type { Palette } from '../ui/theme';
import { type FrameMode, FrameScheduler } from './frame-scheduler';

/** Styling shared by all renderers. The object is replaced only when a field changes, so compare it by identity. */
export interface RenderStyle {
  palette: Palette;
  pixelRatio: number;
  /** The root font size. All sizes scale with it on a large screen. */
  remPx: number;
}

/** The inputs of a render callback for one frame. Times are on the shared axis. */
export interface RenderFrame {
  span: Span;
  isLive: boolean;
  /** Whether the right edge of `span` is the current time. False while paused and during log playback. */
  endsNow: boolean;
  nowUs: number;
  cursorUs: number | undefined;
  referenceUs: number | undefined;
  /** The time whose values are displayed: `cursorUs` if there is a cursor, otherwise `span.toUs`. */
  readoutUs: number;
  /** Text updates are expensive and unreadable at the frame rate, so write text only in frames where this is true. */
  shouldUpdateReadouts: boolean;
  /** Whether the live view has too little CPU time, so that pictures must yield to current values. */
  isOverloaded: boolean;
  markers: readonly Marker[];
  highlight: Highlight | undefined;
  coverage: readonly PatternCoverage[];
  renderStyle: RenderStyle;
}

/**
 * A slow callback calls `hasTime` before drawing. If that returns false, it skips this frame and has priority in the
 * next.
 */
export type RenderCallback = (frame: RenderFrame, hasTime: () => boolean) => void;

const READOUT_INTERVAL_MS = 300;
/** The readout interval while the user moves the view or the cursor. */
const INTERACTIVE_READOUT_INTERVAL_MS = 60;
/** While paused, only sample ages and the history bar change. */
const PAUSED_FRAME_INTERVAL_MS = 500;
/** An overloaded page draws when samples arrive, and otherwise at this interval. */
const OVERLOADED_FRAME_INTERVAL_MS = 400;
/** If the last merged message is older than this, newer ones are waiting, and merging them comes before drawing. */
const BACKLOG_DELAY_US = 300 * MS_US;

/**
 * The application's only render loop. It is idle until samples arrive, the view changes or the window is due to scroll,
 * and the browser does not run it in a hidden tab. A render callback must return early when its inputs are unchanged.
 */
export class FrameLoop {
  private readonly scheduler = new FrameScheduler<RenderCallback>();
  private frameRequestId: number | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private lastReadoutMs = Number.NEGATIVE_INFINITY;
  private lastEdgeUs = 0;
  private hasViewChanged = false;
  private isInitialLoad = true;
  private unsubscribers: (() => void)[] = [];

  constructor(
    private session: Session,
    private renderStyle: RenderStyle,
  ) {
    this.setSession(session);
  }

  /** Returns the function that removes `callback`. */
  add(callback: RenderCallback): () => void {
    this.scheduler.callbacks.add(callback);
    this.requestRedraw();
    return () => this.scheduler.callbacks.delete(callback);
  }

  setSession(session: Session): void {
    for (const unsubscribe of this.unsubscribers) unsubscribe();
    this.session = session;
    const { view, batches, ticks, source } = session;
    const handleViewChange = () => {
      this.hasViewChanged = true;
      this.requestFrame();
    };
    this.unsubscribers = [
      view.subscribe(handleViewChange),
      batches.subscribe(() => view.getState().pausedSpan || this.hasBacklog() || this.requestFrame()),
      ticks.subscribe(() => source.isLive || this.requestRedraw()),
    ];
    this.requestRedraw();
  }

  setRenderStyle(renderStyle: RenderStyle): void {
    this.renderStyle = renderStyle;
    this.requestRedraw();
  }

  /** Requests an animation frame that also updates the readouts. */
  readonly requestRedraw = (): void => {
    this.lastReadoutMs = Number.NEGATIVE_INFINITY;
    this.requestFrame();
  };

  private readonly requestFrame = (): void => {
    this.frameRequestId ??= requestAnimationFrame(this.renderFrame);
  };

  private readonly renderFrame = (nowMs: number): void => {
    this.frameRequestId = undefined;
    const { view, source, telemetry } = this.session;
    const { pausedSpan, referenceUs, markers, highlight, windowUs } = view.getState();
    const span = view.getSpan();
    const cursorUs = view.getCursorUs(span);
    // A scrolling frame repaints most of the screen anyway, so the interval is biased to update readouts in those
    // frames.
    const readoutBias = span.toUs === this.lastEdgeUs ? 1.3 : 0.85;
    const isOverloaded = telemetry.getState().isOverloaded && !pausedSpan && !this.hasViewChanged;
    const readoutIntervalMs = READOUT_INTERVAL_MS * (isOverloaded ? 0.5 : readoutBias);
    const isInteracting = this.hasViewChanged;
    const shouldUpdateReadouts =
      nowMs - this.lastReadoutMs >= (isInteracting ? INTERACTIVE_READOUT_INTERVAL_MS : readoutIntervalMs);
    if (shouldUpdateReadouts) {
      this.lastReadoutMs = nowMs;
      this.hasViewChanged = false;
    } else if (isInteracting) this.requestFrame();
    this.lastEdgeUs = span.toUs;

    clearTimeout(this.timer);
    const stepMs = isOverloaded
      ? OVERLOADED_FRAME_INTERVAL_MS
      : Math.min(getScrollStepUs(windowUs) / MS_US, READOUT_INTERVAL_MS);
    if (this.scheduler.callbacks.size > 0)
      this.timer = setTimeout(this.requestFrame, pausedSpan ? PAUSED_FRAME_INTERVAL_MS : stepMs * 0.9);

    const frame: RenderFrame = {
      span,
      isLive: !pausedSpan,
      endsNow: !pausedSpan && source.isLive,
      nowUs: source.nowUs(),
      cursorUs,
      referenceUs,
      readoutUs: cursorUs ?? span.toUs,
      shouldUpdateReadouts,
      isOverloaded,
      markers,
      highlight,
      coverage: telemetry.getState().coverage,
      renderStyle: this.renderStyle,
    };
    const mode = this.selectMode(isInteracting, isOverloaded);
    const isUnfinished = this.scheduler.runFrame(mode, (callback, hasTime) => callback(frame, hasTime));
    if (!isUnfinished) this.isInitialLoad &&= source.isLive && isLoadingWindow(telemetry.getState().connection);
    else if (!isOverloaded) this.requestFrame();
  };

  private selectMode(isInteracting: boolean, isOverloaded: boolean): FrameMode {
    if (isInteracting) return 'interactive';
    if (isOverloaded) return this.hasBacklog() ? 'backlogged' : 'overloaded';
    return this.isInitialLoad ? 'initialLoad' : 'steady';
  }

  private hasBacklog(): boolean {
    return (this.session.source.getQueueDelayUs?.() ?? 0) > BACKLOG_DELAY_US;
  }
}

export const [provideFrameLoop, useFrameLoop] = createServiceContext<FrameLoop>('FrameLoop');
