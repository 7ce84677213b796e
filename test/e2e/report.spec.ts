import { readFile } from 'node:fs/promises';
import { runCommand, setDefinitions } from '../support/definitions';
import { openLog } from '../support/files';
import { expect, test } from '../support/page';

const ROWS = Array.from(
  { length: 300 },
  (_, row) => `${row / 10},${row >= 250 && row < 280 ? '' : row % 100},${Math.floor(row / 100)},${row}\n`,
);
const LOG = `Driver,<b>A</b>\nTime (s),Speed (km/h),Lap,Distance (m)\n${ROWS.join('')}`;
const RULE = {
  id: 'fast',
  name: 'Too fast',
  severity: 'warning',
  kind: 'limit',
  signal: 'Speed',
  above: 95,
  holdMs: 0,
};

test('a run report has the details, laps, sectors, alarms, markers, gaps and charts, and needs no other file', async ({
  page,
  site,
}) => {
  await page.goto(`${site.url}?theme=dark`);
  await openLog(page, 'run.csv', LOG);
  await setDefinitions(page, {
    alarms: [RULE],
    laps: {
      source: { kind: 'counter', signal: 'Lap' },
      distance: { kind: 'distance', signal: 'Distance', unit: 'm' },
      sectors: [0.25],
    },
  });
  await expect(page.getByText('Too fast').first()).toBeVisible();
  await page.keyboard.press('m');
  const [download] = await Promise.all([page.waitForEvent('download'), runCommand(page, 'Save a run report')]);
  await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');

  await page.goto('about:blank');
  await page.setContent(await readFile(await download.path(), 'utf8'));
  for (const name of [
    /^Driver <b>A<\/b>$/,
    /^run 1 0:10\.000 0:10\.000 0\.000 best$/,
    /^Ideal 0:10\.000 2\.500 7\.500$/,
    /^run Too fast warning Speed 0:09\.600/,
    /^M1 /,
    /^run Speed No data for 3 s$/,
  ])
    await expect(page.getByRole('row', { name })).toBeVisible();
  expect(
    await page
      .getByRole('img')
      .first()
      .evaluate((image) => image.naturalWidth),
  ).toBeGreaterThan(100);
});
