import { setTimeout as sleep } from 'node:timers/promises';
import { startCar } from '../support/car';
import { startFaultProxy } from '../support/fault-proxy';
import { formatSseSignal } from '../support/mapache-model';
import { getRealTimeUs, startMapache } from '../support/mock-mapache';
import { test as base, expect, getConnectionStatus, getStoredSamples } from '../support/page';
import { countPageDeliveryErrors, recordDeliveries, runPageReconnect } from '../support/page-reconnect';
import { findFreePort } from '../support/pitwall';

const CORS_HEADERS = { 'Access-Control-Allow-Origin': '*' };
const getWaveValue = (seconds) => Math.round(100 * Math.sin(seconds)) + 0.5;
const getReadout = (page) => page.locator('.panel .readout').first();
const getCoverageSpans = async (driver, state) =>
  (await driver.getCoverage())[0].spans.filter((span) => span.state === state);
const expectExactlyOnce = (page, published) =>
  expect.poll(() => countPageDeliveryErrors(page, published)).toEqual({ lost: 0, repeated: 0 });

const test = base.extend({
  /** `openAllSignals(server)` opens the page on all of `kestrel`'s signals, and records deliveries. */
  openAllSignals: ({ page, site }, use) =>
    use(async (server) => {
      await recordDeliveries(page);
      await page.goto(`${site.url}?server=${server}&vehicle=kestrel&plot=*`);
    }),
  faultProxy: async ({ mapache, addCleanup }, use) => {
    const faultProxy = await startFaultProxy(mapache);
    addCleanup(faultProxy.close);
    await use(faultProxy);
  },
  speed: ({ sendSignal }, use) => use(sendSignal('speed', getWaveValue, { historyS: 5 })),
});

test('an unresponsive socket makes values stale and is replaced, and is distinguished from a silent car', async ({
  page,
  openAllSignals,
  faultProxy,
  speed,
}) => {
  await openAllSignals(faultProxy.url);
  await expect(getConnectionStatus(page)).toHaveText('Live');
  await faultProxy.silence();
  await expect(getReadout(page)).toHaveAttribute('data-state', 'stale');
  await expect(getConnectionStatus(page)).toHaveText(/^Reconnecting/);
  faultProxy.heal();
  await expect(getReadout(page)).toHaveAttribute('data-state', 'fresh');
  speed.stop();
  await expect(getConnectionStatus(page)).toHaveText(/^Car silent/);
  await expectExactlyOnce(page, speed.sent);
});

test('a legend wrapped by sample ages keeps its height for a while, so the chart does not resize on reconnect', async ({
  page,
  openAllSignals,
  faultProxy,
  sendSignal,
}) => {
  for (const letter of 'abcdef') sendSignal(`temp_${letter}`, () => 50.5, { historyS: 5 });
  await page.setViewportSize({ width: 800, height: 600 });
  await openAllSignals(faultProxy.url);
  const expectAllReadouts = (state) => expect(page.locator(`.readout[data-state="${state}"]`)).toHaveCount(6);
  const getPlotHeightPx = async () => (await page.locator('.plot').boundingBox()).height;
  await expectAllReadouts('fresh');
  void faultProxy.cut();
  await expectAllReadouts('stale');
  const wrappedPx = await getPlotHeightPx();
  faultProxy.heal();
  await expectAllReadouts('fresh');
  expect(await getPlotHeightPx()).toBe(wrappedPx);
  const age = page.locator('.readout-age').first();
  await expect(age).toHaveText('');
  expect(await age.evaluate((element) => getComputedStyle(element, '::before').visibility)).toBe('hidden');
  await expect.poll(getPlotHeightPx, { timeout: 30_000 }).toBeGreaterThan(wrappedPx);
});

