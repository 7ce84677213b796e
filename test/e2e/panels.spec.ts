import { PALETTES } from '../../src/app/ui/theme';
import { expect, findColourPixels, getPixelSpans, injectSamples, test } from '../support/page';
import { circuit, getPanelByKind, setPanels } from '../support/panels';
import { generatePairs } from '../support/series';

const { blue, alarm } = PALETTES.dark;

test.beforeEach(async ({ sendSignal, openDashboard }) => {
  sendSignal('pulse', () => 1, { vehicle: 'timer', rateHz: 5, historyS: 1 });
  await openDashboard('vehicle=timer&plot=pulse&signals=pulse');
});

async function showPanel(page, kind, signals, settings = {}, styles = []) {
  await setPanels(page, [{ kind, signals, settings, vehicles: ['kestrel'], w: 12, h: 12 }], { styles });
  return getPanelByKind(page, kind);
}

/** Returns the bounding box of a `findColourPixels` result. */
function getBoundingBox({ columns }) {
  const matchingColumns = columns.flatMap((column, x) => (column ? [{ x, column }] : []));
  const [top, bottom] = [
    Math.min(...matchingColumns.map(({ column }) => column[0])),
    Math.max(...matchingColumns.map(({ column }) => column[1])),
  ];
  return {
    left: matchingColumns[0].x,
    top,
    width: matchingColumns.at(-1).x - matchingColumns[0].x,
    height: bottom - top,
  };
}

test('a number panel shows its unit, trend and limit, and scales with its tile', async ({ page, driver }) => {
  const limits = [{ value: 100, severity: 'warning' }, { value: 110 }];
  const panel = await showPanel(page, 'number', ['temp'], { limits }, [{ pattern: 'temp', unit: '°C', decimals: 1 }]);
  const { fromUs } = await injectSamples(page, { temp: generatePairs(0, 40, 10, (seconds) => 80 + seconds) });
  const tile = panel.getByRole('listitem');
  for (const [seconds, severity, text] of [
    [10, '', '90.0°C↑ 5.0 in 5 s'],
    [25, 'warning', '105.0°Cabove 100 · ↑ 5.0 in 5 s'],
    [35, 'alarm', '115.0°Cabove 110'],
    [50, '', '119.9°C10 s old'],
  ]) {
    await driver.placeCursor(fromUs + seconds * 1e6);
    await expect(tile).toContainText(text);
    await expect(tile).toHaveAttribute('data-severity', severity);
  }
  const [box, value, unit] = await Promise.all(
    [tile, tile.getByText('119.9'), tile.getByText('°C')].map((part) => part.boundingBox()),
  );
  expect(value.height).toBeGreaterThan(box.height * 0.4);
  expect(unit.x + unit.width).toBeLessThan(box.x + box.width);
});

test('a table of 500 rows renders only the visible rows, sorts, and includes spikes in its minimum and maximum', async ({
  page,
  driver,
}) => {
  const panel = await showPanel(page, 'table', ['never', 'spiky', 's_*']);
  const rows = Array.from({ length: 498 }, (_, index) => [`s_${index}`, generatePairs(57, 60, 1, () => index + 1)]);
  const spiky = generatePairs(0, 60, 1000, (_, index) => ({ 20001: 500, 40003: -500 })[index] ?? 0);
  const { fromUs } = await injectSamples(page, { ...Object.fromEntries(rows), spiky });
  await driver.placeCursor(fromUs + 59.5e6);
  await expect(panel.getByRole('row', { name: 'spiky' }).getByRole('cell')).toHaveText([
    '0',
    '−500',
    '500',
    '1000 Hz',
    '< 1 s',
  ]);
  await expect(panel.getByRole('row', { name: 'never' }).getByRole('cell')).toHaveText(Array(5).fill('–'));
  expect(await panel.getByRole('row').count()).toBeLessThan(40);

  const names = panel.getByRole('rowheader');
  const heading = panel.getByRole('button', { name: 'Value' });
  for (const firstName of ['spiky', 's_497', 'never', 'spiky']) {
    await heading.press('Enter');
    await expect(names.first()).toHaveText(firstName);
  }
  await panel.locator('.table-scroller').evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
  await expect(names.last()).toHaveText('never');
});

test('state lanes show a one-sample change among 60,000, and keys step through the changes in order', async ({
  page,
  driver,
}) => {
  const styles = [
    { pattern: 'word', bits: ['Cut', '', 'Over-current'], colour: 'blue' },
    {
      pattern: 'mode',
      states: [
        [1, 'Driving'],
        [2, 'Fault'],
      ],
    },
  ];
  const panel = await showPanel(page, 'states', ['mode', 'word'], {}, styles);
  const { fromUs } = await injectSamples(page, {
    word: generatePairs(0, 60, 1000, (_, index) => (index === 30_000 ? 4 : 0)),
    mode: [...generatePairs(0, 40, 10, (seconds) => (seconds > 30.05 ? 2 : 1)), ...generatePairs(50, 60, 10, () => 1)],
  });
  await expect(panel.getByRole('listitem')).toHaveText([/^modeDriving/, /^word · Cut/, /^word · Over-current/]);
  await expect(panel.locator('.lane-state-labels > *')).toHaveText(['Driving', 'Fault', 'Driving']);
  const { columns, width } = await findColourPixels(panel.locator('.plot-surface'), blue);
  const tallColumns = columns.map((column) => (column && column[1] - column[0] > 15 ? column : null));
  expect(
    getPixelSpans({ width, columns: tallColumns })
      .flat()
      .map((fraction) => Math.round(fraction * 60)),
  ).toEqual([30, 30]);

  for (const [key, seconds, text] of [
    ['.', 30, 'word: Over-current set'],
    ['.', 30.001, 'word: Over-current cleared'],
    ['.', 30.1, 'mode: Driving to Fault'],
    ['.', 50, 'mode: Fault to Driving, during the preceding gap'],
    ['.', 50, 'No later change'],
    [',', 30.1, 'mode: Driving to Fault'],
  ]) {
    await page.keyboard.press(key);
    await expect(panel).toContainText(text);
    expect(await driver.getCursorUs()).toBe(fromUs + Math.round(seconds * 1e6));
  }
  await panel.getByRole('button', { name: 'Previous change' }).click();
  await expect(panel).toContainText('Over-current cleared');
});

