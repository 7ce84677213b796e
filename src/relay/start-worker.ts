import { resolve } from 'node:path';
import { Worker, type WorkerOptions } from 'node:worker_threads';

/**
 * Starts a thread from its entry in the build. The relative path is the same from this file and from dist/cli, so a relay
 * that runs from source, as in tests and benchmarks, has its threads too.
 */
export function startWorker(name: 'history' | 'export' | 'alarm', options?: WorkerOptions): Worker {
  return new Worker(resolve(import.meta.dirname, `../../dist/cli/${name}-worker.js`), options);
}
