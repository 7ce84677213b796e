import { countIndexesWhile, countWhile } from '../../time/binary-search';
import { SECOND_US } from '../../time/units';
import { isEqual } from '../../util/equality';
import { MIN_TIME_US } from '../incremental/spans';
import type { AlarmLogEntry } from '../snapshot';

const MAX_ENTRIES = 200;
/** An alarm is marked late if it is detected more than this long after its `raisedUs`. */
const LATE_THRESHOLD_US = 3 * SECOND_US;

/**
 * An alarm as computed from samples, without identity or acknowledgement. `endUs` is `MAX_TIME_US` while it is active.
 */
export type AlarmInterval = Omit<AlarmLogEntry, 'id' | 'anchorUs' | 'acknowledgedUs' | 'isLate' | 'isAcknowledged'>;

export function toAlarmInterval({
  startUs,
  raisedUs,
  endUs,
  peak,
  peakUs,
  excess,
  hasGap,
}: AlarmLogEntry): AlarmInterval {
  return { startUs, raisedUs, endUs, peak, peakUs, excess, hasGap };
}

function containsTime({ startUs, endUs }: AlarmInterval, timeUs: number): boolean {
  return startUs === timeUs || (startUs < timeUs && timeUs < endUs);
}

export function isOverlapping(a: AlarmInterval, b: AlarmInterval): boolean {
  return containsTime(a, b.startUs) || containsTime(b, a.startUs);
}

/** Sorts `intervals` in place, and returns them with overlapping ones merged. */
function mergeAlarmIntervals(intervals: AlarmInterval[]): AlarmInterval[] {
  const merged: AlarmInterval[] = [];
  for (const interval of intervals.sort((a, b) => a.startUs - b.startUs)) {
    const last = merged.at(-1);
    if (last && isOverlapping(last, interval)) {
      const { peak, peakUs, excess } = interval.excess > last.excess ? interval : last;
      const endUs = Math.max(last.endUs, interval.endUs);
      merged[merged.length - 1] = { ...last, peak, peakUs, excess, endUs, hasGap: last.hasGap || interval.hasGap };
    } else merged.push(interval);
  }
  return merged;
}

/**
 * The alarm history of one rule on one signal. Late samples can move, merge and split intervals. An entry is matched to
 * the interval that contains its `anchorUs`, so it keeps its id, and its acknowledgement never transfers to an interval
 * that the user has not seen.
 */
export class AlarmLog {
  /** Sorted by time. */
  readonly entries: AlarmLogEntry[];
  /**
   * Entries that match no current interval. They are retained because a partial backfill can hide an interval
   * temporarily.
   */
  private unmatchedEntries: AlarmLogEntry[] = [];
  private evictedBeforeUs = MIN_TIME_US;
  /** The newest time at which the user acknowledged an entry. */
  private lastAcknowledgedUs = MIN_TIME_US;
  /** The worst of the evicted intervals that started after the last acknowledgement. A latched alarm reports its peak. */
  worstEvictedInterval: AlarmInterval | undefined;

  constructor(
    private readonly idPrefix: string,
    restored: AlarmLogEntry[],
  ) {
    this.entries = restored.map((entry) => ({ ...entry }));
    this.lastAcknowledgedUs = restored.findLast((entry) => entry.isAcknowledged)?.acknowledgedUs ?? MIN_TIME_US;
  }

