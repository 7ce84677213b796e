import { MIB } from '../../../limits';
import { ArchiveError, type ArchiveStatus } from '../../history-archive';
import type { CoverageUpdate, DiskOptions } from '../messages';
import { type ArchiveWarning, WARNINGS } from '../warnings';
import { type Connection, getSqliteCode, SQLITE } from './connection';
import {
  getRelayDirectory,
  isDamageError,
  NewerFormatError,
  openDatabase,
  openReadOnlyDatabase,
  setDatabaseAside,
} from './database-file';
import { type DiskUsage, getWriteLimits } from './disk-space';
import { HistoryDatabase } from './history-database';

const REOPEN_INTERVAL_MS = 2_000;
/** A failure stays visible for this long, so that one that comes and goes is seen, and logged once. */
const FAILURE_DISPLAY_MS = 10_000;
/** Each compaction shrinks the history a little, which must not end the warning that it is near its limit. */
const WARNING_END_FRACTION = 0.6;
const MAX_UNMEASURED_BYTES = MIB;
/** What a write counts as, in addition to its samples, so that the usage is at most 16 writes old. */
const MIN_WRITE_BYTES = MAX_UNMEASURED_BYTES / 16;

/** Keeps a database open through failures of the disk, and tracks the state that the main thread is told. */
export class DatabaseManager {
  #database: HistoryDatabase | undefined;
  #directory: string | undefined;
  #isWritable = false;
  #openedMs = Number.NEGATIVE_INFINITY;
  #usage: DiskUsage | undefined;
  /** An estimate of what has been written since `#usage` was measured. */
  #unmeasuredBytes = 0;
  #failure: { warning: ArchiveWarning; timeMs: number } | undefined;
  /** The warnings that last until the relay stops, by code. */
  readonly #notices = new Map<string, ArchiveWarning>();
  #coverage: CoverageUpdate = { isReset: false, changes: [] };

  constructor(private readonly options: DiskOptions) {
    this.#open();
  }

