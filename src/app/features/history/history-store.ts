import { createStore, type StoreApi } from 'zustand/vanilla';
import type { RunList } from '../../../protocol/history';
import { createServiceContext } from '../../ui/service-context';
import type { HistoryServer } from './history-server';
import type { RunEditQueue } from './run-edit-queue';

export interface HistoryState {
  /** Undefined until the server has responded, and if it stores no history. */
  server: HistoryServer | undefined;
  /** Why there is no `server`, and what would enable it, as text for the user. */
  hint: string;
  runEditQueue?: RunEditQueue;
  /** The last list of all runs, which is shown while the server is unreachable. */
  lastRunList?: RunList | undefined;
  /** Looks for the server's history now, unless that has already begun. */
  start?(): void;
}

export type HistoryStore = StoreApi<HistoryState>;

export function createHistoryStore(): HistoryStore {
  return createStore<HistoryState>(() => ({
    server: undefined,
    hint: 'Runs are listed here once the server responds.',
  }));
}

export const [provideHistory, useHistory] = createServiceContext<HistoryStore>('HistoryStore');
