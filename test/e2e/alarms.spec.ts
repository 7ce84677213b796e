import { runCommand, setDefinitions } from '../support/definitions';
import { startFaultProxy } from '../support/fault-proxy';
import { downloadFile, getRecordedKeys } from '../support/files';
import { expect, expectAccessible, getConnectionStatus, test } from '../support/page';
import { getPanelByKind, setPanels } from '../support/panels';

const POWER_RULE = {
  id: 'power',
  name: 'Too much power',
  severity: 'critical',
  kind: 'limit',
  signal: 'power',
  above: 80,
  holdMs: 100,
};

const getAlarmBar = (page) => page.getByRole('region', { name: 'Alarms' });
const getAlarmSummaries = (page) => page.locator('.alarm-summary');
const getAlarmLogRows = (page) => getPanelByKind(page, 'alarms').locator('tbody tr');
const showChartAndAlarmLog = (page, ...signals) =>
  setPanels(page, [
    { kind: 'strip', signals },
    { kind: 'alarms', signals: [] },
  ]);

/** Sends 50 kW at 100 Hz. `sendBurst(sampleCount, value)` replaces the next samples' values and returns the first. */
function sendPower(sendSignal) {
  const queuedValues = [];
  const sender = sendSignal('power', () => queuedValues.shift() ?? 50, { rateHz: 100, historyS: 2 });
  const sendBurst = async (sampleCount, value) => {
    queuedValues.push(...Array(sampleCount).fill(value), 50);
    await expect.poll(() => queuedValues.length).toBe(0);
    return sender.sent.find((sample) => sample.value === value);
  };
  return { ...sender, sendBurst };
}

test('sound is off until a click, and a hidden page still logs an alarm and plays its sound', async ({
  page,
  driver,
  openDashboard,
  sendSignal,
}) => {
  await page.addInitScript(() => {
    window.toneCount = 0;
    const { start } = OscillatorNode.prototype;
    OscillatorNode.prototype.start = function () {
      window.toneCount++;
      start.call(this);
    };
    // Simulates a hidden page, which gets no animation frames and whose timers may be delayed by a minute.
    const deferredCallbacks = [];
    let isHidden = false;
    for (const name of ['requestAnimationFrame', 'setTimeout', 'setInterval']) {
      const originalFunction = window[name];
      window[name] = (callback, ...timerArgs) =>
        originalFunction(
          (...args) => (isHidden ? deferredCallbacks.push(() => callback(...args)) : callback(...args)),
          ...timerArgs,
        );
    }
    Object.defineProperty(document, 'hidden', { get: () => isHidden });
    window.setHidden = (next) => {
      isHidden = next;
      for (const callback of deferredCallbacks.splice(0)) callback();
    };
  });
  const power = sendPower(sendSignal);
  await openDashboard('plot=power');
  await showChartAndAlarmLog(page, 'power');
  await setDefinitions(page, { alarms: [{ ...POWER_RULE, latching: true }] });
  await page.reload();
  await expect(getAlarmBar(page)).toContainText('No alarms');
  await expect(getAlarmBar(page)).toContainText('Click to enable sound');
  await page.getByRole('heading', { name: 'Pitwall' }).click();
  await expect(getAlarmBar(page)).not.toContainText('Click to enable sound');
  const chartBox = await getPanelByKind(page, 'strip').boundingBox();

  await page.evaluate(() => window.setHidden(true));
  await power.sendBurst(9, 99);
  const firstSample = await power.sendBurst(10, 86.5);
  await expect.poll(() => page.evaluate(() => window.toneCount)).toBeGreaterThan(0);
  await page.evaluate(() => window.setHidden(false));
  await expect(getAlarmLogRows(page)).toHaveText([/Too much power.*86\.5.*100 ms/]);
  await expect(getAlarmLogRows(page)).not.toContainText('late');
  await expect(getAlarmSummaries(page)).toHaveText([/Too much power.*Ended/]);
  await expect(getPanelByKind(page, 'strip').locator('.alarm-outline')).toHaveText('Too much power');
  const legendBox = await getPanelByKind(page, 'strip').locator('.legend').boundingBox();
  const labelBox = await getPanelByKind(page, 'strip').locator('.alarm-outline > span').boundingBox();
  expect(labelBox.y).toBeGreaterThanOrEqual(legendBox.y + legendBox.height);
  expect(await getPanelByKind(page, 'strip').boundingBox()).toEqual(chartBox);
  await expectAccessible(page);

  await page.keyboard.press('a');
  await expect(getAlarmSummaries(page)).toHaveCount(0);
  await expect(page.locator('.alarm-outline')).toHaveCount(0);
  await getAlarmLogRows(page).getByRole('button').click();
  expect(Math.abs((await driver.getCursorUs()) - firstSample.createdUs)).toBeLessThan(20_000);
  await getAlarmBar(page).getByRole('button', { name: 'Mute' }).click();
  await expect(getAlarmBar(page)).toContainText('Muted');
});