  /**
   * Replaces the entries that end at or after `fromUs` with `intervals`, and returns whether any entry changed. If the
   * last argument is omitted, no entry is marked late.
   */
  replaceFrom(
    fromUs: number,
    intervals: AlarmInterval[],
    { nowUs, watchedSinceUs } = { nowUs: MIN_TIME_US, watchedSinceUs: MIN_TIME_US },
  ): boolean {
    const oldEntries = this.entries.splice(countWhile(this.entries, (entry) => entry.endUs < fromUs));
    const candidates = [...oldEntries, ...this.unmatchedEntries];
    const mergedIntervals = mergeAlarmIntervals(intervals).filter(({ endUs }) => endUs >= this.evictedBeforeUs);
    this.recordEvicted(mergedIntervals.splice(0, mergedIntervals.length - MAX_ENTRIES));
    const anchorMatches = mergedIntervals.map((interval) =>
      candidates.find((entry) => containsTime(interval, entry.anchorUs)),
    );
    const unmatched = new Set(candidates);
    for (const match of anchorMatches) if (match) unmatched.delete(match);

    const newEntries = mergedIntervals.map((interval, index): AlarmLogEntry => {
      const match =
        anchorMatches[index] ?? oldEntries.find((entry) => unmatched.has(entry) && isOverlapping(entry, interval));
      if (match) {
        unmatched.delete(match);
        return { ...match, ...interval, anchorUs: anchorMatches[index] ? match.anchorUs : interval.startUs };
      }
      // When an acknowledged entry is split, only the part that contains its `acknowledgedUs` stays acknowledged.
      const acknowledged = candidates.find(
        (entry) => entry.isAcknowledged && containsTime(interval, entry.acknowledgedUs),
      );
      const anchorUs = acknowledged?.acknowledgedUs ?? interval.startUs;
      const isLate =
        acknowledged?.isLate ?? (interval.raisedUs >= watchedSinceUs && nowUs - interval.raisedUs > LATE_THRESHOLD_US);
      let id = `${this.idPrefix}@${anchorUs}`;
      while (candidates.some((entry) => entry.id === id)) id += '+';
      return {
        ...interval,
        id,
        anchorUs,
        acknowledgedUs: anchorUs,
        isLate,
        isAcknowledged: acknowledged !== undefined,
      };
    });
    this.unmatchedEntries = [...unmatched].slice(0, MAX_ENTRIES);
    this.entries.push(...newEntries);
    this.recordEvicted(this.entries.splice(0, this.entries.length - MAX_ENTRIES));
    return (
      newEntries.length !== oldEntries.length || newEntries.some((entry, index) => !isEqual(entry, oldEntries[index]))
    );
  }

  /**
   * Removes the entries that ended before `timeUs`. The newest always stays, so that another rule's frequent alarms
   * cannot clear this rule's latch.
   */
  evictBefore(timeUs: number): void {
    const count = Math.min(
      countWhile(this.entries, ({ endUs }) => endUs < timeUs),
      this.entries.length - 1,
    );
    if (count <= 0) return;
    this.evictedBeforeUs = this.entries[count - 1]!.endUs + 1;
    this.recordEvicted(this.entries.splice(0, count));
  }

  /** Acknowledges the entries in `ids`, or all. `evaluatedUs` is the newest timestamp that the rule has evaluated. */
  acknowledge(evaluatedUs: number, ids?: ReadonlySet<string>): void {
    for (const entry of this.entries) {
      if (entry.isAcknowledged || ids?.has(entry.id) === false) continue;
      entry.isAcknowledged = true;
      entry.acknowledgedUs = Math.min(evaluatedUs, entry.endUs - 1);
      this.lastAcknowledgedUs = Math.max(this.lastAcknowledgedUs, entry.acknowledgedUs);
      this.worstEvictedInterval = undefined;
    }
  }

  /** Acknowledges each entry that contains one of `timesUs`, which is sorted. */
  acknowledgeAt(timesUs: readonly number[]): void {
    for (const entry of this.entries) {
      if (entry.isAcknowledged) continue;
      const lastUs = Math.max(entry.startUs, entry.endUs - 1);
      const timeUs = timesUs[countIndexesWhile(timesUs.length, (index) => timesUs[index]! <= lastUs) - 1];
      if (timeUs !== undefined && containsTime(entry, timeUs)) this.acknowledge(timeUs, new Set([entry.id]));
    }
  }

  private recordEvicted(intervals: readonly AlarmInterval[]): void {
    for (const interval of intervals) {
      const isWorst = !this.worstEvictedInterval || interval.excess > this.worstEvictedInterval.excess;
      if (isWorst && interval.startUs > this.lastAcknowledgedUs) this.worstEvictedInterval = interval;
    }
  }
}
