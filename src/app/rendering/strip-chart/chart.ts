import type { Span } from '../../../time/span';
import type { View } from '../../session/view';
import { createElement, setText } from '../../ui/dom';
import type { RenderFrame, RenderStyle } from '../frame-loop';
import { CoverageOverlay } from '../plot/coverage-overlay';
import { getOverhangPx } from '../plot/raster';
import { ScrollingCanvas } from '../plot/scrolling-canvas';
import { TimePlot } from '../plot/time-plot';
import { TraceChangeTracker } from '../plot/trace-change-tracker';
import { getTraceExtremes } from '../plot/trace-extremes';
import { describeOverlayGaps } from '../traces/overlays';
import type { Trace } from '../traces/traces';
import { describeEmptyPlot } from '../traces/unloaded';
import { layOutStripLanes, type StripLane } from './layout-lanes';
import { renderLimitLabels } from './limit-labels';
import { getLineWidthPx, isStepped, paintStripColumns } from './paint';
import { describeRangeExcess } from './range-notes';
import { type StripScale, StripScales } from './scales';
import type { ChartOptions } from './settings';

/** New extremes cause an immediate rescale. Extremes that scroll out of view are detected at this interval. */
const RESCALE_INTERVAL_MS = 1_000;
/** How long a new chart waits for the first samples before it draws, to avoid drawing an empty chart first. */
const FIRST_SAMPLES_TIMEOUT_MS = 500;

/** Whether summaries stand in for all the samples that are pending, so that nothing is absent from the chart. */
function isSummarized(traces: readonly Trace[]): boolean {
  return (
    traces.some(({ series }) => series.unloaded) &&
    traces.every(({ vehicle, name, series }) => !vehicle.channels.has(name) && series.unloaded?.summaries.length !== 0)
  );
}

/** Renders one strip chart, repainting only the columns that have changed. */
export class StripChart {
  lanes: StripLane[] = [];
  private readonly plot: TimePlot;
  private readonly scrollingCanvas: ScrollingCanvas;
  private readonly message: HTMLElement;
  private readonly rangeNotes: Record<'min' | 'max', HTMLElement>;
  private readonly limitLabels: HTMLElement;
  private readonly lossNote: HTMLElement;
  private readonly overlayNote: HTMLElement;
  private readonly coverageOverlay = new CoverageOverlay();
  private readonly scales = new StripScales();
  private readonly firstSamplesDeadlineMs = performance.now() + FIRST_SAMPLES_TIMEOUT_MS;
  private changeTrackers: TraceChangeTracker[] = [];
  private inputs: { traces: readonly Trace[]; settings: ChartOptions; steppedKey: string } | undefined;
  private lastRescale = { atMs: 0, fromUs: 0, toUs: 0, isLive: true };
  private layoutInputs: { scales: StripScale[]; heightPx: number; renderStyle: RenderStyle } | undefined;

  constructor(
    private readonly host: HTMLElement,
    view: View,
    onResize: () => void,
  ) {
    this.plot = new TimePlot(host, view, onResize);
    this.scrollingCanvas = new ScrollingCanvas(this.plot.surface);
    this.limitLabels = createElement('div', 'plot-limits', this.plot.surface);
    this.message = createElement('div', 'plot-message', this.plot.surface);
    this.lossNote = createElement('div', 'plot-note plot-note-loss', this.plot.surface);
    this.overlayNote = createElement('div', 'plot-note plot-note-right', this.plot.surface);
    this.rangeNotes = {
      max: createElement('div', 'plot-note', this.plot.surface),
      min: createElement('div', 'plot-note plot-note-bottom', this.plot.surface),
    };
  }

