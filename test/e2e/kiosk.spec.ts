import { INSECURE_HOST } from '../support/browser';
import { startMapache } from '../support/mock-mapache';
import { expect, expectAccessible, getConnectionStatus, test } from '../support/page';
import { findFreePort } from '../support/pitwall';

const getBanner = (page) => page.locator('.kiosk-banner');

test('a kiosk opened before its server connects automatically, and shows a large banner when data stops', async ({
  page,
  site,
  addCleanup,
}) => {
  const port = await findFreePort();
  await page.setViewportSize({ width: 3840, height: 2160 });
  await page.goto(
    `${site.url.replace('127.0.0.1', INSECURE_HOST)}?server=http://127.0.0.1:${port}&vehicle=kestrel&plot=speed&kiosk`,
  );
  await expect(getBanner(page)).toContainText('No data');
  await expect(getConnectionStatus(page)).toHaveText(/^Connecting/);
  await expect(page.getByRole('button', { name: 'Pause' })).toBeHidden();
  const clock = page.locator('.kiosk-clock');
  await expect(clock).not.toHaveText(await clock.textContent());
  expect((await clock.boundingBox()).height).toBeGreaterThan(60);
  await page.setViewportSize({ width: 1280, height: 720 });

  const mapache = await startMapache({ port });
  addCleanup(mapache.close);
  const timer = setInterval(
    () =>
      mapache.publish({
        vehicle: 'kestrel',
        name: 'speed',
        value: 88,
        carUs: mapache.nowUs(),
        createdUs: mapache.nowUs(),
      }),
    50,
  );
  addCleanup(() => clearInterval(timer));
  await expect(getConnectionStatus(page)).toHaveText(/^Live/);
  await expect(getBanner(page)).toHaveText('');
  await expectAccessible(page);

  clearInterval(timer);
  await expect(getBanner(page)).toContainText(/No data for \d+ s/);
  await expect(getConnectionStatus(page)).toHaveText(/^Car silent/);
  const { width, height } = await getBanner(page).boundingBox();
  expect(width * height).toBeGreaterThan(1280 * 720 * 0.2);
});

test('a kiosk holds a wake lock, rotates its pages, and reverts accidental input', async ({
  page,
  driver,
  openDashboard,
  sendSignal,
}) => {
  await page.addInitScript(() => {
    WakeLock.prototype.request = async () => {
      window.hasWakeLock = true;
    };
  });
  await page.clock.install();
  sendSignal('speed', () => 88);
  await openDashboard('plot=speed&kiosk&rotate=5m');
  await expect(page.locator('.legend .readout-value')).toHaveText('88');
  expect(await page.evaluate(() => window.hasWakeLock)).toBe(true);

  const dataTransfer = await page.evaluateHandle(() => {
    const data = new DataTransfer();
    data.setData('application/x-pitwall-signal', 'throttle');
    data.items.add(new File(['time,speed\n0,1\n1,2\n'], 'stray.csv'));
    return data;
  });
  for (const target of ['.panel', '.kiosk-bar']) await page.dispatchEvent(target, 'drop', { dataTransfer });
  expect(await driver.getUndoCount()).toBe(0);
  expect(await driver.isDialogOpen()).toBe(false);

  await driver.selectVehicle('kestrel');
  await getConnectionStatus(page).click();
  expect(await driver.isInspectorOpen()).toBe(true);
  await page.locator('.plot-surface').first().click();
  await page.mouse.wheel(0, -300);
  await expect(page.getByText('Paused')).toBeVisible();
  await page.clock.fastForward(21_000);
  await expect(page.getByText('Paused')).toBeHidden();
  expect(await driver.isInspectorOpen()).toBe(false);
  expect(await driver.getSelectedVehicle()).toBeUndefined();

  await driver.addPage({ id: 'second', name: 'Second page', isTiled: true, panels: [] });
  await page.clock.fastForward(280_000);
  await expect(page.locator('.kiosk-page')).toHaveText('Second page');
});

test('an error in one panel does not affect the others, and the panel recovers automatically', async ({
  page,
  driver,
  openDashboard,
  sendSignal,
}) => {
  sendSignal('speed', () => 88);
  sendSignal('throttle', () => 40);
  await openDashboard('plot=speed&plot=throttle&kiosk');
  await expect(page.locator('.legend .readout-value')).toHaveText(['88', '40']);
  await driver.injectRenderError('kestrel', 'speed', 'injected error');
  await expect(page.getByRole('alert')).toContainText('injected error');
  await expect(page.getByRole('figure', { name: 'throttle' }).locator('.readout')).toHaveAttribute(
    'data-state',
    'fresh',
  );
  await expect(page.locator('.legend .readout-value')).toHaveText(['88', '40']);
});

test('lazily loaded chunks open while the server is down', async ({ page, startCommand }) => {
  const relay = await startCommand(['serve']);
  await page.clock.install();
  await page.goto(`${relay.url}/?vehicle=kestrel&plot=speed`);
  const files = Object.values(await (await fetch(`${relay.url}/chunks.json`)).json()).map(({ file }) => file);
  await expect(getConnectionStatus(page)).toBeVisible();
  const fetchedFiles = new Set();
  page.on('requestfinished', (request) => fetchedFiles.add(new URL(request.url()).pathname.slice(1)));
  await page.clock.fastForward(16_000);
  await expect.poll(() => files.filter((file) => file.endsWith('.js') && !fetchedFiles.has(file))).toEqual([]);
  await relay.stop();
  await page.getByRole('button', { name: 'Connection' }).click();
  await expect(page.getByRole('dialog', { name: 'Connection' })).toBeVisible();
});

test('the inspector and the alarms load once the server is back, with no reload', async ({
  page,
  driver,
  openDashboard,
  sendSignal,
}) => {
  sendSignal('speed', () => 88, { historyS: 2 });
  await page.clock.install();
  await openDashboard('plot=speed');
  await expect(page.locator('.legend .readout-value')).toHaveText('88');
  await page.route('**/assets/*', (route) => route.abort());
  await page.keyboard.press('i');
  await driver.updateLayout({
    alarms: [{ id: 'fast', name: 'Too fast', severity: 'warning', kind: 'limit', signal: 'speed', above: 80 }],
  });
  await expect(page.getByText('The inspector failed')).toBeVisible();
  await expect(page.getByText('alarms and laps are not running')).toBeVisible();

  await page.unroute('**/assets/*');
  await page.clock.fastForward(5_000);
  await expect(page.getByRole('table', { name: 'Connection log' })).toBeVisible();
  await expect(page.getByRole('region', { name: 'Reconnect inspector' })).toHaveCSS('contain', 'strict');
  await expect(page.locator('.alarm-summary')).toContainText('Too fast');
  await expect(page.getByText('alarms and laps are not running')).toBeHidden();
});
