import { formatCount } from '../../../logs/diagnostics';
import { SECOND_US } from '../../../time/units';
import { createErrorLogger } from '../../../util/errors';
import { createId } from '../../../util/random-id';
import { hasDefinitions } from '../../analysis-runner/start';
import type { AppServices } from '../../extension-api/feature';
import type { UserNotification } from '../../notifications/notification-store';
import type { SeriesBatch } from '../../session/telemetry';
import { type Database, describeStorageError, openDatabase, runTransaction } from './database';
import { recordDefinitions } from './definitions';
import { getLastRecordedStorage, type RecorderStore, type SubscriptionGate } from './recorder-store';
import { createResumeScope, findResumableRecording, resumeClient, resumeSamples } from './resume';
import { StorageGuard } from './storage-guard';
import type { RecordingBatch } from './types';
import { importUnloadBatches, storeUnloadBatch } from './unload-batches';
import { writeBatch } from './write';
import { WriteBuffer } from './write-buffer';

const WRITE_INTERVAL_MS = 4_000;
const OVERLOADED_WRITE_INTERVAL_MS = 10_000;
const LAST_RECORDED_INTERVAL_MS = 30_000;
const IMPORT_RETRY_INTERVAL_MS = 30_000;
const SERVER_CLOCK_TIMEOUT_MS = 3_000;

/** Restores the live session from its recording, and then appends to that recording. Every tab runs one. */
export class Recorder {
  private readonly endedRecordingIds = new Set<string>();
  private readonly buffer: WriteBuffer;
  private readonly writerId = createId();
  private database: Database | undefined;
  private readonly logImportError = createErrorLogger('import the samples of a closed tab');
  private chunkCount = 0;
  private readonly storageGuard: StorageGuard;
  private reportedDropCount = 0;
  private pendingWrite: Promise<void> | undefined;
  private restoredBatch: SeriesBatch | undefined;
  private readonly dueAtMs = { write: 0, state: 0, lastRecorded: 0, unloadImport: 0 };

  constructor(
    private readonly services: AppServices,
    private readonly store: RecorderStore,
    earlyBatches: readonly SeriesBatch[],
  ) {
    const { live } = services.sessions;
    this.storageGuard = new StorageGuard(services.notifications, this.createDialogAction(), () => performance.now());
    this.buffer = new WriteBuffer(live, () => performance.now());
    for (const batch of earlyBatches) this.bufferBatch(batch);
    live.batches.subscribe((batch) => this.bufferBatch(batch));
  }

  async run(gate: SubscriptionGate): Promise<void> {
    recordDefinitions(this.services);
    const { ticks, view, persistedState } = this.services.sessions.live;
    await this.resume(gate).finally(() => persistedState.isLoading.setState(false));
    // Status messages drive the writes, because they arrive several times a second even when a hidden page's timers are
    // throttled. The microtask waits for the samples in the same message to be merged.
    ticks.subscribe(() => queueMicrotask(() => this.writeIfDue()));
    this.endRecordingsAtClockSteps();
    this.store.setState({ flush: () => this.flush() });
    view.subscribe(({ markers }, previous) => {
      if (markers !== previous.markers) this.markWriteDue();
    });
    this.store.subscribe(({ isEnabled }, previous) => {
      if (isEnabled === previous.isEnabled) return;
      this.buffer.discard();
      this.reportError(undefined);
    });
    // A browser may drop a write started in `pagehide`. `beforeunload` allows more time, but phones do not fire it.
    for (const type of ['beforeunload', 'pagehide']) window.addEventListener(type, () => this.writeUnloadBatch());
  }

  private endRecordingsAtClockSteps(): void {
    let previousStepUs = 0;
    this.services.liveSource.statuses.subscribe(({ clockStepUs }) => {
      const { recordingId } = this.store.getState();
      if (recordingId && Math.abs(clockStepUs - previousStepUs) >= SECOND_US) this.endedRecordingIds.add(recordingId);
      previousStepUs = clockStepUs;
    });
  }

  private bufferBatch(batch: SeriesBatch): void {
    if (batch !== this.restoredBatch && this.store.getState().isEnabled) this.buffer.add(batch);
  }

