import { describe, expect, it } from 'vitest';
import { SimulatedNetwork } from '../../support/simulated-network';

const NO_ERRORS = { lost: 0, repeated: 0 };

/** Creates a client that has been live for 5 s, with a car that has been sending for 15 s. */
function createLiveClient({ car: carOptions = {}, client: options = {}, ...networkOptions } = {}) {
  const network = new SimulatedNetwork(networkOptions);
  const car = network.addCar(carOptions);
  network.runFor(10);
  const client = network.connect(undefined, options);
  network.runFor(5);
  const getState = () => client.getStatus().state;
  const getBackfills = () => client.getRequestLog().filter(({ origin }) => origin === 'backfill');
  return { network, car, client, getState, getBackfills };
}

const isBackfillRequest = ({ headers }) => 'Last-Event-ID' in headers;

describe.each(['sse', 'ws'])('a live connection over %s', (transport) => {
  it.each([1, 10, 45])('loses nothing over an outage of %i s', (seconds) => {
    const { network, getState } = createLiveClient({
      car: { hz: 100, reorderingUs: 50_000 },
      client: { transport },
    });
    network.runOutage('cut', seconds);
    expect(getState()).toBe('reconnecting');
    expect(network.runFor(10, () => ['live', 'catching-up'].includes(getState()))).toBeLessThan(3);
    network.runFor(5);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
    expect(getState()).toBe('live');
    expect(network.getCoverageSeconds()).toMatchObject({ lost: 0, pending: 0 });
  });

  it("detects an unresponsive socket within 5 s, and reconnects within 3 s of the link's recovery", () => {
    const { network, getState } = createLiveClient({ client: { transport } });
    network.setLinkState('silent');
    expect(network.runFor(10, () => getState() !== 'live')).toBeLessThan(2.2);
    expect(network.runFor(10, () => getState() === 'reconnecting')).toBeLessThan(2.8);
    network.runFor(21.3);
    network.setLinkState('up');
    expect(network.runFor(10, () => getState() !== 'reconnecting')).toBeLessThan(3);
    network.runFor(5);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  });

  it('replaces a dead stream on a working link', () => {
    const { network, client } = createLiveClient({ client: { transport } });
    network.runOutage('silent', 0);
    network.runFor(5);
    expect(client.getRequestLog().findLast(({ origin }) => origin === 'live')).toMatchObject({
      reason: 'dead-stream',
      outcome: 'open',
    });
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  });

  it('refetches the samples that the server dropped during a stall or a burst', () => {
    const { network, car } = createLiveClient({ car: { hz: 500, reorderingUs: 50_000 }, client: { transport } });
    network.runOutage('stall', 1.2);
    network.runFor(2);
    const droppedInStall = network.replicas[0].droppedCount;
    for (let index = 0; index < 250; index++) network.publishFrame(car, 1e15 + index, network.nowUs - 250 + index);
    network.runFor(3);
    expect(droppedInStall).toBeGreaterThan(0);
    expect(network.replicas[0].droppedCount).toBeGreaterThan(droppedInStall);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  });
});

describe('an idle stream', () => {
  it('is reported as car-silent within 5 s when the server has nothing new, without a reconnect', () => {
    const { network, car, client, getState } = createLiveClient();
    car.isOn = false;
    expect(network.runFor(10, () => getState() === 'car-silent')).toBeLessThan(5);
    network.runFor(200);
    car.isOn = true;
    network.runFor(2);
    expect(getState()).toBe('live');
    expect(network.getCoverageSeconds().silent).toBeCloseTo(202, -0.5);
    expect(client.getRequestLog().filter(({ origin }) => origin === 'live')).toHaveLength(1);
  });

  it('stays complete over an outage, because the response contains a known sample', () => {
    const { network, car } = createLiveClient();
    car.isOn = false;
    network.runFor(100);
    network.runOutage('cut', 10);
    network.runFor(6);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: 0, pending: 0 });
  });

  it('is no longer reported as silent once the car has uploaded its backlog', () => {
    const { network, car } = createLiveClient();
    car.backlog = [];
    network.runFor(10);
    expect(network.getCoverageSeconds().silent).toBeGreaterThan(9);
    network.uploadBacklog(car);
    network.runFor(3);
    expect(network.getCoverageSeconds().silent).toBe(0);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  });

  it('is never reported as live behind a proxy that flushes it every 5 s', () => {
    const { network, client, getState } = createLiveClient();
    network.runOutage('stall', 5);
    const states = new Set();
    for (let flushIndex = 0; flushIndex < 8; flushIndex++) {
      network.runFor(0.03);
      network.setLinkState('stall');
      network.runFor(5, () => !states.add(getState()));
      network.setLinkState('up');
    }
    expect(states).not.toContain('live');
    expect(client.getStatus().vehicles[0].lagUs).toBeGreaterThan(4e6);
    network.runFor(12);
    expect(getState()).toBe('live');
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  });
});

