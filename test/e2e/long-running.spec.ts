import { PALETTES } from '../../src/app/ui/theme';
import { createStepSamples } from '../soak/cars';
import { checkCompleteness, checkLive } from '../soak/completeness';
import { startHarness } from '../soak/harness';
import { startDevToolsBrowser } from '../support/devtools';
import { expect, findColourPixels, getConnectionStatus, getPixelSpans, getStoredSamples, test } from '../support/page';
import { createPageDriver } from '../support/page-driver';

const getWaveValue = (seconds) => Math.round(50 + 40 * Math.sin(seconds)) + 0.5;

/** Runs in the page. Merges more samples than the memory budget allows, all within the last second. */
function exceedMemoryBudget(pageDriver) {
  const count = 1e6;
  const fromUs = pageDriver.getLiveTimeUs() - pageDriver.getClockOffsetUs('kestrel') - count;
  const timeUs = new Float64Array(count).map((_, index) => fromUs + index);
  const signals = Array.from({ length: 21 }, (_, index) => ({
    name: `filler${index}`,
    timeUs: timeUs.slice(),
    values: new Float64Array(count).fill(0.5),
  }));
  pageDriver.mergeSamples('kestrel', signals, { transfersArrays: true });
}

test('the memory budget shortens history with a notice, retains the paused span, and removes evicted samples from the coverage', async ({
  page,
  driver,
  openDashboard,
  sendSignal,
}) => {
  const { startUs, sent } = sendSignal('speed', getWaveValue);
  await page.addInitScript(() => localStorage.setItem('pitwall.recording.v1', 'false'));
  await openDashboard('plot=speed');
  await expect(getConnectionStatus(page)).toHaveText(/^Live/);
  const pausedSpan = { fromUs: startUs - 30e6, toUs: startUs - 20e6 };
  await driver.setViewSpan(pausedSpan);
  await driver.placeCursor(pausedSpan.fromUs + 5.01e6);
  const readout = page.locator('.legend .readout');
  await expect(readout).toHaveText(String(getWaveValue(-25)));
  const getSpeedSamples = async () => (await getStoredSamples(page, 'kestrel', ['speed'])).get('speed');
  const isInPausedSpan = ([timeUs]) => timeUs >= pausedSpan.fromUs && timeUs < pausedSpan.toUs;
  const pausedSamples = (await getSpeedSamples()).filter(isInPausedSpan);
  expect(pausedSamples).toHaveLength(200);

  await driver.evaluate(exceedMemoryBudget);
  await expect(page.getByText(/History is limited by memory to \d/)).toBeVisible();
  const newest = sent.at(-1);
  await expect.poll(getSpeedSamples).toContainEqual([newest.carUs, newest.value]);
  expect((await getSpeedSamples()).filter(isInPausedSpan)).toEqual(pausedSamples);
  expect(
    (await getSpeedSamples()).filter(([timeUs]) => !isInPausedSpan([timeUs]) && timeUs < startUs - 2e6).length,
  ).toBeLessThan(4);
  await expect(readout).toHaveText(String(getWaveValue(-25)));
  await expect(readout).toHaveAttribute('data-state', 'fresh');
  const pixels = await findColourPixels(page.locator('.plot-surface'), PALETTES.dark.blue);
  expect(getPixelSpans(pixels).reduce((fraction, [from, to]) => fraction + to - from, 0)).toBeGreaterThan(0.95);

  /**
   * Counts the sent samples that the coverage includes and the store lacks, and tests whether it includes the paused
   * span.
   */
  const auditCoverage = async () => {
    const [{ spans }] = await driver.getCoverage();
    const timesUs = new Set((await getSpeedSamples()).map(([timeUs]) => timeUs));
    // Allow 0.5 s at each end: the newest coverage is provisional, and its edges are accurate only to the network
    // latency.
    const isCovered = (timeUs) => spans.some(({ fromUs, toUs }) => timeUs > fromUs + 0.5e6 && timeUs < toUs - 0.5e6);
    const missingCount = sent.filter(({ carUs }) => isCovered(carUs) && !timesUs.has(carUs)).length;
    return { missingCount, coversPausedSpan: isCovered(startUs - 25e6) };
  };
  // The next eviction would correct wrong coverage, so wait only until the worker has handled the last one.
  await driver.waitForCoverageUpdate();
  expect(await auditCoverage()).toEqual({ missingCount: 0, coversPausedSpan: true });
  await page.getByRole('button', { name: 'Back to live' }).click();
  await expect(readout).toHaveAttribute('data-state', 'fresh');
  await expect.poll(async () => (await auditCoverage()).missingCount).toBe(0);
});

/**
 * Runs in the page. Counts frames and paints while it is hidden, and records its state two frames after it becomes
 * visible.
 */
