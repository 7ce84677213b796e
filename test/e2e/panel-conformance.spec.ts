/** Requirements for every panel type. The types come from the registry, so a new one is tested automatically. */
import { expect, expectAccessible, injectSamples, test } from '../support/page';
import { loadPanelTypes } from '../support/page-driver';
import { circuit, getPanelByKind, setPanels } from '../support/panels';
import { generatePairs } from '../support/series';

/** Signals that every panel type can display. */
const SIGNALS = {
  gps_latitude: circuit.latitude,
  gps_longitude: circuit.longitude,
  speed: (seconds) => 150.5 + seconds,
};
const SIGNAL_NAMES = Object.keys(SIGNALS);
const AGE_PATTERN = /\d (ms|s|min) old/;

let panelTypes = [];
/** The panel types that display their assigned signals. */
let signalPanelTypes = [];

test.beforeAll(async () => {
  panelTypes = await loadPanelTypes();
  signalPanelTypes = panelTypes.filter(({ usesSignals }) => usesSignals);
  expect(signalPanelTypes.length).toBeGreaterThanOrEqual(7);
});

test.beforeEach(async ({ page, sendSignal, openDashboard }) => {
  sendSignal('pulse', () => 1, { vehicle: 'clock', rateHz: 5, historyS: 1 });
  await openDashboard('vehicle=clock&plot=pulse&signals=pulse');
  // The error boundary retries a failed panel, so record each error before it disappears.
  await page.evaluate(() => {
    window.panelErrors = [];
    const recordErrors = () =>
      window.panelErrors.push(
        ...[...document.querySelectorAll('.panel > .empty[role=alert]')].map((alert) => alert.textContent),
      );
    new MutationObserver(recordErrors).observe(document.body, { childList: true, subtree: true });
  });
});

test.afterEach(async ({ page }) => expect(await page.evaluate(() => [...new Set(window.panelErrors)])).toEqual([]));

const showAllPanelTypes = (page, signals = SIGNAL_NAMES, vehicle = 'kestrel') =>
  setPanels(
    page,
    panelTypes.map(({ id }) => ({ kind: id, signals, vehicles: [vehicle] })),
  );

const createSamples = (...spans) =>
  Object.fromEntries(
    SIGNAL_NAMES.map((name) => [
      name,
      spans.flatMap(([fromS, toS]) => generatePairs(fromS, toS, 10, (seconds) => SIGNALS[name](seconds))),
    ]),
  );

/** Returns each panel's visible text and a digest of its canvases, by panel type. */
const capturePanels = (page) =>
  page.evaluate(() => {
    const computeDigest = (canvas) => {
      if (canvas.width * canvas.height === 0) return 0;
      const { buffer } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;
      return new Int32Array(buffer).reduce((sum, pixel) => (Math.imul(sum, 31) + pixel) | 0, 0);
    };
    const capturePanel = (panel) => ({
      // biome-ignore lint/performance/useDomNodeTextContent: only visible text counts
      text: panel.innerText,
      pixels: [...panel.querySelectorAll('canvas')].map(computeDigest).join(),
    });
    return Object.fromEntries(
      [...document.querySelectorAll('.panel')].map((panel) => [panel.dataset.kind, capturePanel(panel)]),
    );
  });

/** Waits until `check` passes for each of `signalPanelTypes`, and returns the snapshot that passed. */
async function expectEachPanel(page, check) {
  let snapshot = {};
  await expect(async () => {
    snapshot = await capturePanels(page);
    for (const { id } of signalPanelTypes) check(expect(snapshot[id]?.text, id), snapshot[id], id);
  }).toPass({ timeout: 15_000, intervals: [100, 250] });
  return snapshot;
}

/** Captures a paused page once it stops changing. A panel that has just loaded paints one frame later. */
async function captureStablePanels(page) {
  let snapshot = {};
  await expect(async () => {
    snapshot = await expectEachPanel(page, expectFresh);
    await waitForFrames(page);
    await expectPanelsEqual(page, snapshot);
  }).toPass({ timeout: 30_000 });
  return snapshot;
}

const waitForFrames = (page) =>
  page.evaluate(async () => {
    for (let frame = 0; frame < 5; frame++) await new Promise(requestAnimationFrame);
  });

