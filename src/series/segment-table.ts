import { MinDelayEstimator } from './min-delay-estimator';

/** A period in which one of the car's clocks ran without a step. All signals on that clock share it. */
export interface ClockSegment {
  id: number;
  /** Vehicle time minus car time. It is constant, so the car's original timestamp can always be recovered. */
  shiftUs: number;
  /** Ingest time minus car time, for a sample that was not delayed. */
  delayUs: number;
  firstIngestUs: number;
  lastIngestUs: number;
}

export interface ClockState {
  /** The time axis shared by all vehicles, minus vehicle time. */
  offsetUs: number;
  segments: ClockSegment[];
}

/** A larger change of the delay is not jitter. Clocks that differ by less count as one. */
export const STEP_THRESHOLD_US = 1_000_000;
/** The smallest detectable restart: a timestamp that does not advance, while the delay grows by more than this. */
export const MIN_STEP_US = 250_000;
/** Two minimum delays that differ by no more than this are of the same segment. */
export const MATCH_TOLERANCE_US = 125_000;
/** A larger change of the delay cannot be a burst or a backlog. */
export const MAX_BACKLOG_US = 600_000_000;
/** A segment counts as active for this long before its first sample and after its last. */
export const ACTIVE_MARGIN_US = 2_500_000;
const OFFSET_TOLERANCE_US = 10_000;
/** How far a clock may drift from the reference clock before a new segment realigns it. */
const MAX_MISALIGNMENT_US = 250_000;
/** Enough for the page's whole history of a clock that restarts four times a second. */
const MAX_SEGMENTS = 10_000;
/** Segment ids are stored in a `Uint16Array`. */
const ID_COUNT = 2 ** 16;

/** A `ClockSegment` with the state that estimates its delay. */
export class TrackedSegment {
  readonly id: number;
  readonly shiftUs: number;
  firstIngestUs: number;
  lastIngestUs: number;
  readonly estimator: MinDelayEstimator;
  private maxDelayUs: number;
  private lastLateDelayUs = Number.NaN;
  private lastLateIngestUs = Number.NaN;

  constructor({ id, shiftUs, delayUs, firstIngestUs, lastIngestUs }: ClockSegment) {
    this.id = id;
    this.shiftUs = shiftUs;
    this.firstIngestUs = firstIngestUs;
    this.lastIngestUs = lastIngestUs;
    this.estimator = new MinDelayEstimator(delayUs, firstIngestUs, lastIngestUs);
    this.maxDelayUs = delayUs;
  }

  get delayUs(): number {
    return this.estimator.delayUs;
  }

  /** Whether the segment has had only a backlog, so that `delayUs` may be far too high. */
  get isDelayUnknown(): boolean {
    return !this.estimator.isStable && this.maxDelayUs - this.delayUs > STEP_THRESHOLD_US;
  }

  /** The ingest time between the segment and the range [`fromUs`, `toUs`], or 0 if they overlap. */
  getDistanceUs(fromUs: number, toUs = fromUs): number {
    return Math.max(0, this.firstIngestUs - toUs, fromUs - this.lastIngestUs);
  }

  /** Whether a sample with this delay and ingest time continues the segment's latest backlog. */
  matchesBacklog(delayUs: number, ingestUs: number): boolean {
    return (
      Math.abs(ingestUs - this.lastLateIngestUs) <= ACTIVE_MARGIN_US &&
      Math.abs(delayUs - this.lastLateDelayUs) <= STEP_THRESHOLD_US
    );
  }

  observeSample(carUs: number, ingestUs: number): void {
    const delayUs = ingestUs - carUs;
    if (ingestUs < this.firstIngestUs) this.firstIngestUs = ingestUs;
    if (ingestUs > this.lastIngestUs) this.lastIngestUs = ingestUs;
    if (delayUs > this.maxDelayUs) this.maxDelayUs = delayUs;
    const raisedDelayUs = this.estimator.observeSample(carUs, ingestUs);
    if (raisedDelayUs !== undefined && raisedDelayUs - this.delayUs <= STEP_THRESHOLD_US)
      this.estimator.delayUs = raisedDelayUs;
    if (delayUs - this.delayUs <= STEP_THRESHOLD_US) return;
    this.lastLateDelayUs = delayUs;
    this.lastLateIngestUs = ingestUs;
  }
}

/** Returns the segment with the lowest cost, or undefined if no cost is finite. Of equal costs, the last is chosen. */
export function findBestSegment(
  segments: Iterable<TrackedSegment>,
  getCost: (segment: TrackedSegment) => number,
): TrackedSegment | undefined {
  let bestSegment: TrackedSegment | undefined;
  let bestCost = Number.MAX_VALUE;
  for (const segment of segments) {
    const cost = getCost(segment);
    if (cost > bestCost) continue;
    bestSegment = segment;
    bestCost = cost;
  }
  return bestSegment;
}

/**
 * The segments of all of one vehicle's clocks. The offset follows the delay of one *reference* segment, and each new
 * segment gets the shift that aligns it with that offset.
 */
export class SegmentTable {
  offsetUs: number;
  referenceSegment: TrackedSegment | undefined;
  private readonly segmentsById = new Map<number, TrackedSegment>();
  private nextId = 0;
  private lastCarUs = Number.NaN;
  private lastIngestUs = Number.NaN;
  private lastSegment: TrackedSegment | undefined;