function observeVisibility(pageDriver) {
  const observations = { frameCount: 0, paintCount: 0, afterBecomingVisible: undefined };
  let totalPaintCount = 0;
  const { putImageData } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.putImageData = function (...args) {
    if (document.hidden) observations.paintCount++;
    totalPaintCount++;
    putImageData.apply(this, args);
  };
  let edge = { aheadUs: 0, nowUs: 0 };
  pageDriver.onFrame(({ rightEdgeUs, nowUs }) => {
    if (document.hidden) observations.frameCount++;
    edge = { aheadUs: rightEdgeUs - nowUs, nowUs };
  });
  document.addEventListener('visibilitychange', async () => {
    if (document.hidden) return;
    const before = { totalPaintCount, nowUs: pageDriver.getLiveTimeUs() };
    for (let remainingFrames = 2; remainingFrames > 0; remainingFrames--) await new Promise(requestAnimationFrame);
    observations.afterBecomingVisible = {
      value: document.querySelector('.legend .readout-value').textContent,
      hasPainted: totalPaintCount > before.totalPaintCount,
      isAtLiveEdge: edge.aheadUs > -0.5e6 && edge.nowUs > before.nowUs - 0.5e6,
    };
  });
  window.observations = observations;
}

test('a hidden page draws nothing, loses no sample in an outage, and is up to date once visible', async ({
  site,
  mapache,
  sendSignal,
  addCleanup,
}) => {
  let speed = 11;
  const { sent } = sendSignal('speed', () => speed, { historyS: 5 });
  const browser = await startDevToolsBrowser();
  addCleanup(browser.close);
  const tab = await browser.openTab();
  await tab.send('Page.navigate', { url: `${site.url}?server=${mapache.url}&vehicle=kestrel&plot=speed` });
  const getReadoutText = () => tab.evaluate(() => document.querySelector('.legend .readout-value')?.textContent);
  await expect.poll(getReadoutText).toBe('11');
  await createPageDriver(tab).evaluate(observeVisibility);

  await browser.openTab();
  await expect.poll(() => tab.evaluate('document.visibilityState')).toBe('hidden');
  speed = 22;
  mapache.intercept = (_request, response) => response.destroy();
  mapache.disconnect();
  const countAtDisconnect = sent.length;
  await expect.poll(() => sent.length).toBeGreaterThan(countAtDisconnect + 30);
  mapache.intercept = undefined;
  const expected = sent.map(({ carUs, value }) => [carUs, value]);
  const getSpeedSamples = async () => (await getStoredSamples(tab, 'kestrel')).get('speed').slice(0, expected.length);
  await expect.poll(getSpeedSamples).toEqual(expected);
  expect(await getReadoutText()).toBe('11');

  await tab.send('Page.bringToFront');
  await expect
    .poll(() => tab.evaluate('observations'))
    .toEqual({
      frameCount: 0,
      paintCount: 0,
      afterBecomingVisible: { value: '22', hasPainted: true, isAtLiveEdge: true },
    });
});

test('a page hidden for 10 min with an outage loses no sample, logs each alarm, and is up to date in its first visible frame', async ({
  addCleanup,
}) => {
  const plan = { tickMs: 1_000, stepMs: 4_000, timeScale: 1 };
  const startMs = Date.now();
  const harness = await startHarness(startMs, addCleanup);
  const { page, driver, proxy } = harness;
  const sent = [];
  let step = 0;
  const advanceTo = async (seconds, isFaultActive = false) => {
    while (step * plan.stepMs < seconds * 1000) {
      const samples = createStepSamples(++step, plan, startMs * 1000);
      sent.push(...samples);
      await harness.stepTo(step * plan.stepMs, samples, isFaultActive);
    }
  };
  const getTexts = (selector) =>
    page.evaluate(
      (selector) => [...document.querySelectorAll(selector)].map(({ textContent }) => textContent),
      selector,
    );
  const getPowerAlarmRows = async () =>
    (await getTexts('.panel tbody tr')).filter((row) => row.includes('Power above 80 kW'));

  await driver.selectPage((await driver.getPages())[1].id);
  await advanceTo(120);
  await expect.poll(async () => (await page.evaluate('stepClock(120_000)')) ?? getPowerAlarmRows()).toHaveLength(1);

  await harness.hide();
  await expect.poll(() => page.evaluate('document.visibilityState')).toBe('hidden');
  // The power exceeds its limit for 9 s in every 130 s. The third occurrence is during the outage.
  await advanceTo(280);
  void proxy.cut();
  await advanceTo(312, true);
  proxy.heal();
  await advanceTo(720);
  expect(await checkCompleteness(driver, sent.length, () => sent)).toEqual([]);
  await expect.poll(getPowerAlarmRows).toHaveLength(6);

  await page.send('Page.bringToFront');
  await expect.poll(() => page.evaluate('document.visibilityState')).toBe('visible');
  await page.evaluate('stepClock(720_000).then(drawFrame)');
  const newest = sent.findLast(({ vehicle_id, name }) => vehicle_id === 'pw01' && name === 'bms_pack_power');
  const [readoutText] = await getTexts('.legend .readout[data-state=fresh] .readout-value');
  expect(Number(readoutText.replace('−', '-'))).toBeCloseTo(newest.value, 0);
  expect(await checkLive(page)).toEqual([]);
});
