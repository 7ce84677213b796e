import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { findFreePort, runPitwall } from '../support/pitwall';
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

const ALL_SIGNALS_QUERY = 'vehicle_id=car&signals=*';
const LIVE_QUERY = `${ALL_SIGNALS_QUERY}&frames=columns&backfill=0`;
const fetchReadinessStatus = async (relay) => (await fetch(`${relay.url}/readyz`)).status;

/**
 * Starts a TCP proxy to the broker. `dropTraffic` makes its open connections discard all data, like a dead network
 * link.
 */
async function startBrokerProxy(brokerUrl) {
  const socketPairs = [];
  const server = createServer((clientSocket) => {
    const brokerSocket = connect(new URL(brokerUrl).port, '127.0.0.1');
    socketPairs.push([clientSocket, brokerSocket].map((socket) => socket.on('error', () => {})));
    clientSocket.pipe(brokerSocket).pipe(clientSocket);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of socketPairs.flat()) socket.destroy();
  });
  const dropTraffic = () => {
    for (const socket of socketPairs.flat()) socket.unpipe().resume();
  };
  return { url: `mqtt://127.0.0.1:${server.address().port}`, dropTraffic };
}

test('a port in use, a rejected login and invalid settings each print a one-line error', async () => {
  const runningRelay = await startTestRelay([], { env: { MQTT_USER: 'car', MQTT_PASSWORD: 'right' } });
  const cases = [
    [['--port', String(runningRelay.port), '--mqtt-port', '0'], {}, /already in use.* --port$/],
    [['--port', '0'], { MQTT_PORT: new URL(runningRelay.mqttUrl).port }, /already in use.* --mqtt-port$/],
    [
      ['--port', '0', '--mqtt', runningRelay.mqttUrl.replace('//', '//car:secret%@')],
      {},
      /refused the user or password/,
    ],
    [['--mqtt', 'http://car:secret@127.0.0.1'], {}, /--mqtt takes a URL/],
    [['--window', '1,5s'], {}, /such as 90s or 10m/],
    [['--token', ''], {}, /must not be empty/],
    [[], { PITWALL_TOKEN: 'a secret' }, /without spaces/],
    [[], { PORT: 'eighty' }, /PORT=eighty is invalid/],
  ];
  for (const [args, env, message] of cases) {
    const { code, stderr } = await runPitwall(['serve', ...args], { env });
    expect({ code, lines: stderr.trim().split('\n') }).toEqual({ code: 1, lines: [expect.stringMatching(message)] });
    expect(stderr).not.toContain('secret');
  }
});

test('logs that its broker is unreachable, and becomes ready once the broker starts', async () => {
  const port = String(await findFreePort());
  const login = { MQTT_USER: 'car', MQTT_PASSWORD: 'right' };
  const relay = await startTestRelay([], {
    env: { ...login, MQTT_HOST: '127.0.0.1', MQTT_PORT: port, PORT: '0' },
    defaultPorts: true,
  });
  await waitUntil(() => relay.stderr.includes(`cannot reach the MQTT broker at mqtt://127.0.0.1:${port}`));
  expect(await fetchReadinessStatus(relay)).toBe(503);
  const capture = await captureStream(relay.url, LIVE_QUERY);
  const heartbeat = await waitUntil(
    () => capture.getMessages('heartbeat').find(({ fromUs, toUs }) => toUs > fromUs) ?? false,
  );
  expect(heartbeat).toMatchObject({
    brokerConnected: false,
    missing: [{ fromUs: heartbeat.fromUs, toUs: heartbeat.toUs }],
  });

  const broker = await startTestRelay(['--mqtt-port', port], { env: login });
  await waitUntil(async () => (await fetchReadinessStatus(relay)) === 200);
  await (await connectCar(broker.mqttUrl, { username: 'car', password: 'right' })).send(createRow({ value: 9 }));
  await waitUntil(() => expect(capture.getSamples()).toMatchObject([{ value: 9 }]));
});

