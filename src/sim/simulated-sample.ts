import { formatTimeUs, type WireSignal } from '../protocol/signal';
import { SECOND_US } from '../time/units';

export interface SimulatedSample {
  vehicle: string;
  name: string;
  carUs: number;
  /** Unique to the sample's CAN frame, among the vehicle's frames. */
  ingestUs: number;
  value: number;
  rawValue: number;
  /** The signal's index in its CAN frame. */
  channelIndex: number;
}

export type PublishSample = (sample: SimulatedSample) => void;

/** Converts `sample` to the row that Mapache's gateway would publish. */
export function toWireSignal(sample: SimulatedSample): Required<WireSignal> {
  const { vehicle, name, carUs, ingestUs, value, rawValue, channelIndex } = sample;
  return {
    id: `sgnl_${vehicle}_${Math.floor(ingestUs / SECOND_US)}_${ingestUs % SECOND_US}_${channelIndex}`,
    timestamp: carUs,
    vehicle_id: vehicle,
    name,
    value,
    raw_value: rawValue,
    produced_at: formatTimeUs(carUs),
    created_at: formatTimeUs(ingestUs),
  };
}
