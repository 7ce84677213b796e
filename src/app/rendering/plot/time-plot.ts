import UPlot from 'uplot';
import { HOUR_US, SECOND_US } from '../../../time/units';
import { numberMarkers } from '../../session/marker-numbers';
import 'uplot/dist/uPlot.min.css';
import { timeToFraction, type View } from '../../session/view';
import { createElement } from '../../ui/dom';
import { formatElapsed, formatNumber, formatTimeOfDay } from '../../ui/format';
import type { RenderFrame, RenderStyle } from '../frame-loop';
import { type Annotation, renderAnnotations } from './annotations';
import { CanvasSnapshot } from './canvas-snapshot';
import { type ClockedTrace, createClockAnnotations } from './clock-steps';
import { bindGestures } from './gestures';
import './plot.css';
import type { PlotArea } from './scrolling-canvas';

/** The axis on one side of the plot. Positions are fractions of the plot's height, measured from its top. */
export interface SideAxis {
  ticks: { fraction: number; label: string }[];
  /** Bars along the axis, in the colours of the traces that use it. */
  colourBars: { from: number; to: number; colour: string }[];
}

export interface SideAxes {
  left: SideAxis;
  right: SideAxis;
}

export const EMPTY_AXIS: SideAxis = { ticks: [], colourBars: [] };

const TIME_STEPS_S = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200,
  21600,
];
const FONT_REM = 0.82;

/**
 * Wraps uPlot's axes, cursor and selection around an area that the caller paints. uPlot receives no samples, and
 * redraws only when an axis changes. A live view is labelled in seconds before now, so scrolling does not change its
 * time axis.
 */
export class TimePlot {
  /** The plot area. Its children are drawn below the cursor. */
  readonly surface: HTMLElement;
  private readonly annotationLayer: HTMLElement;
  private readonly resizeObserver: ResizeObserver;
  private plot: UPlot | undefined;
  private snapshot: CanvasSnapshot | undefined;
  private renderStyle: RenderStyle | undefined;
  private size = { width: 0, height: 0 };
  private sideAxes: SideAxes = { left: EMPTY_AXIS, right: EMPTY_AXIS };
  /** The time at 0 on the x scale, or undefined while 0 is the live edge. */
  private originUs: number | undefined;
  private axisCacheKey = '';
  private cursorPx = -1;

  constructor(
    private readonly host: HTMLElement,
    view: View,
    onResize: () => void,
  ) {
    this.surface = Object.assign(document.createElement('div'), { className: 'plot-surface' });
    this.annotationLayer = createElement('div', 'plot-annotations', this.surface);
    bindGestures(this.surface, view, (from, to) => {
      const { widthPx, heightPx, pixelRatio } = this.area;
      const width = widthPx / pixelRatio;
      this.plot?.setSelect(
        { left: from * width, width: (to - from) * width, top: 0, height: heightPx / pixelRatio },
        false,
      );
    });
    this.resizeObserver = new ResizeObserver(([entry]) => {
      this.size = { width: Math.floor(entry!.contentRect.width), height: Math.floor(entry!.contentRect.height) };
      onResize();
    });
    this.resizeObserver.observe(host);
  }

  /** The plot area in device pixels. It is empty until {@link update} first returns true. */
  get area(): PlotArea {
    const { width = 0, height = 0 } = this.plot?.bbox ?? {};
    return {
      widthPx: Math.max(0, Math.floor(width)),
      heightPx: Math.max(0, Math.floor(height)),
      pixelRatio: this.renderStyle?.pixelRatio ?? 1,
    };
  }

  /**
   * Updates the time axis, the cursor and the annotations. Returns false if the host element is too small to draw in.
   */
  update(frame: RenderFrame, traces: readonly ClockedTrace[]): boolean {
    const { span, endsNow, renderStyle } = frame;
    if (this.size.width < renderStyle.remPx * 9 || this.size.height < renderStyle.remPx * 2.5) return false;
    if (renderStyle !== this.renderStyle) this.createPlot(renderStyle);
    const plot = this.plot!;
    this.originUs = endsNow ? undefined : Math.floor(span.fromUs / HOUR_US) * HOUR_US;
    const [min, max] = [span.fromUs, span.toUs].map((atUs) => (atUs - (this.originUs ?? span.toUs)) / SECOND_US) as [
      number,
      number,
    ];
    const cacheKey = [this.size.width, this.size.height, min, max, this.originUs].join();
    if (cacheKey !== this.axisCacheKey) {
      this.axisCacheKey = cacheKey;
      this.cursorPx = -1;
      plot.batch(() => {
        if (plot.width !== this.size.width || plot.height !== this.size.height) plot.setSize(this.size);
        plot.setScale('x', { min, max });
      });
    }
    this.updateCursorAndAnnotations(frame, traces);
    return true;
  }