test('a heatmap names the worst fresh cell, and uses red only beyond a limit', async ({ page, driver }) => {
  const cells = { cell_1: 3.6, cell_2: 3.7, cell_4: 3.25, cell_10: 3.65 };
  const panel = await showPanel(page, 'heat', ['cell_*'], { columns: 10 });
  const { fromUs } = await injectSamples(page, {
    ...Object.fromEntries(Object.entries(cells).map(([name, volts]) => [name, generatePairs(0, 60, 1, () => volts)])),
    cell_5: generatePairs(0, 20, 1, () => 2.5),
  });
  await driver.placeCursor(fromUs + 49e6);
  await expect(panel).toContainText('Lowest cell_43.25');
  await expect(panel).toContainText('1 stale, 30 s old · 5 missing');
  const grid = panel.getByRole('img');
  expect(getPixelSpans(await findColourPixels(grid, alarm))).toEqual([]);

  await showPanel(page, 'heat', ['cell_*'], { columns: 10, worst: 'highest', limits: [{ side: 'below', value: 3.3 }] });
  await expect(panel).toContainText('Highest cell_23.70');
  await expect(panel).toContainText('1 below 3.3');
  expect(
    getPixelSpans(await findColourPixels(grid, alarm))
      .flat()
      .map((fraction) => Math.round(fraction * 10)),
  ).toEqual([3, 4]);
  await grid.hover({ position: { x: (await grid.boundingBox()).width * 0.25, y: 20 } });
  await expect(panel).toContainText('cell_3: missing');
});

test('an XY plot pairs 100 Hz with 20 Hz by time, on equal axes, with no points inside a gap', async ({
  page,
  driver,
}) => {
  const panel = await showPanel(page, 'xy', ['x', 'y'], {}, [{ pattern: '?', unit: 'g' }]);
  const getRampValue = (seconds) => seconds / 20 - 1.5;
  const { fromUs } = await injectSamples(page, {
    x: generatePairs(0, 60, 100, getRampValue),
    y: [...generatePairs(0, 20, 20, getRampValue), ...generatePairs(40, 60, 20, getRampValue)],
  });
  await driver.placeCursor(fromUs + 10e6);
  const plot = panel.getByRole('img');
  await expect(async () => {
    const pixels = await findColourPixels(plot, blue);
    const { left, width, height } = getBoundingBox(pixels);
    expect(Math.abs(width - height)).toBeLessThanOrEqual(2);
    const ends = getPixelSpans(pixels)
      .flat()
      .map((fraction) => Math.round(((fraction * pixels.width - left) / width) * 12) * 5);
    expect([ends[0], ...ends.slice(-3)].map(Math.abs)).toEqual([0, 20, 40, 60]);
  }).toPass({ timeout: 15_000 });
  const { left, top, width } = getBoundingBox(await findColourPixels(plot, blue));
  await plot.click({ position: { x: left + width * 0.75, y: top + width * 0.25 } });
  expect(((await driver.getCursorUs()) - fromUs) / 1e7).toBeCloseTo(4.5, 0);
});

test('a map keeps its aspect ratio despite zeros and outliers, marks a gap, and places the cursor on click', async ({
  page,
  driver,
}) => {
  const panel = await showPanel(page, 'map', ['GPS_*']);
  const createFixes = (getCoordinate, outlier) =>
    [...generatePairs(0, 40, 10), ...generatePairs(44, 60, 10)].map(([seconds], index) => [
      seconds,
      index < 20 ? 0 : index === 200 ? outlier : getCoordinate(seconds),
    ]);
  const { fromUs } = await injectSamples(page, {
    GPS_Lat: createFixes(circuit.latitude, 60.01),
    GPS_Long: createFixes(circuit.longitude, 12),
  });
  const map = panel.getByRole('img');
  await expect(map).toContainText('kestrel');
  const pixels = await findColourPixels(map, blue);
  const { left, top, width, height } = getBoundingBox(pixels);
  expect(height).toBeGreaterThan(pixels.height * 0.8);
  expect(width / height).toBeCloseTo(1, 1);
  // The gap covers from one third to just under half of the lap, in the north-west.
  const gap = getBoundingBox(await findColourPixels(map, alarm));
  expect(gap.left + gap.width).toBeLessThan(left + width * 0.6);
  expect(gap.top + gap.height).toBeLessThan(top + height * 0.6);

  await map.click({ position: { x: left + width / 2, y: top + height } });
  expect(((await driver.getCursorUs()) - fromUs) / 1e6).toBeCloseTo(52.5, 0);
});
