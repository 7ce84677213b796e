import { PALETTES, parseRgb } from '../../src/app/ui/theme';
import { expect, getStoredSamples } from '../support/page';

/** Checks that a wildcard is drawn over the full window, that a reconnect loses no sample, and that a click pauses. */
export async function checkMainJob(page, { site, sendSignal, mapache }) {
  const speed = sendSignal('ecu_speed', (seconds) => Math.round(500 + 400 * Math.sin(seconds)) / 10);
  await page.goto(`${site.url}?server=${mapache.url}&vehicle=kestrel&plot=ecu_*`);
  const getText = (selector) => page.evaluate((selector) => document.querySelector(selector)?.textContent, selector);
  await expect.poll(() => getText('[aria-label=Connection]')).toMatch(/^Live/);

  mapache.disconnect();
  const countAtDisconnect = speed.sent.length;
  await expect.poll(() => speed.sent.length).toBeGreaterThan(countAtDisconnect + 30);
  const getCoveredFraction = (channels) => {
    const canvas = document.querySelector('.plot-scroll-layer canvas');
    if (!canvas) return 0;
    const { data, width } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height - 8);
    const matchingColumns = new Set();
    for (let offset = 0; offset < data.length; offset += 4) {
      if (channels.every((channel, index) => Math.abs(data[offset + index] - channel) < 60))
        matchingColumns.add((offset / 4) % width);
    }
    return matchingColumns.size / width;
  };
  await expect.poll(() => page.evaluate(getCoveredFraction, parseRgb(PALETTES.dark.blue))).toBeGreaterThan(0.95);

  speed.stop();
  const expectedSamples = speed.sent
    .filter(({ createdUs }) => createdUs > speed.startUs)
    .map(({ carUs, value }) => [carUs, value]);
  await expect
    .poll(async () => (await getStoredSamples(page, 'kestrel')).get('ecu_speed').slice(-expectedSamples.length))
    .toEqual(expectedSamples);

  await page.click('.plot-surface');
  await expect.poll(() => getText('.history-paused')).toBe('Paused');
}