test('after a 502 and a 503, live values resume before the gap is backfilled', async ({
  page,
  openAllSignals,
  mapache,
  speed,
}) => {
  await openAllSignals(mapache.url);
  await expect(getConnectionStatus(page)).toHaveText('Live');
  const statuses = [502, 503];
  let rejectsBackfills = true;
  mapache.intercept = ({ url, headers }, response) => {
    if (!url.startsWith('/live/sse')) return false;
    const status = headers['last-event-id'] ? rejectsBackfills && 500 : statuses.shift();
    return status && response.writeHead(status, CORS_HEADERS).end();
  };
  mapache.disconnect();
  await expect(getConnectionStatus(page)).toHaveText(/^Reconnecting.*503/);
  await expect(getConnectionStatus(page)).toHaveText(/^Catching up/);
  await expect(getReadout(page)).toHaveAttribute('data-state', 'fresh');
  expect((await countPageDeliveryErrors(page, speed.sent.slice(0, -5))).lost).toBeGreaterThan(10);
  rejectsBackfills = false;
  await expectExactlyOnce(page, speed.sent.slice());
});

test('a page opened before its server, which restarts five times, ends with one stream and each sample exactly once', async ({
  page,
  driver,
  openAllSignals,
  addCleanup,
}) => {
  const port = await findFreePort();
  await openAllSignals(`http://127.0.0.1:${port}`);
  await expect(getConnectionStatus(page)).toHaveText(`Connecting Nothing answers at 127.0.0.1:${port}. Trying again.`);
  const mapache = await startMapache({ port });
  const car = startCar(mapache, { samplesPerSecond: 100, frameKinds: 1 });
  addCleanup(() => car.stop() ?? mapache.close());
  const hasOpenConnection = async () => (await driver.getLiveConnections()).some(({ isOpen }) => isOpen);
  let restartedUs = 0;
  for (let restart = 0; restart < 5; restart++) {
    await expect
      .poll(async () => mapache.model.subscribers.size > 0 && hasOpenConnection(), { intervals: [100] })
      .toBe(true);
    mapache.restart();
    restartedUs = mapache.nowUs();
    await sleep(50);
  }
  await expect(getConnectionStatus(page)).toHaveText(/^Live( .* of data lost.*)?$/, { timeout: 30_000 });
  await expectExactlyOnce(
    page,
    car.published.filter(({ createdUs }) => createdUs > restartedUs),
  );
  await expect.poll(() => mapache.model.subscribers.size).toBe(1);
});

test('behind a proxy that flushes the stream every 5 s, the lag is shown and the state is never Live', async ({
  page,
  openAllSignals,
  faultProxy,
  speed,
}) => {
  await openAllSignals(faultProxy.url);
  await expect(getConnectionStatus(page)).toHaveText('Live');
  faultProxy.buffer(5000);
  // The initial backfill may still be running, so the state may become Live before the proxy has any effect.
  await expect(getConnectionStatus(page)).toHaveText(/^(Lagging|Reconnecting)/);
  await getConnectionStatus(page).evaluate((element) => {
    window.statusTexts = [];
    const options = { subtree: true, childList: true, characterData: true };
    new MutationObserver(() => window.statusTexts.push(element.textContent)).observe(element, options);
  });
  await expect
    .poll(() => page.evaluate(() => window.statusTexts.join()))
    .toMatch(/Lagging Samples arrive up to [\d.]+ s late/);
  // The newest samples arrive at the proxy's next flush, so this spans one full buffering interval.
  await expectExactlyOnce(page, speed.sent.slice());
  expect((await page.evaluate(() => window.statusTexts)).filter((text) => text.startsWith('Live'))).toEqual([]);
});

