import { readFileSync } from 'node:fs';
import { getLapRows, runCommand } from '../support/definitions';
import { openLog } from '../support/files';
import { parseLog as readLog } from '../support/logs';
import { expect, test } from '../support/page';
import { getPanelByKind } from '../support/panels';
import { getSamplePath } from '../support/samples';

const bytes = readFileSync(getSamplePath('logs/aim-kart.csv'));

const getLapTimesS = async (page) =>
  (await getLapRows(page))
    .slice(1)
    .map(([, time]) => time.split(':').reduce((total, part) => total * 60 + Number(part), 0));

test("a start line set on a kart's map gives its logger's lap times to 0.1 s", async ({ page, driver, site }) => {
  const [{ lapMarksUs }] = (await readLog(bytes)).vehicles;
  const beaconLapTimesS = lapMarksUs.slice(1, -1).map((markUs, index) => (markUs - lapMarksUs[index]) / 1e6);
  const expectBeaconTimes = (toleranceS) =>
    expect(async () => {
      const errorsS = (await getLapTimesS(page)).map((timeS, index) => Math.abs(timeS - beaconLapTimesS[index]));
      expect(errorsS).toHaveLength(beaconLapTimesS.length);
      expect(Math.max(...errorsS)).toBeLessThan(toleranceS);
    }).toPass();
  await page.goto(site.url);
  await openLog(page, 'aim-kart.csv', bytes);
  await expectBeaconTimes(0.001);
  const beaconLapRows = await getLapRows(page);

  await driver.placeCursor(lapMarksUs[3]);
  await runCommand(page, 'Start line at the cursor');
  await page.getByRole('button', { name: 'Undo' }).click();
  await expect.poll(() => getLapRows(page)).toEqual(beaconLapRows);
  await runCommand(page, 'Start line at the cursor');
  const map = getPanelByKind(page, 'map');
  const line = map.getByRole('img', { name: 'The start line' }).locator('path').first();
  await expect.poll(() => getLapRows(page)).not.toEqual(beaconLapRows);
  await expectBeaconTimes(0.1);

  await expect(page.getByRole('button', { name: 'Undo' })).toBeHidden();

  // Draw the same line with the pointer, in the opposite direction.
  const ends = await line.evaluate((path) =>
    [path.getTotalLength(), 0]
      .map((distance) => path.getPointAtLength(distance).matrixTransform(path.getScreenCTM()))
      .map(({ x, y }) => ({ x, y })),
  );
  await map.getByRole('button', { name: 'Start line' }).click();
  await page.mouse.move(ends[0].x, ends[0].y);
  await page.mouse.down();
  await page.mouse.move(ends[1].x, ends[1].y, { steps: 3 });
  await page.mouse.up();
  await expect(line).toHaveCount(1);
  await expect(page.getByRole('button', { name: 'Undo' })).toBeVisible();
  await expectBeaconTimes(0.1);
});
