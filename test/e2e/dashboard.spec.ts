import { PALETTES } from '../../src/app/ui/theme';
import { startMapache } from '../support/mock-mapache';
import {
  expect,
  expectAccessible,
  findColourPixels,
  getConnectionStatus,
  getPixelSpans,
  getStoredSamples,
  test,
} from '../support/page';

const getWaveValue = (seconds) => Math.round(50 + 40 * Math.sin(seconds)) + 0.5;
const getLengthS = ({ fromUs, toUs }) => (toUs - fromUs) / 1e6;
const getLegendLabels = (page) => page.locator('.legend-label');

test('the connect form reaches a gateway on another origin, and subscribes to two vehicles', async ({
  page,
  site,
  addCleanup,
}) => {
  const gateway = await startMapache({ prefix: '/api' });
  addCleanup(gateway.close);
  const timer = setInterval(() => {
    for (const [vehicle, value] of [
      ['kestrel', 11],
      ['harrier', 22],
    ]) {
      gateway.publish({ vehicle, name: 'ecu_speed', value, carUs: gateway.nowUs(), createdUs: gateway.nowUs() });
    }
  }, 50);
  addCleanup(() => clearInterval(timer));

  await page.goto(site.url);
  await expectAccessible(page);
  await page.getByLabel('Server').fill(`${gateway.url}/live/sse`);
  await page.getByLabel('Vehicles').fill('kestrel, harrier');
  await page.getByRole('textbox', { name: 'Signals' }).fill('ecu_[a-z]*');
  await page.getByRole('button', { name: 'Connect', exact: true }).click();

  await expect(getConnectionStatus(page)).toHaveText(/^Live/);
  await expect.poll(async () => (await getStoredSamples(page, 'harrier')).get('ecu_speed')?.[0][1]).toBe(22);
  await expect.poll(async () => (await getStoredSamples(page, 'kestrel')).get('ecu_speed')?.[0][1]).toBe(11);
  await expect(getLegendLabels(page).first()).toContainText('ecu_speed');
});

test('samples keep arriving during pause, zoom and scroll, and one action returns to live', async ({
  page,
  driver,
  openDashboard,
  sendSignal,
}) => {
  sendSignal('speed', getWaveValue);
  sendSignal('throttle', getWaveValue);
  await openDashboard('plot=speed&plot=throttle&window=30s');
  const firstChart = page.locator('.plot-surface').first();
  await expect(page.locator('.legend .readout').first()).toHaveAttribute('data-state', 'fresh');
  const { x, y, width } = await firstChart.boundingBox();

  await page.mouse.click(x + width / 2, y + 50);
  await expect(page.getByText('Paused')).toBeVisible();
  const getCursorPositions = () =>
    page.locator('.u-cursor-x').evaluateAll((lines) => lines.map((line) => line.getBoundingClientRect().left));
  await expect
    .poll(async () => (await getCursorPositions()).map((left) => (left - x) / width))
    .toEqual([expect.closeTo(0.5), expect.closeTo(0.5)]);
  const getSpeedSamples = async () => (await getStoredSamples(page, 'kestrel')).get('speed');
  const countAtPause = (await getSpeedSamples()).length;
  await expect.poll(async () => (await getSpeedSamples()).length).toBeGreaterThan(countAtPause + 10);

  await page.keyboard.press('ArrowRight');
  const sampleTimeUs = await driver.getCursorUs();
  await page.keyboard.press('ArrowRight');
  expect(((await driver.getCursorUs()) - sampleTimeUs) / 1000).toBeCloseTo(50, 0);

  await page.mouse.move(x + width * 0.25, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.75, y + 50, { steps: 3 });
  await page.mouse.up();
  expect(getLengthS(await driver.getPausedSpan())).toBeCloseTo(15, 0);
  await page.mouse.wheel(0, -200);
  await expect.poll(async () => getLengthS(await driver.getPausedSpan())).toBeLessThan(12);

  // The initial window was 30 s, so earlier samples require a backfill.
  const oldestUs = (await getSpeedSamples())[0][0];
  for (let pressCount = 0; pressCount < 10; pressCount++) await page.keyboard.press('Shift+ArrowLeft');
  await expect.poll(async () => (await getSpeedSamples())[0][0]).toBeLessThan(oldestUs - 3e6);

  await firstChart.dblclick();
  await expect(page.getByText('Paused')).toBeHidden();
  await page.keyboard.press('Space');
  await page.getByRole('button', { name: 'Back to live' }).click();
  expect(await driver.getPausedSpan()).toBeUndefined();
  expect(await driver.getCursorUs()).toBeUndefined();
  expect(await driver.getWindowLengthUs()).toBe(30e6);
});