const expectFresh = (text) => {
  text.toMatch(/\d/);
  text.not.toMatch(AGE_PATTERN);
  text.not.toMatch(/No data/);
};

test('a signal with no samples shows a dash or "No data", and never a number', async ({ page }) => {
  await showAllPanelTypes(page);
  await expectEachPanel(page, (text) => {
    text.toMatch(/–|No data/);
    text.not.toMatch(/(^|\s)0(\.0+)?(\s|$)|NaN|undefined/);
  });
});

test('a paused panel is unchanged while samples arrive, and a stale signal shows its age', async ({
  page,
  driver,
  sendSignal,
}) => {
  const senders = SIGNAL_NAMES.map((name) =>
    sendSignal(name, (seconds) => SIGNALS[name](seconds), { rateHz: 10, historyS: 20 }),
  );
  await showAllPanelTypes(page);
  await expectEachPanel(page, expectFresh);
  const getSpeedSampleCount = () => driver.getSampleCount('kestrel', 'speed');
  await expect.poll(getSpeedSampleCount).toBeGreaterThan(200);

  const { startUs } = senders[0];
  await driver.setViewSpan({ fromUs: startUs - 18e6, toUs: startUs - 8e6 });
  await expectEachPanel(page, expectFresh);
  await expect(async () => {
    const [before, count] = [await capturePanels(page), await getSpeedSampleCount()];
    await expect.poll(getSpeedSampleCount).toBeGreaterThan(count + 10);
    await expectPanelsEqual(page, before);
  }).toPass({ timeout: 15_000 });

  for (const sender of senders) sender.stop();
  await page.keyboard.press('l');
  await expectEachPanel(page, (text) => text.toMatch(AGE_PATTERN));
  await expectAccessible(page);
});

async function expectPanelsEqual(page, expected) {
  const snapshot = await capturePanels(page);
  for (const { id } of signalPanelTypes) expect(snapshot[id], id).toEqual(expected[id]);
}

test('panels follow the shared cursor, and show no value as fresh inside a gap', async ({ page, driver }) => {
  await showAllPanelTypes(page);
  const { fromUs } = await injectSamples(page, createSamples([0, 20], [40, 60]));
  await driver.placeCursor(fromUs + 5e6);
  const earlySnapshot = await captureStablePanels(page);
  await driver.placeCursor(fromUs + 50e6);
  await expectEachPanel(page, (text, _snapshot, id) => {
    expectFresh(text);
    text.not.toBe(earlySnapshot[id].text);
  });
  await driver.placeCursor(fromUs + 30e6);
  await expectEachPanel(page, (text) => text.toMatch(/10 s old/));
  await driver.setViewSpan({ fromUs: fromUs + 25e6, toUs: fromUs + 35e6 });
  await expectEachPanel(page, (text, _snapshot, id) =>
    text.toMatch(earlySnapshot[id].pixels ? /No data/ : AGE_PATTERN),
  );
});

test('a panel stays sharp and within its bounds at any size and pixel ratio, and is identical at its original size', async ({
  page,
  driver,
}) => {
  // This vehicle has no subscription, so no coverage overlay changes between snapshots.
  await showAllPanelTypes(page, SIGNAL_NAMES, 'parked');
  const { fromUs } = await injectSamples(page, createSamples([0, 60]), { vehicle: 'parked' });
  await driver.placeCursor(fromUs + 30e6);
  const before = await captureStablePanels(page);
  const session = await page.context().newCDPSession(page);
  const resizeViewport = (width, height, deviceScaleFactor) =>
    session.send('Emulation.setDeviceMetricsOverride', { width, height, deviceScaleFactor, mobile: false });
  const findMissizedPanels = () =>
    page.evaluate(() =>
      [...document.querySelectorAll('.panel')].flatMap((panel) => {
        const isBlurred = (canvas) =>
          Math.abs(canvas.width - canvas.getBoundingClientRect().width * devicePixelRatio) > 1;
        const isOutside = (canvas) => !canvas.matches('.plot-tile') && canvas.offsetWidth > panel.offsetWidth;
        const visibleCanvases = [...panel.querySelectorAll('canvas')].filter((canvas) => canvas.checkVisibility());
        const isMissized = visibleCanvases.some((canvas) => isBlurred(canvas) || isOutside(canvas));
        return isMissized ? [panel.dataset.kind] : [];
      }),
    );
  for (const [width, height, ratio] of [
    [1024, 768, 2],
    [1200, 700, 1.25],
  ]) {
    await resizeViewport(width, height, ratio);
    await page.waitForFunction((ratio) => devicePixelRatio === ratio, ratio);
    await expect.poll(findMissizedPanels).toEqual([]);
  }
  await resizeViewport(200, 160, 1);
  await page.waitForFunction(() => innerWidth === 200);
  await waitForFrames(page);
  await resizeViewport(1440, 900, 1);
  await expect(() => expectPanelsEqual(page, before)).toPass({ timeout: 15_000 });
});

