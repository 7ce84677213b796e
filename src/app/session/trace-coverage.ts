import type { CoverageKind, CoverageSpan, PatternCoverage } from '../../coverage/types';
import { compilePatterns, isGlob, type NameMatcher } from '../../protocol/glob';
import { IntervalMap } from '../../time/interval-map';
import { intersectSpans, type Span } from '../../time/span';
import { MS_US } from '../../time/units';
import { formatDuration } from '../ui/format';
import type { VehicleData } from './telemetry';

/** Ordered from best to worst. A kind's index is its rank. */
export const COVERAGE_KINDS: readonly CoverageKind[] = ['live', 'backfilled', 'silent', 'uncertain', 'pending', 'lost'];

const getRank = (kind: CoverageKind): number => COVERAGE_KINDS.indexOf(kind);

const MAX_CACHED_MATCHERS = 2_000;
const matcherCache = new Map<string, NameMatcher>();

function matchesPattern(pattern: string, name: string): boolean {
  if (!isGlob(pattern)) return pattern === name;
  if (matcherCache.size > MAX_CACHED_MATCHERS) matcherCache.clear();
  if (!matcherCache.has(pattern)) matcherCache.set(pattern, compilePatterns([pattern]));
  return matcherCache.get(pattern)!(name);
}

/** Merges span lists into one. Where spans overlap, `selectRank` chooses among the ranks of their kinds. */
function combineSpanLists(
  lists: readonly (readonly CoverageSpan[])[],
  selectRank: (first: number, second: number) => number,
): readonly CoverageSpan[] {
  if (lists.length <= 1) return lists[0] ?? [];
  const combined = new IntervalMap<CoverageKind>();
  for (const { fromUs, toUs, kind } of lists.flat()) {
    combined.update(fromUs, toUs, (oldKind = kind) => COVERAGE_KINDS[selectRank(getRank(oldKind), getRank(kind))]);
  }
  return combined.spans;
}

type VehicleSignal = { vehicle: VehicleData; name: string };

function listRawSignals(traces: readonly VehicleSignal[]): VehicleSignal[] {
  return traces.flatMap(({ vehicle, name }) =>
    (vehicle.channels.get(name) ?? [name]).map((name) => ({ vehicle, name })),
  );
}

/**
 * Returns the combined coverage of `traces`. A signal has the best coverage of the patterns that match it, and the
 * result is the worst coverage of the signals. A math channel is replaced by its input signals.
 */
export function getTraceCoverage(
  traces: readonly VehicleSignal[],
  coverage: readonly PatternCoverage[],
): readonly CoverageSpan[] {
  const spansPerSignal = listRawSignals(traces).map(({ vehicle, name }) => {
    const entries = coverage.filter((entry) => entry.vehicle === vehicle.id && matchesPattern(entry.pattern, name));
    return combineSpanLists([...new Set(entries.map(({ spans }) => spans))], Math.min);
  });
  return combineSpanLists([...new Set(spansPerSignal)], Math.max);
}

/** Returns the worst coverage over all patterns of `vehicle`. */
export function getVehicleCoverage(
  vehicle: string | undefined,
  coverage: readonly PatternCoverage[],
): readonly CoverageSpan[] {
  const lists = coverage.filter((entry) => entry.vehicle === vehicle).map(({ spans }) => spans);
  return combineSpanLists([...new Set(lists)], Math.max);
}

/**
 * Returns the coverage that a chart of `traces` shades. A span in which the relay dropped one of their signals is lost.
 * The silence before the first samples is omitted: it is the time before the car was switched on, and not a gap.
 */
export function getChartCoverage(
  traces: readonly VehicleSignal[],
  coverage: readonly PatternCoverage[],
): readonly CoverageSpan[] {
  const spans = getTraceCoverage(traces, coverage);
  const firstDataIndex = spans.findIndex(({ kind }) => kind === 'live' || kind === 'backfilled');
  const shadedSpans = spans.filter(({ kind }, index) => kind !== 'silent' || index > firstDataIndex);
  const rejectedSpans = listRawSignals(traces)
    .flatMap(({ vehicle, name }) => vehicle.rejectedSpans?.get(name) ?? [])
    .map((span): CoverageSpan => ({ ...span, kind: 'lost' }));
  return rejectedSpans.length > 0 ? combineSpanLists([shadedSpans, rejectedSpans], Math.max) : shadedSpans;
}

/** Says how much of `visibleSpan` is lost. Returns an empty string if none is. */
export function describeLoss(spans: readonly CoverageSpan[], visibleSpan: Span): string {
  const lostSpans = spans.flatMap((span) => (span.kind === 'lost' && intersectSpans(span, visibleSpan)) || []);
  if (lostSpans.length === 0) return '';
  const durationUs = lostSpans.reduce((sumUs, { fromUs, toUs }) => sumUs + toUs - fromUs, 0);
  const amount = durationUs < MS_US ? 'Data' : `${formatDuration(durationUs)} of data`;
  return `${amount} lost${lostSpans.length > 1 ? ` in ${lostSpans.length} gaps` : ''}`;
}
