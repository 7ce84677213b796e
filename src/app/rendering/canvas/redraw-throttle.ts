import type { Span } from '../../../time/span';
import { MS_US, SECOND_US } from '../../../time/units';
import { toVehicleTime } from '../../session/telemetry';
import type { RenderFrame } from '../frame-loop';
import type { Trace } from '../traces/traces';
import { GestureDeferral } from './gesture-deferral';

const MIN_REDRAW_INTERVAL_MS = 2_000;
/** While live, the interval between full redraws is this multiple of the last redraw's duration. */
const LIVE_INTERVAL_FACTOR = 150;
const BACKFILL_INTERVAL_FACTOR = 20;
/** While a paused view is panned or zoomed, redraws that take longer than this are throttled. */
const SLOW_REDRAW_MS = 8;
const PAN_INTERVAL_FACTOR = 5;
/** Samples this close to the live edge may still be in transit. */
const MAX_NORMAL_DELAY_US = 2 * SECOND_US;

/**
 * Returns a key that changes when the samples in `span` do. Samples are only added or evicted, so their count, the
 * first timestamp and the clock offset identify them.
 */
export function getContentKey({ series, vehicle }: Trace, span: Span): string {
  const { fromUs, toUs } = toVehicleTime(vehicle, span);
  const fromIndex = series.findIndexAtOrAfter(fromUs);
  const count = series.findIndexAtOrAfter(toUs) - fromIndex;
  return `${count}@${count > 0 ? series.timeUs[fromIndex] : ''}+${vehicle.clock.offsetUs}`;
}

/**
 * Returns the part of `span` in which a newly arrived sample counts as late: before the newest sample, or more than
 * `MAX_NORMAL_DELAY_US` before the end.
 */
function getElapsedSpan({ series, vehicle }: Trace, span: Span): Span {
  const newestUs = series.timeUs[series.findIndexAtOrAfter(toVehicleTime(vehicle, span).toUs) - 1];
  const newestSessionUs = newestUs === undefined ? span.fromUs : newestUs + vehicle.clock.offsetUs;
  return { fromUs: span.fromUs, toUs: Math.max(span.fromUs, newestSessionUs, span.toUs - MAX_NORMAL_DELAY_US) };
}

export interface IncrementalRenderer {
  /**
   * Redraws everything. `isUserChange` is true if the view or another input changed, and false if only time or samples
   * did.
   */
  drawAll(isUserChange: boolean): void;
  /** Draws the newest samples over the existing image. Returns false if a full redraw is needed instead. */
  drawNewSamples(): boolean;
}

/**
 * Throttles the redraws of a plot that shows all visible samples and cannot scroll like a strip chart. While live, new
 * samples are drawn incrementally, and a periodic full redraw removes those that have left the view.
 */
export class RedrawThrottle {
  /** Whether a slow redraw waits for the end of a zoom or pan. Set it while runs are compared, when frames are costly. */
  defersGestures = false;
  private inputs: readonly unknown[] = [];
  private lastRedraw = {
    contentKey: '',
    fromUs: 0,
    elapsedSpans: [] as Span[],
    elapsedContentKey: '',
    nextRedrawMs: 0,
    nextBackfillRedrawMs: 0,
  };
  private drawnContentKey = '';
  private nextPanRedrawMs = 0;
  private lastDurationMs = 0;
  private readonly gestureDeferral = new GestureDeferral();

  constructor(private readonly getNowMs = () => performance.now()) {}

  /** `inputs` lists the other values that the image depends on. They are compared by identity. */
  update(
    frame: RenderFrame,
    traces: readonly Trace[],
    inputs: readonly unknown[],
    renderer: IncrementalRenderer,
  ): void {
    const { span, isLive, shouldUpdateReadouts } = frame;
    const isDeferred =
      this.defersGestures && this.gestureDeferral.shouldDefer(frame, this.getNowMs(), this.lastDurationMs);
    const timeInputs = [span.toUs - span.fromUs, isLive || span.toUs];
    const allInputs = [...timeInputs, traces, ...inputs];
    const lastChangedIndex = allInputs.findLastIndex((input, index) => input !== this.inputs[index]);
    const isUserChange = lastChangedIndex >= 0;
    if (!isUserChange && !shouldUpdateReadouts) return;
    // Frames continue while paused, so the final position of a pan is still drawn.
    const isPan = isUserChange && lastChangedIndex < timeInputs.length && !isLive;
    if (isPan && (isDeferred || this.getNowMs() < this.nextPanRedrawMs)) return;
    const getCombinedKey = (spans: Span[]) => traces.map((trace, index) => getContentKey(trace, spans[index]!)).join();
    const { lastRedraw } = this;
    const contentKey = getCombinedKey(traces.map(() => span));
    if (!isUserChange && contentKey === lastRedraw.contentKey) return;
    const startMs = this.getNowMs();
    // Backfilled samples fill what was drawn as a gap, so they do not wait for the periodic redraw.
    const wasBackfilled =
      !isUserChange &&
      startMs >= lastRedraw.nextBackfillRedrawMs &&
      getCombinedKey(lastRedraw.elapsedSpans) !== lastRedraw.elapsedContentKey;
    // A seek or fast playback of a log makes the image obsolete before the periodic redraw.
    const hasJumped = Math.abs(span.fromUs - lastRedraw.fromUs) > (span.toUs - span.fromUs) / 10;
    const canDeferRedraw = !isUserChange && !wasBackfilled && !hasJumped && isLive && startMs < lastRedraw.nextRedrawMs;
    const isUpToDate = canDeferRedraw && (contentKey === this.drawnContentKey || renderer.drawNewSamples());
    this.drawnContentKey = contentKey;
    if (isUpToDate) return;
    renderer.drawAll(isUserChange);
    const durationMs = this.getNowMs() - startMs;
    this.lastDurationMs = durationMs;
    this.nextPanRedrawMs = durationMs > SLOW_REDRAW_MS ? startMs + durationMs * PAN_INTERVAL_FACTOR : 0;
    // Samples that have left the view stay drawn for at most 1/15 of the view's duration.
    const maxIntervalMs = (span.toUs - span.fromUs) / MS_US / 15;
    const elapsedSpans = traces.map((trace) => getElapsedSpan(trace, span));
    this.lastRedraw = {
      contentKey,
      fromUs: span.fromUs,
      elapsedSpans,
      elapsedContentKey: getCombinedKey(elapsedSpans),
      nextRedrawMs:
        startMs + Math.min(Math.max(MIN_REDRAW_INTERVAL_MS, durationMs * LIVE_INTERVAL_FACTOR), maxIntervalMs),
      nextBackfillRedrawMs: startMs + durationMs * BACKFILL_INTERVAL_FACTOR,
    };
    this.inputs = allInputs;
  }
}
