import { encodeMapacheRow } from '../../decoders/mqtt-payload';
import type { IngestedSample } from '../history/sample';

/** The typical length of a generated row, without its vehicle and name. */
const GENERATED_ROW_LENGTH = 190;

/** Returns the Mapache row of `sample`. A decoded sample has none until a client needs it, which halves its cost. */
export function getRowJson({ json, vehicle, name, carUs, value, createdUs }: IngestedSample): string {
  if (json !== '') return json;
  const signal = { vehicle_id: vehicle, name, timestamp: carUs, value };
  return encodeMapacheRow({ signal, createdUs: Number.NaN }, createdUs);
}

export function estimateRowLength({ json, vehicle, name }: IngestedSample): number {
  return json.length || GENERATED_ROW_LENGTH + vehicle.length + name.length;
}
