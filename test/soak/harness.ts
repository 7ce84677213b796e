/** Starts the built relay, a fault proxy and the built page, and steps their clocks. */
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { connectAsync } from 'mqtt';
import { createDemoLayout } from '../../src/app/features/layout/demo-layout';
import { encodeLayout } from '../../src/app/features/layout/share-url';
import { encodeSignal, getSampleTopic } from '../../src/protocol/mqtt';
import { startDevToolsBrowser } from '../support/devtools';
import { startFaultProxy } from '../support/fault-proxy';
import { parseWorkerMessage } from '../support/in-page-driver';
import { createPageDriver } from '../support/page-driver';
import { VEHICLES } from './cars';
import { recordUncaughtErrors } from './completeness';
import { startSoakRelay } from './relay-process';
import { installSteppedClock } from './stepped-clock.js';

/** tsx wraps each named function in a call to `__name`, including functions that run in the browser. */
const NAME_HELPER_SCRIPT = 'globalThis.__name = (target) => target;';

/**
 * The page uses the most CPU, so it receives the worker's messages in batches, like a busy page, and draws less often.
 */
const FLUSH_INTERVAL_MS = 40_000;
const DRAW_INTERVAL_MS = 120_000;

/** The relay cannot confirm completeness just after startup, so its clock starts this much before the page's. */
const RELAY_LEAD_MS = 1_000;

/**
 * Runs in the worker. Buffers its messages until `flushMessages`. `waitForSamples` waits for a step's samples, so a
 * slow machine takes longer instead of seeing lag.
 */
function bufferWorkerMessages(parseMessage) {
  const RECOVERY_TIMEOUT_MS = 20;
  const LIVE_TIMEOUT_MS = 500;
  const originalPostMessage = self.postMessage.bind(self);
  const bufferedMessages = [];
  let state: string;
  const newestUs = new Map();
  let onPost = () => {};
  self.postMessage = (message, options) => {
    bufferedMessages.push([message, options]);
    const { connectionState, batches } = parseMessage(message);
    state = connectionState ?? state;
    for (const { vehicleId, timeUs } of batches)
      newestUs.set(
        vehicleId,
        timeUs.reduce((a, b) => Math.max(a, b), newestUs.get(vehicleId) ?? 0),
      );
    onPost();
  };
  self.flushMessages = () => {
    for (const args of bufferedMessages.splice(0)) originalPostMessage(...args);
  };
  self.waitForSamples = (isFaultActive, vehicles, stepUs) =>
    new Promise((resolve) => {
      const hasCurrentSample = (vehicle) => newestUs.get(vehicle) >= stepUs;
      onPost = () => (isFaultActive || (state === 'live' && vehicles.every(hasCurrentSample))) && resolve(state);
      onPost();
      realTimeout(() => resolve(state), state === 'live' ? LIVE_TIMEOUT_MS : RECOVERY_TIMEOUT_MS);
    });
}

/** Runs in the page. Resolves once the client has received `sampleCount` samples, or after `timeoutMs` of real time. */
async function waitForSampleCount(driver, sampleCount, timeoutMs) {
  let hasTimedOut = false;
  realTimeout(() => (hasTimedOut = true), timeoutMs);
  while (!hasTimedOut && (await driver.getReceivedSampleCount()) < sampleCount)
    await new Promise((resolve) => realTimeout(resolve, 2));
}

