/** Compares the relay with Mapache's measurements. Arguments select parts, such as `bytes memory`. */

import { once } from 'node:events';
import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { connectAsync } from 'mqtt';
import { createMessageDecoder } from '../../src/protocol/messages';
import { formatTimeUs } from '../../src/protocol/signal';
import { BENCH_DBC, DECODED_LOADS } from '../support/decoded-loads';
import { startMosquitto } from '../support/deployment';
import { startPitwall } from '../support/pitwall';
import { fetchMetric, measureCpuPercent } from '../support/relay-metrics';
import { getSamplePath } from '../support/samples';

const ALL_SIGNALS_QUERY = 'vehicle_id=car&signals=*';
const SIGNALS_PER_FRAME = 10;
const SIGNAL_COUNT = 450;
const DECODED_SAMPLES_PER_SECOND = 210_000;
const BASE_32 = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';

const formatInteger = (number) => Math.round(number).toLocaleString('en');
const getRandomInteger = (limit) => Math.floor(Math.random() * limit);

/** Connects a car whose rows are as costly to store as Mapache's: each has a random id and a `created_at` in ns. */
async function connectCar(url) {
  const client = await connectAsync(url, { reconnectPeriod: 0, log: () => {} });
  client.stream.setMaxListeners(0);
  const car = { client, sentCount: 0, close: () => client.endAsync(true) };
  const sendFrame = () => {
    const nowUs = Math.floor((performance.timeOrigin + performance.now()) * 1000);
    const timestamp = nowUs - 20_000 - getRandomInteger(500);
    const times = `"produced_at":"${formatTimeUs(timestamp)}","created_at":"${formatTimeUs(nowUs).slice(0, -1)}${100 + getRandomInteger(900)}Z"`;
    const idStart = `sgnl_0${Math.floor(nowUs / 1000)
      .toString(32)
      .toUpperCase()}`;
    for (let index = 0; index < SIGNALS_PER_FRAME; index++) {
      const [name, raw] = [`bcu_cell_${car.sentCount++ % SIGNAL_COUNT}_voltage`, getRandomInteger(4000)];
      let id = idStart;
      for (let digit = 0; digit < 16; digit++) id += BASE_32[getRandomInteger(32)];
      const fields = `"id":"${id}","timestamp":${timestamp},"vehicle_id":"car","name":"${name}","value":${raw * 0.1}`;
      client.publish(`query/live/car/${name}`, `{${fields},"raw_value":${raw},${times}}`);
    }
  };
  /** Sends `total` samples at `perSecond`. Resolves with the achieved rate once the broker has received them all. */
  car.send = async (total, perSecond) => {
    const [initialCount, startMs] = [car.sentCount, performance.now()];
    while (car.sentCount - initialCount < total) {
      const dueCount = Math.min(
        total,
        ((performance.now() - startMs) / 1000) * perSecond,
        car.sentCount - initialCount + 2000,
      );
      client.stream.cork();
      while (car.sentCount - initialCount < dueCount) sendFrame();
      client.stream.uncork();
      await (client.stream.writableNeedDrain ? once(client.stream, 'drain') : setTimeout(2));
    }
    await client.unsubscribeAsync('nothing');
    return (1000 * total) / (performance.now() - startMs);
  };
  return car;
}

async function openStream(relay, query, headers = {}) {
  const [response] = await once(get(`${relay.url}/live/sse?${query}`, { headers }), 'response');
  return response.on('error', () => {});
}

/** Opens a stream as the dashboard does. The byte count includes HTTP framing and heartbeats. */
async function openDashboardStream(relay, query) {
  const response = await openStream(relay, `${query}&frames=columns&backfill=0`, { 'Accept-Encoding': 'gzip' });
  const { socket } = response;
  const decode = createMessageDecoder();
  const statistics = { sampleCount: 0, getByteCount: () => socket.bytesRead };
  let partialLine = '';
  response
    .pipe(createGunzip({ chunkSize: 2 ** 20 }).setEncoding('utf8'))
    .on('error', () => {})
    .on('data', (text) => {
      const lines = (partialLine + text).split('\n');
      partialLine = lines.pop();
      for (const line of lines)
        if (line.startsWith('data: ')) statistics.sampleCount += decode(line.slice(6)).values?.length ?? 0;
    });
  return statistics;
}

