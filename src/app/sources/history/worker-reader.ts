import { wrap } from 'comlink';
import type { ArchiveAddress } from './create-archive';
import type { ChunkReader } from './range-loader';
import type { OpenReader } from './worker';

/**
 * Returns a reader in a worker of its own, which ends when `closeSignal` is aborted. The worker starts on first use,
 * and again on the next if its script failed to load.
 */
export function createWorkerReader(address: ArchiveAddress, closeSignal: AbortSignal): ChunkReader {
  let readerPromise: Promise<ChunkReader> | undefined;
  const startReader = () =>
    new Promise<ChunkReader>((resolve, reject) => {
      const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
      closeSignal.addEventListener('abort', () => worker.terminate());
      worker.onerror = () => {
        readerPromise = undefined;
        reject(new Error('a part of the page failed to load'));
      };
      wrap<OpenReader>(worker)(address).then(resolve, reject);
    });
  const getReader = () => (readerPromise ??= startReader());
  return {
    readChunk: async (query, nextQuery) => (await getReader()).readChunk(query, nextQuery),
    flush: async () => (await getReader()).flush(),
  };
}