describe('a failing server', () => {
  it('is retried after 502 and 503, and the gap is backfilled', () => {
    const { network, client } = createLiveClient();
    const statuses = [502, 503];
    network.intercept = () => statuses.length > 0 && { status: statuses.shift(), body: '{"error":"not now"}' };
    network.runOutage('cut', 0.01);
    network.runFor(6);
    const attempts = client.getRequestLog().filter(({ reason }) => reason === 'reconnect');
    expect(attempts.map(({ outcome }) => outcome)).toEqual(['failed', 'busy', 'open']);
    expect(attempts[2].backoffUs).toBeGreaterThanOrEqual(1e6);
    expect(attempts[2].backoffUs).toBeLessThanOrEqual(2e6);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  });

  it('is retried until it starts, and has one stream after five restarts', () => {
    const network = new SimulatedNetwork();
    network.addCar();
    network.setLinkState('cut');
    const client = network.connect();
    network.runFor(30);
    expect(client.getStatus()).toMatchObject({ state: 'connecting', detail: expect.stringContaining('Trying again') });
    network.setLinkState('up');
    for (let restart = 0; restart < 5; restart++) {
      network.runFor(4);
      network.restartReplica();
    }
    network.runFor(5);
    expect(client.getStatus().state).toBe('live');
    expect(network.replicas[0].subscribers.size).toBe(1);
    expect(network.countDeliveryErrors().repeated).toBe(0);
  });

  it('is reported as sending a login page, and is retried', () => {
    const network = new SimulatedNetwork();
    network.addCar();
    network.intercept = () => ({ status: 200, contentType: 'text/html', body: '<html>Sign in</html>' });
    const client = network.connect();
    network.runFor(3);
    expect(client.getStatus().detail).toMatch(/HTML page, perhaps a login page/);
    network.intercept = undefined;
    network.runFor(4);
    expect(client.getStatus().state).toBe('live');
  });

  it.each([400, 401, 403])('has its error message shown for a %i, even when a WebSocket hides it', (status) => {
    const network = new SimulatedNetwork();
    network.intercept = () => ({ status, body: '{"error":"no badge, no entry"}' });
    const client = network.connect(undefined, { transport: 'ws' });
    network.runFor(1);
    expect(client.getStatus()).toMatchObject({
      state: 'refused',
      detail: `The server answered ${status}: no badge, no entry.`,
    });
  });

  it('is read over SSE, with a warning, if it rejects WebSockets', () => {
    const network = new SimulatedNetwork();
    network.addCar();
    network.intercept = ({ url }) => url.protocol === 'ws:' && { status: 404 };
    const client = network.connect(undefined, { transport: 'ws' });
    network.runFor(20);
    expect(client.getStatus()).toMatchObject({ state: 'live', warnings: [expect.stringContaining('stays on SSE')] });
    expect(network.requests.filter(({ url }) => url.protocol === 'ws:')).toHaveLength(2);
  });
});