  /** Throws an {@link ArchiveError} if none is open. */
  getDatabase(): HistoryDatabase {
    if (!this.#database) throw new ArchiveError(this.#failure?.warning.message ?? 'The relay is shutting down.');
    return this.#database;
  }

  /** Throws an {@link ArchiveError} if none can be written. */
  getWritableDatabase(): HistoryDatabase {
    if (!this.#isWritable && performance.now() - this.#openedMs >= REOPEN_INTERVAL_MS) this.#open();
    if (!this.#isWritable) throw new ArchiveError(this.#failure?.warning.message ?? 'The relay is shutting down.');
    return this.getDatabase();
  }

  /** Throws an {@link ArchiveError} if the history may not grow by a write of `writeBytes`. */
  assertRoom(writeBytes: number): void {
    this.#unmeasuredBytes += writeBytes + MIN_WRITE_BYTES;
    const last = this.#usage;
    // Measuring takes about as long as a write, so it is rare while the limit is far away.
    if (last && !last.isNearLimit && this.#unmeasuredBytes < Math.min(MAX_UNMEASURED_BYTES, last.evictionBytes / 64))
      return;
    const usage = this.updateUsage();
    // Growing into the disk's reserve would leave no room for the log that a deletion needs.
    const needsReserve = usage.isDiskFull && this.getDatabase().isEvictionBlocked;
    if (usage.sizeBytes <= usage.refusalBytes && !needsReserve) return;
    throw this.#recordFailure(WARNINGS.full(usage));
  }

  /** Whether there may be anything to compact or to evict. */
  needsMaintenance({ journal }: HistoryDatabase): boolean {
    return (
      this.#usage?.isNearLimit || this.#usage?.isOversized || journal.segments.values().some(({ isClosed }) => isClosed)
    );
  }

  updateUsage(): DiskUsage {
    const usage = this.getDatabase().measureUsage();
    usage.isNearLimit ||=
      this.#usage?.isNearLimit === true && usage.sizeBytes >= WARNING_END_FRACTION * usage.evictionBytes;
    this.#usage = usage;
    this.#unmeasuredBytes = 0;
    return usage;
  }

  /** Handles the failure of a change to `database`, and returns the error for the caller. */
  handleWriteError(error: unknown, database: HistoryDatabase | undefined): ArchiveError {
    if (error instanceof ArchiveError) return error;
    if (getSqliteCode(error) === SQLITE.full && this.#usage)
      return this.#recordFailure(WARNINGS.full({ ...this.#usage, limitedBy: 'disk' }));
    const archiveError = this.#recordFailure(WARNINGS.unwritable(this.#directory, error));
    if (database !== this.#database) return archiveError;
    if (isDamageError(error)) this.#open(true);
    // A new connection may succeed, as after a drive is plugged in again. It would not find a temporary file.
    else if (this.#directory !== undefined) this.#isWritable = false;
    return archiveError;
  }

  addNotice(warning: ArchiveWarning): void {
    this.#notices.set(warning.code, warning);
  }

  getStatus(): ArchiveStatus {
    const usage = this.#usage;
    const warnings = [...this.#notices.values()];
    if (this.#failure && (!this.#isWritable || performance.now() - this.#failure.timeMs < FAILURE_DISPLAY_MS))
      warnings.unshift(this.#failure.warning);
    else if (usage?.isNearLimit)
      warnings.unshift(WARNINGS[this.#database?.hasEvicted ? 'evicting' : 'nearLimit'](usage));
    const vehicles = [...(this.#database?.spans.vehicleRanges ?? [])].map(([id, span]) => ({ id, ...span }));
    return {
      storage: this.options.directory === undefined ? 'temporary' : 'disk',
      directory: this.#directory,
      vehicles: vehicles.sort((a, b) => (a.id < b.id ? -1 : 1)),
      sizeBytes: usage?.sizeBytes ?? 0,
      maxBytes: usage?.maxBytes,
      warnings,
    };
  }

  takeCoverageUpdate(): CoverageUpdate {
    const update = this.#coverage;
    this.#coverage = { isReset: false, changes: [] };
    return update;
  }

  close(): void {
    const database = this.#database;
    this.#database = undefined;
    this.#isWritable = false;
    this.#openedMs = Number.POSITIVE_INFINITY;
    this.#coverage = { isReset: true, changes: [] };
    database?.connection.close();
  }

  #recordFailure(warning: ArchiveWarning): ArchiveError {
    this.#failure = { warning, timeMs: performance.now() };
    return new ArchiveError(warning.message);
  }

  #open(isDamaged = false): void {
    try {
      this.close();
      if (isDamaged) this.#setAside();
      this.#openFirstAvailable();
      this.#isWritable = true;
      this.#failure = undefined;
    } catch (error) {
      this.#recordFailure(WARNINGS.unwritable(this.#directory, error));
      this.#openReadOnly();
    }
    this.#openedMs = performance.now();
  }

  #openFirstAvailable(): void {
    const { directory: dataDirectory, maxBytes } = this.options;
    const open = () => this.#load(openDatabase(this.#directory, getWriteLimits(maxBytes).walBytes));
    if (dataDirectory === undefined) {
      open();
      return;
    }
    let reason: 'in_use' | 'newer_format' | undefined;
    for (let relayNumber = 1; !this.#database; relayNumber++) {
      this.#directory = getRelayDirectory(dataDirectory, relayNumber);
      try {
        open();
      } catch (error) {
        if (error instanceof NewerFormatError) reason ??= 'newer_format';
        else if (getSqliteCode(error) === SQLITE.busy) reason ??= 'in_use';
        else if (isDamageError(error) || getSqliteCode(error) === SQLITE.wrongSchema) {
          this.#setAside();
          open();
        } else throw error;
      }
    }
    if (reason) this.addNotice(WARNINGS.otherDirectory(dataDirectory, this.#directory!, reason));
  }

  #openReadOnly(): void {
    try {
      if (this.#directory !== undefined) this.#load(openReadOnlyDatabase(this.#directory));
    } catch {
      // There is nothing to read. The failure to write is already reported.
    }
  }

  #setAside(): void {
    if (this.#directory !== undefined) this.addNotice(WARNINGS.setAside(setDatabaseAside(this.#directory)));
  }

  #load(connection: Connection): void {
    try {
      this.#database = new HistoryDatabase(connection, {
        directory: this.#directory,
        maxBytes: this.options.maxBytes,
        onSpanChange: (change) => this.#coverage.changes.push(change),
        onDamage: (error) => this.addNotice(WARNINGS.unreadable(error)),
      });
      this.updateUsage();
    } catch (error) {
      this.close();
      connection.close();
      throw error;
    }
  }
}
