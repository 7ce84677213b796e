/** Splits stored samples into groups, each of which the vehicle's clock can treat as one sample. It does no I/O. */
import type { SampleBlock } from '../../../protocol/history';
import { allocateColumns } from '../../../series/columns';
import { MS_US, SECOND_US } from '../../../time/units';
import type { Packet } from '../shared/packet-builder';

/** Less than the smallest clock step that is detected. */
const SLICE_US = 200 * MS_US;
/** Within a steady stretch, the samples are at most this far apart, and their delays differ by at most this. */
const STEADY_TOLERANCE_US = 100 * MS_US;
/** The clock decides about a step from the samples around it, so those at the ends of a stretch are not grouped. */
const UNGROUPED_US = { start: 3 * SECOND_US, end: SECOND_US };

/** The samples [`fromIndex`, `toIndex`) of a block. The one with the least delay represents it, and has `carUs`. */
export interface SampleGroup {
  block: SampleBlock;
  fromIndex: number;
  toIndex: number;
  carUs: number;
}

/** Groups as the parallel columns that a `CarClock` takes. */
interface GroupColumns {
  names: string[];
  carUs: number[];
  ingestUs: number[];
  values: SampleGroup[];
}

/** Returns the index after the steady stretch that starts at `fromIndex`. */
function findStretchEnd({ carUs, ingestUs }: SampleBlock, fromIndex: number): number {
  let minDelayUs = ingestUs[fromIndex]! - carUs[fromIndex]!;
  let maxDelayUs = minDelayUs;
  let index = fromIndex + 1;
  for (; index < carUs.length; index++) {
    const intervalUs = carUs[index]! - carUs[index - 1]!;
    const delayUs = ingestUs[index]! - carUs[index]!;
    if (delayUs < minDelayUs) minDelayUs = delayUs;
    if (delayUs > maxDelayUs) maxDelayUs = delayUs;
    if (intervalUs <= 0 || intervalUs > STEADY_TOLERANCE_US || maxDelayUs - minDelayUs > STEADY_TOLERANCE_US) break;
  }
  return index;
}

/** Adds the groups of `block` to `slices`, whose keys are ingest times divided by `SLICE_US`. */
function addGroups(block: SampleBlock, slices: Map<number, GroupColumns>): void {
  const { carUs, ingestUs } = block;
  for (let index = 0; index < carUs.length;) {
    const endIndex = findStretchEnd(block, index);
    const groupedFromUs = ingestUs[index]! + UNGROUPED_US.start;
    const groupedToUs = ingestUs[endIndex - 1]! - UNGROUPED_US.end;
    while (index < endIndex) {
      const fromIndex = index++;
      const sliceNumber = Math.floor(ingestUs[fromIndex]! / SLICE_US);
      const toUs = ingestUs[fromIndex]! < groupedFromUs ? 0 : Math.min(groupedToUs, (sliceNumber + 1) * SLICE_US);
      let best = fromIndex;
      for (; index < endIndex && ingestUs[index]! < toUs; index++)
        if (ingestUs[index]! - carUs[index]! < ingestUs[best]! - carUs[best]!) best = index;
      let slice = slices.get(sliceNumber);
      if (!slice) {
        slice = { names: [], carUs: [], ingestUs: [], values: [] };
        slices.set(sliceNumber, slice);
      }
      slice.names.push(block.name);
      slice.carUs.push(carUs[best]!);
      slice.ingestUs.push(ingestUs[best]!);
      slice.values.push({ block, fromIndex, toIndex: index, carUs: carUs[best]! });
    }
  }
}

/**
 * Returns the groups of all signals in slices of ingest time. The clock segment of a sample depends on the signals that
 * arrive beside it, so they must be in about the same order as on a live stream.
 */
export function splitIntoGroups(blocks: readonly SampleBlock[]): GroupColumns[] {
  const slices = new Map<number, GroupColumns>();
  for (const block of blocks) addGroups(block, slices);
  return [...slices].sort(([first], [second]) => first - second).map(([, slice]) => slice);
}

interface ShiftedRange extends Pick<SampleGroup, 'block' | 'fromIndex' | 'toIndex'> {
  shiftUs: number;
  segmentId: number;
}

/** Collects the groups that a `CarClock` emits, and returns their samples by signal, in vehicle time. */
export class GroupCollector {
  private readonly rangesByName = new Map<string, ShiftedRange[]>();

  /** Returns the clock's sink for the signal `name`. */
  createSink(name: string): (group: SampleGroup, timeUs: number, segmentId: number) => void {
    const ranges = this.rangesByName.get(name) ?? [];
    this.rangesByName.set(name, ranges);
    return ({ block, fromIndex, toIndex, carUs }, timeUs, segmentId) => {
      const last = ranges.at(-1);
      if (last?.block === block && last.toIndex === fromIndex && last.segmentId === segmentId) last.toIndex = toIndex;
      else ranges.push({ block, fromIndex, toIndex, shiftUs: timeUs - carUs, segmentId });
    };
  }

  takeColumns(): Pick<Packet, 'names' | 'counts' | 'columns'> {
    const signals = [...this.rangesByName].filter(([, ranges]) => ranges.length > 0);
    const counts = signals.map(([, ranges]) => ranges.reduce((sum, range) => sum + range.toIndex - range.fromIndex, 0));
    const columns = allocateColumns(counts.reduce((sum, count) => sum + count, 0));
    const { timeUs, values, segmentIds } = columns;
    let offset = 0;
    for (const { block, fromIndex, toIndex, shiftUs, segmentId } of signals.flatMap(([, ranges]) => ranges.splice(0))) {
      const endOffset = offset + toIndex - fromIndex;
      values.set(block.values.subarray(fromIndex, toIndex), offset);
      timeUs.set(block.carUs.subarray(fromIndex, toIndex), offset);
      segmentIds.fill(segmentId, offset, endOffset);
      if (shiftUs !== 0) for (let index = offset; index < endOffset; index++) timeUs[index]! += shiftUs;
      offset = endOffset;
    }
    return { names: signals.map(([name]) => name), counts, columns };
  }
}
