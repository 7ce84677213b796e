import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startServer } from '../../src/cli/server';
import {
  captureStream,
  connectCar,
  createRow,
  fetchReplay,
  getNowUs,
  startRelayWithCar,
  startTestRelay,
  waitUntil,
} from '../support/relay';

const SECOND_US = 1_000_000;
const ALL_SIGNALS_QUERY = 'vehicle_id=car&signals=*';

test('a bare number or value takes its names from the topic, and its assigned timestamps strictly increase', async () => {
  const { relay, car } = await startRelayWithCar();
  const capture = await captureStream(relay.url, 'vehicle_id=car&signals=*,*/*');
  const startUs = getNowUs();
  await car.sendRaw([
    ['query/live/car/tyre/fl', '{"value":2.5,"timestamp":77}'],
    ...Array.from({ length: 2000 }, (_, index) => [
      'query/live/car/__proto__',
      index % 2 ? ` ${index}\n` : `{"value":${index}}`,
    ]),
  ]);
  await waitUntil(() => capture.getRows().length === 2001);
  const {
    true: [timestampedRow],
    false: assignedRows,
  } = Object.groupBy(capture.getRows(), ({ name }) => name === 'tyre/fl');
  expect(timestampedRow).toMatchObject({
    vehicle_id: 'car',
    name: 'tyre/fl',
    timestamp: 77,
    value: 2.5,
    id: '',
    raw_value: 0,
  });
  expect(assignedRows.map(({ name, value }) => [name, value])).toEqual(
    assignedRows.map((_, index) => ['__proto__', index]),
  );
  expect(
    assignedRows.every(
      ({ timestamp }, index) => timestamp > (assignedRows[index - 1]?.timestamp ?? startUs - SECOND_US),
    ),
  ).toBe(true);
});

test('two relays on one broker give a bare number the same timestamp', async () => {
  const { relay, car } = await startRelayWithCar();
  const replica = await startTestRelay(['--mqtt', relay.mqttUrl]);
  const captures = await Promise.all([relay, replica].map(({ url }) => captureStream(url, ALL_SIGNALS_QUERY)));
  for (let index = 0; index < 300; index += 3) {
    await car.sendRaw([0, 1, 2].map((step) => ['query/live/car/speed', String(index + step)]));
  }
  await waitUntil(() => captures.every((capture) => capture.getRows().length === 300));
  const [first, second] = captures.map((capture) =>
    capture.getRows().map(({ timestamp, value }) => [timestamp, value]),
  );
  expect(second).toEqual(first);
});

test('invalid payloads are counted by reason, logged with throttling, and do not affect valid ones', async () => {
  const { relay, car } = await startRelayWithCar(['--max-signals', '3', '--max-vehicles', '2']);
  const capture = await captureStream(relay.url, ALL_SIGNALS_QUERY);
  const encodeRowWith = (fields) => JSON.stringify({ ...createRow(), ...fields });
  const payloads = [
    ...Array(500).fill('{"value":'),
    Buffer.from([0xff, 0]),
    ...['null', '"5 V"', '[]', encodeRowWith({ value: '5 V' })],
    ...[0, 'noon', {}, true, 1.8e19].map((timestamp) => encodeRowWith({ timestamp })),
    ...[encodeRowWith({ name: '' }), encodeRowWith({ name: 'n'.repeat(257) }), encodeRowWith({ vehicle_id: 4 })],
    encodeRowWith({ id: 'x'.repeat(20_000) }),
  ];
  await car.sendRaw(payloads.map((payload) => ['query/live/car/speed', payload]));
  const validRow = createRow();
  await car.sendRaw([['query/live/car/speed', JSON.stringify(validRow, null, 2)]]);
  await car.send(['b', 'c'].map((vehicle_id) => createRow({ vehicle_id })));
  await car.send(['d', 'e'].map((name) => createRow({ vehicle_id: 'b', name })));
  await waitUntil(() => expect(capture.getRows()).toEqual([validRow]));

  const metrics = await (await fetch(`${relay.url}/metrics`)).text();
  const counts = [...metrics.matchAll(/^pitwall_messages_rejected_total\{reason="(\w+)"} (\d+)$/gm)];
  expect(Object.fromEntries(counts.map(([, reason, count]) => [reason, Number(count)]))).toEqual({
    not_json: 501,
    bad_value: 4,
    bad_timestamp: 5,
    bad_name: 3,
    too_large: 1,
    too_many_vehicles: 1,
    too_many_signals: 1,
  });
  expect(metrics).toMatch(/^pitwall_samples_received_total 3$/m);
  const getRejectionLogLines = () => relay.stderr.split('\n').filter((line) => line.includes('dropped a message'));
  await waitUntil(() => expect(getRejectionLogLines().length).toBeGreaterThanOrEqual(7));
  expect(getRejectionLogLines().length).toBeLessThan(11);
  expect(JSON.parse(getRejectionLogLines()[0])).toMatchObject({ level: 'warn', reason: 'not_json' });
});

test('the embedded broker disconnects a client that sends an oversized packet, but not a busy one', async () => {
  const { relay, car } = await startRelayWithCar();
  await car.send(Array.from({ length: 30_000 }, () => createRow()));
  const closed = once(car.client.stream, 'close').catch(() => {});
  car.client.publish('query/live/car/speed', Buffer.alloc(8 * 2 ** 20));
  await closed;
  await waitUntil(() => relay.stderr.includes('oversized packet'));
  expect((await relay.fetchJson('/live/stats')).latency.samples).toBe(30_000);
});

