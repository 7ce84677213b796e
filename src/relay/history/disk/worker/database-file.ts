import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { FORMAT_VERSION, SCHEMA } from '../stored/schema';
import { Connection, getSqliteCode, SQLITE } from './connection';

export const DATABASE_NAME = 'history.db';
const PAGE_BYTES = 4_096;

export class NewerFormatError extends Error {}

export function isDamageError(error: unknown): boolean {
  const code = getSqliteCode(error);
  return code === SQLITE.corrupt || code === SQLITE.notADatabase;
}

/** Returns the directory of the relay that is number `relayNumber`, from 1, to use `dataDirectory` at one time. */
export function getRelayDirectory(dataDirectory: string, relayNumber: number): string {
  return relayNumber === 1 ? dataDirectory : join(dataDirectory, `relay-${relayNumber}`);
}

function connect(location: string | URL, initialize: (connection: Connection, version: number) => void): Connection {
  const connection = new Connection(location);
  try {
    // The operating system releases this lock when the process ends, however it ends.
    connection.execute('PRAGMA locking_mode = EXCLUSIVE');
    const version = connection.getPragma('user_version');
    if (version > FORMAT_VERSION) throw new NewerFormatError(`its format has version ${version}`);
    initialize(connection, version);
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

/**
 * Opens or creates the database in `directory`, and locks it. Without `directory`, SQLite uses a file that has no name,
 * and so is gone even after SIGKILL. `walBytes` is the size at which the write-ahead log is moved into the database.
 */
export function openDatabase(directory: string | undefined, walBytes: number): Connection {
  const path = directory === undefined ? '' : join(directory, DATABASE_NAME);
  if (directory !== undefined && !existsSync(path)) {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    // SQLite gives its other files the permissions of this one.
    closeSync(openSync(path, 'a', 0o600));
  }
  return connect(path, (connection, version) => {
    if (version === 0) connection.execute(`PRAGMA page_size = ${PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL`);
    connection.execute(`
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = NORMAL;
      PRAGMA wal_autocheckpoint = ${Math.ceil(walBytes / PAGE_BYTES)};
      PRAGMA journal_size_limit = ${Math.ceil(2 * walBytes)};
    `);
    // Writing the version also fails now if the file is read-only.
    connection.runTransaction(() =>
      connection.execute(`${version === 0 ? SCHEMA : ''} PRAGMA user_version = ${FORMAT_VERSION}`),
    );
  });
}

/** Opens the database in a `directory` that cannot be written, without its write-ahead log. */
export function openReadOnlyDatabase(directory: string): Connection {
  const url = pathToFileURL(join(directory, DATABASE_NAME));
  url.search = 'mode=ro&immutable=1';
  return connect(url, () => {});
}

/** Moves the closed database in `directory` to a new subdirectory, and returns that. */
export function setDatabaseAside(directory: string): string {
  const path = join(directory, DATABASE_NAME);
  const asideDirectory = mkdtempSync(join(directory, `damaged-${new Date().toISOString().slice(0, 10)}-`));
  for (const suffix of ['-wal', '-journal', ''])
    if (existsSync(path + suffix)) renameSync(path + suffix, join(asideDirectory, DATABASE_NAME + suffix));
  return asideDirectory;
}
