import * as v from 'valibot';
import type { TeamChange, TeamEntry } from '../../protocol/team';
import type { TeamDocumentName } from '../../team/documents';
import { isEqual } from '../../util/equality';
import { type Entries, type EntryStore, mergeEntries } from './entries';
import type { EntryFormat } from './synced-entries';
import type { TeamClient } from './team-client';

/** Entries expire by their version, so one from a clock that is further behind gets the relay's time. */
const MAX_CLOCK_ERROR_MS = 3_600_000;

type TeamEntries = ReadonlyMap<string, TeamEntry>;

/** How the entries of a store correspond to those of a team document. */
export interface TeamMapping<Value> {
  /** Returns the store's entry that the document's `key` is a part of. */
  readEntry(entries: TeamEntries, key: string): TeamEntry | undefined;
  /** Returns the changes to the document for an edit of the store. */
  listChanges(entries: TeamEntries, key: string, value: Value | null): TeamChange[];
}

/**
 * Merges the team's document `name` into `store`, now and on each change, and publishes this page's edits of `store`.
 * What `store` already holds stays in this browser.
 */
export function shareEntries<Value>(
  store: EntryStore<Value>,
  team: TeamClient,
  name: TeamDocumentName,
  format: EntryFormat<Value>,
  mapping: NoInfer<TeamMapping<Value>>,
): void {
  const replica = team.getDocument(name);
  const toEntries = ({ key }: TeamEntry): Entries<Value> => {
    const entry = mapping.readEntry(replica.entries, key);
    const parsed = v.safeParse(v.nullable(format.schema), entry?.value);
    return entry && parsed.success ? [{ key: entry.key, version: entry.version, value: parsed.output }] : [];
  };
  const applyTeamEntries = (teamEntries: Iterable<TeamEntry>) => {
    const entries = mergeEntries(store.getState(), [...teamEntries].flatMap(toEntries));
    if (!isEqual(entries, store.getState())) store.setState(entries, true);
  };
  applyTeamEntries(replica.entries.values());
  replica.subscribe(applyTeamEntries);
  store.onEdit = (changes, version) =>
    team.write(
      name,
      changes.flatMap(([key, value]) => mapping.listChanges(replica.entries, key, value)),
      version < team.getNowMs() - MAX_CLOCK_ERROR_MS ? team.getNowMs() : version,
    );
}
