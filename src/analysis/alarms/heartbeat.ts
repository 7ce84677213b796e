import type { Series } from '../../series/series';
import type { Span } from '../../time/span';
import { MS_US } from '../../time/units';
import { SeriesStage } from '../channels/stages';
import { getNewestUs, type SampleBuffer } from '../incremental/derived-series';
import { MAX_TIME_US, MIN_TIME_US } from '../incremental/spans';

const SLOT_US = 100 * MS_US;

/**
 * Returns the gap that interrupts the heartbeat of a no-data rule with `timeoutS`. There are only four values, so that
 * rules can share a stage.
 */
export function getMaxHeartbeatGapUs(timeoutS: number): number {
  return (timeoutS < 1 ? 250 : timeoutS < 3 ? 600 : timeoutS < 10 ? 1_500 : 5_000) * MS_US;
}

/**
 * Outputs one sample for each `SLOT_US` in which any input has a sample, at the first such timestamp. Its value is the
 * time since which the vehicle has sent data with no gap above `maxGapUs`.
 */
export class HeartbeatStage extends SeriesStage {
  protected override isStateful = true;
  protected override gridUs = SLOT_US;
  protected override samplesPerStep = 32_768;

  constructor(private readonly maxGapUs: number) {
    super();
  }

  /** Invalidates only from the first sample of each input that was added or removed. */
  protected override handleInputsReplaced(previousInputs: readonly Series[]): void {
    const changed = new Set(previousInputs);
    for (const input of this.inputs) if (!changed.delete(input)) changed.add(input);
    for (const input of changed) if (input.length > 0) this.invalidate({ fromUs: input.timeUs[0]!, toUs: MAX_TIME_US });
  }

  protected computeSamples({ fromUs, toUs }: Span, buffer: SampleBuffer): void {
    const firstUsBySlot = new Map<number, number>();
    for (const input of this.inputs) {
      if (getNewestUs(input) < fromUs) continue;
      for (let index = input.findIndexAtOrAfter(fromUs); index < input.length && input.timeUs[index]! < toUs; index++) {
        const slot = Math.floor(input.timeUs[index]! / SLOT_US);
        if (input.timeUs[index]! < (firstUsBySlot.get(slot) ?? MAX_TIME_US))
          firstUsBySlot.set(slot, input.timeUs[index]!);
      }
    }
    const previousIndex = this.output.findIndexAtOrAfter(fromUs) - 1;
    let lastUs = this.output.timeUs[previousIndex] ?? MIN_TIME_US;
    let activeSinceUs = this.output.values[previousIndex] ?? MIN_TIME_US;
    for (const heartbeatUs of Float64Array.from(firstUsBySlot.values()).sort()) {
      if (heartbeatUs - lastUs > this.maxGapUs) activeSinceUs = heartbeatUs;
      buffer.add(heartbeatUs, activeSinceUs, 0, this.maxGapUs, false);
      lastUs = heartbeatUs;
    }
  }
}
