/** The axes of a plot that has values, not time, along both. */

import type { ValueRange } from '../../../series/extremes';
import type { DisplayUnit } from '../../workspace/display-units';
import { computeDisplayTicks, type ValueTick } from '../plot/scale';
import { type CanvasSurface, formatFont } from './canvas-host';

export interface PlotAxis {
  range: ValueRange;
  isFixed: boolean;
  ticks: ValueTick[];
  /** Empty if the canvas is too small for titles. */
  title: string;
  /** The start of the plot area along this axis, from the canvas's left or top edge. */
  startPx: number;
  lengthPx: number;
}

export type PlotAxes = Record<'x' | 'y', PlotAxis>;
type AxisRequest = Pick<PlotAxis, 'range' | 'title'> & { isFixed?: boolean; displayUnit?: DisplayUnit };

const FONT_REM = 0.82;
/** A canvas with a side shorter than this has no axis titles, and closer ticks. */
const COMPACT_SIZE_REM = 9;
const MIN_X_TICK_SPACING_REM = 3;
export const getRangeLength = ({ min, max }: ValueRange) => max - min;

export function formatAxisTitle({ label, unit }: { label: string; unit: string }): string {
  return unit ? `${label} (${unit})` : label;
}

/** Fits the plot area to `surface`. With `isEqual`, both axes have the same scale. Each range must be drawable. */
export function fitAxes(surface: CanvasSurface, requested: Record<'x' | 'y', AxisRequest>, isEqual = false): PlotAxes {
  const [x, y] = [requested.x.range, requested.y.range];
  const { remPx } = surface;
  const fontPx = remPx * FONT_REM;
  const isCompact = Math.min(surface.widthPx, surface.heightPx) < COMPACT_SIZE_REM * remPx;
  const tickSpacingPx = remPx * (isCompact ? 1.3 : 3);
  const maxLabelLength = Math.max(
    ...computeDisplayTicks(requested.y.displayUnit, y, surface.heightPx / tickSpacingPx).map(
      ({ label }) => label.length,
    ),
    2,
  );
  const margin = {
    left: fontPx * ((isCompact ? 0.8 : 2.4) + 0.62 * maxLabelLength),
    right: remPx * (isCompact ? 0.5 : 1.1),
    top: fontPx * 0.7,
    bottom: fontPx * (isCompact ? 1.7 : 3.2),
  };
  const availablePx = {
    x: surface.widthPx - margin.left - margin.right,
    y: surface.heightPx - margin.top - margin.bottom,
  };
  const pxPerUnit = Math.min(availablePx.x / getRangeLength(x), availablePx.y / getRangeLength(y));
  const createAxis = (axis: 'x' | 'y', marginPx: number): PlotAxis => {
    const { range, title, isFixed = false, displayUnit } = requested[axis];
    const lengthPx = Math.max(1, Math.floor(isEqual ? getRangeLength(range) * pxPerUnit : availablePx[axis]));
    return {
      range,
      isFixed,
      ticks: computeDisplayTicks(
        displayUnit,
        range,
        lengthPx / (axis === 'x' && !isEqual ? Math.max(tickSpacingPx, remPx * MIN_X_TICK_SPACING_REM) : tickSpacingPx),
      ),
      title: isCompact ? '' : title,
      startPx: Math.round(marginPx + Math.max(0, availablePx[axis] - lengthPx) / 2),
      lengthPx,
    };
  };
  return { x: createAxis('x', margin.left), y: createAxis('y', margin.top) };
}

/** Returns the position of `value` along an axis, in pixels from the plot area's left or bottom edge. */
export function getAxisOffsetPx({ range, lengthPx }: PlotAxis, value: number): number {
  return ((value - range.min) / getRangeLength(range)) * (lengthPx - 1);
}

export function toCanvasPoint({ x, y }: PlotAxes, xValue: number, yValue: number): { x: number; y: number } {
  return { x: x.startPx + getAxisOffsetPx(x, xValue), y: y.startPx + y.lengthPx - 1 - getAxisOffsetPx(y, yValue) };
}

/** Paints the tick labels and the axis titles, which lie outside the plot area. */
export function paintAxisLabels({ context, remPx, renderStyle, widthPx }: CanvasSurface, axes: PlotAxes): void {
  const { x, y } = axes;
  const fontPx = remPx * FONT_REM;
  const bottomPx = y.startPx + y.lengthPx;
  Object.assign(context, {
    font: formatFont(fontPx),
    fillStyle: renderStyle.palette.muted,
    textAlign: 'right',
    textBaseline: 'middle',
  });
  for (const { value, label } of y.ticks)
    context.fillText(label, x.startPx - fontPx / 2, toCanvasPoint(axes, 0, value).y);
  context.textAlign = 'center';
  let nextFreePx = 0;
  for (const { value, label } of x.ticks) {
    const halfWidthPx = context.measureText(label).width / 2;
    const middlePx = Math.min(toCanvasPoint(axes, value, 0).x, widthPx - halfWidthPx - 1);
    if (middlePx - halfWidthPx < nextFreePx) continue;
    context.fillText(label, middlePx, bottomPx + fontPx);
    nextFreePx = middlePx + halfWidthPx + fontPx / 2;
  }
  context.fillText(x.title, x.startPx + x.lengthPx / 2, bottomPx + fontPx * 2.3, widthPx * 0.8);
  const maxLabelWidthPx = Math.max(0, ...y.ticks.map(({ label }) => context.measureText(label).width));
  context.save();
  context.translate(Math.max(fontPx * 0.7, x.startPx - maxLabelWidthPx - fontPx * 1.5), y.startPx + y.lengthPx / 2);
  context.rotate(-Math.PI / 2);
  context.fillText(y.title, 0, 0, 2 * y.startPx + y.lengthPx);
  context.restore();
}
