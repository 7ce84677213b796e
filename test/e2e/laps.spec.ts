import { getLapRows, runCommand, setDefinitions } from '../support/definitions';
import { openLog } from '../support/files';
import { expect, expectAccessible, test } from '../support/page';
import { getPanelByKind, setPanels } from '../support/panels';

/** Laps of 500 m, each at a constant speed. The last lap continues until the test ends. */
const LAP_STARTS_S = [-36, -24, -14, -3];
const LAP_TIMES_S = [12, 10, 11, 1_000];
const getLapNumber = (seconds) => LAP_STARTS_S.findLastIndex((startS) => startS <= seconds) + 1;
const getSpeed = (seconds) => 500 / (LAP_TIMES_S[getLapNumber(seconds) - 1] ?? 20);

const PANELS = ['laps', 'overlay', 'budget', 'strip'].map((kind) => ({ kind, signals: ['speed'] }));
const EXPECTED_LAP_ROWS = [
  ['Out', '–', '–', '25.00', ''],
  ['1', '0:12.000', '+2.000', '41.67', ''],
  ['2', '0:10.000', 'Best', '50.00', ''],
  ['3', '0:11.000', '+1.000', '45.45', 'lost data'],
];

const countSavedCrossings = (page) =>
  page.evaluate(async () => {
    const awaitRequest = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    if ((await indexedDB.databases()).length === 0) return 0;
    const database = await awaitRequest(indexedDB.open('pitwall-recordings'));
    const savedStates = await awaitRequest(database.transaction('kept').objectStore('kept').getAll());
    database.close();
    const engine = savedStates.find(({ name }) => name === 'analysis')?.saved.desks[0]?.engine;
    return engine ? JSON.parse(engine).laps.crossings.length : 0;
  });

test('laps from before the page opened are timed, compared and budgeted, and persist after their samples are deleted', async ({
  page,
  driver,
  openDashboard,
  sendSignal,
  mapache,
}) => {
  const { startUs } = sendSignal('lap', getLapNumber);
  sendSignal('speed', getSpeed);
  sendSignal('fuel', (seconds) => (seconds > -11 && seconds < -8 ? undefined : (seconds + 59) / 10));
  await openDashboard('plot=speed&signals=fuel&window=10s');
  await setPanels(page, PANELS);
  await setDefinitions(page, { laps: { source: { kind: 'counter', signal: 'lap' } } });
  await getPanelByKind(page, 'budget').getByRole('button', { name: 'Lap settings' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Distance, for overlays').selectOption('speed');
  await dialog.getByLabel('Speed', { exact: true }).fill('speed');
  await dialog.getByLabel('Its unit').selectOption('m/s');
  await dialog.getByRole('button', { name: 'Add a lap table column' }).click();
  await dialog.getByLabel('Lap table column 1', { exact: true }).fill('speed');
  await dialog.getByLabel('Statistic').selectOption('mean');
  await dialog.getByLabel('Count energy or fuel').check();
  await dialog.getByLabel('Consumption signal').fill('fuel');
  await dialog.getByLabel('Target for a lap').fill('1.1');
  await dialog.getByLabel('Capacity').fill('100');
  await expectAccessible(page);
  await dialog.getByRole('button', { name: 'Save' }).click();

  const getRoundedLapRows = async () => (await getLapRows(page)).map((row) => row.with(3, Math.round(Number(row[3]))));
  const expected = EXPECTED_LAP_ROWS.map((row) => row.with(3, Math.round(Number(row[3]))));
  await expect.poll(getRoundedLapRows).toEqual(expected);
  await expect(getPanelByKind(page, 'budget').getByRole('listitem')).toHaveText([
    /^3≈1\.10/,
    /^21\.00.*−0\.10/,
    /^11\.20.*\+0\.10/,
  ]);

  await page.getByRole('button', { name: 'Show lap 1' }).click();
  const { fromUs, toUs } = await driver.getPausedSpan();
  expect([fromUs, toUs].map((timeUs) => Math.round((timeUs - startUs) / 1e6))).toEqual([-36, -24]);
  const delta = page.locator('.overlay-delta');
  await expect(delta).toHaveText('+2.000 s');
  await getPanelByKind(page, 'overlay').getByRole('img').click();
  await expect(delta).toHaveText(/^\+(0\.9|1\.0)\d\d s$/);
  await page.getByRole('button', { name: 'Pin lap 3' }).click();
  await expect(delta).toHaveText(/^\+0\.[45]\d\d s$/);
  await expectAccessible(page);

  // Adding a marker makes the recorder flush. The samples are then deleted from the recording and from the server.
  await page.keyboard.press('m');
  await expect.poll(() => countSavedCrossings(page)).toBe(4);
  await page.evaluate(async () => {
    const awaitRequest = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await awaitRequest(indexedDB.open('pitwall-recordings'));
    await awaitRequest(database.transaction('chunks', 'readwrite').objectStore('chunks').clear());
  });
  await page.goto('about:blank');
  await mapache.restart();
  await openDashboard('plot=speed&signals=fuel&window=10s');
  await expect.poll(getRoundedLapRows).toEqual(expected);
  await page.getByLabel('Lap', { exact: true }).selectOption('2');
  await expect(delta).toHaveText('−1.000 s');
});

test("a log's lap remains the live reference lap after the log is closed", async ({
  page,
  openDashboard,
  sendSignal,
}) => {
  sendSignal('lap', getLapNumber);
  sendSignal('speed', getSpeed);
  await openDashboard('plot=speed');
  await setPanels(page, PANELS);
  await setDefinitions(page, {
    laps: { source: { kind: 'counter', signal: 'lap' }, distance: { kind: 'speed', signal: 'speed', unit: 'm/s' } },
  });
  const rows = Array.from({ length: 400 }, (_, index) => index * 50_000).flatMap((timeUs) => [
    `old,lap,${1.7e15 + timeUs},${Math.floor((timeUs + 6e6) / 8e6)}`,
    `old,speed,${1.7e15 + timeUs},62.5`,
  ]);
  await openLog(page, 'friday.csv', ['vehicle,signal,timestamp_us,value', ...rows].join('\n'));
  await expect(page.getByRole('table', { name: 'Laps of old' })).toContainText('0:08.000');
  await page.getByRole('button', { name: 'Pin lap 1' }).click();
  await runCommand(page, 'Close the log');

  await page.getByRole('table', { name: 'Laps of kestrel' }).getByRole('button', { name: 'Show lap 2' }).click();
  await expect(page.getByLabel('Reference', { exact: true }).locator(':checked')).toHaveText(
    'friday.csv, lap 1, 0:08.000',
  );
  await expect(page.locator('.overlay-delta')).toHaveText('+2.000 s');
});
