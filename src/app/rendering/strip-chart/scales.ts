import { isEnumeration } from '../../../protocol/named-values';
import type { ValueRange } from '../../../series/extremes';
import type { Span } from '../../../time/span';
import { hasSameConversion } from '../../workspace/display-units';
import { inferQuantity } from '../../workspace/signal-quantity';
import { AutoRange, toDrawableRange } from '../plot/scale';
import { getTraceExtremes, mergeValueRanges } from '../plot/trace-extremes';
import type { Trace } from '../traces/traces';
import type { ChartOptions } from './settings';

/** Traces that are drawn against one range. */
export interface StripScale {
  traces: Trace[];
  range: ValueRange;
  /** Whether `range` is set by the panel or a style, so that a trace can leave it. */
  isFixed?: boolean;
  limits: ChartOptions['limits'];
}

const getMagnitude = ({ min, max }: ValueRange) => (min > max ? 0 : Math.max(Math.abs(min), Math.abs(max)));

const quantities = new WeakMap<Trace, string | undefined>();

function getQuantity(trace: Trace): string | undefined {
  if (!quantities.has(trace)) quantities.set(trace, inferQuantity({ name: trace.name }));
  return quantities.get(trace);
}

/**
 * Returns the largest ratio of magnitudes at which `trace` may join `group`, or undefined if they measure different
 * quantities. Without units, the names are the only evidence.
 */
function getMaxMagnitudeRatio(trace: Trace, group: readonly Trace[]): number | undefined {
  if (trace.style.unit !== group[0]!.style.unit) return undefined;
  if (trace.style.unit !== '') return 20;
  const groupQuantities = new Set([trace, ...group].map(getQuantity));
  const hasUnknownQuantity = groupQuantities.delete(undefined);
  if (groupQuantities.size > 1) return undefined;
  return hasUnknownQuantity && groupQuantities.size === 1 ? 2 : 5;
}

/** Whether both ranges would be readable on one scale. */
function canShareScale(a: ValueRange, b: ValueRange, maxMagnitudeRatio: number): boolean {
  const [smallerMagnitude, largerMagnitude] = [getMagnitude(a), getMagnitude(b)].sort((x, y) => x - y) as [
    number,
    number,
  ];
  if (smallerMagnitude === 0) return true;
  const merged = mergeValueRanges([a, b]);
  const areFlatAndFarApart =
    Math.max(a.max - a.min, b.max - b.min) < (merged.max - merged.min) / 100 &&
    merged.max - merged.min > largerMagnitude / 2;
  return largerMagnitude / smallerMagnitude <= maxMagnitudeRatio && !areFlatAndFarApart;
}

/** Groups a chart's traces into scales, and maintains the range of each scale. */
export class StripScales {
  /** Replaced whenever a grouping or a range changes. */
  current: StripScale[] = [];
  /** Whether any trace has a finite value in view. */
  hasData = false;
  /**
   * The extremes of every sample that has been visible, by signal name. They only grow, so a grouping based on them is
   * stable.
   */
  private readonly cumulativeExtremes = new Map<string, ValueRange>();
  private autoRanges = new Map<string, AutoRange>();

  /** Whether `extremes` fit the current scale of `trace`. */
  fitsScale(trace: Trace, extremes: ValueRange): boolean {
    const firstTrace = this.current.find(({ traces }) => traces.includes(trace))?.traces[0];
    return (
      firstTrace !== undefined &&
      (this.hasData || extremes.min > extremes.max) &&
      (this.autoRanges.get(firstTrace.key)?.contains(extremes) ?? true)
    );
  }

  update(
    traces: readonly Trace[],
    settings: ChartOptions,
    span: Span,
    nowMs: number,
    shrinksImmediately: boolean,
  ): void {
    const visibleExtremes = new Map(traces.map((trace) => [trace, getTraceExtremes(trace, span)]));
    for (const [{ name }, extremes] of visibleExtremes)
      this.cumulativeExtremes.set(name, mergeValueRanges([extremes, this.cumulativeExtremes.get(name) ?? extremes]));
    this.hasData = [...visibleExtremes.values()].some(({ min, max }) => min <= max);

    const autoRanges = new Map<string, AutoRange>();
    const scales = this.groupTraces(traces, settings).map((group, index): StripScale => {
      const firstTrace = group[0]!;
      const groupLimits = settings.limits.filter(({ signal }) =>
        signal ? group.some(({ name }) => name === signal) : index === 0,
      );
      // A rule with a wildcard has the same limit on each of its signals.
      const limits = [...new Map(groupLimits.map((limit) => [`${limit.severity} ${limit.value}`, limit])).values()];
      const fixedRange = settings.range ?? firstTrace.style.range;
      if (fixedRange) return { traces: group, limits, range: toDrawableRange(fixedRange), isFixed: true };
      const autoRange = this.autoRanges.get(firstTrace.key) ?? new AutoRange();
      const extremes = mergeValueRanges(group.map((trace) => visibleExtremes.get(trace)!));
      const withLimits =
        extremes.min > extremes.max
          ? extremes
          : mergeValueRanges([extremes, ...limits.map(({ value }) => ({ min: value, max: value }))]);
      autoRange.update(withLimits, nowMs, shrinksImmediately);
      autoRanges.set(firstTrace.key, autoRange);
      return { traces: group, limits, range: autoRange.range };
    });
    this.autoRanges = autoRanges;
    const serializeScales = (scaleList: StripScale[]) =>
      JSON.stringify(scaleList.map(({ traces, range, limits }) => [traces.map(({ key }) => key), range, limits]));
    const hasOldTraces = this.current.some((scale) => scale.traces.some((trace) => !visibleExtremes.has(trace)));
    if (hasOldTraces || serializeScales(scales) !== serializeScales(this.current)) this.current = scales;
  }

  private groupTraces(traces: readonly Trace[], { arrangement, range }: ChartOptions): Trace[][] {
    const groups: Trace[][] = [];
    const belongsToGroup = (trace: Trace, group: Trace[]) => {
      const { name, style } = trace;
      const firstTrace = group[0]!;
      if (!hasSameConversion(style, firstTrace.style)) return false;
      // A compared run may have the signal in another unit.
      const hasOtherUnit = (other: Trace) =>
        trace.overlay && style.unit && other.style.unit && style.unit !== other.style.unit;
      if (group.some((other) => other.name === name && !hasOtherUnit(other))) return true;
      if (arrangement === 'stacked') return false;
      if (range) return true;
      if (isEnumeration(style) || isEnumeration(firstTrace.style))
        return String(style.states) === String(firstTrace.style.states);
      if (style.range || firstTrace.style.range)
        return style.range?.min === firstTrace.style.range?.min && style.range?.max === firstTrace.style.range?.max;
      const groupExtremes = mergeValueRanges(group.map((other) => this.cumulativeExtremes.get(other.name)!));
      const maxRatio = getMaxMagnitudeRatio(trace, group);
      return maxRatio !== undefined && canShareScale(this.cumulativeExtremes.get(name)!, groupExtremes, maxRatio);
    };
    for (const trace of traces) {
      const group = groups.find((candidate) => belongsToGroup(trace, candidate));
      if (group) group.push(trace);
      else groups.push([trace]);
    }
    return groups;
  }
}
