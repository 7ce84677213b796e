import { describe, expect, it } from 'vitest';
import { SimulatedNetwork } from '../../support/simulated-network';

const NO_ERRORS = { lost: 0, repeated: 0 };

/** Connects a client to a Mapache with a query service, after its car has run for `runningSec`. */
function connect({
  runningSec = 5,
  carOptions = {},
  prepare = (_network, _car) => {},
  windowSec = 60,
  ...options
} = {}) {
  const network = new SimulatedNetwork({ hasQueryService: true, windowSec });
  const car = network.addCar({ hz: 10, ...carOptions });
  prepare(network, car);
  network.runFor(runningSec);
  const client = network.connect(undefined, { firstWindowUs: 3e6, history: {}, ...options });
  network.runFor(2);
  const getQueries = () => network.requests.filter(({ url }) => url.pathname.startsWith('/query/'));
  return { network, car, client, getQueries, liveFromUs: network.nowUs };
}

function expectComplete(network, fromUs) {
  expect(network.countDeliveryErrors(fromUs)).toEqual(NO_ERRORS);
  expect(network.getCoverageSeconds()).toMatchObject({ lost: 0, pending: 0 });
}

describe('gaps', () => {
  it('loses nothing in a 90 s outage against a 60 s window at 2,000 samples/s', () => {
    const names = Array.from({ length: 20 }, (_, index) => `signal_${index}`);
    const { network, client, liveFromUs } = connect({ carOptions: { names, hz: 100, reorderingUs: 50_000 } });
    let maxOpenQueries = 0;
    network.runOutage('cut', 90);
    network.runFor(10, () => {
      const openQueries = [...network.connections].filter(({ request }) => request.url.pathname.startsWith('/query/'));
      maxOpenQueries = Math.max(maxOpenQueries, openQueries.length);
    });
    expectComplete(network, liveFromUs);
    expect(maxOpenQueries).toBe(1);
    const [entry, ...otherEntries] = client.getRequestLog().filter(({ source }) => source === 'mapache-query');
    expect(otherEntries).toEqual([]);
    expect(entry.sampleCount - entry.duplicateCount).toBeGreaterThan(58_000);
    expect(entry.confirmedSpans).toEqual([entry.requestedSpan]);
  }, 60_000);

  it('sends no query for a gap that the live service has', () => {
    const { network, getQueries, liveFromUs } = connect();
    network.runOutage('cut', 20);
    network.runFor(10);
    expectComplete(network, liveFromUs);
    expect(getQueries()).toHaveLength(1);
  });

  it('fills the gap of a service restart, and never shows it as lost', () => {
    const { network, liveFromUs } = connect();
    network.runOutage('cut', 4);
    network.restartReplica();
    expect(network.runFor(10, () => network.getCoverageSeconds().lost > 0)).toBe(10);
    expectComplete(network, liveFromUs);
  });

  it.each([3600e6, -3600e6])("maps the gap through a car clock that is %d µs off, and each ECU's clock", (offsetUs) => {
    const prepare = (network, car) => {
      car.carOffsetUs = offsetUs;
      network.addCar({ names: ['bms'], hz: 1 }).carOffsetUs = 7.5e6;
    };
    const { network, liveFromUs } = connect({ prepare, windowSec: 10 });
    network.runOutage('cut', 40);
    network.runFor(8);
    expectComplete(network, liveFromUs);
  });

  it('fetches a signal that was sent only during the gap', () => {
    const { network, liveFromUs } = connect({ windowSec: 10 });
    network.runOutage('cut', 5);
    network.publishSamples([
      { vehicle: 'car', name: 'fault', carUs: network.nowUs, createdUs: network.nowUs, value: 1 },
    ]);
    network.setLinkState('cut');
    network.runOutage('cut', 30);
    network.runFor(8);
    expectComplete(network, liveFromUs);
  });

  it.each([
    ['uptime timestamps', (network, car) => network.restartCar(car), () => {}],
    ['clock that stepped', () => {}, (car) => Object.assign(car, { carOffsetUs: -20e6 })],
  ])('leaves the gap lost, and says why, for a car with %s', (reason, prepare, changeClock) => {
    const { network, car, client } = connect({ prepare, windowSec: 10 });
    network.setLinkState('cut');
    network.runFor(10);
    changeClock(car);
    network.runOutage('cut', 30);
    network.runFor(8);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: expect.closeTo(31, -0.7), pending: 0 });
    expect(network.queryModel.rowCounts).toEqual([]);
    expect(client.getStatus().warnings).toEqual([expect.stringContaining(reason)]);
  });

  it('waits for a service that another user has blocked for 20 s', () => {
    const { network, getQueries, liveFromUs } = connect({ windowSec: 10 });
    network.runOutage('cut', 30);
    const blockedUntilUs = network.timeUs + 20e6;
    network.getFirstByteDelayUs = ({ url }) => (url.pathname === '/query/pairs' ? blockedUntilUs - network.timeUs : 0);
    network.runFor(25);
    expectComplete(network, liveFromUs);
    expect(getQueries().filter(({ body }) => body)).toHaveLength(4);
  });

  it('marks the gap lost while the service fails, and fills it when the service recovers', () => {
    const { network, client, liveFromUs } = connect({ windowSec: 10 });
    network.intercept = ({ url }) =>
      url.pathname === '/query/pairs' && { status: 500, body: '{"message":"no ClickHouse"}' };
    network.runOutage('cut', 30);
    network.runFor(12);
    expect(network.getCoverageSeconds().lost).toBeGreaterThan(20);
    expect(client.getStatus().warnings).toEqual([expect.stringContaining('500: no ClickHouse')]);
    network.intercept = undefined;
    network.runFor(20);
    expectComplete(network, liveFromUs);
    expect(client.getStatus().warnings).toEqual([]);
  });
});

