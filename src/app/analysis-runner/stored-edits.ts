/** Acknowledgements and pinned laps as they are serialized in Web Storage. The schema's keys must not change. */

import * as v from 'valibot';
import { createEntryStore, type EntryStore } from '../storage/entries';
import { type EntryFormat, syncEntries } from '../storage/synced-entries';
import type { TeamClient } from '../storage/team-client';
import { shareEntries } from '../storage/team-entries';
import { createWebStorageBackend } from '../storage/web-storage-backend';
import type { AnalysisEdit } from './analysis-edits';

const CONTEXT_ENTRIES = { vehicle: v.string(), offsetUs: v.number() };

const StoredEditSchema = v.variant('kind', [
  v.object({
    kind: v.literal('acknowledgement'),
    ruleId: v.string(),
    signal: v.string(),
    timesUs: v.array(v.number()),
    ...CONTEXT_ENTRIES,
  }),
  v.object({ kind: v.picklist(['pin', 'unpin']), startUs: v.number(), ...CONTEXT_ENTRIES }),
]);

const EDIT_ENTRY_FORMAT: EntryFormat<AnalysisEdit> = {
  schema: StoredEditSchema,
  toStored: (edit): v.InferOutput<typeof StoredEditSchema> => edit,
  maxCount: 2_000,
};

/** Returns the edits to the analysis of `server`'s live data, which the browser's windows share. `team` shares the acknowledgements. */
export function openServerEdits(
  server: string,
  onSaveStatus: (isSaved: boolean) => void,
  team?: TeamClient,
): EntryStore<AnalysisEdit> {
  const store = createEntryStore<AnalysisEdit>();
  syncEntries(store, createWebStorageBackend(`pitwall.analysis-edits.v1 ${server}`), EDIT_ENTRY_FORMAT, onSaveStatus);
  if (team)
    shareEntries(store, team, 'acknowledgements', EDIT_ENTRY_FORMAT, {
      readEntry: (entries, key) => entries.get(key),
      listChanges: (_entries, key, edit) => (edit?.kind === 'acknowledgement' ? [[key, edit]] : []),
    });
  return store;
}
