import { startCar } from '../support/car';
import { startMapache } from '../support/mock-mapache';
import { expect, test } from '../support/page';
import { countPageDeliveryErrors, recordDeliveries } from '../support/page-reconnect';

const TOKEN = 'header.claims.signature';

test('asks for a token, then fills the window from the query service and names it in the inspector', async ({
  page,
  site,
  addCleanup,
}) => {
  const mapache = await startMapache({ windowSec: 10, prefix: '/api', hasQueryService: true });
  addCleanup(mapache.close);
  mapache.queryModel.token = TOKEN;
  const car = startCar(mapache, { samplesPerSecond: 40, frameKinds: 1, historySec: 50, carOffsetUs: -3600e6 });
  addCleanup(car.stop);
  await recordDeliveries(page);
  await page.goto(`${site.url}?server=${mapache.url}&vehicle=kestrel&plot=frame0_a&window=2m`);

  await expect(page.getByText('but it needs a valid token')).toBeVisible();
  await page.getByRole('button', { name: 'Enter a token' }).click();
  await page.getByLabel('Token').fill(`"${TOKEN}"`);
  await page.keyboard.press('Enter');
  await expect(page.getByText('but it needs a valid token')).toBeHidden();
  const expectedSamples = car.published.filter(({ name }) => name === 'frame0_a');
  await expect.poll(() => countPageDeliveryErrors(page, expectedSamples)).toEqual({ lost: 0, repeated: 0 });

  await page.keyboard.press('i');
  await expect(page.getByRole('cell', { name: /History database$/ })).toBeVisible();
  await expect(page.locator('.timeline-bar[title^="Backfilled"][title$="Mapache database"]')).toBeVisible();
  expect(page.url()).not.toContain(TOKEN);
});
