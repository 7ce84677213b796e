import { describe, expect, test } from 'vitest';
import { captureStream, createRow, getNowUs, startRelayWithCar, waitUntil } from '../support/relay';

const SECOND_US = 1_000_000;
const ALL_SIGNALS_QUERY = 'vehicle_id=car&signals=*';

describe.each(['sse', 'ws'])("Mapache's clients over %s", (transport) => {
  test('receive each matching sample once, with every field as published', async () => {
    const { relay, car } = await startRelayWithCar();
    // Enough rows that the cache compresses the first ones.
    const backfillRows = Array.from({ length: 3000 }, (_, index) =>
      createRow({
        name: 'cell_°1',
        value: index * 0.1,
        produced_at: '2027-01-02T04:54:33.5-08:00',
        created_at: new Date().toISOString().replace('Z', '123456Z'),
      }),
    );
    await car.send(backfillRows, createRow({ name: 'other' }), createRow({ vehicle_id: 'rival', name: 'cell_2' }));
    const capture = await captureStream(relay.url, 'vehicle_id=car&signals=cell_*,c*,cell_2,speed', { transport });
    const liveRows = [createRow({ name: 'cell_2' }), createRow()];
    await car.send(createRow({ name: 'other' }), liveRows);
    await waitUntil(() => expect(capture.getRows()).toEqual([...backfillRows, ...liveRows]));
    expect(capture.events).toHaveLength(3);
  });

  test('receive backfill and live samples with no gap or duplicate between them', async () => {
    const { relay, car } = await startRelayWithCar();
    const sentIds = [];
    let isPublishing = true;
    const publisher = (async () => {
      while (isPublishing) {
        const rows = Array.from({ length: 50 }, () => createRow());
        sentIds.push(...rows.map(({ id }) => id));
        await car.send(rows);
      }
    })();
    await waitUntil(() => sentIds.length > 5000);
    const capture = await captureStream(relay.url, ALL_SIGNALS_QUERY, { transport });
    await waitUntil(() => capture.events.length > 200);
    isPublishing = false;
    await publisher;
    await waitUntil(() => capture.events.at(-1).data.includes(`"${sentIds.at(-1)}"`));
    expect(capture.getRows().map(({ id }) => id)).toEqual(sentIds);
  });
});

test('backfill and Last-Event-ID select and sort by created_at, and the default is 60 s', async () => {
  const { relay, car } = await startRelayWithCar();
  const startUs = getNowUs();
  await car.send([25, 200, 3, 40].map((age) => createRow({ value: age, createdUs: startUs - age * SECOND_US })));
  const fetchAges = async (query, headers) =>
    (await captureStream(relay.url, ALL_SIGNALS_QUERY + query, { headers })).getRows().map((row) => row.value);
  expect(await fetchAges('')).toEqual([40, 25, 3]);
  expect(await fetchAges('&backfill=20')).toEqual([3]);
  expect(await fetchAges('&backfill=999')).toEqual([200, 40, 25, 3]);
  expect(await fetchAges('&backfill=0')).toEqual([]);
  expect(await fetchAges('&backfill=0', { 'Last-Event-ID': startUs - 25 * SECOND_US })).toEqual([25, 3]);
  expect(await fetchAges('&backfill=0', { 'Last-Event-ID': startUs - 25 * SECOND_US + 1 })).toEqual([3]);
  const capture = await captureStream(relay.url, ALL_SIGNALS_QUERY);
  expect(capture.events[0]).toMatchObject({ event: 'backfill', id: String(startUs - 3 * SECOND_US) });
});

test('a wrong publisher clock causes neither early nor late eviction, and a zero created_at is replaced', async () => {
  const { relay, car } = await startRelayWithCar(['--window', '3s']);
  const hourUs = 3600 * SECOND_US;
  const startUs = getNowUs();
  await car.send(
    createRow({ vehicle_id: 'slow', createdUs: startUs - hourUs, timestamp: 5 }),
    createRow({ vehicle_id: 'fast', createdUs: startUs + hourUs, timestamp: startUs + 9000 * hourUs }),
    createRow({ vehicle_id: 'zero', created_at: '0001-01-01T00:00:00Z' }),
  );
  const fetchCachedRows = () =>
    Promise.all(
      ['slow', 'fast', 'zero'].map(async (id) =>
        (await captureStream(relay.url, `vehicle_id=${id}&signals=*`)).getRows(),
      ),
    );
  const rows = await fetchCachedRows();
  expect(rows.map(({ length }) => length)).toEqual([1, 1, 1]);
  expect(Math.abs(Date.parse(rows[2][0].created_at) * 1000 - startUs)).toBeLessThan(30 * SECOND_US);
  await waitUntil(async () =>
    expect((await relay.fetchJson('/live/stats')).cache).toMatchObject({ signals: 0, bytes: 0 }),
  );
  expect(await fetchCachedRows()).toEqual([[], [], []]);
});

test("rate keeps each signal's newest sample on a WebSocket, and is ignored on SSE", async () => {
  const { relay, car } = await startRelayWithCar();
  const webSocketCapture = await captureStream(relay.url, `${ALL_SIGNALS_QUERY}&rate=2`, { transport: 'ws' });
  const sseCapture = await captureStream(relay.url, `${ALL_SIGNALS_QUERY}&rate=2`);
  await car.send(
    Array.from({ length: 100 }, (_, index) => createRow({ name: `s${index % 2}`, timestamp: index + 1, value: index })),
  );
  await waitUntil(() =>
    expect(webSocketCapture.getRows().map(({ value }) => value)).toEqual(expect.arrayContaining([98, 99])),
  );
  await waitUntil(() => expect(sseCapture.getRows()).toHaveLength(100));
  expect(webSocketCapture.getRows().length).toBeLessThan(10);
});

test("Mapache's environment variables set the window and the capacity, and /live/stats counts as Mapache does", async () => {
  const { relay, car } = await startRelayWithCar([], { env: { CACHE_WINDOW_SEC: '90', MAX_CONNECTIONS: '1' } });
  await car.send(createRow(), createRow(), createRow({ name: 'rpm' }));
  const capture = await captureStream(relay.url, 'vehicle_id=car&signals=a,b,c*');
  expect(await relay.fetchJson('/live/stats')).toMatchObject({
    cache: { vehicles: 1, buckets: 2, signals: 3, window_sec: 90 },
    connections: { active: 1, max: 1 },
    latency: { samples: 3 },
    subscriptions: { exact: 2, patterns: 1, vehicles: 1 },
  });
  await expect(captureStream(relay.url, ALL_SIGNALS_QUERY)).rejects.toThrow(
    '503 {"error":"server at connection capacity"}',
  );
  await expect(captureStream(relay.url, ALL_SIGNALS_QUERY, { transport: 'ws' })).rejects.toThrow('503');
  capture.close();
  await waitUntil(async () => expect((await relay.fetchJson('/live/stats')).subscriptions.vehicles).toBe(0));
  expect((await captureStream(relay.url, ALL_SIGNALS_QUERY)).getRows()).toHaveLength(3);
});
