import type { SampleColumns } from '../../../series/columns';
import { addServerMarkers } from '../../session/server-markers';
import { groupBySignal, unpackChunk } from './chunks';
import { type Database, getKeyRange } from './database';
import { clipCoverage } from './recorded-coverage';
import { fromStoredChunk, fromStoredMetadata, fromStoredRecording } from './stored-rows';
import type { ChunkKey, Recording, RecordingMetadata } from './types';

/** Everything in a recording except its samples, read in one transaction. */
export interface RecordingContents extends RecordingMetadata {
  recording: Recording;
  /** Oldest first. */
  keys: ChunkKey[];
  persistedState: Record<string, unknown>;
}

/**
 * Returns `recording` and `metadata` without the time range of evicted chunks. Eviction commits before these rows are
 * updated, so they may still count chunks that are not in `keys`, which must be all of the recording's keys.
 */
export function applyEviction(
  recording: Recording,
  metadata: RecordingMetadata,
  keys: readonly ChunkKey[],
): { recording: Recording; metadata: RecordingMetadata } {
  const sampleCount = keys.reduce((sum, key) => sum + key[3], 0);
  if (sampleCount >= recording.sampleCount) return { recording, metadata };
  // Keys are ordered by their chunk's end, so every evicted chunk ended at or before the oldest one that remains.
  const floorUs = Math.max(metadata.floorUs, keys[0]?.[1] ?? recording.toUs);
  return {
    recording: { ...recording, sampleCount, fromUs: Math.max(recording.fromUs, keys[0]?.[2] ?? floorUs) },
    metadata: { ...metadata, floorUs, coverage: clipCoverage(metadata.coverage, floorUs) },
  };
}

export async function readContents(
  database: Database,
  id: string,
  sinceUs = Number.NEGATIVE_INFINITY,
): Promise<RecordingContents> {
  const transaction = database.transaction(['recordings', 'details', 'chunks', 'kept']);
  const [recording, metadata, keys, stateRows] = await Promise.all([
    transaction.objectStore('recordings').get(id),
    transaction.objectStore('details').get(id),
    transaction.objectStore('chunks').getAllKeys(getKeyRange(id)),
    transaction.objectStore('kept').getAll(getKeyRange(id)),
  ]);
  if (!recording || !metadata) throw new Error('the recording has been deleted');
  const remaining = applyEviction(fromStoredRecording(recording), fromStoredMetadata(metadata), keys);
  return {
    ...remaining.metadata,
    recording: remaining.recording,
    keys: keys.filter(([, toUs]) => toUs >= sinceUs),
    persistedState: addServerMarkers(Object.fromEntries(stateRows.map(({ name, saved }) => [name, saved])), recording),
  };
}

/** Reads the chunks at `keys`, and groups their columns by vehicle and signal. */
export async function readSignals(
  database: Database,
  keys: readonly ChunkKey[],
): Promise<{ vehicle: string; name: string; columnParts: SampleColumns[] }[]> {
  // The requests are made together: one at a time, each would wait for a frame of a busy page.
  const { store } = database.transaction('chunks');
  const batches = [];
  for (const chunk of await Promise.all(keys.map((key) => store.get(key)))) {
    if (!chunk) throw new Error('a part of the recording was dropped while it was being read');
    batches.push({ vehicle: chunk.vehicle, signals: unpackChunk(fromStoredChunk(chunk)) });
  }
  return [...groupBySignal(batches)].flatMap(([vehicle, signals]) =>
    Array.from(signals, ([name, columnParts]) => ({ vehicle, name, columnParts })),
  );
}

/** Splits `keys` into consecutive groups. `getGroupSamples` returns the target sample count of each group. */
export function groupChunkKeys(
  keys: readonly ChunkKey[],
  getGroupSamples: (groupIndex: number) => number,
): ChunkKey[][] {
  const groups: ChunkKey[][] = [];
  let remainingSamples = 0;
  for (const key of keys) {
    if (remainingSamples <= 0) remainingSamples = getGroupSamples(groups.push([]) - 1);
    groups.at(-1)!.push(key);
    remainingSamples -= key[3];
  }
  return groups;
}