test('an unresponsive broker is detected, and the range of its lost samples is reported as missing', async () => {
  const { relay: broker, car } = await startRelayWithCar();
  const proxy = await startBrokerProxy(broker.mqttUrl);
  const relay = await startTestRelay(['--mqtt', proxy.url]);
  const capture = await captureStream(relay.url, LIVE_QUERY);
  proxy.dropTraffic();
  const lostUs = getNowUs();
  await car.send(createRow({ createdUs: lostUs }));
  await waitUntil(() =>
    capture.getMessages('heartbeat').some(({ toUs, brokerConnected }) => toUs > lostUs && brokerConnected),
  );
  const containsLostSample = ({ fromUs, toUs }) => fromUs <= lostUs && lostUs < toUs;
  expect(capture.getSamples()).toEqual([]);
  expect(capture.getMessages('heartbeat').find(containsLostSample).missing.some(containsLostSample)).toBe(true);
  expect(
    (await fetchReplay(relay.url, `${ALL_SIGNALS_QUERY}&until=now`)).summary.missing.some(containsLostSample),
  ).toBe(true);
});

test('SIGTERM notifies every client and exits with 0', async () => {
  const { relay } = await startRelayWithCar();
  const sseCapture = await captureStream(relay.url, LIVE_QUERY);
  const webSocketCapture = await captureStream(relay.url, ALL_SIGNALS_QUERY, { transport: 'ws' });
  expect(await relay.stop()).toEqual({ code: 0, signal: null });
  expect(await Promise.all([sseCapture.ended, webSocketCapture.ended])).toEqual([undefined, 1001]);
  expect(sseCapture.messages.at(-1)).toMatchObject({ type: 'notice', code: 'shutting_down' });
  expect(relay.stdout).toBe('');
});

test('thousands of names are accepted, and too many patterns are rejected', async () => {
  const relay = await startTestRelay();
  const createSignalList = (count, suffix) =>
    Array.from({ length: count }, (_, index) => `bcu_cell_${index}${suffix}`).join(',');
  expect(
    (await captureStream(relay.url, `vehicle_id=car&signals=${createSignalList(5000, '_temp')}`)).events,
  ).toHaveLength(1);
  await expect(captureStream(relay.url, `vehicle_id=car&signals=${createSignalList(5001, '')}`)).rejects.toThrow(
    /400.*at most/,
  );
  await expect(captureStream(relay.url, `vehicle_id=car&signals=${createSignalList(700, '*')}`)).rejects.toThrow(
    /400.*at most/,
  );
  await expect(captureStream(relay.url, `vehicle_id=car&signals=${createSignalList(250, '*_temp')}`)).rejects.toThrow(
    /400.*follow/,
  );
  expect((await captureStream(relay.url, `vehicle_id=car&signals=${createSignalList(500, '*')}`)).events).toHaveLength(
    1,
  );
});

test('pipelined streams and resets during a replay leak no connection', async () => {
  const { relay, car } = await startRelayWithCar();
  await car.send(Array.from({ length: 5000 }, () => createRow()));
  const formatRequest = (path, headers = '') =>
    `GET ${path}?${ALL_SIGNALS_QUERY} HTTP/1.1\r\nHost: localhost\r\n${headers}\r\n`;
  const formatUpgradeHeaders = (protocol) =>
    `Connection: Upgrade\r\nUpgrade: ${protocol}\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${'A'.repeat(22)}==\r\n`;
  for (const text of [
    formatRequest('/live/sse').repeat(3),
    formatRequest('/live/sse', formatUpgradeHeaders('h2c')),
    formatRequest('/live/ws', formatUpgradeHeaders('websocket')),
  ]) {
    const socket = connect(relay.port, '127.0.0.1');
    socket.write(text);
    expect(String(await once(socket, 'data'))).toMatch(/^HTTP\/1.1 (200|101)/);
    socket.resetAndDestroy();
  }
  await waitUntil(async () => expect((await relay.fetchJson('/live/stats')).connections.active).toBe(0));
  expect(relay.stderr).not.toContain('"error"');
});
