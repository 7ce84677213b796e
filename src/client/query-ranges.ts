import type { CoverageTracker } from '../coverage/coverage-tracker';
import { SILENCE_THRESHOLD_US } from '../series/silence';
import { IntervalSet, subtractSpans } from '../time/interval-set';
import type { Span } from '../time/span';

const MAX_SPANS = 500;

/** What the query service has shown about one vehicle's ingest time. */
export class QueryRanges {
  /** Ranges with stored samples that the live service never received, so its responses do not confirm them. */
  readonly unpublished = new IntervalSet();
  /** When the car was sending, according to the stored samples. The silence tracker has only the live server's. */
  private readonly active = new IntervalSet();
  private readonly checkedByTracker = new WeakMap<CoverageTracker, IntervalSet>();

  /** The ranges in which no silence needs a check for the patterns of `tracker`, since they were checked or fetched. */
  getChecked(tracker: CoverageTracker): IntervalSet {
    if (!this.checkedByTracker.has(tracker)) this.checkedByTracker.set(tracker, new IntervalSet());
    return this.checkedByTracker.get(tracker)!;
  }

  /** `timesUs` are the sorted times of stored samples. */
  addSampleTimes(timesUs: readonly number[]): void {
    let fromUs = timesUs[0]!;
    for (const [index, timeUs] of timesUs.entries()) {
      const nextUs = timesUs[index + 1] ?? Number.POSITIVE_INFINITY;
      if (nextUs - timeUs <= SILENCE_THRESHOLD_US) continue;
      this.active.add({ fromUs, toUs: timeUs + 1 });
      fromUs = nextUs;
    }
  }

  /** Returns the parts of the live server's `silences` that are still silences given the stored samples. */
  narrowSilences(silences: Span[]): Span[] {
    if (this.active.spans.length === 0) return silences;
    return silences.flatMap((silence) => {
      const activeSpans = this.active.slice(silence.fromUs, silence.toUs);
      if (activeSpans.length === 0) return silence;
      return subtractSpans(silence, activeSpans).filter(({ fromUs, toUs }) => toUs - fromUs > SILENCE_THRESHOLD_US);
    });
  }

  /** Beyond `MAX_SPANS`, merges the oldest spans. */
  compact(trackers: readonly CoverageTracker[]): void {
    for (const set of [this.unpublished, this.active, ...trackers.map((tracker) => this.getChecked(tracker))]) {
      const { spans } = set;
      if (spans.length > MAX_SPANS) set.add({ fromUs: spans[0]!.fromUs, toUs: spans.at(-MAX_SPANS)!.toUs });
    }
  }
}
