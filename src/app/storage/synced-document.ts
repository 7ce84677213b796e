import { isEqual } from '../../util/equality';
import { createId } from '../../util/random-id';

/** Stores one document, usually as text. `read` and `write` throw if the store is unavailable, and `write` if it is full. */
export interface DocumentBackend<Stored = string> {
  /** Returns null if nothing is stored. */
  read(): Stored | null;
  write(text: Stored): void;
  /** Calls `listener` whenever another writer may have changed the text, until `signal` is aborted. */
  subscribe(listener: () => void, signal?: AbortSignal): void;
}

/** A document's content, with the record of the writes that produced it. */
export interface DocumentRevision<T> {
  /** The number of writes that `content` includes. */
  revision: number;
  /** The ids of the latest writes that `content` includes. */
  writeIds: string[];
  content: T;
}

/** Defines how one type of document is stored and merged. `T` is JSON data, and is compared with `isEqual`. */
export interface DocumentFormat<T, Stored = string> {
  /** Throws if `text` is invalid. */
  parse(text: Stored): DocumentRevision<T>;
  /** Throws if `parse` would reject the result. */
  serialize(document: DocumentRevision<T>): Stored;
  /** Applies the changes of both `local` and `remote` since `base`. If they conflict, `local` wins. */
  merge(base: T, local: T, remote: T): T;
  /** Returns `content` without the parts that only this writer has, which are never stored. */
  omitLocalState(content: T): T;
}

interface Change<T> {
  id: string;
  before: T;
  after: T;
}

/** A write that is overwritten is applied again only if fewer than this many revisions have followed it. */
const MAX_TRACKED_WRITES = 64;

/**
 * A stored document that several writers, such as browser tabs, edit concurrently. The backend has no locks, so one
 * write can overwrite another. A writer whose write was overwritten finds its id missing from `writeIds`, and applies
 * the change again.
 */
export class SyncedDocument<T, Stored = string> {
  private localWrites: (Change<T> & { revision: number })[] = [];
  private cache: { text: Stored; document: DocumentRevision<T> } | undefined;

  /** `base` is the content to which this writer's unsaved changes are relative. */
  constructor(
    private readonly backend: Pick<DocumentBackend<Stored>, 'read' | 'write'>,
    private readonly format: DocumentFormat<T, Stored>,
    public base: T,
  ) {}

  /** Returns undefined if nothing is stored. Throws if the backend or `format.parse` does. */
  read(): DocumentRevision<T> | undefined {
    const text = this.backend.read();
    if (text === null) return undefined;
    if (!this.cache || text !== this.cache.text) this.cache = { text, document: this.format.parse(text) };
    return this.cache.document;
  }

  /**
   * Stores the changes in `local`, and returns it merged with the other writers' changes. Call it after each local edit
   * and whenever the stored text changes. If it throws, no change is lost, and the next call stores them.
   */
  sync(local: T): T {
    const stored = this.read();
    const { revision, writeIds, content } = stored ?? { revision: 0, writeIds: [], content: this.base };
    const recentWrites = stored
      ? this.localWrites.filter((write) => revision - write.revision < MAX_TRACKED_WRITES)
      : [];
    const overwrittenWrites = recentWrites.filter(({ id }) => !writeIds.includes(id));
    const remote = overwrittenWrites.reduce(
      (result, write) => this.format.merge(write.before, write.after, result),
      content,
    );
    const merged = this.format.merge(this.base, local, remote);
    const after = this.format.omitLocalState(merged);
    const changes: Change<T>[] = isEqual(remote, after)
      ? overwrittenWrites
      : [...overwrittenWrites, { id: createId(), before: remote, after }];
    if (changes.length > 0) {
      this.write({
        revision: revision + changes.length,
        writeIds: [...writeIds, ...changes.map(({ id }) => id)].slice(-MAX_TRACKED_WRITES),
        content: after,
      });
    }
    this.localWrites = [
      ...recentWrites.filter((write) => !overwrittenWrites.includes(write)),
      ...changes.map((change, index) => ({ ...change, revision: revision + index + 1 })),
    ];
    this.base = after;
    return merged;
  }

  private write(document: DocumentRevision<T>): void {
    const text = this.format.serialize(document);
    this.backend.write(text);
    this.cache = { text, document };
  }
}
