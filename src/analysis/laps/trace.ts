import { getValueAt, isGapBefore, isValidAt } from '../../series/sample-interval';
import type { Series } from '../../series/series';
import { countIndexesWhile } from '../../time/binary-search';
import type { Span } from '../../time/span';
import { MS_US, SECOND_US } from '../../time/units';
import { shouldInterpolateGap } from '../channels/integral';
import { type DistanceSource, METRES_PER_DISTANCE_UNIT, METRES_PER_SECOND } from '../definitions';
import { getNewestUs } from '../incremental/derived-series';
import type { Lap, LapGap, LapTrace } from '../results';
import { interpolateLinear } from './overlay';
import { Projection } from './projection';
import { getFixAt, interpolateSeries } from './sampling';

const MIN_STEP_US = 50 * MS_US;
const MAX_POINTS = 4_000;
/** The distance at the start line is unknown if the previous sample is more than this long before it. */
export const MAX_LEAD_IN_US = 10 * SECOND_US;

/** Across a gap of up to this length, the distance that is estimated from speed or GPS is within about a metre. */
export const MAX_ESTIMATED_GAP_US = 500 * MS_US;

/** A span, in vehicle time, with no valid sample of the distance source. */
type OdometerGap = Span & Pick<LapGap, 'isDistanceKnown'>;

type SeriesLookup = (name: string) => Series;

/** Returns a function that gives the metres driven between two sample indices, or NaN if either sample is invalid. */
export function createDistanceFunction(
  source: DistanceSource,
  series: Series,
  getSeries: SeriesLookup,
): (fromIndex: number, toIndex: number) => number {
  const { timeUs, values, segmentIds } = series;
  if (source.kind === 'distance') {
    // A decrease is a lap distance that has been reset.
    return (fromIndex, toIndex) =>
      Math.max(0, values[toIndex]! - values[fromIndex]!) * METRES_PER_DISTANCE_UNIT[source.unit];
  }
  if (source.kind === 'speed') {
    return (fromIndex, toIndex) => {
      const stepUs = timeUs[toIndex]! - timeUs[fromIndex]!;
      const speed = (Math.abs(values[fromIndex]! + values[toIndex]!) / 2) * METRES_PER_SECOND[source.unit];
      return (
        speed *
        (shouldInterpolateGap(stepUs, true, segmentIds[fromIndex] !== segmentIds[toIndex]) ? stepUs / SECOND_US : 0)
      );
    };
  }
  const longitudes = getSeries(source.longitude);
  return (fromIndex, toIndex) => {
    const [start, end] = [getFixAt(series, longitudes, fromIndex), getFixAt(series, longitudes, toIndex)];
    if (!start || !end) return Number.NaN;
    if (fromIndex === toIndex) return 0;
    const { x, y } = new Projection(start).toPoint(end.latitude, end.longitude);
    return Math.hypot(x, y);
  };
}

/** Whether the distance driven in the gap between two sample indices of `series` is known. */
export function isGapDistanceKnown(
  source: DistanceSource,
  series: Series,
  fromIndex: number,
  toIndex: number,
): boolean {
  // A lap distance that was reset during the gap does not measure it.
  return source.kind === 'distance'
    ? series.values[toIndex]! >= series.values[fromIndex]!
    : series.timeUs[toIndex]! - series.timeUs[fromIndex]! <= MAX_ESTIMATED_GAP_US;
}

/** Returns the cumulative distance at each valid sample in the span, and at the nearest sample on either side of it. */
function computeOdometer(source: DistanceSource, series: Series, getSeries: SeriesLookup, { fromUs, toUs }: Span) {
  const getDistanceM = createDistanceFunction(source, series, getSeries);
  const odometer = { timesUs: [] as number[], metres: [] as number[], gaps: [] as OdometerGap[] };
  const addGap = (gapFromUs: number, gapToUs: number, isDistanceKnown: boolean) => {
    if (gapToUs > fromUs) odometer.gaps.push({ fromUs: gapFromUs, toUs: gapToUs, isDistanceKnown });
  };
  let lastIndex = -1;
  for (let index = Math.max(0, series.findIndexAtOrBefore(fromUs)); index < series.length; index++) {
    const metres = getDistanceM(lastIndex < 0 ? index : lastIndex, index);
    if (!Number.isFinite(metres)) continue;
    if (lastIndex >= 0 && (index > lastIndex + 1 || isGapBefore(series, index))) {
      addGap(series.timeUs[lastIndex]!, series.timeUs[index]!, isGapDistanceKnown(source, series, lastIndex, index));
    }
    odometer.metres.push((odometer.metres.at(-1) ?? 0) + metres);
    odometer.timesUs.push(series.timeUs[index]!);
    lastIndex = index;
    if (series.timeUs[index]! >= toUs) break;
  }
  if (lastIndex >= 0 && !isValidAt(series, lastIndex, toUs))
    addGap(series.timeUs[lastIndex]!, toUs + MIN_STEP_US, false);
  return odometer;
}

