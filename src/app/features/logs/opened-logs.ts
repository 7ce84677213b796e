import { createStore, type StoreApi } from 'zustand/vanilla';
import type { Span } from '../../../time/span';
import { createServiceContext } from '../../ui/service-context';

/** A log that this tab has opened. It holds no samples: the file is read again when it is reopened. */
export interface OpenedLog extends Span {
  file: File;
  companionFiles: readonly File[];
  vehicles: readonly string[];
}

/** Keyed by {@link getLogId}. */
export type OpenedLogStore = StoreApi<ReadonlyMap<string, OpenedLog>>;

export const getLogId = ({ name, size, lastModified }: File): string => JSON.stringify([name, size, lastModified]);

export function createOpenedLogStore(): OpenedLogStore {
  return createStore<ReadonlyMap<string, OpenedLog>>(() => new Map());
}

export const [provideOpenedLogs, useOpenedLogs] = createServiceContext<OpenedLogStore>('OpenedLogStore');
