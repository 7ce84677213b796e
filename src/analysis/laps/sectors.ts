/** Divides laps into sectors. A boundary is a fraction of the lap's length, so it applies to any distance source. */

import { SECOND_US } from '../../time/units';
import type { Lap, LapTrace } from '../results';
import { type Corner, findCorners } from './corners';
import { isSimilarLength, type NormalizedLap } from './overlay';
import { computeStandardDeviation, computeSum } from './sample-statistics';

/** No proposed sector is shorter than this fraction of the lap. */
const MIN_PROPOSED_LENGTH = 0.1;
const EQUAL_THIRDS = [1 / 3, 2 / 3];

export const MAX_TRACED_LAPS = 100;

export interface TracedLap {
  lap: Lap;
  /** Undefined if the lap's samples are not loaded. */
  trace: LapTrace | undefined;
}

/**
 * Returns the trace that defines the track's length and corners: that of the fastest timed lap of the usual length,
 * preferring laps with no gap.
 */
export function selectTrackTrace(laps: readonly TracedLap[]): LapTrace | undefined {
  const measured = laps
    .filter(({ lap }) => lap.timeUs > 0)
    .sort((a, b) => a.lap.timeUs - b.lap.timeUs)
    .flatMap(({ trace }) => trace ?? [])
    .filter(({ gaps = [], distanceM }) => distanceM.at(-1)! > 0 && gaps.every((gap) => gap.isDistanceKnown));
  const lengthsM = measured.map(({ distanceM }) => distanceM.at(-1)!).sort((a, b) => a - b);
  const medianM = lengthsM[Math.floor(lengthsM.length / 2)]!;
  const usual = measured.filter(({ distanceM }) => isSimilarLength(distanceM.at(-1)!, medianM));
  return usual.find(({ hasLostData }) => !hasLostData) ?? usual[0];
}

/** Returns boundaries on the straights, so that a corner's braking, apex and exit are in one sector. */
export function proposeSectorBoundaries(corners: readonly Corner[]): number[] {
  const boundaries: number[] = [];
  for (const { approach, entry } of corners.slice(1)) {
    const boundary = (approach + entry) / 2;
    if (boundary - (boundaries.at(-1) ?? 0) >= MIN_PROPOSED_LENGTH && boundary <= 1 - MIN_PROPOSED_LENGTH)
      boundaries.push(boundary);
  }
  return boundaries.length > 0 ? boundaries : EQUAL_THIRDS;
}

/** Returns those of the finished `laps` that sectors are timed for: the newest, and the best. */
export function selectTracedLaps(laps: readonly Lap[]): Lap[] {
  return laps.filter((lap, index) => lap.number > 0 && (lap.isBest || index >= laps.length - MAX_TRACED_LAPS));
}

/** Returns the track's length, corners and sector boundaries. `sectors` are the user's boundaries, if there are any. */
export function measureTrack(trace: LapTrace, sectors: readonly number[] | undefined) {
  const corners = findCorners(trace);
  const boundaries = sectors ? [...new Set(sectors)].sort((a, b) => a - b) : proposeSectorBoundaries(corners);
  return { trace, lengthM: trace.distanceM.at(-1)!, corners, boundaries };
}

/** Returns the sector times in seconds, which sum to the lap time. A sector with an end in a gap has NaN. */
export function computeSectorTimes(lap: Lap, normalized: NormalizedLap, boundaries: readonly number[]): number[] {
  const splitsS = [
    0,
    ...boundaries.map((fraction) => normalized.getElapsedS(fraction * normalized.lengthM)),
    lap.timeUs / SECOND_US,
  ];
  return splitsS.slice(1).map((splitS, index) => splitS - splitsS[index]!);
}

/** `timesS` has the sector times of each lap. The spread is the standard deviation. */
export function summarizeSectors(timesS: readonly (readonly number[])[], sectorCount: number) {
  const columns = Array.from({ length: sectorCount }, (_, index) =>
    timesS.map((row) => row[index]!).filter(Number.isFinite),
  );
  const bestS = columns.map((column) => (column.length > 0 ? Math.min(...column) : Number.NaN));
  return { bestS, spreadS: columns.map(computeStandardDeviation), idealLapS: computeSum(bestS) };
}
