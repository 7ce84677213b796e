import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connectAsync } from 'mqtt';
import { encodeLayout } from '../../src/app/features/layout/share-url';
import { createLayout, createPage } from '../../src/app/workspace/edits';
import { startFaultProxy } from '../support/fault-proxy';
import { expect, test } from '../support/page';

const HOT_CELL_RULE = {
  id: 'hot',
  name: 'Hot cell',
  severity: 'critical',
  kind: 'limit',
  signal: 'cell',
  above: 60,
  latching: true,
};
const STORED_LAYOUT = { ...createLayout([createPage('Race')]), alarms: [HOT_CELL_RULE] };

const getTabs = (page) => page.getByRole('tablist', { name: 'Pages' }).getByRole('tab');
/** Runs a command without the palette, which is slow with four pages open. */
const runCommand = (page, label) =>
  page.waitForFunction((label) => {
    const command = window.pitwall.commandRegistry.getState().commands.find((other) => other.label === label);
    command?.run();
    return command !== undefined;
  }, label);
const addPage = (page) => runCommand(page, 'Add a page');
/** Runs in the page. Otherwise each of the four pages prefetches some hundred chunks. */
function disablePrefetch() {
  const originalFetch = fetch;
  window.fetch = async (url, init) => (url === 'chunks.json' ? Response.json({}) : originalFetch(url, init));
}
const getSharedState = (page) =>
  page.evaluate(() => {
    const { workspace, sessions } = window.pitwall;
    return {
      layout: workspace.getState().layout,
      notes: sessions.live.view.getState().markers.map(({ note }) => note),
    };
  });