test('a stream split at every byte, with CRLF, a ° and a malformed event, yields its samples and counts one error', async ({
  page,
  openAllSignals,
  mapache,
}) => {
  const samples = [1.5, 2.5].map((value, index) => {
    const createdUs = getRealTimeUs() + index * 1000;
    return { vehicle: 'kestrel', name: 'oil_°C', carUs: createdUs, createdUs, value };
  });
  const body = `event: backfill\ndata: []\n\n${samples.map(formatSseSignal).join('event: signal\ndata: {"name":\n\n')}`;
  let streamCount = 0;
  async function writeByteByByte(response) {
    response.writeHead(200, { ...CORS_HEADERS, 'Content-Type': 'text/event-stream' });
    for (const byte of Buffer.from(body.replaceAll('\n', '\r\n'))) await sleep(response.write(Buffer.of(byte)) && 1);
    for (const sample of samples) mapache.publish(sample);
  }
  mapache.intercept = ({ url, headers }, response) =>
    url.includes('backfill=0') && !headers['last-event-id'] && ++streamCount && writeByteByByte(response);
  await openAllSignals(mapache.url);
  await expect
    .poll(async () => [...(await getStoredSamples(page, 'kestrel'))])
    .toEqual([['oil_°C', samples.map(({ carUs, value }) => [carUs, value])]]);
  await page.keyboard.press('i');
  await expect(page.getByText('Malformed events').locator('+ dd')).toHaveText('1');
  expect(streamCount).toBe(1);
});

test('a login page returned instead of the stream is reported, and the page retries', async ({
  page,
  openAllSignals,
  mapache,
  speed,
}) => {
  mapache.intercept = (_request, response) =>
    response.writeHead(200, { ...CORS_HEADERS, 'Content-Type': 'text/html' }).end('<h1>Sign in');
  await openAllSignals(mapache.url);
  await expect(page.locator('.connection-error')).toContainText('an HTML page, perhaps a login page');
  mapache.intercept = undefined;
  await expectExactlyOnce(page, speed.sent.slice());
  await expect(page.locator('.connection-error')).toBeHidden();
});

test("in an outage twice as long as the server's window, half is backfilled and half is marked lost", async ({
  page,
  driver,
  openAllSignals,
  mapache,
  faultProxy,
  speed,
}) => {
  mapache.model.windowSec = 3;
  await openAllSignals(faultProxy.url);
  await expect(getConnectionStatus(page)).toHaveText('Live');
  const outageStartUs = mapache.nowUs();
  await faultProxy.cut(6000);
  await expect(getConnectionStatus(page)).toHaveText(/^Live [\d.]+ s of data lost$/);
  const expectedSamples = speed.sent.filter(({ createdUs }) => createdUs > outageStartUs);
  await expect.poll(() => getCoverageSpans(driver, 'pending')).toEqual([]);
  const [lost, backfilled] = [
    (await getCoverageSpans(driver, 'lost')).at(-1),
    (await getCoverageSpans(driver, 'backfilled')).at(-1),
  ];
  expect(lost.fromUs).toBeLessThan(outageStartUs + 100_000);
  expect(lost.toUs).toBeGreaterThan(outageStartUs + 2.9e6);
  expect(backfilled.fromUs).toBe(lost.toUs);
  expect(backfilled.toUs - backfilled.fromUs).toBeGreaterThan(1e6);
  await expectExactlyOnce(
    page,
    expectedSamples.filter(({ createdUs }) => createdUs >= lost.toUs),
  );
});

test('a pattern added after 45 s is backfilled without affecting the other traces', async ({
  page,
  driver,
  site,
  mapache,
  sendSignal,
  speed,
}) => {
  const rpm = sendSignal('rpm', getWaveValue, { historyS: 45 });
  await recordDeliveries(page);
  await page.goto(`${site.url}?server=${mapache.url}&vehicle=kestrel&plot=speed`);
  await expectExactlyOnce(page, speed.sent.slice());
  expect([...(await getStoredSamples(page, 'kestrel')).keys()]).toEqual(['speed']);
  await driver.addChart(['rp*']);
  await expectExactlyOnce(page, [...speed.sent, ...rpm.sent]);
});

test('through an outage and a burst, the page loses and repeats no sample, while EventSource loses some', async ({
  context,
  site,
}) => {
  const { page, plain } = await runPageReconnect(context, site.url, {
    samplesPerSecond: 2000,
    async injectFault({ car, forEachProxy }) {
      car.publishBurst(1000);
      await sleep(500);
      await forEachProxy((proxy) => proxy.cut(1000));
    },
  });
  expect(page).toEqual({ lost: 0, repeated: 0 });
  expect(plain.caughtUp).toBe(true);
  expect(plain.lost).toBeGreaterThan(0);
});
