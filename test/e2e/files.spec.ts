import { PALETTES } from '../../src/app/ui/theme';
import { setDefinitions } from '../support/definitions';
import { downloadFile, dropFile, openLog } from '../support/files';
import {
  expect,
  expectAccessible,
  findColourPixelsInPng,
  getConnectionStatus,
  getStoredSamples,
  test,
} from '../support/page';
import { circuit, getPanelByKind, setPanels } from '../support/panels';

const getExportButton = (page) => page.getByRole('button', { name: 'Export', exact: true });
const getDownloadButton = (page) => page.getByRole('button', { name: 'Download' });
const getPlayheadS = async (driver) => (await driver.getPlayheadUs()) / 1e6;
const TOO_HIGH_RULE = { id: 'high', name: 'Too high', severity: 'warning', kind: 'limit', above: 1, holdMs: 0 };
const LOG_CSV = `Time (s),Speed (km/h),Rpm\n${Array.from({ length: 1001 }, (_, index) => `${index / 10},${index},${index * 9}\n`).join('')}`;

/** Delays the loading of worker scripts, which blocks the page's next job. Returns a function that unblocks them. */
async function blockWorkerScripts(page) {
  let unblockWorkers: () => void;
  const unblocked = new Promise<void>((resolve) => (unblockWorkers = resolve));
  await page.route('**/worker-*.js', (route) => unblocked.then(() => route.continue()));
  return unblockWorkers;
}

test("an export has the car's original timestamps, and imports as the same samples", async ({
  page,
  openDashboard,
  sendSignal,
}) => {
  const getClockErrorS = (seconds) => (seconds < -10 ? 3600 : 7200);
  const signals = ['speed', '=cmd()'].map((name) =>
    sendSignal(name, (seconds) => seconds / 3, { historyS: 20, getClockErrorS }),
  );
  await openDashboard('plot=*');
  for (const signal of signals) signal.stop();
  const expectedSamples = new Map(
    signals.map(({ sent }) => [sent[0].name, sent.map(({ carUs, value }) => [carUs, value])]),
  );
  await expect.poll(() => getStoredSamples(page, 'kestrel')).toEqual(expectedSamples);
  await getExportButton(page).click();
  await expect(getDownloadButton(page)).toBeEnabled();
  await expectAccessible(page);
  const file = await downloadFile(getDownloadButton(page));
  expect(String(file)).toMatch(/^vehicle,signal,timestamp_us,value\n/);
  expect(String(file)).not.toContain(',=cmd');
  await openLog(page, 'export.csv', file);
  expect(await getStoredSamples(page, 'kestrel')).toEqual(expectedSamples);
});

test('a chart saves as a PNG with its trace and its text', async ({ page, openDashboard, sendSignal }) => {
  sendSignal('speed', (seconds) => Math.sin(seconds));
  await openDashboard('plot=speed');
  const chart = page.getByRole('figure');
  await expect(getConnectionStatus(page)).toHaveText(/^Live/);
  await chart.hover();
  const png = await downloadFile(chart.getByRole('button', { name: 'Save as PNG' }));
  const rgb = await chart.locator('.swatch').evaluate((swatch) => getComputedStyle(swatch).backgroundColor);
  const colour = `#${rgb
    .match(/\d+/g)
    .map((part) => Number(part).toString(16).padStart(2, '0'))
    .join('')}`;
  const trace = await findColourPixelsInPng(page, png, colour);
  expect(trace.columns.filter(Boolean).length / trace.width).toBeGreaterThan(0.8);
  const text = await findColourPixelsInPng(page, png, PALETTES.dark.text);
  expect(text.columns.some((column) => column?.[0] < 25)).toBe(true);
});

test("a map's PNG includes the vehicle marker and the alarm icon", async ({ page, openDashboard, sendSignal }) => {
  for (const [name, getValue] of Object.entries(circuit))
    sendSignal(name, (seconds) => getValue(seconds), { historyS: 30 });
  await openDashboard('plot=latitude,longitude');
  await setPanels(page, [{ kind: 'map', signals: ['latitude', 'longitude'] }]);
  await setDefinitions(page, { alarms: [{ ...TOO_HIGH_RULE, signal: 'latitude' }] });
  const map = getPanelByKind(page, 'map');
  await expect(map.locator('.alarm-outline svg')).toBeVisible();
  await page.getByRole('button', { name: 'Pause' }).click();
  await page.addStyleTag({
    content: `.vehicle-marker { color: #ff00ff !important } .alarm-outline svg * { stroke: #00ff00 }`,
  });
  await map.hover();
  const png = await downloadFile(map.getByRole('button', { name: 'Save as PNG' }));
  for (const colour of ['#ff00ff', '#00ff00']) {
    expect((await findColourPixelsInPng(page, png, colour)).columns.filter(Boolean).length).toBeGreaterThan(5);
  }
});

