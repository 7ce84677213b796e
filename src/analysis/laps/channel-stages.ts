/** The stages of the lap channels. None outputs a sample whose value is unknown. */

import { getHoldDurationUs, getValueAt, isGapBefore } from '../../series/sample-interval';
import type { Series } from '../../series/series';
import { countWhile } from '../../time/binary-search';
import type { Span } from '../../time/span';
import { SECOND_US } from '../../time/units';
import { SeriesStage } from '../channels/stages';
import type { DistanceSource } from '../definitions';
import { isEstimate, type SampleBuffer } from '../incremental/derived-series';
import { MAX_TIME_US, MIN_TIME_US } from '../incremental/spans';
import type { LapTrace } from '../results';
import { createElapsedLookup } from './overlay';
import { createDistanceFunction, isGapDistanceKnown, MAX_ESTIMATED_GAP_US, MAX_LEAD_IN_US } from './trace';

/** A lap with an exact start. It ends at the earliest time at which the next lap may have started. */
export interface ChannelLap extends Span {
  /** The earlier lap that it is compared with, unless there is a fixed reference. */
  reference: Span | undefined;
}

/** What the stages read besides their input series. Its owner calls `invalidateFrom` when it changes. */
export interface LapTimeline {
  readonly laps: readonly ChannelLap[];
  readonly fixedReference: LapTrace | undefined;
  getTrace(startUs: number): LapTrace | undefined;
}

/** Outputs at most one sample for each timestamp of its first input. */
export abstract class LapChannelStage extends SeriesStage {
  constructor(protected readonly timeline: LapTimeline) {
    super();
  }

  /** Returns a function that gives the value at an input index, or NaN. Call it with increasing indices. */
  protected abstract createEvaluator(): (index: number, lap: ChannelLap) => number;

  /** Samples are computed only after lap detection. Earlier, they would continue a lap that has ended. */
  override get isWaitingForHistory(): boolean {
    return true;
  }

  override runLiveStep(): void {
    // See `isWaitingForHistory`.
  }

  invalidateFrom(fromUs: number): void {
    this.invalidate({ fromUs, toUs: MAX_TIME_US });
  }

  /** Extends the change back one sample, because longitudes are interpolated from the previous one. */
  override handleInputChange(input: Series, span: Span): void {
    super.handleInputChange(input, { ...span, fromUs: getPreviousSampleUs(input, span.fromUs) });
  }

  protected computeSamples({ fromUs, toUs }: Span, buffer: SampleBuffer): void {
    const input = this.inputs[0]!;
    const { laps } = this.timeline;
    const evaluate = this.createEvaluator();
    let lapIndex = countWhile(laps, (lap) => lap.toUs <= fromUs);
    for (let index = input.findIndexAtOrAfter(fromUs); index < input.length && input.timeUs[index]! < toUs; index++) {
      const atUs = input.timeUs[index]!;
      while (lapIndex < laps.length && laps[lapIndex]!.toUs <= atUs) lapIndex++;
      const lap = laps[lapIndex];
      if (!lap) return;
      if (atUs < lap.fromUs || (index + 1 < input.length && input.timeUs[index + 1] === atUs)) continue;
      const value = evaluate(index, lap);
      if (Number.isFinite(value))
        buffer.add(atUs, value, input.segmentIds[index]!, getHoldDurationUs(input, index), isEstimate(input, index));
    }
  }
}

function getPreviousSampleUs(series: Series, timeUs: number): number {
  return series.timeUs[series.findIndexAtOrAfter(timeUs) - 1] ?? timeUs;
}

/** The inputs are a signal that supplies the timestamps, and the lap source's signals, which must not be stale. */
export class LapTimeStage extends LapChannelStage {
  protected createEvaluator() {
    const [clock, ...sources] = this.inputs;
    return (index: number, lap: ChannelLap) => {
      const atUs = clock!.timeUs[index]!;
      const isTimed = sources.every((source) => Number.isFinite(getValueAt(source, atUs)));
      return isTimed ? (atUs - lap.fromUs) / SECOND_US : Number.NaN;
    };
  }
}

/** The inputs are the signals of `source`. After a gap of unknown distance, the rest of the lap has no samples. */
export class LapDistanceStage extends LapChannelStage {
  protected override isStateful = true;

  constructor(
    timeline: LapTimeline,
    private readonly source: DistanceSource,
  ) {
    super(timeline);
  }

