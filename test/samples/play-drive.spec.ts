import { readFileSync } from 'node:fs';
import { PALETTES } from '../../src/app/ui/theme';
import { expect, findColourPixels, getPixelSpans, getStoredSamples, test } from '../support/page';
import { getSamplePath } from '../support/samples';

const LOG_PATH = getSamplePath('logs/gr24-drive.csv');
/** `PITWALL_PLAY_SPEED=1` plays the 200 s log in real time. */
const SPEED = Number(process.env.PITWALL_PLAY_SPEED ?? 20);

test("a real car's log is drawn live, and the store then contains exactly its samples", async ({
  page,
  startCommand,
}) => {
  test.setTimeout(90_000 + 200_000 / SPEED);
  const loggedSamples = new Map();
  for (const line of readFileSync(LOG_PATH, 'utf8').trim().split('\n').slice(1)) {
    const [timestamp, name, value] = line.split(',');
    if (!loggedSamples.has(name)) loggedSamples.set(name, []);
    loggedSamples.get(name).push([Number(timestamp), Number(value) + 0]);
  }
  const startUs = Math.min(...[...loggedSamples.values()].map((samples) => samples[0][0]));

  const player = await startCommand(['play', LOG_PATH, '--vehicle', 'gr24', '--speed', String(SPEED)]);
  await page.goto(`${player.url}/?vehicle=gr24&plot=inverter_erpm&signals=*`);
  await expect
    .poll(async () => getPixelSpans(await findColourPixels(page.locator('.plot-surface'), PALETTES.dark.blue)).length)
    .toBeGreaterThan(0);

  const countSamples = (signals) => [...signals.values()].reduce((sum, samples) => sum + samples.length, 0);
  await expect
    .poll(async () => countSamples(await getStoredSamples(page, 'gr24')), {
      timeout: 60_000 + 200_000 / SPEED,
      intervals: [1000],
    })
    .toBe(countSamples(loggedSamples));
  const stored = await getStoredSamples(page, 'gr24');
  for (const [name, samples] of loggedSamples) {
    const actualSamples = stored.get(name);
    expect(actualSamples.map(([, value]) => value).join(), name).toBe(samples.map(([, value]) => value).join());
    const errorsUs = samples.map(([loggedUs], index) =>
      Math.abs(actualSamples[index][0] - startUs - (loggedUs - startUs) / SPEED),
    );
    expect(Math.max(...errorsUs), name).toBeLessThanOrEqual(SPEED === 1 ? 0 : 5);
  }
});
