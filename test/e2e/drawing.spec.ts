import { PALETTES } from '../../src/app/ui/theme';
import { expect, findColourPixels, getPixelSpans, injectSamples, test } from '../support/page';
import { generatePairs } from '../support/series';

const { blue, green } = PALETTES.dark;
const getPlotSurface = (page) => page.locator('.plot-surface').first();
const findTracePixels = (page, colour = blue) => findColourPixels(getPlotSurface(page), colour);
const setFixedRange = (driver, range) => driver.updateLayout({ styles: [{ pattern: 'x', range }] });

/** Records the y-axis labels of uPlot's latest redraw in `window.labels`. */
const recordAxisLabels = (page) =>
  page.addInitScript(() => {
    const { fillText, clearRect } = CanvasRenderingContext2D.prototype;
    Object.assign(CanvasRenderingContext2D.prototype, {
      clearRect(...args) {
        window.labels = [];
        clearRect.apply(this, args);
      },
      fillText(label, ...args) {
        if (this.textAlign !== 'center') window.labels.push(label);
        fillText.call(this, label, ...args);
      },
    });
  });
const getAxisLabels = (page) => page.evaluate(() => window.labels);

test.beforeEach(async ({ page, sendSignal, openDashboard }) => {
  sendSignal('pulse', () => 1, { vehicle: 'clock' });
  await recordAxisLabels(page);
  await openDashboard('vehicle=clock&plot=x,y&signals=pulse');
});

test('a 10 Hz signal with no samples from 10 to 15 s has a visible gap', async ({ page }) => {
  await injectSamples(page, { x: [...generatePairs(0, 10, 10, Math.sin), ...generatePairs(15, 60, 10, Math.sin)] });
  await expect(async () => {
    expect(
      getPixelSpans(await findTracePixels(page))
        .flat()
        .map((fraction) => Math.round(fraction * 60)),
    ).toEqual([0, 10, 15, 60]);
  }).toPass();
});

test('two spikes among 60,000 zeros are visible at 300 px, and keep their shape during scrolling', async ({
  page,
  driver,
}) => {
  await page.setViewportSize({ width: 400, height: 500 });
  await injectSamples(page, { x: generatePairs(0, 60, 1000, (_, index) => ({ 20001: 500, 40003: -500 })[index] ?? 0) });
  const findSpikes = async () => {
    const { columns, height } = await findTracePixels(page);
    return columns.flatMap((column, x) => (column && column[1] - column[0] > height * 0.3 ? [{ x, column }] : []));
  };
  for (const fraction of [-0.0113, -0.0257, -0.1]) {
    // The chart's height may still be settling after the resize, so a retry measures the spikes again.
    await expect(async () => {
      const [upSpike, downSpike, ...others] = await findSpikes();
      expect(others).toEqual([]);
      expect(upSpike.column[0]).toBeLessThan(downSpike.column[0]);
      await driver.panView(fraction);
      await expect(async () => {
        const movedSpikes = await findSpikes();
        expect(movedSpikes[0].x).toBeGreaterThan(upSpike.x);
        expect(movedSpikes.map(({ x, column }) => [x - movedSpikes[0].x, column])).toEqual([
          [0, upSpike.column],
          [downSpike.x - upSpike.x, downSpike.column],
        ]);
      }).toPass({ timeout: 5_000 });
    }).toPass();
  }
});

for (const [description, getValue, range] of [
  ['a constant 1e14', () => 1e14],
  ['a constant with noise of 2e-7', (_, index) => 12.5 + (index % 3) * 1e-7],
  ['a fixed range with min = max', () => 5, { min: 5, max: 5 }],
  ['a signal near the largest finite numbers', (_, index) => (index < 300 ? 1.7e308 : -1.7e308)],
]) {
  test(`${description} renders with a few distinct ticks`, async ({ page, driver }) => {
    if (range) await setFixedRange(driver, range);
    await injectSamples(page, { x: generatePairs(0, 60, 10, getValue) });
    await expect.poll(async () => getPixelSpans(await findTracePixels(page)).length).toBeGreaterThan(0);
    const labels = await getAxisLabels(page);
    expect(new Set(labels).size).toBe(labels.length);
    expect(labels.length).toBeGreaterThan(1);
    expect(labels.length).toBeLessThan(32);
  });
}

test('1, Infinity, 2, NaN, 3 renders as three points, with the range of the finite values', async ({ page }) => {
  await injectSamples(
    page,
    { x: [1, Infinity, 2, Number.NaN, 3].map((value, index) => [1 + index * 2, value]) },
    { lengthS: 10 },
  );
  await expect
    .poll(async () =>
      getPixelSpans(await findTracePixels(page)).map(([from, to]) =>
        [from, to].map((fraction) => Math.round(fraction * 10)),
      ),
    )
    .toEqual([
      [1, 1],
      [5, 5],
      [9, 9],
    ]);
  expect(await getAxisLabels(page)).toEqual(['1', '2', '3']);
});

test('1 and 2 show beside -7.5e177 on a range fixed at 0 to 10', async ({ page, driver }) => {
  await setFixedRange(driver, { min: 0, max: 10 });
  await injectSamples(
    page,
    {
      x: [
        [2, 1],
        [4, -7.5e177],
        [6, 2],
      ],
    },
    { lengthS: 10 },
  );
  await expect(async () => {
    const { columns, width, height } = await findTracePixels(page);
    const getTopNear = (fraction) =>
      Math.min(...columns.slice(fraction * width - 4, fraction * width + 4).map((column) => column?.[0] ?? height)) /
      height;
    expect(getTopNear(0.2)).toBeCloseTo(0.9, 1);
    expect(getTopNear(0.6)).toBeCloseTo(0.8, 1);
  }).toPass();
});

