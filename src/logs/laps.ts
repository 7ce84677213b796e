/** Finds a log's laps from the logger's own lap counter and lap times. */
import type { LapMarkDetails } from '../protocol/catalogue';
import { countIndexesWhile } from '../time/binary-search';
import { MINUTE_US, MS_US, SECOND_US } from '../time/units';
import { formatCount, quoteText } from './diagnostics';
import { normalizeName } from './headings';
import type { LogSignal, LogVehicle, ParseDiagnostic } from './types';

/** Normalized names of a lap counter, the most reliable first. */
export const LAP_KEYS = ['lap', 'lapnumber', 'lapindex', 'lapcount', 'lapno', 'lapnum', 'laps', 'currentlap', 'runde'];
const LAP_TIME_KEYS = ['laptime', 'lastlaptime', 'lastlap', 'laplastlaptime', 'previouslaptime'];
const LAP_TIME_UNITS_US = [SECOND_US, MINUTE_US, MS_US];
const MAX_COUNTER_STEP = 10;
/** How far a logger's counter or lap time may be from the crossing that it describes. */
const CROSSING_TOLERANCE_US = 2 * SECOND_US;
/** A counter that ends sooner after its last increase, relative to the shortest other lap, was reset or switched off. */
const MIN_CLOSED_LAP_RATIO = 0.9;

export type LapCounter = Pick<LogSignal, 'name' | 'carUs' | 'values'>;
type LapMark = LapMarkDetails & { carUs: number };

/** Returns the counter's samples, with a 0 wherever it is blank while `rowTimesUs` continues. */
function* iterateCounter({ carUs, values }: LapCounter, rowTimesUs: Float64Array): Generator<[number, number]> {
  const maxIntervalUs = Math.max(SECOND_US, (1.5 * (carUs.at(-1)! - carUs[0]!)) / (carUs.length - 1) || 0);
  let previousUs = Number.NEGATIVE_INFINITY;
  for (let index = 0; index <= carUs.length; index++) {
    const atUs = carUs[index] ?? Number.POSITIVE_INFINITY;
    if (atUs - previousUs > maxIntervalUs) {
      const blankUs = rowTimesUs[countIndexesWhile(rowTimesUs.length, (row) => rowTimesUs[row]! <= previousUs)];
      const blankEndUs = Math.min(atUs, rowTimesUs.at(-1)!);
      if (blankUs! < atUs && blankEndUs - (index === 0 ? blankUs! : previousUs) > maxIntervalUs) yield [blankUs!, 0];
    }
    if (
      (Number.isInteger(values[index]) && values[index] !== values[index - 1]) ||
      (atUs - previousUs > maxIntervalUs && index < carUs.length)
    )
      yield [atUs, values[index]!];
    previousUs = atUs;
  }
}

/**
 * Returns where a counter starts a lap, or ends one by becoming 0, negative or blank. A glitch that returns to the same lap, or
 * an outlier, adds no mark.
 */
function findCounterMarks(counter: LapCounter, rowTimesUs: Float64Array): LapMark[] {
  const marks: LapMark[] = [];
  let lap: number | undefined;
  let previous = Number.NaN;
  let closedUs: number | undefined;
  const closeLap = () => {
    const lapTimesUs = marks.slice(1).map(({ carUs }, index) => carUs - marks[index]!.carUs);
    const minimumUs = lapTimesUs.length > 0 ? MIN_CLOSED_LAP_RATIO * Math.min(...lapTimesUs) : 0;
    if (closedUs! - (marks.at(-1)?.carUs ?? Number.NaN) >= minimumUs) marks.push({ carUs: closedUs! });
  };
  for (const [carUs, value] of iterateCounter(counter, rowTimesUs)) {
    if (!Number.isInteger(value)) continue;
    lap ??= value;
    // After a reset, an outlier in the first row or a blank start, counting resumes at the next increase.
    const isNewLap =
      (value > lap && (value - lap <= MAX_COUNTER_STEP || (lap === 0 && marks.length === 0))) ||
      (value !== lap && value > 0 && value === previous + 1);
    if (isNewLap) {
      if (closedUs !== undefined && carUs - closedUs > CROSSING_TOLERANCE_US) closeLap();
      marks.push({ carUs, startedLap: value });
      lap = value;
    }
    if (value === lap) closedUs = undefined;
    else if (value <= 1) closedUs ??= carUs;
    previous = value;
  }
  if (closedUs !== undefined) closeLap();
  return marks;
}

