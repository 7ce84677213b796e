import { lowerBound } from '../../series/columns';
import { clamp } from '../../util/clamp';
import type { LapTrace } from '../results';

/**
 * Two finished laps whose lengths differ by less than this fraction took the same route. The difference is racing line
 * and tyre slip.
 */
const LENGTH_TOLERANCE = 0.05;

export function isSimilarLength(lapM: number, referenceM: number): boolean {
  return Math.abs(lapM - referenceM) < LENGTH_TOLERANCE * referenceM;
}

/** A lap and a reference lap on one distance axis. A column is NaN beyond the distance that its lap has covered. */
export interface LapOverlay {
  distanceM: number[];
  /** How much later than the reference the lap reached each distance. NaN where a gap in either lap hides it. */
  deltaS: number[];
  /** The time difference at the lap's current position, or at its end. */
  latestDeltaS: number;
  /** The position on the axis of each point of the lap's trace. */
  lapDistanceM: number[];
  signals: { name: string; values: number[]; reference: number[] }[];
}

/** Linearly interpolates `ys` where the non-decreasing `xs` first reach `x`. Returns NaN if `x` is out of range. */
export function interpolateLinear(xs: readonly number[], ys: readonly number[], x: number): number {
  const nextIndex = lowerBound(xs, x);
  if (xs[nextIndex] === x) return ys[nextIndex]!;
  if (nextIndex === 0 || nextIndex === xs.length) return Number.NaN;
  return (
    ys[nextIndex - 1]! +
    ((ys[nextIndex]! - ys[nextIndex - 1]!) * (x - xs[nextIndex - 1]!)) / (xs[nextIndex]! - xs[nextIndex - 1]!)
  );
}

/** Returns the distance of `trace` at `timeS`, which is clamped to the lap. */
function getDistanceAt({ elapsedS, distanceM }: LapTrace, timeS: number): number {
  return interpolateLinear(elapsedS, distanceM, clamp(timeS, 0, elapsedS.at(-1)!));
}

/**
 * Gaps of unknown distance split a lap into three parts. Distances up to `headM` are measured from the start line, and
 * those from `tailM` only to the finish line. A value is infinite if that part is empty or is the whole lap.
 */
function findMeasuredParts(trace: LapTrace): { headM: number; tailM: number } {
  const gaps = trace.gaps?.filter(({ isDistanceKnown }) => !isDistanceKnown) ?? [];
  if (gaps.length === 0) return { headM: Number.POSITIVE_INFINITY, tailM: Number.NEGATIVE_INFINITY };
  const [fromS, toS] = [gaps[0]!.fromS, Math.max(...gaps.map((gap) => gap.toS))];
  // If the gap includes the start, the elapsed times may all be wrong too.
  if (fromS < 0) return { headM: Number.NEGATIVE_INFINITY, tailM: Number.POSITIVE_INFINITY };
  const hasTail = trace.isFinished && toS < trace.elapsedS.at(-1)!;
  return { headM: getDistanceAt(trace, fromS), tailM: hasTail ? getDistanceAt(trace, toS) : Number.POSITIVE_INFINITY };
}

/** Returns `trace` with its unmeasured part stretched so that it ends at `lengthM`, or undefined if it cannot be. */
function alignFinish(trace: LapTrace, lengthM: number): LapTrace | undefined {
  const { headM, tailM } = findMeasuredParts(trace);
  if (headM === Number.POSITIVE_INFINITY) return trace.isFinished ? trace : undefined;
  const shiftM = lengthM - trace.distanceM.at(-1)!;
  if (tailM === Number.POSITIVE_INFINITY || tailM + shiftM < headM) return undefined;
  const shiftDistance = (metres: number) =>
    metres <= headM ? metres : metres + shiftM * Math.min(1, (metres - headM) / (tailM - headM));
  return { ...trace, distanceM: trace.distanceM.map(shiftDistance) };
}

function getGapRanges(trace: LapTrace): { fromM: number; toM: number }[] {
  return (trace.gaps ?? []).map(({ fromS, toS }) => ({
    fromM: getDistanceAt(trace, fromS),
    toM: getDistanceAt(trace, toS),
  }));
}

/** A finished lap on a distance axis of `lengthM`. */
export interface NormalizedLap {
  lengthM: number;
  /** The position on the axis of each point of the lap's trace. */
  distanceM: number[];
  /** Whether the lap's position is known throughout a range of the axis. */
  isMeasured(fromM: number, toM: number): boolean;
  /** Returns NaN where the lap's position is unknown. */
  getElapsedS(metres: number): number;
}

/** `unknownToM` is where the distances of `trace` are correct again after its gaps of unknown distance. */
function createNormalizedLap(trace: LapTrace, lengthM: number, unknownToM: number): NormalizedLap {
  const { distanceM, elapsedS } = trace;
  const hiddenRanges = [...getGapRanges(trace), { fromM: findMeasuredParts(trace).headM, toM: unknownToM }];
  const isMeasured = (fromM: number, toM: number) =>
    !hiddenRanges.some((range) => toM > range.fromM && fromM < range.toM);
  const getElapsedS = (metres: number) =>
    isMeasured(metres, metres) ? interpolateLinear(distanceM, elapsedS, metres) : Number.NaN;
  return { lengthM, distanceM, isMeasured, getElapsedS };
}

