/** Finds a track's corners from a lap's speed, and measures other laps in them. */

import { lowerBound } from '../../series/columns';
import type { LapTrace } from '../results';
import type { NormalizedLap } from './overlay';

/** Speed is the change of distance over this many trace points on each side, which is 0.25 s in most laps. */
const SPEED_HALF_WINDOW_POINTS = 5;
/** In a corner, the speed falls and rises again by at least this fraction of the lap's top speed. */
const MIN_SPEED_CHANGE_FRACTION = 0.06;
const LINE_MARGIN_FRACTION = 0.005;
/** The brake is applied while it is above this fraction of its range in the lap. */
const BRAKE_THRESHOLD_FRACTION = 0.1;
/** Without a brake signal, braking starts where the speed has made this fraction of its fall into the corner. */
const SLOWING_THRESHOLD_FRACTION = 0.03;

/** Each field is a fraction of the lap's length. */
export interface Corner {
  /** On the straight before the corner, halfway from the previous apex to `entry`. */
  approach: number;
  /** The highest speed before the corner. */
  entry: number;
  /** The lowest speed. */
  apex: number;
  /** The highest speed after the corner. */
  exit: number;
}

export interface CornerResult {
  minimumSpeed: number;
  /** Metres from the start line. NaN if the car did not brake, or was already braking at the start of the approach. */
  brakingM: number;
}

/** Returns the speed in m/s at each point of `trace`, from its distance. */
export function computeSpeeds({ distanceM, elapsedS }: LapTrace): number[] {
  return distanceM.map((_, index) => {
    const fromIndex = Math.max(0, index - SPEED_HALF_WINDOW_POINTS);
    const toIndex = Math.min(distanceM.length - 1, index + SPEED_HALF_WINDOW_POINTS);
    return (distanceM[toIndex]! - distanceM[fromIndex]!) / (elapsedS[toIndex]! - elapsedS[fromIndex]!);
  });
}

/** Returns the corners of a finished lap, in driving order. A corner that spans the start line is cut off at it. */
export function findCorners(trace: LapTrace): Corner[] {
  const speeds = computeSpeeds(trace);
  const { length } = speeds;
  const topSpeed = Math.max(...speeds);
  const minimumChange = MIN_SPEED_CHANGE_FRACTION * topSpeed;
  // The search goes once around the closed lap from its top speed, so that an index may be up to twice `length`.
  const getSpeed = (index: number) => speeds[index % length]!;
  const startIndex = speeds.indexOf(topSpeed);
  const extremeIndices = [startIndex];
  let candidateIndex = startIndex;
  for (let index = startIndex + 1; index <= startIndex + length && topSpeed > 0; index++) {
    const direction = extremeIndices.length % 2 === 1 ? -1 : 1;
    const change = direction * (getSpeed(index) - getSpeed(candidateIndex));
    const isReversal =
      change <= -minimumChange &&
      Math.abs(getSpeed(candidateIndex) - getSpeed(extremeIndices.at(-1)!)) >= minimumChange;
    if (isReversal) extremeIndices.push(candidateIndex);
    if (isReversal || change > 0) candidateIndex = index;
  }
  const positions = [...extremeIndices, startIndex + length].map(
    (index) => Math.floor(index / length) + trace.distanceM[index % length]! / trace.distanceM.at(-1)!,
  );
  const cornerCount = Math.floor(extremeIndices.length / 2);
  return (
    Array.from({ length: cornerCount }, (_, cornerIndex) => {
      const [entry, apex, exit] = positions.slice(2 * cornerIndex) as [number, number, number];
      const previousApex = positions[2 * cornerIndex - 1] ?? positions[2 * cornerCount - 1]! - 1;
      const toFraction = (position: number) => Math.min(1, Math.max(0, position - Math.floor(apex)));
      return {
        approach: toFraction((previousApex + entry) / 2),
        entry: toFraction(entry),
        apex: toFraction(apex),
        exit: toFraction(exit),
      };
    })
      // A lap that starts and ends at different speeds has a minimum at the line, which is not a corner.
      .filter(({ apex }) => apex > LINE_MARGIN_FRACTION && apex < 1 - LINE_MARGIN_FRACTION)
      .sort((a, b) => a.apex - b.apex)
  );
}

/** Returns the index of the largest `sign * value` from `fromIndex` to `toIndex`, or -1 if any of them is NaN. */
function findExtremeIndex(values: readonly number[], fromIndex: number, toIndex: number, sign: number): number {
  let extremeIndex = fromIndex;
  for (let index = fromIndex; index <= toIndex; index++) {
    if (Number.isNaN(values[index])) return -1;
    if (sign * values[index]! > sign * values[extremeIndex]!) extremeIndex = index;
  }
  return extremeIndex;
}

/** `speeds` and `brakes` are parallel to the lap's trace. A result is NaN if data that it depends on is missing. */
export function measureCorners(
  lap: NormalizedLap,
  corners: readonly Corner[],
  speeds: readonly number[],
  brakes?: readonly number[],
): CornerResult[] {
  const { distanceM, lengthM } = lap;
  const toIndex = (fraction: number) => Math.min(distanceM.length - 1, lowerBound(distanceM, fraction * lengthM));
  const finiteBrakes = brakes?.filter(Number.isFinite) ?? [];
  const releasedBrake = Math.min(...finiteBrakes);
  const brakeThreshold = releasedBrake + BRAKE_THRESHOLD_FRACTION * (Math.max(...finiteBrakes) - releasedBrake);
  const findBrakingIndex = (approachIndex: number, apexIndex: number) => {
    const peakIndex = findExtremeIndex(brakes ?? speeds, approachIndex, apexIndex, 1);
    if (peakIndex < 0) return -1;
    if (brakes) {
      const releasedIndex = brakes.findLastIndex((value, index) => index <= peakIndex && !(value > brakeThreshold));
      return releasedIndex >= approachIndex && releasedIndex < peakIndex ? releasedIndex + 1 : -1;
    }
    const threshold = speeds[peakIndex]! - SLOWING_THRESHOLD_FRACTION * (speeds[peakIndex]! - speeds[apexIndex]!);
    return peakIndex > approachIndex
      ? speeds.findLastIndex((speed, index) => index < apexIndex && speed >= threshold)
      : -1;
  };
  return corners.map(({ approach, entry, exit }) => {
    const isKnown = (fromFraction: number) => lap.isMeasured(fromFraction * lengthM, exit * lengthM);
    const apexIndex = isKnown(entry) ? findExtremeIndex(speeds, toIndex(entry), toIndex(exit), -1) : -1;
    const brakingIndex = apexIndex >= 0 && isKnown(approach) ? findBrakingIndex(toIndex(approach), apexIndex) : -1;
    return { minimumSpeed: speeds[apexIndex] ?? Number.NaN, brakingM: distanceM[brakingIndex] ?? Number.NaN };
  });
}
