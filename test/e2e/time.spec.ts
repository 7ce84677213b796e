import { PALETTES } from '../../src/app/ui/theme';
import { expect, findColourPixels, getConnectionStatus, getPixelSpans, getStoredSamples, test } from '../support/page';

const { blue, green } = PALETTES.dark;
const getWaveValue = (seconds) => Math.round(50 + 40 * Math.sin(seconds)) + 0.5;
const getTraceSpans = async (page, colour = blue) =>
  getPixelSpans(await findColourPixels(page.locator('.plot-surface').first(), colour));
const getCoveredFraction = (spans) => spans.reduce((sum, [from, to]) => sum + to - from, 0);
const getReadout = (page) => page.locator('.legend .readout').first();

async function expectFullWindow(page, colour = blue) {
  await expect(async () => {
    const spans = await getTraceSpans(page, colour);
    expect(spans.length).toBe(1);
    expect(getCoveredFraction(spans)).toBeGreaterThan(0.96);
  }).toPass();
}

async function expectAllStored(page, signal, historyS = 30) {
  signal.stop();
  await expect(async () => {
    const storedSamples = (await getStoredSamples(page, 'kestrel')).get('speed');
    const expected = signal.sent.filter(({ createdUs }) => createdUs > signal.startUs - historyS * 1e6);
    expect(storedSamples.slice(-expected.length)).toEqual(expected.map(({ carUs, value }) => [carUs, value]));
  }).toPass();
}

for (const errorMin of [5, -5]) {
  test(`a browser whose clock is ${errorMin} min off, and then changes, shows the full window and loses no sample`, async ({
    page,
    openDashboard,
    sendSignal,
    mapache,
  }) => {
    const skewClock = (offsetMs) => {
      const originalNow = Date.now;
      Date.now = () => originalNow() + offsetMs;
    };
    await page.addInitScript(skewClock, errorMin * 60_000);
    page.on('worker', (worker) => worker.evaluate(skewClock, errorMin * 60_000));
    const speed = sendSignal('speed', getWaveValue);
    await openDashboard('plot=speed');
    await expectFullWindow(page);

    for (const context of [page, ...page.workers()]) await context.evaluate(skewClock, errorMin * -120_000);
    mapache.disconnect();
    const countAtDisconnect = speed.sent.length;
    await expect.poll(() => speed.sent.length).toBeGreaterThan(countAtDisconnect + 30);
    await expectFullWindow(page);
    await expect(getReadout(page)).toHaveAttribute('data-state', 'fresh');
    await expectAllStored(page, speed);
  });
}

test('a car whose clock is an hour off fills the window, keeps its own timestamps, and has its offset shown', async ({
  page,
  openDashboard,
  sendSignal,
}) => {
  const speed = sendSignal('speed', getWaveValue, { getClockErrorS: () => 3600 });
  await openDashboard('plot=speed');
  await expectFullWindow(page);
  await expect(page.getByText('clock +60 min')).toBeVisible();
  await expectAllStored(page, speed);
});

for (const stepS of [-20, 20]) {
  test(`a step of ${stepS} s in the car's clock is marked, and no line joins across it`, async ({
    page,
    openDashboard,
    sendSignal,
  }) => {
    let stepAtS = Infinity;
    const speed = sendSignal('speed', (seconds) => (seconds < stepAtS ? 10.5 : 90.5), {
      rateHz: 10,
      getClockErrorS: (seconds) => (seconds < stepAtS ? 0 : stepS),
    });
    await openDashboard('plot=speed&window=10s');
    await expect(getConnectionStatus(page)).toHaveText(/^Live/);
    stepAtS = (speed.sent.at(-1).createdUs - speed.startUs) / 1e6 + 0.05;
    await expect(page.getByText(`kestrel clock step ${stepS > 0 ? '+' : '−'}20 s`)).toBeVisible();
    await expect(getReadout(page)).toHaveText('90.5');
    await page.keyboard.press('Space');
    await page.addStyleTag({ content: '.plot-annotations { display: none }' });
    const pixels = await findColourPixels(page.locator('.plot-surface'), blue);
    expect(getPixelSpans(pixels).length).toBeGreaterThan(1);
    expect(Math.max(...pixels.columns.filter(Boolean).map(([top, bottom]) => bottom - top))).toBeLessThan(10);
    await expectAllStored(page, speed, 0);
  });
}

