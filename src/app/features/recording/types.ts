/** The in-memory types of recordings. stored-rows.ts converts them to and from database rows. */

import type { PatternCoverage } from '../../../coverage/types';
import type { VehicleDescription } from '../../../protocol/catalogue';
import type { ClockState } from '../../../series/car-clock';
import type { Span } from '../../../time/span';
import type { Packet } from '../../sources/shared/packet-builder';

/** A recording's entry in the list of recordings. Its span is on the shared time axis. */
export interface Recording extends Span {
  id: string;
  server: string;
  /** Empty until the user names it. */
  name: string;
  /** Set by the Keep checkbox. A pinned recording is never evicted. */
  isPinned: boolean;
  vehicles: string[];
  sampleCount: number;
  /** `Date.now()` at the last write. It gives the recording's age before the server's clock is known. */
  writtenAtMs: number;
}

export interface RecordingMetadata {
  /** The clock of each vehicle, which defines the vehicle time of its chunks. */
  clocks: Map<string, ClockState>;
  coverage: PatternCoverage[];
  descriptions: ReadonlyMap<string, VehicleDescription>;
  /** Samples before this time have been evicted, so no coverage is stored for them. */
  floorUs: number;
}

/** The samples of one vehicle from one write, which usually spans a few seconds. */
export type RecordingChunk = Omit<Packet, 'clock'>;

/** Has the time range and size of a chunk, so that chunks can be selected without reading them. */
export type ChunkKey = [
  recordingId: string,
  toUs: number,
  fromUs: number,
  sampleCount: number,
  writerId: string,
  sequenceNumber: number,
];

/** The data that one tab has received since its last write, in that tab's vehicle times. */
export interface RecordingBatch {
  server: string;
  /** The recording that the tab last wrote to or resumed. */
  recordingId: string | undefined;
  /** The live edge when the batch was created. */
  nowUs: number;
  /** `Date.now()` when the batch was created. */
  atMs: number;
  packets: Packet[];
  coverage: PatternCoverage[];
  descriptions: RecordingMetadata['descriptions'];
  /** The persisted feature states that have changed since the last write. */
  changedStates: [name: string, state: unknown][];
}

export const getRecordingTitle = ({ name, vehicles }: Recording): string => name || vehicles.join(', ');