/**
 * Resamples the signals `names` over `lap`, with distance. Returns undefined if the stored samples do not cover the
 * lap's start. `crossingGaps` are the spans in which the lap's crossings happened at an unknown time.
 */
export function computeLapTrace(
  lap: Pick<Lap, 'number' | 'startUs' | 'endUs'>,
  source: DistanceSource,
  names: readonly string[],
  getSeries: SeriesLookup,
  crossingGaps: readonly Span[],
): LapTrace | undefined {
  const series = getSeries(source.kind === 'gps' ? source.latitude : source.signal);
  const fromUs = lap.startUs;
  const toUs = lap.endUs ?? getNewestUs(series);
  const { timesUs, metres, gaps: sampleGaps } = computeOdometer(source, series, getSeries, { fromUs, toUs });
  const isMissingAtStart = !(timesUs[0]! <= fromUs + MIN_STEP_US && timesUs[0]! >= fromUs - MAX_LEAD_IN_US);
  if (toUs < fromUs || (isMissingAtStart && lap.number > 0) || !timesUs.some((atUs) => atUs >= fromUs && atUs <= toUs))
    return undefined;
  const stepUs = Math.max(MIN_STEP_US, (toUs - fromUs) / MAX_POINTS);
  const sampleTimesUs = Array.from({ length: Math.ceil((toUs - fromUs) / stepUs) + 1 }, (_, index) =>
    Math.min(toUs, fromUs + index * stepUs),
  );
  const getOdometerM = (atUs: number) =>
    interpolateLinear(timesUs, metres, Math.min(Math.max(atUs, timesUs[0]!), timesUs.at(-1)!));
  const startM = getOdometerM(fromUs);
  const gaps = [...sampleGaps, ...crossingGaps.map((span) => ({ ...span, isDistanceKnown: false }))]
    .sort((a, b) => a.fromUs - b.fromUs)
    .map((gap) => ({
      fromS: (gap.fromUs - fromUs) / SECOND_US,
      toS: (gap.toUs - fromUs) / SECOND_US,
      // An odometer does not tell how much of a long gap's distance is on each side of the line.
      isDistanceKnown:
        gap.isDistanceKnown &&
        (gap.toUs - gap.fromUs <= MAX_ESTIMATED_GAP_US || (gap.fromUs >= fromUs && gap.toUs <= toUs)),
    }));
  return {
    number: lap.number,
    startUs: fromUs,
    isFinished: lap.endUs !== undefined,
    hasLostData: gaps.length > 0,
    ...(gaps.length > 0 && { gaps }),
    distanceM: sampleTimesUs.map((atUs) => getOdometerM(atUs) - startM),
    elapsedS: sampleTimesUs.map((atUs) => (atUs - fromUs) / SECOND_US),
    signals: names.map((name) => {
      const signal = getSeries(name);
      return {
        name,
        values: sampleTimesUs.map((atUs) => (signal.isDiscrete ? getValueAt : interpolateSeries)(signal, atUs)),
      };
    }),
  };
}

/** Returns `trace` as it was at `untilUs`, in vehicle time: unfinished, unless it had ended by then. */
export function truncateTrace(trace: LapTrace, untilUs: number): LapTrace {
  const untilS = (untilUs - trace.startUs) / SECOND_US;
  if (untilS >= trace.elapsedS.at(-1)!) return trace;
  const count = Math.max(
    1,
    countIndexesWhile(trace.elapsedS.length, (index) => trace.elapsedS[index]! <= untilS),
  );
  const gaps = trace.gaps?.filter(({ fromS }) => fromS < untilS);
  return {
    ...trace,
    isFinished: false,
    gaps,
    hasLostData: gaps ? gaps.length > 0 : trace.hasLostData,
    distanceM: trace.distanceM.slice(0, count),
    elapsedS: trace.elapsedS.slice(0, count),
    signals: trace.signals.map(({ name, values }) => ({ name, values: values.slice(0, count) })),
  };
}

/** Returns the total duration of the trace's gaps. */
export function getMissingS({ gaps = [] }: LapTrace): number {
  return gaps.reduce((totalS, { fromS, toS }) => totalS + toS - fromS, 0);
}