test('one sample with a timestamp a year ahead does not move the window', async ({
  page,
  openDashboard,
  sendSignal,
  mapache,
}) => {
  sendSignal('speed', getWaveValue);
  await openDashboard('plot=speed');
  await expect(getConnectionStatus(page)).toHaveText(/^Live/);
  mapache.publish({
    vehicle: 'kestrel',
    name: 'speed',
    value: 50,
    createdUs: mapache.nowUs(),
    carUs: mapache.nowUs() + 365 * 86400e6,
  });
  await expect(page.getByText('kestrel stray timestamp +365 d')).toBeVisible();
  await expect(getReadout(page)).toHaveAttribute('data-state', 'fresh');
  expect(getCoveredFraction(await getTraceSpans(page))).toBeGreaterThan(0.95);
});

test('samples that arrive as 1, 2, 5, 3, 4 are stored in order, and the readout stays at 5', async ({
  page,
  openDashboard,
  sendSignal,
  mapache,
}) => {
  sendSignal('other', getWaveValue, { vehicle: 'harrier' });
  await openDashboard('plot=speed,other&vehicle=harrier');
  await expect.poll(() => [...mapache.model.subscribers].some(({ vehicle }) => vehicle === 'kestrel')).toBe(true);
  const baseUs = mapache.nowUs() - 5e6;
  for (const seconds of [1, 2, 5, 3, 4])
    mapache.publish({
      vehicle: 'kestrel',
      name: 'speed',
      value: seconds,
      createdUs: mapache.nowUs(),
      carUs: baseUs + seconds * 1e6,
    });
  await expect
    .poll(async () => (await getStoredSamples(page, 'kestrel')).get('speed')?.map(([, value]) => value))
    .toEqual([1, 2, 3, 4, 5]);
  await expect(getReadout(page).locator('.readout-value')).toHaveText('5');
});

test('a line has a gap at a radio dropout, and a late upload fills it', async ({
  page,
  openDashboard,
  sendSignal,
  mapache,
}) => {
  const { startUs } = sendSignal(
    'speed',
    (seconds) => (seconds >= -20 && seconds < -10 ? undefined : getWaveValue(seconds)),
    {
      rateHz: 10,
    },
  );
  await openDashboard('plot=speed');
  await expect.poll(async () => (await getTraceSpans(page)).length).toBe(2);
  for (let seconds = -20; seconds < -10; seconds += 0.1) {
    mapache.publish({
      vehicle: 'kestrel',
      name: 'speed',
      value: getWaveValue(seconds),
      createdUs: mapache.nowUs(),
      carUs: Math.round(startUs + seconds * 1e6),
    });
  }
  await expectFullWindow(page);
});

test('a backfilled sample that is 30 s old reads as 30 s old', async ({ page, openDashboard, sendSignal, mapache }) => {
  const { startUs } = sendSignal('speed', (seconds) => (seconds <= -30 ? 42.5 : undefined));
  await openDashboard('plot=speed');
  await expect(getReadout(page)).toHaveAttribute('data-state', 'stale');
  await expect(async () => {
    const [, ageS] = /^42\.5(\d+) s old$/.exec(await getReadout(page).textContent());
    expect(Math.abs(ageS - 30 - (mapache.nowUs() - startUs) / 1e6)).toBeLessThan(2.5);
  }).toPass();
  await expect(getConnectionStatus(page)).toHaveText(/^Car silent/);
});

test('a 1 kHz and a 1 Hz signal both span the window, and the 1 Hz line has no gaps', async ({
  page,
  openDashboard,
  sendSignal,
}) => {
  sendSignal('fast', (seconds) => 20 + Math.sin(seconds), { rateHz: 1000 });
  sendSignal('slow', (seconds) => 30 + Math.sin(seconds), { rateHz: 1 });
  await openDashboard('plot=fast,slow');
  await expectFullWindow(page, blue);
  await expectFullWindow(page, green);
});
