import { setDefinitions } from '../support/definitions';
import { expect, test } from '../support/page';

const RULE = { id: 'hot', name: 'Hot', severity: 'warning', kind: 'limit', signal: 'temp', above: 60, latching: true };

test('with recording off, a marker and an acknowledgement survive an immediate reload and reach another window', async ({
  page,
  context,
  driver,
  openDashboard,
  sendSignal,
}) => {
  await context.addInitScript(() => localStorage.setItem('pitwall.recording.v1', 'false'));
  sendSignal('temp', (seconds) => (seconds > -5 && seconds < -3 ? 70 : 30), { historyS: 10 });
  await openDashboard('plot=temp');
  await setDefinitions(page, { alarms: [RULE] });
  await expect(page.locator('.alarm-summary')).toHaveText([/Hot/]);
  const secondPage = await context.newPage();
  await secondPage.goto(page.url());
  await secondPage.getByRole('button', { name: 'Drop a marker' }).waitFor();

  await page.keyboard.press('a');
  await page.keyboard.press('m');
  const markers = await driver.getMarkers();
  await page.reload();
  await expect.poll(() => driver.countAlarmEvents('kestrel')).toBeGreaterThan(0);
  await expect(page.getByText('No alarms')).toBeVisible();
  expect(markers).toHaveLength(1);
  expect(await driver.getMarkers()).toEqual(markers);

  await secondPage.getByRole('button', { name: 'Markers and their notes' }).click();
  await secondPage.getByLabel('Note on marker 1').fill('Kerb');
  await expect.poll(() => driver.getMarkers()).toEqual([{ ...markers[0], note: 'Kerb' }]);
});
