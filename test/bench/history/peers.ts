/**
 * Starts Debian's InfluxDB 1.x and VictoriaMetrics on loopback, each with its own directory and no usage reporting.
 * `postExpiredBatch` declares a batch's times to be in ns, which dates them in 1970: the peer parses it, and stores nothing.
 */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { findFreePort } from '../../support/pitwall';
import { encodeLines } from './batches';
import { countResponseBytes, measureDirectoryBytes, startProcess } from './measure';

/** Waits until the size of `directory` has been constant for `stableMs`, and returns it. */
async function waitForStableSize(directory, stableMs) {
  for (let previousBytes = -1; ; await setTimeout(stableMs)) {
    const sizeBytes = measureDirectoryBytes(directory);
    if (sizeBytes === previousBytes) return sizeBytes;
    previousBytes = sizeBytes;
  }
}

export async function startInfluxDb(directory) {
  const [httpPort, rpcPort] = [await findFreePort(), await findFreePort()];
  const configPath = join(directory, 'influxdb.conf');
  mkdirSync(directory, { recursive: true });
  // Debian's build renames the reporting option, so both names are set.
  writeFileSync(
    configPath,
    `reporting-disabled = true
reporting-enabled = false
bind-address = "127.0.0.1:${rpcPort}"
[meta]
dir = "${directory}/meta"
[data]
dir = "${directory}/data"
wal-dir = "${directory}/wal"
query-log-enabled = false
cache-snapshot-write-cold-duration = "1s"
compact-full-write-cold-duration = "2s"
[monitor]
store-enabled = false
[http]
bind-address = "127.0.0.1:${httpPort}"
log-enabled = false
max-body-size = 0
`,
  );
  const url = `http://127.0.0.1:${httpPort}`;
  const server = await startProcess('influxd', ['-config', configPath], `${url}/ping`);
  const runQuery = (q) =>
    countResponseBytes(`${url}/query?${new URLSearchParams({ db: 'bench', epoch: 'u', chunked: 'true', q })}`, {
      method: 'POST',
      headers: { 'Accept-Encoding': 'identity' },
    });
  const formatCondition = ({ vehicle, fromUs, toUs }) =>
    `FROM s WHERE vehicle = '${vehicle}' AND time >= ${fromUs}u AND time < ${toUs}u`;
  await runQuery('CREATE DATABASE bench; CREATE DATABASE recent WITH DURATION 1h');
  return {
    ...server,
    encodeBatch: encodeLines,
    postBatch: (body) => countResponseBytes(`${url}/write?db=bench&precision=u`, { method: 'POST', body }),
    async postExpiredBatch(body) {
      const reply = await (await fetch(`${url}/write?db=recent&precision=n`, { method: 'POST', body })).text();
      if (!reply.includes('beyond retention policy')) throw new Error(`InfluxDB did not drop a batch: ${reply}`);
    },
    async compact() {
      while (measureDirectoryBytes(`${directory}/wal`) > 0) await setTimeout(200);
      // The series index is preallocated, and does not grow with the samples.
      return waitForStableSize(`${directory}/data/bench/autogen`, 3_000);
    },
    fetchSummaries: (query, bucketUs) =>
      runQuery(
        `SELECT ${query.names.map((name) => `min("${name}"), max("${name}")`)} ${formatCondition(query)} GROUP BY time(${bucketUs}u)`,
      ),
    // One statement for each signal, since a joint one returns a null for every signal that a row lacks.
    fetchSamples: (query) =>
      runQuery(query.names.map((name) => `SELECT "${name}" ${formatCondition(query)}`).join(';')),
  };
}

export async function startVictoriaMetrics(directory) {
  const url = `http://127.0.0.1:${await findFreePort()}`;
  const flags = {
    httpListenAddr: new URL(url).host,
    storageDataPath: directory,
    retentionPeriod: '10y',
    'search.disableCache': true,
    'search.latencyOffset': '1ms',
    'search.maxQueryDuration': '2m',
    'http.disableResponseCompression': true,
  };
  const args = Object.entries(flags).map(([flag, value]) => `-${flag}=${value}`);
  const server = await startProcess('victoria-metrics', args, `${url}/health`);
  const formatSelector = ({ vehicle, names }) => `{vehicle="${vehicle}",__name__=~"s_(${names.join('|')})"}`;
  const runQuery = (path, { fromUs, toUs }, parameters) =>
    countResponseBytes(`${url}${path}?${new URLSearchParams({ start: fromUs / 1e6, end: toUs / 1e6, ...parameters })}`);
  return {
    ...server,
    encodeBatch: encodeLines,
    postBatch: (body) => countResponseBytes(`${url}/write?precision=u`, { method: 'POST', body }),
    postExpiredBatch: (body) => countResponseBytes(`${url}/write?precision=ns`, { method: 'POST', body }),
    async compact() {
      await countResponseBytes(`${url}/internal/force_flush`);
      // Flushed samples stay in memory for up to 5 s more.
      await setTimeout(6_000);
      await countResponseBytes(`${url}/internal/force_merge`);
      return waitForStableSize(`${directory}/data`, 2_000);
    },
    // `rollup` returns the minimum, maximum and mean from one pass.
    fetchSummaries: (query, bucketUs) =>
      runQuery('/api/v1/query_range', query, {
        query: `rollup(${formatSelector(query)}[${bucketUs / 1e3}ms]) keep_metric_names`,
        step: `${bucketUs / 1e3}ms`,
      }),
    // Its faster native export is not decodable outside VictoriaMetrics.
    fetchSamples: (query) => runQuery('/api/v1/export', query, { 'match[]': formatSelector(query) }),
  };
}
