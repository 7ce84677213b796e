import { INSECURE_HOST } from '../support/browser';
import { startDevToolsBrowser } from '../support/devtools';
import { downloadFile, getRecordedKeys, openLog } from '../support/files';
import { expect, expectAccessible, getConnectionStatus, getStoredSamples, test } from '../support/page';
import { createPageDriver } from '../support/page-driver';

const toSamplePairs = (sent) => sent.map(({ carUs, value }) => [carUs, value]);
const toSampleKeys = (sent) => sent.map(({ name, carUs }) => `${name} ${carUs}`);
const getCoverageSpans = async (page) => (await createPageDriver(page).getCoverage())[0]?.spans;
const expectRecorded = (page, sample) => expect.poll(() => getRecordedKeys(page)).toContain(toSampleKeys([sample])[0]);
const openRecordingList = (page) => page.getByRole('button', { name: 'Runs and logs' }).click();

test('a reload restores markers, and history that the server no longer has', async ({
  page,
  driver,
  openDashboard,
  sendSignal,
  mapache,
}) => {
  const speed = sendSignal('speed', (seconds) => seconds, { historyS: 40 });
  await openDashboard('plot=speed');
  await expectRecorded(page, speed.sent[0]);
  await page.keyboard.press('m');
  const markers = await driver.getMarkers();
  // Samples received since the last flush are saved only on unload.
  const lastSample = speed.sent.at(-1);
  await expect
    .poll(async () => (await getStoredSamples(page, 'kestrel')).get('speed').at(-1)[0])
    .toBeGreaterThan(lastSample.carUs);
  // A browser may abort a write during a real unload, so dispatch `pagehide` and wait for the write.
  await page.evaluate(async () => {
    window.dispatchEvent(new Event('pagehide'));
    const awaitRequest = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await awaitRequest(indexedDB.open('pitwall-recordings'));
    await awaitRequest(database.transaction('parcels').objectStore('parcels').count());
  });
  await page.goto('about:blank');
  await mapache.restart();
  await openDashboard('plot=speed');

  const expectedSamples = toSamplePairs(speed.sent.filter(({ carUs }) => carUs <= lastSample.carUs));
  await expect
    .poll(async () => (await getStoredSamples(page, 'kestrel')).get('speed')?.slice(0, expectedSamples.length))
    .toEqual(expectedSamples);
  await expect.poll(() => driver.getMarkers()).toEqual(markers);
  expect(markers).toHaveLength(1);
});

test('after a crash no sample is lost or duplicated, and the downtime is backfilled', async ({
  context,
  site,
  mapache,
  sendSignal,
}) => {
  const speed = sendSignal('speed', (seconds) => seconds + 1, {
    historyS: 0,
    getClockErrorS: (seconds) => (seconds < 5 ? 0 : -3600),
  });
  const url = `${site.url.replace('127.0.0.1', INSECURE_HOST)}?server=${mapache.url}&vehicle=kestrel&plot=speed`;
  const firstPage = await context.newPage();
  await firstPage.goto(url);
  await expect.poll(() => speed.sent.length).toBeGreaterThan(8 * 20);
  await expect.poll(async () => (await getRecordedKeys(firstPage)).length).toBeGreaterThan(8 * 20);
  await Promise.all([firstPage.waitForEvent('crash'), firstPage.goto('chrome://crash').catch(() => undefined)]);
  const countAtCrash = speed.sent.length;
  // Wait longer than the second page's window, so that its initial backfill cannot fill the gap.
  await expect.poll(() => speed.sent.length).toBeGreaterThan(countAtCrash + 6 * 20);

  const page = await context.newPage();
  await page.goto(`${url}&window=5s`);
  await expect(getConnectionStatus(page)).toHaveText(/^Live/);
  speed.stop();
  await expect
    .poll(async () => (await getStoredSamples(page, 'kestrel')).get('speed'))
    .toEqual(toSamplePairs(speed.sent));
  await expect.poll(async () => (await getRecordedKeys(page)).length).toBe(speed.sent.length);
  const states = (await getCoverageSpans(page)).map(({ state }) => state);
  expect(states).toContain('backfilled');
  expect(states).not.toContain('lost');
});

test('two windows record each sample once, and one continues when the other closes', async ({
  page,
  context,
  openDashboard,
  sendSignal,
}) => {
  const signals = ['shared', 'left', 'right'].map((name) => sendSignal(name, (seconds) => seconds, { historyS: 10 }));
  const [shared, left, right] = signals;
  await openDashboard('plot=shared,left');
  const otherPage = await context.newPage();
  await otherPage.goto(page.url().replace('left', 'right'));
  left.stop();
  await expectRecorded(otherPage, left.sent.at(-1));
  await expectRecorded(otherPage, right.sent.at(-1));
  await page.close();
  const countAtClose = shared.sent.length;
  await expect.poll(() => shared.sent.length).toBeGreaterThan(countAtClose + 20);
  for (const signal of signals) signal.stop();
  const expectedKeys = toSampleKeys(signals.flatMap(({ sent }) => sent)).sort();
  await expect.poll(async () => (await getRecordedKeys(otherPage)).sort()).toEqual(expectedKeys);
});

