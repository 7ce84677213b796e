/**
 * Compares the relay's disk history with InfluxDB and VictoriaMetrics. Arguments select parts, such as `storage queries`,
 * and `size=0.1` scales every duration. The real logs need `PITWALL_SAMPLES`.
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { HOUR_US, MINUTE_US, SECOND_US } from '../../src/time/units';
import { writeSamples } from './history/batches';
import { createDemoSamples, generateWorkloadSamples, readLogSamples } from './history/data-sets';
import { measureLivePause } from './history/live-pause';
import { countResponseBytes, getMemoryMiB } from './history/measure';
import { measureRunOpening } from './history/page';
import { startInfluxDb, startVictoriaMetrics } from './history/peers';
import { startPitwallStore, startRelayOnDirectory } from './history/pitwall-store';
import { computePercentile, formatInteger, printTable } from './page/harness';
import { createWorkload, WORKLOADS } from './page/workloads';

const PARTS = ['storage', 'queries', 'page', 'startup', 'pause'];
const STORES = [startPitwallStore, startInfluxDb, startVictoriaMetrics];
const DAY_US = 24 * HOUR_US;
const OVERVIEW_BUCKET_COUNT = 1_600;

const args = process.argv.slice(2);
const size = Number(args.find((arg) => arg.startsWith('size='))?.slice('size='.length) ?? 1);
const requestedParts = args.filter((arg) => !arg.startsWith('size='));
if (!(size >= 0.01) || requestedParts.some((part) => !PARTS.includes(part))) {
  console.error(`Give size=NUMBER, from 0.01, and any of: ${PARTS.join(', ')}.`);
  process.exit(1);
}
const isSelected = (part) => requestedParts.length === 0 || requestedParts.includes(part);

const rootDirectory = mkdtempSync(join(tmpdir(), 'pitwall-bench-history-'));
process.on('exit', () => rmSync(rootDirectory, { recursive: true, force: true, maxRetries: 5 }));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
const createDirectory = () => mkdtempSync(join(rootDirectory, 'store-'));

const todayUs = Math.floor((Date.now() * 1000) / DAY_US) * DAY_US;
const scaleDurationUs = (durationUs) => Math.ceil((durationUs * size) / SECOND_US) * SECOND_US;
function createRange(vehicle, { names }, fromUs, fullDurationUs) {
  return { vehicle, names, fromUs, toUs: fromUs + scaleDurationUs(fullDurationUs) };
}
const OVERVIEW_WORKLOAD = createWorkload(2, 4, 100);
const overviewRange = createRange('day', OVERVIEW_WORKLOAD, todayUs - DAY_US, 8 * HOUR_US);
const runRange = createRange('car', WORKLOADS.M, overviewRange.toUs + MINUTE_US, 30 * MINUTE_US);
const describeRange = ({ names, fromUs, toUs }) =>
  `${names.length} signals over ${Number(((toUs - fromUs) / MINUTE_US).toFixed(1))} min`;

const printRow = printTable(['', 'Pitwall', 'InfluxDB', 'VictoriaMetrics', 'Target', 'Met']);
/** `results` are those of Pitwall and of any peers. Lower is better. */
function printResults(label, unit, results, maxResult) {
  const format = (value) => (value === undefined ? '' : `${Number(value.toPrecision(3)).toLocaleString('en')} ${unit}`);
  const cells = STORES.map((_, index) => format(results[index]));
  printRow([label, ...cells, format(maxResult), maxResult === undefined ? '' : results[0] <= maxResult ? 'yes' : 'NO']);
}
const getHalfOfBetterPeer = ([, ...peerResults]) => Math.min(...peerResults) / 2;

/** Runs `measure` on each of `items` in turn, so that they do not compete for the CPU. Returns one array for each result. */
async function measureInTurn(items, measure) {
  const results = [];
  for (const item of items) results.push(await measure(item));
  return results[0].map((_, column) => results.map((result) => result[column]));
}

/** Returns the CPU time that `store` takes for `work`, in ns for each of `samples`. */
async function measureCpuNs(store, samples, work) {
  const startCpuS = store.getCpuSeconds();
  await work();
  return ((store.getCpuSeconds() - startCpuS) * 1e9) / samples.length;
}

