import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startMosquitto } from '../support/deployment';
import { createDataDirectory } from '../support/disk-history';
import { createSerialDevice, sendDatagram, writeTestDbc } from '../support/inputs';
import { findFreePort, runPitwall } from '../support/pitwall';
import { captureStream, connectCar, fetchReplay, getNowUs, startTestRelay, waitUntil } from '../support/relay';

const QUERY = 'vehicle_id=car&signals=*';
const formatRows = (capture) => capture.getRows().map(({ name, value }) => `${name}=${value}`);
const fetchInput = async (relay) => (await relay.fetchJson('/live/sources')).sources[0];
const waitForState = (relay, state) => waitUntil(async () => (await fetchInput(relay)).state === state);
const fetchMissing = async (relay, fromUs) =>
  (await fetchReplay(relay.url, `${QUERY}&since=${fromUs}&until=now`)).summary.missing;

test('standard input is read to its end, and the relay keeps serving', async () => {
  const relay = await startTestRelay(['--input', '-', '--vehicle', 'kart', '--time-unit', 'ms']);
  const capture = await captureStream(relay.url, 'vehicle_id=kart&signals=*');
  relay.child.stdin.end('time,speed (km/h)\r\n10,1.5\r\nnonsense\r\n20,2.5');
  await waitForState(relay, 'ended');
  await waitUntil(() =>
    expect(capture.getRows().map(({ timestamp, value }) => [timestamp, value])).toEqual([
      [10_000, 1.5],
      [20_000, 2.5],
    ]),
  );
  // The rows of decoded samples are generated for each kind of stream.
  for (const transport of ['sse', 'ws']) {
    const replay = await captureStream(relay.url, 'vehicle_id=kart&signals=*&backfill=60', { transport });
    await waitUntil(() => expect(replay.getRows()).toEqual(capture.getRows()));
  }
  const rowFrames = await captureStream(relay.url, 'vehicle_id=kart&signals=*&backfill=60&frames=rows');
  await waitUntil(() =>
    expect(rowFrames.getMessages('samples').flatMap(({ records }) => records)).toEqual(capture.getRows()),
  );
  expect(await fetchInput(relay)).toMatchObject({
    formats: ['csv'],
    times: [{ unit: 'ms', basis: 'flag' }],
    rejections: [{ reason: 'bad_line', example: 'nonsense', count: 1 }],
  });
  expect(await relay.stop()).toEqual({ code: 0, signal: null });
});

test("an input's outage is still missing after a restart, for its vehicle only", async () => {
  const args = ['--data-dir', createDataDirectory(), '--time-unit', 'ms'];
  const absentInput = `serial:${createSerialDevice(onTestFinished).path}?vehicle=kart`;
  const relay = await startTestRelay([...args, '--input', '-', '--input', absentInput]);
  const fetchMissingOf = async ({ url }, vehicle, { fromUs, toUs }) =>
    (await fetchReplay(url, `vehicle_id=${vehicle}&signals=*&since=${fromUs}&until=${toUs}`)).summary.missing;
  relay.child.stdin.write('{"ts":1,"speed":1}\n');
  const span = await waitUntil(async () => {
    const fromUs = getNowUs();
    const candidate = { fromUs, toUs: fromUs + 1000 };
    expect(await fetchMissingOf(relay, 'car', candidate)).toEqual([]);
    return candidate;
  });
  await relay.stop();
  const restarted = await startTestRelay(args);
  expect(await fetchMissingOf(restarted, 'car', span)).toEqual([]);
  expect(await fetchMissingOf(restarted, 'kart', span)).toEqual([span]);
});

