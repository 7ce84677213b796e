import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { INSECURE_HOST } from '../support/browser';
import { startMapache } from '../support/mock-mapache';
import { test as base, expect, expectAccessible, getConnectionStatus } from '../support/page';
import { createPageDriver } from '../support/page-driver';
import { findFreePort } from '../support/pitwall';

const LAYOUT_V1_PATH = fileURLToPath(new URL('../support/fixtures/layout-version-1.json', import.meta.url));
const LAYOUT_STORAGE_KEY = 'pitwall.layout kestrel';

const test = base.extend({
  /** The URL, on an insecure origin, for a car with four signals. Its default page has three charts. */
  dashboardUrl: async ({ site, mapache, sendSignal }, use) => {
    for (const name of ['speed', 'throttle', 'oil_temp', 'water_temp'])
      sendSignal(name, () => 2, { rateHz: 2, historyS: 5 });
    await use(`${site.url}?server=${mapache.url}&vehicle=kestrel`.replaceAll('127.0.0.1', INSECURE_HOST));
  },
});

const getPanels = (page) => page.getByRole('figure');
const getPanel = (page, name) => page.getByRole('figure', { name, exact: true });
const getTabs = (page) => page.getByRole('tab');
const getButton = (scope, name) => scope.getByRole('button', { name, exact: true });
const getField = (page, name) => page.getByRole('dialog').getByLabel(name, { exact: true });
const getSavedLayout = (page) => page.evaluate((key) => localStorage.getItem(key), LAYOUT_STORAGE_KEY);

async function openAndExpectPanels(page, url, count = 3) {
  await page.goto(url);
  await expect(getPanels(page)).toHaveCount(count);
}

async function runCommandByKeyboard(page, label) {
  await page.keyboard.press('Control+k');
  await expect(page.getByRole('combobox', { name: 'Find a command' })).toBeFocused();
  await page.keyboard.type(label);
  await expect(page.getByRole('option', { selected: true })).toContainText(label);
  await page.keyboard.press('Enter');
}

async function renamePage(page, name) {
  await runCommandByKeyboard(page, 'Rename the page');
  await getField(page, 'Name').fill(name);
  await page.keyboard.press('Enter');
}

test('an edited page persists across a reload, and opens from its share link in a new profile and in kiosk mode', async ({
  page,
  dashboardUrl,
  browser,
  addCleanup,
}) => {
  await openAndExpectPanels(page, `${dashboardUrl}#token=hush-hush`);
  expect(await page.evaluate(() => isSecureContext)).toBe(false);
  await getButton(page, 'Add a page').click();
  await renamePage(page, 'Cooling');

  await page.keyboard.press('/');
  await page.getByRole('searchbox').fill('oil');
  await expect(page.locator('.signal')).toHaveCount(1);
  await page.keyboard.press('Enter');
  await page.getByRole('searchbox').fill('');
  await page.locator('.signal', { hasText: 'speed' }).dragTo(getPanel(page, 'oil_temp'));
  await expect(getPanel(page, 'oil_temp, speed').locator('.readout-value')).toHaveText(['2', '2']);
  await getPanels(page).locator('.legend li').last().hover();
  await getButton(page, 'Remove speed').click();
  await page.getByRole('searchbox').press('Escape');

  await getButton(page, 'Add a panel').click();
  await page.getByRole('menuitem', { name: 'Strip chart' }).click();
  await getField(page, 'Signals').fill('*_temp');
  await getButton(page, 'Style *_temp').click();
  await getField(page, 'Unit').fill('°C');
  await getField(page, 'Decimals').fill('2');
  await getButton(page.getByRole('dialog', { name: 'Signal styles' }), 'Done').click();
  const size = page.viewportSize();
  await page.setViewportSize({ ...size, height: 400 });
  await expect(getButton(page, 'Done')).toBeInViewport({ ratio: 1 });
  await page.setViewportSize(size);
  await getButton(page, 'Done').click();

  const expectCustomPanels = async (targetPage) => {
    await expect(getPanel(targetPage, '*_temp').locator('.readout')).toHaveText(['2.00°C', '2.00°C']);
    await expect(getPanel(targetPage, 'oil_temp')).toBeVisible();
  };
  await page.reload();
  await expectCustomPanels(page);
  await getButton(page, 'Menu').click();
  await page.getByRole('menuitem', { name: 'Layout', exact: true }).click();
  await page.getByRole('menuitem', { name: 'Share the layout as a link' }).click();
  await getButton(page, 'Copy the link').click();
  await expect(page.getByText('Copied.')).toBeVisible();
  const link = await getField(page, 'Link').inputValue();
  expect(link).not.toContain('hush');
  await getField(page, 'Open as a wall').check();
  await expect(getField(page, 'Link')).toHaveValue(/kiosk/);
  const kioskLink = await getField(page, 'Link').inputValue();

  const profile = await browser.newContext();
  addCleanup(() => profile.close());
  const otherPage = await profile.newPage();
  await otherPage.goto(kioskLink);
  await expectCustomPanels(otherPage);
  await expect(otherPage.getByRole('dialog').or(otherPage.locator('.notice'))).toHaveText([/may go to sleep/]);
  expect(await getSavedLayout(otherPage)).toBeNull();
  await otherPage.goto(link);
  await expectCustomPanels(otherPage);
  await otherPage.goto(dashboardUrl);
  await expect(getTabs(otherPage)).toHaveText(['Overview', 'Cooling']);

  await renamePage(otherPage, 'Mine');
  const savedBefore = await getSavedLayout(otherPage);
  await otherPage.goto(link);
  await getButton(otherPage, 'Keep them, or go back').click();
  expect(await getSavedLayout(otherPage)).toBe(savedBefore);
  await getButton(otherPage, 'Add to my layout').click();
  await expect(getTabs(otherPage)).toHaveCount(4);
  await expect(getTabs(otherPage).filter({ hasText: 'Mine' })).toHaveCount(1);
});

