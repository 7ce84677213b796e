import type { ClockState } from '../../../series/car-clock';
import {
  concatColumns,
  countTotalSamples,
  type SampleColumns,
  sortAndDeduplicate,
  subtractColumns,
} from '../../../series/columns';
import type { Span } from '../../../time/span';
import type { SeriesBatch } from '../../session/telemetry';
import { type Packet, unpackPacket } from '../../sources/shared/packet-builder';
import type { RecordingChunk } from './types';

type Signals = SeriesBatch['signals'];

const EMPTY_CLOCK: ClockState = { offsetUs: 0, segments: [] };

export function unpackChunk(chunk: RecordingChunk): Signals {
  return unpackPacket({ ...chunk, clock: EMPTY_CLOCK }).signals;
}

/** Groups the columns of `batches` by vehicle and signal name, in input order. */
export function groupBySignal(
  batches: Iterable<Pick<SeriesBatch, 'vehicle' | 'signals'>>,
): Map<string, Map<string, SampleColumns[]>> {
  const vehicles = new Map<string, Map<string, SampleColumns[]>>();
  for (const { vehicle, signals } of batches) {
    const signalColumns = vehicles.get(vehicle) ?? new Map<string, SampleColumns[]>();
    vehicles.set(vehicle, signalColumns);
    for (const { name, columns } of signals) {
      if (!signalColumns.get(name)?.push(columns)) signalColumns.set(name, [columns]);
    }
  }
  return vehicles;
}

function packChunk(vehicle: string, signals: [name: string, columnParts: SampleColumns[]][]): RecordingChunk {
  const nonEmptySignals = signals.filter(([, columnParts]) => countTotalSamples(columnParts) > 0);
  return {
    vehicle,
    names: nonEmptySignals.map(([name]) => name),
    counts: nonEmptySignals.map(([, columnParts]) => countTotalSamples(columnParts)),
    columns: concatColumns(nonEmptySignals.flatMap(([, columnParts]) => columnParts)),
  };
}

/** Returns one packet per vehicle, with that vehicle's latest clock. */
export function packBatches(batches: readonly SeriesBatch[]): Packet[] {
  const clocks = new Map(batches.map(({ vehicle, clock }) => [vehicle, clock]));
  return Array.from(groupBySignal(batches), ([vehicle, signals]) => ({
    ...packChunk(vehicle, [...signals]),
    clock: clocks.get(vehicle)!,
  }));
}

/** Returns a chunk's span on the shared time axis. */
export function getChunkSpan({ columns: { timeUs } }: RecordingChunk, { offsetUs }: ClockState): Span {
  let firstUs = Number.POSITIVE_INFINITY;
  let lastUs = Number.NEGATIVE_INFINITY;
  for (let index = 0; index < timeUs.length; index++) {
    if (timeUs[index]! < firstUs) firstUs = timeUs[index]!;
    if (timeUs[index]! > lastUs) lastUs = timeUs[index]!;
  }
  return { fromUs: firstUs + offsetUs, toUs: lastUs + offsetUs + 1 };
}

/** Returns `chunk` without the samples that are also in `other`. */
export function subtractChunk(chunk: RecordingChunk, other: RecordingChunk): RecordingChunk {
  if (other.vehicle !== chunk.vehicle) return chunk;
  const otherColumns = new Map(unpackChunk(other).map(({ name, columns }) => [name, columns]));
  return packChunk(
    chunk.vehicle,
    unpackChunk(chunk).map(({ name, columns }) => [
      name,
      otherColumns.has(name)
        ? [subtractColumns(sortAndDeduplicate(columns), sortAndDeduplicate(otherColumns.get(name)!))]
        : [columns],
    ]),
  );
}