  updateCursorAndAnnotations(
    { span, cursorUs, referenceUs, markers, highlight }: RenderFrame,
    traces: readonly ClockedTrace[],
  ): void {
    const widthPx = this.area.widthPx / this.area.pixelRatio;
    const cursorFraction = cursorUs === undefined ? -1 : timeToFraction(span, cursorUs);
    const cursorPx =
      cursorFraction < 0 || cursorFraction > 1
        ? -10
        : Math.min(Math.round(cursorFraction * widthPx), Math.floor(widthPx) - 1);
    if (cursorPx !== this.cursorPx) this.plot?.setCursor({ left: cursorPx, top: 0 }, false);
    this.cursorPx = cursorPx;

    const annotations: Annotation[] = [
      ...(highlight
        ? [{ kind: 'event' as const, atUs: highlight.fromUs, toUs: highlight.toUs, label: highlight.label }]
        : []),
      ...(referenceUs === undefined ? [] : [{ kind: 'reference' as const, atUs: referenceUs, label: 'R' }]),
      ...numberMarkers(markers).map(({ atUs, note, number }) => ({
        kind: 'marker' as const,
        atUs,
        label: note || `M${number}`,
      })),
      ...createClockAnnotations(traces, span),
    ];
    renderAnnotations(this.annotationLayer, annotations, span, widthPx);
  }

  /** Long labels widen an axis, so this may change the area's width. */
  setSideAxes(sideAxes: SideAxes): void {
    this.sideAxes = sideAxes;
    this.plot?.batch(() => this.plot!.redraw(false, true));
  }

  destroy(): void {
    this.resizeObserver.disconnect();
    this.snapshot?.release();
    this.plot?.destroy();
  }

  private formatTimeLabels(splitsS: number[], stepS: number): string[] {
    const decimals = Math.max(0, -Math.floor(Math.log10(stepS)));
    return splitsS.map((seconds) => {
      if (this.originUs !== undefined)
        return formatTimeOfDay(this.originUs + Math.round(seconds * SECOND_US), decimals);
      if (seconds === 0) return 'now';
      return splitsS[0]! < -120 ? formatElapsed(seconds * SECOND_US, 0) : `${formatNumber(seconds, decimals)} s`;
    });
  }

  private drawColourBars({ ctx, bbox }: UPlot, { remPx, pixelRatio }: RenderStyle): void {
    const widthPx = Math.round(remPx * pixelRatio * 0.16);
    // uPlot caches the last fill style that it set, so without a restore it would draw labels in a bar's colour.
    ctx.save();
    for (const [side, x] of [
      ['left', bbox.left - 2 * widthPx],
      ['right', bbox.left + bbox.width + widthPx],
    ] as const) {
      for (const { from, to, colour } of this.sideAxes[side].colourBars) {
        ctx.fillStyle = colour;
        ctx.fillRect(
          Math.round(x),
          Math.round(bbox.top + from * bbox.height),
          widthPx,
          Math.round((to - from) * bbox.height),
        );
      }
    }
    ctx.restore();
  }

  private createPlot(renderStyle: RenderStyle): void {
    const { palette, remPx } = renderStyle;
    const fontPx = Math.round(remPx * FONT_REM);
    const commonAxisOptions = {
      stroke: palette.muted,
      font: `${fontPx}px "Inter Variable", sans-serif`,
      grid: { show: false },
    };
    const createSideAxis = (side: keyof SideAxes): UPlot.Axis => ({
      ...commonAxisOptions,
      scale: 'y',
      side: side === 'left' ? 3 : 1,
      ticks: { show: false },
      gap: Math.round(remPx * 0.55),
      space: 1,
      splits: () => this.sideAxes[side].ticks.map(({ fraction }) => 1 - fraction),
      values: () => this.sideAxes[side].ticks.map(({ label }) => label),
      // An empty axis keeps its width, so that the time axes of stacked charts are aligned.
      size: () =>
        Math.round(
          remPx * 0.8 + fontPx * 0.62 * Math.max(5, ...this.sideAxes[side].ticks.map(({ label }) => label.length)),
        ),
    });
    const ignoreEvent = () => null;
    this.snapshot?.release();
    this.plot?.destroy();
    this.renderStyle = renderStyle;
    this.axisCacheKey = '';
    this.plot = new UPlot(
      {
        ...this.size,
        padding: [Math.round(fontPx / 2), 0, 0, 0],
        legend: { show: false },
        cursor: {
          y: false,
          points: { show: false },
          bind: {
            mousedown: ignoreEvent,
            mouseup: ignoreEvent,
            click: ignoreEvent,
            dblclick: ignoreEvent,
            mousemove: ignoreEvent,
            mouseleave: ignoreEvent,
            mouseenter: ignoreEvent,
          },
        },
        scales: { x: { time: false, auto: false, min: -1, max: 0 }, y: { auto: false, range: [0, 1] } },
        series: [{}, { scale: 'y' }],
        axes: [
          {
            ...commonAxisOptions,
            size: Math.round(fontPx * 1.75),
            gap: Math.round(fontPx * 0.2),
            ticks: { stroke: palette.line, width: 1, size: Math.round(fontPx * 0.3) },
            space: () => fontPx * (this.originUs === undefined ? 5.5 : 8),
            incrs: TIME_STEPS_S,
            values: (_plot, splitsS, _axis, _space, stepS) => this.formatTimeLabels(splitsS, stepS),
          },
          createSideAxis('left'),
          createSideAxis('right'),
        ],
        hooks: { draw: [(plot) => this.drawColourBars(plot, renderStyle), () => this.snapshot?.handleDraw()] },
      },
      [[], []],
      this.host,
    );
    this.plot.over.prepend(this.surface);
    this.snapshot = new CanvasSnapshot(this.plot.ctx.canvas);
  }
}
