import puppeteer from 'puppeteer-core';
import { test } from '../support/page';
import { checkMainJob } from './main-job';

// Playwright supports only its own Firefox build. Puppeteer drives the standard release.
test('in Firefox, a wildcard is drawn over the full window, and a reconnect loses no sample', async ({
  site,
  sendSignal,
  mapache,
  addCleanup,
}) => {
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: process.env.FIREFOX_PATH,
    timeout: 60_000,
  });
  addCleanup(() => browser.close());
  await checkMainJob(await browser.newPage(), { site, sendSignal, mapache });
});
