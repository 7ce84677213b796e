import { createScreenEmulator, findGeometryFaults, findStateFaults } from '../support/geometry';
import { expect, expectAccessible, getConnectionStatus, test } from '../support/page';

const PHONE = { width: 360, height: 640, hasTouch: true };
const TABLET = { width: 768, height: 1024, hasTouch: true };
const LAPTOP = { width: 1280, height: 720 };
const WALL = { width: 3840, height: 2160, pixelRatio: 0.25 };
const rotateScreen = (screen) => ({ ...screen, width: screen.height, height: screen.width });
const SCREENS = [...[PHONE, TABLET, WALL].flatMap((screen) => [screen, rotateScreen(screen)]), LAPTOP];
/** A dialog has the least room on the narrowest screen and on the shortest. */
const DIALOG_SCREENS = [PHONE, rotateScreen(PHONE)];
const PAGE_COUNT = 12;
const TOOL_STATES = [
  ['find', '.signal-name'],
  ['inspector', '.request-table'],
  ['reference', '.measure'],
  ['kiosk', '.kiosk-bar'],
].map(([commandId, selector]) => ({ name: commandId, commandId, selector }));

const createAlarmRule = (name, severity, signal) => ({ id: name, name, severity, kind: 'limit', signal, above: 0 });

const createChart = (index, signal) => ({
  ...{ id: `chart-${index}`, kind: 'strip', title: `Chart ${index}`, signals: [signal], vehicles: 'chosen' },
  ...{ x: (index % 3) * 8, y: Math.floor(index / 3) * 12, w: 8, h: 12, settings: {} },
});

const addEmptyPages = (driver, prefix) =>
  driver.evaluate(
    (inPageDriver, prefix, pageCount) => {
      for (let number = inPageDriver.getPages().length + 1; number <= pageCount; number++)
        inPageDriver.addPage({ id: `page-${number}`, name: `${prefix} ${number}`, isTiled: true, panels: [] });
    },
    prefix,
    PAGE_COUNT,
  );

test('from 360 px to 4K in both orientations, no control is covered, off screen or too small to touch', async ({
  page,
  driver,
  startCommand,
}) => {
  test.setTimeout(280_000);
  const demo = await startCommand(['demo']);
  const emulateScreen = await createScreenEmulator(page);
  await emulateScreen(PHONE);
  await page.goto(demo.address);
  await page.getByRole('tab', { name: 'Battery' }).waitFor();
  await driver.pauseView();
  const demoPages = await driver.getPages();
  await addEmptyPages(driver, 'Suspension');
  await driver.updateLayout({
    alarms: [
      createAlarmRule('Cell temperature high', 'critical', 'bms_max_cell_temp'),
      createAlarmRule('Charge above target', 'warning', 'bms_soc'),
    ],
  });
  await page.locator('.alarm-more').waitFor();
  await page.keyboard.press('m');
  const panelRects = await driver.getPanelRects();

  const pageStates = demoPages.map(({ id, name }) => ({
    ...{ name: `page ${name}`, pageId: id },
    ...{ selector: '[role=tab][aria-selected=true]', text: name },
  }));
  for (const screen of SCREENS) {
    await emulateScreen(screen);
    const states = [
      // Between them, the demo's pages have every kind of panel. They are slow to draw on the larger screens.
      ...pageStates.slice(0, screen === PHONE || screen === TABLET ? undefined : 1).reverse(),
      ...TOOL_STATES.slice(screen.hasTouch || screen === LAPTOP ? 0 : -1),
    ];
    expect.soft(await findStateFaults(page, states)).toEqual([]);
  }
  expect(await driver.getPanelRects()).toEqual(panelRects);

  // A dialog fills these screens. One chart behind it is much less to subscribe to and draw than the demo's pages.
  await driver.updateLayout({
    pages: [{ id: 'chart', name: 'Chart', isTiled: true, panels: [createChart(0, 'ecu_speed')] }],
  });
  await emulateScreen(PHONE);
  await driver.activateFirstPanel();
  await expect.poll(driver.getCommandIds).toContain('panel-settings');
  // Every command is run once, so a dialog that is added later is checked too. Nothing renders between them.
  const dialogCommandIds = await driver.evaluate((inPageDriver) =>
    inPageDriver.getCommandIds().filter((commandId) => {
      const revert = inPageDriver.runReversibleCommand(commandId);
      const isDialogOpen = inPageDriver.isDialogOpen();
      revert();
      return isDialogOpen;
    }),
  );
  expect(dialogCommandIds).toEqual(expect.arrayContaining(['alarm-rules', 'export', 'panel-settings', 'runs']));
  const dialogStates = dialogCommandIds.map((commandId) => ({
    ...{ name: `dialog ${commandId}`, commandId },
    selector: '[role=dialog], [role=alertdialog], [role=menu]',
  }));
  for (const screen of DIALOG_SCREENS) {
    await emulateScreen(screen);
    expect.soft(await findStateFaults(page, dialogStates)).toEqual([]);
    await page.getByRole('button', { name: 'Menu', exact: true }).click();
    await page.getByRole('menuitem', { name: 'Layout', exact: true }).click();
    expect.soft(await findStateFaults(page, [{ name: 'menu', selector: '[role=menuitem]', text: 'Undo' }])).toEqual([]);
    await driver.closeDialog();
  }
});