test('in kiosk mode, an alarm found only by a backfill is marked late and stays on screen', async ({
  page,
  site,
  mapache,
  sendSignal,
  addCleanup,
}) => {
  const proxy = await startFaultProxy(mapache);
  addCleanup(proxy.close);
  const power = sendPower(sendSignal);
  await page.goto(`${site.url}?server=${proxy.url}&vehicle=kestrel&plot=power&kiosk`);
  await showChartAndAlarmLog(page, 'power');
  await setDefinitions(page, { alarms: [POWER_RULE] });
  await expect(getAlarmBar(page)).toContainText('No alarms');

  await proxy.cut();
  await expect(getAlarmBar(page)).toContainText('Too much power is not being checked');
  const firstSample = await power.sendBurst(30, 91);
  await expect.poll(() => mapache.nowUs() - firstSample.createdUs, { intervals: [100] }).toBeGreaterThan(3.5e6);
  proxy.heal();
  await expect(getAlarmSummaries(page)).toHaveText([/Too much power.*late.*peak 91/]);
  await expect(getAlarmLogRows(page)).toHaveText([/late.*300 ms/]);
  const { height } = await getAlarmSummaries(page).locator('strong').boundingBox();
  expect(height).toBeGreaterThan(page.viewportSize().height / 25);
});

test('a driver change shows one notice and no alarms, and an integral continues', async ({
  page,
  openDashboard,
  sendSignal,
}) => {
  const startSignals = (options) =>
    ['cell1', 'cell2', 'cell3', 'power'].map((name) => sendSignal(name, () => 10, options));
  const senders = startSignals({ historyS: 30 });
  await openDashboard('plot=energy&signals=power');
  await setDefinitions(page, {
    channels: [{ name: 'energy', expression: 'integral(power)' }],
    alarms: [{ id: 'cells', name: 'Cell lost', severity: 'warning', kind: 'no-data', signal: 'cell*', seconds: 1 }],
  });
  const totalReadout = page.locator('.legend .readout');
  const getTotal = async () => Number((await totalReadout.locator('.readout-value').textContent()).replace('≈', ''));
  await expect.poll(getTotal).toBeGreaterThan(300);

  for (const sender of senders) sender.stop();
  await expect(getConnectionStatus(page)).toHaveText(/^Car silent/);
  await expect(getAlarmBar(page)).toContainText(/kestrel silent since/);
  await expect(totalReadout).toHaveAttribute('data-state', 'stale');
  await expect(getAlarmSummaries(page)).toHaveCount(0);
  const totalBefore = await getTotal();

  // The car restarts with its clock reset. Then one cell signal stops.
  const [cell1] = startSignals({ historyS: 0, getClockErrorS: () => -3_600 });
  await expect(totalReadout).toHaveAttribute('data-state', 'fresh');
  expect(await getTotal()).toBeGreaterThanOrEqual(totalBefore);
  await expect(getAlarmBar(page)).toContainText('No alarms');
  cell1.stop();
  await expect(getAlarmSummaries(page)).toHaveText([/Cell lost.*cell1/]);
});

test('a math channel from the editor works in a chart, an alarm and an export, and is not recorded', async ({
  page,
  openDashboard,
  sendSignal,
  mapache,
}) => {
  sendSignal('speed', () => 1, { historyS: 2 });
  sendSignal('pack_volts', () => 500, { historyS: 2 });
  sendSignal('pack amps', () => 170, { rateHz: 5, historyS: 2 });
  await openDashboard('plot=speed');
  await runCommand(page, 'Math channels');
  const dialog = page.getByRole('dialog');
  const expression = dialog.getByLabel('Expression', { exact: true });
  await dialog.getByLabel('Name', { exact: true }).fill('kw');
  await dialog.getByLabel('Unit').fill('kW');
  await expression.pressSequentially('pack_v');
  await expect(dialog.getByRole('option')).toHaveText(['pack_volts']);
  await expectAccessible(page);
  await expression.fill('pack_volts * "pack amps" / 1000');
  await expect(dialog.locator('.preview-value')).toHaveText('85 kW');
  await dialog.getByRole('button', { name: 'Add the channel' }).click();
  await dialog.getByRole('button', { name: 'Plot kw in a new chart' }).click();
  const chart = page.getByRole('figure', { name: 'kw' });
  await expect(chart.locator('.readout')).toHaveText('85kW');

  await runCommand(page, 'Alarm rules');
  await dialog.getByLabel('Signal or wildcard').fill('kw');
  await dialog.getByLabel('Above', { exact: true }).fill('80');
  await dialog.getByRole('button', { name: 'Add the rule' }).click();
  await expectAccessible(page);
  await page.keyboard.press('Escape');
  await expect(getAlarmSummaries(page)).toHaveText([/kw.*peak 85 kW/]);
  await expect(chart.locator('.alarm-outline')).toBeVisible();

  await page.keyboard.press('/');
  await expect(page.getByRole('button', { name: /^kw.*computed/ })).toBeVisible();
  await page.getByRole('button', { name: 'Export' }).click();
  expect(String(await downloadFile(page.getByRole('button', { name: 'Download' })))).toMatch(
    /\nkestrel,kw,\d+,85\r?\n/,
  );
  const getRecordedNames = async () =>
    [...new Set((await getRecordedKeys(page)).map((key) => key.replace(/ \d+$/, '')))].sort();
  await expect.poll(getRecordedNames).toEqual(['pack amps', 'pack_volts', 'speed']);
  expect(JSON.stringify(mapache.requests)).not.toContain('kw');

  await page.getByRole('heading', { name: 'Pitwall' }).click();
  await runCommand(page, 'Math channels');
  await dialog.getByRole('button', { name: /^kw/ }).click();
  await dialog.getByRole('button', { name: 'Delete' }).click();
  await page.getByRole('alertdialog').getByRole('button', { name: 'Delete' }).click();
  await page.keyboard.press('Escape');
  await expect(chart.locator('.readout-value')).toHaveText('–');
});
