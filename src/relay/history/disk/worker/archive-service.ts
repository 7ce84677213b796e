import type { MessagePort } from 'node:worker_threads';
import type { Span } from '../../../../time/span';
import { MINUTE_US } from '../../../../time/units';
import { getErrorMessage } from '../../../../util/errors';
import { ArchiveError } from '../../history-archive';
import {
  type ArchiveMethods,
  type ArchiveRequest,
  type ArchiveResponse,
  type ArchiveWrite,
  type DescriptionChange,
  findBuffers,
  type MethodName,
} from '../messages';
import { WARNINGS } from '../warnings';
import { DatabaseManager } from './database-manager';
import type { HistoryDatabase } from './history-database';
import { findAlignments } from './log-alignment';
import { confirmImport, importSamples } from './log-import';
import { listRecords, writeRecord } from './metadata-tables';
import { findWindowEndUs, listSignals, readCatalogue, readReplayWindow, readSignals, readSummaries } from './queries';

type AsyncMethods = {
  [Name in MethodName]: (
    ...parameters: Parameters<ArchiveMethods[Name]>
  ) => ReturnType<ArchiveMethods[Name]> | Promise<ReturnType<ArchiveMethods[Name]>>;
};

/** Schedules the work on the database. Writes of live samples run at once, and all else runs in short steps between them. */
class ArchiveScheduler {
  #lastChange: Promise<unknown> = Promise.resolve();
  #isMaintenancePending = false;
  /** For each epoch with a failed write, the end of the samples that were lost. */
  readonly #lostToUsByEpoch = new Map<number, number>();
  /** For each epoch, the end of the samples that were sent to `#lastDatabase`. */
  readonly #writtenToUsByEpoch = new Map<number, number>();
  #lastDatabase: HistoryDatabase | undefined;
  /** The descriptions of failed writes, by vehicle. */
  readonly #unsavedDescriptions = new Map<string, DescriptionChange>();

  constructor(readonly manager: DatabaseManager) {}

