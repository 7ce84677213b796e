import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fitSubscription } from '../../../src/client/patterns';
import { compilePatterns } from '../../../src/protocol/glob';
import { SimulatedNetwork } from '../../support/simulated-network';

const NO_ERRORS = { lost: 0, repeated: 0 };
const createSubscriptions = (...patterns) => [{ vehicle: 'car', patterns }];
const getReceivedNames = (network: SimulatedNetwork) =>
  new Set([...network.deliveryCounts.keys()].map((key) => key.split(' ')[1]));

function createNetworkWithHistory(carOptions = {}, seconds = 70) {
  const network = new SimulatedNetwork();
  const car = network.addCar(carOptions);
  network.runFor(seconds);
  return { network, car };
}

describe('a first window', () => {
  it('fetches its newest seconds first, and has no coverage for what the server had evicted', () => {
    const { network } = createNetworkWithHistory();
    const subscribedUs = network.nowUs;
    const client = network.connect(createSubscriptions('*'), { firstWindowUs: 600e6, recordBatches: true });
    network.runFor(2);
    expect(network.batches.find(({ origin }) => origin === 'backfill').ingestUs[0]).toBeGreaterThan(subscribedUs - 4e6);
    expect(client.getCoverage()[0].spans.map(({ kind }) => kind)).toEqual(['backfilled', 'live']);
    expect(client.getCoverage()[0].spans[0].fromUs).toBeCloseTo(subscribedUs - 59.3e6, -6);
    expect(network.countDeliveryErrors(subscribedUs - 59.5e6)).toEqual(NO_ERRORS);
  });

  it('shows no loss for the time before the server started', () => {
    const { network } = createNetworkWithHistory({}, 5);
    const client = network.connect();
    network.runFor(2);
    expect(client.getCoverage()[0].spans.map(({ kind }) => kind)).toEqual(['backfilled', 'live']);
    expect(client.getStatus().state).toBe('live');
  });

  it("is limited to the server's window", () => {
    const network = new SimulatedNetwork({ windowSec: 10 });
    network.addCar();
    network.runFor(30);
    const client = network.connect();
    network.runFor(2);
    expect(client.getStatus().serverWindowUs).toBe(10e6);
    expect(network.getCoverageSeconds().backfilled).toBeCloseTo(9.5, 0);
  });
});

describe('scrolling back', () => {
  it('fetches only untracked ranges, and only once', () => {
    const { network } = createNetworkWithHistory();
    const client = network.connect(createSubscriptions('*'), { firstWindowUs: 10e6 });
    network.runFor(2);
    const span = { fromUs: network.nowUs - 600e6, toUs: network.nowUs };
    client.requestRange(span);
    network.runFor(2);
    const requestCount = network.requests.length;
    client.requestRange(span);
    network.runFor(2);
    expect(network.requests).toHaveLength(requestCount);
    expect(network.countDeliveryErrors(network.nowUs - 63e6)).toEqual(NO_ERRORS);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: 0, pending: 0 });
  });

  it('retains the coverage of a pinned span, and none between it and the eviction cutoff', () => {
    const { network } = createNetworkWithHistory();
    const client = network.connect();
    network.runFor(2);
    const cutoffUs = network.nowUs - 20e6;
    const pinnedSpan = { fromUs: cutoffUs - 30e6, toUs: cutoffUs - 25e6 };
    client.evictBefore(cutoffUs, pinnedSpan);
    expect(client.getCoverage()[0].spans.slice(0, 2)).toMatchObject([pinnedSpan, { fromUs: cutoffUs }]);
  });

  it('delivers evicted samples again', () => {
    const { network } = createNetworkWithHistory();
    const client = network.connect();
    network.runFor(2);
    const cutoffUs = network.nowUs - 20e6;
    client.evictBefore(cutoffUs);
    expect(client.getCoverage()[0].spans[0].fromUs).toBe(cutoffUs);
    client.requestRange({ fromUs: cutoffUs - 10e6, toUs: cutoffUs });
    network.runFor(2);
    expect(network.countDeliveryErrors().repeated).toBe(10 * 20 * 4);
  });
});

