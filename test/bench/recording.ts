/** Times recording, resuming and export in the built page. Usage: `npm run bench recording`. */
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium, expect } from '@playwright/test';
import { getLaunchOptions } from '../support/browser';
import { getRecordedKeys } from '../support/files';
import { startMapache } from '../support/mock-mapache';
import { startSite } from '../support/page';
import { PAGE_DRIVER_SCRIPT } from '../support/page-driver';

const SIGNAL_COUNT = 48;
const directory = mkdtempSync(join(tmpdir(), 'pitwall-recording-'));
const site = await startSite();
const mapache = await startMapache();
// Use a persistent profile, since an incognito profile keeps IndexedDB in memory.
const context = await chromium.launchPersistentContext(join(directory, 'profile'), {
  ...getLaunchOptions(),
  viewport: { width: 1920, height: 1080 },
});
context.setDefaultTimeout(300_000);
await context.addInitScript(PAGE_DRIVER_SCRIPT);
await context.addInitScript(() => {
  // tsx wraps each named function in a call to `__name`, including functions that run in the page.
  window.__name = Function('target', 'return target');
  window.longestTaskMs = 0;
  new PerformanceObserver((list) => {
    window.longestTaskMs = Math.max(window.longestTaskMs, ...list.getEntries().map(({ duration }) => duration));
  }).observe({ type: 'longtask' });
});
const page = await context.newPage();
const session = await context.newCDPSession(page);
await session.send('Performance.enable', { timeDomain: 'threadTicks' });
const publishTimer = setInterval(() => {
  const createdUs = mapache.nowUs();
  mapache.publish({ vehicle: 'car', name: 'pulse', value: 1, createdUs, carUs: createdUs });
}, 50);

const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const getLongestTask = async (targetPage) => (await targetPage.evaluate(() => window.longestTaskMs)) || 'under 50';

function printHeader(...headings) {
  printRow(...headings);
  printRow(...headings.map(() => '---'));
}

async function getMainThreadS() {
  const { metrics } = await session.send('Performance.getMetrics');
  return metrics.find(({ name }) => name === 'TaskDuration').value;
}

async function timeJob(job, work, isReload = false) {
  await page.evaluate(() => (window.longestTaskMs = 0));
  const [startMs, startS] = [performance.now(), isReload ? 0 : await getMainThreadS()];
  const note = await work();
  const wallS = (performance.now() - startMs) / 1000;
  const longestMs = await getLongestTask(page);
  const cpuS = (await getMainThreadS()) - startS;
  printRow(job, wallS.toFixed(1), cpuS.toFixed(2), longestMs, note ?? '');
}

/** Merges the last `seconds` of 48 signals at 1 kHz into the live session, 5 s at a time, and waits for each write. */
function mergeAndRecord(seconds) {
  return page.evaluate(
    async ([seconds, count]) => {
      const awaitRequest = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const getRecordedSampleCount = async () => {
        const database = await awaitRequest(indexedDB.open('pitwall-recordings'));
        const [recording] = await awaitRequest(database.transaction('recordings').objectStore('recordings').getAll());
        database.close();
        return recording?.samples ?? 0;
      };
      const startUs = pageDriver.getLiveTimeUs() - seconds * 1e6;
      for (let offsetS = 0; offsetS < seconds; offsetS += 5) {
        const timeUs = new Float64Array(5000).map((_, index) => startUs + offsetS * 1e6 + index * 1000);
        const values = timeUs.map((sampleUs) => Math.round(Math.sin(sampleUs / 1e6) * 1e5) / 1e3);
        const signals = Array.from({ length: count }, (_, index) => ({ name: `channel_${index}`, timeUs, values }));
        pageDriver.mergeSamples('car', signals);
        // Changing the markers makes the recorder flush.
        pageDriver.clearMarkers();
        while ((await getRecordedSampleCount()) < (offsetS + 5) * 1000 * count)
          await new Promise((resolve) => setTimeout(resolve, 100));
      }
    },
    [seconds, SIGNAL_COUNT],
  );
}

const waitForSampleCount = (minCount) =>
  page.waitForFunction((minCount) => pageDriver.getSampleCount('car') >= minCount, minCount);

try {
  const url = `${site.url}?server=${mapache.url}&vehicle=car&plot=pulse&signals=*`;
  await page.goto(url);
  await waitForSampleCount(60);
  await expect.poll(() => getRecordedKeys(page), { timeout: 60_000 }).not.toEqual([]);
  printHeader('Job', 'Wall time, s', 'Main thread, s', 'Longest task, ms', '');
  await timeJob('Merge and record 105 s of 48,000 samples/s', () => mergeAndRecord(105));
  await timeJob(
    'Reload, and resume 5 million samples',
    async () => {
      await page.goto('about:blank');
      await page.goto(url);
      const clockMs = await page.waitForFunction(() => pageDriver.getLiveTimeUs() > 0 && performance.now());
      await waitForSampleCount(5e6);
      return `live after ${Math.round(await clockMs.jsonValue())} ms`;
    },
    true,
  );
  await page.getByRole('button', { name: 'Export', exact: true }).click();
  await timeJob('Export 5 million rows', async () => {
    const [file] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('button', { name: 'Download' }).click(),
    ]);
    return `${Math.round(statSync(await file.path()).size / 1e6)} MB`;
  });
  clearInterval(publishTimer);
  await page.close();
} finally {
  clearInterval(publishTimer);
  await context.close();
  await mapache.close();
  site.close();
  rmSync(directory, { recursive: true });
}
