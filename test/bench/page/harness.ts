/** Opens each page in a separate browser, and measures it. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import puppeteer from 'puppeteer-core';
import sirv from 'sirv';
import { getLaunchOptions } from '../../support/browser';
import { collectGarbage } from '../../support/gc';
import { createPageDriver, PAGE_DRIVER_SCRIPT } from '../../support/page-driver';

const resolvePath = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const PEERS_DIRECTORY = resolvePath('../../../node_modules/.cache/pitwall-peers');

function installPeers() {
  if (existsSync(`${PEERS_DIRECTORY}/node_modules/openmct`)) return;
  const args = [
    process.env.npm_execpath,
    'install',
    '--prefix',
    PEERS_DIRECTORY,
    '--ignore-scripts',
    '--engine-strict=false',
    'openmct@4.2.0',
  ];
  execFileSync(process.execPath, args, { stdio: ['ignore', 2, 2] });
}

const MAX_LAG_MS = 3_000;

export const computePercentile = (numbers, fraction) =>
  numbers.toSorted((a, b) => a - b)[Math.floor((numbers.length - 1) * fraction)];

/** Serves the built site at `/pitwall/`, and the peers' pages. */
export async function servePages() {
  installPeers();
  const directories = {
    '/pitwall': resolvePath('../../../dist/site'),
    '/uplot': resolvePath('../../../node_modules/uplot'),
    '/peers': `${PEERS_DIRECTORY}/node_modules`,
    '': resolvePath('.'),
  };
  const handlers = Object.entries(directories).map(([prefix, directory]) => [prefix, sirv(directory, { dev: true })]);
  const server = createServer((request, response) => {
    const [prefix, handle] = handlers.find(([prefix]) => request.url.startsWith(`${prefix}/`));
    request.url = request.url.slice(prefix.length);
    handle(request, response);
  }).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { pitwall: `${origin}/pitwall/`, plain: `${origin}/plain.html`, openmct: `${origin}/openmct.html` };
}

/**
 * Returns the lag at each millisecond from `fromMs` to `toMs`: the age of the newest drawn sample in the stalest chart.
 */
function computeLagsMs(draws, chartCount, fromMs, toMs, originMs) {
  const newestUs = new Array(chartCount).fill(0);
  const lags = [];
  let drawIndex = 0;
  for (let atMs = fromMs; atMs < toMs; atMs++) {
    for (; draws[drawIndex]?.atMs <= atMs; drawIndex++) newestUs[draws[drawIndex].chart] = draws[drawIndex].newestUs;
    lags.push(originMs + atMs - Math.min(...newestUs) / 1000);
  }
  return lags;
}

/** Opens `url` in a new browser with a new profile, runs `callback`, and closes the browser. */
export async function withPage(url, callback, { width = 1920, height = 1080 } = {}) {
  const { executablePath, args } = getLaunchOptions();
  const browser = await puppeteer.launch({
    executablePath,
    args: [...args, `--window-size=${width},${height}`, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])],
    defaultViewport: { width, height },
    // Network inspection slows a page that uses `EventSource`, and Playwright cannot disable it.
    networkEnabled: false,
    protocolTimeout: 600_000,
  });
  try {
    const [page] = await browser.pages();
    // With a debugger attached, V8 reparses a script for each `Error` that it creates. A user's browser does not.
    await page._client().send('Runtime.setMaxCallStackSizeToCapture', { size: 0 });
    const devtools = await browser.target().createCDPSession();
    const getCpuSeconds = async () =>
      (await devtools.send('SystemInfo.getProcessInfo')).processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
    const getNowMs = () => page.evaluate('performance.now()');
    await page.evaluateOnNewDocument(PAGE_DRIVER_SCRIPT);
    await page.evaluateOnNewDocument(`{${readFileSync(resolvePath('probe.js'), 'utf8')}}`);
    // The servers run in this process. Collect the previous run's garbage so that it does not affect this one.
    collectGarbage();
    // Wait for the browser's own startup work to finish.
    await setTimeout(2_000);
    await page.goto(url, { waitUntil: 'domcontentloaded' });
    return await callback({
      page,
      driver: createPageDriver(page),
      getNowMs,
      getCpuSeconds,
      /** Waits until every chart has drawn 95% of its window, and returns the milliseconds since navigation started. */
      async waitForFullWindow({ charts, rateHz }, windowS = 60) {
        const firstFullDrawSource = `(chart) => probe.draws.find((draw) => draw.chart === chart && draw.sampleCount >= ${rateHz * windowS * 0.95})?.atMs`;
        const allChartsFullSource = `Math.max(...${JSON.stringify([...charts.keys()])}.map(${firstFullDrawSource}))`;
        return (await page.waitForFunction(allChartsFullSource, { polling: 250, timeout: 300_000 })).jsonValue();
      },
      /**
       * Measures the CPU use of all browser processes (% of a core), the p95 lag and the draw count over `lengthMs`.
       */
      async measureSteadyState(lengthMs, chartCount = 0) {
        const fromMs = await getNowMs();
        const [startS, startMs] = [await getCpuSeconds(), performance.now()];
        await setTimeout(lengthMs);
        const cpuPercent = (((await getCpuSeconds()) - startS) / (performance.now() - startMs)) * 100_000;
        // Transfer the draws as JSON. Serializing this many objects would itself be a long task.
        const recentDrawsSource = `probe.draws.filter(({ atMs }) => atMs > ${fromMs - MAX_LAG_MS})`;
        const [draws, originMs] = JSON.parse(
          await page.evaluate(`JSON.stringify([${recentDrawsSource}, performance.timeOrigin])`),
        );
        const lags = chartCount > 0 ? computeLagsMs(draws, chartCount, fromMs, fromMs + lengthMs, originMs) : [];
        return {
          cpuPercent,
          lagMs: computePercentile(lags, 0.95),
          drawCount: draws.filter(({ atMs }) => atMs >= fromMs).length,
        };
      },
      /**
       * `onFrame` is the source text of a function that runs in every frame, with the elapsed fraction of `lengthMs`.
       */
      measureFrameIntervals: (lengthMs, onFrame) =>
        page.evaluate(`probe.measureFrameIntervals(${lengthMs}, ${onFrame})`),
      /** Returns the duration of the longest task since `sinceMs`, or 0 if none reached 50 ms. */
      getLongestTaskMs: (sinceMs) =>
        page.evaluate(`Math.max(0, ...probe.longTasks.filter(({ atMs }) => atMs > ${sinceMs}).map(({ ms }) => ms))`),
    });
  } finally {
    await browser.close();
  }
}

export function printTable(headings) {
  const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);
  console.log();
  printRow(headings);
  printRow(headings.map(() => '---'));
  return printRow;
}

export const formatInteger = (number, unit = '') => `${Math.round(number).toLocaleString('en')}${unit}`;
export const formatTaskDuration = (ms) => (ms === 0 ? 'none' : formatInteger(ms, ' ms'));
