import { once } from 'node:events';
import { get } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { encodeSignal } from '../../src/protocol/mqtt';
import { formatTimeUs } from '../../src/protocol/signal';
import {
  captureStream,
  createRow,
  fetchReplay,
  getNowUs,
  parseSseEvents,
  startRelayWithCar,
  startTestRelay,
  waitUntil,
} from '../support/relay';

const SECOND_US = 1_000_000;
const ALL_SIGNALS_QUERY = 'vehicle_id=car&signals=*';
const LIVE_QUERY = `${ALL_SIGNALS_QUERY}&frames=columns&backfill=0`;

/** Creates rows that are large enough to fill the socket buffers of a client that does not read. */
const createLargeRows = (count) =>
  Array.from({ length: count }, (_, index) => createRow({ id: 'x'.repeat(4000), timestamp: index + 1 }));

/** Opens a stream and reads nothing until `readAll`, which returns every event that was sent. */
async function openStalledClient(url, query) {
  const request = get(`${url}/live/sse?${query}`);
  onTestFinished(() => request.destroy());
  const [response] = await once(request, 'response');
  return {
    disconnect: () => request.destroy(),
    readAll: async () => parseSseEvents((await response.setEncoding('utf8').toArray()).join('')),
  };
}

describe.each(['sse', 'ws'])('the protocol extension over %s', (transport) => {
  test('carries several vehicles in compressed columns, with exact values, live and replayed', async () => {
    const { relay, car } = await startRelayWithCar();
    const query = 'vehicle_id=car&signals=speed&vehicle_id=kart&signals=r*';
    const capture = await captureStream(relay.url, `${query}&frames=columns&backfill=0`, { transport });
    expect(capture.messages[0]).toMatchObject({ type: 'hello', vehicles: ['car', 'kart'], windowUs: 600 * SECOND_US });
    expect(capture.socket?.extensions ?? capture.response.headers.get('content-encoding')).toMatch(
      /gzip|permessage-deflate/,
    );

    const values = [0.1 + 0.2, -0, Number.NaN, 1 / 0, -1 / 0, -7.5e177];
    const subscribedRows = [
      ...values.map((value) => createRow({ value })),
      createRow({ vehicle_id: 'kart', name: 'rpm' }),
    ];
    const unsubscribedRows = [createRow({ name: 'rpm' }), createRow({ vehicle_id: 'kart' })];
    await car.sendRaw(
      [...unsubscribedRows, ...subscribedRows].map((sample) => ['query/live/any/thing', encodeSignal(sample)]),
    );
    const expected = subscribedRows.map(({ vehicle_id, name, timestamp, value }) => ({
      vehicle: vehicle_id,
      name,
      carUs: timestamp,
      value,
    }));
    await waitUntil(() => expect(capture.getSamples()).toMatchObject(expected));

    const replayCapture = await fetchReplay(relay.url, `${query}&since=1&until=${getNowUs() + 1000}`, { transport });
    expect(replayCapture.getSamples()).toHaveLength(subscribedRows.length);
    expect(replayCapture.getSamples()).toEqual(
      expect.arrayContaining(capture.getSamples().map((sample) => ({ ...sample, lane: 'replay' }))),
    );
  });

  test('sends a replay as Mapache rows, then its summary, then live rows and contiguous heartbeats', async () => {
    const { relay, car } = await startRelayWithCar();
    const [before, after] = [createRow(), createRow()];
    await car.send(before);
    const capture = await captureStream(
      relay.url,
      `${ALL_SIGNALS_QUERY}&frames=rows&since=${formatTimeUs(getNowUs() - 60 * SECOND_US)}`,
      {
        transport,
      },
    );
    await car.send(after);
    await waitUntil(() => capture.getMessages('heartbeat').length >= 2);
    expect(capture.getMessages('samples')).toMatchObject([
      { lane: 'replay', records: [before] },
      { lane: 'live', records: [after] },
    ]);
    const [summary] = capture.getMessages('account');
    const [first, second] = capture.getMessages('heartbeat');
    expect(summary).toMatchObject({
      rows: 1,
      truncated: false,
      unavailable: false,
      missing: [{ fromUs: summary.fromUs }],
    });
    expect([first.fromUs, second.fromUs, second.brokerConnected]).toEqual([summary.toUs, first.toUs, true]);
  });
});

