import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import * as v from 'valibot';
import { parseJson } from '../../protocol/record-buffer';
import { getErrorMessage } from '../../util/errors';
import type { Logger } from '../logger';

const FORMAT_VERSION = 1;
const MIN_WRITE_INTERVAL_MS = 100;
/** A large file is written less often, so that its cost for each second is bounded. */
const MAX_CHARACTERS_PER_MS = 500;
const RETRY_INTERVAL_MS = 5_000;
const ABANDONED_AGE_MS = 10_000;

/** The keys are part of the format and must not change. */
const StoredListSchema = v.object({ version: v.literal(FORMAT_VERSION), items: v.array(v.unknown()) });

/** A JSON list in a file, which is replaced atomically, so that a kill leaves either the old list or the new one. */
export class StoredList {
  /** Why the list is not saved. */
  error: string | undefined;
  #isDirty = false;
  #isReadOnly = false;
  #writeLoop: Promise<void> | undefined;
  readonly #closeController = new AbortController();

  constructor(
    private readonly path: string,
    private readonly getItems: () => unknown[],
    private readonly logger: Logger,
  ) {}

  /** Returns the stored items. A damaged file is renamed. One that is unreadable or newer is never overwritten. */
  async load(): Promise<unknown[]> {
    try {
      await this.#deleteAbandonedFiles();
      const stored = parseJson(await readFile(this.path, 'utf8'));
      if (v.is(StoredListSchema, stored)) return stored.items;
      if (v.is(v.object({ version: v.pipe(v.number(), v.gtValue(FORMAT_VERSION)) }), stored))
        throw new Error(`its format has version ${stored.version}, which is from a newer Pitwall`);
      const newPath = `${this.path}.damaged-${Date.now()}`;
      await rename(this.path, newPath);
      this.logger.warn({ path: newPath }, 'a file of team state is damaged, and was renamed');
    } catch (error) {
      this.#isReadOnly = (error as NodeJS.ErrnoException).code !== 'ENOENT';
      if (this.#isReadOnly) this.#reportError(error);
    }
    return [];
  }

  scheduleSave(): void {
    if (this.#isReadOnly) return;
    this.#isDirty = true;
    this.#writeLoop ??= this.#writeWhileDirty();
  }

  /** Resolves once the last change is written, or has failed to be. */
  async close(): Promise<void> {
    this.#closeController.abort();
    await this.#writeLoop;
  }

  /** Deletes the temporary files that killed relays left. A recent one may belong to a relay that shares the directory. */
  async #deleteAbandonedFiles(): Promise<void> {
    const directory = dirname(this.path);
    for (const name of await readdir(directory)) {
      if (!name.startsWith(`${basename(this.path)}.`) || !name.endsWith('.tmp')) continue;
      const path = join(directory, name);
      await stat(path)
        .then(({ mtimeMs }) => (Date.now() - mtimeMs > ABANDONED_AGE_MS ? rm(path) : undefined))
        .catch((err: unknown) => this.logger.warnThrottled('team temporary file', { err }, 'could not delete a file'));
    }
  }

  async #writeWhileDirty(): Promise<void> {
    const { signal } = this.#closeController;
    while (this.#isDirty) {
      this.#isDirty = false;
      const text = JSON.stringify({ version: FORMAT_VERSION, items: this.getItems() });
      let delayMs = Math.max(MIN_WRITE_INTERVAL_MS, text.length / MAX_CHARACTERS_PER_MS);
      try {
        const temporaryPath = `${this.path}.${process.pid}.tmp`;
        await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
        await writeFile(temporaryPath, text, { mode: 0o600, flush: true });
        await rename(temporaryPath, this.path);
        this.error = undefined;
      } catch (error) {
        this.#reportError(error);
        this.#isDirty = !signal.aborted;
        delayMs = RETRY_INTERVAL_MS;
      }
      await setTimeout(delayMs, undefined, { signal }).catch((error) => {
        if (!signal.aborted) throw error;
      });
    }
    this.#writeLoop = undefined;
  }

  #reportError(error: unknown): void {
    // Pages receive `this.error`, so it must not contain the path.
    this.error = (error as NodeJS.ErrnoException).code ?? getErrorMessage(error);
    this.logger.warnThrottled(
      'team file',
      { path: this.path, cause: getErrorMessage(error) },
      'team state is not saved',
    );
  }
}
