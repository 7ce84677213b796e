/** Opens the recordings' IndexedDB database and runs its transactions. docs/recordings.md lists its stores. */

import { type IDBPDatabase, type IDBPTransaction, openDB } from 'idb';
import type { RecordingDatabaseSchema } from './stored-rows';

const DATABASE_NAME = 'pitwall-recordings';
const DATABASE_VERSION = 1;

export type Database = IDBPDatabase<RecordingDatabaseSchema>;
const TRANSACTION_STORES = ['recordings', 'details', 'chunks', 'kept'] as const;
export type WriteTransaction = IDBPTransaction<RecordingDatabaseSchema, typeof TRANSACTION_STORES, 'readwrite'>;

export async function openDatabase(): Promise<Database> {
  const database: Database = await openDB<RecordingDatabaseSchema>(DATABASE_NAME, DATABASE_VERSION, {
    upgrade(upgradingDatabase) {
      upgradingDatabase.createObjectStore('recordings', { keyPath: 'id' });
      for (const store of ['details', 'chunks', 'kept'] as const) upgradingDatabase.createObjectStore(store);
      upgradingDatabase.createObjectStore('parcels', { autoIncrement: true });
    },
    blocking: () => database.close(),
  });
  return database;
}

export async function withDatabase<T>(callback: (database: Database) => Promise<T>): Promise<T> {
  const database = await openDatabase();
  return callback(database).finally(() => database.close());
}

/**
 * Runs `callback` in one atomic transaction. The browser serializes these transactions across tabs, so no lock is
 * needed.
 */
export async function runTransaction<T>(
  database: Database,
  callback: (transaction: WriteTransaction) => Promise<T>,
): Promise<T> {
  const transaction = database.transaction(TRANSACTION_STORES, 'readwrite', { durability: 'relaxed' });
  const pendingResult = callback(transaction).catch((error: unknown) => {
    if (!transaction.error) transaction.abort();
    throw error;
  });
  try {
    return (await Promise.all([pendingResult, transaction.done]))[0];
  } catch (error) {
    throw transaction.error ?? error;
  }
}

/**
 * Returns the range of keys whose first element is `recordingId` and whose second is at least `from`. An array sorts
 * after every other key type.
 */
export function getKeyRange(recordingId: string, from = Number.NEGATIVE_INFINITY): IDBKeyRange {
  return IDBKeyRange.bound([recordingId, from], [recordingId, []]);
}

export async function removeRecording(transaction: WriteTransaction, id: string): Promise<void> {
  await Promise.all([
    transaction.objectStore('recordings').delete(id),
    transaction.objectStore('details').delete(id),
    transaction.objectStore('chunks').delete(getKeyRange(id)),
    transaction.objectStore('kept').delete(getKeyRange(id)),
  ]);
}

/** Describes a storage error as a clause for a user message. */
export function describeStorageError(error: unknown): string {
  const { name, message } = error as Error;
  if (name === 'QuotaExceededError') return "the browser's storage is full";
  if (name === 'VersionError') return 'the stored recordings are from a newer Pitwall';
  return name === 'Error' ? message : `the browser blocks its storage (${message})`;
}
