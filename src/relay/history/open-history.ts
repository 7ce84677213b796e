import type { RelayClock } from '../clock';
import type { RelayLimits } from '../limits';
import type { Logger } from '../logger';
import { startWorker } from '../start-worker';
import { DiskHistoryStore } from './disk/disk-history-store';
import type { DiskOptions } from './disk/messages';

/** Starts the disk's worker thread, and returns the store that uses it. */
export function openDiskHistory(
  options: DiskOptions,
  limits: RelayLimits,
  clock: RelayClock,
  logger: Logger,
): DiskHistoryStore {
  const worker = startWorker('history');
  const store = new DiskHistoryStore(options, { port: worker, limits, clock, logger });
  // The store's timer keeps the process alive until it is closed. A hung disk must not do so afterwards.
  worker.unref();
  return store;
}
