import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { Aedes } from 'aedes';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createWebSocketStream, WebSocketServer } from 'ws';
import { startDefaultMosquitto } from '../support/deployment';
import { startFaultProxy } from '../support/fault-proxy';
import { runPitwall, spawnPitwall } from '../support/pitwall';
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

const QUERY = 'vehicle_id=car&signals=*';
const HOUR_MS = 3_600_000;

/** Publishes the bare numbers 0, 1, 2… until `stop` is called. `sentUs` has the time of each. */
function startCounting({ client }, intervalMs) {
  const sentUs = [];
  client.stream.setNoDelay();
  const timer = setInterval(() => {
    client.publish('query/live/car/speed', String(sentUs.length));
    sentUs.push(performance.now() * 1000);
  }, intervalMs);
  const stop = () => clearInterval(timer);
  onTestFinished(stop);
  return { sentUs, stop };
}

async function startAedes(options = {}) {
  const aedes = await Aedes.createBroker(options);
  onTestFinished(() => new Promise<void>((resolve) => aedes.close(resolve)));
  return aedes;
}

async function listenOn(server, host) {
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

function startStreamCommand(relay) {
  const command = spawnPitwall([
    'stream',
    '--server',
    relay.url,
    '--vehicle',
    'car',
    '--signals',
    '*',
    '--since',
    '1m',
  ]);
  onTestFinished(() => command.stop('SIGKILL'));
  const getRows = () =>
    command.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return Object.assign(command, { getRows });
}

async function expectEachValueOnce(command, counter) {
  counter.stop();
  await waitUntil(() => command.getRows().length >= counter.sentUs.length);
  expect(
    command
      .getRows()
      .map(({ value }) => value)
      .sort((a, b) => a - b),
  ).toEqual([...counter.sentUs.keys()]);
}

test('a broker that disconnects the relay for publishing causes no loss', async () => {
  const aedes = await startAedes({
    authorizePublish: (_client, { topic }, done) => done(topic === 'pitwall/tick' ? new Error('read-only') : null),
  });
  const url = `mqtt://127.0.0.1:${await listenOn(createServer(aedes.handle), '127.0.0.1')}`;
  const relay = await startTestRelay(['--mqtt', url]);
  const capture = await captureStream(relay.url, `${QUERY}&frames=columns&backfill=0`);
  const counter = startCounting(await connectCar(url), 10);
  await waitUntil(() => capture.getSamples().length > 150);
  counter.stop();
  await waitUntil(() => expect(capture.getSamples().map(({ value }) => value)).toEqual([...counter.sentUs.keys()]));
  expect(capture.getMessages('heartbeat').flatMap(({ missing }) => missing)).toEqual([]);
  expect(relay.stderr.match(/connected to the MQTT broker/g)).toHaveLength(1);
});

test('the relay connects to a WebSocket broker at an IPv6 address', async () => {
  const aedes = await startAedes();
  const server = createHttpServer();
  new WebSocketServer({ server, path: '/mqtt' }).on('connection', (socket) =>
    aedes.handle(createWebSocketStream(socket)),
  );
  const relay = await startTestRelay(['--mqtt', `ws://[::1]:${await listenOn(server, '::1')}/mqtt`]);
  const capture = await captureStream(relay.url, QUERY);
  aedes.publish({ topic: 'query/live/car/speed', payload: Buffer.from('5') }, () => {});
  await waitUntil(() => expect(capture.getRows()).toMatchObject([{ value: 5 }]));
});

test('a broker password without a user name is an error', async () => {
  const url = `mqtt://127.0.0.1:${await listenOn(createServer(), '127.0.0.1')}`;
  expect(await runPitwall(['serve', '--port', '0', '--mqtt', url, '--mqtt-password', 'secret'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^.*needs a user name: set --mqtt-user.*\n$/),
  });
});

test('bare numbers that arrive while the relay is suspended are marked as uncertain', async () => {
  const { relay, car } = await startRelayWithCar();
  const command = startStreamCommand(relay);
  const counter = startCounting(car, 20);
  await waitUntil(() => command.getRows().length > 0);
  relay.child.kill('SIGSTOP');
  const suspended = { fromUs: getNowUs(), firstValue: counter.sentUs.length + 5 };
  await setTimeout(2500);
  const resumed = { toUs: getNowUs(), endValue: counter.sentUs.length };
  relay.child.kill('SIGCONT');
  await waitUntil(() => command.stderr.includes('Sample times are uncertain from'));
  await expectEachValueOnce(command, counter);
  const delayedRows = command
    .getRows()
    .filter(({ value }) => value >= suspended.firstValue && value < resumed.endValue);
  expect(new Set(delayedRows.map((row) => row.time_uncertain))).toEqual(new Set([true]));
  const { summary } = await fetchReplay(relay.url, `${QUERY}&since=${suspended.fromUs}&until=${resumed.toUs}`);
  expect(summary.missing).toEqual([]);
  expect(summary.uncertain[0].fromUs).toBeLessThan(suspended.fromUs + 100_000);
  expect(summary.uncertain[0].toUs).toBeGreaterThan(delayedRows.at(-1).timestamp);
});

test.each([
  ['back', -HOUR_MS],
  ['forward', 2 * HOUR_MS],
])('the relay follows and reports a step %s of its system clock, and keeps its history', async (direction, stepMs) => {
  const preloadUrl = new URL('../support/clock-step-preload.js', import.meta.url);
  const { relay, car } = await startRelayWithCar([], { env: { NODE_OPTIONS: `--import=${preloadUrl}` } });
  const startUs = getNowUs();
  const command = startStreamCommand(relay);
  const counter = startCounting(car, 20);
  await waitUntil(() => command.getRows().length > 0);
  relay.child.stdin.write(`${stepMs}\n`);
  await waitUntil(() => command.stderr.includes(`clock was set ${direction} by ${Math.abs(stepMs) / 1000} s`));
  await expectEachValueOnce(command, counter);
  expect(relay.stderr).toContain('the system clock was stepped');

  const sinceUs = startUs + stepMs * 1000 + 1000;
  const replay = await fetchReplay(relay.url, `${QUERY}&since=${sinceUs}&until=now`);
  expect(replay.summary).toMatchObject({ fromUs: sinceUs, missing: [], rows: counter.sentUs.length });
  const { carUs, ingestUs } = replay.getSamples().at(-1);
  for (const timeUs of [carUs, ingestUs]) expect(timeUs - getNowUs()).toBeCloseTo(stepMs * 1000, -8);
  const mapacheBackfill = await captureStream(relay.url, QUERY);
  expect(mapacheBackfill.getRows()).toHaveLength(counter.sentUs.length);
});

describe.runIf(process.env.PITWALL_REPLICAS)('Mosquitto with default settings', () => {
  async function startBroker() {
    const broker = await startDefaultMosquitto();
    onTestFinished(broker.stop);
    return broker;
  }

  test('two replicas give bare numbers at 100 Hz the same timestamps, which are not batched', async () => {
    const { url } = await startBroker();
    const relays = await Promise.all([0, 1].map(() => startTestRelay(['--mqtt', url])));
    const captures = await Promise.all(relays.map((relay) => captureStream(relay.url, QUERY)));
    const counter = startCounting(await connectCar(url), 10);
    await waitUntil(() => counter.sentUs.length >= 200);
    counter.stop();
    await waitUntil(() => captures.every((capture) => capture.getRows().length === counter.sentUs.length));
    const [timesUs, replicaTimesUs] = captures.map((capture) => capture.getRows().map(({ timestamp }) => timestamp));
    expect(replicaTimesUs).toEqual(timesUs);
    // Batching affects a third of the intervals or more. A loaded machine affects a few.
    const batchedTimesUs = timesUs.filter((timeUs, index) => timeUs - timesUs[index - 1] < 500);
    expect(batchedTimesUs.length).toBeLessThan(timesUs.length / 4);
  });

  /** Publishes a burst of `rowCount` rows, and returns the times of the dropped ones and the relay's missing spans. */
  async function publishBurst(relay, brokerUrl, rowCount, link) {
    const car = await connectCar(brokerUrl);
    // The relay learns the broker's drop count at its first report.
    await once(car.client.subscribe('$SYS/broker/publish/messages/dropped'), 'message');
    const sinceUs = getNowUs();
    const rows = Array.from({ length: rowCount }, () => createRow());
    link.stall();
    await car.send(rows);
    link.heal();
    const replay = await waitUntil(async () => {
      await car.send(createRow({ name: 'end', value: -1 }));
      const capture = await fetchReplay(relay.url, `${QUERY}&since=${sinceUs}&until=now`);
      return capture.getSamples().some(({ value }) => value === -1) && capture;
    });
    const receivedValues = new Set(replay.getSamples().map(({ value }) => value));
    const droppedUs = rows
      .filter(({ value }) => !receivedValues.has(value))
      .map((row) => Date.parse(row.created_at) * 1000);
    return { droppedUs, missing: replay.summary.missing };
  }

  test('every sample that is dropped during a brief stall of the link lies in a missing span', async () => {
    const broker = await startBroker();
    const proxy = await startFaultProxy(broker);
    onTestFinished(proxy.close);
    const relay = await startTestRelay(['--mqtt', proxy.url.replace('http', 'mqtt')]);
    const { droppedUs, missing } = await publishBurst(relay, broker.url, 3000, proxy);
    expect(droppedUs.length).toBeGreaterThan(0);
    const isMissing = (timeUs) => missing.some(({ fromUs, toUs }) => fromUs <= timeUs && timeUs < toUs);
    expect(droppedUs.filter((timeUs) => !isMissing(timeUs))).toEqual([]);
  });

  test('a backlog larger than the queue, which the socket buffers absorb, is not reported as missing', async () => {
    const { url } = await startBroker();
    const relay = await startTestRelay(['--mqtt', url]);
    const suspension = { stall: () => relay.child.kill('SIGSTOP'), heal: () => relay.child.kill('SIGCONT') };
    expect(await publishBurst(relay, url, 3000, suspension)).toEqual({ droppedUs: [], missing: [] });
  });
});
