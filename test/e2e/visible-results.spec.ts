import { runCommand, setDefinitions } from '../support/definitions';
import { expect, expectAccessible, test } from '../support/page';

test('a new chart scrolls into view, keys work after a list, and a jump shades its alarm', async ({
  page,
  driver,
  openDashboard,
  sendSignal,
}) => {
  sendSignal('speed', () => 30);
  sendSignal('oil_temp', (seconds) => (seconds >= -20 && seconds < -10 ? 130 : 90));
  const listRelease = Promise.withResolvers();
  await page.route('**/signal-browser-*.js', (route) => listRelease.promise.then(() => route.continue()));
  await openDashboard('plot=speed');
  await page.evaluate(() =>
    pitwall.workspace.edit((layout) => ({
      ...layout,
      pages: layout.pages.map((other) => ({ ...other, isTiled: false })),
    })),
  );
  // Typing that precedes the list's code is not lost, and runs no shortcut: M would add a marker.
  await page.keyboard.type('/oil_tem');
  listRelease.resolve();
  await expect(page.getByRole('searchbox')).toBeFocused();
  await page.keyboard.type('p');
  await expect(page.getByRole('searchbox')).toHaveValue('oil_temp');
  expect(await driver.getMarkers()).toEqual([]);
  await page.getByRole('button', { name: /^oil_temp/ }).click();
  const chart = page.getByRole('figure', { name: 'oil_temp' });
  await expect(chart).toBeInViewport({ ratio: 0.95 });

  await page.getByRole('combobox', { name: /window/i }).click();
  await page.keyboard.press('Escape');
  await page.keyboard.press('Control+z');
  await expect(chart).toBeHidden();

  const rule = { id: 'hot', name: 'Hot oil', severity: 'warning', kind: 'limit', signal: 'oil_temp', above: 120 };
  await setDefinitions(page, { alarms: [rule] });
  await runCommand(page, 'Alarm log');
  await page
    .getByRole('dialog')
    .getByRole('button', { name: /Hot oil/ })
    .click();
  const band = page.getByRole('figure', { name: 'Hot oil' }).locator('[data-kind=event]');
  await expect(band).toHaveText('Hot oil');
  const { fromUs, toUs } = await driver.getViewSpan();
  const getWidth = async (locator) => (await locator.boundingBox()).width;
  await expect
    .poll(async () => (await getWidth(band)) / (await getWidth(page.locator('.plot-surface'))))
    .toBeCloseTo(10e6 / (toUs - fromUs), 1);

  await runCommand(page, 'Alarm rules');
  await page.getByLabel('Above', { exact: true }).pressSequentially('6,000');
  await page.getByRole('button', { name: 'Close', exact: true }).click();
  await expect(page.getByRole('alertdialog')).toContainText('Enter 6000 or 6.');
  await expectAccessible(page);
  await page.keyboard.press('Escape');
  await expect(page.getByLabel('Above', { exact: true })).toBeFocused();
});
