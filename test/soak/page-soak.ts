/** Runs the page and the relay through a long session of reconnects, accelerated or at real speed. */
import { createWriteStream } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { createStepSamples } from './cars';
import { checkCompleteness, checkLive, describeCoverageGaps } from './completeness';
import { startHarness } from './harness';
import {
  checkTableSizes,
  findGrowth,
  formatMetric,
  METRICS,
  printHeadings,
  printRow,
  readMetrics,
  reduceRecordingQuota,
} from './metrics';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const FREE_QUOTA_BYTES = 3e6;
const CHECKED_HISTORY_MS = 25 * MINUTE_MS;

/**
 * The cars sample at each tick and upload at each step. The client would treat a step of 5 s or more as a system sleep.
 * By `firstCheckedRow` the relay's window is full, and in the accelerated plan so is the recording quota. That plan's
 * `timeScale` speeds up laps and alarms so that the lap table and the alarm log are full by `tablesFullRow`.
 */
const ACCELERATED_PLAN = { unit: 'Hour', rowMs: HOUR_MS, rows: 24, firstCheckedRow: 3, tickMs: 1_000, stepMs: 4_000 };
const REAL_TIME_PLAN = { unit: 'Minute', rowMs: MINUTE_MS, rows: 20, firstCheckedRow: 12, tickMs: 20, stepMs: 20 };

/** Runs in the page. Selects a layout page by `navigationIndex`, and opens the inspector every seventh time. */
function navigate(pageDriver, navigationIndex) {
  const pages = pageDriver.getPages();
  pageDriver.selectPage(pages[navigationIndex % pages.length].id);
  pageDriver.setInspectorOpen(navigationIndex % 7 === 1);
}

/** Runs in the page. Redraws it and returns the values in the charts' legends. */
function redrawAndReadLegends(pageDriver) {
  pageDriver.requestRedraw();
  globalThis.drawFrame?.();
  return [...document.querySelectorAll('.legend .readout')].map(({ textContent }) => textContent).join();
}

async function saveSnapshots({ events, page, worker }, directory, row) {
  for (const [name, { send }] of Object.entries({ page, worker })) {
    const file = createWriteStream(`${directory}/${name}-${row}.heapsnapshot`);
    events.on('HeapProfiler.addHeapSnapshotChunk', ({ chunk }) => file.write(chunk));
    await send('HeapProfiler.takeHeapSnapshot');
    events.removeAllListeners('HeapProfiler.addHeapSnapshotChunk');
    file.end();
  }
}

