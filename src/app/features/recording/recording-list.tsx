import { Download } from 'lucide-react';
import { useCallback, useEffect, useEffectEvent, useState } from 'react';
import { useStore } from 'zustand';
import { createErrorLogger } from '../../../util/errors';
import type { SessionEntry, SessionListProps } from '../../extension-api/session-entry';
import { useSessions } from '../../session/session-manager';
import { CapacityError } from '../../sources/shared/sample-budgets';
import { useDialogs } from '../../ui/dialog-store';
import { CheckboxField } from '../../ui/fields';
import { createFileName } from '../../ui/file-name';
import { formatBytes } from '../../ui/format';
import { IconButton } from '../../ui/icon-button';
import type { JobControl } from '../../ui/job';
import { saveFile } from '../../ui/save-file';
import { useWorkspace } from '../../workspace/workspace';
import { getTotalBytes, MAX_BUDGET_BYTES } from './budget';
import { type Database, describeStorageError, removeRecording, runTransaction, withDatabase } from './database';
import { createRecordingFile, openRecording } from './files';
import { useRecorderStore } from './recorder-store';
import type { Recording } from './types';
import { getRecordingTitle } from './types';
import './recordings.css';
import { fromStoredRecording, toStoredRecording } from './stored-rows';

const REFRESH_INTERVAL_MS = 2_000;

function updateRecording(database: Database, id: string, fields: Partial<Recording>): Promise<void> {
  return runTransaction(database, async (transaction) => {
    const store = transaction.objectStore('recordings');
    const stored = await store.get(id);
    if (stored) await store.put(toStoredRecording({ ...fromStoredRecording(stored), ...fields }));
  });
}

/**
 * Whether the browser has agreed not to clear this site's storage when disk space is low, and the function that asks it
 * to. The first is undefined until the browser answers. An insecure origin has no `navigator.storage`, and cannot ask.
 */
function usePersistence(): [isPersistent: boolean | undefined, requestPersistence: () => void] {
  const [isPersistent, setPersistent] = useState<boolean>();
  const updatePersistence = useCallback(async (method: 'persisted' | 'persist') => {
    setPersistent((await navigator.storage?.[method]().catch(createErrorLogger('protect the storage'))) ?? false);
  }, []);
  useEffect(() => void updatePersistence('persisted'), [updatePersistence]);
  return [isPersistent, () => void updatePersistence('persist')];
}

/** Adds this browser's recordings to the list of runs, and renders the recorder's settings and errors. */
export default function RecordingList({ job, onEntries }: SessionListProps) {
  const sessions = useSessions();
  const workspace = useWorkspace();
  const dialogs = useDialogs();
  const recorderStore = useRecorderStore();
  const { isEnabled, writeError, recordingId, budgetBytes = MAX_BUDGET_BYTES } = useStore(recorderStore);
  const [isPersistent, requestPersistence] = usePersistence();
  const [recordings, setRecordings] = useState<Recording[]>();
  const [listError, setListError] = useState<string>();
  /** Runs `callback` on the database, and then reloads the list. */
  const applyEdit = useCallback(
    (callback?: (database: Database) => Promise<void>) =>
      withDatabase(async (database) => {
        await callback?.(database);
        setRecordings((await database.getAll('recordings')).map(fromStoredRecording));
        setListError(undefined);
      }).catch((error: unknown) => setListError(describeStorageError(error))),
    [],
  );
  useEffect(() => {
    void applyEdit();
    const timer = setInterval(() => void applyEdit(), REFRESH_INTERVAL_MS);
    return () => clearInterval(timer);
  }, [applyEdit]);

  const readDatabase = async (callback: (database: Database) => Promise<void>) => {
    await recorderStore.getState().flush?.();
    await withDatabase(callback).catch((error: unknown) => {
      if (error instanceof CapacityError) throw error;
      throw new Error(`The recording can't be read, as ${describeStorageError(error)}.`);
    });
  };
  const toEntry = (recording: Recording, currentId: string | undefined): SessionEntry => {
    const { id, name, isPinned, vehicles, server, fromUs, toUs } = recording;
    const fileName = createFileName(getRecordingTitle(recording), fromUs, '.pitwall');
    const saveToFile = (control: JobControl) =>
      readDatabase(async (database) =>
        saveFile(await createRecordingFile(database, id, workspace.getState().layout, control), fileName),
      );
    const setPinned = (next: boolean) => {
      if (next) requestPersistence();
      void applyEdit((database) => updateRecording(database, id, { isPinned: next }));
    };
    return {
      ...{ id, name, vehicles, fromUs, toUs },
      origin: 'This browser',
      note: `${formatBytes(getTotalBytes([recording]))} · ${server.replace(/^https?:\/\//, '')}`,
      isRecording: id === currentId,
      controls: (
        <>
          <label className="check">
            <input type="checkbox" defaultChecked={isPinned} onChange={({ target }) => setPinned(target.checked)} />
            Keep
          </label>
          <IconButton icon={Download} label="Save to a file" onClick={() => job.start(saveToFile)} />
        </>
      ),
      open: (control, mode) =>
        readDatabase(async (database) => {
          await openRecording({ sessions, workspace }, database, id, control, mode);
          dialogs.close();
        }),
      rename: (newName) => applyEdit((database) => updateRecording(database, id, { name: newName })),
      remove: () =>
        applyEdit((database) => runTransaction(database, (transaction) => removeRecording(transaction, id))),
    };
  };
  const publishEntries = useEffectEvent((listed: Recording[], currentId: string | undefined) =>
    onEntries(
      'recording',
      listed.map((recording) => toEntry(recording, currentId)),
    ),
  );
  const currentId = isEnabled && !writeError ? recordingId : undefined;
  useEffect(() => publishEntries(recordings ?? [], currentId), [recordings, currentId]);

  return (
    <>
      {(writeError ?? listError) && (
        <p className="error" role="alert">
          Nothing is being recorded, as {writeError ?? listError}.
        </p>
      )}
      {isPersistent === false && recordings?.some(({ isPinned }) => isPinned) && (
        <p className="error" role="alert">
          Pitwall won't delete a recording with Keep, but this browser still may, as it has not agreed to protect this
          site's storage. Save it to a file to be safe.
        </p>
      )}
      <div className="row recordings-status">
        <CheckboxField
          label="Record in this browser"
          value={isEnabled}
          onChange={(next) => recorderStore.setState({ isEnabled: next })}
        />
        <p className="hint">
          {formatBytes(getTotalBytes(recordings ?? []))} of {formatBytes(budgetBytes)} used. Demo recordings are deleted
          first, then the oldest without Keep.
        </p>
      </div>
    </>
  );
}
