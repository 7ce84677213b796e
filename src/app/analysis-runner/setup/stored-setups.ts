/** Set-up notes as they are serialized in Web Storage and in recordings. The schemas' keys must not change. */
import * as v from 'valibot';
import type { RunSetup } from '../../../analysis/setup/run-setups';
import { RUN_TEXT_LIMITS } from '../../../protocol/history';
import type { EntryFormat } from '../../storage/synced-entries';
import { createWebStorageBackend } from '../../storage/web-storage-backend';

const StoredSetupSchema = v.object({
  vehicle: v.string(),
  fromUs: v.number(),
  notes: v.pipe(v.string(), v.maxLength(RUN_TEXT_LIMITS.setupNotes)),
});
const RecordedSetupsSchema = v.object({ version: v.literal(1), runs: v.array(StoredSetupSchema) });

const toStoredSetup = ({ vehicle, fromUs, notes }: RunSetup) => ({ vehicle, fromUs, notes });

export const SETUP_ENTRY_FORMAT: EntryFormat<RunSetup> = {
  schema: StoredSetupSchema,
  toStored: toStoredSetup,
  maxCount: 200,
};

/** `scope` identifies a server's live data, one of its runs, or a log. */
export const createSetupBackend = (scope: string) => createWebStorageBackend(`pitwall.setup-notes.v1 ${scope}`);

export function toRecordedSetups(runs: readonly RunSetup[]): v.InferOutput<typeof RecordedSetupsSchema> {
  return { version: 1, runs: runs.map(toStoredSetup) };
}

/** Returns none if `stored` is invalid or of another version. */
export function fromRecordedSetups(stored: unknown): RunSetup[] {
  const { success, output } = v.safeParse(RecordedSetupsSchema, stored);
  return success ? output.runs : [];
}
