import { expect, getStoredSamples, test } from '../support/page';

test('against Mapache, the page reports its limit on signal names, and still loads a plotted signal', async ({
  page,
  mapache,
  openDashboard,
  sendSignal,
}) => {
  const timeUs = mapache.nowUs() - 1_000_000;
  for (let index = 0; index < 10_050; index++)
    mapache.publish({ vehicle: 'kestrel', name: `junk_${index}`, value: index, carUs: timeUs, createdUs: timeUs });
  sendSignal('speed', () => 100, { historyS: 5 });
  await openDashboard('plot=speed,junk_10049&collect=*');
  await expect(page.getByRole('region', { name: 'Notices' })).toContainText('kestrel sends more than 10,000 signals');
  const names = ['junk_10048', 'junk_10049'];
  await expect.poll(async () => [...(await getStoredSamples(page, 'kestrel', names)).keys()]).toEqual(['junk_10049']);
});