  constructor(restored?: ClockState) {
    this.offsetUs = restored?.offsetUs ?? 0;
    for (const segment of restored?.segments ?? []) {
      this.segmentsById.set(segment.id, new TrackedSegment(segment));
      this.nextId = (segment.id + 1) % ID_COUNT;
    }
    const newestIngestUs = Math.max(...this.segments.map((segment) => segment.lastIngestUs));
    this.referenceSegment = findBestSegment(this.segments, (segment) =>
      segment.getDistanceUs(newestIngestUs) > ACTIVE_MARGIN_US
        ? Number.POSITIVE_INFINITY
        : this.getMisalignmentUs(segment),
    );
  }

  get segments(): IteratorObject<TrackedSegment> {
    return this.segmentsById.values();
  }

  getState(): ClockState {
    const segments = Array.from(this.segments, ({ id, shiftUs, firstIngestUs, lastIngestUs, delayUs }) => ({
      id,
      shiftUs,
      firstIngestUs,
      lastIngestUs,
      delayUs,
    }));
    return { offsetUs: this.offsetUs, segments };
  }

  has(segment: TrackedSegment): boolean {
    return this.segmentsById.get(segment.id) === segment;
  }

  /** Removes the segments that ended before `ingestUs`, except the reference segment. */
  evictBefore(ingestUs: number): void {
    for (const segment of this.segments)
      if (segment !== this.referenceSegment && segment.lastIngestUs < ingestUs) this.segmentsById.delete(segment.id);
  }

  /**
   * Finds the segment whose delay is nearest to `delayUs`, within `toleranceUs`. Of two with the same delay, it prefers
   * the one nearer to `ingestUs`.
   */
  findByDelay(delayUs: number, ingestUs: number, toleranceUs = MATCH_TOLERANCE_US): TrackedSegment | undefined {
    return findBestSegment(this.segments, (segment) => {
      const differenceUs = Math.abs(delayUs - segment.delayUs);
      if (differenceUs > toleranceUs) return Number.POSITIVE_INFINITY;
      return differenceUs + Math.min(segment.getDistanceUs(ingestUs), MATCH_TOLERANCE_US);
    });
  }

  /** With `MAX_SEGMENTS` segments, it returns the one with the nearest delay instead. */
  startSegment(delayUs: number, ingestUs: number): TrackedSegment {
    if (this.segmentsById.size >= MAX_SEGMENTS) return this.findByDelay(delayUs, ingestUs, Number.POSITIVE_INFINITY)!;
    if (!this.referenceSegment) this.offsetUs = delayUs;
    while (this.segmentsById.has(this.nextId)) this.nextId = (this.nextId + 1) % ID_COUNT;
    const segment = new TrackedSegment({
      id: this.nextId,
      shiftUs: Math.round(delayUs - this.offsetUs),
      delayUs,
      firstIngestUs: ingestUs,
      lastIngestUs: ingestUs,
    });
    this.nextId = (this.nextId + 1) % ID_COUNT;
    this.segmentsById.set(segment.id, segment);
    this.referenceSegment ??= segment;
    return segment;
  }

  /**
   * Returns the segment for a sample of `segment`'s clock at `ingestUs`: `segment` itself, or its aligned continuation
   * if the clock has drifted from the reference clock.
   */
  getAlignedSegment(segment: TrackedSegment, ingestUs: number): TrackedSegment {
    if (segment === this.referenceSegment || ingestUs < segment.lastIngestUs) return segment;
    if (this.isAligned(segment) || !segment.estimator.isStable) return segment;
    if (ingestUs < this.referenceSegment!.lastIngestUs - ACTIVE_MARGIN_US) return segment;
    return (
      this.segments.find(
        (other) => Math.abs(other.delayUs - segment.delayUs) <= MATCH_TOLERANCE_US && this.isAligned(other),
      ) ?? this.startSegment(segment.delayUs, ingestUs)
    );
  }

  /** Updates `segment` and the offset with a sample. The signals of one frame count once. */
  observeSample(segment: TrackedSegment, carUs: number, ingestUs: number): void {
    if (carUs === this.lastCarUs && ingestUs === this.lastIngestUs && segment === this.lastSegment) return;
    this.lastCarUs = carUs;
    this.lastIngestUs = ingestUs;
    this.lastSegment = segment;
    segment.observeSample(carUs, ingestUs);
    if (segment !== this.referenceSegment) {
      // The delay of a short segment is imprecise, so following a boot loop would accumulate errors in the offset.
      if (segment.lastIngestUs - this.referenceSegment!.lastIngestUs <= ACTIVE_MARGIN_US || !segment.estimator.isStable)
        return;
      this.referenceSegment = segment;
    }
    if (this.getMisalignmentUs(segment) > OFFSET_TOLERANCE_US) this.offsetUs = segment.delayUs - segment.shiftUs;
  }

  isAligned(segment: TrackedSegment): boolean {
    return this.getMisalignmentUs(segment) <= MAX_MISALIGNMENT_US;
  }

  private getMisalignmentUs({ delayUs, shiftUs }: TrackedSegment): number {
    return Math.abs(delayUs - shiftUs - this.offsetUs);
  }
}