describe.skipIf(!process.env.PITWALL_REPLICAS)('with socat and Mosquitto', () => {
  test('an slcan adapter that is absent at startup and then unplugged is reopened, and its absence is missing', async () => {
    const device = createSerialDevice(onTestFinished);
    const relay = await startTestRelay([
      '--input',
      `serial:${device.path}?bitrate=500000`,
      '--dbc',
      writeTestDbc(onTestFinished),
    ]);
    const capture = await captureStream(relay.url, 'vehicle_id=car&signals=Engine.Temp');
    expect(await fetchInput(relay)).toMatchObject({
      state: 'disconnected',
      error: expect.stringContaining('No such file'),
    });
    const plugAndSend = async (bytes, expectedRows) => {
      const adapter = await device.plugIn();
      await waitUntil(() => expect(adapter.received).toBe('C\rS6\rO\r'));
      adapter.write(bytes);
      await waitUntil(() => expect(formatRows(capture)).toEqual(expectedRows));
      return adapter;
    };
    const adapter = await plugAndSend(Buffer.from('\x07\r\r01\r\xfe\x01\rt12320201\rt1232', 'latin1'), [
      'Engine.Temp=1',
    ]);
    const unpluggedUs = getNowUs();
    await adapter.unplug();
    await waitForState(relay, 'disconnected');
    const disconnectedUs = getNowUs();
    await plugAndSend('0401\rt12320601\r', ['Engine.Temp=1', 'Engine.Temp=3']);
    const reopenedUs = getNowUs();
    expect(await fetchMissing(relay, unpluggedUs)).toContainEqual({
      fromUs: expect.toSatisfy((timeUs) => timeUs <= disconnectedUs),
      toUs: expect.toSatisfy((timeUs) => timeUs > disconnectedUs && timeUs <= reopenedUs + 1000),
    });
    expect((await relay.fetchJson('/live/catalogue')).vehicles[0].signals.map(({ name }) => name)).toEqual([
      'Engine.Temp',
      'Engine.Mode',
    ]);
    expect(await relay.stop()).toEqual({ code: 0, signal: null });
  });

  test("one replica's input and overlapping topics reach both replicas once, with the same times and units", async () => {
    const broker = await startMosquitto();
    onTestFinished(broker.stop);
    const port = await findFreePort();
    const args = ['--mqtt', broker.url, '--topic', 'fsae/{vehicle}/#', '--topic', 'fsae/+/bms'];
    const relays = await Promise.all([
      startTestRelay([...args, '--input', `udp://127.0.0.1:${port}`]),
      startTestRelay(args),
    ]);
    const captures = await Promise.all(relays.map(({ url }) => captureStream(url, QUERY)));
    await (await connectCar(broker.url)).sendRaw([['fsae/car/bms', '{"cells":[3.7]}']]);
    await waitUntil(() => captures.every((capture) => capture.getRows().length > 0));
    for (let index = 0; index < 50; index++) await sendDatagram(port, `speed: ${index} km/h`);
    const expected = ['bms.cells.0=3.7', ...Array.from({ length: 50 }, (_, index) => `speed=${index}`)];
    for (const capture of captures) await waitUntil(() => expect(formatRows(capture)).toEqual(expected));
    const [first, second] = captures.map((capture) => capture.getRows().map(({ timestamp }) => timestamp));
    expect(second).toEqual(first);
    await waitUntil(async () =>
      expect((await relays[1].fetchJson('/live/catalogue')).vehicles[0].description).toEqual({
        signals: [{ name: 'speed', unit: 'km/h' }],
      }),
    );
    await waitUntil(async () => expect(await fetchInput(relays[1])).toMatchObject({ kind: 'udp', isRemote: true }));
  });
});

test('a TCP input reconnects, and rejects the partial lines at both ends of a connection', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const firstConnection = once(server, 'connection');
  const relay = await startTestRelay(['--input', `tcp://127.0.0.1:${server.address().port}`]);
  const capture = await captureStream(relay.url, QUERY);
  (await firstConnection)[0].end('rpm:1,gear:2\nrpm:2,gear:2\nrpm:3');
  const [socket] = await once(server, 'connection');
  socket.on('error', () => {}).write('pm:4,gear:2\nrpm:5,gear:3\n');
  await waitUntil(() => expect(formatRows(capture)).toEqual(['rpm=1', 'gear=2', 'rpm=2', 'gear=2', 'rpm=5', 'gear=3']));
  expect((await fetchInput(relay)).rejections).toMatchObject([{ count: 2, example: 'pm:4,gear:2' }]);
  expect(await relay.stop()).toEqual({ code: 0, signal: null });
});