/** Opens a plain SSE stream. Each event has four line ends, except the initial empty backfill, which has three. */
async function openPlainStream(relay, query) {
  const statistics = {
    lineEnds: 0,
    getSampleCount: () => Math.floor(statistics.lineEnds / 4),
    lastMs: 0,
    longestPauseMs: 0,
  };
  (await openStream(relay, `${query}&backfill=0`)).on('data', (bytes) => {
    for (let index = bytes.indexOf(10); index >= 0; index = bytes.indexOf(10, index + 1)) statistics.lineEnds++;
    statistics.longestPauseMs = Math.max(statistics.longestPauseMs, performance.now() - statistics.lastMs);
    statistics.lastMs = performance.now();
  });
  return statistics;
}

async function withRelay(args, measure, mqttUrl) {
  const relay = await startPitwall(mqttUrl ? [...args, '--mqtt', mqttUrl] : args);
  const car = await connectCar(mqttUrl ?? relay.mqttUrl);
  try {
    return await measure(relay, car);
  } finally {
    await car.close();
    await relay.stop();
  }
}

/** Measures bytes per sample over 20 s, for each of `selectors`, which select a vehicle's signal names. */
async function measureBytesPerSample(relay, selectors) {
  await setTimeout(1000);
  const { vehicles } = await (await fetch(`${relay.url}/live/catalogue`)).json();
  const streams = await Promise.all(
    selectors.map((selectSignals) => {
      const pairs = vehicles.map(({ id, signals }) => `vehicle_id=${id}&signals=${selectSignals(signals)}`);
      return openDashboardStream(relay, pairs.join('&'));
    }),
  );
  await setTimeout(20_000);
  return streams.map((statistics) => `${(statistics.getByteCount() / statistics.sampleCount).toFixed(1)} B`);
}

const selectAll = () => '*';
const selectFastest = (signals) =>
  signals
    .toSorted((a, b) => b.rateHz - a.rateHz)
    .slice(0, 24)
    .map(({ name }) => name);

/** Waits up to 5 s for in-flight samples, and returns the number still missing. */
async function waitForMissingCount(getMissingCount) {
  for (let attempt = 0; attempt < 50 && getMissingCount() > 0; attempt++) await setTimeout(100);
  return getMissingCount();
}

async function measureIngest(relay, car) {
  const dashboard = await openDashboardStream(relay, ALL_SIGNALS_QUERY);
  await car.send(400_000, 44_000);
  let rate = 0;
  const cpu = await measureCpuPercent(relay, async () => {
    rate = await car.send(400_000, 44_000);
  });
  const lost = await waitForMissingCount(() => car.sentCount - dashboard.sampleCount);
  return `${formatInteger(rate)}/s at ${formatInteger(cpu)}% of a core, ${lost} lost`;
}

/** Sends `load` for 2 s to warm up, and then for 10 s. The CPU time includes the thread that writes the disk history. */
async function measureDecodedIngest(relay, car, { transport, samplesPerMessage, createText }) {
  const dashboard = await openDashboardStream(relay, ALL_SIGNALS_QUERY);
  const stream = transport === 'stdin' ? relay.child.stdin : car.client.stream;
  const sendText = (text) => (transport === 'stdin' ? stream.write(text) : car.client.publish('query/live/car', text));
  let messageCount = 0;
  const getMissingCount = () => messageCount * samplesPerMessage - dashboard.sampleCount;
  const send = async (seconds) => {
    const [initialCount, startMs] = [messageCount, performance.now()];
    for (let dueSeconds = 0; dueSeconds < seconds;) {
      dueSeconds = Math.min(seconds, (performance.now() - startMs) / 1000, dueSeconds + 0.05);
      stream.cork();
      while ((messageCount - initialCount) * samplesPerMessage < dueSeconds * DECODED_SAMPLES_PER_SECOND)
        sendText(createText(messageCount++));
      stream.uncork();
      await (stream.writableNeedDrain ? once(stream, 'drain') : setTimeout(2));
    }
    await waitForMissingCount(getMissingCount);
  };
  await send(2);
  const startMs = performance.now();
  const cpu = await measureCpuPercent(relay, () => send(10));
  const rate = (10_000 * DECODED_SAMPLES_PER_SECOND) / (performance.now() - startMs);
  return `${formatInteger(rate)}/s at ${formatInteger(cpu)}% of a core (${((cpu * 1e4) / rate).toFixed(1)} µs a sample), ${getMissingCount()} lost`;
}

async function measureFanOut(relay, car, getExtraPatterns) {
  const clients = await Promise.all(
    Array.from({ length: 100 }, (_, index) => openPlainStream(relay, ALL_SIGNALS_QUERY + getExtraPatterns(index))),
  );
  await car.send(4000, 2000);
  const cpu = await measureCpuPercent(relay, () => car.send(20_000, 2000));
  const lost = await waitForMissingCount(() =>
    clients.reduce((sum, statistics) => sum + car.sentCount - statistics.getSampleCount(), 0),
  );
  return `${formatInteger(cpu)}%, ${lost} lost`;
}