test('Cancel aborts a log import and an export, and both work afterwards', async ({ page, driver, site }) => {
  const cancelJob = async () => {
    await expect(page.getByRole('progressbar')).toBeVisible();
    await page.getByRole('button', { name: 'Cancel' }).click();
    await expect(page.getByRole('progressbar')).toBeHidden();
  };
  await page.goto(site.url);
  await openLog(page, 'first.csv', LOG_CSV);
  await driver.evaluate((pageDriver) =>
    pageDriver.onSessionChange((logName) => logName && console.info('opened', logName)),
  );
  const events = [];
  page.on('console', (message) => message.type() === 'info' && events.push(message.text()));
  page.on('download', (file) => events.push(file.suggestedFilename()));

  let unblockWorkers = await blockWorkerScripts(page);
  await dropFile(page, 'cancelled.csv', LOG_CSV);
  await cancelJob();
  await expect(page.getByRole('dialog')).toBeHidden();
  unblockWorkers();
  await openLog(page, 'second.csv', LOG_CSV);

  unblockWorkers = await blockWorkerScripts(page);
  await getExportButton(page).click();
  await getDownloadButton(page).click();
  await cancelJob();
  unblockWorkers();
  expect(String(await downloadFile(getDownloadButton(page))).split('\n')).toHaveLength(2004);
  expect(events).toEqual(['opened second.csv', 'second.csv']);
});

test('a live alarm offers to close the log that hides it', async ({ page, openDashboard, sendSignal }) => {
  sendSignal('volts', () => 400, { historyS: 5 });
  await openDashboard('plot=volts');
  await setDefinitions(page, { alarms: [{ ...TOO_HIGH_RULE, signal: 'volts' }] });
  await openLog(page, 'run.csv', LOG_CSV);
  await page.locator('.alarm-summary').click();
  await page.getByRole('button', { name: 'Close the log and show it' }).click();
  await expect(page.getByRole('list', { name: 'Legend' })).toHaveText([/volts/]);
  await expect(page.getByRole('button', { name: 'Back to live' })).toBeVisible();
  await expect(page.getByText('a log is on screen')).toBeHidden();
});

test('a log plays, seeks and closes while live samples keep arriving', async ({
  page,
  driver,
  openDashboard,
  sendSignal,
}) => {
  const volts = sendSignal('volts', () => 400, { historyS: 5 });
  await openDashboard('plot=volts');
  await openLog(page, 'run.csv', LOG_CSV);
  await expect(page.getByRole('list', { name: 'Legend' }).filter({ hasText: 'Speed' })).toContainText(/1000\s*km\/h/);
  await expectAccessible(page);

  await page.getByRole('slider', { name: 'Position in the log' }).fill('1000');
  expect(await getPlayheadS(driver)).toBeCloseTo(50);
  await page.getByRole('button', { name: 'Play', exact: true }).click();
  await expect.poll(() => getPlayheadS(driver)).toBeGreaterThan(50.2);
  await page.evaluate(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    window.drawnTexts = new Set();
    CanvasRenderingContext2D.prototype.fillText = function (text, ...position) {
      window.drawnTexts.add(text);
      fillText.call(this, text, ...position);
    };
  });
  await expect.poll(() => page.evaluate(() => [...window.drawnTexts])).toContain('0:30');
  await page.getByRole('combobox', { name: 'Speed' }).selectOption('100');
  await expect(page.getByRole('button', { name: 'Play', exact: true })).toBeVisible();
  expect(await getPlayheadS(driver)).toBeCloseTo(100);

  volts.stop();
  await page.getByRole('button', { name: 'Close log' }).click();
  await expect(page.getByRole('list', { name: 'Legend' })).toHaveText([/volts/]);
  await expect.poll(async () => (await getStoredSamples(page, 'kestrel')).get('volts').length).toBe(volts.sent.length);
});

test('with no server, a file from the picker prompts for its date format and opens', async ({ page, site }) => {
  await page.goto(site.url);
  const [chooser] = await Promise.all([
    page.waitForEvent('filechooser'),
    page.getByRole('button', { name: 'Open a log file' }).click(),
  ]);
  const text = 'Date,Speed,Driver\n05/09/2025 10:00:00,1,Ann\n05/09/2025 10:00:01,2,Ann\n';
  await chooser.setFiles({ name: 'dates.csv', mimeType: 'text/csv', buffer: Buffer.from(text) });
  await page.getByRole('radio', { name: /dmy/ }).check();
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Read it that way' }).click();
  await expect(page.getByRole('region', { name: 'Left out' })).toContainText('Driver');
  expect((await getStoredSamples(page, 'dates')).get('Speed')[0]).toEqual([Date.UTC(2025, 8, 5, 10) * 1000, 1]);
});