test('each --vehicle names its own sources, and an unread topic is listed with its flag', async () => {
  const port = await findFreePort();
  const relay = await startTestRelay([
    '--input',
    `udp://127.0.0.1:${port}`,
    '--vehicle',
    'a',
    '--topic',
    'b/#',
    '--vehicle',
    'b',
  ]);
  await sendDatagram(port, 'imu x=1');
  await (await connectCar(relay.mqttUrl)).sendRaw([
    ['b/state', 'IDLE'],
    ['team/car/rpm', '1'],
  ]);
  await waitUntil(async () =>
    expect((await relay.fetchJson('/live/catalogue')).vehicles).toMatchObject([
      { id: 'a', signals: [{ name: 'imu.x', value: 1 }] },
      { id: 'b', description: { signals: [{ name: 'state', states: [[0, 'IDLE']] }] } },
    ]),
  );
  expect((await relay.fetchJson('/live/sources')).unreadTopics).toMatchObject([
    { topic: 'team/car/rpm', flag: "--topic 'team/#'" },
  ]);
  await waitUntil(() => relay.stderr.includes("add --topic 'team/#'"));
  expect(relay.stderr).not.toContain('unauthenticated');
});

test('a UDP port in use and an invalid source are errors that name the cause', async () => {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  onTestFinished(() => socket.close());
  await once(socket, 'listening');
  for (const [args, message] of [
    [['--input', `udp://127.0.0.1:${socket.address().port}`], /cannot listen on udp:.*EADDRINUSE/],
    [['--input', 'serial:COM3?buad=9600'], /buad is not a parameter/],
    [['--topic', 'a/#/b'], /# must be the last level/],
  ]) {
    const { code, stderr } = await runPitwall(['serve', '--port', '0', '--mqtt-port', '0', ...args]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
  }
});

test('a disconnected input is missing for its own vehicle, and not for another that is sending', async () => {
  const relay = await startTestRelay(['--input', 'serial:absent-device?vehicle=car', '--input=-?vehicle=kart']);
  relay.child.stdin.write('speed:1\n');
  const [car, kart] = await Promise.all(
    ['car', 'kart'].map((id) => captureStream(relay.url, `vehicle_id=${id}&signals=*&frames=columns`)),
  );
  const { fromUs } = await waitUntil(
    () =>
      kart.getMessages('heartbeat').find(({ missing, fromUs, toUs }) => missing.length === 0 && toUs > fromUs) ?? false,
  );
  const heartbeat = await waitUntil(
    () => car.getMessages('heartbeat').find((message) => message.fromUs >= fromUs) ?? false,
  );
  expect(heartbeat.missing).toEqual([{ fromUs: heartbeat.fromUs, toUs: heartbeat.toUs }]);
  expect(await fetchMissing(relay, fromUs)).toMatchObject([{ fromUs }]);
  expect((await fetchReplay(relay.url, `vehicle_id=kart&signals=*&since=${fromUs}&until=now`)).summary.missing).toEqual(
    [],
  );
});

test('a state word keeps its value after a restart', async () => {
  const directory = createDataDirectory();
  for (const text of ['mode:IDLE\nmode:DRIVE\n', 'mode:DRIVE\n']) {
    const relay = await startTestRelay(['--input', '-', '--data-dir', directory]);
    const capture = await captureStream(relay.url, `${QUERY}&backfill=0`);
    relay.child.stdin.write(text);
    await waitUntil(() => expect(formatRows(capture).at(-1)).toBe('mode=1'));
    await relay.stop();
  }
});
