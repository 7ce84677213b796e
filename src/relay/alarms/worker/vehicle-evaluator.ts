import { MIN_TIME_US } from '../../../analysis/incremental/spans';
import { type RunSetup, SetupTracker } from '../../../analysis/setup/run-setups';
import { parseSnapshot, serializeSnapshot } from '../../../analysis/stored/serialize';
import { VehicleAnalysis } from '../../../analysis/vehicle-analysis';
import { CarClock } from '../../../series/car-clock';
import { createColumns } from '../../../series/columns';
import { Series } from '../../../series/series';
import { ALL_TIME, type Span, shiftSpan } from '../../../time/span';
import type { SampleRows } from './messages';

const TIME_SLICE_MS = 50;

interface SampleBuffer {
  timesUs: number[];
  values: number[];
  segmentIds: number[];
}

/** One vehicle's clock, recent samples and analysis. Parameters are in relay time. */
export class VehicleEvaluator {
  readonly signals = new Map<string, Series>();
  readonly analysis: VehicleAnalysis;
  /** Relay time minus vehicle time. */
  offsetUs = 0;
  /** Whether `analysis` may have work to do. */
  isDue = true;
  readonly #buffers = new Map<string, SampleBuffer>();
  readonly #clock = new CarClock<number>((_streamName, name) => (value, timeUs, segmentId) => {
    if (!this.#buffers.has(name)) this.#buffers.set(name, { timesUs: [], values: [], segmentIds: [] });
    const buffer = this.#buffers.get(name)!;
    buffer.timesUs.push(timeUs);
    buffer.values.push(value);
    buffer.segmentIds.push(segmentId);
  });
  readonly #setupTracker: SetupTracker;
  #updatedUs: number;

  /** `savedTotals` is a result of `serializeTotals`. */
  constructor(
    vehicle: string,
    public lastSampleUs: number,
    savedTotals: string | undefined,
  ) {
    this.#updatedUs = lastSampleUs;
    this.#setupTracker = new SetupTracker(vehicle, true);
    this.analysis = new VehicleAnalysis(this.signals, { saved: savedTotals });
  }

  /** Includes the samples of math channels. */
  get sampleCount(): number {
    return [...this.signals.values(), ...this.analysis.channels.values()].reduce((sum, { length }) => sum + length, 0);
  }

  /** `setups` are in wall time, which is relay time plus `stepUs`. */
  update(
    nowUs: number,
    rows: SampleRows | undefined,
    missingSpans: readonly Span[],
    setups: readonly RunSetup[] | undefined,
    stepUs: number,
  ): void {
    this.#clock.advanceTime(nowUs - this.#updatedUs);
    this.#updatedUs = nowUs;
    if (rows) {
      this.#clock.addSamples('live', rows);
      this.lastSampleUs = nowUs;
    }
    const getSetup = () => this.#setupTracker.getTimeline(setups, this.offsetUs + stepUs);
    if (!this.isDue && this.#buffers.size === 0 && getSetup() === this.analysis.setup) return;
    for (const [name, { timesUs, values, segmentIds }] of this.#buffers) {
      if (!this.signals.has(name)) this.signals.set(name, new Series());
      this.signals.get(name)!.merge(createColumns(timesUs, values, segmentIds));
    }
    this.#buffers.clear();
    // The offset is unknown until the clock has emitted a sample.
    if (this.signals.size === 0) return;
    this.offsetUs = this.#clock.getState().offsetUs;
    this.analysis.setSetup(getSetup());
    this.analysis.setMissingSpans(missingSpans.map((span) => shiftSpan(span, -this.offsetUs)));
    this.isDue = this.analysis.update(nowUs - this.offsetUs, TIME_SLICE_MS);
  }

  /** Returns a snapshot with only the integrals, or undefined if there are none. */
  serializeTotals(): string | undefined {
    const snapshot = parseSnapshot(this.analysis.serialize());
    if (snapshot.checkpoints.length === 0) return undefined;
    // The next process has another vehicle time, so each checkpoint is moved before any sample.
    for (const [, checkpoint] of snapshot.checkpoints) checkpoint.atUs = MIN_TIME_US;
    return serializeSnapshot({ ...snapshot, alarms: [] });
  }

  /** Finalizes the results before `beforeUs`, and removes their samples. */
  evictBefore(beforeUs: number): void {
    const span = { fromUs: ALL_TIME.fromUs, toUs: beforeUs - this.offsetUs };
    this.analysis.beginEviction(span);
    // A no-data rule measures from a signal's last sample, so that one stays.
    for (const series of this.signals.values())
      series.remove({ ...span, toUs: Math.min(span.toUs, series.timeUs[series.length - 1]!) });
    this.analysis.endEviction();
    this.#clock.evictBefore(beforeUs);
  }
}
