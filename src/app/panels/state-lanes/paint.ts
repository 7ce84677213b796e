import type { BucketRange } from '../../../series/buckets';
import type { RenderStyle } from '../../rendering/frame-loop';
import { type CoverageOverlay, getCoverageLaneHeightPx } from '../../rendering/plot/coverage-overlay';
import { Raster, toPixel } from '../../rendering/plot/raster';
import { getTraceColour } from '../../rendering/traces/traces';
import { mixColours, type Palette } from '../../ui/theme';
import { computeLaneColumns, findValueIntervals, type ValueInterval } from './columns';
import type { StateLane } from './lanes';

/** A lane with its pixel rows. Its name starts at `topPx`, and its band extends from `bandTopPx` to `bottomPx`. */
export interface PositionedLane extends StateLane {
  topPx: number;
  bandTopPx: number;
  bottomPx: number;
  /** The state in each column of the scrolling canvas, as last painted. Used to position the state labels. */
  states: Float64Array;
}

/** A state lane takes two rows, with its name above its band. A bit lane takes one, with its name on its band. */
export const getRowCount = ({ bit }: StateLane) => (bit === undefined ? 2 : 1);
export const MIN_ROW_HEIGHT_REM = 1.15;
const MAX_ROW_HEIGHT_REM = 2.2;

/** No warm colours, which would look like an alarm. */
const STATE_COLOURS = ['blue', 'green', 'indigo', 'lime', 'cyan', 'silver', 'teal'] as const;

const raster = new Raster();

export function layOutStateLanes(
  lanes: readonly StateLane[],
  heightPx: number,
  columnCount: number,
  renderStyle: RenderStyle,
): PositionedLane[] {
  const remPx = renderStyle.remPx * renderStyle.pixelRatio;
  const rowCount = lanes.reduce((sum, lane) => sum + getRowCount(lane), 0);
  const rowPx = Math.min((heightPx - getCoverageLaneHeightPx(renderStyle)) / rowCount, MAX_ROW_HEIGHT_REM * remPx);
  let row = 0;
  return lanes.map((lane) => {
    const topPx = Math.round(row * rowPx);
    row += getRowCount(lane);
    const bandTopPx = topPx + Math.round(lane.bit === undefined ? Math.min(rowPx * 0.95, 1.4 * remPx) : rowPx * 0.1);
    const states = new Float64Array(lane.bit === undefined ? columnCount : 0).fill(Number.NaN);
    return { ...lane, topPx, bandTopPx, bottomPx: Math.round((row - 0.08) * rowPx), states };
  });
}

/** Returns the number of columns by which a change is extended so that it stays visible. */
export function getChangeWidthPx({ remPx, pixelRatio }: RenderStyle): number {
  return Math.max(1, Math.round(remPx * pixelRatio * 0.1));
}

/**
 * Zero usually means "off" or "no fault", so it is grey. Other values cycle through `STATE_COLOURS`, identically in
 * every lane.
 */
function createStatePixelLookup(palette: Palette): (value: number) => number {
  const pixels = STATE_COLOURS.map((colour) => toPixel(mixColours(palette.panel, palette[colour], 0.3)));
  const zeroPixel = toPixel(mixColours(palette.panel, palette.stale, 0.22));
  return (value) => (value === 0 ? zeroPixel : pixels[Math.abs(Math.ceil(value) - 1) % pixels.length]!);
}

/**
 * Paints a range of the lanes' pixel columns. `firstColumn` is the scrolling canvas's first column. The result is valid
 * until the next call.
 */
export function paintStateColumns(
  lanes: readonly PositionedLane[],
  coverageOverlay: CoverageOverlay,
  columns: BucketRange,
  { firstColumn, heightPx, renderStyle }: { firstColumn: number; heightPx: number; renderStyle: RenderStyle },
): ImageData {
  const { palette } = renderStyle;
  raster.reset(columns.count, heightPx, toPixel(palette.panel));
  coverageOverlay.paint(raster, columns, renderStyle);
  const changeWidthPx = getChangeWidthPx(renderStyle);
  const paddedColumns = { ...columns, first: columns.first - changeWidthPx, count: columns.count + changeWidthPx };
  const getStatePixel = createStatePixelLookup(palette);
  let intervals: ValueInterval[] = [];
  for (const [index, { trace, bit, bandTopPx, bottomPx, states }] of lanes.entries()) {
    if (trace !== lanes[index - 1]?.trace) intervals = findValueIntervals(trace, paddedColumns);
    const { values, changes } = computeLaneColumns(intervals, bit, paddedColumns.count, changeWidthPx);
    const colour = bit === undefined ? palette.muted : getTraceColour({ ...trace, shadeIndex: 0 }, palette);
    const [linePixel, fillPixel] = [toPixel(colour), toPixel(mixColours(palette.panel, colour, 0.4))];
    if (bit === undefined) states.set(values.subarray(changeWidthPx), columns.first - firstColumn);
    for (let x = 0; x < columns.count; x++) {
      const value = values[x + changeWidthPx]!;
      if (changes[x + changeWidthPx]) raster.fillColumn(x, bandTopPx, bottomPx, linePixel);
      else if (Number.isNaN(value)) continue;
      else if (bit === undefined) raster.fillColumn(x, bandTopPx, bottomPx, getStatePixel(value));
      else if (value === 0) raster.fillColumn(x, bottomPx - changeWidthPx, bottomPx, linePixel, 0.6);
      else {
        raster.fillColumn(x, bandTopPx, bottomPx, fillPixel);
        raster.fillColumn(x, bandTopPx, bandTopPx + changeWidthPx, linePixel);
      }
    }
  }
  return raster.toImageData();
}