test('the signal browser discovers 5,000 names on Mapache, searches them, and plots by click and by drag', async ({
  page,
  openDashboard,
  sendSignal,
  mapache,
  addCleanup,
}) => {
  sendSignal('speed', getWaveValue);
  const publishCells = () => {
    for (let cell = 0; cell < 5000; cell++) {
      mapache.publish({
        vehicle: 'kestrel',
        name: `cell_${cell}_temp`,
        value: cell,
        carUs: mapache.nowUs(),
        createdUs: mapache.nowUs(),
      });
    }
  };
  publishCells();
  const timer = setInterval(publishCells, 1000);
  addCleanup(() => clearInterval(timer));
  await openDashboard('plot=speed');
  await page.keyboard.press('/');
  const signalBrowser = page.getByRole('complementary', { name: 'Signals' });
  await expect(signalBrowser).toContainText('5001 on kestrel');
  expect(await signalBrowser.getByRole('listitem').count()).toBeLessThan(60);

  const search = signalBrowser.getByRole('searchbox');
  await search.fill('SPE');
  await expect(signalBrowser.getByRole('listitem')).toHaveText([/^speed\d+\.520 Hz(< 1|\d) s$/]);
  await search.fill('cell_[');
  await expect(signalBrowser.getByRole('alert')).toContainText('has no closing ]');
  await search.fill('cell_49[01]_*');
  await expect(signalBrowser.getByRole('listitem')).toHaveText([/^cell_490_temp490/, /^cell_491_temp491/]);
  await expectAccessible(page);

  await signalBrowser.getByText('cell_490_temp').click();
  await expect(page.getByRole('figure')).toHaveCount(2);
  await signalBrowser.getByText('cell_491_temp').dragTo(page.getByRole('figure').first());
  await expect(getLegendLabels(page)).toHaveText(['speed', 'cell_491_temp', 'cell_490_temp']);
  await expect(page.locator('.legend .readout-value').last()).toHaveText('490');
});

test('samples cause no React render, and an unchanged paused page is not redrawn', async ({
  page,
  openDashboard,
  sendSignal,
}) => {
  await page.addInitScript(() => {
    Object.assign(window, { commitCount: 0, paintCount: 0 });
    window.__REACT_DEVTOOLS_GLOBAL_HOOK__ = {
      supportsFiber: true,
      inject: () => 1,
      onCommitFiberRoot: () => window.commitCount++,
    };
    for (const method of ['putImageData', 'clearRect']) {
      const original = CanvasRenderingContext2D.prototype[method];
      CanvasRenderingContext2D.prototype[method] = function (...args) {
        window.paintCount++;
        original.apply(this, args);
      };
    }
  });
  const { sent } = sendSignal('speed', getWaveValue, { rateHz: 100 });
  await openDashboard('plot=speed');
  const countRendersDuring = async (sampleCount) => {
    const getCounts = () => page.evaluate(() => [window.commitCount, window.paintCount]);
    const before = await getCounts();
    const targetCount = sent.length + sampleCount;
    await expect.poll(() => sent.length).toBeGreaterThan(targetCount);
    const [commitCount, paintCount] = (await getCounts()).map((count, index) => count - before[index]);
    return { commitCount, hasPainted: paintCount > 0 };
  };
  await expect(getConnectionStatus(page)).toHaveText(/^Live/);
  expect(await page.evaluate(() => window.commitCount)).toBeGreaterThan(0);
  await expect.poll(() => countRendersDuring(150)).toEqual({ commitCount: 0, hasPainted: true });
  await page.keyboard.press('Space');
  await expect.poll(() => countRendersDuring(150)).toEqual({ commitCount: 0, hasPainted: false });
});

test('signal names that resemble markup or prototype keys render as text in the light theme', async ({
  page,
  openDashboard,
  sendSignal,
}) => {
  const names = ['<img src=x onerror=alert(1)>', '=cmd()', '__proto__'];
  for (const name of names) sendSignal(name, getWaveValue);
  await openDashboard('plot=*&theme=light');
  await expect.poll(async () => (await getLegendLabels(page).allTextContents()).sort()).toEqual(names);
  expect([...(await getStoredSamples(page, 'kestrel')).keys()].sort()).toEqual(names);
  await expect(page.locator('img')).toHaveCount(0);
  await expect
    .poll(async () => getPixelSpans(await findColourPixels(page.locator('.plot-surface'), PALETTES.light.blue)).length)
    .toBeGreaterThan(0);
  await expectAccessible(page);
});

test('the demo opens with a full window of data, and makes no request to another origin', async ({
  page,
  startCommand,
}) => {
  const demo = await startCommand(['demo']);
  const origins = new Set();
  page.on('request', (request) => origins.add(new URL(request.url()).origin));
  await page.goto(demo.address);
  await expect(getConnectionStatus(page)).toHaveText(/^Live/);
  await expect(async () => {
    const spans = getPixelSpans(await findColourPixels(page.locator('.plot-surface').first(), PALETTES.dark.blue));
    expect(spans[0][0]).toBeLessThan(0.05);
    expect(spans.at(-1)[1]).toBeGreaterThan(0.95);
  }).toPass();
  expect([...origins]).toEqual([demo.url]);
});
