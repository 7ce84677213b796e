/** Measures the cursor and zoom with six 30 min logs open. `npm run bench compare 1` opens one, as a baseline. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createPanel } from '../../src/app/workspace/edits';
import { computePercentile, formatInteger, formatTaskDuration, printTable, servePages, withPage } from './page/harness';

const RUN_COUNT = Number(process.argv[2] ?? 6);
const DURATION_S = 1_800;
const RATE_HZ = 100;
const MEASUREMENT_MS = 6_000;
const LAP_M = 2_000;
const SENSOR_NAMES = ['throttle', 'brake', 'steering', 'accel_x', 'accel_y', 'damper'];

/** Each run is a little slower than the one before. */
function createLogText(runIndex) {
  const rows = [`Time (s),speed (m/s),lap,latitude,longitude,${SENSOR_NAMES}`];
  for (let index = 0, metres = 0; index < DURATION_S * RATE_HZ; index++) {
    const angle = (2 * Math.PI * metres) / LAP_M;
    const speed = 30 - runIndex / 5 + 12 * Math.sin(7 * angle) + Math.sin(index / 997);
    const noise = (Math.imul(index + runIndex, 2654435761) >>> 24) / 255;
    const sensors = SENSOR_NAMES.map((_, sensor) =>
      (50 * Math.sin((sensor + 3) * angle + sensor) + 8 * noise + speed).toFixed(1),
    );
    const position = [50 + 0.00286 * Math.sin(angle), 6 + 0.00445 * Math.cos(angle)].map((degrees) =>
      degrees.toFixed(7),
    );
    rows.push([index / RATE_HZ, speed.toFixed(2), Math.floor(metres / LAP_M), ...position, ...sensors].join());
    metres += speed / RATE_HZ;
  }
  return `${rows.join('\n')}\n`;
}

const PANELS = [
  ['strip', ['speed'], [0, 0, 16, 4]],
  ['strip', ['throttle', 'brake'], [0, 4, 16, 6]],
  ['strip', ['steering', 'combined'], [0, 10, 16, 6]],
  ['overlay', ['speed', 'throttle'], [0, 16, 16, 8]],
  ['map', ['latitude', 'longitude', 'speed'], [16, 0, 8, 8]],
  ['xy', ['accel_x', 'accel_y'], [16, 8, 8, 8]],
  ['histogram', ['damper'], [16, 16, 8, 8]],
].map(([kind, signals, [x, y, w, h]]) => createPanel(kind, signals, { x, y, w, h }));

const directory = mkdtempSync(join(tmpdir(), 'pitwall-compare-'));
const paths = Array.from({ length: RUN_COUNT }, (_, index) => join(directory, `run${index + 1}.csv`));
for (const [index, path] of paths.entries()) writeFileSync(path, createLogText(index));
const { pitwall } = await servePages();

await withPage(pitwall, async (harness) => {
  const { page, driver } = harness;
  await page.waitForSelector('.welcome-log button');
  await driver.setPanels(PANELS, []);
  await driver.updateLayout({
    channels: [{ name: 'combined', expression: 'hypot(accel_x, accel_y)' }],
    laps: { source: { kind: 'counter', signal: 'lap' }, distance: { kind: 'speed', signal: 'speed', unit: 'm/s' } },
  });
  const [chooser] = await Promise.all([page.waitForFileChooser(), page.click('.welcome-log button')]);
  await chooser.accept(paths);
  await page.waitForSelector('.log-diagnostics', { timeout: 0 });
  await driver.closeDialog();
  await page.waitForFunction(() => !pageDriver.isAnalysisBusy(), { polling: 500, timeout: 0 });
  await setTimeout(3_000);
  await page.evaluate('window.fullSpan = pageDriver.getViewSpan()');

  const devtools = await page.createCDPSession();
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const getThreadMs = async () =>
    1000 * (await devtools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value;
  const printRow = printTable([
    `${RUN_COUNT} runs of 30 min`,
    'Page CPU for each frame',
    'Frame interval p50',
    'p99',
    'Task over 50 ms',
  ]);
  const measureRow = async (title, onFrame) => {
    await page.evaluate('pageDriver.setViewSpan(fullSpan)');
    await setTimeout(3_000);
    const [sinceMs, startThreadMs] = [await harness.getNowMs(), await getThreadMs()];
    const intervals = await harness.measureFrameIntervals(MEASUREMENT_MS, onFrame);
    printRow([
      title,
      `${(((await getThreadMs()) - startThreadMs) / intervals.length).toFixed(1)} ms`,
      ...[0.5, 0.99].map((fraction) => formatInteger(computePercentile(intervals, fraction), ' ms')),
      formatTaskDuration(await harness.getLongestTaskMs(sinceMs)),
    ]);
  };
  const createViewAnimation = (from, to) =>
    `(progress) => pageDriver.setViewSpan({ fromUs: fullSpan.fromUs + ${DURATION_S}e6 * (${from}), toUs: fullSpan.fromUs + ${DURATION_S}e6 * (${to}) })`;
  await measureRow('Moving the cursor', '(fraction) => pageDriver.setHoverPosition(Math.min(fraction, 1))');
  await page.evaluate('pageDriver.setHoverPosition(undefined)');
  await measureRow(
    'Zooming from 30 min to 10 s',
    createViewAnimation('0.5 - 0.5 / 180 ** progress', '0.5 + 0.5 / 180 ** progress'),
  );
  await measureRow('Panning 10 min', createViewAnimation('progress * 0.6', 'progress * 0.6 + 1 / 3'));
}).finally(() => rmSync(directory, { recursive: true }));
