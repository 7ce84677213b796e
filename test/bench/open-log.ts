/**
 * Opens a large log of each format in the built page. Usage: `npm run bench open-log [MEGABYTES] [PATTERN]`, where
 * PATTERN selects rows. It reads the memory from Linux's `/proc`.
 */
import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from '@playwright/test';
import { getLaunchOptions } from '../support/browser';
import { LOG_SHAPES, OTHER_LOG_WRITERS, writeLargeLog } from '../support/large-logs';
import { startSite } from '../support/page';
import { PAGE_DRIVER_SCRIPT } from '../support/page-driver';
import { getMemoryMiB } from './history/measure';

const [megabytes = '200', pattern = ''] = process.argv.slice(2);
const WRITERS = {
  ...Object.fromEntries(
    Object.keys(LOG_SHAPES).map((shape) => [`CSV, ${shape}`, (path, size) => writeLargeLog(path, shape, size)]),
  ),
  ...OTHER_LOG_WRITERS,
};
const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`);

/** Times papaparse on the selected file, parsing to strings and discarding them. It is fastest on the main thread. */
function timePapaparse() {
  const startMs = performance.now();
  return new Promise((resolve) => {
    const complete = () => resolve(performance.now() - startMs);
    window.Papa.parse(document.querySelector('#bench-file').files[0], { chunk() {}, complete });
  });
}

/** Drops the selected files, and measures the page until a frame has shown their charts. */
async function measureDrop() {
  const dataTransfer = new DataTransfer();
  for (const file of document.querySelector('#bench-file').files) dataTransfer.items.add(file);
  const progressValues = new Set();
  let longestTaskMs = 0;
  new PerformanceObserver((list) => {
    longestTaskMs = Math.max(longestTaskMs, ...list.getEntries().map(({ duration }) => duration));
  }).observe({ type: 'longtask' });
  const startMs = performance.now();
  window.dispatchEvent(new DragEvent('drop', { dataTransfer }));
  await new Promise((resolve, reject) => {
    pageDriver.onSessionChange(resolve);
    new MutationObserver(() => {
      progressValues.add(document.querySelector('[role=dialog] progress')?.value || 0);
      const problem = document.querySelector('[role=dialog] :is([role=alert], legend)');
      if (problem) reject(new Error(problem.textContent));
    }).observe(document.body, { subtree: true, childList: true, attributes: true });
  });
  while (!document.querySelector('.panel canvas')) await new Promise(requestAnimationFrame);
  for (let remainingFrames = 2; remainingFrames > 0; remainingFrames--) await new Promise(requestAnimationFrame);
  return { elapsedMs: performance.now() - startMs, longestTaskMs, progressCount: progressValues.size - 1 };
}

/** Runs `work` in a new browser, on a page with no server on which the log at `path` and its DBC file are selected. */
async function withFile(path, work) {
  const browser = await chromium.launch(getLaunchOptions());
  try {
    const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
    await page.addInitScript(PAGE_DRIVER_SCRIPT);
    // tsx wraps each named function in a call to `__name`, including functions that run in the page.
    await page.addInitScript('window.__name = (target) => target');
    await page.goto(site.url);
    await page.getByRole('button', { name: 'Open a log file' }).waitFor();
    await page.evaluate(() =>
      document.head.append(
        Object.assign(document.createElement('input'), { type: 'file', id: 'bench-file', multiple: true }),
      ),
    );
    await page.locator('#bench-file').setInputFiles([path, `${path}.dbc`].filter(existsSync));
    return await work(page, browser);
  } finally {
    await browser.close();
  }
}

async function measureOpening(page, browser) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
  const renderers = processInfo.filter(({ type }) => type === 'renderer');
  const getRendererMiB = (field) => renderers.reduce((sum, { id }) => sum + getMemoryMiB(id, field), 0);
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const startMiB = getRendererMiB('VmHWM');
  const result = await page.evaluate(measureDrop);
  const { metrics } = await session.send('Performance.getMetrics');
  const summary = await page.getByRole('region', { name: 'Understood' }).getByRole('listitem').first().textContent();
  return {
    ...result,
    sampleCount: Number(summary.split(' ')[0].replaceAll(',', '')),
    mainThreadS: metrics.find(({ name }) => name === 'TaskDuration').value,
    peakBytes: (getRendererMiB('VmHWM') - startMiB) * 2 ** 20,
  };
}

async function measurePapaparseMs(page) {
  await page.addScriptTag({ path: createRequire(import.meta.url).resolve('papaparse/papaparse.min.js') });
  return page.evaluate(timePapaparse);
}

async function printFormat(format, writeLog) {
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-open-log-'));
  const path = join(directory, 'long-run');
  try {
    await writeLog(path, Number(megabytes));
    const { sampleCount, elapsedMs, mainThreadS, longestTaskMs, progressCount, peakBytes } = await withFile(
      path,
      measureOpening,
    );
    printRow(
      format,
      Math.round(statSync(path).size / 1e6),
      sampleCount.toLocaleString('en'),
      (elapsedMs / 1000).toFixed(2),
      format.startsWith('CSV,') ? (elapsedMs / (await withFile(path, measurePapaparseMs))).toFixed(2) : '',
      mainThreadS.toFixed(2),
      longestTaskMs || 'under 50',
      progressCount,
      Math.round(peakBytes / 1e6),
      Math.round(peakBytes / sampleCount),
    );
  } finally {
    rmSync(directory, { recursive: true });
  }
}

const site = await startSite();
try {
  const headings = ['Format', 'MB', 'Samples', 'Drop to charts, s', '× papaparse alone', 'Main thread, s'];
  headings.push('Longest task, ms', 'Progress steps', 'Peak MB', 'B per sample');
  printRow(...headings);
  printRow(...headings.map(() => '---'));
  for (const [format, writeLog] of Object.entries(WRITERS))
    if (new RegExp(pattern, 'i').test(format)) await printFormat(format, writeLog);
} finally {
  site.close();
}
