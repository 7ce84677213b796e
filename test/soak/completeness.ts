/**
 * Checks that the page is live and has every sample at the end of the soak. Each check returns a list of failure
 * messages.
 */
import { setTimeout } from 'node:timers/promises';
import { SECOND_US } from '../../src/time/units';

const CHECK_TIMEOUT_MS = 20_000;
const REQUEST_MARGIN_US = 30 * SECOND_US;

/** Runs in the page. */
export function recordUncaughtErrors() {
  window.uncaughtErrors = [];
  addEventListener('error', ({ message }) => uncaughtErrors.push(message));
  addEventListener('unhandledrejection', ({ reason }) => uncaughtErrors.push(String(reason)));
}

/** Call it while the cars are sending. */
export async function checkLive(page) {
  const { uncaughtErrors, connectionText, freshCount, noticeTexts } = await page.evaluate(() => {
    const getTexts = (selector) => [...document.querySelectorAll(selector)].map((element) => element.textContent);
    return {
      uncaughtErrors: [...new Set(window.uncaughtErrors)],
      connectionText: getTexts('[role=status][aria-label=Connection]')[0],
      freshCount: getTexts('.readout[data-state=fresh]').length,
      noticeTexts: getTexts('.notice, .panel .empty'),
    };
  });
  return [
    ...uncaughtErrors.map((message) => `The page threw: ${message}`),
    ...noticeTexts.map((text) => `The page shows a notice: ${text}`),
    !connectionText.startsWith('Live') && `The connection status is "${connectionText}", not Live.`,
    freshCount === 0 && 'No readout is fresh.',
  ].filter(Boolean);
}

/**
 * Describes each coverage span in one of `states`, with the requests that were open within `REQUEST_MARGIN_US` of it.
 */
export async function describeCoverageGaps(driver, states) {
  const { coverage, status, nowUs, requests } = await driver.getDiagnostics();
  const gaps = coverage.flatMap(({ vehicleId, spans }) =>
    spans.filter(({ state }) => states.includes(state)).map((span) => ({ vehicleId, ...span })),
  );
  const formatRelativeTime = (key, value) =>
    /^(from|to|start|end|cursor)Us$/.test(key) ? `${((value - nowUs) / SECOND_US).toFixed(3)} s` : value;
  // Patterns that were subscribed together have the same gaps, so remove duplicates.
  return [...new Map(gaps.map((gap) => [JSON.stringify(gap, formatRelativeTime), gap]))].map(
    ([text, { fromUs, toUs }]) => {
      const nearbyRequests = requests.filter(
        ({ startUs, endUs = nowUs }) => startUs < toUs + REQUEST_MARGIN_US && endUs > fromUs - REQUEST_MARGIN_US,
      );
      const lines = [status, ...nearbyRequests.slice(0, 30).map(({ details }) => details)].map((entry) =>
        JSON.stringify(entry, formatRelativeTime),
      );
      return [`The coverage has a gap (times are relative to now): ${text}`, ...lines].join('\n  ');
    },
  );
}

/** Retries `check` until it returns no failure or times out, since the last samples may still be in flight. */
export async function retryCheck(check) {
  for (const deadlineMs = performance.now() + CHECK_TIMEOUT_MS; ; await setTimeout(200)) {
    const isLastAttempt = performance.now() > deadlineMs;
    const failures = await check();
    if (failures.length === 0 || isLastAttempt) return failures;
  }
}

async function checkDelivery(driver, publishedCount) {
  const samples = await driver.getReceivedSampleCount();
  const countFailures =
    samples === publishedCount ? [] : [`The page received ${samples} samples of ${publishedCount}.`];
  return [...countFailures, ...(await describeCoverageGaps(driver, ['lost', 'pending']))];
}

async function checkHistory(driver, recentSamples) {
  const values = new Map();
  for (const vehicleId of await driver.getVehicleIds()) {
    for (const [name, samples] of await driver.getSamples(vehicleId))
      values.set(`${vehicleId} ${name}`, new Map(samples));
  }
  const missingSamples = recentSamples.filter(
    (sample) => values.get(`${sample.vehicle_id} ${sample.name}`)?.get(sample.timestamp) !== sample.value,
  );
  return missingSamples.length > 0
    ? [`The history is missing ${missingSamples.length} samples, such as ${JSON.stringify(missingSamples[0])}.`]
    : [];
}

/**
 * Call it once the cars have stopped. `listRecentSamples` returns the samples that must still be in the history.
 * Comparing them blocks this process and its proxy, which the page sees as an outage, so the coverage is checked first.
 */
export async function checkCompleteness(driver, publishedCount, listRecentSamples) {
  const failures = await retryCheck(() => checkDelivery(driver, publishedCount));
  const recentSamples = listRecentSamples();
  return [...failures, ...(await retryCheck(() => checkHistory(driver, recentSamples)))];
}