  protected createEvaluator() {
    const { source, output } = this;
    const input = this.inputs[0]!;
    const { timeUs } = input;
    const getDistanceM = createDistanceFunction(source, input, () => this.inputs[1]!);
    let last = { index: -1, metres: Number.NaN };
    const isUsable = (index: number) => Number.isFinite(getDistanceM(index, index));
    const getMetresAt = (index: number) => {
      if (index === last.index) return last.metres;
      const outputIndex = output.findIndexAtOrBefore(timeUs[index]!);
      return output.timeUs[outputIndex] === timeUs[index] ? output.values[outputIndex]! : Number.NaN;
    };
    const computeMetres = (index: number, { fromUs }: ChannelLap) => {
      const atUs = timeUs[index]!;
      if (atUs === fromUs) return 0;
      let previousIndex = index - 1;
      let isGap = isGapBefore(input, index);
      for (; timeUs[previousIndex]! >= fromUs - MAX_LEAD_IN_US; previousIndex--) {
        const isSuperseded = timeUs[previousIndex] === timeUs[previousIndex + 1];
        if (!isSuperseded && isUsable(previousIndex)) break;
        isGap ||= !isSuperseded || isGapBefore(input, previousIndex);
      }
      if (previousIndex < 0) return Number.NaN;
      const previousUs = timeUs[previousIndex]!;
      const stepM = getDistanceM(previousIndex, index);
      if (isGap && !isGapDistanceKnown(source, input, previousIndex, index)) return Number.NaN;
      if (previousUs >= fromUs) return getMetresAt(previousIndex) + stepM;
      if (isGap && atUs - previousUs > MAX_ESTIMATED_GAP_US) return Number.NaN;
      return (stepM * (atUs - fromUs)) / (atUs - previousUs);
    };
    return (index: number, lap: ChannelLap) => {
      if (!isUsable(index)) return Number.NaN;
      last = { index, metres: computeMetres(index, lap) };
      return last.metres;
    };
  }
}

interface ReferenceTiming extends Span {
  lapTimeS: number;
  getElapsedS(metres: number): number;
}

function createReferenceTiming(trace: LapTrace | undefined, span: Span): ReferenceTiming {
  return {
    ...span,
    lapTimeS: trace?.elapsedS.at(-1) ?? Number.NaN,
    getElapsedS: trace ? createElapsedLookup(trace) : () => Number.NaN,
  };
}

/**
 * Outputs the time lost to the reference, or with `isPrediction` the reference's lap time plus that. The inputs are the
 * lap distance, the lap time, and the signals of the distance source.
 */
export class LapDeltaStage extends LapChannelStage {
  /** By start time. An entry outlives its lap's samples. */
  private readonly references = new Map<number, ReferenceTiming>();

  constructor(
    timeline: LapTimeline,
    private readonly isPrediction: boolean,
  ) {
    super(timeline);
  }

  override handleInputChange(input: Series, span: Span): void {
    super.handleInputChange(input, span);
    if (this.inputs.indexOf(input) < 2) return;
    const changedFromUs = getPreviousSampleUs(input, span.fromUs);
    for (const { fromUs, toUs } of this.references.values()) {
      if (changedFromUs > toUs || span.toUs < fromUs - MAX_LEAD_IN_US) continue;
      this.references.delete(fromUs);
      this.invalidateFrom(toUs);
    }
  }

  override finalizeBefore(beforeUs: number): void {
    super.finalizeBefore(beforeUs);
    const neededUs = new Set(this.timeline.laps.map((lap) => lap.toUs > beforeUs && lap.reference?.fromUs));
    for (const startUs of this.references.keys()) if (!neededUs.has(startUs)) this.references.delete(startUs);
  }

  protected override handleInputsReplaced(): void {
    this.references.clear();
    this.invalidateFrom(MIN_TIME_US);
  }

  protected createEvaluator() {
    const [distance, time] = this.inputs as [Series, Series];
    const { fixedReference } = this.timeline;
    const fixedTiming = fixedReference && createReferenceTiming(fixedReference, { fromUs: 0, toUs: 0 });
    return (index: number, lap: ChannelLap) => {
      const timing = fixedTiming ?? (lap.reference && this.getReferenceTiming(lap.reference));
      const timeIndex = time.findIndexAtOrBefore(distance.timeUs[index]!);
      if (!timing || time.timeUs[timeIndex] !== distance.timeUs[index]) return Number.NaN;
      const deltaS = time.values[timeIndex]! - timing.getElapsedS(distance.values[index]!);
      return this.isPrediction ? timing.lapTimeS + deltaS : deltaS;
    };
  }

  private getReferenceTiming(span: Span): ReferenceTiming {
    if (this.references.get(span.fromUs)?.toUs !== span.toUs)
      this.references.set(span.fromUs, createReferenceTiming(this.timeline.getTrace(span.fromUs), span));
    return this.references.get(span.fromUs)!;
  }
}