test('no sample is assigned to an already confirmed range, whatever its created_at', async () => {
  const { relay, car } = await startRelayWithCar();
  const capture = await captureStream(relay.url, LIVE_QUERY);
  const offsetsUs = [0, -40_000, -240_000, -260_000, -5 * SECOND_US, -3600 * SECOND_US, 30_000, 3600 * SECOND_US];
  let sentCount = 0;
  await waitUntil(async () => {
    await car.send(
      offsetsUs.map((offsetUs) => createRow({ timestamp: ++sentCount, createdUs: getNowUs() + offsetUs })),
    );
    return capture.getMessages('heartbeat').length >= 3;
  });
  await waitUntil(() => capture.getSamples().length === sentCount);
  let confirmedToUs = 0;
  for (const message of capture.messages) {
    if (message.type === 'heartbeat' && message.toUs > message.fromUs) confirmedToUs = message.toUs;
    if (message.type === 'samples') expect(Math.min(...message.ingestUs)).toBeGreaterThanOrEqual(confirmedToUs);
  }

  // A client that disconnected at a heartbeat receives all remaining samples by replaying from its `toUs`.
  const lastHeartbeat = capture.getMessages('heartbeat')[1];
  const receivedCarUs = capture.messages
    .slice(0, capture.messages.indexOf(lastHeartbeat))
    .flatMap(({ carUs = [] }) => carUs);
  const remainderCapture = await fetchReplay(
    relay.url,
    `${ALL_SIGNALS_QUERY}&since=${lastHeartbeat.toUs}&until=${getNowUs() + 100_000}`,
  );
  expect(receivedCarUs.length).toBeLessThan(sentCount);
  expect(new Set([...receivedCarUs, ...remainderCapture.getSamples().map(({ carUs }) => carUs)]).size).toBe(sentCount);
  expect(remainderCapture.summary.missing).toEqual([]);
});

test('a replay over the row limit is truncated, and requests that continue from its summary deliver each sample once', async () => {
  const { relay, car } = await startRelayWithCar(['--max-replay-rows', '2000']);
  const sinceUs = getNowUs() - SECOND_US;
  for (let frame = 0; frame < 50; frame++) {
    const createdUs = getNowUs() - (frame % 5) * 9000 + frame;
    await car.send(
      Array.from({ length: 100 }, (_, index) => createRow({ timestamp: frame * 100 + index + 1, createdUs })),
    );
  }
  const untilUs = getNowUs() + 1000;
  const parts = [];
  for (let fromUs = sinceUs; fromUs < untilUs; fromUs = parts.at(-1).summary.toUs) {
    parts.push(await fetchReplay(relay.url, `${ALL_SIGNALS_QUERY}&since=${fromUs}&until=${untilUs}`));
  }
  const samples = parts.flatMap((part) => part.getSamples());
  expect(parts.map(({ summary }) => summary.truncated)).toEqual([true, true, false]);
  expect(parts.map(({ summary }) => summary.rows)).toEqual(parts.map((part) => part.getSamples().length));
  expect(samples.map(({ carUs }) => carUs).sort((a, b) => a - b)).toEqual(
    Array.from({ length: 5000 }, (_, index) => index + 1),
  );
  expect(samples).toEqual(samples.toSorted((a, b) => a.ingestUs - b.ingestUs));
});

test("a Mapache-format stream with since resumes from its last id when the publisher's clock is ahead", async () => {
  const { relay, car } = await startRelayWithCar();
  const aheadUs = getNowUs() + 3600 * SECOND_US;
  const missed = createRow({ createdUs: aheadUs });
  await car.send(missed);
  const capture = await captureStream(relay.url, `${ALL_SIGNALS_QUERY}&since=1`, {
    headers: { 'Last-Event-ID': aheadUs - SECOND_US },
  });
  expect(capture.getRows()).toEqual([missed]);
});

test("since and until also bound Mapache's array, and a replay summary follows it", async () => {
  const { relay, car } = await startRelayWithCar();
  const live = await captureStream(relay.url, LIVE_QUERY);
  const rows = [1, 2, 3, 4].map((value) => createRow({ value, createdUs: getNowUs() + value }));
  await car.send(rows);
  await waitUntil(() => live.getSamples().length === 4);
  const times = live.getSamples().map(({ ingestUs }) => ingestUs);
  const capture = await captureStream(relay.url, `${ALL_SIGNALS_QUERY}&since=${times[1]}&until=${times[3]}`);
  await capture.ended;
  expect(capture.events.map(({ event }) => event)).toEqual(['backfill', 'account']);
  expect(capture.getRows()).toEqual(rows.slice(1, 3));
  expect(capture.getMessages('account')).toMatchObject([{ fromUs: times[1], toUs: times[3], rows: 2 }]);
});