async function openPage(browser, url, initScript, workerInitScript) {
  const page = await browser.openTab();
  await page.send('Page.enable');
  await page.send('Page.addScriptToEvaluateOnNewDocument', { source: `${initScript}(${recordUncaughtErrors})();` });
  const filter = [{ type: 'worker' }];
  await page.send('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: true, flatten: true, filter });
  const attached = once(browser.events, 'Target.attachedToTarget');
  await page.send('Page.navigate', { url });
  const worker = browser.createSession((await attached)[0].sessionId);
  // A worker's timer functions are defined only just before its script runs.
  await worker.send('Debugger.enable');
  await worker.send('Debugger.setInstrumentationBreakpoint', { instrumentation: 'beforeScriptExecution' });
  await Promise.all([once(browser.events, 'Debugger.paused'), worker.send('Runtime.runIfWaitingForDebugger')]);
  await worker.send('Runtime.evaluate', { expression: `${initScript}${workerInitScript}0` });
  await worker.send('Debugger.disable');
  while (!(await page.evaluate(`Boolean(document.querySelector('.panel'))`))) await setTimeout(100);
  const driver = createPageDriver(page);
  // Stepping the clock during the first connection attempt would look like an outage.
  while (!(await driver.hasServerTime())) await setTimeout(100);
  return { page, driver, worker };
}

/**
 * With `steppedFromMs`, every clock is frozen at that time until `stepTo` is called. `addCleanup` receives the
 * cleanups.
 */
export async function startHarness(steppedFromMs, addCleanup) {
  const relay = await startSoakRelay(['--allow-origin', '*'], steppedFromMs && steppedFromMs - RELAY_LEAD_MS);
  addCleanup(() => relay.stop('SIGKILL'));
  const { query: queryRelay, getLog: getRelayLog } = relay;
  if (steppedFromMs) await queryRelay(RELAY_LEAD_MS);
  const proxy = await startFaultProxy(relay.url);
  addCleanup(proxy.close);
  const mqtt = await connectAsync(relay.mqttUrl, { keepalive: 0 });
  mqtt.stream.setNoDelay(true);
  addCleanup(() => mqtt.endAsync(true));
  let publishedCount = 0;
  const publish = (samples) => {
    publishedCount += samples.length;
    for (const sample of samples) mqtt.publish(getSampleTopic(sample), encodeSignal(sample));
  };
  const browser = await startDevToolsBrowser();
  addCleanup(browser.close);

  const url = `${relay.url}/?server=${proxy.url}&vehicle=${VEHICLES}#layout=${await encodeLayout(createDemoLayout())}`;
  const clockScript = steppedFromMs ? `(${installSteppedClock})(${steppedFromMs});` : '';
  const { page, driver, worker } = await openPage(
    browser,
    url,
    NAME_HELPER_SCRIPT + clockScript,
    steppedFromMs ? `(${bufferWorkerMessages})(${parseWorkerMessage});` : '',
  );
  let isHidden = false;
  let lastState = 'live';
  return {
    page,
    driver,
    worker,
    proxy,
    queryRelay,
    getRelayLog,
    events: browser.events,
    publish,
    /** Opens another tab in the foreground. The page then receives every worker message, but runs no timer or frame. */
    async hide() {
      isHidden = true;
      await browser.openTab();
    },
    /**
     * Steps the clocks to `elapsedMs`, publishes `samples` and returns the connection state. The proxy is stalled while
     * the clocks differ, so that no sample arrives before its timestamp.
     */
    async stepTo(elapsedMs, samples, isFaultActive) {
      if (!isFaultActive) void proxy.stall();
      await queryRelay(RELAY_LEAD_MS + elapsedMs);
      publish(samples);
      await worker.evaluate(`stepClock(${elapsedMs})`);
      if (!isFaultActive) {
        proxy.heal();
        await driver.evaluate(waitForSampleCount, publishedCount, lastState === 'live' ? 500 : 20);
        // A step's samples are a radio's batch, which the worker posts only after two flushes without more samples.
        await worker.evaluate(`stepClock(${elapsedMs + 250}).then(() => stepClock(${elapsedMs + 500}))`);
      }
      const stepUs = (steppedFromMs + elapsedMs) * 1000;
      const currentSamples = samples.filter(({ timestamp }) => timestamp === stepUs);
      const vehicles = [...new Set(currentSamples.map(({ vehicle_id }) => vehicle_id))];
      const state = await worker.evaluate(`waitForSamples(${isFaultActive}, ${JSON.stringify(vehicles)}, ${stepUs})`);
      lastState = state;
      if (!isHidden && elapsedMs % FLUSH_INTERVAL_MS !== 0) return state;
      await page.evaluate(`${isHidden ? 'setClock' : 'stepClock'}(${elapsedMs})`);
      await worker.evaluate('flushMessages()');
      if (!isHidden && elapsedMs % DRAW_INTERVAL_MS === 0)
        await page.evaluate('new Promise(realTimeout).then(drawFrame)');
      return state;
    },
  };
}