test('charts from a URL fill the screen, and change the saved layout only when the user keeps them', async ({
  page,
  dashboardUrl,
}) => {
  await openAndExpectPanels(page, dashboardUrl);
  await renamePage(page, 'Mine');
  const savedBefore = await getSavedLayout(page);
  await openAndExpectPanels(page, `${dashboardUrl}&signals=*_temp,speed`, 2);
  await expect(getPanel(page, 'oil_temp, water_temp')).toBeVisible();
  await openAndExpectPanels(page, `${dashboardUrl}${'&plot=speed'.repeat(13)}`, 13);
  expect(await page.locator('.page').evaluate((grid) => grid.scrollHeight - grid.clientHeight)).toBe(0);
  await renamePage(page, 'Many');
  await page.reload();
  await expect(getTabs(page)).toHaveText(['Many']);
  expect(await getSavedLayout(page)).toBe(savedBefore);
  await getButton(page, 'Keep these pages').click();
  await getButton(page, 'Add to my layout').click();
  await page.reload();
  await expect(getTabs(page)).toHaveText(['Mine', 'Many']);
  await page.goto(dashboardUrl.replace('kestrel', 'merlin'));
  await expect(getTabs(page)).toHaveText(['Overview']);
});

test('the default page is generated once the server starts and the car publishes', async ({
  page,
  site,
  addCleanup,
}) => {
  const port = await findFreePort();
  await page.goto(`${site.url}?server=http://127.0.0.1:${port}&vehicle=kestrel`);
  await expect(getTabs(page)).toHaveText(['Overview']);
  const mapache = await startMapache({ port });
  addCleanup(mapache.close);
  await expect(getConnectionStatus(page)).toHaveText(/^No data yet Nothing has arrived for “kestrel”/, {
    timeout: 30_000,
  });
  const nowUs = mapache.nowUs();
  mapache.publish({ vehicle: 'kestrel', name: 'speed', value: 7, createdUs: nowUs, carUs: nowUs });
  await expect(getPanel(page, 'speed').locator('.readout-value')).toHaveText('7');
});

test('two windows synchronize their edits, and undo reverts only the local edit', async ({
  page,
  dashboardUrl,
  context,
}) => {
  const otherPage = await context.newPage();
  await Promise.all([openAndExpectPanels(page, dashboardUrl), openAndExpectPanels(otherPage, dashboardUrl)]);
  const addFiveCharts = (targetPage, name) =>
    createPageDriver(targetPage).evaluate(async (pageDriver, name) => {
      for (let count = 0; count < 5; count++) {
        pageDriver.addChart([`${name}${count}`]);
        await new Promise((resolve) => setTimeout(resolve));
      }
    }, name);
  await Promise.all([addFiveCharts(page, 'left'), addFiveCharts(otherPage, 'right')]);
  for (const targetPage of [page, otherPage]) await expect(getPanels(targetPage)).toHaveCount(13);
  await page.keyboard.press('Control+z');
  await expect(getPanel(otherPage, 'left4')).toHaveCount(0);
  await otherPage.reload();
  await expect(getPanels(otherPage)).toHaveCount(12);
  await expect(getPanel(otherPage, 'right4')).toBeVisible();
});

