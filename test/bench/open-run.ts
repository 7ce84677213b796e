/** Times the opening of a run of workload M from a relay's disk, in the page. The arguments select rows: `30min`, `8h`. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createClock } from '../../src/relay/clock';
import { DiskHistoryStore } from '../../src/relay/history/disk/disk-history-store';
import { serveArchive } from '../../src/relay/history/disk/worker/archive-service';
import { DEFAULT_LIMITS } from '../../src/relay/limits';
import { createLogger } from '../../src/relay/logger';
import { startPitwall } from '../support/pitwall';
import { formatInteger, formatTaskDuration, printTable, withPage } from './page/harness';
import { createQuery, forEachSample, WORKLOADS } from './page/workloads';

const MINUTE_US = 60e6;
const LENGTHS_US = { '30min': 30 * MINUTE_US, '8h': 480 * MINUTE_US };
const workload = WORKLOADS.M;

async function writeRun(directory: string, lengthUs: number): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  serveArchive(port2);
  const dependencies = { port: port1, limits: DEFAULT_LIMITS, clock: createClock(), logger: createLogger('error') };
  const store = new DiskHistoryStore({ directory, maxBytes: undefined }, dependencies);
  await store.opened;
  const endUs = (Math.floor((Date.now() * 1000) / MINUTE_US) - 60) * MINUTE_US;
  for (let fromUs = endUs - lengthUs; fromUs < endUs; fromUs += MINUTE_US) {
    const createColumn = () => new Float64Array(workload.rateHz * 60);
    const blocks = workload.names.map((name) => ({
      name,
      carUs: createColumn(),
      ingestUs: createColumn(),
      values: createColumn(),
    }));
    const cursors = new Map(blocks.map((block) => [block.name, { block, index: 0 }]));
    forEachSample(workload, fromUs, fromUs + MINUTE_US, ({ name, carUs, ingestUs, value }) => {
      const cursor = cursors.get(name);
      cursor.block.carUs[cursor.index] = carUs;
      cursor.block.ingestUs[cursor.index] = ingestUs;
      cursor.block.values[cursor.index++] = value;
    });
    await store.archive.importSamples('car', blocks);
  }
  await store.archive.confirmImport({
    vehicle: 'car',
    names: workload.names,
    spans: [{ fromUs: endUs - lengthUs, toUs: endUs }],
  });
  await store.close();
  port1.close();
}

/** Runs in the page. Opens the run, and resolves once every chart has been drawn from its summaries. */
const OPEN_SOURCE = `async (chartCount) => {
  const waitUntil = async (isDone) => {
    while (!isDone()) await new Promise(requestAnimationFrame);
  };
  const hasSummaries = ({ source, telemetry }) =>
    !source.isLive &&
    telemetry.getState().vehicles.get('car').signals.values().every(({ unloaded }) => unloaded?.summaries.length !== 0);
  document.querySelector('.day-runs > button').click();
  await waitUntil(() => hasSummaries(pitwall.sessions.active.getState()));
  const sinceMs = document.timeline.currentTime;
  const getDrawnCharts = () => new Set(probe.draws.filter(({ atMs }) => atMs > sinceMs).map(({ chart }) => chart));
  await waitUntil(() => getDrawnCharts().size >= chartCount);
}`;
const IS_LOADED_SOURCE = 'pitwall.sessions.active.getState().source.loader.state.getState().progress === undefined';

const printRow = printTable([
  'Run',
  'Charts (browser CPU)',
  'Raw samples (browser CPU)',
  'Samples in memory',
  'Heap and buffers',
  'Longest task',
]);
const selectedNames = process.argv.slice(2);
for (const [name, lengthUs] of Object.entries(LENGTHS_US)) {
  if (selectedNames.length > 0 && !selectedNames.includes(name)) continue;
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-open-run-'));
  await writeRun(directory, lengthUs);
  const relay = await startPitwall(['serve', '--data-dir', directory]);
  try {
    await withPage(
      `${relay.url}/?${createQuery(workload, relay.url)}`,
      async ({ page, driver, getNowMs, getCpuSeconds, getLongestTaskMs }) => {
        await page.locator('[aria-label="Runs and logs"]').click();
        await page.waitForSelector('.day-trace path');
        await setTimeout(2_000);
        const [startCpuS, startMs] = [await getCpuSeconds(), await getNowMs()];
        const formatElapsed = async () =>
          `${formatInteger((await getNowMs()) - startMs, ' ms')} (${formatInteger(((await getCpuSeconds()) - startCpuS) * 1000, ' ms')})`;
        await page.evaluate(`(${OPEN_SOURCE})(${workload.charts.length})`);
        const chartsText = await formatElapsed();
        await page.waitForFunction(IS_LOADED_SOURCE, { polling: 100, timeout: 300_000 });
        const samplesText = await formatElapsed();
        const { usedSize, backingStorageSize } = await page._client().send('Runtime.getHeapUsage');
        printRow([
          name,
          chartsText,
          samplesText,
          formatInteger(await driver.getSampleCount('car')),
          formatInteger((usedSize + backingStorageSize) / 1e6, ' MB'),
          formatTaskDuration(await getLongestTaskMs(startMs)),
        ]);
      },
    );
  } finally {
    await relay.stop();
    rmSync(directory, { recursive: true });
  }
}
