/**
 * The relay's store in a process of its own: `store-server.ts DIRECTORY PORT START_US live|batches`. Its clock follows
 * the samples. A request to `/write` stores the batch in the file `DIRECTORY.batch`.
 */
import { once } from 'node:events';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { createServer } from 'node:http';
import { mock } from 'node:test';
import { deserialize } from 'node:v8';
import { DiskHistoryStore, WRITE_INTERVAL_MS } from '../../../src/relay/history/disk/disk-history-store';
import { DEFAULT_LIMITS } from '../../../src/relay/limits';
import { createLogger } from '../../../src/relay/logger';
import { startWorker } from '../../../src/relay/start-worker';
import { MINUTE_US, MS_US, SECOND_US } from '../../../src/time/units';

const WATERMARK_LAG_US = 350 * MS_US;
/** With more pending writes, the store reports a slow disk and may drop samples. */
const MAX_PENDING_SAMPLES = 200_000;
const MAX_PENDING_REQUESTS = 4;

const [directory, httpPort, startText, mode] = process.argv.slice(2);
const startUs = Number(startText);
const commitIntervalUs = mode === 'live' ? WRITE_INTERVAL_MS * MS_US : Number.POSITIVE_INFINITY;
const state = { nowUs: startUs, nextCommitUs: 0, pendingSampleCount: 0, pendingRequestCount: 0 };

const worker = startWorker('history').on('message', () => state.pendingRequestCount--);
const port = {
  on: (event, listener) => worker.on(event, listener),
  postMessage(request, transferred) {
    state.pendingRequestCount++;
    worker.postMessage(request, transferred);
  },
};
const clock = Object.assign(() => state.nowUs, { stepUs: 0 });
const limits = { ...DEFAULT_LIMITS, windowUs: SECOND_US };
mock.timers.enable({ apis: ['setInterval'] });
const store = new DiskHistoryStore({ directory }, { port, limits, clock, logger: createLogger('warn') });
store.setWatermarkSource(() => state.nowUs - WATERMARK_LAG_US);
store.closeGap(startUs);
await store.opened;

/** Resolves once the compactions so far have ended. */
const waitForCompaction = () => store.archive.writeRecords([]);

async function commitAt(timeUs) {
  if (Math.floor(timeUs / SECOND_US) > Math.floor(state.nowUs / SECOND_US)) store.evictExpired(timeUs);
  state.nowUs = timeUs;
  state.nextCommitUs = timeUs + commitIntervalUs;
  mock.timers.tick(WRITE_INTERVAL_MS);
  while (state.pendingRequestCount > MAX_PENDING_REQUESTS) await once(worker, 'message');
  if (state.pendingSampleCount < MAX_PENDING_SAMPLES) return;
  state.pendingSampleCount = 0;
  await waitForCompaction();
}

/** Appends the rows from `startOffset` until a commit is due. Returns the offset of the next row. */
function appendRows({ texts, rows }, startOffset) {
  const { nextCommitUs } = state;
  let offset = startOffset;
  for (; offset < rows.length && rows[offset + 3] < nextCommitUs; offset += 5) {
    const vehicle = texts[rows[offset]];
    const name = texts[rows[offset + 1]];
    const carUs = rows[offset + 2];
    const ingestUs = rows[offset + 3];
    const sample = { vehicle, name, carUs, ingestUs, createdUs: ingestUs, value: rows[offset + 4], json: '' };
    store.append(store.registerSignal(vehicle, name), sample);
  }
  state.pendingSampleCount += (offset - startOffset) / 5;
  return offset;
}

let body = Buffer.alloc(0);

/** Reuses one buffer, so that reading a batch causes no garbage collection. */
function readBatch() {
  const file = openSync(`${directory}.batch`);
  const { size } = fstatSync(file);
  if (body.length < size) body = Buffer.allocUnsafe(2 * size);
  readSync(file, body, 0, size);
  closeSync(file);
  return deserialize(body.subarray(0, size));
}

createServer(async (request, response) => {
  if (request.url === '/write') {
    const batch = readBatch();
    for (let offset = appendRows(batch, 0); offset < batch.rows.length; offset = appendRows(batch, offset))
      await commitAt(batch.rows[offset + 3]);
    if (mode === 'batches') await commitAt(batch.rows.at(-2));
  } else if (request.url === '/compact') {
    await commitAt(state.nowUs + 10 * MINUTE_US);
    await waitForCompaction();
    const { warnings } = store.archive.getStatus();
    if (warnings.some(({ code }) => code !== 'near_limit')) throw new Error(warnings[0].message);
    await store.close();
  }
  response.end();
}).listen(httpPort, '127.0.0.1');
