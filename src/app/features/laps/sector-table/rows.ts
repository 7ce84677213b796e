import { METRES_PER_SECOND } from '../../../../analysis/definitions';
import { computeSpeeds, measureCorners } from '../../../../analysis/laps/corners';
import { interpolateLinear, normalizeLap } from '../../../../analysis/laps/overlay';
import { computeSectorTimes, type TracedLap } from '../../../../analysis/laps/sectors';
import type { Lap } from '../../../../analysis/results';
import { SECOND_US } from '../../../../time/units';
import type { Track } from '../use-traced-laps';

export type Measure = 'time' | 'speed' | 'braking';

/** The names of the signals that corners are measured with. */
export interface CornerSignals {
  speed: string | undefined;
  brake: string | undefined;
}

export interface SectorRow {
  lap: Lap;
  /** One for each sector or corner. `span` is in vehicle time, and its ends are NaN if they are unknown. */
  cells: { value: number; fromUs: number; toUs: number }[];
  /** Why values are missing. Empty if no data is. */
  note: string;
}

export function createSectorRow(
  { lap, trace }: TracedLap,
  track: Track,
  measure: Measure,
  signals: CornerSignals,
): SectorRow {
  const { boundaries, corners, lengthM } = track;
  const ranges =
    measure === 'time'
      ? [0, ...boundaries].map((from, index) => [from, boundaries[index] ?? 1] as const)
      : corners.map(({ approach, exit }, index) => [approach, corners[index + 1]?.approach ?? exit] as const);
  const normalized = trace && normalizeLap(trace, lengthM);
  if (!trace || !normalized) {
    const cells = ranges.map(() => ({ value: Number.NaN, fromUs: Number.NaN, toUs: Number.NaN }));
    return { lap, cells, note: trace ? `${Math.round(trace.distanceM.at(-1)!)} m lap` : 'not loaded' };
  }
  const getValues = (signalName: string | undefined) => trace.signals.find(({ name }) => name === signalName)?.values;
  const measureLapCorners = () => {
    const speeds = getValues(signals.speed) ?? computeSpeeds(trace).map((speed) => speed / METRES_PER_SECOND['km/h']);
    return measureCorners(normalized, corners, speeds, getValues(signals.brake));
  };
  const values =
    measure === 'time'
      ? computeSectorTimes(lap, normalized, boundaries)
      : measureLapCorners().map(({ minimumSpeed, brakingM }) => (measure === 'speed' ? minimumSpeed : brakingM));
  const toTimeUs = (fraction: number) =>
    fraction === 1
      ? lap.endUs!
      : Math.round(
          lap.startUs + interpolateLinear(normalized.distanceM, trace.elapsedS, fraction * lengthM) * SECOND_US,
        );
  const hasGap =
    trace.hasLostData || (measure !== 'time' && trace.signals.some((signal) => signal.values.some(Number.isNaN)));
  return {
    lap,
    cells: ranges.map(([from, to], index) => ({ value: values[index]!, fromUs: toTimeUs(from), toUs: toTimeUs(to) })),
    note: hasGap ? 'data gap' : '',
  };
}
