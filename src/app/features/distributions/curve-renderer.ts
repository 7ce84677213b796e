import type { ValueRange } from '../../../series/extremes';
import {
  type CanvasHost,
  type CanvasSurface,
  clearSurface,
  formatFont,
  positionOverCanvas,
} from '../../rendering/canvas/canvas-host';
import { getLineDash } from '../../rendering/canvas/line-dash';
import { fitAxes, type PlotAxes, paintAxisLabels, toCanvasPoint } from '../../rendering/canvas/xy-axes';
import { toDrawableRange } from '../../rendering/plot/scale';
import { getTraceColour, type Trace } from '../../rendering/traces/traces';
import { createElement, setText } from '../../ui/dom';

const FILL_OPACITY = 0.25;
/** Leaves room for the label above the highest point. */
const HEADROOM_FACTOR = 1.15;

export interface Curve {
  trace: Trace;
  /** In order of `x`. Empty if the trace has no result. */
  points: { x: number; y: number }[];
  labels: { x: number; y: number; text: string }[];
  /** Shown after the trace's value in the legend. */
  note: string;
}

export interface CurvePlot {
  xRange: ValueRange;
  xTitle: string;
  yTitle: string;
  curves: Curve[];
}

/** Draws filled curves above a y axis that starts at zero. */
export class CurveRenderer {
  private readonly message: HTMLElement;
  private readonly cursorLine: HTMLElement;
  private scene: { surface: CanvasSurface; axes: PlotAxes } | undefined;

  constructor(readonly canvasHost: CanvasHost) {
    this.cursorLine = createElement('div', 'curve-cursor', canvasHost.element);
    this.message = createElement('div', 'plot-message', canvasHost.element);
  }

  /** `emptyMessage` replaces the plot if no curve has points. */
  draw(surface: CanvasSurface, { xRange, xTitle, yTitle, curves }: CurvePlot, emptyMessage: string): void {
    const points = curves.flatMap((curve) => [...curve.points, ...curve.labels]);
    setText(this.message, points.length > 0 ? '' : emptyMessage);
    clearSurface(surface);
    this.scene = undefined;
    if (points.length === 0) return;
    const maxY = points.reduce((max, { y }) => Math.max(max, y), 0);
    const axes = fitAxes(surface, {
      x: { range: toDrawableRange(xRange), title: xTitle },
      y: { range: toDrawableRange({ min: 0, max: maxY > 1e-300 ? maxY * HEADROOM_FACTOR : 1 }), title: yTitle },
    });
    this.scene = { surface, axes };
    paintAxisLabels(surface, axes);
    this.paintGrid();
    for (const curve of curves.toReversed()) if (curve.points.length > 0) this.paintCurve(curve, curves.length);
    this.paintLabels(curves);
  }

  /** Marks `x` with a vertical line, or hides the line if `x` is NaN or outside the plot. */
  moveCursor(x: number): void {
    const { surface, axes } = this.scene ?? {};
    const isInside = axes && x >= axes.x.range.min && x <= axes.x.range.max;
    if (!surface || !isInside) this.cursorLine.hidden = true;
    else {
      this.cursorLine.style.height = `${axes.y.lengthPx / surface.renderStyle.pixelRatio}px`;
      positionOverCanvas(this.cursorLine, toCanvasPoint(axes, x, axes.y.range.max), surface);
    }
  }

  private paintGrid(): void {
    const { surface, axes } = this.scene!;
    const { context, renderStyle } = surface;
    const { x, y } = axes;
    context.fillStyle = renderStyle.palette.grid;
    for (const { value } of x.ticks)
      context.fillRect(Math.round(toCanvasPoint(axes, value, 0).x), y.startPx, 1, y.lengthPx);
    for (const { value } of y.ticks)
      context.fillRect(x.startPx, Math.round(toCanvasPoint(axes, 0, value).y), x.lengthPx, 1);
  }

  private paintCurve({ trace, points }: Curve, curveCount: number): void {
    const { surface, axes } = this.scene!;
    const { context, renderStyle, remPx } = surface;
    const path = new Path2D();
    for (const { x, y } of [{ ...points[0]!, y: 0 }, ...points, { ...points.at(-1)!, y: 0 }]) {
      const point = toCanvasPoint(axes, x, y);
      path.lineTo(point.x, point.y);
    }
    const colour = getTraceColour(trace, renderStyle.palette);
    context.save();
    Object.assign(context, { fillStyle: colour, strokeStyle: colour, lineWidth: remPx / 9, lineJoin: 'round' });
    context.setLineDash(getLineDash(trace, remPx));
    context.stroke(path);
    context.globalAlpha = FILL_OPACITY / curveCount;
    context.fill(path);
    context.restore();
  }

  /** A label that would overlap an earlier one is omitted. */
  private paintLabels(curves: readonly Curve[]): void {
    const { surface, axes } = this.scene!;
    const { context, renderStyle, remPx } = surface;
    Object.assign(context, {
      font: formatFont(0.82 * remPx, 600),
      textAlign: 'left',
      textBaseline: 'bottom',
      fillStyle: renderStyle.palette.text,
    });
    const painted: { x: number; y: number; widthPx: number }[] = [];
    for (const { x, y, text } of curves.flatMap(({ labels }) => labels)) {
      const point = toCanvasPoint(axes, x, y);
      const widthPx = context.measureText(text).width;
      const left = Math.max(axes.x.startPx, Math.min(point.x - widthPx / 2, surface.widthPx - widthPx));
      context.fillRect(point.x - remPx / 8, point.y - remPx / 8, remPx / 4, remPx / 4);
      if (
        painted.some(
          (other) => Math.abs(other.y - point.y) < remPx && left < other.x + other.widthPx && other.x < left + widthPx,
        )
      )
        continue;
      painted.push({ x: left, y: point.y, widthPx });
      context.fillText(text, left, point.y - remPx / 5);
    }
  }
}
