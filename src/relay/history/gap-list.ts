import { IntervalSet } from '../../time/interval-set';
import { ALL_TIME, type Span } from '../../time/span';

/** The ranges of ingest time in which the relay may have missed samples. Initially, all time is a gap. */
export class GapList {
  readonly #gaps = new IntervalSet([ALL_TIME]);

  openGap(fromUs: number): void {
    this.#gaps.add({ fromUs, toUs: Number.POSITIVE_INFINITY });
  }

  closeGap(toUs: number): void {
    this.#gaps.delete({ fromUs: toUs, toUs: Number.POSITIVE_INFINITY });
  }

  addGap(span: Span): void {
    this.#gaps.add(span);
  }

  /** Merges the gaps that end before `timeUs` into one, which bounds the memory that outages use. */
  mergeGapsBefore(timeUs: number): void {
    const lastOldGap = this.#gaps.spans.findLast(({ toUs }) => toUs < timeUs);
    if (lastOldGap) this.#gaps.add({ fromUs: Number.NEGATIVE_INFINITY, toUs: lastOldGap.toUs });
  }

  /** Returns the parts of [`fromUs`, `toUs`) that are in a gap or before `retainedFromUs`, sorted and merged. */
  findMissingSpans(fromUs: number, toUs: number, retainedFromUs: number): Span[] {
    const missing = new IntervalSet(this.#gaps.slice(fromUs, toUs));
    missing.add({ fromUs, toUs: retainedFromUs });
    return missing.slice(fromUs, toUs);
  }
}
