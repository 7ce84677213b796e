import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'node:path';
import { readLog } from '../../src/logs/read-log';
import { dropFile, openLog } from '../support/files';
import { expect, test } from '../support/page';
import { getPanelByKind } from '../support/panels';
import { getSamplePath } from '../support/samples';

const files = readdirSync(getSamplePath('logs')).filter((name) => name.endsWith('.csv'));
const listSamples = (directory, pattern) =>
  readdirSync(getSamplePath(directory)).flatMap((name) => (pattern.test(name) ? `../${directory}/${name}` : []));
/** The other two inputs are a question and a refusal. */
const otherFiles = [...listSamples('motec', /\.ld$/), ...listSamples('inputs', /^(?!README|haltech|no-header)/)];
const readLogBytes = (file) => readFileSync(getSamplePath(`logs/${file}`));
const sonomaLaps = /7\s*2:06\.798.*2\s*2:06\.300\s*Best\s*1\s*2:08\.100/;
const PANEL_CHECKS = {
  'racecapture-sonoma.csv': (page) => expect(page.locator('.lap-table')).toContainText(sonomaLaps),
  'racechrono.csv': (page) => expect(page.locator('.lap-table')).toContainText(/13\s*1:15\.934/),
  'gr-cup-long.csv': (page) => expect(getPanelByKind(page, 'map')).toBeVisible(),
  'laps-lapindex.csv': (page) => expect(page.locator('.lap-table')).toContainText(/33.*32\s*0:00\.800.*31/),
};

/** Returns the sample count and value digest of each signal in `file`, in the format of `driver.getValueDigests`. */
async function computeValueDigests(file) {
  const { log } = await readLog([readLogBytes(file)], { defaultVehicle: parse(file).name });
  const computeDigest = (values) => `${values.length} ${createHash('sha1').update(values).digest('hex')}`;
  return Object.fromEntries(log.vehicles[0].signals.map(({ name, values }) => [name, computeDigest(values)]));
}

test('each real log dropped on the page opens with all its samples and gets charts', async ({ page, driver, site }) => {
  test.slow();
  await page.goto(site.url);
  for (const file of [...files, ...otherFiles]) {
    const { base: name } = parse(file);
    await openLog(page, name, readLogBytes(file));
    expect(await driver.getValueDigests(), file).toEqual(await computeValueDigests(file));
    await expect(page.locator('.panel canvas:visible').first()).toBeVisible();
    await expect(page.locator('.panel [role=alert]')).toHaveCount(0);
    await PANEL_CHECKS[name]?.(page);
  }
});

test('the page names a Haltech log, and opens a table without a header after two questions', async ({
  page,
  driver,
  site,
}) => {
  await page.goto(site.url);
  await dropFile(page, 'haltech.csv', readLogBytes('../inputs/haltech.csv'));
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('is a Haltech data log');
  await page.keyboard.press('Escape');
  await dropFile(page, 'no-header.csv', readLogBytes('../inputs/no-header.csv'));
  for (const name of [/^Column 1/, /^ms/]) {
    await page.getByRole('radio', { name }).check();
    await page.getByRole('button', { name: 'Read it that way' }).click();
  }
  await page.getByRole('button', { name: 'View the log' }).click();
  const digest = expect.stringMatching(/^6 /);
  expect(await driver.getValueDigests()).toEqual({ 'Column 2': digest, 'Column 3': digest });
});

// One log of each shape: wide, long with many signals, unsorted, and with decimal commas.
for (const file of ['aim-kart.csv', 'gr24-cells.csv', 'gr-cup-long.csv', 'romraider-semicolons.csv']) {
  test(`play of ${file} at maximum speed delivers every sample to the page`, async ({ page, driver, startCommand }) => {
    const player = await startCommand(['play', getSamplePath(`logs/${file}`), '--speed', '1e5', '--vehicle', 'car']);
    const expected = await computeValueDigests(file);
    // `*` does not match a slash.
    await page.goto(`${player.url}/?vehicle=car&signals=*,*/*,*/*/*&plot=none&window=5m`);
    await expect.poll(() => driver.getValueDigests(), { timeout: 60_000 }).toEqual(expected);
  });
}
