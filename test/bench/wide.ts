/** Measures the page on a wide range of inputs. Arguments select rows by a word of their title, such as `demo`. */
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { startPitwall } from '../support/pitwall';
import { computePercentile, formatInteger, formatTaskDuration, printTable, servePages, withPage } from './page/harness';
import { serveColumns } from './page/servers';
import { createQuery, createWorkload, WORKLOADS } from './page/workloads';

const { M } = WORKLOADS;
const MEASUREMENT_S = 6;
const args = process.argv.slice(2);
const isSelected = (title) => args.length === 0 || args.some((word) => title.includes(word));
const { pitwall } = await servePages();
const printRow = printTable(['Case', 'CPU', 'Frame interval p50', 'p99', 'Task over 50 ms', 'Also']);

/** Measures and prints one row. `onFrame`, if given, is the source text of a function that runs in every frame. */
async function measureRow(title, harness, { onFrame = undefined, note = '', sinceMs = undefined } = {}) {
  const fromMs = sinceMs ?? (await harness.getNowMs());
  const pendingIntervals = onFrame && harness.measureFrameIntervals(MEASUREMENT_S * 1000, onFrame);
  const steadyState = await harness.measureSteadyState(MEASUREMENT_S * 1000);
  const intervals = await (pendingIntervals ?? harness.measureFrameIntervals(4_000));
  const [median, p99] = [0.5, 0.99].map((fraction) => formatInteger(computePercentile(intervals, fraction), ' ms'));
  const task = formatTaskDuration(await harness.getLongestTaskMs(fromMs));
  printRow([
    title,
    formatInteger(steadyState.cpuPercent, '%'),
    median,
    p99,
    task,
    typeof note === 'function' ? note(steadyState) : note,
  ]);
}

async function withWorkloadPage(workload, serve, query, callback, size = undefined) {
  const server = await serve(workload);
  await withPage(`${pitwall}?${createQuery(workload, server.url)}&${query}`, callback, size);
  await server.close();
}

async function measureLiveWorkload(title, workload, { query = '', size = undefined, windowS = 60 } = {}) {
  if (!isSelected(title)) return;
  const callback = async (harness) => {
    const fullMs = await harness.waitForFullWindow(workload, windowS);
    await setTimeout(4_000);
    await measureRow(title, harness, { note: `full window in ${formatInteger(fullMs, ' ms')}` });
  };
  await withWorkloadPage(workload, serveColumns, query, callback, size);
}

if (isSelected('history')) {
  await withWorkloadPage(M, serveColumns, 'window=30m', async (harness) => {
    const fullMs = await harness.waitForFullWindow(M, 1800);
    await setTimeout(8_000);
    await measureRow('M, 30 min in view', harness, { note: `8.6 million samples in ${formatInteger(fullMs, ' ms')}` });
    await harness.page.evaluate('pageDriver.pauseView(); window.fullSpan = pageDriver.getViewSpan()');
    // One pixel covers over 3 s, so new samples still change the last column and the two that its lines overlap.
    await setTimeout(12_000);
    await measureRow('Paused on it, nothing changing', harness, { note: ({ drawCount }) => `${drawCount} draws` });
    const createViewAnimation = (from, to) =>
      `(progress) => pageDriver.setViewSpan({ fromUs: fullSpan.fromUs + 1800e6 * (${from}), toUs: fullSpan.fromUs + 1800e6 * (${to}) })`;
    await measureRow('Zooming from 30 min to 10 s', harness, {
      onFrame: createViewAnimation('0.5 - 0.5 / 180 ** progress', '0.5 + 0.5 / 180 ** progress'),
      note: ({ drawCount }) =>
        `each chart redrawn ${formatInteger(drawCount / M.charts.length / MEASUREMENT_S)} times a second`,
    });
    await measureRow('Panning 10 min of it', harness, {
      onFrame: createViewAnimation('progress * 0.6', 'progress * 0.6 + 1 / 3'),
    });
    await harness.page.evaluate('pageDriver.setViewSpan(fullSpan)');
    const hoverAnimation = '(fraction) => pageDriver.setHoverPosition(fraction)';
    await measureRow('Moving the cursor', harness, { onFrame: hoverAnimation });
    await harness.page.evaluate('pageDriver.setCursors({ referenceUs: fullSpan.fromUs })');
    await setTimeout(1_000);
    await measureRow('Measuring up to 30 min at the cursor', harness, { onFrame: hoverAnimation });
  });
}

await measureLiveWorkload('M on a 4K wall', M, { query: 'kiosk', size: { width: 3840, height: 2160 } });
await measureLiveWorkload('M in a 5 s window', M, { query: 'window=5s', windowS: 5 });
await measureLiveWorkload('A big layout: 48 charts × 4 × 20 Hz', createWorkload(48, 4, 20));
await measureLiveWorkload(
  'Ten vehicles, each with S',
  createWorkload(4, 2, 50, { vehicles: Array.from({ length: 10 }, (_, index) => `car${index}`) }),
);
await measureLiveWorkload('Sparse signals: M at 0.5 Hz', createWorkload(12, 4, 0.5), { windowS: 56 });
await measureLiveWorkload('M with ranges that keep changing', {
  ...M,
  getValue: (seconds, phase) => Math.sin(seconds * 9 + phase) * 3 ** (seconds % 200),
});

if (isSelected('5,000 signals')) {
  const workload = createWorkload(4, 4, 1, { frames: 1250 });
  await withWorkloadPage(workload, serveColumns, 'signals=*', async (harness) => {
    const fullMs = await harness.waitForFullWindow(workload);
    await harness.page.keyboard.press('/');
    await setTimeout(4_000);
    const sinceMs = await harness.getNowMs();
    await harness.page.keyboard.type('frame1*_[a-c]', { delay: 150 });
    await measureRow('5,000 signals at 1 Hz, searching the list', harness, {
      sinceMs,
      note: `full window in ${formatInteger(fullMs, ' ms')}`,
    });
  });
}

if (isSelected('demo')) {
  const demo = await startPitwall(['demo']);
  await withPage(demo.address, async (harness) => {
    await setTimeout(8_000);
    for (const { id, name } of await harness.driver.getPages()) {
      await harness.driver.selectPage(id);
      await setTimeout(2_000);
      await measureRow(`The demo's ${name} page`, harness);
    }
  });
  await demo.stop();
}

if (isSelected('first load')) {
  await withWorkloadPage(M, serveColumns, '', async (harness) => {
    await harness.waitForFullWindow(M);
    await setTimeout(3_000);
    const listResourceUrls = () => performance.getEntriesByType('resource').map(({ name }) => name);
    const loadedUrls = [...harness.page.workers().map((worker) => worker.url())];
    for (const context of [harness.page, ...harness.page.workers()])
      loadedUrls.push(...(await context.evaluate(listResourceUrls)));
    const files = [...new Set(loadedUrls)]
      .filter((url) => url.endsWith('.js'))
      .map((url) => new URL(url.replace(pitwall, '../../dist/site/'), import.meta.url));
    const bytes = files.reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0);
    printRow([
      'The first load, for charts from an address',
      '',
      '',
      '',
      '',
      `${formatInteger(bytes / 1000, ' kB')} of gzipped JavaScript`,
    ]);
  });
}
