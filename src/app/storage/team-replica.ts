import { parseJson } from '../../protocol/record-buffer';
import type { TeamEntry } from '../../protocol/team';
import { TEAM_DOCUMENTS, type TeamDocumentName, validateEntries } from '../../team/documents';
import { EntryMap } from '../../team/entry-map';
import { addsTo, listRevisions } from '../../team/entry-merge';
import { isEqual, isRecord } from '../../util/equality';
import type { DocumentBackend } from './synced-document';

/** The relay has what it sent, so that is cached lazily. */
const CACHE_DELAY_MS = 1_000;
/** Far below the relay's limit for a message, even at three bytes for each character. */
const MAX_BATCH_LENGTH = 1024 * 1024;

/**
 * This page's replica of one team document. It is cached in `cache`, as a JSON array of entries, so that it opens
 * without the relay, and so that edits made offline survive a reload.
 */
export class TeamReplica {
  /** Increases with each change. */
  revision = 0;
  isCached = true;
  private map: EntryMap;
  /** The entries that the relay lacks, by key. */
  private readonly unsentEntries = new Map<string, TeamEntry>();
  private readonly refusedEntries = new Set<TeamEntry>();
  private readonly listeners = new Set<(entries: readonly TeamEntry[]) => void>();
  private cachedText: string | null = null;
  private cacheTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly name: TeamDocumentName,
    private readonly cache: DocumentBackend,
  ) {
    this.map = new EntryMap(TEAM_DOCUMENTS[name]);
    this.loadCache();
    cache.subscribe(() => this.loadCache());
  }

  get entries(): ReadonlyMap<string, TeamEntry> {
    return this.map.entries;
  }

  get hasUnsharedEntries(): boolean {
    return this.unsentEntries.size + this.refusedEntries.size > 0;
  }

  /** Calls `listener` with the entries of each change. Returns the function that unsubscribes. */
  subscribe(listener: (entries: readonly TeamEntry[]) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Merges this page's own edits, which are cached before this returns. Listeners are called afterwards. */
  addLocalChanges(...parameters: Parameters<EntryMap['createEntries']>): void {
    // The round trip through JSON drops undefined fields, so that an entry equals the relay's copy.
    const mergedEntries = this.map.merge(JSON.parse(JSON.stringify(this.map.createEntries(...parameters))));
    for (const entry of mergedEntries) this.unsentEntries.set(entry.key, entry);
    this.revision++;
    // The writer is in the middle of a merge, which a listener must not enter again.
    queueMicrotask(() => this.notifyListeners(mergedEntries));
    this.saveCache();
  }

  addRelayEntries(candidates: readonly unknown[]): void {
    if (this.mergeCandidates(candidates)) this.cacheTimer ??= setTimeout(() => this.saveCache(), CACHE_DELAY_MS);
  }

  /** Merges the relay's whole document, and marks as unsent whatever the relay lacks, such as after it lost its disk. */
  reconcile(relayEntries: readonly TeamEntry[]): void {
    this.unsentEntries.clear();
    this.refusedEntries.clear();
    this.addRelayEntries(relayEntries);
    const relayEntriesByKey = new Map(relayEntries.map((entry) => [entry.key, entry]));
    for (const entry of this.entries.values())
      if (addsTo(entry, relayEntriesByKey.get(entry.key))) this.unsentEntries.set(entry.key, entry);
  }

  /** Replaces the document with the relay's, which discards the entries that the relay lacks. */
  reset(relayEntries: readonly TeamEntry[]): void {
    this.loadCache();
    this.map = new EntryMap(TEAM_DOCUMENTS[this.name]);
    this.map.merge(validateEntries(this.name, relayEntries).entries);
    this.revision++;
    this.reconcile(relayEntries);
    this.saveCache();
    this.notifyListeners([]);
  }

  /** Returns the next entries to send. They stay unsent until `finishBatch`. */
  getNextBatch(): TeamEntry[] {
    const batch: TeamEntry[] = [];
    let length = 0;
    for (const entry of this.unsentEntries.values()) {
      if (length > MAX_BATCH_LENGTH) break;
      batch.push(entry);
      length += JSON.stringify(entry).length;
    }
    return batch;
  }

  /** Refused entries stay in the document, and are sent again on the next connection. */
  finishBatch(batch: readonly TeamEntry[], isRefused: boolean): void {
    for (const entry of batch) {
      if (this.unsentEntries.get(entry.key) === entry) this.unsentEntries.delete(entry.key);
      if (isRefused) this.refusedEntries.add(entry);
    }
    for (const entry of this.refusedEntries) {
      const current = this.entries.get(entry.key);
      if (!current || listRevisions(current).every(({ version }) => version !== entry.version))
        this.refusedEntries.delete(entry);
    }
  }

  private mergeCandidates(candidates: readonly unknown[]): boolean {
    const isKnown = (candidate: unknown) =>
      isRecord(candidate) && isEqual(candidate, this.entries.get(`${candidate.key}`));
    const mergedEntries = this.map.merge(
      validateEntries(
        this.name,
        candidates.filter((candidate) => !isKnown(candidate)),
      ).entries,
    );
    if (mergedEntries.length === 0) return false;
    this.revision++;
    this.notifyListeners(mergedEntries);
    return true;
  }

  private notifyListeners(entries: readonly TeamEntry[]): void {
    for (const listener of [...this.listeners]) listener(entries);
  }

  private readCache(): unknown[] {
    try {
      const text = this.cache.read();
      const candidates = text === null || text === this.cachedText ? [] : parseJson(text);
      this.cachedText = text;
      return Array.isArray(candidates) ? candidates : [];
    } catch {
      return [];
    }
  }

  private loadCache(): void {
    this.mergeCandidates(this.readCache());
  }

  private saveCache(): void {
    clearTimeout(this.cacheTimer);
    this.cacheTimer = undefined;
    // Another tab may have cached edits that the relay lacks.
    const otherEntries = this.map.merge(validateEntries(this.name, this.readCache()).entries);
    if (otherEntries.length > 0) {
      this.revision++;
      queueMicrotask(() => this.notifyListeners(otherEntries));
    }
    try {
      const text = JSON.stringify([...this.entries.values()]);
      this.cache.write(text);
      this.cachedText = text;
      this.isCached = true;
    } catch {
      this.isCached = false;
    }
  }
}