test('three laptops and a wall end alike after concurrent edits, an outage, a relay kill and a late join', async ({
  browser,
  mapache,
  startCommand,
  addCleanup,
}) => {
  test.slow();
  const dataDirectory = mkdtempSync(join(tmpdir(), 'pitwall-team-'));
  addCleanup(() => rmSync(dataDirectory, { recursive: true, force: true }));
  const relay = await startCommand(['serve', '--data-dir', dataDirectory]);
  const proxy = await startFaultProxy(relay.url);
  addCleanup(proxy.close);
  const car = await connectAsync(relay.mqttUrl, { reconnectPeriod: 200 });
  car.on('error', () => {});
  let temperature = 40;
  const timer = setInterval(() => {
    const sample = { vehicle_id: 'car', name: 'cell', value: temperature, timestamp: Date.now() * 1000 };
    if (car.connected) car.publish('query/live/car/cell', JSON.stringify(sample));
  }, 100);
  addCleanup(() => car.endAsync(true));
  addCleanup(() => clearInterval(timer));
  const errors = [];
  const openProfile = async (url, storage = {}) => {
    const localStorage = Object.entries(storage).map(([name, value]) => ({ name, value: JSON.stringify(value) }));
    const origins = [{ origin: new URL(url).origin, localStorage }];
    const context = await browser.newContext({
      storageState: { cookies: [], origins },
      viewport: { width: 1000, height: 560 },
    });
    addCleanup(() => context.close());
    await context.addInitScript(disablePrefetch);
    const page = await context.newPage();
    page.on('pageerror', (error) => errors.push(error.stack));
    await page.goto(url);
    return page;
  };
  const [strategy, chassis, wall] = await Promise.all([
    openProfile(relay.url, { 'pitwall.layout car': { revision: 1, writes: [], layout: STORED_LAYOUT } }),
    openProfile(proxy.url, { 'pitwall.author.v1': 'Chassis' }),
    openProfile(`${relay.url}/?vehicle=car&kiosk`),
  ]);

  await test.step('a stored layout is published only on request', async () => {
    await strategy.getByRole('button', { name: "Share it, or use the team's" }).click();
    await strategy.getByLabel('Your name').fill('Strategy');
    await expect(getTabs(chassis)).toHaveText(['Overview']);
    await strategy.getByRole('button', { name: 'Share it with the team' }).click();
    await expect(getTabs(chassis)).toHaveText(['Race']);
    await strategy.keyboard.press('Escape');
  });

  const getUnacknowledged = (page) => page.locator('.alarm-summary[data-acknowledged=false]');
  await test.step('a note, an acknowledgement and a moment reach the others', async () => {
    temperature = 62;
    for (const page of [chassis, wall]) await expect(getUnacknowledged(page)).toHaveCount(1);
    temperature = 40;
    await chassis.keyboard.press('a');
    await expect(wall.locator('.alarm-summary')).toHaveCount(0);
    await runCommand(strategy, 'Drop a marker');
    await runCommand(strategy, 'Markers and their notes');
    await strategy.getByLabel('Note on marker 1').fill('<b>Smoke</b>');
    await strategy.keyboard.press('Enter');
    await runCommand(strategy, 'Show this to everyone');
    await expect(chassis.getByText(/^Strategy wants you to see/)).toBeVisible();
    await chassis.getByRole('button', { name: 'Show it' }).click();
    expect(await chassis.evaluate(() => window.pitwall.sessions.live.view.getState().pausedSpan)).toBeDefined();
  });

  await test.step('edits made offline and across a kill merge', async () => {
    await proxy.cut();
    await Promise.all([addPage(strategy), addPage(chassis)]);
    await expect(chassis.getByText('Your latest changes are only on this screen.')).toBeVisible();
    await expect.poll(async () => (await getSharedState(wall)).layout.pages.length).toBe(2);
    await relay.stop('SIGKILL');
    await expect(wall.getByText('Team offline')).toBeVisible();
    const ports = ['--port', `${relay.port}`, '--mqtt-port', new URL(relay.mqttUrl).port];
    await startCommand(['serve', '--data-dir', dataDirectory, ...ports]);
    proxy.heal();
    await expect(getTabs(strategy)).toHaveCount(3);
  });

  const lateJoiner = await openProfile(relay.url);
  await expect(getTabs(lateJoiner)).toHaveCount(3);
  const { layout } = await getSharedState(strategy);
  for (const page of [strategy, chassis, wall, lateJoiner])
    await expect.poll(() => getSharedState(page)).toEqual({ layout, notes: ['<b>Smoke</b>'] });
  await runCommand(lateJoiner, 'Alarm log');
  await expect(lateJoiner.getByRole('row', { name: /Hot cell.*Acknowledged by Chassis/ })).toBeVisible();
  await lateJoiner.keyboard.press('Escape');
  await expect(getUnacknowledged(lateJoiner)).toHaveCount(0);

  await runCommand(lateJoiner, 'Team');
  await expect(lateJoiner.getByRole('list', { name: 'Recent changes' })).toContainText('<b>Smoke</b>Strategy, ');
  // Whether Strategy's new page made a version of its own depends on the pause before it.
  const oldestVersion = lateJoiner.getByRole('list', { name: 'Earlier layouts' }).getByRole('listitem').last();
  const pageNames = (await oldestVersion.textContent()).split(' · ')[0].split(', ');
  expect([['Race'], ['Race', 'Page 2']]).toContainEqual(pageNames);
  await oldestVersion.getByRole('button', { name: 'Restore' }).click();
  await expect(getTabs(chassis)).toHaveText(pageNames);

  await test.step("with Mapache's samples and a link's layout, a screen has the notes, and changes no page of the team's", async () => {
    await Promise.all([wall.close(), lateJoiner.close()]);
    const linkLayout = await encodeLayout(createLayout([createPage('Link')]));
    await strategy.goto(`${relay.url}/?server=${mapache.url}&vehicle=car#layout=${linkLayout}`);
    await expect(getTabs(strategy)).toHaveText(['Link']);
    await addPage(strategy);
    await runCommand(strategy, 'Markers and their notes');
    await expect(strategy.getByLabel('Note on marker 1')).toHaveValue('<b>Smoke</b>');
    await strategy.getByLabel('Note on marker 1').fill('Steam');
    await expect.poll(async () => (await getSharedState(chassis)).notes).toEqual(['Steam']);
    await expect(getTabs(chassis)).toHaveText(pageNames);
  });
  expect(errors).toEqual([]);
});