test('a hidden page continues recording', async ({ site, mapache, sendSignal, addCleanup }) => {
  const speed = sendSignal('speed', (seconds) => seconds, { historyS: 1 });
  const browser = await startDevToolsBrowser();
  addCleanup(browser.close);
  const tab = await browser.openTab();
  await tab.send('Page.navigate', { url: `${site.url}?server=${mapache.url}&vehicle=kestrel&plot=speed` });
  await expect.poll(() => createPageDriver(tab).getLiveTimeUs()).toBeGreaterThan(0);
  await browser.openTab();
  await expect.poll(() => tab.evaluate('document.visibilityState')).toBe('hidden');
  const countWhenHidden = speed.sent.length;
  await expect.poll(() => speed.sent.length).toBeGreaterThan(countWhenHidden + 40);
  speed.stop();
  await expect.poll(async () => (await getRecordedKeys(tab)).sort()).toEqual(toSampleKeys(speed.sent));
});

test('blocked storage is reported, and the live view continues', async ({ page, openDashboard, sendSignal }) => {
  await page.addInitScript(() => {
    IDBFactory.prototype.open = () => {
      throw new DOMException('access is denied', 'SecurityError');
    };
  });
  sendSignal('speed', () => 7);
  await openDashboard('plot=speed');
  await expect(page.getByText(/Nothing is being recorded, as the browser blocks its storage/)).toBeVisible();
  await expect(getConnectionStatus(page)).toHaveText(/^Live/);
  await expect(page.getByRole('list', { name: 'Legend' })).toContainText('7');
});

test('full storage is reported, and buffered samples are written once space is available', async ({
  page,
  context,
  site,
  openDashboard,
  sendSignal,
}) => {
  const session = await context.newCDPSession(page);
  const { origin } = new URL(site.url);
  await session.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 5_000 });
  const speed = sendSignal('speed', (seconds) => Math.sin(seconds), { rateHz: 100 });
  await openDashboard('plot=speed');
  const notice = page.getByText(/Nothing is being recorded, as the browser's storage is full/);
  await expect(notice).toBeVisible();
  await expect(getConnectionStatus(page)).toHaveText(/^Live/);
  await session.send('Storage.overrideQuotaForOrigin', { origin });
  await expect(notice).toBeHidden();
  await expectRecorded(page, speed.sent[2000]);
});

test('a recording is named, kept, saved, opened with its gap, and deleted', async ({
  page,
  driver,
  openDashboard,
  sendSignal,
}) => {
  const speed = sendSignal('speed', (seconds) => (seconds > -20 && seconds < -10 ? undefined : seconds), {
    historyS: 30,
  });
  await openDashboard('plot=speed');
  await expectRecorded(page, speed.sent[0]);
  await page.keyboard.press('m');
  const markers = await driver.getMarkers();
  const liveUs = await driver.getLiveTimeUs();
  // Coverage is recorded only once it is a few seconds old.
  await page.waitForFunction((timeUs) => pageDriver.getLiveTimeUs() > timeUs + 4e6, liveUs);
  speed.stop();
  await expect.poll(async () => (await getStoredSamples(page, 'kestrel')).get('speed').length).toBe(speed.sent.length);
  await openRecordingList(page);
  await page.getByRole('textbox', { name: 'Name' }).fill('Stint 1');
  await page.getByRole('checkbox', { name: 'Keep' }).check();
  await expectAccessible(page);
  const file = await downloadFile(page.getByRole('button', { name: 'Save to a file' }));

  const expectCompleteRecording = async () => {
    expect((await getStoredSamples(page, 'kestrel')).get('speed')).toEqual(toSamplePairs(speed.sent));
    expect(await driver.getMarkers()).toEqual(markers);
    const gap = (await getCoverageSpans(page)).find(
      ({ fromUs, toUs }) => fromUs < speed.startUs - 15e6 && toUs > speed.startUs - 15e6,
    );
    expect(gap.state).toBe('silent');
  };
  await page.getByRole('button', { name: 'Open', exact: true }).click();
  await expect(page.getByRole('region', { name: 'Log', exact: true })).toContainText('Stint 1');
  await expectCompleteRecording();
  await openLog(page, 'stint.pitwall', file);
  await expectCompleteRecording();

  await openRecordingList(page);
  await expect(page.getByRole('checkbox', { name: 'Keep' })).toBeChecked();
  await page.getByRole('button', { name: 'Delete', exact: true }).click();
  await page.getByRole('button', { name: 'Delete permanently' }).click();
  await expect(page.getByRole('dialog').getByRole('listitem')).toHaveText([/^stint\.pitwall.*Log file/]);
  expect(await getRecordedKeys(page)).toEqual([]);
});