  private async resume(gate: SubscriptionGate): Promise<void> {
    if (gate.isOpen) return;
    const {
      sessions: { live },
      liveSource,
      urlParams,
      notifications,
      frameLoop,
      workspace,
    } = this.services;
    const contents = await this.connectDatabase()
      .then((database) => findResumableRecording(database, urlParams.server, Date.now()))
      .catch((error: unknown) => this.reportError(error));
    const isInTime = !gate.isOpen;
    // A tab whose URL lists its signals restores only those. Otherwise each of many small tabs would load everything
    // that all of them recorded.
    const hasExplicitSignals =
      urlParams.plots.length + urlParams.signals.length > 0 && !hasDefinitions(workspace.getState().layout);
    const patterns = hasExplicitSignals ? [...urlParams.signals, ...live.subscriptions.getPatterns()] : [];
    const scope = createResumeScope(urlParams.vehicles, patterns);
    if (contents && isInTime) resumeClient(liveSource, live.telemetry, contents, scope);
    gate.open();
    if (!contents) return;
    if (!isInTime) return this.suggestRecordings("The browser's storage answered too slowly to restore the history.");
    this.store.setState({ recordingId: contents.recording.id });
    try {
      await resumeSamples(this.database!, contents, scope, live, (batch) => {
        this.restoredBatch = batch;
        live.merge(batch);
      });
    } catch (error) {
      // The client's restored coverage counts these samples as received, so it must be evicted.
      void liveSource.client.evictBefore(contents.recording.toUs);
      notifications.show({
        id: 'resume',
        text: `Some of the recorded history was not restored, as ${describeStorageError(error)}.`,
      });
    }
    this.restoredBatch = undefined;
    liveSource.restoringBeforeUs = undefined;
    live.persistedState.restore(contents.persistedState);
    frameLoop.requestRedraw();
    setTimeout(() => this.notifyIfNoServerClock(), SERVER_CLOCK_TIMEOUT_MS);
  }

  /** The restored history cannot be shown until the server's clock is known, because that defines the live edge. */
  private notifyIfNoServerClock(): void {
    const { liveSource, notifications } = this.services;
    if (liveSource.nowUs() > 0) return;
    this.suggestRecordings('The history will be back on screen once the server responds.');
    const unsubscribe = liveSource.statuses.subscribe(({ ingestNowUs }) => {
      if (ingestNowUs === undefined) return;
      unsubscribe();
      notifications.dismiss('resume');
    });
  }

  private createDialogAction(): UserNotification['action'] {
    return { label: 'Recordings', run: () => this.store.getState().openList?.() };
  }

  private suggestRecordings(reason: string): void {
    const text = `${reason} It can be opened as a recording.`;
    this.services.notifications.show({ id: 'resume', text, action: this.createDialogAction() });
  }

  /** Opens the database if necessary, and imports the unload batches that closed tabs have left. */
  private async connectDatabase(): Promise<Database> {
    this.database ??= await openDatabase();
    const { database } = this;
    if (performance.now() < this.dueAtMs.unloadImport) return database;
    // Two tabs may import the same unload batch. Each uses a new writer id, so the second detects the first's chunks
    // and skips the duplicates.
    const errors = await importUnloadBatches(database, (batch) => this.commitBatch(database, batch, createId()));
    errors.forEach(this.logImportError);
    if (errors.length > 0) this.dueAtMs.unloadImport = performance.now() + IMPORT_RETRY_INTERVAL_MS;
    return database;
  }

  private commitBatch(database: Database, batch: RecordingBatch, writerId: string): Promise<string | undefined> {
    const { persistedState } = this.services.sessions.live;
    const writer = {
      id: writerId,
      nextSequenceNumber: () => this.chunkCount++,
      budgetBytes: this.storageGuard.budgetBytes,
      persistedState,
      baseStates: writerId === this.writerId ? persistedState.baseStates : undefined,
      endedRecordingIds: this.endedRecordingIds,
    };
    return runTransaction(database, (transaction) => writeBatch(transaction, batch, writer));
  }

