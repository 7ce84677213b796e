import { INSECURE_HOST } from '../support/browser';
import { expect, expectAccessible, test } from '../support/page';

test('an engineer pauses on a fault from three minutes ago, measures it and marks it', async ({
  page,
  driver,
  site,
  mapache,
  sendSignal,
}) => {
  mapache.model.windowSec = 300;
  const isFault = (seconds) => seconds >= -180 && seconds < -179;
  const isDropout = (seconds) => seconds >= -170 && seconds < -165;
  const { startUs } = sendSignal('power', (seconds) => (isDropout(seconds) ? undefined : isFault(seconds) ? 90 : 40), {
    rateHz: 10,
    historyS: 240,
  });
  await page.goto(`${site.url.replace('127.0.0.1', INSECURE_HOST)}?server=${mapache.url}&vehicle=kestrel&plot=power`);
  expect(await page.evaluate(() => isSecureContext)).toBe(false);
  await expect(page.locator('.legend .readout')).toHaveText('40');

  for (let pressCount = 0; pressCount < 10; pressCount++) await page.keyboard.press('Shift+ArrowLeft');
  const surface = page.locator('.plot-surface');
  const clickAtTime = async (seconds) => {
    const { fromUs, toUs } = await driver.getViewSpan();
    const { width } = await surface.boundingBox();
    await surface.click({ position: { x: ((startUs + seconds * 1e6 - fromUs) / (toUs - fromUs)) * width, y: 40 } });
  };
  await clickAtTime(-181.05);
  await expect(page.locator('.legend .readout')).toHaveText('40');
  await page.keyboard.press('ArrowRight');
  await page.keyboard.press('r');
  const measurements = page.getByRole('region', { name: 'Between the cursors' });
  await expect(measurements).toBeVisible();
  for (let sample = 0; sample < 19; sample++) await page.keyboard.press('ArrowRight');

  await expect(measurements).toContainText('Δt 1.900 s');
  await expect(measurements.getByRole('cell')).toHaveText([
    '40',
    '90',
    '+50',
    '40',
    '90',
    '65.0',
    '25.0',
    '20',
    'No gaps',
  ]);
  await expectAccessible(page);

  await page.keyboard.press('m');
  await page.keyboard.press('n');
  await expect(page.getByLabel('Note on marker 1')).toBeFocused();
  await page.keyboard.type('Over the limit');
  await expectAccessible(page);
  await page.keyboard.press('Enter');
  await expect(surface.getByText('Over the limit')).toBeVisible();

  await clickAtTime(-160);
  await expect(measurements.getByRole('cell').last()).toHaveText('Has a gap');
  await page.keyboard.press('l');
  await expect(measurements).toBeHidden();
});
