/** Compares the page with two peers on the same streams. Arguments select rows, such as `M pitwall`. */
import { setTimeout } from 'node:timers/promises';
import { computePercentile, formatInteger, formatTaskDuration, printTable, servePages, withPage } from './page/harness';
import { serveColumns, serveMapache, serveRelay } from './page/servers';
import { createQuery, WORKLOADS } from './page/workloads';

/** Pitwall prefetches its lazy chunks until this long after navigation. */
const PREFETCH_END_MS = 17_000;
/** Load time is the median of this many loads, since it varies and a server's first response is its slowest. */
const LOAD_COUNT = 5;
const STEADY_STATE_MS = 10_000;
const FRAME_MEASUREMENT_MS = 5_000;
const ALL_PAGES = ['pitwall', 'plain', 'openmct'];
const PAGE_LABELS = { pitwall: 'Pitwall', plain: 'Plain', openmct: 'Open MCT' };

const RUNS = [
  { id: 'S', title: "S, Mapache's protocol", workload: WORKLOADS.S, serve: serveMapache, pages: ALL_PAGES },
  { id: 'M', title: "M, Mapache's protocol", workload: WORKLOADS.M, serve: serveMapache, pages: ALL_PAGES },
  { id: 'aligned', title: 'M, shared timestamps', workload: WORKLOADS.aligned, serve: serveMapache, pages: ALL_PAGES },
  { id: 'relay', title: "M, Pitwall's relay", workload: WORKLOADS.M, serve: serveRelay, pages: ALL_PAGES },
  { id: 'L', title: 'L, columnar frames', workload: WORKLOADS.L, serve: serveColumns, pages: ['pitwall'] },
];

const args = process.argv.slice(2);
const filterByArgs = (candidates) =>
  candidates.some((candidate) => args.includes(candidate))
    ? candidates.filter((candidate) => args.includes(candidate))
    : candidates;
const urls = await servePages();
const printRow = printTable([
  'Workload',
  'Page',
  'CPU',
  'Lag p95',
  'Full window',
  'Frame interval p99',
  'Task over 50 ms',
]);

for (const { title, workload, serve, pages } of RUNS.filter(({ id }) =>
  filterByArgs(RUNS.map((run) => run.id)).includes(id),
)) {
  const server = await serve(workload);
  const names = pages.filter((name) => filterByArgs(ALL_PAGES).includes(name));
  const withPeerPage = (name, callback) => withPage(`${urls[name]}?${createQuery(workload, server.url)}`, callback);
  const loadTimesMs = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 1; round < LOAD_COUNT; round++) {
    for (const name of names)
      loadTimesMs[name].push(await withPeerPage(name, (harness) => harness.waitForFullWindow(workload)));
  }
  const results = [];
  for (const name of names) {
    const result = await withPeerPage(name, async (harness) => {
      const fullMs = await harness.waitForFullWindow(workload);
      await setTimeout(Math.max(3_000, (name === 'pitwall' ? PREFETCH_END_MS : 0) - (await harness.getNowMs())));
      const steadyState = await harness.measureSteadyState(STEADY_STATE_MS, workload.charts.length);
      const frameMs = computePercentile(await harness.measureFrameIntervals(FRAME_MEASUREMENT_MS), 0.99);
      const taskMs = await harness.getLongestTaskMs(fullMs + 1_000);
      if (process.env.PITWALL_SCREENSHOTS)
        await harness.page.screenshot({ path: `${process.env.PITWALL_SCREENSHOTS}/${name}.png` });
      return { ...steadyState, fullMs: computePercentile([...loadTimesMs[name], fullMs], 0.5), frameMs, taskMs };
    });
    results.push(result);
    const { cpuPercent, lagMs, fullMs, frameMs, taskMs } = result;
    printRow([
      title,
      PAGE_LABELS[name],
      formatInteger(cpuPercent, '%'),
      formatInteger(lagMs, ' ms'),
      formatInteger(fullMs, ' ms'),
      formatInteger(frameMs, ' ms'),
      formatTaskDuration(taskMs),
    ]);
  }
  await server.close();
  if (results.length < ALL_PAGES.length) continue;
  const [pitwallResult, ...peers] = results;
  const formatRatio = (key) => `**${(Math.min(...peers.map((peer) => peer[key])) / pitwallResult[key]).toFixed(1)}×**`;
  printRow([
    '',
    'Better peer ÷ Pitwall',
    formatRatio('cpuPercent'),
    formatRatio('lagMs'),
    formatRatio('fullMs'),
    '',
    '',
  ]);
}
