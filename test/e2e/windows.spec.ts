import { connectAsync } from 'mqtt';
import { formatTimeUs } from '../../src/protocol/signal';
import { getRealTimeUs } from '../support/mock-mapache';
import { expect, getConnectionStatus, getStoredSamples, test } from '../support/page';
import { createPageDriver } from '../support/page-driver';

const LONG_TIMEOUT = { timeout: 60_000 };

const getOpenTransports = async (page) =>
  (await createPageDriver(page).getLiveConnections()).filter(({ isOpen }) => isOpen).map(({ transport }) => transport);

/** Opens `urls` concurrently. The 30 min time axis scrolls rarely, which saves CPU time. */
function openWindows(context, urls) {
  return Promise.all(
    urls.map(async (url) => {
      const page = await context.newPage();
      await page.goto(url.replace('?', '?window=30m&'), { waitUntil: 'commit', ...LONG_TIMEOUT });
      return page;
    }),
  );
}

test.use({ viewport: { width: 640, height: 480 } });

test('twelve windows opened at once on one relay all load, go live, and can still load lazy chunks', async ({
  context,
  startCommand,
  addCleanup,
}) => {
  test.slow();
  const relay = await startCommand(['serve', '--token', 's3cret']);
  const car = await connectAsync(relay.mqttUrl, { username: 'car', password: 's3cret' });
  const timer = setInterval(() => {
    const timestamp = getRealTimeUs();
    const row = { vehicle_id: 'kestrel', name: 'speed', value: 1, timestamp, created_at: formatTimeUs(timestamp) };
    car.publish('query/live/kestrel/speed', JSON.stringify(row));
  }, 500);
  addCleanup(() => clearInterval(timer) ?? car.endAsync(true));
  const pages = await openWindows(context, Array(12).fill(`${relay.url}/?plot=speed#token=s3cret`));
  for (const page of pages) await expect(getConnectionStatus(page)).toHaveText('Live', LONG_TIMEOUT);
  await expect
    .poll(async () => (await Promise.all(pages.map(getOpenTransports))).flat().sort().join(), LONG_TIMEOUT)
    .toMatch(/^(sse,){0,2}(ws,?){10,12}$/);
  await pages.at(-1).keyboard.press('i');
  await expect(pages.at(-1).getByRole('table', { name: 'Connection log' })).toContainText('History');
});

test('without WebSocket, a window with no free connection reports it, and connects when another window closes', async ({
  context,
  site,
  mapache,
  sendSignal,
}) => {
  mapache.acceptsSockets = false;
  const vehicles = ['a', 'b', 'c', 'd', 'e'];
  for (const vehicle of vehicles) sendSignal('speed', () => 1, { vehicle, historyS: 2, rateHz: 5 });
  const baseUrl = `${site.url}?server=${mapache.url}&plot=speed&vehicle=`;
  const [firstPage] = await openWindows(context, [baseUrl + vehicles.join()]);
  await expect.poll(() => getOpenTransports(firstPage).catch(() => []), LONG_TIMEOUT).toEqual(Array(5).fill('sse'));
  await expect(getConnectionStatus(firstPage)).toHaveText('Live');
  const [secondPage] = await openWindows(context, [`${baseUrl}a`]);
  await expect(secondPage.locator('.connection-error')).toContainText('no connection to spare');
  await expect(getConnectionStatus(firstPage)).toHaveText('Live');
  await firstPage.close();
  await expect(getConnectionStatus(secondPage)).toHaveText('Live', LONG_TIMEOUT);
});

test('one window subscribes to ten vehicles on Mapache, and later windows use the transport in their URL', async ({
  context,
  site,
  mapache,
  sendSignal,
}) => {
  const vehicles = Array.from({ length: 10 }, (_, index) => `car${index}`);
  const signals = vehicles.map((vehicle) => sendSignal('speed', () => 1, { vehicle, historyS: 20, rateHz: 5 }));
  const baseUrl = `${site.url}?server=${mapache.url}&plot=speed&vehicle=`;
  const [page] = await openWindows(context, [baseUrl + vehicles.join()]);
  await expect(getConnectionStatus(page)).toHaveText('Live', LONG_TIMEOUT);
  for (const [index, vehicle] of vehicles.entries()) {
    const expectedSamples = signals[index].sent.map(({ carUs }) => [carUs, 1]);
    await expect
      .poll(async () => (await getStoredSamples(page, vehicle)).get('speed')?.slice(0, expectedSamples.length))
      .toEqual(expectedSamples);
  }
  const explicitTransportPages = await openWindows(
    context,
    ['sse', 'sse', 'ws'].map((transport) => `${baseUrl}car0&transport=${transport}`),
  );
  for (const otherPage of explicitTransportPages)
    await expect(getConnectionStatus(otherPage)).toHaveText('Live', LONG_TIMEOUT);
  expect(await Promise.all(explicitTransportPages.map(getOpenTransports))).toEqual([['sse'], ['sse'], ['ws']]);
});