  private peekWrite(includeState: boolean, maxSamples?: number) {
    const { batch, ...pending } = this.buffer.peek(includeState, maxSamples);
    const { recordingId } = this.store.getState();
    return { ...pending, batch: { ...batch, server: this.services.urlParams.server, recordingId, atMs: Date.now() } };
  }

  private get canWrite(): boolean {
    return this.store.getState().isEnabled && this.services.liveSource.nowUs() > 0;
  }

  private markWriteDue(): void {
    this.dueAtMs.write = this.dueAtMs.state = 0;
  }

  private async flush(): Promise<void> {
    await this.pendingWrite;
    this.markWriteDue();
    this.writeIfDue();
    await this.pendingWrite;
  }

  private writeIfDue(): void {
    const nowMs = performance.now();
    const isDue = nowMs >= this.dueAtMs.write || (this.buffer.exceedsWriteSize && !this.store.getState().writeError);
    if (this.pendingWrite || !isDue || !this.canWrite) return;
    this.pendingWrite = this.writeBuffer(nowMs).finally(() => (this.pendingWrite = undefined));
  }

  private async writeBuffer(nowMs: number): Promise<void> {
    const { dueAtMs } = this;
    const includeState = nowMs >= dueAtMs.state;
    const { isOverloaded } = this.services.sessions.live.telemetry.getState();
    dueAtMs.write = nowMs + (isOverloaded ? OVERLOADED_WRITE_INTERVAL_MS : WRITE_INTERVAL_MS);
    if (includeState) dueAtMs.state = nowMs + this.buffer.stateSaveIntervalMs;
    if (nowMs >= dueAtMs.lastRecorded) {
      getLastRecordedStorage(this.services.urlParams.server).write(Date.now());
      dueAtMs.lastRecorded = nowMs + LAST_RECORDED_INTERVAL_MS;
    }
    try {
      const database = await this.connectDatabase();
      await this.storageGuard.enforceBudget(database);
      this.store.setState({ budgetBytes: this.storageGuard.budgetBytes });
      while (!(await this.writeNextBatch(database, includeState)));
      this.storageGuard.recordWriteResult();
      this.reportError(undefined);
      this.reportDroppedSamples();
    } catch (error) {
      this.reportError(error);
      this.storageGuard.recordWriteResult(error);
      // The database connection itself may have failed, for example when the site's data is cleared.
      this.database?.close();
      this.database = undefined;
    }
  }

  /** Returns whether this write emptied the buffer. */
  private async writeNextBatch(database: Database, includeState: boolean): Promise<boolean> {
    const { batch, isLast, markWritten } = this.peekWrite(includeState);
    const recordingId = await this.commitBatch(database, batch, this.writerId);
    markWritten();
    if (batch.recordingId !== undefined && recordingId !== batch.recordingId)
      this.buffer.resetForNewRecording(batch.nowUs);
    if (recordingId === undefined) this.buffer.resetForNewRecording();
    this.store.setState({ recordingId });
    return isLast;
  }

  private writeUnloadBatch(): void {
    if (this.database && this.canWrite)
      storeUnloadBatch(this.database, this.peekWrite(true, Number.POSITIVE_INFINITY).batch);
  }

  private reportDroppedSamples(): void {
    const { droppedCount } = this.buffer;
    if (droppedCount === this.reportedDropCount) return;
    this.reportedDropCount = droppedCount;
    const text = `Recording has resumed. It lacks the oldest ${formatCount(droppedCount, 'sample')} from the time when it could not be written.`;
    this.services.notifications.show({ id: 'recording-gap', text });
  }

  private reportError(error: unknown): undefined {
    const { notifications } = this.services;
    const errorText = error === undefined ? undefined : describeStorageError(error);
    if (errorText === this.store.getState().writeError) return;
    this.store.setState({ writeError: errorText });
    const text = `Nothing is being recorded, as ${errorText}. The live view goes on, and recording is tried again.`;
    if (errorText) notifications.show({ id: 'recording', text });
    else notifications.dismiss('recording');
  }
}
