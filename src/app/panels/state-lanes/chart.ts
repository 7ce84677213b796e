import type { RenderFrame } from '../../rendering/frame-loop';
import { CoverageOverlay } from '../../rendering/plot/coverage-overlay';
import { ScrollingCanvas } from '../../rendering/plot/scrolling-canvas';
import { TimePlot } from '../../rendering/plot/time-plot';
import { TraceChangeTracker } from '../../rendering/plot/trace-change-tracker';
import { getTraceExtremes } from '../../rendering/plot/trace-extremes';
import type { Trace } from '../../rendering/traces/traces';
import { describeEmptyPlot } from '../../rendering/traces/unloaded';
import type { View } from '../../session/view';
import { createElement, setText } from '../../ui/dom';
import { LaneLabels } from './labels';
import { createStateLanes, type StateLane } from './lanes';
import {
  getChangeWidthPx,
  getRowCount,
  layOutStateLanes,
  MIN_ROW_HEIGHT_REM,
  type PositionedLane,
  paintStateColumns,
} from './paint';
import type { StatesSettings } from './settings';

export const MAX_LANES = 128;
const AXIS_HEIGHT_REM = 2.2;

/** Renders one panel of state and bit lanes, repainting only the columns that have changed. */
export class StatesChart {
  /** All lanes, including those beyond {@link MAX_LANES}, which are not drawn. */
  lanes: StateLane[] = [];
  private readonly plot: TimePlot;
  private readonly scrollingCanvas: ScrollingCanvas;
  private readonly labels: LaneLabels;
  private readonly message: HTMLElement;
  private readonly lossNote: HTMLElement;
  private readonly coverageOverlay = new CoverageOverlay();
  private changeTrackers: TraceChangeTracker[] = [];
  private positionedLanes: PositionedLane[] = [];
  private inputs: { traces: readonly Trace[]; settings: StatesSettings } | undefined;
  private layoutInputs: unknown[] = [];
  private labelledFromColumn = -1;

  constructor(
    private readonly host: HTMLElement,
    view: View,
    onResize: () => void,
  ) {
    this.plot = new TimePlot(host, view, onResize);
    this.scrollingCanvas = new ScrollingCanvas(this.plot.surface);
    this.labels = new LaneLabels(this.plot.surface);
    this.message = createElement('div', 'plot-message', this.plot.surface);
    this.lossNote = createElement('div', 'plot-note plot-note-loss', this.plot.surface);
  }

  draw(frame: RenderFrame, traces: readonly Trace[], settings: StatesSettings): void {
    const { plot, scrollingCanvas, coverageOverlay, labels } = this;
    const { span, renderStyle } = frame;
    this.updateLanes(traces, settings, frame.shouldUpdateReadouts);
    if (!plot.update(frame, traces)) return;
    const { area } = plot;
    const { widthPx, heightPx } = area;
    if (widthPx < 1 || heightPx < 1) return;

    const isRebased = scrollingCanvas.scrollTo(span, area);
    // Each lane caches its state by column, and only painting updates that cache.
    if (isRebased) scrollingCanvas.invalidate();
    const { first, count, bucketUs } = scrollingCanvas.columns;
    const layoutInputs = [this.lanes, heightPx, count, renderStyle];
    const hasLayoutChanged = layoutInputs.some((input, index) => input !== this.layoutInputs[index]);
    if (hasLayoutChanged) {
      this.layoutInputs = layoutInputs;
      this.positionedLanes = layOutStateLanes(this.lanes.slice(0, MAX_LANES), heightPx, count, renderStyle);
      labels.setLanes(this.positionedLanes, renderStyle);
      scrollingCanvas.invalidate();
    }
    for (const changedSpan of this.changeTrackers.flatMap((tracker) => tracker.takeChangedSpans()))
      scrollingCanvas.invalidate(changedSpan);
    coverageOverlay.update(scrollingCanvas, traces, frame.coverage, hasLayoutChanged || isRebased);
    if (frame.shouldUpdateReadouts) coverageOverlay.updateLossNote(this.lossNote, frame.span);
    const hasPainted = scrollingCanvas.paint(
      (context, x, columns) =>
        context.putImageData(
          paintStateColumns(this.positionedLanes, coverageOverlay, columns, {
            firstColumn: first,
            heightPx,
            renderStyle,
          }),
          x,
          0,
        ),
      getChangeWidthPx(renderStyle) + 1,
    );
    const firstVisibleColumn = Math.round(span.fromUs / bucketUs) - first;
    if (hasPainted || firstVisibleColumn !== this.labelledFromColumn)
      labels.renderStateLabels(this.positionedLanes, firstVisibleColumn, widthPx, renderStyle);
    this.labelledFromColumn = firstVisibleColumn;
    if (!frame.shouldUpdateReadouts && !hasLayoutChanged) return;
    labels.renderValues(this.positionedLanes, frame);
    const hasData = traces.some((trace) => Number.isFinite(getTraceExtremes(trace, span).min));
    setText(this.message, hasData ? '' : describeEmptyPlot(traces, span));
  }

  destroy(): void {
    this.plot.destroy();
  }

  private updateLanes(traces: readonly Trace[], settings: StatesSettings, checksForNewBits: boolean): void {
    const haveInputsChanged = traces !== this.inputs?.traces || settings !== this.inputs.settings;
    if (!haveInputsChanged && !checksForNewBits) return;
    const lanes = createStateLanes(traces, settings);
    if (
      !haveInputsChanged &&
      lanes.length === this.lanes.length &&
      lanes.every(({ bit }, index) => bit === this.lanes[index]!.bit)
    )
      return;
    this.inputs = { traces, settings };
    this.lanes = lanes;
    this.changeTrackers = traces.map((trace) => new TraceChangeTracker(trace));
    const rowCount = lanes.slice(0, MAX_LANES).reduce((sum, lane) => sum + getRowCount(lane), 0);
    this.host.style.minHeight = `${rowCount * MIN_ROW_HEIGHT_REM + AXIS_HEIGHT_REM}rem`;
  }
}
