/** Measures the CPU cost of each panel type while live. Usage: `npm run bench panels [KIND]`. */
import { chromium } from '@playwright/test';
import { getLaunchOptions } from '../support/browser';
import { startMapache } from '../support/mock-mapache';
import { startSite } from '../support/page';
import { PAGE_DRIVER_SCRIPT } from '../support/page-driver';
import { setPanels } from '../support/panels';

const MEASURE_MS = Number(process.env.MEASURE_MS ?? 10_000);
const createNames = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index + 1}`);
const GPS_SIGNALS = ['latitude', 'longitude', 'speed'];

/** Each case is `[kind, description, signal names, rateHz, windowS, settings]`. */
const CASES = [
  ['none', 'The page with no panel', [], 1, 60],
  ['strip', '4 signals at 100 Hz', createNames('s', 4), 100, 60],
  ['number', '1 tile', createNames('s', 1), 100, 60],
  ['number', '24 tiles', createNames('s', 24), 100, 60],
  ['table', '10 rows', createNames('s', 10), 10, 60],
  ['table', '500 rows, sorted by value', createNames('s', 500), 10, 60, { sortBy: 'value' }],
  ['states', '2 states at 10 Hz', createNames('state', 2), 10, 60],
  ['states', '24 bits at 1 kHz, 30 min', createNames('faults', 3), 1000, 1800],
  ['heat', '128 cells at 2 Hz', createNames('cell', 128), 2, 60],
  ['heat', '512 cells at 10 Hz', createNames('cell', 512), 10, 60],
  ['xy', '100 Hz, 1 min', createNames('s', 2), 100, 60],
  ['xy', '1 kHz, 1 min', createNames('s', 2), 1000, 60],
  ['xy', '1 kHz, 30 min', createNames('s', 2), 1000, 1800],
  ['map', '20 Hz, 1 min', GPS_SIGNALS, 20, 60],
  ['map', '20 Hz, 30 min', GPS_SIGNALS, 20, 1800],
].filter(([kind]) => !process.argv[2] || process.argv.slice(2).includes(kind));

/** Runs in the page. Fills the window and then generates live samples, so that no network cost is measured. */
function startGenerator([names, rateHz, windowS]) {
  const getValue = (name, phase, seconds) => {
    const angle = seconds / 8 + phase;
    if (name === 'latitude') return 41 + 0.001 * Math.sin(seconds / 8) + Math.random() * 1e-5;
    if (name === 'longitude') return 9 + 0.002 * Math.cos(seconds / 8) + Math.random() * 1e-5;
    if (name.startsWith('state')) return Math.floor(angle) % 5;
    if (name.startsWith('faults')) return 2 ** (Math.floor(angle * 4) % 8);
    return 50 + 40 * Math.sin(angle * (1 + phase / 7)) + Math.random() * 5;
  };
  let nextIndex = Math.floor((pageDriver.getLiveTimeUs() / 1e6 - windowS) * rateHz);
  const mergeDueSamples = () => {
    const count = Math.floor((pageDriver.getLiveTimeUs() / 1e6) * rateHz) - nextIndex;
    if (count < 1) return;
    const timeUs = new Float64Array(count).map((_, index) => Math.round(((nextIndex + index) / rateHz) * 1e6));
    nextIndex += count;
    const signals = names.map((name, phase) => ({
      name,
      timeUs,
      values: timeUs.map((sampleUs) => getValue(name, phase, (sampleUs / 1e6) % 1e5)),
    }));
    pageDriver.mergeSamples('car', signals);
  };
  pageDriver.setWindowLength(windowS * 1e6);
  mergeDueSamples();
  setInterval(mergeDueSamples, 50);
}

const [site, mapache] = [await startSite(), await startMapache()];
const pulseTimer = setInterval(
  () =>
    mapache.publish({ vehicle: 'clock', name: 'pulse', value: 1, createdUs: mapache.nowUs(), carUs: mapache.nowUs() }),
  500,
);
const browser = await chromium.launch(getLaunchOptions());
try {
  const browserSession = await browser.newBrowserCDPSession();
  const getBrowserCpuS = async () =>
    (await browserSession.send('SystemInfo.getProcessInfo')).processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
  console.log('| Kind | Input | Script, % of a core | Main thread | Whole browser |\n| --- | --- | --- | --- | --- |');
  for (const [kind, input, names, rateHz, windowS, settings = {}] of CASES) {
    const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
    // tsx wraps each named function in a call to `__name`, including functions that run in the page.
    await page.addInitScript('globalThis.__name = (target) => target');
    await page.addInitScript(PAGE_DRIVER_SCRIPT);
    await page.goto(`${site.url}?server=${mapache.url}&vehicle=clock&plot=pulse&signals=pulse`);
    await page.waitForFunction(() => pageDriver.getLiveTimeUs() > 0);
    await page.evaluate(startGenerator, [names, rateHz, windowS]);
    await setPanels(page, kind === 'none' ? [] : [{ kind, signals: ['*'], vehicles: ['car'], settings, w: 12, h: 12 }]);
    const session = await page.context().newCDPSession(page);
    await session.send('Performance.enable', { timeDomain: 'threadTicks' });
    const readCpuTimes = async () => {
      const { metrics } = await session.send('Performance.getMetrics');
      const pageCpuS = ['ScriptDuration', 'TaskDuration'].map(
        (metricName) => metrics.find(({ name }) => name === metricName).value,
      );
      return { cpuS: [...pageCpuS, await getBrowserCpuS()], atMs: performance.now() };
    };
    await page.waitForTimeout(MEASURE_MS / 3);
    const before = await readCpuTimes();
    await page.waitForTimeout(MEASURE_MS);
    const after = await readCpuTimes();
    const percentages = after.cpuS.map((cpuS, index) =>
      (((cpuS - before.cpuS[index]) * 1e5) / (after.atMs - before.atMs)).toFixed(1),
    );
    console.log(`| ${[kind, input, ...percentages].join(' | ')} |`);
    await page.close();
  }
} finally {
  clearInterval(pulseTimer);
  await browser.close();
  site.close();
  await mapache.close();
}