test('a chart zoomed into a gap shows "No data" and keeps its range', async ({ page, driver }) => {
  const { fromUs } = await injectSamples(page, {
    x: [
      ...generatePairs(0, 10, 10, (seconds) => 300 + seconds),
      ...generatePairs(50, 60, 10, (seconds) => 300 + seconds),
    ],
  });
  await expect.poll(() => getAxisLabels(page)).toContain('300');
  const labelsBefore = await getAxisLabels(page);
  await driver.setViewSpan({ fromUs: fromUs + 20e6, toUs: fromUs + 30e6 });
  await expect(page.getByText('No data')).toBeVisible();
  expect(await getAxisLabels(page)).toEqual(labelsBefore);
});

test('signals of different magnitude get separate scales, and states are drawn as steps', async ({ page }) => {
  await injectSamples(page, {
    x: generatePairs(0, 60, 10, (seconds) => 9000 * Math.sin(seconds / 5)),
    y: generatePairs(0, 60, 0.5, (seconds) => (seconds % 8 < 4 ? 0 : 1)),
  });
  await expect(async () => {
    const { columns, height } = await findTracePixels(page, green);
    expect(columns.filter((column) => column && column[1] - column[0] > height * 0.5).length).toBeGreaterThanOrEqual(
      14,
    );
    const rows = (await findTracePixels(page)).columns.filter(Boolean).flat();
    expect(Math.max(...rows) - Math.min(...rows)).toBeGreaterThan(height * 0.8);
  }).toPass();
});

test('a paused chart stays sharp and keeps its cursor position at pixel ratios 1, 2 and 1.25', async ({
  page,
  driver,
}) => {
  const { fromUs } = await injectSamples(page, {
    x: generatePairs(0, 60, 10, (_, index) => (index === 200 ? 1.5 : 0)),
  });
  await driver.placeCursor(fromUs + 40e6);
  const devtools = await page.context().newCDPSession(page);
  for (const [step, deviceScaleFactor] of [1, 2, 1.25].entries()) {
    await devtools.send('Emulation.setDeviceMetricsOverride', {
      width: 1200 + step * 4,
      height: 700,
      deviceScaleFactor,
      mobile: false,
    });
    await expect(async () => {
      const { sharpness, spike, cursor } = await getPlotSurface(page).evaluate((element) => {
        const area = element.getBoundingClientRect();
        const canvas = element.querySelector('canvas');
        const box = canvas.getBoundingClientRect();
        const row = canvas.getContext('2d').getImageData(0, canvas.height / 2, canvas.width, 1).data;
        const x = row.findIndex((channel, index) => index % 4 === 2 && channel > 200) / 4;
        return {
          sharpness: canvas.width / box.width,
          spike: (box.left + (x / canvas.width) * box.width - area.left) / area.width,
          cursor: (document.querySelector('.u-cursor-x').getBoundingClientRect().left - area.left) / area.width,
        };
      });
      expect(sharpness).toBeCloseTo(deviceScaleFactor, 2);
      expect(spike).toBeCloseTo(1 / 3, 2);
      expect(cursor).toBeCloseTo(2 / 3, 2);
    }).toPass();
  }
});

test('a signal with no samples shows a dash, and a stale one is grey and shows its age', async ({ page }) => {
  await injectSamples(page, { x: generatePairs(0, 20, 10, () => 7.5) });
  const [staleReadout, emptyReadout] = [0, 1].map((index) => page.locator('.legend .readout').nth(index));
  await expect(staleReadout).toHaveText(/^7\.5(39|40) s old$/);
  await expect(emptyReadout).toHaveText('–');
  const toRgb = (hex) =>
    `rgb(${[1, 3, 5].map((offset) => Number.parseInt(hex.slice(offset, offset + 2), 16)).join(', ')})`;
  await expect(staleReadout.locator('.readout-value')).toHaveCSS('color', toRgb(PALETTES.dark.stale));
});

test('a chart panned in both directions matches a full redraw', async ({ page, driver }) => {
  await setFixedRange(driver, { min: -2, max: 2 });
  await injectSamples(page, {
    x: generatePairs(-60, 60, 50, (seconds) => Math.sin(seconds) + Math.sin(seconds * 7) / 3),
  });
  const waitForTwoFrames = () =>
    page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  for (const fraction of [-0.31, 0.17, -0.02, -0.6, 0.45]) {
    const pixelsBeforePan = await findTracePixels(page);
    await driver.panView(fraction);
    // A busy frame defers the chart to a later one.
    await expect.poll(() => findTracePixels(page)).not.toEqual(pixelsBeforePan);
    await waitForTwoFrames();
    const pixelsAfterPan = await findTracePixels(page);
    expect(getPixelSpans(pixelsAfterPan)).toEqual([[0, 1]]);
    await setFixedRange(driver, { min: -2, max: 2 });
    await waitForTwoFrames();
    await expect.poll(() => findTracePixels(page)).toEqual(pixelsAfterPan);
  }
});
