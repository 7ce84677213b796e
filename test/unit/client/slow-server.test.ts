import { describe, expect, it } from 'vitest';
import { StatusReporter } from '../../../src/cli/stream/status-reporter';
import { SimulatedNetwork } from '../../support/simulated-network';

const NO_ERRORS = { lost: 0, repeated: 0 };
const isBackfillRequest = ({ headers }) => 'Last-Event-ID' in headers;
const sumSeconds = (spans = []) => spans.reduce((sum, { fromUs, toUs }) => sum + (toUs - fromUs) / 1e6, 0);

/** Connects a client as `pitwall stream` does. From then on, each backfill takes `delaySec` to start. */
function connectToSlowServer(delaySec, { vehicles = ['car'], hz = 10 } = {}) {
  const network = new SimulatedNetwork();
  for (const vehicle of vehicles) network.addCar({ vehicle, hz });
  network.runFor(5);
  const subscriptions = vehicles.map((vehicle) => ({ vehicle, patterns: ['*'] }));
  const client = network.connect(subscriptions, { firstWindowUs: 0, newestFirst: false });
  network.runFor(5);
  network.getFirstByteDelayUs = (request) => (isBackfillRequest(request) ? delaySec * 1e6 : 0);
  const countErrors = (
    (fromUs) => (toUs?) =>
      network.countDeliveryErrors(fromUs, toUs)
  )(network.nowUs);
  const getLiveConnections = () => [...network.connections].filter(({ request }) => !isBackfillRequest(request));
  return { network, client, countErrors, getLiveConnections };
}

function getReportedLines(client) {
  const lines = [];
  new StatusReporter(client, (line) => lines.push(line)).reportBackfills(true);
  return lines;
}

describe('a server with a slow first byte', () => {
  it.each([
    [9, 1],
    [9, 10],
    [40, 10],
  ])('loses nothing if it takes %i s after an outage of %i s', (delaySec, outageSec) => {
    const { network, countErrors } = connectToSlowServer(delaySec);
    network.runOutage('cut', outageSec);
    network.runFor(delaySec + 4);
    expect(countErrors()).toEqual(NO_ERRORS);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: 0, pending: 0 });
  });

  it('loses nothing while the live stream reconnects more often than a backfill responds', () => {
    const { network, countErrors, getLiveConnections } = connectToSlowServer(7);
    const untilUs = network.nowUs + 45e6;
    for (let count = 0; count < 25; count++) {
      for (const connection of getLiveConnections()) connection.isBroken = true;
      network.runFor(3);
    }
    expect(countErrors(untilUs)).toEqual(NO_ERRORS);
  });

  it('loses nothing while a slow reader keeps replacing its lagging stream', () => {
    const { network, client, countErrors, getLiveConnections } = connectToSlowServer(12, { hz: 50 });
    network.bufferBytes = 60_000;
    const untilUs = network.nowUs + 30e6;
    network.runFor(65, () => {
      for (const connection of getLiveConnections()) connection.isPaused = network.timeUs % 100_000 !== 0;
      network.bytesPerSecond = network.timeUs % 100_000 === 0 ? 200_000 : Number.POSITIVE_INFINITY;
    });
    expect(client.getRequestLog().filter(({ reason }) => reason === 'lag').length).toBeGreaterThan(2);
    expect(countErrors(untilUs)).toEqual(NO_ERRORS);
  });

  it('loses nothing when separate gaps occur faster than backfills respond', () => {
    const { network, countErrors, getLiveConnections } = connectToSlowServer(15);
    for (let count = 0; count < 15; count++) {
      for (const connection of getLiveConnections()) connection.isBroken = true;
      network.runFor(5);
    }
    network.runFor(35);
    expect(countErrors()).toEqual(NO_ERRORS);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: 0, pending: 0 });
  });

  it('loses nothing of three vehicles, with at most two backfills in flight', () => {
    const { network, countErrors } = connectToSlowServer(10, { vehicles: ['car', 'second', 'third'] });
    network.runOutage('cut', 5);
    network.runFor(50, () => {
      expect([...network.connections].filter(({ request }) => isBackfillRequest(request)).length).toBeLessThan(3);
    });
    expect(countErrors()).toEqual(NO_ERRORS);
  });

  it('replaces a backfill whose connection alone is dead', () => {
    const { network, countErrors } = connectToSlowServer(1);
    network.runOutage('cut', 5);
    const findBackfill = () => [...network.connections].find(({ request }) => isBackfillRequest(request));
    network.runFor(5, () => findBackfill() !== undefined);
    findBackfill().isDead = true;
    network.runFor(10);
    expect(countErrors()).toEqual(NO_ERRORS);
    expect(findBackfill()).toBeUndefined();
  });
});

describe('a lost span', () => {
  it.each([
    ['fail', /the server answered 502/, { intercept: (request) => isBackfillRequest(request) && { status: 502 } }],
    [
      'get no response',
      /did not respond/,
      { getFirstByteDelayUs: (request) => (isBackfillRequest(request) ? 1e9 : 0) },
    ],
  ])('is reported as expired, with the cause, if its backfills %s', (_description, cause, fault) => {
    const { network, client } = connectToSlowServer(0);
    Object.assign(network, fault);
    network.runOutage('cut', 10);
    network.runFor(75);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: expect.closeTo(11.5, -0.6), pending: 0 });
    expect(getReportedLines(client)).toEqual([expect.stringMatching(/^Expired before it could be fetched: \S+ to /)]);
    expect(client.getStatus().warnings.find((warning) => warning.includes('expired'))).toMatch(cause);
    expect(client.getRequestLog().flatMap(({ unavailableSpans }) => unavailableSpans)).toEqual([]);
  });

  it('is logged as expired, and not as unavailable, if it expired before a slow response', () => {
    const { network, client } = connectToSlowServer(30);
    network.runOutage('cut', 40);
    network.runFor(35);
    const entry = client.getRequestLog().find(({ reason }) => reason === 'gap');
    expect(entry.unavailableSpans).toEqual([]);
    expect(sumSeconds(entry.expiredSpans)).toBeCloseTo(11.5, -0.6);
    expect(getReportedLines(client)).toEqual([expect.stringMatching(/^Expired before it could be fetched/)]);
  });

  it('is reported as expired if it is history whose backfills failed', () => {
    const network = new SimulatedNetwork();
    network.addCar({ hz: 10 });
    network.runFor(40);
    network.intercept = (request) => isBackfillRequest(request) && { status: 502 };
    const client = network.connect(undefined, { firstWindowUs: 30e6 });
    network.runFor(65);
    expect(network.getCoverageSeconds().lost).toBeCloseTo(30, 0);
    expect(getReportedLines(client)).toEqual([expect.stringMatching(/^Expired before it could be fetched/)]);
  });

  it('is reported as not held, even after the window has passed, if the server restarted', () => {
    const { network, client } = connectToSlowServer(0);
    network.runOutage('cut', 10);
    network.restartReplica();
    network.runFor(75);
    expect(getReportedLines(client)).toEqual([expect.stringMatching(/^The server does not hold /)]);
    expect(client.getStatus().warnings).toEqual([]);
  });
});
