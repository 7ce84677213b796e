/** Writes through the relay's store on a simulated clock, and reads through the built relay. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { encodeHistoryQuery, HISTORY_PATHS } from '../../../src/protocol/history';
import { findFreePort, startPitwall } from '../../support/pitwall';
import { encodeRows } from './batches';
import { countResponseBytes, measureDirectoryBytes, startProcess } from './measure';

export const startRelayOnDirectory = (directory) => startPitwall(['serve', '--data-dir', directory]);

/** The store commits after each batch, or with `isLive`, as often as it would if the samples arrived in real time. */
export async function startPitwallStore(directory, { startUs, isLive = false }) {
  const port = await findFreePort();
  const url = `http://127.0.0.1:${port}`;
  const args = [join(import.meta.dirname, 'store-server.ts'), directory, port, startUs, isLive ? 'live' : 'batches'];
  const server = await startProcess(process.execPath, [...process.execArgv, ...args], url, 'inherit');
  let relay = null;
  const runQuery = async (path, { names, ...query }, parameters = '') =>
    countResponseBytes(`${relay.url}${path}?${encodeHistoryQuery({ ...query, patterns: names })}${parameters}`);
  return {
    ...server,
    encodeBatch: encodeRows,
    async postBatch(body) {
      await writeFile(`${directory}.batch`, body);
      await countResponseBytes(`${url}/write`, { method: 'POST' });
    },
    async compact() {
      await countResponseBytes(`${url}/compact`, { method: 'POST' });
      return measureDirectoryBytes(directory);
    },
    async prepareQueries() {
      relay = await startRelayOnDirectory(directory);
    },
    fetchSummaries: (query, bucketUs) =>
      runQuery(HISTORY_PATHS.summaries, query, `&buckets=${Math.floor((query.toUs - query.fromUs) / bucketUs)}`),
    fetchSamples: (query) => runQuery(HISTORY_PATHS.samples, query),
    stop: () => Promise.all([server.stop(), relay?.stop()]),
  };
}
