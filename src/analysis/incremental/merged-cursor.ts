import { getHoldDurationUs, isValidAt } from '../../series/sample-interval';
import type { Series } from '../../series/series';
import type { Span } from '../../time/span';
import { findIndexNearEnd, isEstimate } from './derived-series';
import { MAX_TIME_US, MIN_TIME_US } from './spans';

/**
 * Iterates over every timestamp in `span` at which any input has a sample. The other inputs hold their last value until
 * it expires.
 */
export class MergedCursor {
  timeUs = MIN_TIME_US;
  /** The previous timestamp, which may be before `span`. */
  previousUs = MIN_TIME_US;
  /**
   * The highest clock segment id of the inputs that have not expired. Inputs may be on different clocks, so it must not
   * depend on which of them has a sample at `timeUs`.
   */
  segmentId = 0;
  /** Each input's value, or NaN if it has expired. */
  readonly values: number[] = [];
  /** The index of each input's latest sample, or -1. */
  readonly indices: number[] = [];
  /** The number of inputs that have not expired. */
  validCount = 0;
  /** Whether every input was valid from `previousUs` to `timeUs`, within one clock segment. */
  isContiguous = false;
  /** When each input's latest sample expires. It is expensive to compute, so it is NaN until `getHoldUs` needs it. */
  private readonly expiriesUs: number[] = [];
  private nextUs = MAX_TIME_US;

  constructor(
    private readonly inputs: readonly Series[],
    private readonly span: Span,
  ) {
    for (const input of inputs) {
      const nextIndex = findIndexNearEnd(input, span.fromUs);
      this.indices.push(nextIndex - 1);
      this.values.push(Number.NaN);
      this.expiriesUs.push(Number.NaN);
      if (nextIndex > 0) this.timeUs = Math.max(this.timeUs, input.timeUs[nextIndex - 1]!);
      if (nextIndex < input.length) this.nextUs = Math.min(this.nextUs, input.timeUs[nextIndex]!);
    }
  }

  next(): boolean {
    const timeUs = this.nextUs;
    if (timeUs >= this.span.toUs) return false;
    const { inputs, indices, values, expiriesUs } = this;
    let nextUs = MAX_TIME_US;
    let validCount = 0;
    let isContiguous = true;
    let segmentId = 0;
    for (let inputIndex = 0; inputIndex < inputs.length; inputIndex++) {
      const input = inputs[inputIndex]!;
      let index = indices[inputIndex]!;
      const expiryUs = expiriesUs[inputIndex]!;
      let isValid = index >= 0 && (Number.isNaN(expiryUs) ? isValidAt(input, index, timeUs) : timeUs <= expiryUs);
      isContiguous &&= isValid;
      if (index + 1 < input.length && input.timeUs[index + 1] === timeUs) {
        indices[inputIndex] = ++index;
        expiriesUs[inputIndex] = Number.NaN;
        isContiguous &&= input.segmentIds[index] === input.segmentIds[index - 1];
        isValid = true;
      } else if (!isValid) {
        expiriesUs[inputIndex] = MIN_TIME_US;
      }
      values[inputIndex] = isValid ? input.values[index]! : Number.NaN;
      if (isValid) {
        validCount++;
        segmentId = Math.max(segmentId, input.segmentIds[index]!);
      }
      if (index + 1 < input.length && input.timeUs[index + 1]! < nextUs) nextUs = input.timeUs[index + 1]!;
    }
    this.previousUs = this.timeUs;
    this.timeUs = timeUs;
    this.nextUs = nextUs;
    this.validCount = validCount;
    this.segmentId = segmentId;
    this.isContiguous = isContiguous;
    return true;
  }

  /** Returns the time until the first valid input expires, or the last one if `untilLastExpiry` is set. */
  getHoldUs(untilLastExpiry = false): number {
    const { inputs, indices, expiriesUs } = this;
    let untilUs = untilLastExpiry ? MIN_TIME_US : MAX_TIME_US;
    for (let inputIndex = 0; inputIndex < inputs.length; inputIndex++) {
      if (Number.isNaN(expiriesUs[inputIndex]))
        expiriesUs[inputIndex] =
          inputs[inputIndex]!.timeUs[indices[inputIndex]!]! +
          getHoldDurationUs(inputs[inputIndex]!, indices[inputIndex]!);
      if (expiriesUs[inputIndex] !== MIN_TIME_US && expiriesUs[inputIndex]! > untilUs === untilLastExpiry)
        untilUs = expiriesUs[inputIndex]!;
    }
    return untilUs - this.timeUs;
  }

  get isEstimate(): boolean {
    for (let inputIndex = 0; inputIndex < this.inputs.length; inputIndex++)
      if (isEstimate(this.inputs[inputIndex]!, this.indices[inputIndex]!)) return true;
    return false;
  }
}
