import type { ValueRange } from '../../../series/extremes';
import type { Span } from '../../../time/span';
import type { CanvasSurface } from '../../rendering/canvas/canvas-host';
import { fitAxes, formatAxisTitle, getRangeLength, type PlotAxes } from '../../rendering/canvas/xy-axes';
import { AutoRange, toDrawableRange } from '../../rendering/plot/scale';
import { getTraceExtremes, mergeValueRanges } from '../../rendering/plot/trace-extremes';
import { getTraceSpan } from '../../rendering/traces/lap-traces';
import { hasSameConversion } from '../../workspace/display-units';
import type { ScatterSeries } from './scatter-series';
import type { ScatterSettings } from './settings';

export interface ScatterAxes extends PlotAxes {
  /** Whether to draw rings: true if both axes have equal scales and are centred on zero, as in a g-g diagram. */
  hasRings: boolean;
}

/**
 * Returns two ranges of equal length. They are identical if `x` and `y` overlap, and centred on zero if both cross it.
 */
function equalizeRanges(x: ValueRange, y: ValueRange): [ValueRange, ValueRange] {
  const merged = mergeValueRanges([x, y]);
  if (Math.max(x.min, y.min) < 0 && Math.min(x.max, y.max) > 0) {
    const max = Math.max(-merged.min, merged.max);
    const centred = { min: -max, max };
    return [centred, centred];
  }
  if (x.min < y.max && y.min < x.max) return [merged, merged];
  const length = Math.max(getRangeLength(x), getRangeLength(y));
  const widenRange = (range: ValueRange) => {
    const padding = (length - getRangeLength(range)) / 2;
    return toDrawableRange({ min: range.min - padding, max: range.max + padding });
  };
  return [widenRange(x), widenRange(y)];
}

/** Maintains an XY plot's two automatic ranges, and fits the plot area to the canvas. */
export class AxesFitter {
  private autoRanges = { key: '', x: new AutoRange(), y: new AutoRange() };

  fit(
    surface: CanvasSurface,
    seriesList: readonly ScatterSeries[],
    settings: ScatterSettings,
    span: Span,
    shrinksImmediately: boolean,
  ): ScatterAxes {
    const firstSeries = seriesList[0]!;
    const key = firstSeries.x.key + firstSeries.y.key;
    if (key !== this.autoRanges.key) this.autoRanges = { key, x: new AutoRange(), y: new AutoRange() };
    const fixedRanges = {
      x: settings.xRange ?? firstSeries.x.style.range,
      y: settings.yRange ?? firstSeries.y.style.range,
    };
    let [x, y] = (['x', 'y'] as const).map((axis) => {
      const extremes = mergeValueRanges(
        seriesList.map((series) => getTraceExtremes(series[axis], getTraceSpan(series[axis], span))),
      );
      this.autoRanges[axis].update(extremes, performance.now(), shrinksImmediately);
      return toDrawableRange(fixedRanges[axis] ?? this.autoRanges[axis].range);
    }) as [ValueRange, ValueRange];

    // Signals with no unit are assumed to share one if their ranges have similar lengths.
    const { unit } = firstSeries.x.style;
    const haveSimilarLengths = Math.abs(Math.log(getRangeLength(x) / getRangeLength(y))) < Math.log(3);
    const isEqual =
      settings.axes === 'auto'
        ? unit === firstSeries.y.style.unit &&
          hasSameConversion(firstSeries.x.style, firstSeries.y.style) &&
          (unit !== '' || haveSimilarLengths)
        : settings.axes === 'equal';
    if (isEqual && !fixedRanges.x && !fixedRanges.y) [x, y] = equalizeRanges(x, y);

    const hasRings = isEqual && x.min === -x.max && y.min === -y.max;
    const requestAxis = (axis: 'x' | 'y', range: ValueRange) => ({
      range,
      title: formatAxisTitle(firstSeries[axis].style),
      displayUnit: firstSeries[axis].style,
      isFixed: fixedRanges[axis] !== undefined,
    });
    return { ...fitAxes(surface, { x: requestAxis('x', x), y: requestAxis('y', y) }, isEqual), hasRings };
  }
}
