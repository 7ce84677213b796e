import type { NameMatcher } from '../../../protocol/glob';
import { type Span, shiftSpan } from '../../../time/span';
import { HOUR_US, SECOND_US } from '../../../time/units';
import { fetchSignalRows, listSignals, type SignalRows, type StoredSignal } from './queries';
import type { QueryTask } from './query-runner';

/** About 640 kB, which blocks the service for a fraction of a second. */
const MAX_REQUEST_ROWS = 10_000;
/** Bounds the memory of a slice, and the work that an interruption discards. */
const MAX_SLICE_ROWS = 200_000;
const MIN_SLICE_US = 2 * SECOND_US;
const MAX_SLICE_US = HOUR_US;

/** Signals that share a clock. */
export interface ClockGroup {
  /** The time on the caller's axis minus the car's time. */
  delayUs: number;
  includesSignal: NameMatcher;
}

export interface SliceQuery {
  vehicle: string;
  span: Span;
  /** At least one. */
  groups: readonly ClockGroup[];
  /** Rows within this time of the slice are returned too. */
  marginUs: number;
  isNewestFirst: boolean;
}

export interface Slice {
  /** The start or the end of the query's span. */
  span: Span;
  signals: (SignalRows & { group: ClockGroup })[];
}

/** Reads a span in slices, each of which is short enough that no request for it is large. */
export class SliceReader {
  /** The longest slice to try, which follows the density of the data. */
  private maxDurationUs = MAX_SLICE_US;

  *readSlice({ vehicle, span, groups, marginUs, isNewestFirst }: SliceQuery): QueryTask<Slice> {
    for (;;) {
      const durationUs = Math.min(this.maxDurationUs, span.toUs - span.fromUs);
      const fromUs = isNewestFirst ? span.toUs - durationUs : span.fromUs;
      const sliceSpan = { fromUs, toUs: fromUs + durationUs };
      const getCarSpan = ({ delayUs }: ClockGroup): Span =>
        shiftSpan({ fromUs: fromUs - marginUs, toUs: sliceSpan.toUs + marginUs }, -delayUs);
      const storedSignals: (StoredSignal & { group: ClockGroup })[] = [];
      for (const group of groups) {
        for (const signal of yield* listSignals(vehicle, getCarSpan(group)))
          if (group.includesSignal(signal.name)) storedSignals.push({ ...signal, group });
      }
      const load = computeLoad(storedSignals);
      if (load > 1 && durationUs > MIN_SLICE_US) {
        this.maxDurationUs = Math.max(MIN_SLICE_US, Math.floor((0.8 * durationUs) / load));
        continue;
      }
      if (load < 0.4 && durationUs === this.maxDurationUs) this.maxDurationUs = Math.min(MAX_SLICE_US, 2 * durationUs);
      const signals: Slice['signals'] = [];
      for (const { name, group } of storedSignals)
        signals.push({ ...(yield* fetchSignalRows(vehicle, name, getCarSpan(group))), group });
      return { span: sliceSpan, signals };
    }
  }
}

/** The size of a slice as a fraction of the limits. */
function computeLoad(signals: readonly StoredSignal[]): number {
  const totalCount = signals.reduce((sum, { count }) => sum + count, 0);
  return signals.reduce((load, { count }) => Math.max(load, count / MAX_REQUEST_ROWS), totalCount / MAX_SLICE_ROWS);
}
