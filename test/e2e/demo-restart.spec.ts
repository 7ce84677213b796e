import { getLapRows } from '../support/definitions';
import { expect, getConnectionStatus, getStoredSamples, test } from '../support/page';
import { setPanels } from '../support/panels';

test("a restart of the demo is a lost span, which the new run's history does not fill even after a reload", async ({
  page,
  driver,
  startCommand,
}) => {
  test.slow();
  const firstRun = await startCommand(['demo']);
  await page.goto(`${firstRun.url}/?vehicle=pw01`);
  await expect(getConnectionStatus(page)).toContainText('Live');
  await expect(page.locator('.panel').first()).toBeVisible();
  await setPanels(page, [
    { kind: 'laps', signals: [] },
    { kind: 'strip', signals: ['ecu_lap_time'] },
  ]);
  const getBestLapTime = async () => (await getLapRows(page)).find((row) => row.includes('Best'))?.[1];
  const getSpans = async (expectedState) =>
    (await driver.getCoverage())[0]?.spans.filter(({ state }) => state === expectedState) ?? [];
  const waitForLiveSpan = (afterUs) =>
    expect
      .poll(async () => (await getSpans('live')).some(({ fromUs, toUs }) => fromUs > afterUs && toUs - fromUs > 3e6), {
        timeout: 30_000,
      })
      .toBe(true);
  await expect.poll(getBestLapTime).toMatch(/^0:4\d/);
  const bestLapTime = await getBestLapTime();
  await waitForLiveSpan(0);

  await firstRun.stop('SIGINT');
  const stoppedUs = Date.now() * 1000;
  await startCommand(['demo', '--port', String(firstRun.port)]);
  // The margins exclude the offset of the car's clock, and samples that were due while the new run was starting.
  const outage = { fromUs: stoppedUs + 300_000, toUs: stoppedUs + 800_000 };
  const expectOutageIsLost = async () => {
    await waitForLiveSpan(stoppedUs);
    const lostSpans = await getSpans('lost');
    expect(lostSpans.filter(({ fromUs, toUs }) => fromUs <= outage.fromUs && toUs >= outage.toUs)).toHaveLength(1);
    const samples = (await getStoredSamples(page, 'pw01')).get('ecu_lap_time');
    expect(samples.filter(([carUs]) => carUs >= outage.fromUs && carUs < outage.toUs)).toEqual([]);
    await expect.poll(getBestLapTime).toBe(bestLapTime);
  };
  await expectOutageIsLost();
  await page.reload();
  await expect(getConnectionStatus(page)).toContainText('Live');
  await expectOutageIsLost();
});
