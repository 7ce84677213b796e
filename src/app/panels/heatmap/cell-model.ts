import { type ColourScale, getAreaColourScale, getScaleColour } from '../../rendering/canvas/colour-scale';
import type { RenderFrame } from '../../rendering/frame-loop';
import { AutoRange, toDrawableRange } from '../../rendering/plot/scale';
import {
  findExceededLimit,
  formatExceededLimit,
  getSignalLimits,
  type ValueLimit,
} from '../../rendering/settings/limits';
import {
  formatAge,
  formatReading,
  formatValue,
  getDecimals,
  readFrameValue,
  type SignalReading,
} from '../../rendering/traces/reading';
import type { Trace } from '../../rendering/traces/traces';
import { getSignalNames } from '../../rendering/traces/vehicles';
import { formatNumber } from '../../ui/format';
import type { Palette } from '../../ui/theme';
import { hasSameConversion, toDisplayDifference } from '../../workspace/display-units';
import { arrangeCells, type HeatmapCell } from './cells';
import type { CellStyle } from './renderer';
import type { HeatmapSettings } from './settings';
import { isValidReading, summarizeReadings } from './summary';

const MISSING_READING: SignalReading = { state: 'missing', value: Number.NaN, ageUs: Number.NaN };

/** Reads one vehicle's cells, and computes their colours and the panel's text. */
export class HeatmapModel {
  readonly cells: (HeatmapCell & { trace: Trace | undefined; limits: ValueLimit[] })[];
  private readonly autoRange = new AutoRange();
  private colourScaleCache: { palette: Palette; colourScale: ColourScale } | undefined;

  constructor(
    private readonly traces: readonly Trace[],
    private readonly settings: HeatmapSettings,
  ) {
    const tracesByName = new Map(traces.map((trace) => [trace.name, trace]));
    this.cells = arrangeCells(getSignalNames(traces), settings.cells).map((cell) => ({
      ...cell,
      trace: tracesByName.get(cell.name),
      limits: getSignalLimits(settings.limits, cell.name),
    }));
  }

  /** If `hoveredIndex` is a cell's index, `statistics` describes that cell instead of the mean and the spread. */
  computeViewState(frame: RenderFrame, hoveredIndex: number) {
    const { cells, traces, settings, autoRange } = this;
    const { palette } = frame.renderStyle;
    const { series, style } = traces[0]!;
    const readings = cells.map(({ trace }) => (trace ? readFrameValue(trace, frame) : MISSING_READING));
    const exceededLimits = readings.map((reading, index) =>
      isValidReading(reading) ? findExceededLimit(cells[index]!.limits, reading.value) : undefined,
    );
    const summary = summarizeReadings(readings, settings.worst);
    const { worstIndex } = summary;
    const fixedRange = settings.range ?? style.range;
    autoRange.update(summary.range, performance.now(), !frame.isLive);
    const range = fixedRange ? toDrawableRange(fixedRange) : autoRange.range;
    // The cells are compared with each other, so they all have the same decimals.
    const decimals = traces.map(getDecimals).sort((a, b) => a - b)[Math.floor(traces.length * 0.9)]!;
    const format = { series, style: { ...style, decimals } };
    const getCellStyle = (index: number) => cells[index]!.trace?.style ?? style;
    const getCellFormat = (index: number) =>
      hasSameConversion(getCellStyle(index), style) ? format : cells[index]!.trace!;

    if (palette !== this.colourScaleCache?.palette)
      this.colourScaleCache = { palette, colourScale: getAreaColourScale(palette) };
    const { colourScale } = this.colourScaleCache;
    const cellStyles = readings.map((reading, index): CellStyle => {
      const exceededLimit = exceededLimits[index];
      const colour = exceededLimit
        ? palette[exceededLimit.severity]
        : isValidReading(reading)
          ? getScaleColour(colourScale, range, reading.value)
          : undefined;
      const text = `${formatReading(getCellFormat(index), reading)}${exceededLimit ? '!' : ''}`;
      return { shortName: cells[index]!.shortName, text, colour, isWorst: index === worstIndex };
    });
    const { label, vehicle } = traces[0]!;
    // A trace's label starts with the vehicle id when the panel shows several vehicles.
    const noDataMessage = label.startsWith(`${vehicle.id} · `) ? `No data from ${vehicle.id}` : 'No data';
    const isConversionShared = traces.every((trace) => hasSameConversion(trace.style, style));
    const sharedUnit = traces.every((trace) => trace.style.unit === style.unit) ? style.unit : '';
    const appendUnit = (text: string, unit = sharedUnit) => `${text} ${unit}`.trim();
    const formatCellValue = (index: number) =>
      appendUnit(formatValue(getCellFormat(index), readings[index]!.value), cells[index]!.trace?.style.unit);
    const getCellName = (index: number) => cells[index]!.trace?.label ?? cells[index]!.name;
    const describeCell = (index: number) => {
      const [reading, exceededLimit] = [readings[index]!, exceededLimits[index]];
      const note =
        reading.state === 'stale'
          ? formatAge(reading.ageUs)
          : exceededLimit && formatExceededLimit(exceededLimit, getCellStyle(index));
      return [reading.state === 'missing' ? 'missing' : formatCellValue(index), note].filter(Boolean).join(', ');
    };
    const hasData = worstIndex >= 0;
    const spread = toDisplayDifference(style, summary.range.max - summary.range.min);
    const statisticsText =
      hasData && isConversionShared
        ? `mean ${appendUnit(formatValue(format, summary.mean))} · spread ${appendUnit(formatNumber(spread, decimals))}`
        : '';
    const counts = [
      [summary.staleCount, summary.staleCount > 0 && `stale, ${formatAge(summary.minStaleAgeUs)}`],
      [summary.missingCount, 'missing'],
      ...settings.limits.map((limit) => [
        exceededLimits.filter((exceededLimit) => exceededLimit === limit).length,
        formatExceededLimit(limit, traces.find(({ name }) => name === limit.signal)?.style ?? style),
      ]),
    ];
    return {
      cellStyles,
      range: hasData || fixedRange ? range : undefined,
      extremes: summary.range,
      decimals,
      worstName: hasData ? `${summary.isLowestWorst ? 'Lowest' : 'Highest'} ${getCellName(worstIndex)}` : noDataMessage,
      worstValue: hasData ? formatCellValue(worstIndex) : '',
      severity: exceededLimits[worstIndex]?.severity ?? '',
      statistics: cells[hoveredIndex] ? `${getCellName(hoveredIndex)}: ${describeCell(hoveredIndex)}` : statisticsText,
      warnings: counts.flatMap(([count, description]) => (count ? `${count} ${description}` : [])).join(' · '),
    };
  }
}
