import { isEnumeration } from '../../../protocol/named-values';
import { type BucketRange, MinMaxBuckets } from '../../../series/buckets';
import type { RenderStyle } from '../frame-loop';
import type { CoverageOverlay } from '../plot/coverage-overlay';
import { getOverhangPx, Raster, toPixel, valueToRow } from '../plot/raster';
import { getDashPattern, getTraceColour, type Trace } from '../traces/traces';
import type { StripLane } from './layout-lanes';

/** Charts are painted one at a time, so they all share this scratch memory. */
const raster = new Raster();
const buckets = new MinMaxBuckets();

export function getLineWidthPx({ remPx, pixelRatio }: RenderStyle): number {
  return remPx * pixelRatio * 0.12;
}

export function isStepped({ series, style }: Trace): boolean {
  return series.isDiscrete || isEnumeration(style) || style.bits !== undefined;
}

function paintLimits(lane: StripLane, { first, count }: BucketRange, renderStyle: RenderStyle): void {
  const dashPx = Math.round(renderStyle.remPx * renderStyle.pixelRatio * 0.4);
  const halfWidthPx = getLineWidthPx(renderStyle) / 3;
  for (const { value, severity } of lane.limits) {
    if (value < lane.range.min || value > lane.range.max) continue;
    const row = Math.floor(valueToRow(lane, value)) + 0.5;
    const pixel = toPixel(renderStyle.palette[severity]);
    for (let x = 0; x < count; x++) {
      if (Math.floor((first + x) / dashPx) % (severity === 'alarm' ? 3 : 2) !== 0)
        raster.fillColumn(x, row - halfWidthPx, row + halfWidthPx, pixel);
    }
  }
}

/** Dashes are positioned by absolute column, so they scroll with the trace. */
function createDashPredicate(trace: Trace, { first }: BucketRange, renderStyle: RenderStyle) {
  const pattern = getDashPattern(trace);
  if (pattern.length === 1) return undefined;
  const stepPx = Math.max(2, Math.round(getLineWidthPx(renderStyle) * 1.6));
  return (x: number) => !pattern.at(Math.floor((first + x) / stepPx) % pattern.length);
}

/** Paints a row of arrowheads along the lane's edge in the columns in which `buckets` are beyond its range. */
function paintRangeMarks(lane: StripLane, { first, count }: BucketRange, pixel: number, widthPx: number): void {
  const overhangPx = getOverhangPx({ widthPx });
  const heightPx = Math.round(widthPx * 4);
  for (let x = 0; x < count; x++) {
    let isAbove = false;
    let isBelow = false;
    // The neighbouring buckets count too, so that the mark of a single sample is wide enough to see.
    for (let index = x; index <= x + 2 * overhangPx; index++) {
      isAbove ||= buckets.max[index]! > lane.range.max;
      isBelow ||= buckets.min[index]! < lane.range.min;
    }
    if (!isAbove && !isBelow) continue;
    const lengthPx = widthPx + Math.abs((Math.abs(first + x) % (2 * heightPx)) - heightPx);
    if (isAbove) raster.fillColumn(x, lane.topPx + heightPx - lengthPx, lane.topPx + heightPx, pixel);
    if (isBelow) raster.fillColumn(x, lane.bottomPx - heightPx, lane.bottomPx - heightPx + lengthPx, pixel);
  }
}

/** Paints a range of a strip chart's pixel columns. The result is valid until the next call. */
export function paintStripColumns(
  lanes: readonly StripLane[],
  coverageOverlay: CoverageOverlay,
  columns: BucketRange,
  heightPx: number,
  renderStyle: RenderStyle,
): ImageData {
  const { palette, pixelRatio } = renderStyle;
  raster.reset(columns.count, heightPx, toPixel(palette.panel));
  coverageOverlay.paint(raster, columns, renderStyle);
  for (const row of lanes.flatMap(({ gridRowsPx }) => gridRowsPx))
    raster.fillRows(row, Math.round(pixelRatio), toPixel(palette.grid));

  const widthPx = getLineWidthPx(renderStyle);
  const overhangPx = getOverhangPx({ widthPx });
  const paddedColumns = { ...columns, first: columns.first - overhangPx, count: columns.count + 2 * overhangPx };
  // The first trace is painted last, so that it lies on top.
  for (const lane of lanes.toReversed()) {
    paintLimits(lane, columns, renderStyle);
    for (const trace of lane.traces.toReversed()) {
      buckets.fill(
        trace.series,
        trace.vehicle.clock.offsetUs,
        paddedColumns,
        isStepped(trace),
        trace.vehicle.overlayShiftUs,
      );
      const pixel = toPixel(getTraceColour(trace, palette));
      raster.drawLine(buckets, lane, {
        pixel,
        widthPx,
        isBetweenDashes: createDashPredicate(trace, columns, renderStyle),
      });
      if (lane.isFixed) paintRangeMarks(lane, columns, pixel, widthPx);
    }
  }
  return raster.toImageData();
}
