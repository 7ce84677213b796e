import { connectAsync } from 'mqtt';
import { downloadFile, openLog } from '../support/files';
import { expect, expectAccessible, getStoredSamples, test } from '../support/page';

test("a relay's run is named, opens by its link, and exports every signal", async ({
  page,
  startCommand,
  addCleanup,
}) => {
  const relay = await startCommand(['serve']);
  const car = await connectAsync(relay.mqttUrl, { reconnectPeriod: 0 });
  addCleanup(() => car.endAsync(true));
  const sent = [];
  const timer = setInterval(() => {
    const timestamp = Date.now() * 1000;
    sent.push([timestamp, sent.length]);
    car.publish('query/live/car/speed', JSON.stringify({ value: sent.length - 1, timestamp }));
    car.publish('query/live/car/oil', JSON.stringify({ value: 90, timestamp }));
  }, 20);
  addCleanup(() => clearInterval(timer));
  await page.goto(`${relay.url}/?vehicle=car&plot=speed`);
  await expect(page.getByRole('button', { name: 'Start a new run' })).toBeVisible();
  await expect.poll(() => sent.length).toBeGreaterThan(50);
  clearInterval(timer);

  await page.getByRole('button', { name: 'Runs and logs' }).click();
  const entry = page.getByRole('listitem').filter({ hasText: 'Relay' });
  await entry.getByRole('textbox', { name: 'Name' }).fill('Skidpad');
  await page.getByRole('button', { name: 'New run of car' }).click();
  await expectAccessible(page);
  // The relay confirms a range a second after its end.
  await page.waitForFunction((endUs) => pageDriver.getLiveTimeUs() > endUs + 2e6, sent.at(-1)[0]);
  await page.getByRole('button', { name: 'Open Skidpad' }).click();
  await expect(page).toHaveURL(/run=/);
  await page.reload();
  await expect(page.getByRole('region', { name: 'Run', exact: true })).toContainText('Skidpad');
  await expect.poll(async () => (await getStoredSamples(page, 'car')).get('speed')).toEqual(sent);
  expect((await getStoredSamples(page, 'car')).get('oil')).toEqual([]);

  await page.getByRole('button', { name: 'Export', exact: true }).click();
  const lines = String(await downloadFile(page.getByRole('button', { name: 'Download' }))).split('\n');
  expect(lines.filter((line) => line.startsWith('car,oil,'))).toEqual(
    sent.map(([timestamp]) => `car,oil,${timestamp},90`),
  );
});

test('a log without dates is imported once its start time is given, and opens as a run', async ({
  page,
  startCommand,
}) => {
  const relay = await startCommand(['serve']);
  await page.goto(`${relay.url}/?vehicle=car`);
  const rows = Array.from({ length: 100 }, (_, index) => `${(index / 10).toFixed(1)},${index % 7}`);
  await openLog(page, 'card.csv', ['Time (s),speed', ...rows].join('\n'));
  await page.getByRole('button', { name: 'Import to relay' }).click();
  await page.getByLabel('Car on the relay').fill('car');
  const importButton = page.getByRole('button', { name: 'Import', exact: true });
  await importButton.click();
  await expect(page.getByRole('alert')).toContainText("The log's clock is not a date");
  await page.getByLabel('Time of the first sample').fill('2025-05-01T09:30:15');
  await importButton.click();
  await expect(page.getByText('Added 100 of 100 samples.')).toBeVisible();
  await page.getByRole('button', { name: 'Open the run' }).click();
  await expect(page.getByRole('region', { name: 'Run', exact: true })).toContainText('card.csv');
  await expect.poll(async () => (await getStoredSamples(page, 'car')).get('speed')?.length).toBe(100);
});
