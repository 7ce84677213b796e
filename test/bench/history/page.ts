import { withPage } from '../page/harness';
import { createQuery } from '../page/workloads';

/** Runs in the page. Records when each panel first shows a trace in a session that is not live. */
const DRAW_PROBE_SOURCE = `{
  window.firstDrawsMs = new Map();
  const { putImageData } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.putImageData = function (image, ...args) {
    putImageData.call(this, image, ...args);
    const panel = this.canvas.closest('.panel');
    if (!panel || firstDrawsMs.has(panel) || window.pitwall.sessions.active.getState().source.isLive) return;
    if (new Uint32Array(image.data.buffer).some((pixel) => pixel !== 0)) firstDrawsMs.set(panel, performance.now());
  };
}`;

/** Opens a link to the run of `range` in a new browser. The times count from the start of navigation. */
export async function measureRunOpening(relay, workload, { vehicle, names, fromUs, toUs }) {
  const { runs } = await (await fetch(`${relay.url}/live/runs?vehicle_id=${vehicle}`)).json();
  const sampleCount = (names.length * workload.rateHz * (toUs - fromUs)) / 1e6;
  return withPage('about:blank', async ({ page }) => {
    await page.evaluateOnNewDocument(DRAW_PROBE_SOURCE);
    await page.goto(`${relay.url}/?${createQuery(workload, relay.url)}&run=${runs[0].id}`, {
      waitUntil: 'domcontentloaded',
    });
    const waitForValue = async (source) =>
      (await page.waitForFunction(source, { polling: 25, timeout: 60_000 })).jsonValue();
    const loadedMs = await waitForValue(
      `pageDriver.getSampleCount('${vehicle}') >= ${sampleCount} && performance.now()`,
    );
    const chartsMs = await waitForValue(
      `firstDrawsMs.size >= ${workload.charts.length} && Math.max(...firstDrawsMs.values())`,
    );
    return { chartsMs, loadedMs };
  });
}
