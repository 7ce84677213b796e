import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import AxeBuilder from '@axe-core/playwright';
import { test as base, expect } from '@playwright/test';
import sirv from 'sirv';
import { parseRgb } from '../../src/app/ui/theme';
import { startMapache } from './mock-mapache';
import { createPageDriver, PAGE_DRIVER_SCRIPT } from './page-driver';
import { startPitwall } from './pitwall';

export { expect };

/** Serves the built site from a static server, under a sub-path. */
export async function startSite() {
  const serveFiles = sirv(fileURLToPath(new URL('../../dist/site', import.meta.url)), { dev: true });
  const server = createServer((request, response) => {
    if (!request.url.startsWith('/wall/')) return response.writeHead(404).end();
    request.url = request.url.slice('/wall'.length);
    serveFiles(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/wall/`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

export const test = base.extend({
  /** Fails the test if the page throws. */
  page: async ({ page }, use) => {
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.stack));
    await page.addInitScript(PAGE_DRIVER_SCRIPT);
    await use(page);
    expect(errors).toEqual([]);
  },
  driver: ({ page }, use) => use(createPageDriver(page)),
  /** `addCleanup(cleanup)` calls `cleanup` when the test ends, in reverse order of registration. */
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern
  addCleanup: async ({}, use) => {
    const cleanups = [];
    await use((cleanup) => cleanups.unshift(cleanup));
    for (const cleanup of cleanups) await cleanup();
  },
  site: async ({ addCleanup }, use) => {
    const site = await startSite();
    addCleanup(site.close);
    await use(site);
  },
  /** The mock Mapache server, on a different origin from the site. */
  mapache: async ({ addCleanup }, use) => {
    const mapache = await startMapache();
    addCleanup(mapache.close);
    await use(mapache);
  },
  /**
   * `openDashboard('plot=speed')` opens the site on the mock server's vehicle `kestrel`, and waits until the page knows
   * the server's clock.
   */
  openDashboard: async ({ page, site, mapache }, use) => {
    await use(async (query) => {
      await page.goto(`${site.url}?server=${mapache.url}&vehicle=kestrel&${query}`);
      await page.waitForFunction(() => pageDriver.getLiveTimeUs() > 0);
    });
  },
  /**
   * `sendSignal('speed', (seconds) => 100, { rateHz: 20, historyS: 60 })` publishes a signal to the mock server:
   * `historyS` of history at once, then live samples until `.stop()`. `seconds` counts from the call. An undefined
   * value is skipped. `getClockErrorS(seconds)` is the error of the car's clock. `.sent` lists the published samples.
   */
  sendSignal: async ({ mapache, addCleanup }, use) => {
    await use(
      (name, getValue, { rateHz = 20, historyS = 59, vehicle = 'kestrel', getClockErrorS = (_seconds) => 0 } = {}) => {
        const startUs = mapache.nowUs();
        const sent = [];
        let index = -historyS * rateHz;
        const publishDueSamples = () => {
          for (; startUs + (index / rateHz) * 1e6 <= mapache.nowUs(); index++) {
            const seconds = index / rateHz;
            const createdUs = Math.round(startUs + seconds * 1e6);
            const sample = {
              vehicle,
              name,
              value: getValue(seconds),
              createdUs,
              carUs: createdUs + Math.round(getClockErrorS(seconds) * 1e6),
            };
            if (sample.value === undefined) continue;
            mapache.publish(sample);
            sent.push(sample);
          }
        };
        publishDueSamples();
        const timer = setInterval(publishDueSamples, 10);
        const stop = () => clearInterval(timer);
        addCleanup(stop);
        return { startUs, sent, stop };
      },
    );
  },
  /** `startCommand(['demo'])` starts the built `pitwall` command on free ports. */
  startCommand: async ({ addCleanup }, use) => {
    await use(async (args, options) => {
      const command = await startPitwall(args, options);
      addCleanup(() => command.stop('SIGKILL'));
      return command;
    });
  },
});

export const getConnectionStatus = (page) => page.getByRole('status', { name: 'Connection' });

/** Returns a vehicle's samples in the active session: a map from signal name to ordered `[carUs, value]` pairs. */
export async function getStoredSamples(page, vehicleId, names?) {
  return new Map(await createPageDriver(page).getSamples(vehicleId, names));
}

/**
 * Pauses the page on a window of `lengthS` and merges `[seconds, value]` pairs directly into the store. `seconds`
 * counts from the window's left edge. Unlike the wire format, this accepts NaN and infinite values.
 */
export function injectSamples(page, signals, { vehicle = 'kestrel', lengthS = 60 } = {}) {
  const encodedSignals = Object.entries(signals).map(([name, pairs]) => [name, pairs.flat().join()]);
  return createPageDriver(page).injectSamples(vehicle, encodedSignals, lengthS);
}

/** Finds `colour` in a screenshot of `locator`. Each entry of `columns` is the first and last matching row, or null. */
export async function findColourPixels(locator, colour) {
  const png = await locator.screenshot();
  // Exclude the coverage bar at the bottom of a chart: its backfilled spans are blue, like a trace.
  const coverageBarPx = await locator.evaluate((element) => {
    const remPx = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
    return element.matches('.plot-surface') ? Math.ceil(0.3 * remPx * devicePixelRatio) + 1 : 0;
  });
  return findColourPixelsInPng(locator.page(), png, colour, coverageBarPx);
}

export function findColourPixelsInPng(page, png, colour, coverageBarPx = 0) {
  return page.evaluate(
    async ([png, channels, coverageBarPx]) => {
      const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))]));
      const { width, height } = bitmap;
      const context = new OffscreenCanvas(width, height).getContext('2d');
      context.drawImage(bitmap, 0, 0);
      const { data } = context.getImageData(0, 0, width, height);
      const columns = Array.from({ length: width }, (_, x) => {
        const hasColour = (y) =>
          channels.every((channel, index) => Math.abs(data[(y * width + x) * 4 + index] - channel) < 60);
        const rows = Array.from({ length: height - coverageBarPx }, (_, y) => y).filter(hasColour);
        return rows.length > 0 ? [rows[0], rows.at(-1)] : null;
      });
      return { width, height, columns };
    },
    [png.toString('base64'), parseRgb(colour), coverageBarPx],
  );
}

/** Returns each run of adjacent matching columns as `[start, end]`, in fractions of the width. */
export function getPixelSpans({ width, columns }) {
  const spans = [];
  for (const [x, column] of columns.entries()) {
    if (column && !columns[x - 1]) spans.push([x / width, 0]);
    if (column) spans.at(-1)[1] = (x + 1) / width;
  }
  return spans;
}

export async function expectAccessible(page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const seriousViolations = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect(
    seriousViolations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html.slice(0, 120)).join(' | ')}`),
  ).toEqual([]);
}