describe('history', () => {
  it.each([true, false])('fetches a long first window in small requests (newest first: %s)', (newestFirst) => {
    const carOptions = { names: ['a', 'b'], hz: 50 };
    const { network, client } = connect({ runningSec: 600, carOptions, firstWindowUs: 550e6, newestFirst });
    network.runFor(20, () => !client.getStatus().vehicles[0].isBackfilling);
    expectComplete(network, network.published[0].createdUs + 51e6);
    expect(network.countDeliveryErrors(0, network.published[0].createdUs + 49e6).lost).toBe(49 * 100);
    expect(Math.max(...network.queryModel.rowCounts)).toBeLessThan(10_200);
  });

  it('scrolls back without repeating the samples at the edge, long after they were received', () => {
    const { network, client } = connect({
      runningSec: 100,
      windowSec: 10,
      carOptions: { hz: 50, reorderingUs: 50_000 },
    });
    network.runFor(60);
    const fromUs = network.nowUs - 150e6;
    client.requestRange({ fromUs, toUs: fromUs + 10e6 });
    network.runFor(3);
    expectComplete(network, fromUs + 0.1e6);
  });

  it('fetches the history of a car that has been off for longer than the window', () => {
    const prepare = (network, car) => {
      network.runFor(30);
      car.isOn = false;
    };
    const { network, client } = connect({ prepare, runningSec: 100, firstWindowUs: 200e6 });
    expect(network.runFor(20, () => !client.getStatus().vehicles[0].isBackfilling)).toBeLessThan(20);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  });
});

describe('silences', () => {
  it.each([10, 40])("fills a %d s outage of the live service's broker", (seconds) => {
    const { network, client, liveFromUs } = connect();
    network.isBrokerDown = true;
    network.runFor(seconds);
    expect(client.getStatus().warnings).toEqual([expect.stringContaining('live service is not receiving car')]);
    network.isBrokerDown = false;
    network.runFor(10);
    expectComplete(network, liveFromUs);
    expect(network.getCoverageSeconds().silent).toBe(0);
  });

  it('does not let the live service confirm that outage for a pattern that is added later', () => {
    const { network, client, liveFromUs } = connect({ firstWindowUs: 60e6 });
    client.subscribe([{ vehicle: 'car', patterns: ['a'] }]);
    network.isBrokerDown = true;
    network.runFor(10);
    network.isBrokerDown = false;
    network.runFor(10);
    client.subscribe([{ vehicle: 'car', patterns: ['a', 'b'] }]);
    network.runFor(5);
    const samples = network.published.filter(({ name, createdUs }) => name === 'b' && createdUs > liveFromUs);
    expect(samples.slice(0, -5).filter((sample) => !network.hasReceived(sample))).toEqual([]);
  });

  it('checks a real silence with few listings, and leaves it silent', () => {
    const { network, car, getQueries } = connect();
    car.isOn = false;
    network.runFor(300);
    car.isOn = true;
    network.runFor(10);
    expect(network.getCoverageSeconds()).toMatchObject({ silent: expect.closeTo(300, -0.5), lost: 0, pending: 0 });
    expect(network.queryModel.rowCounts).toEqual([]);
    expect(getQueries().length).toBeLessThan(30);
  });
});