test('the keyboard alone names, moves and resizes panels, and arranges pages', async ({
  page,
  driver,
  dashboardUrl,
}) => {
  await openAndExpectPanels(page, dashboardUrl);
  const pressKeys = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const moveHandle = getButton(getPanels(page).first(), 'Move the panel');
  await expect(async () => {
    await pressKeys('Tab');
    expect(await moveHandle.evaluate((element) => element === document.activeElement)).toBe(true);
  }).toPass({ intervals: [0] });
  await pressKeys('p');
  await expect(getField(page, 'Title')).toBeFocused();
  await page.keyboard.type('Pace');
  await pressKeys('Escape');
  await expect(moveHandle).toBeFocused();
  await pressKeys('Control+z');
  await expect(getPanel(page, 'speed')).toBeVisible();
  await pressKeys('Control+Shift+Z');
  await expect(getPanel(page, 'Pace')).toBeVisible();
  await pressKeys('ArrowDown', 'Shift+ArrowLeft', 'Shift+ArrowDown');
  await expect
    .poll(() => driver.getPanelRects())
    .toEqual([
      [0, 8, 23, 9],
      [0, 0, 24, 8],
      [0, 17, 24, 7],
    ]);

  await runCommandByKeyboard(page, 'Duplicate the page');
  await runCommandByKeyboard(page, 'Move the page left');
  await expect(getTabs(page)).toHaveText(['Overview 2', 'Overview']);
  await pressKeys('PageDown');
  await expect(page.getByRole('tab', { selected: true })).toHaveText('Overview');
  await runCommandByKeyboard(page, 'Delete the page');
  await expect(getTabs(page)).toHaveText(['Overview 2']);
});

test('arrow keys pressed while their chunk is loading are applied in order', async ({ page, driver, dashboardUrl }) => {
  const chunkGate = Promise.withResolvers();
  let isChunkRequested = false;
  await page.route('**/arrange-*.js', async (route) => {
    isChunkRequested = true;
    await chunkGate.promise;
    await route.continue();
  });
  await openAndExpectPanels(page, dashboardUrl);
  await getButton(getPanels(page).first(), 'Move the panel').focus();
  // The panel is full width, so each move right succeeds only after the preceding resize.
  for (let step = 0; step < 8; step++) {
    await page.keyboard.press('Shift+ArrowLeft');
    await page.keyboard.press('ArrowRight');
  }
  await expect.poll(() => isChunkRequested).toBe(true);
  chunkGate.resolve();
  await expect.poll(async () => (await driver.getPanelRects())[0]).toEqual([8, 0, 16, 8]);
});

test.describe('on a tablet', () => {
  test.use({ hasTouch: true, viewport: { width: 1024, height: 768 } });

  test('touch and mouse move and resize panels without recreating a chart', async ({
    page,
    driver,
    dashboardUrl,
    context,
  }) => {
    await openAndExpectPanels(page, dashboardUrl);
    const canvas = await getPanel(page, 'speed').locator('canvas').first().elementHandle();
    const getCentre = async (locator) => {
      const { x, y, width, height } = await locator.boundingBox();
      return { x: x + width / 2, y: y + height / 2 };
    };
    const { width, height } = await page.locator('.page').boundingBox();
    const touch = await context.newCDPSession(page);
    await getPanel(page, 'speed').locator('.legend').tap();
    const corner = await getCentre(getPanel(page, 'speed').locator('.panel-corner'));
    await touch.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [corner] });
    await touch.send('Input.dispatchTouchEvent', {
      type: 'touchMove',
      touchPoints: [{ ...corner, x: corner.x - width / 2 }],
    });
    await touch.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
    await expect.poll(async () => (await driver.getPanelRects())[0]).toEqual([0, 0, 12, 8]);

    const moveHandle = await getCentre(getButton(getPanel(page, 'speed'), 'Move the panel'));
    await page.mouse.move(moveHandle.x, moveHandle.y);
    await page.mouse.down();
    await page.mouse.move(moveHandle.x + width / 2, moveHandle.y + height * 0.9, { steps: 3 });
    await page.mouse.up();
    await expect
      .poll(() => driver.getPanelRects())
      .toEqual([
        [12, 16, 12, 8],
        [0, 0, 24, 8],
        [0, 8, 24, 8],
      ]);
    expect(await canvas.evaluate((element) => element.isConnected)).toBe(true);
    await expect(getButton(page, 'Menu')).toBeInViewport({ ratio: 1 });
  });
});