describe('a gap', () => {
  it('is half backfilled and half lost when it is twice the window', () => {
    const { network, getState } = createLiveClient();
    network.runOutage('cut', 120);
    network.runFor(6);
    expect(network.getCoverageSeconds().lost).toBeCloseTo(62, -0.7);
    expect(network.getCoverageSeconds().pending).toBe(0);
    expect(network.countDeliveryErrors(network.nowUs - 63e6)).toEqual(NO_ERRORS);
    expect(getState()).toBe('live');
  });

  it("still yields a stopped car's samples that the server retains beyond its window", () => {
    const { network, car } = createLiveClient();
    network.setLinkState('cut');
    network.runFor(20);
    car.isOn = false;
    network.runFor(100);
    network.setLinkState('up');
    network.runFor(6);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
    expect(network.getCoverageSeconds().lost).toBeGreaterThan(55);
  });

  it('is lost, and not silent, if the server restarted during it', () => {
    const { network, getBackfills } = createLiveClient();
    network.setLinkState('cut');
    network.runFor(10);
    network.restartReplica();
    network.setLinkState('up');
    network.runFor(6);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: expect.closeTo(10.5, -0.1), silent: 0, pending: 0 });
    expect(getBackfills().find(({ reason }) => reason === 'gap').unavailableSpans).toHaveLength(1);
  });

  it('is backfilled from the only replica that did not restart', () => {
    const { network } = createLiveClient({ replicas: 4 });
    network.setLinkState('cut');
    network.runFor(10);
    for (const replica of network.replicas.slice(1)) network.restartReplica(replica);
    network.setLinkState('up');
    network.runFor(6);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
    expect(network.getCoverageSeconds().lost).toBe(0);
  });

  it('is requested from just before the subscription if nothing had been received', () => {
    const network = new SimulatedNetwork();
    const car = network.addCar();
    network.runFor(10);
    car.isOn = false;
    network.runFor(1);
    const subscribedUs = network.nowUs;
    network.connect(undefined, { firstWindowUs: 0 });
    network.runFor(0.1);
    network.setLinkState('cut');
    car.isOn = true;
    network.runOutage('cut', 5);
    network.runFor(5);
    expect(network.countDeliveryErrors(subscribedUs)).toEqual(NO_ERRORS);
    expect(network.published.filter((sample) => sample.createdUs < subscribedUs - 1e6).some(network.hasReceived)).toBe(
      false,
    );
  });

  it("resumes from the replay's progress if the connection drops again", () => {
    const { network, getBackfills } = createLiveClient({ car: { hz: 100 } });
    network.runOutage('cut', 30);
    network.bytesPerSecond = 600_000;
    network.runFor(10, () => getBackfills().at(-1).reason === 'gap' && getBackfills().at(-1).sampleCount > 4000);
    const { toUs } = getBackfills().at(-1).receivedSpan;
    network.runOutage('cut', 1);
    network.runFor(15);
    expect(getBackfills().find(({ reason }) => reason === 'follow-up').cursorUs).toBe(toUs);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  });

  it('does not delay live samples, however large it is', () => {
    const { network, client } = createLiveClient({ car: { hz: 500 } });
    Object.assign(network, { bytesPerSecond: 1_250_000, bufferBytes: 30_000 });
    network.runOutage('cut', 45);
    network.runFor(40);
    const entries = client.getRequestLog();
    expect(
      entries.find(({ reason, hasResponded }) => reason === 'reconnect' && hasResponded).timeToFirstLiveSampleUs,
    ).toBeLessThan(1e6);
    expect(entries.filter(({ reason }) => reason === 'follow-up').length).toBeGreaterThan(1);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  });

  it('is lost immediately, with no request, when replay is disabled', () => {
    const { network, client } = createLiveClient();
    client.setReplay(false);
    const requestCount = network.requests.length;
    network.runOutage('cut', 5);
    network.runFor(5);
    expect(network.requests.slice(requestCount).filter(isBackfillRequest)).toEqual([]);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: expect.closeTo(6.5, -0.6), pending: 0 });
  });
});

describe('a failing backfill', () => {
  function runFailingBackfill(response, seconds = 20) {
    const setup = createLiveClient();
    setup.network.intercept = (request) => isBackfillRequest(request) && response;
    setup.network.runOutage('cut', seconds);
    const previousCount = setup.getBackfills().length;
    setup.network.runFor(20, () => setup.client.getStatus().warnings.length > 0);
    return { ...setup, attempts: setup.getBackfills().slice(previousCount) };
  }

  function expectRecovery({ network, client, getState }: ReturnType<typeof createLiveClient>) {
    expect(getState()).toBe('live');
    expect(network.getCoverageSeconds().pending).toBeGreaterThan(1);
    network.intercept = undefined;
    network.runFor(7);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
    expect(client.getStatus().warnings).toEqual([]);
  }

  it('is suspended with a warning after 50 follow-ups, and completes on a later retry', () => {
    const setup = runFailingBackfill({ cutAfterBytes: 4000 });
    expect(setup.attempts.filter(({ reason }) => reason === 'follow-up')).toHaveLength(50);
    expect(setup.client.getStatus().warnings[0]).toMatch(/50 follow-ups/);
    expectRecovery(setup);
  });

  it('advances past a start that the server does not have, however often it is interrupted', () => {
    const network = new SimulatedNetwork();
    network.addCar({ hz: 100 });
    network.runFor(3);
    network.intercept = (request) => isBackfillRequest(request) && { cutAfterBytes: 20_000 };
    const client = network.connect(undefined, { newestFirst: false });
    network.runFor(3);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
    expect(client.getStatus()).toMatchObject({ state: 'live', warnings: [] });
  });

  it('is suspended after two requests without progress', () => {
    const setup = runFailingBackfill({ cutAfterBytes: 100 });
    expect(setup.attempts).toHaveLength(2);
    expect(setup.client.getStatus().warnings[0]).toMatch(/two requests made no progress/);
    expectRecovery(setup);
  });

  it.each([
    [503, 'full'],
    [429, 'limit_exceeded: too many replays'],
  ])('is suspended after five busy responses with %i, each 1 to 2 s apart', (status, error) => {
    const setup = runFailingBackfill({ status, body: JSON.stringify({ error }) });
    expect(setup.attempts.map(({ outcome }) => outcome)).toEqual(Array(5).fill('busy'));
    expect(setup.attempts.slice(1).every(({ backoffUs }) => backoffUs >= 1e6 && backoffUs <= 2e6)).toBe(true);
    expect(setup.client.getStatus().warnings[0]).toContain(error);
    expectRecovery(setup);
  });

  it('ends as lost when its span expires, and is not retried', () => {
    const { network } = runFailingBackfill({ cutAfterBytes: 100 });
    network.runFor(70);
    const requestCount = network.requests.length;
    network.runFor(60);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: expect.closeTo(21.5, -0.6), pending: 0 });
    expect(network.requests).toHaveLength(requestCount);
  });
});

