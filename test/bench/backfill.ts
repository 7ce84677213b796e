/** Measures frame intervals while the page backfills 45 s of workload M from Mapache, three times per row. */
import { constants, setPriority } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { startFaultProxy } from '../support/fault-proxy';
import { computePercentile, formatInteger, formatTaskDuration, printTable, servePages, withPage } from './page/harness';
import { serveMapache } from './page/servers';
import { createQuery, WORKLOADS } from './page/workloads';

const { M } = WORKLOADS;
const BACKFILL_COUNT = 3;
const FRAME_MEASUREMENT_MS = 6_000;
/** Long tasks are counted for this much longer, until the legends have shrunk back after showing sample ages. */
const EXTRA_TASK_MEASUREMENT_MS = 9_000;

const { pitwall } = await servePages();
const server = await serveMapache(M);
const proxy = await startFaultProxy(server);
const printRow = printTable(['The server', 'Frame interval p99', 'Task over 50 ms']);

await withPage(`${pitwall}?${createQuery(M, proxy.url)}`, async (harness) => {
  const measureRow = async (title) => {
    const [frames, tasks] = [[], []];
    for (let repetition = 0; repetition < BACKFILL_COUNT; repetition++) {
      const sinceMs = await harness.getNowMs();
      await proxy.cut(45_000);
      frames.push(
        formatInteger(computePercentile(await harness.measureFrameIntervals(FRAME_MEASUREMENT_MS), 0.99), ' ms'),
      );
      await setTimeout(EXTRA_TASK_MEASUREMENT_MS);
      tasks.push(formatTaskDuration(await harness.getLongestTaskMs(sinceMs)));
      const drawnSampleCount = await harness.page.evaluate('probe.draws.at(-1).sampleCount');
      if (drawnSampleCount < M.rateHz * 59)
        throw new Error(`after the backfill, a chart has only ${drawnSampleCount} samples of a signal`);
    }
    printRow([title, frames.join(', '), tasks.join(', ')]);
  };
  await harness.waitForFullWindow(M);
  await setTimeout(3_000);
  await measureRow('Competes with the browser for the cores');
  setPriority(constants.priority.PRIORITY_LOW);
  await measureRow('Has the lowest priority, as if it were on another machine');
});
await proxy.close();
await server.close();