export async function runPageSoak(options, addCleanup) {
  const plan = options.real
    ? { ...REAL_TIME_PLAN, timeScale: 1, outagesPerRow: 2, outageMs: { min: 6_000, max: 12_000 } }
    : {
        ...ACCELERATED_PLAN,
        timeScale: 6,
        tablesFullRow: 9,
        outagesPerRow: 21,
        outageMs: { min: 20_000, max: 60_000 },
      };
  const rowCount = Number(options.rows ?? plan.rows);
  const baselineRow = plan.tablesFullRow ?? plan.firstCheckedRow;
  if (!Number.isInteger(rowCount) || rowCount <= baselineRow) throw new Error(`--rows must be over ${baselineRow}`);
  const { stepMs, outageMs } = plan;
  const stepsPerRow = plan.rowMs / stepMs;
  let startMs = Date.now();
  const harness = await startHarness(options.real ? undefined : startMs, addCleanup);
  if (options.real) startMs = Date.now();
  const { page, driver, proxy } = harness;
  const getStepSamples = (step) => createStepSamples(step, plan, startMs * 1000);
  const counts = { published: 0, reconnects: 0 };
  let step = 0;
  let state: string;
  let hasSeenReconnect = false;

  const advanceStep = async (isFaultActive) => {
    step++;
    const samples = getStepSamples(step);
    counts.published += samples.length;
    if (!options.real) state = await harness.stepTo(step * stepMs, samples, isFaultActive);
    else {
      await setTimeout(Math.max(0, startMs + step * stepMs - Date.now()));
      harness.publish(samples);
      if (step % 10 === 0) state = await driver.getConnectionState();
    }
    hasSeenReconnect ||= state === 'reconnecting';
  };
  const advanceTo = async (toStep, isFaultActive = false) => {
    while (step < toStep) await advanceStep(isFaultActive);
  };

  const advanceUntilLive = async () => {
    for (const lastStep = step + stepsPerRow; state !== 'live'; await advanceStep(false))
      if (step > lastStep) throw new Error(`the connection is still ${state} after ${stepsPerRow} steps`);
  };

  await advanceTo(stepsPerRow / 6);
  if (!options.real) await reduceRecordingQuota(page, FREE_QUOTA_BYTES);
  printHeadings([plan.unit, 'Reconnects', ...METRICS.map(({ title }) => title)]);
  const readings = [];
  const pausedReadouts = [];
  for (let row = 1, navigationCount = 0, outageCount = 0; row <= rowCount; row++) {
    const fromStep = step;
    for (let outage = 0; outage < plan.outagesPerRow; outage++) {
      await advanceTo(fromStep + ((row * stepsPerRow - fromStep) * outage) / plan.outagesPerRow);
      if (outage % 3 === 0) await driver.evaluate(navigate, ++navigationCount);
      hasSeenReconnect = false;
      // Every fifth outage leaves the sockets open but unresponsive, which the client takes a few seconds to detect.
      void proxy[++outageCount % 5 === 0 ? 'silence' : 'cut']();
      await advanceTo(step + (outageMs.min + ((outageCount * 7_919) % (outageMs.max - outageMs.min))) / stepMs, true);
      // Steps that are behind schedule run without delay, so extend the outage until the page has detected it.
      for (const lastStep = step + outageMs.max / stepMs; !hasSeenReconnect && step < lastStep;)
        await advanceStep(true);
      proxy.heal();
      await advanceUntilLive();
      if (hasSeenReconnect) counts.reconnects++;
    }
    // Take every reading on the same layout page, so that they are comparable.
    await advanceTo(row * stepsPerRow - stepsPerRow / 25);
    await driver.evaluate(navigate, 0);
    await advanceTo(row * stepsPerRow);
    const reading = { ...(await readMetrics(harness)), ...counts };
    readings.push(reading);
    printRow([row, counts.reconnects, ...METRICS.map((metric) => formatMetric(metric, reading[metric.key]))]);
    // Coverage is evicted with the history, so check for lost spans in every row.
    const losses = await describeCoverageGaps(driver, ['lost']);
    if (losses.length > 0) return [...losses, `The relay's log ends:\n${harness.getRelayLog()}`];
    // The view is paused for the second hour, which is twice the length of the history.
    if (!options.real && row <= 2) {
      await driver.pauseView();
      pausedReadouts.push(await driver.evaluate(redrawAndReadLegends));
      if (row === 2) await driver.resumeLiveView();
    }
    if (options.snapshots && (row === baselineRow || row === rowCount))
      await saveSnapshots(harness, options.snapshots, row);
  }

  // Taking a reading blocks the cars, so give the page time to become live again.
  await advanceTo(step + stepsPerRow / 6);
  await advanceUntilLive();
  await driver.evaluate(redrawAndReadLegends);
  const liveFailures = await checkLive(page);
  const listRecentSamples = () =>
    Array.from({ length: Math.min(step, CHECKED_HISTORY_MS / stepMs) }, (_, stepsBack) =>
      getStepSamples(step - stepsBack),
    ).flat();
  const failures = [
    ...liveFailures,
    ...(await checkCompleteness(driver, counts.published, listRecentSamples)),
    ...checkTableSizes(readings, plan),
    ...findGrowth(METRICS, readings, plan),
  ];
  if (pausedReadouts[0] !== pausedReadouts[1])
    failures.push(`The paused values changed:\n${pausedReadouts.join('\n')}`);
  if (counts.reconnects < rowCount * plan.outagesPerRow)
    failures.push(`Only ${counts.reconnects} reconnects were seen.`);
  const minutes = (performance.now() / MINUTE_MS).toFixed(1);
  console.log(`\nSizes are in MB. ${counts.published.toLocaleString('en')} samples went through in ${minutes} min.`);
  return failures;
}