test('the range that the memory limit evicts is missing, and the remainder is complete', async () => {
  const { relay, car } = await startRelayWithCar(['--max-memory', '1', '--max-disk', '0']);
  const live = await captureStream(relay.url, LIVE_QUERY);
  for (let batch = 0; batch < 30; batch++) {
    await car.send(Array.from({ length: 1000 }, (_, index) => createRow({ timestamp: batch * 1000 + index + 1 })));
  }
  await waitUntil(() => live.getSamples().length === 30_000);
  const retainedCapture = await fetchReplay(relay.url, `${ALL_SIGNALS_QUERY}&since=1&until=${getNowUs() + 1000}`);
  const [{ toUs }] = retainedCapture.summary.missing;
  expect((await relay.fetchJson('/live/stats')).cache.bytes).toBeLessThanOrEqual(2 ** 20);
  expect(retainedCapture.summary.rows).toBeGreaterThan(5000);
  expect(retainedCapture.summary.rows).toBeLessThan(30_000);
  expect(retainedCapture.summary.rows).toBe(live.getSamples().filter(({ ingestUs }) => ingestUs >= toUs).length);
});

test('with history disabled a replay is unavailable, and the stream continues live', async () => {
  const { relay, car } = await startRelayWithCar(['--window', '0']);
  await car.send(createRow());
  const capture = await captureStream(relay.url, `${ALL_SIGNALS_QUERY}&frames=columns&since=5`);
  await car.send(createRow({ value: 2 }));
  await waitUntil(() => expect(capture.getSamples()).toMatchObject([{ lane: 'live', value: 2 }]));
  const [summary] = capture.getMessages('account');
  expect(summary).toMatchObject({ unavailable: true, rows: 0, missing: [{ fromUs: 5, toUs: summary.toUs }] });
});

test("replays over the limit get limit_exceeded, while live streams and Mapache's clients are accepted", async () => {
  const { relay, car } = await startRelayWithCar(['--max-replays', '1', '--write-timeout', '10m']);
  await car.send(createLargeRows(6000));
  const stalledClient = await openStalledClient(relay.url, `${ALL_SIGNALS_QUERY}&frames=rows`);
  await expect(fetchReplay(relay.url, `${ALL_SIGNALS_QUERY}&until=now`)).rejects.toThrow(/429.*limit_exceeded/);
  const socket = await fetchReplay(relay.url, `${ALL_SIGNALS_QUERY}&until=now`, { transport: 'ws' });
  expect(socket.messages).toMatchObject([{ type: 'notice', code: 'limit_exceeded', status: 429 }]);
  expect((await captureStream(relay.url, LIVE_QUERY)).messages[0].type).toBe('hello');
  expect((await captureStream(relay.url, 'vehicle_id=car&signals=none')).events[0].event).toBe('backfill');
  stalledClient.disconnect();
  await waitUntil(async () => (await fetchReplay(relay.url, `${ALL_SIGNALS_QUERY}&until=now`)).summary.rows === 6000);
});

test('a client that stops reading is notified and disconnected, misses no earlier sample, and delays no other client', async () => {
  const { relay, car } = await startRelayWithCar([], { env: { WRITE_TIMEOUT_SEC: '3' } });
  const slowClient = await openStalledClient(relay.url, `${ALL_SIGNALS_QUERY}&backfill=0`);
  const fastCapture = await captureStream(relay.url, LIVE_QUERY);
  const rows = createLargeRows(8000);
  await car.send(rows);
  await waitUntil(() => fastCapture.getSamples().length === rows.length);
  await waitUntil(() => relay.stderr.includes('fell too far behind'));
  const events = await slowClient.readAll();
  const timestamps = events.slice(1, -1).map(({ data }) => JSON.parse(data).timestamp);
  expect(JSON.parse(events.at(-1).data)).toMatchObject({ type: 'notice', code: 'too_slow' });
  expect(timestamps.length).toBeLessThan(rows.length);
  expect(timestamps).toEqual(timestamps.map((_, index) => index + 1));
  expect(fastCapture.getMessages('notice')).toEqual([]);
});

test('a WebSocket that requests frames receives the reason for its rejection', async () => {
  const relay = await startTestRelay();
  const capture = await captureStream(relay.url, 'vehicle_id=car&signals=[&frames=rows', { transport: 'ws' });
  expect(await capture.ended).toBe(1008);
  expect(capture.messages).toMatchObject([
    { code: 'bad_request', status: 400, error: expect.stringContaining('invalid pattern') },
  ]);
});

test('a burst of long rows arrives complete, in frames of bounded size', async () => {
  const { relay, car } = await startRelayWithCar();
  const capture = await captureStream(relay.url, `${ALL_SIGNALS_QUERY}&frames=rows&backfill=0`, { transport: 'ws' });
  await car.send(createLargeRows(5000));
  await waitUntil(() => capture.getSamples().length === 5000);
  expect(capture.getSamples().map(({ carUs }) => carUs)).toEqual(Array.from({ length: 5000 }, (_, index) => index + 1));
  expect(Math.max(...capture.events.map(({ data }) => data.length))).toBeLessThan(4_200_000);
});