async function measureStorage(label, samples) {
  const startUs = samples[0].ingestUs;
  const startLiveStore = (directory) => startPitwallStore(directory, { startUs, isLive: true });
  const pendingResults = [];
  for (const startStore of [startLiveStore, ...STORES]) {
    const store = await startStore(createDirectory(), { startUs });
    const writeNs = await measureCpuNs(store, samples, () => writeSamples([store], samples));
    const finishMeasurement = async () => {
      let sizeBytes = 0;
      const compactNs = await measureCpuNs(store, samples, async () => {
        sizeBytes = await store.compact();
      });
      return { store, totalNs: writeNs + compactNs, bytes: sizeBytes / samples.length };
    };
    // A peer mostly waits before it compacts, so the next store may start meanwhile.
    pendingResults.push(store.postExpiredBatch ? finishMeasurement() : await finishMeasurement());
  }
  const [totalNs, storingNs, bytes] = await measureInTurn(await Promise.all(pendingResults), async (result) => {
    const { store } = result;
    const parser = { ...store, postBatch: store.postExpiredBatch };
    const parseNs = parser.postBatch ? await measureCpuNs(store, samples, () => writeSamples([parser], samples)) : 0;
    await store.stop();
    return [result.totalNs, result.totalNs - parseNs, result.bytes];
  });
  const printCpu = (method, cpuNs) =>
    printResults(`CPU for a stored sample, ${method}: ${description}`, 'ns', cpuNs, getHalfOfBetterPeer(cpuNs));
  const description = `${label}, ${formatInteger(samples.length)} samples`;
  printCpu('in the same batches, without parsing', storingNs.slice(1));
  printCpu("with the relay's live commits and the peers' parsing", totalNs.toSpliced(1, 1));
  printResults(`Disk for a sample (VictoriaMetrics keeps only ms): ${description}`, 'B', bytes.slice(1), bytes[2] / 2);
}

/** Returns the best of three times, or the first if it is over 3 s. `minBytes` guards against timing an empty result. */
async function measureQueryMs(runQuery, minBytes) {
  const timesMs = [];
  do {
    const startMs = performance.now();
    const byteCount = await runQuery();
    if (byteCount < minBytes)
      throw new Error(`the response has ${byteCount} bytes, but at least ${minBytes} are expected`);
    timesMs.push(performance.now() - startMs);
  } while (timesMs.length < 3 && timesMs[0] < 3_000);
  return Math.min(...timesMs);
}

async function measureQueries(directory) {
  const bucketUs =
    Math.ceil((overviewRange.toUs - overviewRange.fromUs) / OVERVIEW_BUCKET_COUNT / SECOND_US) * SECOND_US;
  const bucketCount = (overviewRange.toUs - overviewRange.fromUs) / bucketUs;
  const runSampleCount = (runRange.names.length * WORKLOADS.M.rateHz * (runRange.toUs - runRange.fromUs)) / SECOND_US;
  const options = { startUs: overviewRange.fromUs };
  const stores = [];
  for (const startStore of STORES)
    stores.push(await startStore(stores.length === 0 ? directory : createDirectory(), options));
  await writeSamples(stores, generateWorkloadSamples(OVERVIEW_WORKLOAD, overviewRange));
  await writeSamples(stores, generateWorkloadSamples(WORKLOADS.M, runRange));
  await Promise.all(stores.map((store) => store.compact()));
  const [overviewMs, rawMs] = await measureInTurn(stores, async (store) => {
    await store.prepareQueries?.();
    const timesMs = [
      await measureQueryMs(() => store.fetchSummaries(overviewRange, bucketUs), 8 * 8 * bucketCount),
      await measureQueryMs(() => store.fetchSamples(runRange), 4 * runSampleCount),
    ];
    await store.stop();
    return timesMs;
  });
  printResults(
    `Min/max overview of ${describeRange(overviewRange)}`,
    'ms',
    overviewMs,
    getHalfOfBetterPeer(overviewMs),
  );
  printResults(`Raw samples of ${describeRange(runRange)}`, 'ms', rawMs, getHalfOfBetterPeer(rawMs));
}

