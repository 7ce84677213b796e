import { createErrorLogger } from '../../../util/errors';
import type { Database } from './database';
import { fromStoredBatch, toStoredBatch } from './stored-rows';
import type { RecordingBatch } from './types';

/** Stores `batch` without reading first, because a closing page gets no response from the database. */
export function storeUnloadBatch(database: Database, batch: RecordingBatch): void {
  const transaction = database.transaction('parcels', 'readwrite');
  Promise.all([transaction.store.add(toStoredBatch(batch)), transaction.done]).catch(
    createErrorLogger('store the unload batch'),
  );
  transaction.commit();
}

/**
 * Passes each batch that a closed tab left to `importBatch`, and deletes it once that has succeeded. A batch that fails
 * stays for a later attempt, and does not stop the others. Returns the errors.
 */
export async function importUnloadBatches(
  database: Database,
  importBatch: (batch: RecordingBatch) => Promise<unknown>,
): Promise<unknown[]> {
  const errors: unknown[] = [];
  for (const key of await database.getAllKeys('parcels')) {
    try {
      const stored = await database.get('parcels', key);
      if (stored) await importBatch(fromStoredBatch(stored));
      await database.delete('parcels', key);
    } catch (error) {
      errors.push(error);
    }
  }
  return errors;
}