describe('changing patterns', () => {
  it("does not interrupt existing signals, and backfills a new signal's history", () => {
    const { network } = createNetworkWithHistory();
    const client = network.connect(createSubscriptions('a'));
    network.runFor(45);
    client.subscribe(createSubscriptions('a', '[ab]'));
    network.runFor(3, () => expect(client.getCoverage()[0].spans.at(-1).kind).toBe('live'));
    const [first, added] = client.getCoverage();
    expect(first.spans.map(({ kind }) => kind)).toEqual(['backfilled', 'live']);
    expect(added.spans[0].fromUs).toBeCloseTo(network.nowUs - 62.5e6, -6);
    const expectedSamples = network.published.filter(
      ({ name, createdUs }) => name < 'c' && createdUs > network.nowUs - 62e6,
    );
    expect(expectedSamples.slice(0, -8).every(network.hasReceived)).toBe(true);
    expect(getReceivedNames(network)).toEqual(new Set('ab'));
    expect(network.countDeliveryErrors().repeated).toBe(0);
    expect(network.replicas[0].subscribers.size).toBe(1);
  });

  it('marks nothing lost while the car has never sent a sample', () => {
    const network = new SimulatedNetwork();
    network.addCar({ vehicle: 'other' });
    const createFleetSubscriptions = (...patterns) => [
      ...createSubscriptions(...patterns),
      { vehicle: 'other', patterns: ['*'] },
    ];
    const client = network.connect(createFleetSubscriptions('a'));
    network.runFor(10);
    client.subscribe(createFleetSubscriptions('a', 'b'));
    network.runFor(10);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: 0, pending: 0 });
  });

  it('handles 5,000 names added in quick steps, within the URL length limit', () => {
    const names = Array.from(
      { length: 5200 },
      (_, index) => `bcu_module_${index % 52}_cell_${Math.floor(index / 52)}_volts`,
    );
    const { network } = createNetworkWithHistory({ names: names.filter((_, index) => index % 100 === 0), hz: 5 }, 10);
    const client = network.connect(createSubscriptions(names[0]));
    for (let count = 100; count <= 5000; count += 100) {
      client.subscribe(createSubscriptions(...names.slice(0, count)));
      network.runFor(0.15);
    }
    network.runFor(5);
    const subscribed = new Set(names.slice(0, 5000));
    expect(getReceivedNames(network).size).toBe(50);
    expect(
      network.published
        .filter(({ name }) => subscribed.has(name))
        .slice(0, -100)
        .every(network.hasReceived),
    ).toBe(true);
    expect(network.countDeliveryErrors().repeated).toBe(0);
    expect(client.getCoverage()).toHaveLength(5000);
    expect(Math.max(...network.requests.map(({ url }) => url.href.length))).toBeLessThan(6200);
  });

  it.each([
    [createSubscriptions('ecu_['), /has no closing/],
    [createSubscriptions(...Array.from({ length: 5001 }, (_, index) => `s${index}`)), /limit is 5000/],
    [createSubscriptions(...Array.from({ length: 2000 }, (_, index) => `s[^${index}]`)), /don't fit in a request/],
    [[{ vehicle: '', patterns: ['*'] }], /needs a vehicle/],
  ])('rejects an invalid list (%#), and retains the previous subscriptions', (subscriptions, message) => {
    const { network } = createNetworkWithHistory({}, 1);
    const client = network.connect(createSubscriptions('a'));
    expect(() => client.subscribe(subscriptions)).toThrow(message);
    network.runFor(2);
    expect(client.getCoverage().map(({ pattern }) => pattern)).toEqual(['a']);
  });

  it('still matches every name after widening a list to fit', async () => {
    const name = fc.string({ unit: fc.constantFrom(...'ab_/\\°😀'), minLength: 1, maxLength: 40 });
    await fc.assert(
      fc.property(fc.array(name, { minLength: 300, maxLength: 400 }), (names) => {
        const validNames = names.map((rawName) => rawName.replace(/(\/.*?)\/.*/, '$1'));
        expect(
          validNames.filter(compilePatterns(fitSubscription({ vehicle: 'car', patterns: validNames }).patterns)),
        ).toEqual(validNames);
      }),
      { seed: 1, numRuns: 20 },
    );
  });
});

it('subscribes to ten vehicles on Mapache with one SSE stream, and at most five concurrent HTTP requests', () => {
  const network = new SimulatedNetwork();
  const vehicles = Array.from({ length: 10 }, (_, index) => network.addCar({ vehicle: `car${index}` }).vehicle);
  network.runFor(10);
  const client = network.connect(vehicles.map((vehicle) => ({ vehicle, patterns: ['*'] })));
  const countHttpRequests = () =>
    [...network.connections].filter(({ request }) => request.url.protocol === 'http:').length;
  network.runFor(5, () => expect(countHttpRequests()).toBeLessThanOrEqual(5));
  network.runOutage('cut', 5);
  network.runFor(8, () => expect(countHttpRequests()).toBeLessThanOrEqual(5));
  expect(countHttpRequests()).toBe(1);
  expect(client.getStatus().vehicles.map(({ state }) => state)).toEqual(Array(10).fill('live'));
  expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
});
