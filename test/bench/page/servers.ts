/** Three servers for a workload. Each starts with a full window of history and returns `{ url, close }`. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import { constants, createGzip } from 'node:zlib';
import { startServer } from '../../../src/cli/server';
import { compilePatterns } from '../../../src/protocol/glob';
import { createFrameEncoder, encodeControlMessage, PROTOCOL_VERSION } from '../../../src/protocol/messages';
import { decodeRequest } from '../../../src/protocol/request';
import { formatTimeUs } from '../../../src/protocol/signal';
import { formatSampleJson } from '../../support/mapache-model';
import { getRealTimeUs, startMapache } from '../../support/mock-mapache';
import { forEachSample } from './workloads';

const HISTORY_US = 62e6;

/** Publishes samples in real time, starting with those since `fromUs`. Returns a function that stops publishing. */
function startPublishing(workload, fromUs, publish) {
  let publishedUntilUs = fromUs;
  const publishDueSamples = () => {
    const nowUs = getRealTimeUs();
    const dueSamples = [];
    forEachSample(workload, publishedUntilUs, nowUs, (sample) => dueSamples.push(sample));
    publish(dueSamples);
    publishedUntilUs = nowUs;
  };
  publishDueSamples();
  const timer = setInterval(publishDueSamples, 2);
  return () => clearInterval(timer);
}

/** Serves `workload` from the mock Mapache server. */
export async function serveMapache(workload) {
  const mapache = await startMapache();
  const stop = startPublishing(workload, getRealTimeUs() - HISTORY_US, (dueSamples) => {
    for (const { name, carUs, ingestUs, value } of dueSamples) {
      const sample = { vehicle: 'car', name, carUs, createdUs: ingestUs, value, json: undefined };
      // Cache the sample's JSON now, so that the first page to request it is not slower than the others.
      formatSampleJson(sample);
      mapache.publish(sample);
    }
  });
  return {
    ...mapache,
    close() {
      stop();
      return mapache.close();
    },
  };
}

/** Serves `workload` from Pitwall's relay, through its broker. */
export async function serveRelay(workload) {
  const toWireSignal = ({ name, carUs, ingestUs, value }) => ({
    id: `sgnl_${carUs.toString(36).padStart(26, '0')}`,
    timestamp: carUs,
    vehicle_id: 'car',
    name,
    value,
    raw_value: Math.round(value * 10),
    produced_at: formatTimeUs(carUs),
    created_at: formatTimeUs(ingestUs),
  });
  let publishedUntilUs = getRealTimeUs() - HISTORY_US;
  const loadHistory = async (_publisher, preload) => {
    for (let toUs = getRealTimeUs(); toUs - publishedUntilUs > 20_000; toUs = getRealTimeUs()) {
      forEachSample(workload, publishedUntilUs, toUs, (sample) => preload({ ...sample, vehicle: 'car' }));
      publishedUntilUs = toUs;
    }
  };
  const options = { host: '127.0.0.1', port: 0, mqttPort: 0, window: 600e6, allowOrigin: ['*'] };
  const host = await startServer(options, { history: { fromUs: publishedUntilUs, load: loadHistory } });
  const stop = startPublishing(workload, publishedUntilUs, (dueSamples) => host.publish(dueSamples.map(toWireSignal)));
  return {
    url: new URL(host.address).origin,
    close() {
      stop();
      return host.close();
    },
  };
}

/**
 * Generates the relay's columnar frames on demand. It stores nothing, so it supports any rate and 30 min of history.
 */
export async function serveColumns(workload) {
  const windowUs = 1800e6;
  async function handleStreamRequest(query, response) {
    const { subscriptions, backfillSec = 60, sinceUs, untilUs } = decodeRequest(query);
    const body = createGzip({ level: 1, flush: constants.Z_SYNC_FLUSH });
    response.writeHead(200, { 'Content-Type': 'text/event-stream', 'Content-Encoding': 'gzip' });
    body.pipe(response);
    const writeEvent = (type, data) => body.write(`event: ${type}\ndata: ${data}\n\n`);
    const writeControlMessage = (message) => writeEvent(message.type, encodeControlMessage(message));
    const encode = createFrameEncoder('columns');
    const subscribedNames = subscriptions.map(({ vehicle, patterns }) => [
      vehicle,
      new Set(workload.names.filter(compilePatterns(patterns))),
    ]);
    const sendSpan = (lane, fromUs, toUs) => {
      let rows = 0;
      for (const [vehicle, names] of subscribedNames) {
        const samples = [];
        forEachSample(workload, fromUs, toUs, (sample) => names.has(sample.name) && samples.push(sample));
        if (samples.length > 0) writeEvent('columns', encode(vehicle, lane, samples));
        rows += samples.length;
      }
      return rows;
    };

    const nowUs = getRealTimeUs();
    const vehicles = subscriptions.map(({ vehicle }) => vehicle);
    writeControlMessage({
      type: 'hello',
      version: PROTOCOL_VERSION,
      instance: 'generator',
      vehicles,
      nowUs,
      liveFromUs: nowUs,
      windowUs,
      brokerConnected: true,
    });
    const fromUs = sinceUs ?? nowUs - backfillSec * 1e6;
    const toUs = typeof untilUs === 'number' ? Math.min(untilUs, nowUs) : nowUs;
    const sliceUs = Math.ceil(8e9 / (workload.rateHz * workload.names.length));
    let rows = 0;
    for (let sliceStartUs = fromUs; sliceStartUs < toUs && !response.destroyed; sliceStartUs += sliceUs) {
      const slice = { fromUs: sliceStartUs, toUs: Math.min(sliceStartUs + sliceUs, toUs) };
      rows += sendSpan('replay', slice.fromUs, slice.toUs);
      writeControlMessage({ type: 'progress', ...slice, missing: [] });
      do await setImmediate();
      while (body.writableLength > 1e6 && !response.destroyed);
    }
    if (fromUs < toUs)
      writeControlMessage({ type: 'account', fromUs, toUs, missing: [], rows, truncated: false, unavailable: false });
    if (untilUs !== undefined) return body.end();

    let [sentUs, confirmedUs] = [nowUs, nowUs];
    const timer = setInterval(() => {
      if (response.destroyed) return clearInterval(timer);
      const dueUs = getRealTimeUs();
      sendSpan('live', sentUs, dueUs);
      sentUs = dueUs;
      if (sentUs - confirmedUs < 1e6) return;
      writeControlMessage({
        type: 'heartbeat',
        fromUs: confirmedUs,
        toUs: sentUs,
        missing: [],
        nowUs: getRealTimeUs(),
        brokerConnected: true,
      });
      confirmedUs = sentUs;
    }, 20);
  }

  const signals = workload.names.map((name) => ({ name, value: 1, rateHz: workload.rateHz, ageUs: 0 }));
  const replies = {
    '/live/stats': { cache: { window_sec: windowUs / 1e6 } },
    '/live/catalogue': { vehicles: workload.vehicles.map((id) => ({ id, signals })) },
  };
  const server = createServer({ maxHeaderSize: 2 ** 18 }, (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    response.setHeader('Access-Control-Allow-Origin', '*');
    if (pathname === '/live/sse') return handleStreamRequest(searchParams, response);
    response
      .writeHead(pathname in replies ? 200 : 404, { 'Content-Type': 'application/json' })
      .end(JSON.stringify(replies[pathname] ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
