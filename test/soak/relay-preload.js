/**
 * Preloaded into the relay. Each line on stdin is an elapsed time in ms to step to, or `memory`. Each gets a one-line
 * reply.
 */
import { readdirSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setImmediate } from 'node:timers/promises';
import { isMainThread, postMessageToThread } from 'node:worker_threads';
import { installSteppedClock } from './stepped-clock.js';

// The relay's worker threads load this too. They take their time from the main thread, and have no stdin.
if (isMainThread && process.env.SOAK_START_MS) installSteppedClock(Number(process.env.SOAK_START_MS));

function collectGarbage() {
  // The second collection frees the buffers that the first found unreachable.
  gc();
  gc();
}

const workers = new Set();
process.on('worker', (worker) =>
  worker.on('online', () => workers.add(worker)).on('exit', () => workers.delete(worker)),
);
if (!isMainThread) process.on('workerMessage', collectGarbage);

async function measureMemory() {
  let [threadsUsed, threadsReserve] = [0, 0];
  for (const worker of workers) {
    await postMessageToThread(worker.threadId, 'collect');
    const heap = await worker.getHeapStatistics();
    threadsUsed += heap.used_heap_size + heap.external_memory;
    threadsReserve += heap.total_physical_size - heap.used_heap_size;
  }
  collectGarbage();
  const [descriptors, handles] = [readdirSync('/dev/fd').length, process.getActiveResourcesInfo().length];
  return { ...process.memoryUsage(), threadsUsed, threadsReserve, descriptors, handles };
}

if (isMainThread)
  createInterface(process.stdin)
    .on('line', async (line) => {
      if (line !== 'memory') await stepClock(Number(line), setImmediate);
      console.log(JSON.stringify(line === 'memory' ? await measureMemory() : null));
    })
    .on('close', () => process.exit());