  draw(frame: RenderFrame, traces: readonly Trace[], settings: ChartOptions, hasTimeBudget: () => boolean): void {
    const { plot, scrollingCanvas, coverageOverlay } = this;
    const { span, renderStyle } = frame;
    if (frame.nowUs === 0 && performance.now() < this.firstSamplesDeadlineMs) return;
    if (this.inputs && !hasTimeBudget()) {
      scrollingCanvas.stretchTo(span);
      plot.updateCursorAndAnnotations(frame, traces);
      return;
    }
    if (!plot.update(frame, traces)) return;
    const haveInputsChanged = this.setInputs(traces, settings);
    this.rescale(frame, !this.invalidateChanges(span) || haveInputsChanged);
    this.updateLayout(renderStyle);
    const { area } = plot;
    if (area.widthPx < 1 || area.heightPx < 1) return;

    const isRebased = scrollingCanvas.scrollTo(span, area);
    coverageOverlay.update(
      scrollingCanvas,
      traces,
      frame.coverage,
      haveInputsChanged || isRebased,
      isSummarized(traces),
    );
    if (frame.shouldUpdateReadouts) coverageOverlay.updateLossNote(this.lossNote, frame.span);
    scrollingCanvas.paint(
      (context, x, columns) =>
        context.putImageData(paintStripColumns(this.lanes, coverageOverlay, columns, area.heightPx, renderStyle), x, 0),
      getOverhangPx({ widthPx: getLineWidthPx(renderStyle) }),
    );
    if (frame.shouldUpdateReadouts) {
      for (const side of ['min', 'max'] as const)
        setText(this.rangeNotes[side], describeRangeExcess(this.lanes, span, side));
      setText(this.overlayNote, describeOverlayGaps(traces, span));
    }
    setText(this.message, this.scales.hasData ? '' : describeEmptyPlot(traces, span));
  }

  destroy(): void {
    this.plot.destroy();
  }

  /** Stores the traces and settings. Returns true if they, or which traces are stepped, have changed. */
  private setInputs(traces: readonly Trace[], settings: ChartOptions): boolean {
    const steppedKey = traces.map(isStepped).join();
    if (traces === this.inputs?.traces && settings === this.inputs.settings && steppedKey === this.inputs.steppedKey)
      return false;
    this.inputs = { traces, settings, steppedKey };
    this.changeTrackers = traces.map((trace) => new TraceChangeTracker(trace));
    this.layoutInputs = undefined;
    return true;
  }

  /**
   * Invalidates the spans in which samples changed. Returns whether the changed visible samples fit the current scales.
   */
  private invalidateChanges(span: Span): boolean {
    let fitsScales = true;
    for (const tracker of this.changeTrackers) {
      const changedSpans = tracker.takeChangedSpans();
      for (const changedSpan of changedSpans) this.scrollingCanvas.invalidate(changedSpan);
      // Also check the span that just scrolled into view: its samples may have been loaded earlier, as with a log.
      for (const changedSpan of [...changedSpans, { fromUs: this.lastRescale.toUs, toUs: span.toUs }]) {
        const visibleSpan = {
          fromUs: Math.max(span.fromUs, changedSpan.fromUs),
          toUs: Math.min(span.toUs, changedSpan.toUs),
        };
        if (fitsScales && visibleSpan.fromUs < visibleSpan.toUs)
          fitsScales = this.scales.fitsScale(tracker.trace, getTraceExtremes(tracker.trace, visibleSpan));
      }
    }
    return fitsScales;
  }

  private rescale({ span, isLive }: RenderFrame, isNeeded: boolean): void {
    const { traces, settings } = this.inputs!;
    const { atMs, fromUs, toUs } = this.lastRescale;
    const nowMs = performance.now();
    const hasScrolled = span.toUs !== toUs;
    const isUserChange =
      span.toUs - span.fromUs !== toUs - fromUs || (hasScrolled && !(isLive && this.lastRescale.isLive));
    const isDue = isNeeded || isUserChange || (hasScrolled && nowMs - atMs >= RESCALE_INTERVAL_MS);
    if (isDue) this.scales.update(traces, settings, span, nowMs, isUserChange);
    this.lastRescale = { ...span, isLive, atMs: isDue ? nowMs : atMs };
  }

  private updateLayout(renderStyle: RenderStyle): void {
    const { layoutInputs, scales } = this;
    const { heightPx } = this.plot.area;
    if (
      layoutInputs?.scales === scales.current &&
      layoutInputs.heightPx === heightPx &&
      layoutInputs.renderStyle === renderStyle
    )
      return;
    const legendPx = (this.host.parentElement!.clientHeight - this.host.offsetHeight) * renderStyle.pixelRatio;
    const { lanes, sideAxes } = layOutStripLanes(
      scales.current,
      this.inputs!.settings,
      heightPx,
      legendPx,
      renderStyle,
    );
    this.layoutInputs = { scales: scales.current, heightPx, renderStyle };
    this.lanes = lanes;
    renderLimitLabels(this.limitLabels, lanes, renderStyle);
    this.plot.setSideAxes(sideAxes);
    this.scrollingCanvas.invalidate();
  }
}
