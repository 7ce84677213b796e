/** Opens what commit f9d01bb stored. The README in support/fixtures/stored-formats describes the recorded session. */
import type { Page } from '@playwright/test';
import { getLapRows } from '../support/definitions';
import { downloadFile, openLog } from '../support/files';
import { parseLog } from '../support/logs';
import { getRealTimeUs, startMapache } from '../support/mock-mapache';
import { expect, test } from '../support/page';
import { getPanelByKind } from '../support/panels';
import { exportDatabase, importDatabase, listKeyPaths, readFixture, readJsonFixture } from '../support/stored-formats';

const RELEASED_EXPORT = readJsonFixture('inspector-export.json');
const CAR_CLOCK_OFFSET_US = -3_600e6;

async function expectRecordedSession(page: Page): Promise<void> {
  await expect
    .poll(async () => (await getLapRows(page)).map((cells) => cells.slice(0, 4)))
    .toEqual([
      ['Out', '–', '–', '40.09'],
      ['1', '0:04.000', '+1.000', '71.50'],
      ['2', '0:03.000', 'Best', '40.44'],
      ['3', '0:05.000', '+2.000', '40.69'],
    ]);
  await expect(getPanelByKind(page, 'number')).toContainText('750');
  await expect(getPanelByKind(page, 'alarms').getByRole('rowheader')).toHaveText([/Overspeed/, /Hot cell/]);
  await page.keyboard.press('n');
  await expect(page.getByLabel('Note on marker 1')).toHaveValue('Kerb strike');
  await expect(page.getByLabel('Note on marker 2')).toHaveValue('Box this lap');
  await expect(page.getByLabel('Note on marker 3')).toBeHidden();
  await page.keyboard.press('Escape');
}

/** The optional `source` of an entry is not in the released export. */
const addEntrySources = (file) => ({ ...file, entries: file.entries.map((entry) => ({ ...entry, source: 'live' })) });

function readWebStorage(page: Page): Promise<Record<string, Record<string, string>>> {
  return page.evaluate(() => ({ localStorage: { ...localStorage }, sessionStorage: { ...sessionStorage } }));
}

