/** The stages that detect lap boundaries. */

import { isGapBefore, isValidAt } from '../../series/sample-interval';
import type { Series } from '../../series/series';
import type { Span } from '../../time/span';
import { SECOND_US } from '../../time/units';
import { isEqual } from '../../util/equality';
import type { LapSource } from '../definitions';
import { replaceWithin } from '../incremental/spans';
import { Stage } from '../incremental/stage';
import type { LapCrossing } from '../snapshot';
import { type PlanePoint, Projection } from './projection';
import { getFixAt } from './sampling';

/**
 * A crossing counts only if the car is `CLEARANCE_M` away from it `CLEARANCE_US` before or after. A parked car's GPS
 * position drifts less.
 */
const CLEARANCE_M = 6;
const CLEARANCE_US = 2 * SECOND_US;
/** The longest gap between two fixes across which the car's path is interpolated. */
const MAX_FIX_GAP_US = 10 * SECOND_US;
/** The longest gap between two fixes across which an interpolated crossing time counts as exact. */
const MAX_EXACT_GAP_US = 0.5 * SECOND_US;

/**
 * A lap counter must be constant for this long before it rises. This rejects glitches, and signals that are not
 * counters.
 */
const MIN_STEADY_US = SECOND_US;

export abstract class LapDetector extends Stage {
  /** Sorted by `atUs`, the timestamp of the first sample after each crossing. */
  readonly detections: { atUs: number; crossing: LapCrossing }[] = [];
  revision = 0;

  constructor(readonly definitionKey: string) {
    super();
  }

  protected abstract detectCrossing(
    index: number,
  ): (Pick<LapCrossing, 'atUs' | 'earliestUs'> & Partial<LapCrossing>) | undefined;

  protected compute(span: Span): boolean {
    const input = this.inputs[0]!;
    const detections: typeof this.detections = [];
    for (
      let index = input.findIndexAtOrAfter(span.fromUs);
      index < input.length && input.timeUs[index]! < span.toUs;
      index++
    ) {
      const detected = this.detectCrossing(index);
      if (detected)
        detections.push({
          atUs: input.timeUs[index]!,
          crossing: { counter: 0, step: 1, number: 0, definitionKey: this.definitionKey, ...detected },
        });
    }
    const replaced = replaceWithin(this.detections, span, detections);
    if (
      replaced.length !== detections.length ||
      detections.some(({ crossing }, index) => !isEqual(crossing, replaced[index]!.crossing))
    )
      this.revision++;
    return false;
  }
}

/**
 * Starts a lap at each sample where the counter rises. A decrease is a counter reset. A reset during a gap may hide any
 * number of crossings, so it is an inexact crossing.
 */
export class CounterLapDetector extends LapDetector {
  override readonly support = { beforeUs: 0, afterUs: MIN_STEADY_US };

  protected detectCrossing(index: number) {
    const input = this.inputs[0]!;
    const { timeUs, values } = input;
    if (!Number.isFinite(values[index])) return undefined;
    let previousIndex = index - 1;
    while (previousIndex >= 0 && index - previousIndex < 20 && !Number.isFinite(values[previousIndex])) previousIndex--;
    const counter = Math.floor(values[index]!);
    const step = counter - Math.floor(values[previousIndex]!);
    if (step < 0 && isGapBefore(input, index))
      return { atUs: timeUs[index]!, earliestUs: timeUs[previousIndex]!, counter };
    if (!(step > 0 && Number.isFinite(step))) return undefined;
    const recentValues = values.subarray(input.findIndexAtOrAfter(timeUs[index]! - MIN_STEADY_US), previousIndex);
    if (recentValues.some((value) => Number.isFinite(value) && Math.floor(value) !== counter - step)) return undefined;
    const isExact = previousIndex === index - 1 && !isGapBefore(input, index);
    return { atUs: timeUs[index]!, earliestUs: timeUs[isExact ? index : previousIndex]!, counter, step };
  }
}

/** Starts a lap where the GPS path crosses the start line. */
export class LineLapDetector extends LapDetector {
  override readonly support = { beforeUs: CLEARANCE_US, afterUs: MAX_FIX_GAP_US };
  private readonly projection: Projection;
  /** The right end of the line. The left one is the origin. */
  private readonly end: PlanePoint;
  private readonly isOneWay: boolean;

  constructor(definitionKey: string, { left, right, oneWay }: Extract<LapSource, { kind: 'line' }>) {
    super(definitionKey);
    this.projection = new Projection(left);
    this.end = this.projection.toPoint(right.latitude, right.longitude);
    this.isOneWay = oneWay === true;
  }

  /** Extends the change back one sample, because longitudes are interpolated from the previous one. */
  override handleInputChange(input: Series, { fromUs, toUs }: Span): void {
    const previousIndex = input.findIndexAtOrAfter(fromUs) - 1;
    super.handleInputChange(input, {
      fromUs: previousIndex >= 0 && isValidAt(input, previousIndex, fromUs) ? input.timeUs[previousIndex]! : fromUs,
      toUs,
    });
  }

  protected detectCrossing(index: number) {
    const latitudes = this.inputs[0]!;
    const { timeUs } = latitudes;
    const to = this.getPointAt(index);
    let previousIndex = index;
    let from: PlanePoint | undefined;
    while (to && !from && --previousIndex >= 0 && timeUs[index]! - timeUs[previousIndex]! <= MAX_FIX_GAP_US)
      from = this.getPointAt(previousIndex);
    if (!to || !from) return undefined;

    const { end } = this;
    const [fromSide, toSide] = [end.x * from.y - end.y * from.x, end.x * to.y - end.y * to.x];
    if (fromSide >= 0 === toSide >= 0 || (this.isOneWay && toSide < 0)) return undefined;
    const fraction = fromSide / (fromSide - toSide);
    const intersection = { x: from.x + fraction * (to.x - from.x), y: from.y + fraction * (to.y - from.y) };
    const lineFraction = (intersection.x * end.x + intersection.y * end.y) / (end.x ** 2 + end.y ** 2);
    if (lineFraction < 0 || lineFraction > 1) return undefined;

    const hasClearanceAt = (sampleIndex: number) => {
      const point = this.getPointAt(sampleIndex);
      return point !== undefined && Math.hypot(point.x - intersection.x, point.y - intersection.y) >= CLEARANCE_M;
    };
    const earlierIndex = Math.min(previousIndex, latitudes.findIndexAtOrAfter(timeUs[index]! - CLEARANCE_US));
    const laterIndex = latitudes.findIndexAtOrBefore(timeUs[index]! + CLEARANCE_US);
    if (!hasClearanceAt(earlierIndex) && !hasClearanceAt(laterIndex)) return undefined;

    const fixGapUs = timeUs[index]! - timeUs[previousIndex]!;
    const atUs = Math.round(timeUs[previousIndex]! + fraction * fixGapUs);
    const isExact = fixGapUs <= MAX_EXACT_GAP_US || (previousIndex === index - 1 && !isGapBefore(latitudes, index));
    return { atUs, earliestUs: isExact ? atUs : timeUs[previousIndex]! - 1 };
  }

  private getPointAt(index: number): PlanePoint | undefined {
    const fix = getFixAt(this.inputs[0]!, this.inputs[1]!, index);
    return fix && this.projection.toPoint(fix.latitude, fix.longitude);
  }
}