test.describe('on a phone', () => {
  test.use({ hasTouch: true, isMobile: true, viewport: { width: 390, height: 844 } });

  test('an engineer scrolls through values, acknowledges, changes car and page, and opens a tool', async ({
    page,
    driver,
    site,
    mapache,
    sendSignal,
  }) => {
    sendSignal('speed', () => 88, { historyS: 2 });
    sendSignal('speed', () => 44, { historyS: 2, vehicle: 'merlin' });
    await page.goto(`${site.url}?server=${mapache.url}&vehicle=kestrel,merlin&plot=speed`);
    await expect(getConnectionStatus(page)).toHaveText(/^Live/);
    const panels = Array.from({ length: 6 }, (_, index) => createChart(index, 'speed'));
    await driver.setPanels(panels.toReversed(), []);
    await driver.updateLayout({ alarms: [createAlarmRule('Moving', 'warning', 'speed')] });
    await expect(page.locator('.panel-title')).toHaveText(panels.map(({ title }) => title));
    await expect(page.locator('.alarm-summary > strong')).toHaveText(['kestrel · Moving', 'merlin · Moving']);
    await expectAccessible(page);

    // A diagonal swipe that starts on a chart scrolls the page, and does not pause.
    const { x, y } = await page.locator('.plot-surface').first().boundingBox();
    const session = await page.context().newCDPSession(page);
    for (const [step, type] of ['touchStart', 'touchMove', 'touchMove', 'touchMove'].entries())
      await session.send('Input.dispatchTouchEvent', {
        type,
        touchPoints: [{ x: x + 50 + step * 12, y: y + 150 - step * 40 }],
      });
    await expect.poll(() => page.locator('.page').evaluate(({ scrollTop }) => scrollTop)).toBeGreaterThan(0);
    await session.send('Input.dispatchTouchEvent', { type: 'touchCancel', touchPoints: [] });
    expect(await driver.getPausedSpan()).toBeUndefined();

    await page.getByRole('button', { name: 'Acknowledge' }).tap();
    await expect(page.locator('.alarm-summary[data-acknowledged=true]')).toHaveCount(2);
    await page.getByRole('combobox', { name: 'Vehicle' }).selectOption('merlin');
    await expect(page.locator('.readout-value').first()).toHaveText('44');

    await addEmptyPages(driver, 'Page');
    await page.getByRole('button', { name: 'All pages' }).tap();
    await page.getByRole('menuitem', { name: 'Page 11' }).tap();
    await expect(page.getByRole('tab', { name: 'Page 11', selected: true })).toBeInViewport({ ratio: 0.95 });

    await page.getByRole('button', { name: 'More tools' }).tap();
    expect(await findGeometryFaults(page)).toEqual([]);
    await page.getByRole('button', { name: 'Export' }).tap();
    expect(await page.getByRole('dialog').boundingBox()).toEqual({ x: 0, y: 0, width: 390, height: 844 });
    await expect(page.locator(':popover-open')).toHaveCount(0);

    const manifest = await session.send('Page.getAppManifest');
    expect([manifest.url, manifest.errors]).toEqual([`${site.url}manifest.webmanifest`, []]);
    for (const { src } of JSON.parse(manifest.data).icons) expect((await fetch(site.url + src)).ok).toBe(true);
  });
});