test('the released storage and file open whole, and are written again in the same format', async ({
  page,
  site,
  addCleanup,
}) => {
  // The server and the page are set to the end of the recorded session, so that the page resumes it.
  const clockOffsetUs = RELEASED_EXPORT.nowUs - getRealTimeUs();
  const server = await startMapache({ clockOffsetUs });
  addCleanup(server.close);
  const publishTimer = setInterval(() => {
    const createdUs = server.nowUs();
    server.publish({ vehicle: 'kestrel', name: 'lap', value: 4, createdUs, carUs: createdUs + CAR_CLOCK_OFFSET_US });
  }, 200);
  addCleanup(() => clearInterval(publishTimer));
  await page.addInitScript(
    (offsetMs) => {
      const getRealTimeMs = Date.now;
      Date.now = () => getRealTimeMs() + offsetMs;
    },
    Math.round(clockOffsetUs / 1000),
  );

  const readForServer = (fileName) => readFixture(fileName).toString().replaceAll(RELEASED_EXPORT.server, server.url);
  const releasedStorage = JSON.parse(readForServer('web-storage.json'));
  await page.route('**/blank', (route) => route.fulfill({ contentType: 'text/html', body: '' }));
  await page.goto(`${site.url}blank`);
  await page.unrouteAll();
  await page.evaluate(importDatabase, readForServer('database.json'));
  await page.evaluate((areas) => {
    for (const [area, items] of Object.entries(areas)) Object.assign(window[area], items);
  }, releasedStorage);
  await page.goto(`${site.url}?server=${server.url}&vehicle=kestrel`);

  await test.step('the recording is resumed with its acknowledgement', async () => {
    await expectRecordedSession(page);
    await expect(page.locator('.alarm-summary')).toHaveText([/Overspeed/]);
    await expect(page.getByRole('button', { name: 'Pin lap 1' })).toHaveAttribute('aria-pressed', 'true');
  });

  await test.step('the settings apply', async () => {
    await expect(page.getByRole('button', { name: 'Dark theme' })).toBeVisible();
    await expect(page.getByRole('button', { name: 'Muted' })).toBeVisible();
    const reference = page.getByLabel('Reference', { exact: true }).locator(':checked');
    await expect(reference).toHaveText('Endurance, lap 2, 0:03.000');
    expect(JSON.stringify(server.requests)).toContain('fixture-token');
  });

  await test.step('a file saved now has every recorded sample', async () => {
    await page.getByRole('button', { name: 'Runs and logs' }).click();
    await expect(page.getByRole('textbox', { name: 'Name' })).toHaveValue('Endurance');
    await expect(page.getByRole('checkbox', { name: 'Keep', exact: true })).toBeChecked();
    const log = await parseLog(await downloadFile(page.getByRole('button', { name: 'Save to a file' })));
    await page.keyboard.press('Escape');
    for (const [name, expected] of Object.entries(readJsonFixture('expected-samples.json'))) {
      const { carUs, values } = log.vehicles[0].signals.find((signal) => signal.name === name);
      const expectedTimesUs = new Set(expected.map(([timeUs]) => timeUs));
      const samples = Array.from(carUs, (timeUs, index) => [timeUs, values[index]]);
      expect(samples.filter(([timeUs]) => expectedTimesUs.has(timeUs)).sort()).toEqual(expected.toSorted());
    }
  });

  await test.step('the database has the released structure, with an unload batch', async () => {
    await expect(async () => {
      await page.evaluate(() => window.dispatchEvent(new Event('pagehide')));
      const actual = JSON.parse(await page.evaluate(exportDatabase));
      // The definitions are an optional feature state, which the released database does not have.
      const { kept, parcels } = actual.stores;
      expect(kept.rows.find(({ value }) => value.name === 'definitions').value.saved).toMatchObject({ version: 1 });
      kept.rows = kept.rows.filter(({ value }) => value.name !== 'definitions');
      for (const { value } of parcels.rows) value.kept = value.kept.filter(([name]) => name !== 'definitions');
      expect(listKeyPaths(actual)).toEqual(listKeyPaths(readJsonFixture('database.json')));
    }).toPass();
  });

  await test.step("the inspector's export has the released structure and strings", async () => {
    await page.keyboard.press('i');
    await page.getByRole('button', { name: 'Drop connection', exact: true }).click();
    await expect(async () => {
      const actual = JSON.parse(await downloadFile(page.getByRole('button', { name: 'Save as JSON' })));
      expect(listKeyPaths(actual)).toEqual(listKeyPaths(addEntrySources(RELEASED_EXPORT)));
      expect(actual).toMatchObject({ format: 'pitwall-link-account', version: 1, link: { state: 'reconnecting' } });
      const listLanes = ({ entries }) => new Set(entries.map((entry) => entry.lane));
      const listKinds = ({ coverage }) => new Set(coverage.flatMap((entry) => entry.spans.map((span) => span.kind)));
      expect(listLanes(actual)).toEqual(listLanes(RELEASED_EXPORT));
      expect(listKinds(actual)).toEqual(listKinds(RELEASED_EXPORT));
    }).toPass();
    await page.getByRole('button', { name: 'Drop connection', exact: true }).click();
    await page.keyboard.press('i');
  });

  await test.step('the released file opens', async () => {
    await openLog(page, 'recording.pitwall', readFixture('recording.pitwall'));
    await expectRecordedSession(page);
  });

  await test.step('a draft layout opens, and web storage keeps its keys and structure', async () => {
    await page.goto(`${site.url}?server=${server.url}&vehicle=kestrel&plot=speed`);
    await expect(page.getByText('Draft page')).toBeVisible();
    // Keys that the release did not have are left out. The manual's test checks that they are documented.
    const listStoredPaths = (areas) =>
      Object.entries(areas)
        .flatMap(([area, items]) =>
          Object.entries(items)
            .filter(([key]) => key in releasedStorage[area])
            .flatMap(([key, text]) => listKeyPaths(JSON.parse(text), `${area} ${key} `)),
        )
        .sort();
    expect(listStoredPaths(await readWebStorage(page))).toEqual(listStoredPaths(releasedStorage));
  });
});
