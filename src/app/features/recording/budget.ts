/** Keeps the recordings within a size budget, by evicting their oldest samples. */
import { BYTES_PER_SAMPLE } from '../../../series/columns';
import { getKeyRange, removeRecording, type WriteTransaction } from './database';
import { applyEviction } from './read';
import { fromStoredMetadata, fromStoredRecording, toStoredMetadata, toStoredRecording } from './stored-rows';
import type { Recording } from './types';

export const MAX_BUDGET_BYTES = 1e9;
/** The rest of the browser's quota is left for the database's overhead, and for space that it has yet to reclaim. */
const QUOTA_FRACTION = 0.5;

export const getTotalBytes = (recordings: readonly Recording[]): number =>
  recordings.reduce((sum, { sampleCount }) => sum + sampleCount * BYTES_PER_SAMPLE, 0);

/** The budget that the browser's quota allows. An insecure origin cannot read its quota, and gets the maximum. */
export async function estimateBudgetBytes(): Promise<number> {
  const quotaBytes = (await navigator.storage?.estimate())?.quota ?? Number.POSITIVE_INFINITY;
  return Math.min(MAX_BUDGET_BYTES, quotaBytes * QUOTA_FRACTION);
}

export interface RecordingInventory {
  pinned: Recording[];
  /** Unpinned recordings of the demo's simulated cars, oldest first. */
  demo: Recording[];
  /** The other unpinned recordings, oldest first. */
  real: Recording[];
}

/** Reads a recording's rows, corrected for the chunks that have been evicted since they were written. */
async function readAfterEviction(transaction: WriteTransaction, recording: Recording) {
  const [storedMetadata, keys] = await Promise.all([
    transaction.objectStore('details').get(recording.id),
    transaction.objectStore('chunks').getAllKeys(getKeyRange(recording.id)),
  ]);
  return applyEviction(recording, fromStoredMetadata(storedMetadata!), keys);
}

export async function readInventory(transaction: WriteTransaction): Promise<RecordingInventory> {
  const inventory: RecordingInventory = { pinned: [], demo: [], real: [] };
  for (const stored of (await transaction.objectStore('recordings').getAll()).sort((a, b) => a.toUs - b.toUs)) {
    const { recording, metadata } = await readAfterEviction(transaction, fromStoredRecording(stored));
    const isDemo = recording.vehicles.every((id) => metadata.descriptions.get(id)?.layout === 'demo');
    inventory[recording.isPinned ? 'pinned' : isDemo ? 'demo' : 'real'].push(recording);
  }
  return inventory;
}

/** Deletes at least `bytes` of a recording's oldest chunks, or the whole recording if that leaves none. */
async function deleteOldestChunks(transaction: WriteTransaction, id: string, bytes: number): Promise<void> {
  const chunks = transaction.objectStore('chunks');
  const keys = await chunks.getAllKeys(getKeyRange(id));
  let deletedBytes = 0;
  const firstRetainedKey = keys.find(([, , , sampleCount]) => {
    if (deletedBytes >= bytes) return true;
    deletedBytes += sampleCount * BYTES_PER_SAMPLE;
    return false;
  });
  await (firstRetainedKey
    ? chunks.delete(IDBKeyRange.bound(keys[0], firstRetainedKey, false, true))
    : removeRecording(transaction, id));
}

/**
 * Deletes the oldest `bytes` of `recordings`, in their order. It writes nothing, because a browser that is over its
 * quota aborts any transaction that does. Call `updateTotals` afterwards, in another transaction.
 */
export async function evictOldest(
  transaction: WriteTransaction,
  recordings: readonly Recording[],
  bytes: number,
): Promise<void> {
  let remainingBytes = bytes;
  for (const recording of recordings) {
    if (remainingBytes <= 0) break;
    await deleteOldestChunks(transaction, recording.id, remainingBytes);
    remainingBytes -= getTotalBytes([recording]);
  }
}

/** Stores each recording's sample count, start and coverage as they are after `evictOldest`. */
export async function updateTotals(transaction: WriteTransaction): Promise<void> {
  for (const stored of await transaction.objectStore('recordings').getAll()) {
    const { recording, metadata } = await readAfterEviction(transaction, fromStoredRecording(stored));
    if (recording.sampleCount === stored.samples) continue;
    await transaction.objectStore('details').put(toStoredMetadata(metadata), recording.id);
    await transaction.objectStore('recordings').put(toStoredRecording(recording));
  }
}