/** Fits a finished lap to a track of `lengthM`. Returns undefined if its length shows that it took another route. */
export function normalizeLap(trace: LapTrace, lengthM: number): NormalizedLap | undefined {
  const lapM = trace.distanceM.at(-1)!;
  if (findMeasuredParts(trace).headM < Number.POSITIVE_INFINITY) {
    const aligned = alignFinish(trace, lengthM);
    return createNormalizedLap(
      aligned ?? trace,
      lengthM,
      aligned ? findMeasuredParts(aligned).tailM : Number.POSITIVE_INFINITY,
    );
  }
  if (!isSimilarLength(lapM, lengthM)) return undefined;
  const distanceM = trace.distanceM.map((metres) => (metres / lapM) * lengthM);
  return createNormalizedLap({ ...trace, distanceM }, lengthM, Number.POSITIVE_INFINITY);
}

/**
 * Returns a function that gives the elapsed time of `reference` at a distance from the start line, or NaN. A lap may be
 * slightly longer than its reference, so distances just beyond the end give the lap time.
 */
export function createElapsedLookup(reference: LapTrace): (metres: number) => number {
  const lengthM = reference.distanceM.at(-1)!;
  const { getElapsedS } = createNormalizedLap(reference, lengthM, Number.POSITIVE_INFINITY);
  return (metres) => getElapsedS(isSimilarLength(metres, lengthM) ? Math.min(metres, lengthM) : metres);
}

/** Returns both traces on one distance axis, and the range of it in which their positions cannot be compared. */
function alignTraces(lap: LapTrace, reference: LapTrace) {
  const [lapM, referenceM] = [lap.distanceM.at(-1)!, reference.distanceM.at(-1)!];
  const [lapHeadM, referenceHeadM] = [findMeasuredParts(lap).headM, findMeasuredParts(reference).headM];
  const headM = Math.min(lapHeadM, referenceHeadM);
  const unaligned = { lap, reference, unknownFromM: headM, unknownToM: Number.POSITIVE_INFINITY };
  if (headM === Number.POSITIVE_INFINITY) {
    const isScaled = lap.isFinished && reference.isFinished && isSimilarLength(lapM, referenceM);
    const distanceM = isScaled ? lap.distanceM.map((metres) => (metres / lapM) * referenceM) : lap.distanceM;
    return { ...unaligned, lap: { ...lap, distanceM } };
  }
  let lengthM = Math.max(lapM, referenceM);
  if (lapHeadM === Number.POSITIVE_INFINITY) lengthM = lapM;
  if (referenceHeadM === Number.POSITIVE_INFINITY) lengthM = referenceM;
  const [alignedLap, alignedReference] = [alignFinish(lap, lengthM), alignFinish(reference, lengthM)];
  if (!alignedLap || !alignedReference) return unaligned;
  const unknownToM = Math.max(findMeasuredParts(alignedLap).tailM, findMeasuredParts(alignedReference).tailM);
  return { lap: alignedLap, reference: alignedReference, unknownFromM: headM, unknownToM };
}

/**
 * Aligns `lapTrace` with `referenceTrace`, which may be another vehicle's. A finished lap of similar length is scaled to
 * the reference's length. After a gap of unknown distance, finished laps are aligned at the finish line instead.
 */
export function overlayLaps(lapTrace: LapTrace, referenceTrace: LapTrace, pointCount = 1_000): LapOverlay {
  const { lap, reference, unknownFromM, unknownToM } = alignTraces(lapTrace, referenceTrace);
  const [reachedM, referenceM] = [lap.distanceM.at(-1)!, reference.distanceM.at(-1)!];
  const lengthM = Math.max(reachedM, referenceM);
  const distanceM = Array.from({ length: pointCount }, (_, index) => (index / (pointCount - 1)) * lengthM);
  const hiddenRanges = [lap, reference].flatMap(getGapRanges).concat({ fromM: unknownFromM, toM: unknownToM });
  const isHidden = (metres: number, marginM: number) =>
    hiddenRanges.some(({ fromM, toM }) => metres > fromM - marginM && metres < toM + marginM);
  const getLapS = (metres: number) => interpolateLinear(lap.distanceM, lap.elapsedS, metres);
  const getReferenceS = (metres: number) => interpolateLinear(reference.distanceM, reference.elapsedS, metres);
  // The margin makes a gap that is shorter than one step of the axis break the line too.
  const marginM = lengthM / (pointCount - 1);
  // The latest elapsed time is used, so that the delta keeps growing while the car is stationary.
  const [latestM, latestS] =
    reachedM <= referenceM ? [reachedM, lap.elapsedS.at(-1)!] : [referenceM, getLapS(referenceM)];
  const isAtFinish = lap.isFinished && reference.isFinished && reachedM === referenceM;
  const latestReferenceS = isAtFinish ? reference.elapsedS.at(-1)! : getReferenceS(latestM);
  const endsInGap = (trace: LapTrace) => trace.gaps?.some(({ toS }) => toS >= trace.elapsedS.at(-1)!);
  const isLatestHidden = isHidden(latestM, 0) || endsInGap(lap) || (latestM === referenceM && endsInGap(reference));
  return {
    distanceM,
    lapDistanceM: lap.distanceM,
    deltaS: distanceM.map((metres) =>
      isHidden(metres, marginM) ? Number.NaN : getLapS(metres) - getReferenceS(metres),
    ),
    latestDeltaS: isLatestHidden ? Number.NaN : latestS - latestReferenceS,
    signals: lap.signals.map(({ name, values }) => {
      const referenceValues = reference.signals.find((signal) => signal.name === name)?.values;
      return {
        name,
        values: distanceM.map((metres) => interpolateLinear(lap.distanceM, values, metres)),
        reference: distanceM.map((metres) =>
          referenceValues ? interpolateLinear(reference.distanceM, referenceValues, metres) : Number.NaN,
        ),
      };
    }),
  };
}
