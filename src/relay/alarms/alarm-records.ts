import { setTimeout } from 'node:timers/promises';
import * as v from 'valibot';
import { getErrorMessage } from '../../util/errors';
import type { HistoryArchive, RecordChange } from '../history/history-archive';
import type { Logger } from '../logger';

const FORMAT_VERSION = 1;
const MIN_WRITE_INTERVAL_MS = 250;
const RETRY_INTERVAL_MS = 5_000;
const MAX_PENDING_CHANGES = 20_000;

export type RecordArchive = Pick<HistoryArchive, 'listRecords' | 'writeRecords'>;

/**
 * Stores the alarm log and the webhook's queue in the archive. The changes of one event loop iteration are committed
 * together, so that after a kill an alarm is in both or in neither.
 */
export class AlarmRecords {
  /** Why the last write failed. */
  error: string | undefined;
  #pendingChanges = new Map<string, RecordChange>();
  #writeLoop: Promise<void> | undefined;
  readonly #closeController = new AbortController();

  constructor(
    private readonly archive: RecordArchive,
    private readonly logger: Logger,
  ) {}

  /** Returns the values of `kind`. A record that is damaged or from a newer release is ignored, and left as it is. */
  async load<Schema extends v.GenericSchema>(kind: string, schema: Schema): Promise<v.InferOutput<Schema>[]> {
    const records = (await this.archive.listRecords(kind).catch((error) => this.#reportError(error))) ?? [];
    const values = records.filter(({ version, value }) => version === FORMAT_VERSION && v.is(schema, value));
    if (values.length < records.length)
      this.logger.warn({ kind, count: records.length - values.length }, 'ignored unreadable records');
    return values.map(({ value }) => value);
  }

  /** An undefined `value` deletes the record. */
  save(kind: string, id: string, value: unknown): void {
    const record = value === undefined ? undefined : { version: FORMAT_VERSION, value };
    this.#pendingChanges.set(`${kind} ${id}`, { kind, id, record });
    if (this.#pendingChanges.size > MAX_PENDING_CHANGES) {
      const oldestDeletion = this.#pendingChanges.entries().find(([, change]) => !change.record);
      if (oldestDeletion) this.#pendingChanges.delete(oldestDeletion[0]);
    }
    this.#writeLoop ??= Promise.resolve().then(() => this.#writePendingChanges());
  }

  /** Resolves once the last change is written, or has failed to be. */
  async close(): Promise<void> {
    this.#closeController.abort();
    await this.#writeLoop;
  }

  async #writePendingChanges(): Promise<void> {
    const { signal } = this.#closeController;
    while (this.#pendingChanges.size > 0) {
      const changes = this.#pendingChanges;
      this.#pendingChanges = new Map();
      try {
        await this.archive.writeRecords([...changes.values()]);
        this.error = undefined;
      } catch (error) {
        this.#reportError(error);
        if (signal.aborted) break;
        this.#pendingChanges = new Map([...changes, ...this.#pendingChanges]);
      }
      const delayMs = this.error ? RETRY_INTERVAL_MS : MIN_WRITE_INTERVAL_MS;
      await setTimeout(delayMs, undefined, { signal }).catch((error) => signal.aborted || this.#reportError(error));
    }
    this.#writeLoop = undefined;
  }

  #reportError(error: unknown): undefined {
    this.error = getErrorMessage(error);
    this.logger.warnThrottled('alarm records', { cause: this.error }, 'the alarm log is not saved');
  }
}
