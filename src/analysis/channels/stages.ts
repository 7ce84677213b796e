/** The stages that output a series, except the integral. None outputs a sample while a required input has expired. */

import { getHoldDurationUs, isGapBefore } from '../../series/sample-interval';
import type { Span } from '../../time/span';
import { SECOND_US } from '../../time/units';
import type { AggregateNode } from '../expression/ast';
import { DerivedSeries, isEstimate, SampleBuffer } from '../incremental/derived-series';
import { MergedCursor } from '../incremental/merged-cursor';
import { Stage } from '../incremental/stage';

export type Evaluator = (row: Pick<MergedCursor, 'values' | 'timeUs'>) => number;

export abstract class SeriesStage extends Stage {
  readonly output = new DerivedSeries();
  /** Whether an output sample depends on the previous output sample. */
  protected isStateful = false;

  protected abstract computeSamples(span: Span, buffer: SampleBuffer): void;

  protected compute(span: Span): boolean {
    const buffer = new SampleBuffer();
    this.computeSamples(span, buffer);
    // A span with no samples passes on the state before it, which may have changed.
    return (this.output.replaceSpan(span, buffer) || buffer.timeUs.length === 0) && this.isStateful;
  }
}

export class FormulaStage extends SeriesStage {
  /** There is no output at a time at which one of `requirements` is NaN. */
  constructor(
    private readonly evaluate: Evaluator,
    private readonly requirements: readonly Evaluator[] = [],
  ) {
    super();
  }

  protected computeSamples(span: Span, buffer: SampleBuffer): void {
    for (const cursor = new MergedCursor(this.inputs, span); cursor.next();) {
      if (cursor.validCount < this.inputs.length || !this.meetsRequirements(cursor)) continue;
      buffer.add(cursor.timeUs, this.evaluate(cursor), cursor.segmentId, cursor.getHoldUs(), cursor.isEstimate);
    }
  }

  private meetsRequirements(cursor: MergedCursor): boolean {
    for (const evaluate of this.requirements) if (Number.isNaN(evaluate(cursor))) return false;
    return true;
  }
}

export class AggregateStage extends SeriesStage {
  constructor(private readonly aggregate: AggregateNode) {
    super();
  }

  protected computeSamples(span: Span, buffer: SampleBuffer): void {
    const { reducer, skipsStale } = this.aggregate;
    for (const cursor = new MergedCursor(this.inputs, span); cursor.next();) {
      if (!skipsStale && cursor.validCount < this.inputs.length) continue;
      let count = 0;
      let result = 0;
      for (const value of cursor.values) {
        if (Number.isNaN(value)) continue;
        if (count++ === 0) result = value;
        else
          result =
            reducer === 'max' ? Math.max(result, value) : reducer === 'min' ? Math.min(result, value) : result + value;
      }
      const isPartial = count < this.inputs.length && reducer !== 'count';
      if (reducer === 'count') result = count;
      else if (count === 0 || (isPartial && !skipsStale)) result = Number.NaN;
      else if (reducer === 'mean') result /= count;
      buffer.add(cursor.timeUs, result, cursor.segmentId, cursor.getHoldUs(skipsStale), isPartial && skipsStale);
    }
  }
}

/** A stage with one input, which outputs at most one sample for each input sample. */
abstract class FilterStage extends SeriesStage {
  constructor(protected readonly windowUs: number) {
    super();
    this.support.afterUs = windowUs;
  }

  /**
   * Returns a function that computes the output for each input index. Call it with consecutive indices from
   * `firstIndex`.
   */
  protected abstract createFilter(firstIndex: number): (index: number) => number | undefined;

  protected computeSamples({ fromUs, toUs }: Span, buffer: SampleBuffer): void {
    const input = this.inputs[0]!;
    const firstIndex = input.findIndexAtOrAfter(fromUs);
    const computeValue = this.createFilter(firstIndex);
    for (let index = firstIndex; index < input.length && input.timeUs[index]! < toUs; index++) {
      const value = computeValue(index);
      if (value === undefined) continue;
      buffer.add(
        input.timeUs[index]!,
        value,
        input.segmentIds[index]!,
        getHoldDurationUs(input, index),
        isEstimate(input, index),
      );
    }
  }
}

