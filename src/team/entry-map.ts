import type { TeamChange, TeamEntry, TeamRevision } from '../protocol/team';
import { mergeEntry, replaceEntry } from './entry-merge';

export interface EvictionRules {
  /**
   * Only the newest `maxCount` entries are retained, tombstones included. A value is older than its tombstone, so it
   * cannot return once that is evicted.
   */
  maxCount?: number;
  /** An entry is deleted if the entry of one of these keys has at least its version. */
  listPurgeKeys?(key: string): string[];
}

/** One replica of a team document. `merge` is commutative, associative and idempotent. */
export class EntryMap {
  readonly #entries = new Map<string, TeamEntry>();
  #maxVersion = 0;

  constructor(private readonly rules: EvictionRules = {}) {}

  get entries(): ReadonlyMap<string, TeamEntry> {
    return this.#entries;
  }

  get maxVersion(): number {
    return this.#maxVersion;
  }

  /** Returns the entries that have changed. */
  merge(entries: Iterable<TeamEntry>): TeamEntry[] {
    const mergedEntries: TeamEntry[] = [];
    for (const entry of entries) {
      const current = this.#entries.get(entry.key);
      const merged = mergeEntry(entry, current);
      if (merged === current || this.#isPurged(merged)) continue;
      this.#entries.set(entry.key, merged);
      this.#maxVersion = Math.max(this.#maxVersion, merged.version);
      mergedEntries.push(merged);
    }
    const { maxCount = Number.POSITIVE_INFINITY, listPurgeKeys } = this.rules;
    // Only a purge has no purge keys.
    if (mergedEntries.some(({ key }) => listPurgeKeys?.(key).length === 0))
      for (const entry of this.#entries.values()) if (this.#isPurged(entry)) this.#entries.delete(entry.key);
    if (this.#entries.size > maxCount) {
      const oldestFirst = [...this.#entries.values()].sort((a, b) => a.version - b.version || (a.key < b.key ? -1 : 1));
      for (const { key } of oldestFirst.slice(0, -maxCount)) this.#entries.delete(key);
    }
    return mergedEntries.filter((entry) => this.#entries.get(entry.key) === entry);
  }

  /** Returns entries for `changes` that replace the current ones, whatever the clocks of their writers were. */
  createEntries(
    changes: readonly TeamChange[],
    { author, atMs, writer }: Pick<TeamRevision, 'author' | 'atMs' | 'writer'>,
    minVersion = Math.max(atMs, this.#maxVersion + 1),
  ): TeamEntry[] {
    return changes.map(([key, value]) => {
      const current = this.#entries.get(key);
      const version = Math.max(minVersion, (current?.version ?? -1) + 1);
      return replaceEntry(key, { version, author, atMs, value, ...(writer !== undefined && { writer }) }, current);
    });
  }

  #isPurged({ key, version }: TeamEntry): boolean {
    const purgeKeys = this.rules.listPurgeKeys?.(key) ?? [];
    return purgeKeys.some((purgeKey) => (this.#entries.get(purgeKey)?.version ?? -1) >= version);
  }
}
