import { CarClock } from '../../../series/car-clock';
import { MIN_STEP_US } from '../../../series/segment-table';
import { MINUTE_US } from '../../../time/units';
import type { SampleList } from '../../sample-list';

interface Arrival {
  list: SampleList;
  name: string;
  /** The sample's index in `list`. */
  index: number;
  carUs: number;
  ingestUs: number;
  isReplayed: boolean;
}

/**
 * Finds clock restarts in one vehicle's captured stream, with the `CarClock` that the page uses for live data. Sorting
 * by timestamp would interleave the samples from before and after a restart.
 */
export class ClockRestartResolver {
  /** The arrivals, as columns, because an object for each would take several times the memory of its sample. */
  private readonly lists: SampleList[] = [];
  private readonly indexes: number[] = [];
  private readonly ingestTimesUs: number[] = [];
  private readonly replayFlags: boolean[] = [];
  private readonly signals = new Map<SampleList, { name: string; lastUs: number }>();
  private hasBackwardStep = false;

  addArrival({ list, name, index, carUs, ingestUs, isReplayed }: Arrival): void {
    this.lists.push(list);
    this.indexes.push(index);
    this.ingestTimesUs.push(ingestUs);
    this.replayFlags.push(isReplayed);
    if (!this.signals.has(list)) this.signals.set(list, { name, lastUs: carUs });
    const signal = this.signals.get(list)!;
    this.hasBackwardStep ||= carUs < signal.lastUs;
    signal.lastUs = carUs;
  }

  /** If a clock restarted, converts all samples to vehicle time, which is continuous. Returns whether it did. */
  resolveRestarts(): boolean {
    if (!this.hasBackwardStep) return false;
    const { lists, indexes } = this;
    const carTimesUs = Float64Array.from(lists, (list, row) => list.getOwnTimes()[indexes[row]!]!);
    const timesUs = new Float64Array(lists.length);
    const firstShiftsUs = new Map<SampleList, number>();
    let hasRestart = false;
    const clock = new CarClock<number>(() => (row, timeUs) => {
      const [list, carUs] = [lists[row]!, carTimesUs[row]!];
      timesUs[row] = timeUs;
      if (!firstShiftsUs.has(list)) firstShiftsUs.set(list, timeUs - carUs);
      hasRestart ||= Math.abs(timeUs - carUs - firstShiftsUs.get(list)!) > MIN_STEP_US;
    });
    for (const [row, list] of lists.entries()) {
      const { name } = this.signals.get(list)!;
      const columns = { names: [name], carUs: [carTimesUs[row]!], ingestUs: [this.ingestTimesUs[row]!], values: [row] };
      clock.addSamples(this.replayFlags[row] ? 'backfill' : 'live', columns);
    }
    clock.advanceTime(MINUTE_US);
    if (hasRestart) for (const [row, list] of lists.entries()) list.getOwnTimes()[indexes[row]!] = timesUs[row]!;
    return hasRestart;
  }
}
