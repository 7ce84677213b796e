import { randomInt } from 'node:crypto';
import { intersectSpans, type Span, shiftSpan } from '../../../time/span';

/** A span of relay time in which the system clock was not stepped. Relay time plus `stepUs` is the time on disk. */
export interface ClockEpoch extends Span {
  id: number;
  stepUs: number;
}

/** A span of relay time, and where a replay finds its samples on disk. */
export interface DiskRange extends Span {
  stepUs: number;
  /** After a step, samples of other epochs can lie at the same times on disk. They have their own ranges. */
  excludedEpochs: number[];
  /** The parts that this process recorded for another range, and that say nothing about this one. */
  maskedSpans: Span[];
}

const createEpoch = (fromUs: number, stepUs: number): ClockEpoch => ({
  id: randomInt(1, 2 ** 47),
  stepUs,
  fromUs,
  toUs: Number.POSITIVE_INFINITY,
});

/**
 * Maps relay time, which ignores steps of the system clock, to the wall time that the disk stores. A relay that starts
 * with a wrong clock therefore stores right times as soon as the clock is set.
 */
export class ClockEpochs {
  readonly all: ClockEpoch[];
  current: ClockEpoch;

  constructor(stepUs: number) {
    this.current = createEpoch(Number.NEGATIVE_INFINITY, stepUs);
    this.all = [this.current];
  }

  /** `fromUs` must be after every ingest time so far. */
  beginEpoch(fromUs: number, stepUs: number): void {
    this.current.toUs = fromUs;
    this.current = createEpoch(fromUs, stepUs);
    this.all.push(this.current);
  }

  /** Converts `span` from relay time to the times on disk. */
  toDiskSpans<Part extends Span>(span: Part): Part[] {
    return this.all.flatMap((epoch) => {
      const part = intersectSpans(span, epoch);
      return part ? [shiftSpan({ ...span, ...part }, epoch.stepUs)] : [];
    });
  }

  /** Splits `span` of relay time. Before `startUs`, this process has no samples, and earlier ones keep their wall time. */
  getDiskRanges(span: Span, startUs: number): DiskRange[] {
    const ids = this.all.map(({ id }) => id);
    const { stepUs } = this.current;
    const ownSpans = this.toDiskSpans({ fromUs: startUs, toUs: Math.max(startUs, this.current.fromUs) });
    const ranges: DiskRange[] = [
      {
        fromUs: Number.NEGATIVE_INFINITY,
        toUs: startUs,
        stepUs,
        excludedEpochs: ids,
        maskedSpans: ownSpans.map((ownSpan) => shiftSpan(ownSpan, -stepUs)),
      },
      ...this.all.map((epoch) => ({
        fromUs: Math.max(epoch.fromUs, startUs),
        toUs: epoch.toUs,
        stepUs: epoch.stepUs,
        excludedEpochs: ids.filter((id) => id !== epoch.id),
        maskedSpans: [],
      })),
    ];
    return ranges.flatMap((range) => {
      const part = intersectSpans(range, span);
      return part ? [{ ...range, ...part }] : [];
    });
  }
}
