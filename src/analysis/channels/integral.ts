import { findLastEndUs, type Span } from '../../time/span';
import { MINUTE_US, SECOND_US } from '../../time/units';
import { EMPTY_SERIES, isEstimate, type SampleBuffer } from '../incremental/derived-series';
import { MergedCursor } from '../incremental/merged-cursor';
import { MAX_TIME_US, MIN_TIME_US } from '../incremental/spans';
import type { StageContext } from '../incremental/stage';
import { SeriesStage } from './stages';

/** After a longer gap with no known data loss, the car is assumed to have been switched off. */
const MAX_DROPOUT_US = 10 * SECOND_US;
/** The longest span of lost data across which a rate is interpolated. */
const MAX_LOSS_US = 5 * MINUTE_US;

/** Whether a rate is interpolated linearly across a gap of `gapUs`. If not, the gap adds nothing to an integral. */
export function shouldInterpolateGap(gapUs: number, isLost: boolean, isRestart: boolean): boolean {
  return isLost ? gapUs <= MAX_LOSS_US : !isRestart && gapUs <= MAX_DROPOUT_US;
}

/** The state of an integral at one of its samples. */
export interface IntegralCheckpoint {
  atUs: number;
  total: number;
  rate: number;
  /** The clock segment. Undefined in a checkpoint restored from a snapshot. */
  segmentId?: number | undefined;
  isEstimate: boolean;
}

/** Integrates input 0 by the trapezoidal rule. The total is zero while the optional input 1 is non-zero. */
export class IntegralStage extends SeriesStage {
  protected override isStateful = true;
  protected override dependsOnHistory = true;
  /** The state before the first stored sample. */
  private initial: IntegralCheckpoint;
  private adjustedVersion = -1;

  /** `restored` is the checkpoint from a snapshot. Samples that are loaded again must integrate to its total. */
  constructor(
    private readonly context: StageContext,
    private restored: IntegralCheckpoint | undefined,
  ) {
    super();
    this.initial = {
      atUs: MIN_TIME_US,
      total: restored?.total ?? 0,
      rate: 0,
      isEstimate: restored?.isEstimate ?? false,
    };
  }

  override handleMissingSpanChange(span: Span): void {
    this.handleInputChange(this.inputs[0] ?? EMPTY_SERIES, span);
  }

  override handleSetupChange(fromUs: number, isEdit: boolean): void {
    // The restored total was computed with the old value.
    if (isEdit && this.restored && fromUs <= this.restored.atUs) this.restored = undefined;
    super.handleSetupChange(fromUs, isEdit);
  }

  override finalizeBefore(beforeUs: number): void {
    super.finalizeBefore(beforeUs);
    this.initial = this.getCheckpointBefore(this.finalizedUs);
    if (this.restored && this.restored.atUs < this.initial.atUs) this.restored = undefined;
  }

  createCheckpoint(): IntegralCheckpoint | undefined {
    const { segmentId: _, ...newest } = this.getCheckpointBefore(MAX_TIME_US);
    return newest.atUs > (this.restored?.atUs ?? MIN_TIME_US) ? newest : this.restored;
  }

  protected computeSamples(span: Span, buffer: SampleBuffer): void {
    let last = this.getCheckpointBefore(span.fromUs);
    const { restored, inputs } = this;
    for (const cursor = new MergedCursor(inputs, span); cursor.next();) {
      const { timeUs, segmentId } = cursor;
      const [rate = 0, reset = 0] = cursor.values;
      if (!Number.isFinite(rate) || Number.isNaN(reset)) continue;
      // With a reset input, earlier values cannot be derived from the restored total.
      if (restored && timeUs < restored.atUs && inputs.length > 1) continue;
      let next = this.integrateStep(last, cursor, rate);
      if (restored && last.atUs < restored.atUs && restored.atUs <= timeUs) {
        const fromRestored = this.integrateStep(restored, cursor, rate);
        if (last.atUs > MIN_TIME_US) this.adjustInitialTotal(fromRestored.total, next.total, restored);
        next = fromRestored;
      }
      last = reset === 0 ? next : { ...next, total: 0, isEstimate: false };
      buffer.add(timeUs, last.total, segmentId, cursor.getHoldUs(), last.isEstimate);
    }
  }

  private integrateStep(last: IntegralCheckpoint, cursor: MergedCursor, rate: number): IntegralCheckpoint {
    const { timeUs: atUs, segmentId } = cursor;
    const next: IntegralCheckpoint = {
      atUs,
      total: last.total,
      rate,
      segmentId,
      isEstimate: last.isEstimate || cursor.isEstimate,
    };
    if (last.atUs === MIN_TIME_US || last.atUs === atUs) return next;
    const isLost = findLastEndUs(this.context.missingSpans, atUs) > last.atUs;
    const isRestart = (last.segmentId ?? segmentId) !== segmentId;
    const isContiguous = cursor.isContiguous && cursor.previousUs === last.atUs;
    if (isContiguous || shouldInterpolateGap(atUs - last.atUs, isLost, isRestart)) {
      next.total += (((last.rate + rate) / 2) * (atUs - last.atUs)) / SECOND_US;
    }
    next.isEstimate ||= isLost || (!isContiguous && !isRestart);
    return next;
  }

  /** Offsets the initial total so that the values before `restored` integrate to `expectedTotal`. */
  private adjustInitialTotal(expectedTotal: number, actualTotal: number, restored: IntegralCheckpoint): void {
    const { total } = this.initial;
    const isMismatched =
      Math.abs(expectedTotal - actualTotal) > 1e-9 * Math.max(Math.abs(expectedTotal), Math.abs(total));
    // With extreme values, rounding can prevent convergence, so adjust only once for each input version.
    const version = this.inputs[0]!.version;
    if (
      !isMismatched ||
      this.initial.atUs > MIN_TIME_US ||
      this.hasWorkBefore(restored.atUs) ||
      version === this.adjustedVersion
    )
      return;
    this.adjustedVersion = version;
    this.initial = { ...this.initial, total: total + expectedTotal - actualTotal };
    this.invalidate({ fromUs: MIN_TIME_US, toUs: restored.atUs });
  }

  private getCheckpointBefore(timeUs: number): IntegralCheckpoint {
    const { output } = this;
    const input = this.inputs[0] ?? EMPTY_SERIES;
    const index = output.findIndexAtOrAfter(timeUs) - 1;
    const atUs = output.timeUs[index] ?? MIN_TIME_US;
    if (atUs <= this.initial.atUs) return this.initial;
    const rate = input.values[input.findIndexAtOrBefore(atUs)] ?? 0;
    return {
      atUs,
      total: output.values[index]!,
      rate,
      segmentId: output.segmentIds[index],
      isEstimate: isEstimate(output, index),
    };
  }
}