function getValueAt({ carUs, values }: LapCounter, atUs: number): number {
  return values[countIndexesWhile(carUs.length, (index) => carUs[index]! <= atUs) - 1] ?? Number.NaN;
}

const findByKeys = <T extends { name: string }>(items: readonly T[], keys: readonly string[]): T[] =>
  keys.flatMap((key) => items.filter(({ name }) => normalizeName(name) === key));

/** Sets `endedLapUs` from a signal that holds the last lap's time, if it agrees with every lap. Returns its name. */
function addLoggedLapTimes(marks: LapMark[], signals: readonly LogSignal[]): string | undefined {
  if (marks.length < 2) return undefined;
  for (const signal of findByKeys(signals, LAP_TIME_KEYS)) {
    for (const unitUs of LAP_TIME_UNITS_US) {
      const timesUs = marks.map(({ carUs }) =>
        Math.round(getValueAt(signal, carUs + 2 * CROSSING_TOLERANCE_US) * unitUs),
      );
      const agreesWithMarks = marks.slice(1).every(({ carUs }, index) => {
        const differenceUs = carUs - marks[index]!.carUs;
        return Math.abs(timesUs[index + 1]! - differenceUs) <= Math.min(CROSSING_TOLERANCE_US, differenceUs / 50);
      });
      if (!agreesWithMarks) continue;
      for (let index = 1; index < marks.length; index++) marks[index]!.endedLapUs = timesUs[index]!;
      return signal.name;
    }
  }
  return undefined;
}

/**
 * Sets the lap marks of `vehicle`, from `beacons` if there are any, and otherwise from the counter that gives the most.
 * `extraCounter` is a counter that is not among the vehicle's signals. Returns a diagnostic if there are marks.
 */
export function setLapMarks(
  vehicle: LogVehicle,
  { beacons, extraCounter }: { beacons?: { source: string; marksUs: readonly number[] }; extraCounter?: LapCounter },
): ParseDiagnostic[] {
  const { signals } = vehicle;
  const rowTimesUs = signals.reduce((a, b) => (b.carUs.length > a.carUs.length ? b : a)).carUs;
  const counted = findByKeys([...(extraCounter?.carUs.length ? [extraCounter] : []), ...signals], LAP_KEYS)
    .map((counter) => ({
      source: `the column ${quoteText(counter.name)}`,
      marks: findCounterMarks(counter, rowTimesUs),
    }))
    .reduce((best, candidate) => (candidate.marks.length > best.marks.length ? candidate : best), {
      source: '',
      marks: [],
    });
  const findLapNumber = (atUs: number) =>
    counted.marks.find(({ carUs }) => Math.abs(carUs - atUs) <= CROSSING_TOLERANCE_US)?.startedLap;
  const hasBeacons = beacons !== undefined && beacons.marksUs.length > 0;
  const marks: LapMark[] = hasBeacons
    ? beacons.marksUs.map((carUs) => ({ carUs, startedLap: findLapNumber(carUs) }))
    : counted.marks;
  if (marks.length === 0) return [];
  const lapTimeName = hasBeacons ? undefined : addLoggedLapTimes(marks, signals);
  vehicle.lapMarksUs = marks.map(({ carUs }) => carUs);
  if (marks.some(({ startedLap }) => startedLap !== undefined))
    vehicle.lapMarkDetails = marks.map(({ carUs: _, ...details }) => details);
  const lapTimes = lapTimeName ? `, with lap times from ${quoteText(lapTimeName)}` : '';
  const text = `${formatCount(marks.length, 'lap mark')}, from ${(hasBeacons ? beacons : counted).source}${lapTimes}.`;
  return [{ kind: 'understood', text }];
}
