import { MINUTE_US, SECOND_US } from '../time/units';
import { getLogSpanUs } from './log-builder';
import type { LogSignal, LogVehicle } from './types';

/** A longer gap is shortened to one second, so that one sample with an outlier timestamp cannot stall playback. */
const MAX_WAIT_US = 10 * MINUTE_US;

export interface PlaybackSample {
  vehicle: string;
  name: string;
  /** The timestamp to publish. It is positive, and greater than the signal's previous one unless they are equal in the log. */
  carUs: number;
  value: number;
  /** When to publish, relative to the start of the first pass. */
  dueUs: number;
}

interface SignalCursor {
  vehicle: string;
  signal: LogSignal;
  /** The index of the next sample in this pass. `logUs` is its time in the log. */
  index: number;
  logUs: number;
  publishedUs: number;
}

/** Restores a min-heap ordered by `logUs` after its root has changed. */
function siftDown(heap: SignalCursor[]): void {
  const cursor = heap[0]!;
  let index = 0;
  for (let child = 1; child < heap.length; child = 2 * index + 1) {
    if (child + 1 < heap.length && heap[child + 1]!.logUs < heap[child]!.logUs) child++;
    if (heap[child]!.logUs >= cursor.logUs) break;
    heap[index] = heap[child]!;
    index = child;
  }
  heap[index] = cursor;
}

/** Schedules a log's samples for playback as live data, in repeated passes. It reads no clock. */
export class Playback {
  /** Whether the timestamps were shifted to `nowUs`, because the log's include zero, which Mapache drops. */
  readonly isShifted: boolean;
  private readonly cursors: SignalCursor[];
  private readonly firstUs: number;
  private readonly lastUs: number;
  /** The pause between passes: the mean interval of the signal with the most samples. */
  private readonly passGapUs: number;
  private passStartUs: number;
  private dueUs = 0;

  constructor(
    vehicles: readonly LogVehicle[],
    private readonly speed: number,
    nowUs: number,
  ) {
    this.cursors = vehicles.flatMap(({ id, signals }) =>
      signals.map((signal) => ({ vehicle: id, signal, index: 0, logUs: 0, publishedUs: 0 })),
    );
    [this.firstUs, this.lastUs] = getLogSpanUs(vehicles);
    this.isShifted = this.firstUs <= 0;
    this.passStartUs = this.isShifted ? nowUs : this.firstUs;
    const times = this.cursors.map(({ signal }) => signal.carUs).reduce((a, b) => (b.length > a.length ? b : a));
    const meanStepUs = times.length > 1 ? (times.at(-1)! - times[0]!) / (times.length - 1) : SECOND_US;
    this.passGapUs = Math.ceil(Math.min(meanStepUs, SECOND_US) / speed);
  }

  /** Converts a log time, such as a lap mark, to its published time in the current or next pass. */
  toPublishedUs(logUs: number): number {
    return this.passStartUs + Math.round((logUs - this.firstUs) / this.speed);
  }

  /** Yields every sample once, in time order. Each pass starts after the previous one ends. */
  *generatePass(): Generator<PlaybackSample> {
    for (const cursor of this.cursors) {
      cursor.index = 0;
      cursor.logUs = cursor.signal.carUs[0]!;
    }
    // A sorted array is a heap.
    const heap = this.cursors.toSorted((a, b) => a.logUs - b.logUs);
    let previousUs = this.firstUs;
    for (let cursor = heap[0]!; cursor.logUs <= this.lastUs; cursor = heap[0]!) {
      const { vehicle, signal, logUs } = cursor;
      const waitUs = (logUs - previousUs) / this.speed;
      this.dueUs += waitUs > MAX_WAIT_US ? SECOND_US : waitUs;
      previousUs = logUs;
      // A high speed can round two samples to the same µs, which a server would treat as duplicates.
      if (signal.carUs[cursor.index - 1] !== logUs)
        cursor.publishedUs = Math.max(this.toPublishedUs(logUs), cursor.publishedUs + 1);
      yield {
        vehicle,
        name: signal.name,
        carUs: cursor.publishedUs,
        value: signal.values[cursor.index]!,
        dueUs: this.dueUs,
      };
      cursor.logUs = signal.carUs[++cursor.index] ?? Number.POSITIVE_INFINITY;
      siftDown(heap);
    }
    this.passStartUs =
      this.cursors.reduce((latest, cursor) => Math.max(latest, cursor.publishedUs), 0) + this.passGapUs;
    this.dueUs += this.passGapUs;
  }
}
