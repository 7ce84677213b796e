import { expect, it } from 'vitest';
import type { HistorySource } from '../../../src/client/backfill/history-source';
import { ALL_TIME } from '../../../src/time/span';
import { SimulatedNetwork } from '../../support/simulated-network';

const NO_ERRORS = { lost: 0, repeated: 0 };

/**
 * A source with every published sample in `range`, which responds at the next `respond` call. Its `mode` may be
 * `working`, `failing` or `hanging`.
 */
function createArchive(network: SimulatedNetwork, { range = ALL_TIME, mode = 'working' } = {}) {
  const openRequests = new Map();
  const source: HistorySource = {
    getAvailableRange: () => range,
    fetchRange(query, listener) {
      const startUs = network.timeUs;
      archive.requestCount++;
      openRequests.set(query, listener);
      return {
        get idleUs() {
          return network.timeUs - startUs;
        },
        close: () => void openRequests.delete(query),
      };
    },
  };
  function respond() {
    for (const [{ subscription, span, cursorUs }, listener] of [...openRequests]) {
      if (archive.mode === 'failing') listener.onEnd({ failure: { outcome: 'failed', detail: 'the archive is down' } });
      if (archive.mode !== 'working') continue;
      const toUs = Math.min(span.toUs, range.toUs);
      const fromUs = Math.max(cursorUs, range.fromUs);
      const samples = network.published.filter(({ createdUs }) => createdUs >= fromUs && createdUs < toUs);
      listener.onResponse();
      listener.onSamples({
        type: 'samples',
        vehicle: subscription.vehicle,
        names: samples.map(({ name }) => name),
        carUs: samples.map(({ carUs }) => carUs),
        ingestUs: samples.map(({ createdUs }) => createdUs),
        values: samples.map(({ value }) => value),
      });
      listener.onConfirmed({ fromUs, toUs });
      listener.onEnd({ evictedBeforeUs: range.fromUs });
    }
  }
  const archive = { source, mode, respond, openRequests, requestCount: 0 };
  return archive;
}

/** Connects a live client to a server with a 60 s window, and to one archive for each of `getArchiveOptions(nowUs)`. */
function connectWithArchives(getArchiveOptions = (_nowUs) => [{}], runningSec = 10) {
  const network = new SimulatedNetwork();
  network.addCar();
  network.runFor(runningSec);
  const archives = getArchiveOptions(network.nowUs).map((options) => createArchive(network, options));
  const client = network.connect(undefined, {
    firstWindowUs: 5e6,
    fallbackHistorySources: archives.map(({ source }) => source),
  });
  const runFor = (seconds) =>
    network.runFor(seconds, () => {
      for (const archive of archives) archive.respond();
    });
  runFor(5);
  return { network, client, archives, runFor, liveFromUs: network.nowUs };
}

it('does not query a fallback for a gap that the server confirms', () => {
  const { network, archives, runFor, liveFromUs } = connectWithArchives();
  network.runOutage('cut', 10);
  runFor(6);
  expect(network.countDeliveryErrors(liveFromUs)).toEqual(NO_ERRORS);
  expect(archives[0].requestCount).toBe(0);
});

it("backfills from a fallback the part of a gap that has left the server's window, and never reports it lost", () => {
  const { network, runFor, liveFromUs } = connectWithArchives();
  network.runOutage('cut', 120);
  expect(network.getCoverageSeconds().lost).toBe(0);
  runFor(6);
  expect(network.countDeliveryErrors(liveFromUs)).toEqual(NO_ERRORS);
  expect(network.getCoverageSeconds()).toMatchObject({ lost: 0, pending: 0 });
});

it("backfills a requested range from before the server's window", () => {
  const { network, client, runFor } = connectWithArchives(undefined, 200);
  const fromUs = network.nowUs - 180e6;
  client.requestRange({ fromUs, toUs: network.nowUs });
  runFor(3);
  expect(network.countDeliveryErrors(fromUs)).toEqual(NO_ERRORS);
});

it("backfills from a fallback without a warning while the server's backfills fail", () => {
  const { network, client, runFor, liveFromUs } = connectWithArchives();
  network.intercept = ({ headers }) => 'Last-Event-ID' in headers && { status: 403 };
  network.runOutage('cut', 10);
  runFor(6);
  expect(network.countDeliveryErrors(liveFromUs)).toEqual(NO_ERRORS);
  expect(client.getStatus()).toMatchObject({ state: 'live', warnings: [] });
});

it.each(['failing', 'hanging'])('continues to the next fallback after a %s one', (mode) => {
  const { network, archives, runFor, liveFromUs } = connectWithArchives(() => [{ mode }, {}]);
  network.runOutage('cut', 120);
  runFor(15);
  expect(network.countDeliveryErrors(liveFromUs)).toEqual(NO_ERRORS);
  expect(archives.map(({ requestCount }) => requestCount)).toEqual([1, 1]);
  expect(archives[0].openRequests.size).toBe(0);
});

it('marks as lost only the part of a gap that no source has', () => {
  const { network, archives, runFor, liveFromUs } = connectWithArchives((nowUs) => [
    { range: { fromUs: 0, toUs: nowUs - 5e6 } },
    { range: { fromUs: nowUs + 35e6, toUs: Infinity } },
  ]);
  const initialRequestCount = archives[0].requestCount;
  network.runOutage('cut', 120);
  runFor(6);
  expect(network.getCoverageSeconds()).toMatchObject({ lost: expect.closeTo(30, -0.4), pending: 0 });
  expect(network.countDeliveryErrors(liveFromUs + 30e6)).toEqual(NO_ERRORS);
  expect(archives[0].requestCount).toBe(initialRequestCount);
});

it('reports a span as lost when every source has failed, and backfills it once a fallback recovers', () => {
  const { network, archives, runFor, liveFromUs } = connectWithArchives(() => [{ mode: 'failing' }]);
  network.runOutage('cut', 120);
  runFor(6);
  expect(network.getCoverageSeconds()).toMatchObject({ lost: expect.closeTo(62, -0.8), pending: 0 });
  archives[0].mode = 'working';
  runFor(20);
  expect(network.getCoverageSeconds()).toMatchObject({ lost: 0, pending: 0 });
  expect(network.countDeliveryErrors(liveFromUs)).toEqual(NO_ERRORS);
});

it("closes a fallback's request when the client closes", () => {
  const { network, client, archives, runFor } = connectWithArchives(() => [{ mode: 'hanging' }]);
  network.runOutage('cut', 120);
  runFor(5);
  expect(archives[0].openRequests.size).toBe(1);
  client.close();
  expect(archives[0].openRequests.size).toBe(0);
});