describe('backfills', () => {
  it('add under 25% to a healthy stream of 2,000 samples/s', () => {
    const { network, client } = createLiveClient({
      car: { hz: 500, reorderingUs: 50_000 },
      client: { firstWindowUs: 0 },
    });
    network.runFor(30);
    const { bytes, backfillBytes } = client.getTotals();
    expect(backfillBytes / (bytes - backfillBytes)).toBeLessThan(0.25);
  });

  it('stop when the latency increases permanently', () => {
    const { network, getBackfills } = createLiveClient({ car: { hz: 500 } });
    const countDropChecks = () => getBackfills().filter(({ reason }) => reason === 'possible-drop').length;
    network.serverOffsetUs -= 400_000;
    network.runFor(12);
    const previousCount = countDropChecks();
    network.runFor(5);
    expect(previousCount).toBeGreaterThan(0);
    expect(countDropChecks()).toBe(previousCount);
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  });
});

describe('an injected fault', () => {
  it.each([
    [{ kind: 'drop' }, 'reconnecting'],
    [{ kind: 'stall' }, 'reconnecting'],
    [{ kind: 'throttle', bytesPerSecond: 8000 }, 'lagging'],
  ])('%o is reported as %s, and the client recovers', (fault, expected) => {
    const { network, client, getState } = createLiveClient();
    client.setFault({ ...fault, durationUs: 8e6 });
    network.runFor(6);
    expect(getState()).toBe(expected);
    expect(client.getFault()).toEqual({ ...fault, durationUs: 2e6 });
    network.runFor(15);
    expect(client.getFault()).toBeUndefined();
    expect(getState()).toBe('live');
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  });
});

it('backfills the samples missed while reading was paused', () => {
  const { network, client } = createLiveClient({ car: { hz: 200 } });
  client.setPaused(true);
  network.runFor(0.1);
  const { sampleCount } = client.getTotals();
  network.runFor(20);
  expect(client.getTotals().sampleCount).toBe(sampleCount);
  client.setPaused(false);
  network.runFor(5);
  expect(network.replicas[0].droppedCount).toBeGreaterThan(0);
  expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
});

it('skips a record over 16 MiB with a warning that names it, and delivers the others', () => {
  const { network, client } = createLiveClient();
  const json = JSON.stringify({ name: 'dump', value: 'x'.repeat(17 * 2 ** 20) });
  network.setLinkState('cut');
  network.runFor(1);
  network.replicas[0].publish({ vehicle: 'car', name: 'dump', carUs: 1, createdUs: network.nowUs, value: 0, json });
  network.runOutage('cut', 1);
  network.runFor(4);
  expect(client.getStatus()).toMatchObject({
    state: 'live',
    warnings: ['Skipped a sample of dump that is over 16 MiB.'],
  });
  expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
});

it('reconnects immediately on retryNow', () => {
  const { network, client } = createLiveClient();
  network.runOutage('cut', 20);
  network.runFor(0.02);
  const requestCount = network.requests.length;
  client.retryNow();
  expect(network.requests).toHaveLength(requestCount + 1);
});

it('bounds its coverage and request log through 600 reconnects', () => {
  const { network, client } = createLiveClient({ car: { hz: 2, names: ['a'] } });
  for (let count = 0; count < 600; count++) {
    network.runOutage('cut', 0.2);
    network.runFor(4);
  }
  expect(client.getCoverage()[0].spans.length).toBeLessThanOrEqual(510);
  expect(client.getRequestLog()).toHaveLength(500);
  expect(structuredClone(client.getRequestLog())).toEqual(client.getRequestLog());
  expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  expect(network.getCoverageSeconds().live + network.getCoverageSeconds().backfilled).toBeGreaterThan(2520);
});

it('backfills dropped samples even if sinceUs is in the future', () => {
  const network = new SimulatedNetwork();
  network.addCar({ hz: 500 });
  network.runFor(1);
  network.connect(undefined, { sinceUs: network.nowUs + 3600e6 });
  network.runFor(1);
  const liveUs = network.nowUs;
  network.runOutage('stall', 1.2);
  network.runFor(3);
  expect(network.replicas[0].droppedCount).toBeGreaterThan(0);
  expect(network.countDeliveryErrors(liveUs)).toEqual(NO_ERRORS);
});