describe('access', () => {
  it('works as without the option if the service is absent, and reports when it was needed', () => {
    const network = new SimulatedNetwork({ windowSec: 10 });
    network.addCar();
    const client = network.connect(undefined, { firstWindowUs: 3e6, history: {} });
    network.runFor(5);
    expect(client.getStatus().queryService).toMatchObject({ state: 'absent', isNeeded: false });
    network.runOutage('cut', 30);
    network.runFor(5);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: expect.closeTo(21, -0.7), pending: 0 });
    expect(client.getStatus()).toMatchObject({ warnings: [], queryService: { state: 'absent', isNeeded: true } });
  });

  it('fills a lost gap once it is given a token that the service accepts', () => {
    const prepare = (network) => Object.assign(network.queryModel, { token: 'a.b.c' });
    const { network, client, liveFromUs } = connect({ prepare, windowSec: 10 });
    network.runOutage('cut', 30);
    network.runFor(60);
    expect(network.getCoverageSeconds().lost).toBeGreaterThan(20);
    expect(client.getStatus().queryService.state).toBe('unauthorized');
    client.setHistoryToken('a.b.c');
    network.runFor(3);
    expectComplete(network, liveFromUs);
  });

  it('sends each token only to its own origin', () => {
    const listTokens = (history) => {
      const { network } = connect({ token: 'live-token', history });
      return [...new Set(network.requests.map(({ url, headers }) => `${url.host} ${headers.Authorization}`))];
    };
    const liveRequest = 'mapache.test Bearer live-token';
    expect(listTokens({})).toEqual([liveRequest]);
    expect(listTokens({ url: 'http://query.test' })).toEqual([liveRequest, 'query.test undefined']);
    expect(listTokens({ url: 'http://query.test', token: 'own' })).toEqual([liveRequest, 'query.test Bearer own']);
  });

  it('keeps an expired token out of the status and the request log, and is not refused', () => {
    const { network, client } = connect({ token: 'a.b.c', windowSec: 10 });
    network.intercept = ({ url, headers }) =>
      url.pathname.startsWith('/query/') && {
        status: 401,
        body: JSON.stringify({ detail: `${headers.Authorization} expired` }),
      };
    network.runOutage('cut', 30);
    network.runFor(5);
    const reportedText = JSON.stringify([client.getStatus(), client.getRequestLog()]);
    expect(reportedText).toContain('401: Bearer [token] expired');
    expect(reportedText).not.toMatch(/a\.b\.c|refused/);
    expect(client.getStatus()).toMatchObject({
      state: 'live',
      queryService: { state: 'unauthorized', isNeeded: true },
    });
    expect(network.getCoverageSeconds().pending).toBe(0);
  });
});

it.each([5, 20])('uses the window of a Mapache that takes %d s to report it', (delaySec) => {
  const network = new SimulatedNetwork({ windowSec: 300 });
  network.addCar({ hz: 2 });
  network.runFor(250);
  network.getFirstByteDelayUs = ({ url }) => (url.pathname === '/live/stats' ? delaySec * 1e6 : 0);
  const fromUs = network.nowUs - 200e6;
  const client = network.connect(undefined, { firstWindowUs: 200e6 });
  network.runFor(4);
  expect(network.countDeliveryErrors(network.nowUs - 55e6)).toEqual(NO_ERRORS);
  network.runFor(30, () => !client.getStatus().vehicles[0].isBackfilling);
  expect(client.getStatus().serverWindowUs).toBe(300e6);
  expectComplete(network, fromUs + 0.1e6);
});
