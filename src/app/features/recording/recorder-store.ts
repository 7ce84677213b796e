import * as v from 'valibot';
import { createStore, type StoreApi } from 'zustand/vanilla';
import { StorageItem } from '../../storage/storage-item';
import { createServiceContext } from '../../ui/service-context';

const enabledStorage = new StorageItem('pitwall.recording.v1', v.boolean());
/**
 * The time at which `server` was last recorded. Unlike the database it is read synchronously, so startup need not wait
 * if there is nothing to resume.
 */
export const getLastRecordedStorage = (server: string) => new StorageItem(`pitwall.recorded.v1 ${server}`, v.number());

/** Delays the first subscription while the recorder looks for a recording to resume. */
export interface SubscriptionGate {
  isOpen: boolean;
  open(): void;
}

interface RecorderState {
  isEnabled: boolean;
  /** The recording that this tab writes to. */
  recordingId: string | undefined;
  /** Why the last write failed, as a clause for a user message. */
  writeError: string | undefined;
  /** The most that recordings may take. Undefined until the recorder has run. */
  budgetBytes?: number;
  /** Writes the buffered samples now. Defined once the recorder is running. */
  flush?(): Promise<void>;
  /** Opens the list of runs and recordings. Defined once the page has rendered. */
  openList?(): void;
}

export type RecorderStore = StoreApi<RecorderState>;

export function createRecorderStore(): RecorderStore {
  const store = createStore<RecorderState>(() => ({
    isEnabled: enabledStorage.read() ?? true,
    recordingId: undefined,
    writeError: undefined,
  }));
  store.subscribe(({ isEnabled }, previous) => isEnabled === previous.isEnabled || enabledStorage.write(isEnabled));
  return store;
}

export const [provideRecorderStore, useRecorderStore] = createServiceContext<RecorderStore>('RecorderStore');
