import { expect, it, onTestFinished } from 'vitest';
import { createClient } from '../../src/client/client';
import { countDeliveryErrors, startCar } from '../support/car';
import { startFaultProxy } from '../support/fault-proxy';
import { startMapache } from '../support/mock-mapache';
import { startRecordingClient } from '../support/recording-client';
import { waitUntil } from '../support/relay';

const ALL_SIGNALS = [{ vehicle: 'kestrel', patterns: ['*'] }];

async function startMapacheWithCar(options = {}) {
  const mapache = await startMapache(options);
  const car = startCar(mapache, { samplesPerSecond: 200, historySec: 10 });
  onTestFinished(() => mapache.close(car.stop()));
  return { mapache, car };
}

function startClient(server, options: Parameters<typeof startRecordingClient>[2] = {}, subscriptions = ALL_SIGNALS) {
  const recorded = startRecordingClient(server, subscriptions, options);
  onTestFinished(() => recorded.client.close());
  return recorded;
}

async function expectAllSamples(car, { keys }) {
  const expectedSamples = car.published.slice();
  await waitUntil(() => expect(countDeliveryErrors(expectedSamples, keys)).toEqual({ lost: 0, repeated: 0 }));
}

it.each(['sse', 'ws'])('works over %s behind a gateway, on a server whose clock is an hour off', async (transport) => {
  const { mapache, car } = await startMapacheWithCar({ prefix: '/api', windowSec: 45, clockOffsetUs: 3600e6 });
  const recorded = startClient(`${mapache.url}/`, { transport });
  await expectAllSamples(car, recorded);
  expect(recorded.client.getStatus().serverWindowUs).toBe(45e6);
  await waitUntil(() => expect(Math.abs(recorded.client.getIngestNowUs() - mapache.nowUs())).toBeLessThan(100_000));
  expect(mapache.requests[0].url.pathname).toBe(`/api/live/${transport}`);
  expect(await recorded.client.fetchCatalogue()).toBeUndefined();
});

it('recovers from a socket that stops sending and never closes', async () => {
  const { mapache, car } = await startMapacheWithCar();
  const proxy = await startFaultProxy(mapache);
  onTestFinished(() => proxy.close());
  const recorded = startClient(proxy.url);
  await expectAllSamples(car, recorded);
  proxy.silence();
  await waitUntil(() => recorded.client.getStatus().state === 'reconnecting');
  proxy.heal();
  await expectAllSamples(car, recorded);
});

it("sets only headers that Mapache's CORS allows, and no cursor on the live stream", async () => {
  const { mapache, car } = await startMapacheWithCar();
  const sentHeaders = [];
  const fetchSpy = (url, init) => {
    sentHeaders.push(Object.keys(init.headers));
    return fetch(url, init);
  };
  await expectAllSamples(car, startClient(mapache.url, { token: 's3cret', fetch: fetchSpy }));
  expect(new Set(sentHeaders.flat())).toEqual(new Set(['Authorization', 'Last-Event-ID']));
  expect(sentHeaders[0]).toEqual(['Authorization']);
  expect(mapache.requests[0].url.searchParams.get('backfill')).toBe('0');
  expect(mapache.requests.every(({ headers }) => headers.authorization === 'Bearer s3cret')).toBe(true);
});

it('follows a redirect, but never with a token', async () => {
  const { mapache: other, car } = await startMapacheWithCar();
  const { mapache } = await startMapacheWithCar();
  mapache.intercept = (request, response) => response.writeHead(307, { Location: other.url + request.url }).end();
  const { client } = startClient(mapache.url, { token: 's3cret' });
  await waitUntil(() =>
    expect(client.getStatus()).toMatchObject({ state: 'refused', detail: expect.stringContaining('redirects') }),
  );
  expect(other.requests).toEqual([]);
  await expectAllSamples(car, startClient(mapache.url));
});

it('counts a malformed event, and stays connected', async () => {
  const { mapache } = await startMapacheWithCar();
  const { client, keys } = startClient(mapache.url, {}, [{ vehicle: 'other', patterns: ['*'] }]);
  await waitUntil(() => client.getRequestLog()[0].hasResponded);
  for (const [carUs, json] of [[1], [2, '{"name":'], [3]]) {
    mapache.publish({
      vehicle: 'other',
      name: 'temp_°C',
      carUs,
      createdUs: json ? 0 : mapache.nowUs(),
      value: 1,
      json,
    });
  }
  await waitUntil(() => expect(keys).toEqual(['other temp_°C 1', 'other temp_°C 3']));
  expect(client.getTotals().malformedCount).toBe(1);
  expect(client.getRequestLog()[0].outcome).toBe('open');
});

it("discovers a vehicle's signals without changing the coverage", async () => {
  const { mapache } = await startMapacheWithCar();
  const { client, keys } = startClient(mapache.url, {}, []);
  const signals = await client.discoverSignals('kestrel');
  expect(signals).toHaveLength(20);
  expect(signals[0].rateHz).toBeCloseTo(10, -1);
  expect(await client.discoverSignals('nobody')).toEqual([]);
  expect({ keys, coverage: client.getCoverage() }).toEqual({ keys: [], coverage: [] });
});

it('rejects an invalid server address or token', () => {
  expect(() => createClient({ server: 'localhost:7015' })).toThrow(/must start with http/);
  expect(() => createClient({ server: 'http://localhost', token: 'a\nb' })).toThrow(/token/);
});

it('calls onBackfilled after updating the coverage', async () => {
  const { mapache } = await startMapacheWithCar();
  const backfilledUs = [];
  const onBackfilled = () =>
    backfilledUs.push(recorded.spans('backfilled').reduce((sum, { fromUs, toUs }) => sum + toUs - fromUs, 0));
  const recorded = startRecordingClient(mapache.url, ALL_SIGNALS, { firstWindowUs: 5e6, onBackfilled });
  onTestFinished(recorded.client.close);
  await waitUntil(() => backfilledUs.length > 0);
  expect(backfilledUs[0]).toBeGreaterThanOrEqual(5e6);
});
