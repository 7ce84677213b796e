/**
 * Checks the lag that `peers` reads from the store against the screen. One signal of workload M is a square wave, and
 * each rising edge is timed twice: to the first draw whose newest sample follows it, and to the first composited frame
 * that shows it.
 */
import { setTimeout } from 'node:timers/promises';
import { computePercentile, formatInteger, printTable, servePages, withPage } from './page/harness';
import { serveMapache } from './page/servers';
import { createQuery, WORKLOADS } from './page/workloads';

/** Not a multiple of the page's flush interval or scroll step, so that the edges fall at different phases of both. */
const PERIOD_MS = 2_013;
const MEASUREMENT_MS = 45_000;
const DAY_MS = 86_400_000;

/** The first chart's first signal is the square wave, and its other signals stay in the middle. */
const { M } = WORKLOADS;
const workload = {
  ...M,
  getValue(seconds, phase) {
    if (phase === 0) return (seconds * 1000) % PERIOD_MS < PERIOD_MS / 4 ? 100 : 0;
    return M.charts[0].includes(M.names[phase]) ? 30 : 50 + 30 * Math.sin(seconds * 0.7 + phase);
  },
};

/** Runs in the page. Returns, for each JPEG image, whether the first chart's newest columns are bright near the top. */
async function detectHighLevel(_driver, images) {
  const { right, top, height } = document.querySelector('.plot-surface').getBoundingClientRect();
  const [widthPx, heightPx] = [5, Math.round(height / 2)];
  const context = new OffscreenCanvas(widthPx, heightPx).getContext('2d', { willReadFrequently: true });
  const levels = [];
  for (const image of images) {
    const bitmap = await createImageBitmap(new Blob([Uint8Array.fromBase64(image)]));
    context.drawImage(bitmap, Math.round(widthPx - right), -Math.round(top));
    bitmap.close();
    const { data } = context.getImageData(0, 0, widthPx, heightPx);
    levels.push(data.some((channel, index) => index % 4 !== 3 && channel > 140));
  }
  return levels;
}

const { pitwall } = await servePages();
const server = await serveMapache(workload);
await withPage(`${pitwall}?${createQuery(workload, server.url)}`, async ({ page, driver, waitForFullWindow }) => {
  await waitForFullWindow(workload);
  await setTimeout(5_000);
  const devtools = await page.createCDPSession();
  const frames = [];
  devtools.on('Page.screencastFrame', ({ data, metadata, sessionId }) => {
    frames.push({ image: data, atMs: metadata.timestamp * 1000 });
    void devtools.send('Page.screencastFrameAck', { sessionId });
  });
  await devtools.send('Page.startScreencast', { format: 'jpeg', quality: 50 });
  await setTimeout(MEASUREMENT_MS);
  await devtools.send('Page.stopScreencast');
  const [draws, originMs] = JSON.parse(
    await page.evaluate('JSON.stringify([probe.draws.filter(({ chart }) => chart === 0), performance.timeOrigin])'),
  );

  const storeLagsMs = [];
  const pixelLagsMs = [];
  const firstMs = frames[0].atMs + PERIOD_MS;
  for (
    let edgeMs = firstMs - ((firstMs % DAY_MS) % PERIOD_MS);
    edgeMs < frames.at(-1).atMs - PERIOD_MS;
    edgeMs += PERIOD_MS
  ) {
    // The first of these frames precedes the edge, and must not show it.
    const firstIndex = frames.findLastIndex(({ atMs }) => atMs < edgeMs);
    const nearFrames = frames.slice(firstIndex).filter(({ atMs }) => atMs < edgeMs + PERIOD_MS / 3);
    const levels = await driver.evaluate(
      detectHighLevel,
      nearFrames.map(({ image }) => image),
    );
    if (levels[0] || !levels.includes(true)) throw new Error(`the frames around ${edgeMs} ms show no edge: ${levels}`);
    pixelLagsMs.push(nearFrames[levels.indexOf(true)].atMs - edgeMs);
    storeLagsMs.push(originMs + draws.find(({ newestUs }) => newestUs >= edgeMs * 1000).atMs - edgeMs);
  }
  const printRow = printTable([`Lag of ${pixelLagsMs.length} edges`, 'Median', 'Longest']);
  for (const [title, lagsMs] of Object.entries({ 'From the store': storeLagsMs, 'From pixels': pixelLagsMs }))
    printRow([title, ...[0.5, 1].map((fraction) => formatInteger(computePercentile(lagsMs, fraction), ' ms'))]);
});
await server.close();
