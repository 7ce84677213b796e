/**
 * Measures how old the values and alarms on the demo's pages are while the page's CPU is throttled. A clock signal is
 * published to the demo's broker, and read back from the page's text. Arguments: `rate=6`, and words of page names.
 */
import { setTimeout } from 'node:timers/promises';
import { connectAsync } from 'mqtt';
import { startPitwall } from '../support/pitwall';
import { computePercentile, formatInteger, printTable, withPage } from './page/harness';

const TARGET_MS = 1_000;
const SETTLING_MS = 6_000;
const MEASUREMENT_MS = 20_000;
/** An ended alarm stays in the strip for 8 s, and the strip has room for only a few. */
const ALARM_OFFSETS_MS = [1_000, 10_000, 18_000];

const args = process.argv.slice(2);
const throttlingRate = Number(args.find((arg) => arg.startsWith('rate='))?.slice('rate='.length) ?? 6);
const pageWords = args.filter((arg) => !arg.includes('='));

/** Runs in the page. It records when the text of the clock's readout changes, and when each alarm first appears. */
function observeText(_driver, originMs) {
  const observations = { readings: [], alarmTimesMs: {} };
  globalThis.observations = observations;
  new MutationObserver(() => {
    const atMs = Date.now() - originMs;
    const digits = document.querySelector('li[title=bench_clock] .readout-value')?.textContent.replace(/\D/g, '');
    if (digits && Number(digits) !== observations.readings.at(-1)?.clockMs)
      observations.readings.push({ atMs, clockMs: Number(digits) });
    for (const [, dueMs] of document.querySelector('.alarm-strip').textContent.matchAll(/Due at (\d+) ms/g))
      observations.alarmTimesMs[dueMs] ??= atMs;
  }).observe(document.body, { subtree: true, childList: true, characterData: true });
}

/** Returns the age of the displayed value at every millisecond from `fromMs` to `toMs`. */
function computeAgesMs(readings, fromMs, toMs) {
  return Array.from({ length: toMs - fromMs }, (_, offsetMs) => {
    const atMs = fromMs + offsetMs;
    return atMs - (readings.findLast((reading) => reading.atMs <= atMs)?.clockMs ?? 0);
  });
}

const demo = await startPitwall(['demo']);
const car = await connectAsync(demo.mqttUrl);
const originMs = Date.now();
const publishTimer = setInterval(() => {
  const nowMs = Date.now();
  // The demo's clock for this car is 184 ms ahead.
  const sample = { value: nowMs - originMs, timestamp: (nowMs + 184) * 1000 };
  car.publish('query/live/pw01/bench_clock', JSON.stringify(sample));
}, 20);
const printRow = printTable(['Page', 'Value age p95', 'Oldest value', 'Latest alarm', 'The page says']);
let worstMs = 0;

await withPage(demo.address, async ({ page, driver }) => {
  await page.waitForSelector('.alarm-strip');
  await setTimeout(SETTLING_MS);
  const demoRules = await page.evaluate('pitwall.workspace.getState().layout.alarms');
  const pages = (await driver.getPages()).filter(
    ({ name }) => pageWords.length === 0 || pageWords.some((word) => name.includes(word)),
  );
  await driver.evaluate(observeText, originMs);
  await page.emulateCPUThrottling(throttlingRate);
  for (const { id, name } of pages) {
    await driver.selectPage(id);
    await driver.addChart(['bench_clock']);
    const fromMs = Date.now() - originMs + SETTLING_MS;
    const toMs = fromMs + MEASUREMENT_MS;
    const dueTimesMs = ALARM_OFFSETS_MS.map((offsetMs) => fromMs + offsetMs);
    const rules = dueTimesMs.map((dueMs) => ({
      id: `due-${dueMs}`,
      name: `Due at ${dueMs} ms`,
      severity: 'critical',
      kind: 'expression',
      expression: `bench_clock >= ${dueMs} && bench_clock < ${dueMs + 2_000}`,
    }));
    await driver.updateLayout({ alarms: [...demoRules, ...rules] });
    await setTimeout(originMs + toMs - Date.now());
    const { readings, alarmTimesMs } = JSON.parse(await page.evaluate('JSON.stringify(observations)'));
    const notice = await page.evaluate(
      `document.querySelector('.overload-indicator strong')?.textContent ?? 'nothing'`,
    );
    if (process.env.PITWALL_SCREENSHOTS)
      await page.screenshot({ path: `${process.env.PITWALL_SCREENSHOTS}/${name}.png` });
    const agesMs = computeAgesMs(readings, fromMs, toMs);
    const alarmDelayMs = Math.max(...dueTimesMs.map((dueMs) => (alarmTimesMs[dueMs] ?? Infinity) - dueMs));
    const timesMs = [computePercentile(agesMs, 0.95), computePercentile(agesMs, 1), alarmDelayMs];
    worstMs = Math.max(worstMs, ...timesMs);
    printRow([name, ...timesMs.map((ms) => formatInteger(ms, ' ms')), notice]);
  }
});
clearInterval(publishTimer);
await car.endAsync();
await demo.stop();
if (worstMs > TARGET_MS)
  throw new Error(`a value or an alarm was ${worstMs} ms old, and the target is ${TARGET_MS} ms`);
