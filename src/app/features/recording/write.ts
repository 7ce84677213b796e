import { getBoundingSpan } from '../../../time/span';
import { SECOND_US } from '../../../time/units';
import { createId } from '../../../util/random-id';
import type { PersistedStateRegistry } from '../../session/persisted-state';
import { MAX_HISTORY_US } from '../../session/retention';
import type { Packet } from '../../sources/shared/packet-builder';
import { getTotalBytes } from './budget';
import { getChunkSpan, subtractChunk } from './chunks';
import { toRecordingTime } from './clocks';
import { getKeyRange, type WriteTransaction } from './database';
import { clipCoverage, mergeCoverage } from './recorded-coverage';
import {
  fromStoredChunk,
  fromStoredMetadata,
  fromStoredRecording,
  toStoredChunk,
  toStoredMetadata,
  toStoredRecording,
} from './stored-rows';
import type { Recording, RecordingBatch, RecordingChunk, RecordingMetadata } from './types';

/** Two tabs' times for one sample on the shared axis differ by at most this. */
const OVERLAP_TOLERANCE_US = 2 * SECOND_US;

export interface RecordingWriter {
  /** Chunks with the same writer id are not checked for duplicates, because a client delivers each sample once. */
  id: string;
  /** Makes each chunk key of one writer unique. */
  nextSequenceNumber(): number;
  budgetBytes: number;
  persistedState: Pick<PersistedStateRegistry, 'merge'>;
  /** The states to which the batch's are relative. Unset for the batch of a closed tab. */
  baseStates?: ReadonlyMap<string, unknown> | undefined;
  /** The recordings that were current before a step of the server's clock. Their times no longer match the session's. */
  endedRecordingIds?: ReadonlySet<string>;
}

/**
 * Returns the recording that the batch continues. A pause longer than `MAX_HISTORY_US` ends a recording. A pinned one,
 * which cannot be trimmed, also ends at half of `budgetBytes`.
 */
function findCurrentRecording(
  recordings: Recording[],
  { server, nowUs }: RecordingBatch,
  { budgetBytes, endedRecordingIds }: RecordingWriter,
): Recording | undefined {
  return recordings
    .filter(
      (recording) =>
        recording.server === server &&
        !endedRecordingIds?.has(recording.id) &&
        nowUs > recording.fromUs - MAX_HISTORY_US &&
        nowUs < recording.toUs + MAX_HISTORY_US,
    )
    .filter((recording) => !recording.isPinned || getTotalBytes([recording]) < budgetBytes / 2)
    .sort((a, b) => a.writtenAtMs - b.writtenAtMs || a.toUs - b.toUs)
    .at(-1);
}

/** Writes the samples of `packet` that no other tab has written. */
async function addPacket(
  transaction: WriteTransaction,
  recording: Recording,
  metadata: RecordingMetadata,
  packet: Packet,
  writer: RecordingWriter,
) {
  const chunks = transaction.objectStore('chunks');
  const { clock, ...fullChunk } = toRecordingTime(packet, metadata.clocks.get(packet.vehicle));
  clock.segments = clock.segments.filter((segment) => segment.lastIngestUs >= metadata.floorUs - MAX_HISTORY_US);
  metadata.clocks.set(packet.vehicle, clock);
  let chunk: RecordingChunk = fullChunk;
  let span = getChunkSpan(chunk, clock);
  for (const key of await chunks.getAllKeys(getKeyRange(recording.id, span.fromUs - OVERLAP_TOLERANCE_US))) {
    const [, toUs, fromUs, , chunkWriterId] = key;
    if (
      chunkWriterId === writer.id ||
      fromUs > span.toUs + OVERLAP_TOLERANCE_US ||
      toUs < span.fromUs - OVERLAP_TOLERANCE_US
    )
      continue;
    chunk = subtractChunk(chunk, fromStoredChunk((await chunks.get(key))!));
    if (chunk.names.length === 0) return;
    span = getChunkSpan(chunk, clock);
  }
  const sampleCount = chunk.columns.timeUs.length;
  await chunks.put(toStoredChunk(chunk), [
    recording.id,
    span.toUs,
    span.fromUs,
    sampleCount,
    writer.id,
    writer.nextSequenceNumber(),
  ]);
  Object.assign(recording, getBoundingSpan(recording.sampleCount > 0 ? recording : undefined, span));
  recording.sampleCount += sampleCount;
}

/**
 * Writes `batch` to its server's current recording, or to a new one, and returns the recording's id. Samples and their
 * coverage are written in one transaction, so a crash leaves both or neither.
 */
export async function writeBatch(
  transaction: WriteTransaction,
  batch: RecordingBatch,
  writer: RecordingWriter,
): Promise<string | undefined> {
  const { server, nowUs, packets } = batch;
  const recordings = (await transaction.objectStore('recordings').getAll()).map(fromStoredRecording);
  const existing = findCurrentRecording(recordings, batch, writer);
  if (!existing && packets.length === 0) return batch.recordingId;
  const recording: Recording = existing ?? {
    id: createId(),
    server,
    name: '',
    isPinned: false,
    vehicles: [],
    sampleCount: 0,
    fromUs: nowUs,
    toUs: nowUs,
    writtenAtMs: 0,
  };
  const storedMetadata = await transaction.objectStore('details').get(recording.id);
  const metadata: RecordingMetadata = (storedMetadata && fromStoredMetadata(storedMetadata)) ?? {
    clocks: new Map(),
    coverage: [],
    descriptions: new Map(),
    floorUs: Number.NEGATIVE_INFINITY,
  };
  // If the recording has changed, the batch's coverage includes samples that went to the previous one, so it is not
  // stored.
  const coverage = (batch.recordingId ?? recording.id) === recording.id ? batch.coverage : [];

  for (const packet of packets) await addPacket(transaction, recording, metadata, packet, writer);
  metadata.coverage = mergeCoverage(metadata.coverage, clipCoverage(coverage, metadata.floorUs));
  metadata.descriptions = new Map([...metadata.descriptions, ...batch.descriptions]);
  for (const [name, saved] of batch.changedStates) {
    const stateStore = transaction.objectStore('kept');
    const recorded = await stateStore.get([recording.id, name]);
    const merged = recorded
      ? writer.persistedState.merge(name, recorded.saved, saved, writer.baseStates?.get(name))
      : saved;
    await stateStore.put({ name, saved: merged }, [recording.id, name]);
  }
  await transaction.objectStore('details').put(toStoredMetadata(metadata), recording.id);
  await transaction
    .objectStore('recordings')
    .put(toStoredRecording({ ...recording, vehicles: [...metadata.clocks.keys()], writtenAtMs: batch.atMs }));
  return recording.id;
}
