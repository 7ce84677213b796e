/** Regenerates the screenshots in docs/images/ from the running demo. */
import { fileURLToPath } from 'node:url';
import { chromium } from '@playwright/test';
import { getLaunchOptions } from './support/browser';
import { startPitwall } from './support/pitwall';

const demo = await startPitwall(['demo']);
const browser = await chromium.launch(getLaunchOptions());
const page = await browser.newPage({ viewport: { width: 1600, height: 900 } });
const saveScreenshot = (name) =>
  page.screenshot({ path: fileURLToPath(new URL(`../docs/images/${name}.png`, import.meta.url)) });
const waitForConnectionState = (state) =>
  page.getByRole('status', { name: 'Connection' }).filter({ hasText: state }).waitFor();
const waitForRendering = () => page.waitForTimeout(4_000);

await page.goto(demo.address);
await waitForConnectionState(/^Live/);
await waitForRendering();
// Browsers allow sound only after a click. Until then the alarm bar shows a prompt.
await page.getByRole('heading', { name: 'Pitwall' }).click();
await waitForRendering();
await saveScreenshot('driver');

await page.getByRole('tab', { name: 'Battery' }).click();
await page.keyboard.press('t');
await waitForRendering();
await saveScreenshot('battery');

await page.keyboard.press('t');
await page.getByRole('tab', { name: 'Powertrain' }).click();
await page.keyboard.press('i');
await page.getByRole('button', { name: 'Drop connection', exact: true }).click();
await waitForConnectionState(/^Reconnecting/);
await waitForConnectionState(/^Live/);
await waitForRendering();
await saveScreenshot('inspector');

await browser.close();
await demo.stop();