test('signal names with markup render as text, and extreme values cause no error', async ({ page, driver }) => {
  const names = ['<img src=x onerror=alert(1)> lat', '=cmd() lon', '__proto__'];
  const extremeValues = [
    1,
    Number.POSITIVE_INFINITY,
    2,
    Number.NaN,
    -7.5e177,
    1.7e308,
    -1.7e308,
    Number.NEGATIVE_INFINITY,
    5e-324,
    0,
    1e14,
  ];
  await showAllPanelTypes(page, names);
  const samples = generatePairs(0, 60, 1, (_, index) => extremeValues[index % extremeValues.length]);
  const { fromUs } = await injectSamples(page, Object.fromEntries(names.map((name) => [name, samples])));
  await expect(getPanelByKind(page, 'table')).toContainText(names[0]);
  for (const index of extremeValues.keys()) {
    await driver.placeCursor(fromUs + (22 + index) * 1e6);
    await expectEachPanel(page, (text) => {
      text.toMatch(/\S/);
      text.not.toMatch(/undefined|Infinity|\[object/);
    });
  }
  await expect(page.locator('.panel img')).toHaveCount(0);
  await expect(getPanelByKind(page, 'number')).toContainText('__proto__');
});

test('every panel type has default settings, and its edited settings persist across a reload', async ({ page }) => {
  test.slow();
  for (const { id, hasDefaultSettings } of panelTypes) expect(hasDefaultSettings, id).toBe(true);
  await showAllPanelTypes(page);
  const editableTypes = panelTypes.filter(({ hasEditor }) => hasEditor);
  const editor = page.getByRole('dialog').locator('.form.dialog-section');
  const controls = editor.locator('input, select');
  const getControlValues = () =>
    controls.evaluateAll((elements) =>
      elements.map((control) => (control.type === 'checkbox' ? control.checked : control.value)),
    );
  const withEditor = async (id, action) => {
    await getPanelByKind(page, id).getByRole('button', { name: 'Panel settings' }).dispatchEvent('click');
    await expect(editor.locator('> *').first()).toBeVisible();
    await action();
    await page.getByRole('button', { name: 'Done' }).dispatchEvent('click');
  };

  const enteredValues = new Map();
  for (const { id } of editableTypes) {
    await withEditor(id, async () => {
      for (const button of await editor.getByRole('button', { name: 'Add a limit' }).all())
        await button.dispatchEvent('click');
      const initialValues = await getControlValues();
      // A change may add or remove the controls after it.
      for (let index = 0; index < (await controls.count()); index++) {
        const control = controls.nth(index);
        const { type, last } = await control.evaluate(({ type, options }) => ({ type, last: options?.length - 1 }));
        if (type === 'checkbox') await control.dispatchEvent('click');
        else if (type === 'select-one') await control.selectOption({ index: last });
        else await control.fill(String(index + 2));
      }
      enteredValues.set(id, await getControlValues());
      if (initialValues.length > 0) expect(enteredValues.get(id), id).not.toEqual(initialValues);
    });
  }
  expect(await page.evaluate(() => window.panelErrors)).toEqual([]);
  await page.reload();
  for (const { id } of editableTypes)
    await withEditor(id, () => expect.poll(getControlValues, id).toEqual(enteredValues.get(id)));
});