const PARTS = {
  async *bytes() {
    const [allSignalsBytes, fastestSignalsBytes] = await withRelay(['demo'], (relay) =>
      measureBytesPerSample(relay, [selectAll, selectFastest]),
    );
    yield ["Bytes per sample to the dashboard: the demo's signals", '290 B', '11 B', allSignalsBytes];
    yield ["The same, for each car's 24 fastest signals", '290 B', '11 B', fastestSignalsBytes];
    const [cells] = process.env.PITWALL_SAMPLES
      ? await withRelay(['play', getSamplePath('logs/gr24-cells.csv')], (relay) =>
          measureBytesPerSample(relay, [selectAll]),
        )
      : ['not measured: set PITWALL_SAMPLES'];
    yield ['The same, for gr24-cells.csv', '290 B', '11 B', cells];
  },

  async *memory() {
    const measured = await withRelay(['serve'], async (relay, car) => {
      const before = await fetchMetric(relay, 'process_resident_memory_bytes');
      await car.send(3_000_000, 100_000);
      const growth = (await fetchMetric(relay, 'process_resident_memory_bytes')) - before;
      const cachedCount = await fetchMetric(relay, 'pitwall_cache_samples');
      return `${formatInteger(growth / cachedCount)} B, over an idle ${formatInteger(before / 2 ** 20)} MiB`;
    });
    yield ['Resident memory per sample, with 3 million cached', '410 B', '100 B', measured];
  },

  async *ingest() {
    const args = ['serve', '--window', '8s'];
    const label = 'Lossless ingest into a full cache, with one dashboard';
    yield [`${label}, on the embedded broker`, '15,000/s', '40,000/s', await withRelay(args, measureIngest)];
    const broker = await startMosquitto().catch((error) =>
      error.code === 'ENOENT' ? undefined : Promise.reject(error),
    );
    const measured = broker
      ? await withRelay(args, measureIngest, broker.url).finally(broker.stop)
      : 'not measured: no Mosquitto';
    yield ['The same, on Mosquitto', '15,000/s', '40,000/s', measured];
  },

  async *decoded() {
    for (const load of DECODED_LOADS) {
      using directory = mkdtempDisposableSync(join(tmpdir(), 'pitwall-bench-'));
      const dbcPath = join(directory.path, 'bench.dbc');
      writeFileSync(dbcPath, BENCH_DBC);
      const args = ['serve', '--input', '-', '--dbc', dbcPath, '--state-dir', directory.path];
      const measured = await withRelay(args, (relay, car) => measureDecodedIngest(relay, car, load));
      yield [`${load.label}, with one dashboard`, '', '200,000/s on one core', measured];
    }
  },

  async *clients() {
    const runFanOut = (getExtraPatterns) =>
      withRelay(['serve'], (relay, car) => measureFanOut(relay, car, getExtraPatterns));
    const targets = ['140%, with losses', '45%, none lost'];
    yield ['CPU for 100 plain SSE clients at 2,000 samples/s', ...targets, await runFanOut(() => '')];
    yield ['The same, when no two subscriptions are alike', ...targets, await runFanOut((index) => `,other_${index}`)];
  },

  async *backfill() {
    const measured = await withRelay(['serve'], async (relay, car) => {
      await car.send(300_000, 50_000);
      const otherStream = await openPlainStream(relay, ALL_SIGNALS_QUERY);
      const publishing = car.send(20_000, 5000);
      await setTimeout(1000);
      otherStream.longestPauseMs = 0;
      const startMs = performance.now();
      let firstMs = 0;
      for await (const bytes of await openStream(relay, `${ALL_SIGNALS_QUERY}&backfill=60`)) {
        if (!firstMs && bytes.includes('{')) firstMs = performance.now() - startMs;
        if (bytes.includes('\nid: ')) break;
      }
      const [totalMs, pauseMs] = [performance.now() - startMs, otherStream.longestPauseMs];
      await publishing;
      return `${formatInteger(firstMs)} ms, and all in ${formatInteger(totalMs)} ms; another stream's longest pause ${formatInteger(pauseMs)} ms`;
    });
    yield ['First sample of a backfill of 300,000 (60 s at 5,000/s)', '1.1 s', '0.1 s', measured];
  },
};

console.log('| | Mapache | Target | Pitwall |\n| --- | --- | --- | --- |');
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
  for await (const row of PARTS[name]()) console.log(`| ${row.join(' | ')} |`);
}
