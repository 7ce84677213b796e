import { expect, getStoredSamples, test } from '../support/page';

test('stores both values of each timestamp once, from history, live and after a reload', async ({
  page,
  mapache,
  openDashboard,
}) => {
  const expectedPairs = [];
  const publishSamples = (count) => {
    const startUs = mapache.nowUs() - count * 500;
    for (let index = 0; index < count; index++) {
      const carUs = startUs + Math.floor(index / 2) * 1000;
      const value = expectedPairs.length;
      mapache.publish({ vehicle: 'kestrel', name: 'speed', carUs, createdUs: carUs, value });
      expectedPairs.push([carUs, value]);
    }
  };
  const expectStoredPairs = () =>
    expect.poll(async () => (await getStoredSamples(page, 'kestrel', ['speed'])).get('speed')).toEqual(expectedPairs);

  publishSamples(5400);
  await openDashboard('plot=speed');
  await expectStoredPairs();
  publishSamples(22);
  await expectStoredPairs();
  await page.reload();
  await page.waitForFunction(() => pageDriver.getLiveTimeUs() > 0);
  await expectStoredPairs();
});
