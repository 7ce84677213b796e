import { expect, it, onTestFinished } from 'vitest';
import { startFaultProxy } from '../support/fault-proxy';
import { getSampleKey } from '../support/mapache-model';
import { findFreePort } from '../support/pitwall';
import { startRecordingClient } from '../support/recording-client';
import { connectCar, createRow, startRelayWithCar, startTestRelay, waitUntil } from '../support/relay';

const ALL_SIGNALS = [{ vehicle: 'car', patterns: ['*'] }];
const getSortedKeys = (rows) =>
  rows.map((published) => getSampleKey(published.vehicle_id, published.name, published.timestamp)).sort();
let timestamp = 1e15;

/** Publishes `count` rows in small groups, so that they are spread over ingest time, and returns them. */
async function publishRows(car, count, fields = {}) {
  const rows = [];
  while (rows.length < count) {
    const group = Array.from({ length: 10 }, () => createRow({ timestamp: ++timestamp, ...fields }));
    await car.send(group);
    rows.push(...group);
  }
  return rows;
}

function startClient(server, options: Parameters<typeof startRecordingClient>[2] = {}, subscriptions = ALL_SIGNALS) {
  const recorded = startRecordingClient(server, subscriptions, options);
  onTestFinished(() => recorded.client.close());
  const expectExactRows = (rows) => waitUntil(() => expect([...recorded.keys].sort()).toEqual(getSortedKeys(rows)));
  const waitForBackfill = () =>
    waitUntil(() => recorded.client.getStatus().vehicles.every(({ isBackfilling }) => !isBackfilling));
  return { ...recorded, expectExactRows, waitForBackfill };
}

async function startRelayProxy(relay) {
  const proxy = await startFaultProxy(relay.url);
  onTestFinished(() => proxy.close());
  return proxy;
}

it.each(['sse', 'ws'])(
  'carries several vehicles on one %s stream, with their history, through an outage',
  async (transport) => {
    const { relay, car } = await startRelayWithCar(['--token', 's3cret']);
    const proxy = await startRelayProxy(relay);
    const vehicles = ['car', 'kart', 'van'];
    const publishForAllVehicles = async () =>
      (await Promise.all(vehicles.map((vehicle_id) => publishRows(car, 50, { vehicle_id })))).flat();
    const rows = await publishForAllVehicles();
    const { client, expectExactRows, waitForBackfill, spans, batches } = startClient(
      proxy.url,
      { transport, token: 's3cret' },
      vehicles.map((vehicle) => ({ vehicle, patterns: ['*'] })),
    );
    await expectExactRows(rows);
    proxy.cut();
    rows.push(...(await publishForAllVehicles()));
    proxy.heal();
    await expectExactRows(rows);
    rows.push(...(await publishForAllVehicles()));
    await expectExactRows(rows);
    await waitForBackfill();
    expect(
      client.getRequestLog().filter(({ origin, outcome }) => origin === 'live' && outcome === 'open'),
    ).toMatchObject([{ vehicle: 'car, kart, van' }]);
    expect(client.getStatus().serverWindowUs).toBe(600e6);
    expect(spans('lost')).toEqual([]);
    expect(batches[0].records).toBeUndefined();
    expect((await client.fetchCatalogue()).vehicles.map(({ id }) => id).sort()).toEqual(vehicles);
    expect(await client.discoverSignals('kart')).toMatchObject([{ name: 'speed' }]);
  },
);

it("derives the time and the car's silence from heartbeats alone, and detects when they stop", async () => {
  const proxy = await startRelayProxy(await startTestRelay());
  const { client, spans } = startClient(proxy.url);
  await waitUntil(() => client.getStatus().state === 'car-silent');
  // Load delays single messages, but the estimate follows the least delayed one, so it converges on a busy machine too.
  await waitUntil(() => expect(Math.abs(client.getIngestNowUs() - Date.now() * 1000)).toBeLessThan(100_000));
  expect(spans('silent').length).toBeGreaterThan(0);
  proxy.silence();
  await waitUntil(() =>
    expect(client.getStatus()).toMatchObject({ state: 'reconnecting', detail: expect.stringContaining('heartbeat') }),
  );
});

it("resumes a truncated replay, and delivers all of Mapache's fields with includeRecords", async () => {
  const { relay, car } = await startRelayWithCar(['--max-replay-rows', '50']);
  const rows = await publishRows(car, 400);
  const { client, expectExactRows, batches } = startClient(relay.url, { includeRecords: true });
  await expectExactRows(rows);
  expect(client.getRequestLog().filter(({ reason }) => reason === 'follow-up').length).toBeGreaterThan(3);
  expect(batches.flatMap(({ records }) => records).sort((a, b) => a.timestamp - b.timestamp)).toEqual(rows);
});

it('backfills a requested range, and the history of an added pattern', async () => {
  const { relay, car } = await startRelayWithCar();
  const startUs = Date.now() * 1000;
  const [speedRows, rpmRows] = [await publishRows(car, 50), await publishRows(car, 50, { name: 'rpm' })];
  await waitUntil(() => Date.now() * 1000 > startUs + 1.5e6);
  const { client, expectExactRows, waitForBackfill } = startClient(relay.url, { firstWindowUs: 1000 }, [
    { vehicle: 'car', patterns: ['speed'] },
  ]);
  await waitForBackfill();
  client.requestRange({ fromUs: startUs - 1e6, toUs: client.getIngestNowUs() });
  await expectExactRows(speedRows);
  client.subscribe([{ vehicle: 'car', patterns: ['speed', 'rpm'] }]);
  await waitForBackfill();
  client.requestRange({ fromUs: startUs - 1e6, toUs: client.getIngestNowUs() });
  await expectExactRows([...speedRows, ...rpmRows]);
});

it('marks as lost the span that a restarted relay does not have', async () => {
  const args = ['--port', String(await findFreePort())];
  const relay = await startTestRelay(args);
  const { client, spans, expectExactRows } = startClient(relay.url);
  await waitUntil(() => client.getStatus().state === 'car-silent');
  await relay.stop('SIGKILL');
  const downUs = client.getIngestNowUs();
  await expectExactRows(await publishRows(await connectCar((await startTestRelay(args)).mqttUrl), 20));
  await waitUntil(() => spans('lost').some(({ fromUs, toUs }) => fromUs <= downUs && downUs < toUs));
});

it('warns that replay is unavailable when history is disabled, and stays live', async () => {
  const { relay, car } = await startRelayWithCar(['--window', '0']);
  const { client, expectExactRows } = startClient(relay.url);
  await waitUntil(() =>
    expect(client.getStatus().warnings).toEqual([expect.stringContaining('Replay is unavailable')]),
  );
  await expectExactRows(await publishRows(car, 20));
  expect(client.getRequestLog().filter(({ origin }) => origin === 'backfill')).toEqual([]);
});

it.each(['sse', 'ws'])('shows why a wrong token was refused over %s', async (transport) => {
  const relay = await startTestRelay(['--token', 's3cret']);
  const { client } = startClient(relay.url, { transport, token: 'wrong' });
  await waitUntil(() =>
    expect(client.getStatus()).toMatchObject({ state: 'refused', detail: expect.stringMatching(/401.*token/) }),
  );
});
