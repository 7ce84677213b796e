import type { TeamChange, TeamEntry } from '../../protocol/team';
import { TEAM_DOCUMENT_NAMES, TEAM_DOCUMENTS, type TeamDocumentName, validateEntries } from '../../team/documents';
import { EntryMap } from '../../team/entry-map';
import { createId } from '../../util/random-id';

/** The most characters of JSON in a document that pages write. */
export const MAX_DOCUMENT_LENGTH = 4 * 1024 * 1024;
/** Later than any clock reads, in ms. Beyond it, versions may only count up, so that none can exhaust the range. */
const MAX_CLOCK_VERSION = 2 ** 46;
const MAX_VERSION_STEP = 1e6;

/** Where entries come from: a page, this relay's own code, another replica, or this relay's disk. */
export type ChangeOrigin = 'page' | 'relay' | 'replica' | 'disk';

export interface TeamStoreChange {
  document: TeamDocumentName;
  /** The entries that changed the document. */
  entries: readonly TeamEntry[];
  origin: ChangeOrigin;
}

/** The relay's replica of the team's documents. Every entry in it is valid. */
export class TeamStore {
  readonly #documents = new Map(TEAM_DOCUMENT_NAMES.map((name) => [name, new EntryMap(TEAM_DOCUMENTS[name])]));
  readonly #lengths = new Map<TeamDocumentName, number>();
  readonly #entryLengths = new WeakMap<TeamEntry, number>();
  readonly #writer = createId();
  readonly #listeners = new Set<(change: TeamStoreChange) => void>();

  constructor(readonly getNowMs: () => number) {}

  /** Returns the document's entries by key, tombstones included. The map changes in place. */
  read(document: TeamDocumentName): ReadonlyMap<string, TeamEntry> {
    return this.#documents.get(document)!.entries;
  }

  /** Calls `listener` after each change of any document. Returns the function that unsubscribes. */
  subscribe(listener: (change: TeamStoreChange) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Sets keys to values, or deletes those whose value is null. Returns why any change was refused. */
  write(document: TeamDocumentName, changes: readonly TeamChange[], author = ''): string | undefined {
    const writer = TEAM_DOCUMENTS[document].retainsConflicts ? this.#writer : undefined;
    const entries = this.#documents.get(document)!.createEntries(changes, { author, atMs: this.getNowMs(), writer });
    return this.merge(document, entries, 'relay');
  }

  /** Merges the valid entries among `candidates`. Returns why any was refused. */
  merge(document: TeamDocumentName, candidates: readonly unknown[], origin: ChangeOrigin): string | undefined {
    const map = this.#documents.get(document)!;
    const { entries, error } = validateEntries(document, candidates);
    const maxVersion = Math.max(MAX_CLOCK_VERSION, map.maxVersion) + MAX_VERSION_STEP;
    if (origin === 'page' && entries.some(({ version }) => version > maxVersion))
      return `an entry of ${document} has a version above ${maxVersion}`;
    const { isRelayOnly } = TEAM_DOCUMENTS[document];
    const keys = [...new Set(entries.map(({ key }) => key))];
    const oldEntries = keys.flatMap((key) => map.entries.get(key) ?? []);
    const growth = isRelayOnly
      ? 0
      : this.#measureEntries(new EntryMap().merge([...oldEntries, ...entries])) - this.#measureEntries(oldEntries);
    const length = this.#lengths.get(document) ?? 0;
    // Replicas that each filled their document while apart must still converge.
    const maxLength = origin === 'page' || origin === 'relay' ? MAX_DOCUMENT_LENGTH : 4 * MAX_DOCUMENT_LENGTH;
    if (growth > 0 && length + growth > maxLength)
      return `the team's ${document} would be larger than ${maxLength} bytes`;
    const expectedSize = map.entries.size + keys.length - oldEntries.length;
    const mergedEntries = map.merge(entries);
    const hasEvicted = !isRelayOnly && map.entries.size < expectedSize;
    this.#lengths.set(document, hasEvicted ? this.#measureEntries(map.entries.values()) : length + growth);
    if (mergedEntries.length > 0)
      for (const listener of this.#listeners) listener({ document, entries: mergedEntries, origin });
    return error;
  }

  #measureEntries(entries: Iterable<TeamEntry>): number {
    let length = 0;
    for (const entry of entries) {
      if (!this.#entryLengths.has(entry)) this.#entryLengths.set(entry, JSON.stringify(entry).length);
      length += this.#entryLengths.get(entry)!;
    }
    return length;
  }
}