  write(write: ArchiveWrite): void {
    const { manager } = this;
    const descriptions = [...this.#unsavedDescriptions.values(), ...write.descriptions];
    let database: HistoryDatabase | undefined;
    try {
      database = manager.getWritableDatabase();
      // A new database lacks the earlier samples after the watermark, in a span that this write claims.
      if (database !== this.#lastDatabase) this.#markWrittenSamplesLost();
      this.#lastDatabase = database;
      manager.assertRoom(write.batches.reduce((sum, { buffer }) => sum + buffer.byteLength, 0));
      const recordedSpans = write.recordedSpans.map(({ fromUs, toUs }): Span => {
        return { fromUs: Math.max(fromUs, this.#lostToUsByEpoch.get(write.epoch) ?? fromUs), toUs };
      });
      database.write({ ...write, recordedSpans, descriptions });
      this.#unsavedDescriptions.clear();
      this.#trackWrittenSamples(write);
    } catch (error) {
      manager.handleWriteError(error, database);
      for (const change of descriptions) this.#unsavedDescriptions.set(change.vehicle, change);
      // The lost samples may be after the watermark, in a span that a later write claims.
      this.#trackWrittenSamples(write);
      this.#markWrittenSamplesLost();
    }
    database?.journal.closeFinishedSegments(write.epoch, write.watermarkUs);
    if (database && manager.needsMaintenance(database)) this.#scheduleMaintenance();
  }

  async read<Result>(read: (database: HistoryDatabase) => Result | Promise<Result>): Promise<Result> {
    await this.manager.getDatabase().timeSlicer.waitForTimeSlice();
    return read(this.manager.getDatabase());
  }

  /** Runs `change` after the earlier changes have ended. */
  change<Result>(change: (database: HistoryDatabase) => Result | Promise<Result>): Promise<Result> {
    const result = this.#lastChange.then(async () => {
      const database = this.manager.getWritableDatabase();
      try {
        const changeResult = await change(database);
        this.manager.updateUsage();
        return changeResult;
      } catch (error) {
        throw this.manager.handleWriteError(error, database);
      }
    });
    this.#lastChange = Promise.allSettled([result]);
    return result;
  }

  #trackWrittenSamples({ batches }: ArchiveWrite): void {
    for (const { epoch, toUs } of batches)
      this.#writtenToUsByEpoch.set(epoch, Math.max(this.#writtenToUsByEpoch.get(epoch) ?? 0, toUs));
  }

  #markWrittenSamplesLost(): void {
    for (const [epoch, toUs] of this.#writtenToUsByEpoch) this.#lostToUsByEpoch.set(epoch, toUs);
  }

  #scheduleMaintenance(): void {
    if (this.#isMaintenancePending) return;
    this.#isMaintenancePending = true;
    const maintenance = this.change(async (database) => {
      this.#isMaintenancePending = false;
      await database.enforceLimit();
      await database.compactClosedSegments();
    });
    // A failure has become a warning, and the next write tries again.
    void Promise.allSettled([maintenance]).then(() => {
      this.#isMaintenancePending = false;
    });
  }
}

function createMethods(scheduler: ArchiveScheduler): Omit<AsyncMethods, 'open'> {
  const { manager } = scheduler;
  return {
    write: (write) => scheduler.write(write),
    listActiveSpans: (vehicle, span) => scheduler.read(({ spans }) => spans.findOverlapping('active', vehicle, span)),
    listSignals: (selection, span) => scheduler.read((database) => listSignals(database, selection, span)),
    readWindow: (selection, span, maxSamples) =>
      scheduler.read((database) => {
        const toUs = findWindowEndUs(database, selection, span, maxSamples);
        const signals = readSignals(database, selection, { fromUs: span.fromUs, toUs });
        return {
          toUs,
          blocks: signals.map(({ name, carUs, ingestUs, values }) => ({ name, carUs, ingestUs, values })),
        };
      }),
    readReplayWindow: (...parameters) => scheduler.read((database) => readReplayWindow(database, ...parameters)),
    readSummaries: (...parameters) => scheduler.read((database) => readSummaries(database, ...parameters)),
    deleteRange: (vehicle, span) => scheduler.change((database) => database.deleteRange(vehicle, span)),
    importSamples: (...parameters) =>
      scheduler.change((database) => {
        // An imported log must not evict other data, or be evicted as it is imported.
        const usage = manager.updateUsage();
        if (usage.sizeBytes > 0.95 * usage.evictionBytes) throw new ArchiveError('History has no room for this log.');
        return importSamples(database, ...parameters);
      }),
    findAlignments: (...parameters) => scheduler.read((database) => findAlignments(database, ...parameters)),
    confirmImport: (confirmation) => scheduler.change((database) => confirmImport(database, confirmation)),
    listRecords: (kind) => scheduler.read(({ connection }) => listRecords(connection, kind)),
    writeRecords: (changes) =>
      scheduler.change((database) => {
        const { connection } = database;
        connection.runTransaction(() => {
          for (const change of changes) writeRecord(connection, change);
        });
        database.resetEvictionCursor();
      }),
    async close() {
      const compaction = scheduler.change(async (database) => {
        for (const segment of database.journal.segments.values()) segment.isClosed = true;
        await database.compactClosedSegments();
        await database.shrinkFile();
      });
      // If it fails, the next start compacts the journal.
      await Promise.allSettled([compaction]);
      manager.close();
    },
  };
}

/** Answers the requests on `port`, of which the first must be `open`. */
export function serveArchive(port: MessagePort): void {
  let manager: DatabaseManager;
  const methods: Partial<AsyncMethods> = {
    open(options, nowUs, retentionUs) {
      manager = new DatabaseManager(options);
      Object.assign(methods, createMethods(new ArchiveScheduler(manager)));
      if (manager.getStatus().vehicles.some(({ toUs }) => toUs > nowUs + MINUTE_US))
        manager.addNotice(WARNINGS.clockBehind());
      return readCatalogue(manager.getDatabase(), nowUs, retentionUs);
    },
  };
  port.on('message', async ({ id, method, parameters }: ArchiveRequest) => {
    let outcome: Pick<ArchiveResponse, 'result' | 'errorMessage'>;
    try {
      outcome = { result: await Reflect.apply(methods[method]!, undefined, parameters) };
    } catch (error) {
      const message = getErrorMessage(error);
      outcome = { errorMessage: error instanceof ArchiveError ? message : `History could not be read (${message}).` };
    }
    const response: ArchiveResponse = {
      id,
      ...outcome,
      status: manager.getStatus(),
      coverage: manager.takeCoverageUpdate(),
    };
    port.postMessage(response, [...findBuffers(outcome.result)]);
  });
}
