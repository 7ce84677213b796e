import { setTimeout as sleep } from 'node:timers/promises';
import { countDeliveryErrors, startCar } from './car';
import { startFaultProxy } from './fault-proxy';
import { getSampleKey } from './mapache-model';
import { getRealTimeUs, startMapache } from './mock-mapache';
import { getConnectionStatus, getStoredSamples } from './page';
import { createPageDriver, PAGE_DRIVER_SCRIPT } from './page-driver';

/** A sample newer than this counts as fresh. The car's samples are 20 to 70 ms old when they are published. */
const MAX_FRESH_AGE_US = 500_000;

/** Records the worker's deliveries, since the store discards duplicates. Call it before opening the page. */
export function recordDeliveries(page) {
  return page.addInitScript(`${PAGE_DRIVER_SCRIPT}.recordDeliveries()`);
}

/** Counts the `published` samples that the store lacks (`lost`) and the duplicates delivered to it (`repeated`). */
export async function countPageDeliveryErrors(page, published, sinceUs = 0) {
  const { vehicle } = published[0];
  const stored = await getStoredSamples(page, vehicle);
  const keys = [...stored].flatMap(([name, pairs]) => pairs.map(([carUs]) => getSampleKey(vehicle, name, carUs)));
  const repeated = await createPageDriver(page).getDuplicateCount();
  return { lost: countDeliveryErrors(published, keys, sinceUs).lost, repeated };
}

async function openEventSource(page, siteUrl, server) {
  await page.goto(`${siteUrl}icon.svg`);
  await page.evaluate((url) => {
    window.rows = [];
    const source = new EventSource(url);
    for (const event of ['backfill', 'signal']) {
      source.addEventListener(event, ({ data }) => {
        for (const row of [JSON.parse(data)].flat()) window.rows.push(`${row.vehicle_id} ${row.name} ${row.timestamp}`);
      });
    }
  }, `${server}/live/sse?vehicle_id=kestrel&signals=*&backfill=0`);
  await page.waitForFunction(() => window.rows.length > 0, undefined, { polling: 100 });
}

/** Measures the time to the first fresh sample, from `faultEndUs` and from the reconnect if there was one. */
async function measureRecoveryTimes(page, faultStartUs, faultEndUs) {
  const driver = createPageDriver(page);
  const freshUs = await driver.findFreshDeliveryUs(faultEndUs, MAX_FRESH_AGE_US);
  const connection = (await driver.getLiveConnections()).findLast(
    ({ startUs }) => startUs > faultStartUs && startUs < freshUs,
  );
  return { afterReturnUs: freshUs - faultEndUs, afterReconnectUs: connection && freshUs - connection.startUs };
}

/**
 * Runs the built page and the browser's `EventSource` side by side against the mock server, each through its own fault
 * proxy. `injectFault` receives the car and a function that applies an action to both proxies.
 */
export async function runPageReconnect(context, siteUrl, { samplesPerSecond, injectFault, timeoutSec = 60 }) {
  const mapache = await startMapache();
  const car = startCar(mapache, { samplesPerSecond });
  const proxies = await Promise.all([0, 1].map(() => startFaultProxy(mapache)));
  const [page, eventSourcePage] = [await context.newPage(), await context.newPage()];
  try {
    await recordDeliveries(page);
    await page.goto(`${siteUrl}?server=${proxies[0].url}&vehicle=kestrel&signals=*&plot=frame0_*&plot=frame1_*`);
    await getConnectionStatus(page)
      .filter({ hasText: /^Live/ })
      .waitFor({ timeout: timeoutSec * 1000 });
    await openEventSource(eventSourcePage, siteUrl, proxies[1].url);
    const sinceUs = mapache.nowUs();
    await sleep(500);
    await injectFault({ car, forEachProxy: (action) => Promise.all(proxies.map(action)) });
    const faultEndUs = getRealTimeUs();
    await sleep(500);
    const expectedSamples = car.published.filter(({ createdUs }) => createdUs >= sinceUs);
    const lastKey = getSampleKey('kestrel', expectedSamples.at(-1).name, expectedSamples.at(-1).carUs);
    const deadlineMs = performance.now() + timeoutSec * 1000;
    // Counting blocks the server, which runs in this process, so count only once the page shows Live.
    do await sleep(1000);
    while (
      performance.now() < deadlineMs &&
      !(
        (await getConnectionStatus(page).textContent()).startsWith('Live') &&
        (await countPageDeliveryErrors(page, expectedSamples)).lost === 0
      )
    );
    // EventSource retries after 3 s, so wait for it. On a slow connection it may never catch up.
    const hasPassedKey = (key) => window.rows.at(-1).split(' ')[2] > key.split(' ')[2];
    const timeout = 15_000;
    const hasEventSourceCaughtUp = await eventSourcePage
      .waitForFunction(hasPassedKey, lastKey, { polling: 100, timeout })
      .then(Boolean, () => false);
    const eventSourceKeys = (await eventSourcePage.evaluate(() => window.rows.join())).split(',');
    return {
      publishedCount: expectedSamples.length,
      page: await countPageDeliveryErrors(page, expectedSamples),
      plain: { ...countDeliveryErrors(expectedSamples, eventSourceKeys), caughtUp: hasEventSourceCaughtUp },
      ...(await measureRecoveryTimes(page, sinceUs, faultEndUs)),
    };
  } finally {
    car.stop();
    await Promise.all([page, eventSourcePage, ...proxies, mapache].map((resource) => resource.close()));
  }
}
