import { findSpansWhere } from '../../../analysis/distributions/held-intervals';
import { type Bins, computeHistogram, type Histogram } from '../../../analysis/distributions/histogram';
import type { ValueRange } from '../../../series/extremes';
import { Series } from '../../../series/series';
import { formatAxisTitle } from '../../rendering/canvas/xy-axes';
import { roundUpToNiceStep, toDisplayRange, toDrawableRange } from '../../rendering/plot/scale';
import { getTraceExtremes, mergeValueRanges } from '../../rendering/plot/trace-extremes';
import type { Trace } from '../../rendering/traces/traces';
import { toVehicleTime } from '../../session/telemetry';
import { formatDuration, formatNumber } from '../../ui/format';
import { formatLimit, toSourceValue } from '../../workspace/display-units';
import type { StyleResolver } from '../../workspace/signal-style';
import type { Curve, CurvePlot } from './curve-renderer';
import { describeMissingTime, type ScopedTrace } from './scope';
import type { HistogramSettings } from './settings';

const MAX_AUTOMATIC_BINS = 40;

const formatShare = (share: number) => `${formatNumber(100 * share, 1)}%`;

export function getConditionTrace(trace: Trace, { conditionSignal: name }: HistogramSettings): Trace | undefined {
  return name ? { ...trace, name, series: trace.vehicle.signals.get(name) ?? new Series() } : undefined;
}

/** Without a fixed range or count, the edges are round numbers. */
function chooseBins(extremes: ValueRange, fixedRange: ValueRange | undefined, count: number | undefined): Bins {
  const { min, max } = toDrawableRange(fixedRange ?? (extremes.min <= extremes.max ? extremes : { min: 0, max: 1 }));
  if (count) return { min, width: (max - min) / count, count };
  const width = roundUpToNiceStep((max - min) / MAX_AUTOMATIC_BINS);
  if (fixedRange) return chooseBins(extremes, fixedRange, Math.max(1, Math.round((max - min) / width)));
  const firstEdge = Math.floor(min / width);
  return { min: firstEdge * width, width, count: Math.floor(max / width) - firstEdge + 1 };
}

function describeDamper({ signShares: shares }: Histogram, { bump, highSpeedAbove }: HistogramSettings): string[] {
  const sides = [
    [shares.positive, shares.highPositive],
    [shares.negative, shares.highNegative],
  ] as const;
  return (bump === 'positive' ? sides : sides.toReversed()).map(
    ([share, highShare], index) =>
      `${index === 0 ? 'Bump' : 'Rebound'} ${formatShare(share)}${highSpeedAbove ? ` (high speed ${formatShare(highShare)})` : ''}`,
  );
}

/** `bins` are in the display unit. */
function computeCurve(
  { trace, span }: ScopedTrace,
  bins: Bins,
  settings: HistogramSettings,
  resolveStyle: StyleResolver,
): Curve {
  const { conditionSide, conditionValue = 0 } = settings;
  const vehicleSpan = toVehicleTime(trace.vehicle, span);
  const condition = getConditionTrace(trace, settings);
  const isMet = (value: number) => (conditionSide === 'above' ? value > conditionValue : value < conditionValue);
  const spans = condition ? findSpansWhere(condition.series, vehicleSpan, isMet) : [vehicleSpan];
  const width = bins.width / (trace.style.conversion?.factor ?? 1);
  const sourceBins = { ...bins, min: toSourceValue(trace.style, bins.min), width };
  const histogram = computeHistogram(trace.series, spans, sourceBins, settings.highSpeedAbove);
  const { totalUs, binShares, outsideShare } = histogram;
  const { overlay, vehicle } = trace;
  const getStyle = (name: string) => (overlay?.resolveStyle ?? resolveStyle)(overlay?.vehicleId ?? vehicle.id, name);
  const notes = [
    condition &&
      `${formatDuration(totalUs)} with ${condition.name} ${conditionSide} ${formatLimit(getStyle(condition.name), conditionValue)}`,
    condition && describeMissingTime({ trace: condition, span }, condition.name),
    ...(settings.bump !== 'none' && totalUs > 0 ? describeDamper(histogram, settings) : []),
    outsideShare > 0 && `${formatShare(outsideShare)} outside the range`,
  ];
  const toStep = (share: number, bin: number) =>
    [bin, bin + 1].map((edge) => ({ x: bins.min + edge * bins.width, y: 100 * share }));
  return {
    trace,
    points: totalUs > 0 ? [...binShares].flatMap(toStep) : [],
    labels: [],
    note: notes.filter(Boolean).join(' · '),
  };
}

/** All traces share the same bins. */
export function computeHistogramPlot(
  scoped: readonly ScopedTrace[],
  settings: HistogramSettings,
  resolveStyle: StyleResolver,
): CurvePlot {
  const style = scoped[0]?.trace.style ?? { label: '', unit: '' };
  const extremes = mergeValueRanges(
    scoped.map(({ trace, span }) => toDisplayRange(trace.style, getTraceExtremes(trace, span))),
  );
  const fixedRange = settings.range ?? style.range;
  const bins = chooseBins(extremes, fixedRange && toDisplayRange(style, fixedRange), settings.bins);
  const isShared = (key: 'label' | 'unit') => scoped.every(({ trace }) => trace.style[key] === style[key]);
  return {
    xRange: { min: bins.min, max: bins.min + bins.count * bins.width },
    xTitle: formatAxisTitle({
      label: isShared('label') ? style.label : 'Value',
      unit: isShared('unit') ? style.unit : 'mixed units',
    }),
    yTitle: 'Share of time (%)',
    curves: scoped.map((scopedTrace) => computeCurve(scopedTrace, bins, settings, resolveStyle)),
  };
}