test('a corrupt share link, a newer saved layout and full storage are reported, and no data is lost', async ({
  page,
  dashboardUrl,
}) => {
  await openAndExpectPanels(page, `${dashboardUrl}#layout=eJxzz`);
  await expect(page.getByText('the link is incomplete or damaged')).toBeVisible();
  const newerLayout = '{"revision":1,"writes":[],"layout":{"version":2}}';
  await page.evaluate(([key, text]) => localStorage.setItem(key, text), [LAYOUT_STORAGE_KEY, newerLayout]);
  await openAndExpectPanels(page, dashboardUrl);
  await getButton(page, 'Add a page').click();
  await expect(page.getByText('it is from a newer Pitwall')).toBeVisible();
  expect(await getSavedLayout(page)).toBe(newerLayout);
  const download = page.waitForEvent('download');
  await getButton(page, 'Download it and start again').click();
  expect(await readFile(await (await download).path(), 'utf8')).toBe(newerLayout);
  await expect.poll(() => getSavedLayout(page)).toContain('Page 2');

  const savedBefore = await getSavedLayout(page);
  await page.evaluate(() => {
    for (let size = 2 ** 23; size >= 1; size /= 2) {
      try {
        localStorage.setItem('filler', (localStorage.getItem('filler') ?? '') + 'x'.repeat(size));
      } catch {}
    }
  });
  await getButton(page, 'Add a page').click();
  await expect(page.getByText("this browser's storage is full")).toBeVisible();
  expect(await getSavedLayout(page)).toBe(savedBefore);
  await page.evaluate(() => localStorage.removeItem('filler'));
  await getButton(page, 'Add a page').click();
  await expect(page.locator('.notice')).toHaveCount(0);
  expect(JSON.parse(await getSavedLayout(page)).layout.pages).toHaveLength(4);
});

test('with storage blocked, an imported file replaces the layout and exports unchanged', async ({
  page,
  dashboardUrl,
}) => {
  await page.addInitScript(() =>
    Object.defineProperty(window, 'localStorage', {
      get() {
        throw new DOMException('Access is denied', 'SecurityError');
      },
    }),
  );
  await openAndExpectPanels(page, dashboardUrl);
  await runCommandByKeyboard(page, 'Open a layout file');
  await getField(page, 'Layout file').setInputFiles(LAYOUT_V1_PATH);
  await getButton(page, 'Replace my layout').click();
  await expect(page.getByText('This version of Pitwall has no “waterfall” panel.')).toBeVisible();
  await expect(page.getByText("this browser's storage is blocked")).toBeVisible();
  const download = page.waitForEvent('download');
  await getButton(page, 'Save as a file').click();
  const [exportedText, importedText] = await Promise.all(
    [await (await download).path(), LAYOUT_V1_PATH].map((path) => readFile(path, 'utf8')),
  );
  expect(JSON.parse(exportedText)).toMatchObject(JSON.parse(importedText));
  await page.keyboard.press('Control+z');
  await expect(getTabs(page)).toHaveText(['Overview']);
});

for (const theme of ['dark', 'light']) {
  test(`every dialog and menu is accessible in the ${theme} theme`, async ({ page, dashboardUrl }) => {
    await openAndExpectPanels(page, `${dashboardUrl}&plot=*_temp&theme=${theme}`, 1);
    await getPanels(page).locator('.legend').focus();
    const labels = [
      'Panel settings',
      'Signal styles',
      'Signals to collect',
      'Rename the page',
      'Keep these pages',
      'Share the layout',
      'Open a layout file',
      'Keys and gestures',
    ];
    const openers = [
      ...labels.map((label) => () => runCommandByKeyboard(page, label)),
      () => page.keyboard.press('Control+k'),
      () => getButton(page, 'Menu').click(),
    ];
    for (const openOverlay of openers) {
      await openOverlay();
      const overlay = page.locator('.modal:not(:has(.palette)), .modal:has([cmdk-item]:nth-child(9)), .menu');
      await expect(overlay).toBeVisible();
      await expectAccessible(page);
      await page.keyboard.press('Escape');
      await expect(overlay).toHaveCount(0);
    }
  });
}
