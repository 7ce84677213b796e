import type { SampleBatch } from '../../../client/types';
import { CarClock, type ClockState } from '../../../series/car-clock';
import { type SampleColumns, sliceColumns } from '../../../series/columns';
import type { SeriesBatch } from '../../session/telemetry';
import { SignalGrouper } from './signal-grouper';

/** One vehicle's new samples, grouped by signal, in three buffers that are transferred to the page without a copy. */
export interface Packet {
  vehicle: string;
  clock: ClockState;
  names: string[];
  counts: number[];
  columns: SampleColumns;
}

type BatchOrigin = SampleBatch['origin'];

/**
 * Collects one vehicle's rows into columns for each signal, in vehicle time. Live and backfilled samples go in separate
 * packets: a mixed packet would need sorting, and would mark everything from the backfill to the live edge as changed.
 */
export class PacketBuilder {
  readonly clock: CarClock<number>;
  readonly buffers: Record<BatchOrigin, SignalGrouper> = { live: new SignalGrouper(), backfill: new SignalGrouper() };

  constructor(
    private readonly vehicle: string,
    restoredClock?: ClockState,
  ) {
    this.clock = new CarClock((origin, name) => this.buffers[origin as BatchOrigin].createWriter(name), restoredClock);
  }

  addBatch(batch: SampleBatch): void {
    this.clock.addSamples(batch.origin, batch);
  }

  takePacket(origin: BatchOrigin): Packet {
    return { vehicle: this.vehicle, clock: this.clock.getState(), ...this.buffers[origin].takeColumns() };
  }
}

export function unpackPacket({ vehicle, clock, names, counts, columns }: Packet): SeriesBatch {
  let endIndex = 0;
  const signals = names.map((name, index) => {
    endIndex += counts[index]!;
    return { name, columns: sliceColumns(columns, endIndex - counts[index]!, endIndex) };
  });
  return { vehicle, clock, signals };
}