test('the embedded broker rejects an oversized packet from its header, before authentication', async () => {
  const relay = await startTestRelay();
  const socket = connect(Number(new URL(relay.mqttUrl).port), '127.0.0.1');
  // A CONNECT header that declares a length of 8 MiB.
  socket.resume().write(Uint8Array.of(0x10, 0x80, 0x80, 0x80, 0x04));
  await once(socket, 'close');
  await waitUntil(() => relay.stderr.includes('oversized packet'));
});

test.each([
  ['3.1', { protocolId: 'MQIsdp', protocolVersion: 3 }],
  ['3.1.1', { protocolVersion: 4 }],
  ['5', { protocolVersion: 5 }],
])(
  'the embedded broker delivers samples once and in order, at any QoS, from an MQTT %s publisher',
  async (_, options) => {
    const relay = await startTestRelay();
    const capture = await captureStream(relay.url, ALL_SIGNALS_QUERY);
    const { client } = await connectCar(relay.mqttUrl, options);
    const values = Array.from({ length: 500 }, (_, index) => index);
    // MQTT guarantees order only within one QoS level.
    for (const qos of [0, 1, 2]) {
      await Promise.all(values.map((value) => client.publishAsync(`query/live/car/q${qos}`, String(value), { qos })));
      const getReceivedRows = () => capture.getRows().filter(({ name }) => name === `q${qos}`);
      await waitUntil(() => expect(getReceivedRows().map(({ value }) => value)).toEqual(values));
    }
  },
);

test('the catalogue lists the received signals, with the retained descriptions that are valid', async () => {
  const { relay: broker, car } = await startRelayWithCar();
  const description = { signals: [{ name: 'gear', unit: '', states: [[0, 'N']] }], lapMarksUs: [5], layout: 'demo' };
  await car.sendRaw([
    ['pitwall/describe/car', JSON.stringify({ ...description, extra: 1 }), { retain: true }],
    ['pitwall/describe/kart', '{"signals":[{"name":5}]}', { retain: true }],
    ['query/live/car/stale', '1', { retain: true }],
  ]);
  const relay = await startTestRelay(['--mqtt', broker.mqttUrl]);
  await car.send(
    createRow({ name: 'gear', value: 2 }),
    createRow({ name: 'gear', value: 3 }),
    createRow({ vehicle_id: 'kart' }),
  );
  const signal = { rateHz: expect.any(Number), ageUs: expect.any(Number) };
  await waitUntil(async () =>
    expect(await relay.fetchJson('/live/catalogue')).toEqual({
      vehicles: [
        { id: 'car', signals: [{ name: 'gear', value: 3, ...signal }], description },
        { id: 'kart', signals: [expect.objectContaining({ name: 'speed' })] },
      ],
    }),
  );
  await car.sendRaw([['pitwall/describe/car', '', { retain: true }]]);
  await waitUntil(async () => (await relay.fetchJson('/live/catalogue')).vehicles[0].description === undefined);
});

test.each(['the embedded', 'an external'])(
  'initial history published through %s broker is served, and is not reported as missing',
  async (kind) => {
    const mqtt = kind === 'an external' ? new URL((await startTestRelay()).mqttUrl) : undefined;
    const fromUs = getNowUs() - 200 * SECOND_US;
    const rows = Array.from({ length: 20_000 }, (_, index) =>
      createRow({ vehicle_id: 'a/#', createdUs: fromUs + index * 10_000 }),
    );
    const stderrSpy = vi.spyOn(process.stderr, 'write').mockReturnValueOnce(true);
    const server = await startServer(
      { host: '127.0.0.1', port: 0, mqttPort: 0, mqtt, window: 600 * SECOND_US, allowOrigin: [] },
      { history: { fromUs, load: ({ publish }) => publish(rows) } },
    );
    stderrSpy.mockRestore();
    onTestFinished(server.close);
    const { origin } = new URL(server.address);
    const replayCapture = await fetchReplay(origin, `vehicle_id=a/%23&signals=*&since=${fromUs - 5}&until=now`);
    expect(replayCapture.summary).toMatchObject({ rows: 20_000, missing: [{ fromUs: fromUs - 5, toUs: fromUs }] });
    expect(replayCapture.getSamples().map(({ ingestUs }) => ingestUs)).toEqual(
      rows.map((_, index) => fromUs + index * 10_000),
    );

    await server.publishDescription('a/#', { layout: 'demo' });
    const fetchVehicles = async () => (await (await fetch(`${origin}/live/catalogue`)).json()).vehicles;
    // An external broker acknowledges a message before it delivers it.
    await waitUntil(async () => (await fetchVehicles())[0].description);
    expect(await fetchVehicles()).toMatchObject([
      { id: 'a/#', signals: [{ rateHz: 100 }], description: { layout: 'demo' } },
    ]);
  },
);

test('a publisher that sends a burst and disconnects immediately loses no samples', async () => {
  const { relay, car } = await startRelayWithCar();
  for (let index = 0; index < 20_000; index++) car.client.publish('query/live/car/speed', JSON.stringify(createRow()));
  await car.client.endAsync();
  await waitUntil(async () => expect((await relay.fetchJson('/live/stats')).latency.samples).toBe(20_000));
});

test('a relay confirms all time from the moment that it reports being ready', async () => {
  let readyUs = 0;
  const stderrSpy = vi.spyOn(process.stderr, 'write').mockImplementationOnce(() => {
    readyUs = getNowUs();
    return true;
  });
  const server = await startServer({
    host: '127.0.0.1',
    port: 0,
    mqttPort: 0,
    window: 600 * SECOND_US,
    allowOrigin: [],
  });
  stderrSpy.mockRestore();
  onTestFinished(server.close);
  const { summary } = await fetchReplay(
    new URL(server.address).origin,
    `${ALL_SIGNALS_QUERY}&since=${readyUs + 1000}&until=${readyUs + 100_000}`,
  );
  expect(summary).toMatchObject({ toUs: readyUs + 100_000, missing: [] });
});
