/** Compares a log's samples of one signal with those that the relay received. */
import { findIndexesAbsentFrom, INGEST_TOLERANCE_US, isSameValue } from '../../../../series/sample-identity';
import { countSamplesBefore, pickSamples, type SignalColumns, sortColumns } from '../signal-columns';

/** The share of comparable samples that must be equal for two series to be recordings of the same data. */
const MIN_AGREEMENT = 0.8;
/** An interval of this many times the usual one is a gap. */
const GAP_FACTOR = 3;
/** Bounds the search among samples with nearly one timestamp. */
const MAX_MATCH_STEPS = 1_024;

/** A logger may store as float32 what the radio sent as a decimal. */
export const getValueKey = Math.fround;

/** Whether another sample within `toleranceUs` of the one at `index` has its value. */
function isRecurring(
  { carUs, values }: SignalColumns,
  index: number,
  toleranceUs: number,
  getKey: (value: number) => number,
): boolean {
  const from = Math.max(countSamplesBefore(carUs, carUs[index]! - toleranceUs), index - MAX_MATCH_STEPS);
  const to = Math.min(countSamplesBefore(carUs, carUs[index]! + toleranceUs), index + MAX_MATCH_STEPS);
  const key = getKey(values[index]!);
  return values.subarray(from, to).some((value, offset) => from + offset !== index && isSameValue(getKey(value), key));
}

/**
 * Pairs each sample of `received` with the nearest unpaired sample of `log` that has its value, within `toleranceUs` of its
 * timestamp. Returns the indexes of the unpaired samples of `log`. Both must be sorted by timestamp.
 */
function findUnpairedIndexes(
  log: SignalColumns,
  received: SignalColumns,
  toleranceUs: number,
  getKey: (value: number) => number,
): number[] {
  const { carUs, values } = log;
  const isPaired = new Uint8Array(values.length);
  const marginUs = values.length > 1 ? (carUs.at(-1)! - carUs[0]!) / (values.length - 1) / 2 : toleranceUs;
  /** Returns whether one of the `stepCount` samples of `log` that are nearest in time was paired with it. */
  const pairSample = (receivedIndex: number, stepCount: number): boolean => {
    const timeUs = received.carUs[receivedIndex]!;
    const key = getKey(received.values[receivedIndex]!);
    let after = countSamplesBefore(carUs, timeUs);
    for (let step = 0, before = after - 1; step < stepCount; step++) {
      const beforeUs = before >= 0 ? timeUs - carUs[before]! : Number.POSITIVE_INFINITY;
      const afterUs = after < carUs.length ? carUs[after]! - timeUs : Number.POSITIVE_INFINITY;
      if (Math.min(beforeUs, afterUs) > toleranceUs) break;
      const index = beforeUs < afterUs ? before-- : after++;
      if (isPaired[index] || !isSameValue(getKey(values[index]!), key)) continue;
      isPaired[index] = 1;
      return true;
    }
    return false;
  };
  // Searching further only afterwards keeps one extra sample from displacing all its successors.
  const remainingIndexes: number[] = [];
  const endIndex = countSamplesBefore(received.carUs, carUs.at(-1)! + toleranceUs + 1);
  for (let index = countSamplesBefore(received.carUs, carUs[0]! - toleranceUs); index < endIndex; index++) {
    const outsideUs = Math.max(carUs[0]! - received.carUs[index]!, received.carUs[index]! - carUs.at(-1)!);
    // A recurring value outside `log` was sent before or after it, and would hide a lost sample.
    if (outsideUs > marginUs && isRecurring(received, index, toleranceUs, getKey)) continue;
    if (!pairSample(index, 1)) remainingIndexes.push(index);
  }
  for (const index of remainingIndexes) pairSample(index, MAX_MATCH_STEPS);
  return [...isPaired.keys()].filter((index) => !isPaired[index]);
}

/** Returns the indexes of the samples of `log` that are in a gap of `receivedUs`, the sorted ingest times. */
function findIndexesInGaps(log: SignalColumns, receivedUs: Float64Array): number[] {
  const intervalsUs = receivedUs.subarray(1).map((timeUs, index) => timeUs - receivedUs[index]!);
  const usualIntervalUs = intervalsUs.filter((intervalUs) => intervalUs > 0).sort();
  const intervalUs = usualIntervalUs[(usualIntervalUs.length - 1) >> 1] ?? 0;
  const minGapUs = Math.max(INGEST_TOLERANCE_US, GAP_FACTOR * intervalUs);
  return [...log.ingestUs.keys()].filter((index) => {
    const timeUs = log.ingestUs[index]!;
    const nextIndex = countSamplesBefore(receivedUs, timeUs);
    const beforeUs = timeUs - (receivedUs[nextIndex - 1] ?? Number.NEGATIVE_INFINITY);
    const afterUs = (receivedUs[nextIndex] ?? Number.POSITIVE_INFINITY) - timeUs;
    return beforeUs + afterUs > minGapUs && Math.min(beforeUs, afterUs) > intervalUs / 2;
  });
}

export interface Comparison {
  /** The indexes of the samples of the log that the relay did not receive. */
  absentIndexes: number[];
  /** Whether the two have the same values where both have samples, which is true if there is no such time. */
  isConsistent: boolean;
}

/**
 * `log` must be sorted by time, and `received` by ingest time. If the timestamps differ, as when the relay assigned them,
 * samples are paired by value. If the values differ too, as when the log rounds them, only gaps count as absent.
 */
export function compareSamples(log: SignalColumns, received: SignalColumns): Comparison {
  const logCount = log.values.length;
  const gapIndexes = findIndexesInGaps(log, received.ingestUs);
  const receivedCount =
    countSamplesBefore(received.ingestUs, log.ingestUs.at(-1)! + 1) -
    countSamplesBefore(received.ingestUs, log.ingestUs[0]!);
  const minPairCount = MIN_AGREEMENT * Math.min(receivedCount, logCount - gapIndexes.length);
  const sortedReceived = sortColumns(received, 'carUs');
  const exactIndexes = findUnpairedIndexes(log, sortedReceived, 0, getValueKey);
  // Rounding makes neighbouring values equal, as in a longitude, so it is used only if it pairs more samples.
  const [nearIndexes] = [Number, getValueKey]
    .map((getKey) => findUnpairedIndexes(log, sortedReceived, INGEST_TOLERANCE_US, getKey))
    .sort((first, second) => first.length - second.length) as [number[]];
  const [exactCount, nearCount] = [logCount - exactIndexes.length, logCount - nearIndexes.length];
  // Timestamps that are only rounded differently are equal for some samples too, but not for nearly all.
  const hasSameClock = exactCount >= minPairCount && exactCount >= MIN_AGREEMENT * nearCount;
  if (hasSameClock) return { absentIndexes: exactIndexes, isConsistent: true };
  const isConsistent = nearCount >= minPairCount;
  return { absentIndexes: isConsistent ? nearIndexes : gapIndexes, isConsistent };
}

/** Returns the samples of `log`, which must be sorted by timestamp, that are not exactly in `stored`. */
export function removeEqualSamples(log: SignalColumns, stored: SignalColumns): SignalColumns {
  const { carUs, values } = sortColumns(stored, 'carUs');
  return pickSamples(log, findIndexesAbsentFrom({ timeUs: log.carUs, values: log.values }, { timeUs: carUs, values }));
}