export class DerivativeStage extends FilterStage {
  protected createFilter() {
    const input = this.inputs[0]!;
    const { timeUs, values, segmentIds } = input;
    return (index: number) => {
      // Of samples that share a timestamp, only the last has a time difference to divide by.
      if (index + 1 < input.length && timeUs[index + 1] === timeUs[index]) return undefined;
      const isAdjacent = this.windowUs === 0 && timeUs[index - 1] !== timeUs[index];
      const baseIndex = isAdjacent ? index - 1 : input.findIndexAtOrBefore(timeUs[index]! - Math.max(this.windowUs, 1));
      if (isGapBefore(input, baseIndex + 1) || segmentIds[baseIndex] !== segmentIds[index]) return undefined;
      return ((values[index]! - values[baseIndex]!) / (timeUs[index]! - timeUs[baseIndex]!)) * SECOND_US;
    };
  }
}

/**
 * Divides time into blocks of `windowUs`, so that a window is a suffix of one block plus a prefix of the next. Unlike a
 * running sum, this never subtracts: an outlier leaves no rounding error behind, and the result does not depend on
 * where computation started.
 */
export class MovingMeanStage extends FilterStage {
  protected createFilter() {
    const input = this.inputs[0]!;
    const { timeUs, values } = input;
    let blockEndUs = Number.NEGATIVE_INFINITY;
    let blockStartIndex = 0;
    let oldestIndex = 0;
    let nextIndex = 0;
    let sum = 0;
    let count = 0;
    /** The sums and counts of the last 0, 1, 2… samples of the previous block. */
    let tailSums = [0];
    let tailCounts = [0];
    return (index: number) => {
      if (timeUs[index]! >= blockEndUs) {
        blockEndUs = (Math.floor(timeUs[index]! / this.windowUs) + 1) * this.windowUs;
        nextIndex = blockStartIndex = input.findIndexAtOrAfter(blockEndUs - this.windowUs);
        oldestIndex = input.findIndexAtOrBefore(timeUs[index]! - this.windowUs) + 1;
        [sum, count, tailSums, tailCounts] = [0, 0, [0], [0]];
        for (let offset = 0; offset < blockStartIndex - oldestIndex; offset++) {
          const value = values[blockStartIndex - 1 - offset]!;
          tailSums.push(tailSums[offset]! + (Number.isFinite(value) ? value : 0));
          tailCounts.push(tailCounts[offset]! + Number(Number.isFinite(value)));
        }
      }
      for (; nextIndex <= index; nextIndex++) {
        if (!Number.isFinite(values[nextIndex])) continue;
        sum += values[nextIndex]!;
        count++;
      }
      while (timeUs[oldestIndex]! <= timeUs[index]! - this.windowUs) oldestIndex++;
      const tailLength = blockStartIndex - oldestIndex;
      return Number.isFinite(values[index])
        ? (tailSums[tailLength]! + sum) / (tailCounts[tailLength]! + count)
        : Number.NaN;
    };
  }
}

/** A first-order low-pass filter that is exact for uneven sample intervals. It resets after a gap. */
export class LowPassStage extends FilterStage {
  protected override isStateful = true;
  protected override dependsOnHistory = true;

  constructor(private readonly cutoffHz: number) {
    super(0);
  }

  protected createFilter(firstIndex: number) {
    const input = this.inputs[0]!;
    const { timeUs, values } = input;
    const previousIndex = firstIndex > 0 ? this.output.findIndexAtOrBefore(timeUs[firstIndex - 1]!) : -1;
    let filtered =
      this.output.timeUs[previousIndex] === timeUs[firstIndex - 1]
        ? (this.output.values[previousIndex] ?? Number.NaN)
        : Number.NaN;
    return (index: number) => {
      if (!Number.isFinite(filtered) || isGapBefore(input, index)) filtered = values[index]!;
      else {
        const seconds = (timeUs[index]! - timeUs[index - 1]!) / SECOND_US;
        filtered -= (values[index]! - filtered) * Math.expm1(-2 * Math.PI * this.cutoffHz * seconds);
      }
      return filtered;
    };
  }
}
