import type { SampleRows } from './radio-batch';
import { RadioBatchBuffer } from './radio-batch-buffer';
import { type ClockSegment, type ClockState, SegmentTable } from './segment-table';
import { SignalClock } from './signal-clock';
import { type SignalContext, SignalSequence } from './signal-sequence';

export type { ClockSegment, ClockState };

/** Returns the function that receives the samples of one signal on one stream, in vehicle time. */
export type SampleSinkFactory<T> = (
  streamName: string,
  signalName: string,
) => (sample: T, timeUs: number, segmentId: number) => void;

/**
 * Converts a car's timestamps to *vehicle time*: car time plus a constant shift for each clock segment, chosen so that
 * all segments are aligned as they were on the ingest clock.
 *
 * Each ECU may have its own clock. Every signal is therefore followed separately, by a `SignalClock` for each stream,
 * and signals with the same delay share a segment of the `SegmentTable`.
 */
export class CarClock<T> {
  private readonly table: SegmentTable;
  private readonly signals = new Map<string, SignalContext>();
  private readonly streams = new Map<string, { clocks: Map<string, SignalClock<T>>; buffer: RadioBatchBuffer<T> }>();
  private readonly bufferingClocks = new Set<SignalClock<T>>();

  constructor(
    private readonly createSink: SampleSinkFactory<T>,
    restored?: ClockState,
  ) {
    this.table = new SegmentTable(restored);
  }

  getState(): ClockState {
    return this.table.getState();
  }

  /** Adds rows of parallel columns. A stream must deliver each signal in approximate ingest order. */
  addSamples(streamName: string, rows: SampleRows<T>): void {
    (this.streams.get(streamName)?.buffer ?? this.addStream(streamName)).addRows(rows);
  }

  /** Advances real time by `elapsedUs`, so that buffered samples are emitted even if no more arrive. */
  advanceTime(elapsedUs: number): void {
    for (const { buffer } of this.streams.values()) buffer.advanceTime(elapsedUs);
    for (const clock of this.bufferingClocks) {
      clock.advanceTime(elapsedUs);
      if (!clock.hasBufferedSamples) this.bufferingClocks.delete(clock);
    }
  }

  /** Removes the segments and signals that ended before `ingestUs`. Call it after evicting their samples. */
  evictBefore(ingestUs: number): void {
    this.table.evictBefore(ingestUs);
    for (const { knownSegments } of this.signals.values())
      for (const segment of knownSegments) if (!this.table.has(segment)) knownSegments.delete(segment);
    for (const { clocks } of this.streams.values()) {
      for (const [name, { lastIngestUs, hasBufferedSamples, sequence }] of clocks) {
        if (lastIngestUs >= ingestUs || hasBufferedSamples) continue;
        clocks.delete(name);
        sequence.context.sequences.delete(sequence);
        if (sequence.context.sequences.size === 0) this.signals.delete(name);
      }
    }
  }

  private addStream(streamName: string): RadioBatchBuffer<T> {
    const clocks = new Map<string, SignalClock<T>>();
    const buffer = new RadioBatchBuffer<T>(
      (name) => clocks.get(name),
      (name, value, carUs, ingestUs) => {
        const clock = clocks.get(name) ?? this.createSignalClock(streamName, name);
        clock.addSample(value, carUs, ingestUs);
        if (clock.hasBufferedSamples) this.bufferingClocks.add(clock);
      },
    );
    this.streams.set(streamName, { clocks, buffer });
    return buffer;
  }

  private createSignalClock(streamName: string, name: string): SignalClock<T> {
    const context = this.signals.get(name) ?? { table: this.table, knownSegments: new Set(), sequences: new Set() };
    const sequence = new SignalSequence(context);
    const clock = new SignalClock(sequence, this.createSink(streamName, name));
    this.signals.set(name, context);
    context.sequences.add(sequence);
    this.streams.get(streamName)!.clocks.set(name, clock);
    return clock;
  }
}

/** Returns a function that converts a stored sample's vehicle time back to the car's original timestamp. */
export function createCarTimeConverter({ segments }: ClockState): (timeUs: number, segmentId: number) => number {
  const shiftsUs = new Map(segments.map((segment) => [segment.id, segment.shiftUs]));
  return (timeUs, segmentId) => timeUs - (shiftsUs.get(segmentId) ?? 0);
}
