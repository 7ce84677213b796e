import { readFile } from 'node:fs/promises';
import { connectAsync } from 'mqtt';
import { diffLayout } from '../../src/team/layout-entries';
import { expect, test } from '../support/page';
import { startPitwall } from '../support/pitwall';

const RULE = { id: 'hot', name: 'Hot cell', severity: 'critical', kind: 'limit', signal: 'cell', above: 60 };
const PAGE = { id: 'race', name: 'Race', isTiled: true, panels: [] };

test('a page lists an alarm whose samples the relay no longer has, and has a new alarm in its title', async ({
  page,
}) => {
  const relay = await startPitwall(['serve', '--window', '0']);
  const car = await connectAsync(relay.mqttUrl, { reconnectPeriod: 0 });
  let value = 62;
  const publishSample = () =>
    car.publish(
      'query/live/car/cell',
      JSON.stringify({ vehicle_id: 'car', name: 'cell', value, timestamp: Date.now() * 1000 }),
    );
  const timer = setInterval(publishSample, 50);
  try {
    const changes = diffLayout([], { pages: [PAGE], alarms: [RULE] });
    const entries = changes.map(([key, value]) => ({ key, value, version: 1, atMs: Date.now(), author: '' }));
    await car.publishAsync('pitwall/team/test', JSON.stringify({ type: 'entries', document: 'layout', entries }));
    const fetchAlarms = async () => (await (await fetch(`${relay.url}/live/alarms`)).json()).alarms;
    await expect.poll(fetchAlarms).toHaveLength(1);
    value = 50;
    await expect.poll(async () => (await fetchAlarms())[0].endUs).toBeDefined();

    await page.goto(`${relay.url}/?vehicle=car`);
    await page.getByRole('button', { name: 'Alarm log' }).click();
    const rows = page.getByRole('dialog').locator('tbody tr');
    await expect(rows).toHaveText([/Hot cell.*62/]);
    const download = page.waitForEvent('download');
    await page.getByRole('button', { name: 'Alarm log as CSV' }).click();
    expect(await readFile(await (await download).path(), 'utf8')).toMatch(/car,Hot cell,critical,cell,.*,62,/);
    value = 71;
    await expect(page).toHaveTitle('⚠ Hot cell · Pitwall');
    await expect(rows).toHaveText([/71.*ongoing/, /62/]);
  } finally {
    clearInterval(timer);
    await car.endAsync(true);
    await relay.stop('SIGKILL');
  }
});
