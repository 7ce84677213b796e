import { formatTimeUs } from '../../src/protocol/signal';
import { startMapache } from '../support/mock-mapache';
import { expect, getStoredSamples, test } from '../support/page';

test("Mapache's session opens as a run with a link, and scrolling back continues into its database", async ({
  page,
  site,
  addCleanup,
}) => {
  const mapache = await startMapache({ hasQueryService: true });
  addCleanup(mapache.close);
  const startUs = Math.floor(mapache.nowUs() / 1e6) * 1e6 - 3_600e6;
  const samples = Array.from({ length: 600 }, (_, index) => [startUs + index * 100_000, index]);
  for (const [carUs, value] of samples)
    for (const name of ['speed', 'unused']) mapache.queryModel.insert({ vehicle: 'kestrel', name, carUs, value });
  const times = { start_time: formatTimeUs(startUs), end_time: formatTimeUs(startUs + 60e6) };
  mapache.queryModel.sessions = [
    { id: 'ssn_1', vehicle_id: 'kestrel', name: 'Skidpad <b>', ...times, lap_summary: { count: 2, best_ms: 5_123 } },
  ];
  const publishSample = (atUs) =>
    mapache.publish({ vehicle: 'kestrel', name: 'speed', value: 1, carUs: atUs, createdUs: atUs });
  const timer = setInterval(() => publishSample(mapache.nowUs()), 50);
  addCleanup(() => clearInterval(timer));
  const getSpeed = async () => (await getStoredSamples(page, 'kestrel')).get('speed');

  await page.goto(`${site.url}?server=${mapache.url}&vehicle=kestrel&plot=speed`);
  await page.getByRole('button', { name: 'Runs and logs' }).click();
  const entry = page.getByRole('listitem', { name: /^Skidpad <b>/ });
  await expect(entry).toContainText('0:05.123');
  await entry.getByRole('button', { name: 'Open' }).click();
  await expect(page).toHaveURL(/run=ssn_1/);
  await page.reload();
  await expect(page.getByRole('region', { name: 'Run', exact: true })).toContainText('Skidpad <b>');
  await expect.poll(getSpeed).toEqual(samples);
  expect((await getStoredSamples(page, 'kestrel')).get('unused') ?? []).toEqual([]);
  await page.getByRole('button', { name: 'Close run' }).click();
  await expect(page).not.toHaveURL(/run=/);

  await page.waitForFunction(() => pageDriver.getLiveTimeUs() > 0);
  await page.evaluate((atUs) => window.pitwall.sessions.live.view.placeCursor(atUs), startUs + 30e6);
  await expect(page.getByText('History, not live')).toBeVisible();
  await expect.poll(getSpeed).toEqual(samples);
  await page.getByRole('button', { name: 'Back to live' }).click();
  await expect(page.getByText('History, not live')).toBeHidden();
  await expect(page.getByRole('button', { name: 'Pause' })).toBeVisible();
});
