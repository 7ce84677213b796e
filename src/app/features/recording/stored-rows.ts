/**
 * The rows of the recordings' IndexedDB database, and their conversions. The store names and the keys of the `Stored`
 * types are part of the format in docs/recordings.md and must not change. Sample columns are shared, never copied.
 */

import type { DBSchema } from 'idb';
import type { SampleColumns } from '../../../series/columns';
import type { Packet } from '../../sources/shared/packet-builder';
import {
  fromStoredClock,
  fromStoredCoverage,
  fromStoredDescription,
  mapValues,
  type StoredClock,
  type StoredCoverage,
  type StoredDescription,
  toStoredClock,
  toStoredCoverage,
  toStoredDescription,
} from '../../storage/stored-telemetry';
import type { Recording, RecordingBatch, RecordingChunk, RecordingMetadata } from './types';

interface StoredRecording {
  id: string;
  server: string;
  name: string;
  isKept: boolean;
  vehicles: string[];
  samples: number;
  fromUs: number;
  toUs: number;
  writtenAtMs: number;
}

interface StoredMetadata {
  clocks: Map<string, StoredClock>;
  coverage: StoredCoverage[];
  descriptions: Map<string, StoredDescription>;
  floorUs: number;
}

interface StoredColumns {
  timeUs: Float64Array;
  values: Float64Array;
  runs: Uint16Array;
}

interface StoredChunk {
  vehicle: string;
  names: string[];
  counts: number[];
  columns: StoredColumns;
}

interface StoredPacket extends StoredChunk {
  clock: StoredClock;
}

interface StoredFeatureState {
  name: string;
  /** The feature's own versioned JSON. */
  saved: unknown;
}

interface StoredBatch {
  nowUs: number;
  packets: StoredPacket[];
  coverage: StoredCoverage[];
  descriptions: Map<string, StoredDescription>;
  kept: [name: string, state: unknown][];
  server: string;
  recordingId: string | undefined;
  atMs: number;
}

type StoredChunkKey = [
  recordingId: string,
  toUs: number,
  fromUs: number,
  sampleCount: number,
  writerId: string,
  sequenceNumber: number,
];

export interface RecordingDatabaseSchema extends DBSchema {
  recordings: { key: string; value: StoredRecording };
  details: { key: string; value: StoredMetadata };
  chunks: { key: StoredChunkKey; value: StoredChunk };
  kept: { key: [recordingId: string, name: string]; value: StoredFeatureState };
  /** Batches written during page unload, when a tab cannot read before it writes. The next tab imports them. */
  parcels: { key: number; value: StoredBatch };
}

export function toStoredRecording(recording: Recording): StoredRecording {
  return {
    id: recording.id,
    server: recording.server,
    name: recording.name,
    isKept: recording.isPinned,
    vehicles: recording.vehicles,
    samples: recording.sampleCount,
    fromUs: recording.fromUs,
    toUs: recording.toUs,
    writtenAtMs: recording.writtenAtMs,
  };
}

export function fromStoredRecording(stored: StoredRecording): Recording {
  return {
    id: stored.id,
    server: stored.server,
    name: stored.name,
    isPinned: stored.isKept,
    vehicles: stored.vehicles,
    sampleCount: stored.samples,
    fromUs: stored.fromUs,
    toUs: stored.toUs,
    writtenAtMs: stored.writtenAtMs,
  };
}

export function toStoredMetadata(metadata: RecordingMetadata): StoredMetadata {
  return {
    clocks: mapValues(metadata.clocks, toStoredClock),
    coverage: toStoredCoverage(metadata.coverage),
    descriptions: mapValues(metadata.descriptions, toStoredDescription),
    floorUs: metadata.floorUs,
  };
}

export function fromStoredMetadata(stored: StoredMetadata): RecordingMetadata {
  return {
    clocks: mapValues(stored.clocks, fromStoredClock),
    coverage: fromStoredCoverage(stored.coverage),
    descriptions: mapValues(stored.descriptions, fromStoredDescription),
    floorUs: stored.floorUs,
  };
}

function toStoredColumns(columns: SampleColumns): StoredColumns {
  return { timeUs: columns.timeUs, values: columns.values, runs: columns.segmentIds };
}

function fromStoredColumns(stored: StoredColumns): SampleColumns {
  return { timeUs: stored.timeUs, values: stored.values, segmentIds: stored.runs };
}

export function toStoredChunk(chunk: RecordingChunk): StoredChunk {
  return { vehicle: chunk.vehicle, names: chunk.names, counts: chunk.counts, columns: toStoredColumns(chunk.columns) };
}

export function fromStoredChunk(stored: StoredChunk): RecordingChunk {
  return {
    vehicle: stored.vehicle,
    names: stored.names,
    counts: stored.counts,
    columns: fromStoredColumns(stored.columns),
  };
}

function toStoredPacket(packet: Packet): StoredPacket {
  return {
    vehicle: packet.vehicle,
    names: packet.names,
    counts: packet.counts,
    columns: toStoredColumns(packet.columns),
    clock: toStoredClock(packet.clock),
  };
}

function fromStoredPacket(stored: StoredPacket): Packet {
  return {
    vehicle: stored.vehicle,
    names: stored.names,
    counts: stored.counts,
    columns: fromStoredColumns(stored.columns),
    clock: fromStoredClock(stored.clock),
  };
}

export function toStoredBatch(batch: RecordingBatch): StoredBatch {
  return {
    nowUs: batch.nowUs,
    packets: batch.packets.map(toStoredPacket),
    coverage: toStoredCoverage(batch.coverage),
    descriptions: mapValues(batch.descriptions, toStoredDescription),
    kept: batch.changedStates,
    server: batch.server,
    recordingId: batch.recordingId,
    atMs: batch.atMs,
  };
}

export function fromStoredBatch(stored: StoredBatch): RecordingBatch {
  return {
    nowUs: stored.nowUs,
    packets: stored.packets.map(fromStoredPacket),
    coverage: fromStoredCoverage(stored.coverage),
    descriptions: mapValues(stored.descriptions, fromStoredDescription),
    changedStates: stored.kept,
    server: stored.server,
    recordingId: stored.recordingId,
    atMs: stored.atMs,
  };
}