async function writeRanges(directory, workload, ranges) {
  const store = await startPitwallStore(directory, { startUs: ranges[0].fromUs });
  for (const range of ranges) await writeSamples([store], generateWorkloadSamples(workload, range));
  await store.compact();
  await store.stop();
}

/** A day is workload M's signals for 8 h. At 0.5 Hz it has as many chunks as at 100 Hz, and is quick to write. */
async function measureStartup() {
  const workload = createWorkload(12, 4, 0.5);
  const results = [];
  for (const dayCount of [1, 10]) {
    const directory = createDirectory();
    const days = Array.from({ length: dayCount }, (_, index) =>
      createRange('car', workload, todayUs - (dayCount - index) * DAY_US, 8 * HOUR_US),
    );
    await writeRanges(directory, workload, days);
    const [timesMs, memoryMiB] = [[], []];
    for (let attempt = 0; attempt < 5; attempt++) {
      const startMs = performance.now();
      const relay = await startRelayOnDirectory(directory);
      await countResponseBytes(`${relay.url}/live/runs`);
      timesMs.push(performance.now() - startMs);
      memoryMiB.push(getMemoryMiB(relay.child.pid));
      await relay.stop();
    }
    results.push({ timeMs: computePercentile(timesMs, 0.5), memoryMiB: computePercentile(memoryMiB, 0.5) });
  }
  const [oneDay, tenDays] = results;
  printResults('Start-up until runs are listed, with 1 day on disk', 'ms', [oneDay.timeMs]);
  printResults('The same with 10 days', 'ms', [tenDays.timeMs], 1.2 * oneDay.timeMs);
  printResults('Memory after start-up, with 1 day on disk', 'MiB', [oneDay.memoryMiB]);
  printResults('The same with 10 days', 'MiB', [tenDays.memoryMiB], 1.2 * oneDay.memoryMiB);
}

if (isSelected('storage')) {
  await measureStorage('the demo', createDemoSamples(scaleDurationUs(10 * MINUTE_US), todayUs - HOUR_US));
  if (process.env.PITWALL_SAMPLES) await measureStorage('real logs', await readLogSamples(size, todayUs - DAY_US));
  else console.error('PITWALL_SAMPLES is not set, so the rows for real logs are skipped.');
}
const runDirectory = createDirectory();
if (isSelected('queries')) await measureQueries(runDirectory);
else if (isSelected('page') || isSelected('pause')) await writeRanges(runDirectory, WORKLOADS.M, [runRange]);
if (isSelected('page')) {
  const relay = await startRelayOnDirectory(runDirectory);
  const { chartsMs, loadedMs } = await measureRunOpening(relay, WORKLOADS.M, runRange);
  printResults(`Opening a link to a run of ${describeRange(runRange)}: all charts drawn`, 'ms', [chartsMs], 1_000);
  printResults('The same: every raw sample loaded', 'ms', [loadedMs], 2_000);
  await relay.stop();
}
if (isSelected('startup')) await measureStartup();
if (isSelected('pause')) {
  const relay = await startRelayOnDirectory(runDirectory);
  for (const format of ['csv', 'parquet']) {
    const url = `${relay.url}/live/export?vehicle_id=${runRange.vehicle}&format=${format}`;
    const pauseMs = await measureLivePause(relay, () => countResponseBytes(url));
    printResults(`Longest pause of a live client while that run is exported as ${format}`, 'ms', [pauseMs], 100);
  }
  // Each minute of samples is compacted shortly after it ends. This waits for the end of one with 20 s of samples or more.
  const waitMs = 83_000 - ((Date.now() + 20_000) % 60_000);
  const compactionPauseMs = await measureLivePause(relay, () => setTimeout(waitMs));
  printResults('The same during a compaction', 'ms', [compactionPauseMs], 100);
  printResults("The relay's peak memory during those", 'MiB', [getMemoryMiB(relay.child.pid, 'VmHWM')]);
  await relay.stop();
}
