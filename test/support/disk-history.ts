import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MessageChannel } from 'node:worker_threads';
import { onTestFinished } from 'vitest';
import { compilePatterns } from '../../src/protocol/glob';
import { DiskHistoryStore } from '../../src/relay/history/disk/disk-history-store';
import { serveArchive } from '../../src/relay/history/disk/worker/archive-service';
import { DEFAULT_LIMITS } from '../../src/relay/limits';
import { SECOND_US } from '../../src/time/units';

/** The start of a minute. */
export const START_US = 1_800_000_000 * SECOND_US;

export function createDataDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-history-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/**
 * Opens a disk history until the test ends, with the worker's code in this thread. The test sets `nowUs`, `watermarkUs`
 * and `clock.stepUs`. `wrapPort` can delay or drop what is sent to the worker.
 */
export async function openTestHistory({
  directory = createDataDirectory(),
  maxBytes,
  nowUs = START_US,
  windowUs = 10 * SECOND_US,
  wrapPort = (port) => port,
} = {}) {
  const { port1, port2 } = new MessageChannel();
  serveArchive(port2);
  const history = { directory, nowUs, watermarkUs: nowUs, loggedWarnings: [] };
  const clock = Object.assign(() => history.nowUs, { stepUs: 0 });
  const logger = { info() {}, warn: ({ code }) => history.loggedWarnings.push(code) };
  const limits = { ...DEFAULT_LIMITS, windowUs };
  const store = new DiskHistoryStore({ directory, maxBytes }, { port: wrapPort(port1), limits, clock, logger });
  store.setWatermarkSource(() => history.watermarkUs);
  store.closeGap(nowUs);
  const close = () => (history.closing ??= store.close().then(() => port1.close()));
  onTestFinished(close);
  await store.opened;
  return Object.assign(history, {
    store,
    archive: store.archive,
    clock,
    close,
    append({ vehicle = 'car', name = 'speed', ingestUs, carUs = ingestUs - 1234, value = 1 }) {
      const sample = { vehicle, name, ingestUs, carUs, value, createdUs: ingestUs, json: '{}' };
      store.append(store.registerSignal(vehicle, name), sample);
      return sample;
    },
    /** Sets the clock and the watermark, and evicts from memory. */
    advanceTo(timeUs) {
      history.nowUs = timeUs;
      history.watermarkUs = timeUs;
      store.evictExpired(timeUs);
    },
    /** Resolves once everything so far is committed, and the compaction and eviction that it caused are done. */
    async settle() {
      await store.archive.confirmRange('', { fromUs: 0, toUs: 0 });
      await Promise.allSettled([store.archive.writeRecords([])]);
    },
    /** Returns a copy of the files as they are now, which is what SIGKILL would leave. */
    copyFiles() {
      const copyDirectory = createDataDirectory();
      cpSync(directory, copyDirectory, { recursive: true });
      return copyDirectory;
    },
    openReplay(fromUs, toUs, { vehicles = ['car'], patterns = ['*'], includeJson = false } = {}) {
      const filter = { fromUs, toUs, createdFromUs: 0, matches: compilePatterns(patterns), patterns, includeJson };
      return store.openReplay(new Map(vehicles.map((vehicle) => [vehicle, filter])), history.nowUs);
    },
    /** Returns the `samples` and the `missing` spans of a replay. */
    async replay(fromUs, toUs, options) {
      const replay = history.openReplay(fromUs, toUs, options);
      return { samples: await readReplaySamples(replay), ...replay.confirmRange(fromUs, toUs) };
    },
  });
}

export async function readReplaySamples({ slices }) {
  return (await Array.fromAsync(slices)).flatMap(({ samples }) => samples);
}
