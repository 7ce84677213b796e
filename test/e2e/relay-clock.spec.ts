import { connectAsync } from 'mqtt';
import { expect, getConnectionStatus, getStoredSamples, test } from '../support/page';

const HOUR_MS = 3_600_000;

test("the page keeps its history through steps of the relay's clock, and does not blame the car", async ({
  page,
  driver,
  startCommand,
  addCleanup,
}) => {
  const preloadUrl = new URL('../support/clock-step-preload.js', import.meta.url);
  const relay = await startCommand(['serve'], { env: { NODE_OPTIONS: `--import=${preloadUrl}` } });
  const car = await connectAsync(relay.mqttUrl, { reconnectPeriod: 0 });
  addCleanup(() => car.endAsync(true));
  let sentCount = 0;
  const timer = setInterval(() => {
    car.publish('query/live/car/stamped', JSON.stringify({ value: sentCount, timestamp: Date.now() * 1000 }));
    car.publish('query/live/car/bare', String(sentCount++));
  }, 50);
  addCleanup(() => clearInterval(timer));
  const getValues = async (name) => (await getStoredSamples(page, 'car')).get(name)?.map(([, value]) => value) ?? [];
  await page.goto(`${relay.url}/?vehicle=car&plot=stamped,bare&window=20s`);
  await expect(getConnectionStatus(page)).toHaveText(/^Live/);
  await expect.poll(async () => (await getValues('bare')).length).toBeGreaterThan(60);

  for (const [stepMs, text] of [
    [2 * HOUR_MS, 'forward by 7200 s'],
    [-2 * HOUR_MS, 'back by 7200 s'],
  ]) {
    relay.child.stdin.write(`${stepMs}\n`);
    await expect(page.getByText(`The relay's clock was set ${text}`)).toBeVisible();
    const targetCount = sentCount + 60;
    await expect.poll(async () => (await getValues('bare')).length).toBeGreaterThan(targetCount);
    const expectedUs = (Date.now() + Math.max(0, stepMs)) * 1000;
    expect(await driver.getLiveTimeUs()).toBeCloseTo(expectedUs, -8);
  }

  await expect(page.getByText(/^server clock step/)).toHaveCount(2);
  await expect(page.getByText(/^car clock step/)).toHaveCount(0);
  await expect(page.locator('.clock-offset')).toHaveCount(0);
  clearInterval(timer);
  for (const name of ['stamped', 'bare'])
    await expect.poll(() => getValues(name)).toEqual([...Array(sentCount).keys()]);
});
