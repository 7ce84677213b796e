/**
 * The rule for sample identity. Two samples of one signal are the same if they have the same timestamp, the same value
 * and the same clock segment. A duplicate is the same sample delivered again.
 */
import { MS_US, SECOND_US } from '../time/units';

/** Ingest times that differ by at most this are one publication, as replicas or a prompt retransmission report it. */
export const INGEST_TOLERANCE_US = 300 * MS_US;
/** The largest expected difference between two replicas' ingest times for one sample, when one replica has stalled. */
const MAX_REPLICA_DELAY_US = 30 * SECOND_US;
/** How far a restarted clock's timestamp may exceed the time since the restart. */
const UPTIME_TOLERANCE_US = SECOND_US;
/** For this long after a backward step, another one is assumed possible without being observed, as in a boot loop. */
const STEP_RECURRENCE_US = 5 * SECOND_US;
/** A shorter run of increasing timestamps may be the jitter of a signal that is sent once in each boot. */
const MIN_RUN_SAMPLES = 8;

/** NaN equals NaN. 0 equals -0, because JSON does not preserve the sign. */
export function isSameValue(a: number, b: number): boolean {
  return a === b || (Number.isNaN(a) && Number.isNaN(b));
}

/** Samples of one signal as parallel columns. Without `segmentIds`, all are in one clock segment. */
interface IdentityColumns {
  timeUs: ArrayLike<number>;
  values: ArrayLike<number>;
  segmentIds?: ArrayLike<number> | undefined;
}

/** Returns a key that is equal for two samples with one timestamp exactly when they are the same sample. */
function getIdentityKey({ values, segmentIds }: IdentityColumns, index: number): number | string {
  // `Set`, `Map` and number formatting all agree with `isSameValue`.
  return segmentIds?.[index] ? `${segmentIds[index]} ${values[index]}` : values[index]!;
}

/**
 * Returns the index of each distinct sample, in time order. Samples with one timestamp keep their input order. Of
 * duplicates, the last is retained, so that a signal that returns to a value within one timestamp ends at that value.
 */
export function findDistinctIndexes(columns: IdentityColumns): number[] {
  const { timeUs } = columns;
  // A plain array, because its sort is stable and takes linear time on ascending or descending input.
  const order = new Array<number>(timeUs.length)
    .fill(0)
    .map((_, index) => index)
    .sort((a, b) => timeUs[a]! - timeUs[b]!);
  let distinctCount = 0;
  for (let from = 0, to = 1; from < order.length; from = to++) {
    while (to < order.length && timeUs[order[to]!] === timeUs[order[from]!]) to++;
    if (to === from + 1) {
      order[distinctCount++] = order[from]!;
      continue;
    }
    const group = order.slice(from, to);
    const lastIndexes = new Set(new Map(group.map((index) => [getIdentityKey(columns, index), index])).values());
    for (const index of group) if (lastIndexes.has(index)) order[distinctCount++] = index;
  }
  order.length = distinctCount;
  return order;
}

/** Returns the indexes of the samples of `columns` that are not in `other`. Both must be sorted by time. */
export function findIndexesAbsentFrom(columns: IdentityColumns, other: IdentityColumns): number[] {
  const indexes: number[] = [];
  const otherKeys = new Set<number | string>();
  for (let index = 0, otherIndex = 0; index < columns.timeUs.length; index++) {
    const timeUs = columns.timeUs[index]!;
    if (index === 0 || timeUs !== columns.timeUs[index - 1]) {
      if (otherKeys.size > 0) otherKeys.clear();
      for (; otherIndex < other.timeUs.length && other.timeUs[otherIndex]! <= timeUs; otherIndex++)
        if (other.timeUs[otherIndex] === timeUs) otherKeys.add(getIdentityKey(other, otherIndex));
    }
    if (otherKeys.size === 0 || !otherKeys.has(getIdentityKey(columns, index))) indexes.push(index);
  }
  return indexes;
}

/** The progress of one signal in a sequence of samples that is in approximate ingest order, such as a live stream. */
export class SequenceCursor {
  /** The newest timestamp since the last backward step. */
  newestCarUs = Number.NEGATIVE_INFINITY;
  lastIngestUs = Number.NEGATIVE_INFINITY;
  /** Whether the last sample's timestamp was at or before `newestCarUs`. */
  isRepeating = false;
  /** Whether the repetition began in the later half of a run of increasing timestamps, which a restart does not. */
  isResending = false;
  /** The first timestamp and the length of the current run of increasing timestamps, within one response. */
  runStartCarUs = Number.NEGATIVE_INFINITY;
  runLength = 0;
  /** Identifies the response that contained the last sample. */
  response: object | undefined;
}

/**
 * Decides whether two samples of one signal with equal timestamps and values belong to the same clock segment. It
 * decides immediately, from ingest times and earlier samples, so that no sample is buffered.
 */
export class ClockRestartDetector {
  /** The ingest times of the first and the last backward step observed. */
  private firstStepUs = Number.POSITIVE_INFINITY;
  private lastStepUs = Number.NEGATIVE_INFINITY;

  /** Call it for every sample of the sequence that `cursor` tracks, including duplicates. */
  observeSample(cursor: SequenceCursor, carUs: number, ingestUs: number, response?: object): void {
    const isNewSequence = ingestUs < cursor.lastIngestUs - INGEST_TOLERANCE_US;
    const isStep = !isNewSequence && carUs < cursor.newestCarUs - INGEST_TOLERANCE_US;
    if (isStep) {
      this.firstStepUs = Math.min(this.firstStepUs, ingestUs);
      this.lastStepUs = Math.max(this.lastStepUs, ingestUs);
    }
    if (isNewSequence || isStep || response !== cursor.response) {
      cursor.runLength = 0;
      cursor.isResending = false;
      cursor.response = response;
    }
    const isRepeating = !isNewSequence && !isStep && carUs <= cursor.newestCarUs;
    if (!isRepeating) {
      if (cursor.runLength++ === 0) cursor.runStartCarUs = carUs;
      cursor.newestCarUs = carUs;
      cursor.isResending = false;
    } else if (!cursor.isRepeating) {
      cursor.isResending =
        cursor.runLength >= MIN_RUN_SAMPLES && carUs - cursor.runStartCarUs > cursor.newestCarUs - carUs;
    }
    cursor.isRepeating = isRepeating;
    cursor.lastIngestUs = ingestUs;
  }

  /**
   * Whether the last sample observed with `cursor`, whose timestamp is `carUs`, is in the same segment as an equal sample
   * that was ingested at `otherIngestUs`. `hasReplicas` is whether different servers may have assigned the ingest times.
   */
  isSameSegment(cursor: SequenceCursor, carUs: number, otherIngestUs: number, hasReplicas: boolean): boolean {
    const earlierUs = Math.min(cursor.lastIngestUs, otherIngestUs);
    const laterUs = Math.max(cursor.lastIngestUs, otherIngestUs);
    const elapsedUs = laterUs - earlierUs;
    if (elapsedUs <= INGEST_TOLERANCE_US) return true;
    const canBeUptimeAfterRestart = Math.abs(carUs) <= elapsedUs + UPTIME_TOLERANCE_US;
    const hasStepped =
      this.firstStepUs <= laterUs + INGEST_TOLERANCE_US && this.lastStepUs >= earlierUs - STEP_RECURRENCE_US;
    if ((canBeUptimeAfterRestart && !cursor.isResending) || hasStepped) return false;
    // A publisher that reconnects sends its unacknowledged samples again, which are its newest.
    return cursor.isRepeating || (hasReplicas && elapsedUs <= MAX_REPLICA_DELAY_US);
  }
}
