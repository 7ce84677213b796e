import { readFile } from 'node:fs/promises';
import { expect, expectAccessible, getConnectionStatus, test } from '../support/page';
import { countPageDeliveryErrors, recordDeliveries } from '../support/page-reconnect';

const getInspector = (page) => page.getByRole('region', { name: 'Reconnect inspector' });
const getButton = (page, name) => getInspector(page).getByRole('button', { name, exact: true });
const getCoverageDuration = (page, stateLabel) =>
  getInspector(page).getByRole('listitem').filter({ hasText: stateLabel }).locator('strong');

test('a dropped connection leaves a gap that is backfilled, and the connection log records the request', async ({
  page,
  driver,
  openDashboard,
  sendSignal,
}) => {
  const speed = sendSignal('speed', Math.sin, { historyS: 65, getClockErrorS: () => -3600 });
  await recordDeliveries(page);
  await openDashboard('plot=speed&window=30s#token=s3cret');
  await expect(getConnectionStatus(page)).toHaveText('Live');
  await getConnectionStatus(page).click();
  await expect(getInspector(page).getByText('60 min behind')).toBeVisible();
  await expect(page.getByRole('img', { name: 'Chart of speed' })).toBeInViewport({ ratio: 1 });

  await getInspector(page).getByLabel('Length of the fault').selectOption({ label: 'For 45 s' });
  await getButton(page, 'Drop connection').click();
  await expect(getButton(page, 'Drop connection')).toHaveText(/\d+ s left/);
  await expect(getCoverageDuration(page, 'Pending')).toHaveText(/\d s$/);
  await expect(
    getInspector(page).getByRole('row', { name: /Reconnect ×\d.*dropped by a simulated fault/ }),
  ).toBeVisible();
  await getButton(page, 'Drop connection').click();
  await expect(getCoverageDuration(page, 'Pending')).toHaveText('none');
  await expect(getCoverageDuration(page, 'Lost')).toHaveText('none');
  await expect.poll(() => countPageDeliveryErrors(page, speed.sent.slice(-200, -5))).toEqual({ lost: 0, repeated: 0 });

  await getInspector(page)
    .getByRole('button', { name: /^Show Gap/ })
    .last()
    .press('Enter');
  await expect(getInspector(page).getByText('Cursor sent')).toBeVisible();
  await expectAccessible(page);
  const [download] = await Promise.all([page.waitForEvent('download'), getButton(page, 'Save as JSON').click()]);
  const text = await readFile(await download.path(), 'utf8');
  const { version, entries, rates, clocks } = JSON.parse(text);
  const gap = entries.find(({ cause }) => cause === 'gap');
  const paused = await driver.getPausedSpan();
  expect(paused.fromUs).toBeLessThan(gap.asked.fromUs);
  expect(paused.toUs).toBeGreaterThan(gap.asked.toUs);
  expect(paused.toUs - paused.fromUs).toBeLessThan(2 * (gap.asked.toUs - gap.asked.fromUs) + 2e6);
  expect([version, clocks[0].vehicle, gap.duplicates > 0]).toEqual([1, 'kestrel', true]);
  expect(Math.max(...rates.samplesPerSecond.map(([, rate]) => rate))).toBeGreaterThan(10);
  expect(text).not.toContain('s3cret');
});

test('with replay off a gap is lost, and the toolbar reports it while the inspector is closed', async ({
  page,
  openDashboard,
  sendSignal,
}) => {
  sendSignal('speed', Math.sin, { historyS: 65 });
  await openDashboard('plot=speed&window=30s');
  await expect(getConnectionStatus(page)).toHaveText('Live');
  await page.keyboard.press('i');
  await getInspector(page).getByLabel('Replay').uncheck();
  await getButton(page, 'Drop connection').click();
  await expect(getCoverageDuration(page, 'Lost')).toHaveText(/\d m?s$/);
  await page.keyboard.press('i');
  await expect(getInspector(page)).toBeHidden();
  await page.getByRole('button', { name: /^Dropped \d+ s/ }).click();
  await expect(getConnectionStatus(page)).toHaveText(/^Live .* of data lost$/);
  await page.getByRole('button', { name: 'Replay off' }).click();
  await page.getByRole('button', { name: 'Reconnect inspector' }).click();
  await expect(getInspector(page).getByLabel('Replay')).toBeChecked();
});

test('freezing the connection and limiting its bandwidth delay samples and lose none', async ({
  page,
  openDashboard,
  sendSignal,
}) => {
  const speed = sendSignal('speed', Math.sin, { historyS: 2, rateHz: 100 });
  await recordDeliveries(page);
  await openDashboard('plot=speed');
  await page.keyboard.press('i');
  for (const fault of ['Freeze connection', 'Limit bandwidth']) {
    await expect(getConnectionStatus(page)).toHaveText(/^(Live|Lagging)/);
    await getButton(page, fault).click();
    await expect(page.locator('.panel .readout')).toHaveAttribute('data-state', 'stale');
    await getButton(page, fault).click();
    const expectedSamples = speed.sent.slice();
    await expect.poll(() => countPageDeliveryErrors(page, expectedSamples)).toEqual({ lost: 0, repeated: 0 });
  }
});
