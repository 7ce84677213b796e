import type { RenderStyle } from '../frame-loop';
import { getCoverageLaneHeightPx } from '../plot/coverage-overlay';
import type { VerticalScale } from '../plot/raster';
import { valueToRow } from '../plot/raster';
import { computeDisplayTicks } from '../plot/scale';
import { EMPTY_AXIS, type SideAxes, type SideAxis } from '../plot/time-plot';
import { getStateName } from '../traces/reading';
import { getTraceColour } from '../traces/traces';
import type { StripScale } from './scales';
import type { ChartOptions } from './settings';

export interface StripLane extends VerticalScale, StripScale {
  /**
   * The side of the lane's axis. In an overlaid chart only the first two scales have one; the legend shows the others'
   * ranges.
   */
  side: keyof SideAxes | undefined;
  /** The pixel rows of the lane's grid lines. */
  gridRowsPx: number[];
}

export interface StripLayout {
  lanes: StripLane[];
  sideAxes: SideAxes;
}

const MIN_LANE_HEIGHT_REM = 2.8;
const LEGEND_ROW_REM = 1.7;
const TRACES_PER_LEGEND_ROW = 4;
const MAX_LEGEND_ROWS = 4;
const TICK_SPACING_REM = 2.1;
const MAX_COLOUR_BARS = 8;
const MAX_STATE_LABEL_LENGTH = 5;

function createSideAxis(
  lane: VerticalScale & StripScale,
  heightPx: number,
  { palette, remPx, pixelRatio }: RenderStyle,
): SideAxis {
  const { traces, topPx, bottomPx, range } = lane;
  const usesIntegerTicks = range.max - range.min >= 1 && traces.every(({ series }) => series.isDiscrete);
  const ticks = computeDisplayTicks(
    traces[0]!.style,
    range,
    (bottomPx - topPx) / (remPx * pixelRatio * TICK_SPACING_REM),
    usesIntegerTicks ? 1 : 0,
  );
  const colourBarTraces = traces.slice(0, MAX_COLOUR_BARS);
  const getBarEdge = (index: number) => (topPx + ((bottomPx - topPx) * index) / colourBarTraces.length) / heightPx;
  return {
    ticks: ticks.map(({ value, label }) => {
      const name = getStateName(traces[0]!.style, value);
      return {
        fraction: valueToRow(lane, value) / heightPx,
        label: name && name.length <= MAX_STATE_LABEL_LENGTH ? name : label,
      };
    }),
    colourBars: colourBarTraces.map((trace, index) => ({
      from: getBarEdge(index),
      to: getBarEdge(index + 1),
      colour: getTraceColour(trace, palette),
    })),
  };
}

/** Assigns each scale its pixel rows and its axis. */
export function layOutStripLanes(
  scales: readonly StripScale[],
  { arrangement }: ChartOptions,
  heightPx: number,
  legendPx: number,
  renderStyle: RenderStyle,
): StripLayout {
  const remPx = renderStyle.remPx * renderStyle.pixelRatio;
  const usablePx = heightPx - getCoverageLaneHeightPx(renderStyle);
  // An overlaid chart's legend has longer entries. With the legend's actual height, such a chart could never stack again.
  const legendRowCount = Math.ceil(scales.flatMap(({ traces }) => traces).length / TRACES_PER_LEGEND_ROW);
  const stackablePx = usablePx + legendPx - Math.min(legendRowCount, MAX_LEGEND_ROWS) * LEGEND_ROW_REM * remPx;
  const isStacked =
    arrangement === 'stacked' ||
    (arrangement === 'auto' && scales.length > 2 && stackablePx / scales.length >= MIN_LANE_HEIGHT_REM * remPx);
  const slotPx = usablePx / (isStacked ? scales.length : 1);
  const insetPx = Math.min(slotPx / 5, remPx * (isStacked ? 0.5 : 0.25));
  const sideAxes: SideAxes = { left: EMPTY_AXIS, right: EMPTY_AXIS };
  const lanes = scales.map((scale, index): StripLane => {
    const slotTopPx = isStacked ? index * slotPx : 0;
    const verticalScale = { ...scale, topPx: slotTopPx + insetPx, bottomPx: slotTopPx + slotPx - insetPx };
    const side = isStacked ? 'left' : (['left', 'right'] as const)[index];
    if (!side || slotPx < remPx) return { ...verticalScale, side: undefined, gridRowsPx: [] };
    const { ticks, colourBars } = createSideAxis(verticalScale, heightPx, renderStyle);
    sideAxes[side] = {
      ticks: [...sideAxes[side].ticks, ...ticks],
      colourBars: [...sideAxes[side].colourBars, ...(scales.length > 1 ? colourBars : [])],
    };
    return {
      ...verticalScale,
      side,
      gridRowsPx: side === 'left' ? ticks.map(({ fraction }) => Math.floor(fraction * heightPx)) : [],
    };
  });
  return { lanes, sideAxes };
}
