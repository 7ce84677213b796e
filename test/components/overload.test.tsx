import { expose } from 'comlink';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Session } from '../../src/app/session/session';
import { LiveSource } from '../../src/app/sources/live/live-source';

const START_US = 1_800_000_000e6;
const STATUS_INTERVAL_MS = 200;

/** Creates a live session whose worker is the test. The worker's clock starts 5 s after the page's. */
function createLiveSession() {
  const flushModes = [];
  const worker = {
    onmessage: undefined,
    postMessage({ port }) {
      expose({ setFlushRelaxed: (isRelaxed) => void flushModes.push(isRelaxed) }, port);
      onTestFinished(() => port.close());
    },
  };
  const launch = { worker, failure: new Promise(() => {}) };
  const session = new Session(60e6, (owner) => new LiveSource(owner, launch, { server: 'http://relay' }));
  const getNowMs = vi.spyOn(performance, 'now');
  onTestFinished(() => getNowMs.mockRestore());
  let sentMs = 5_000;
  /** Delivers the next status after `delayMs`, and returns the true ingest time at that moment. */
  const deliverStatus = (delayMs) => {
    sentMs += STATUS_INTERVAL_MS;
    getNowMs.mockReturnValue(sentMs + delayMs);
    const status = {
      connection: session.telemetry.getState().connection,
      coverage: [],
      rejectedSpans: [],
      ingestNowUs: START_US + sentMs * 1000,
      clockStepUs: 0,
      monotonicUs: (sentMs - 5_000) * 1000,
    };
    worker.onmessage({ data: { packets: [], status } });
    return status.ingestNowUs + delayMs * 1000;
  };
  return { session, deliverStatus, flushModes };
}

test('a backlog of messages does not set the clock back, and makes the worker post less often', async () => {
  const { session, deliverStatus, flushModes } = createLiveSession();
  for (let delayMs = 0; delayMs <= 10_000; delayMs += 100) {
    const expectedUs = deliverStatus(delayMs);
    expect(session.source.nowUs()).toBe(expectedUs);
  }
  expect(session.telemetry.getState().isOverloaded).toBe(true);
  await expect.poll(() => flushModes).toEqual([true]);
});

test('the worker posts less often only while the view is paused', async () => {
  const { session, deliverStatus, flushModes } = createLiveSession();
  deliverStatus(0);
  session.view.pause();
  deliverStatus(0);
  session.view.goLive();
  await expect.poll(() => flushModes).toEqual([true, false]);
  expect(session.telemetry.getState().isOverloaded).toBe(false);
});
