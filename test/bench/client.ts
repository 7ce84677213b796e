/** Measures the client's throughput per second of CPU time, with no network. Usage: `npm run bench client`. */
import { createClient } from '../../src/client/client';
import { createFrameEncoder, encodeControlMessage } from '../../src/protocol/messages';
import { formatSseSignal, generateSseBackfill } from '../support/mapache-model';

const NOW_US = 1_800_000_000e6;
const CHUNK_BYTES = 65_536;
/** Indexes of the client's requests, in the order that it makes them. */
const LIVE_STREAM = 0;
const BACKFILL_STREAM = 1;
const formatEvent = (data) => `data: ${data}\n\n`;
const helloEvent = formatEvent(
  encodeControlMessage({
    type: 'hello',
    version: 1,
    instance: 'bench',
    vehicles: ['car'],
    nowUs: NOW_US,
    liveFromUs: NOW_US,
    windowUs: 600e6,
    brokerConnected: true,
  }),
);

/** Yields the samples of 48 signals at 1,000 Hz, in slices of 0.1 s. */
function* generateSlices(fromUs, seconds) {
  for (let slice = 0; slice < seconds * 10; slice++) {
    yield Array.from({ length: 4800 }, (_, index) => {
      const ingestUs = fromUs + slice * 1e5 + Math.floor(index / 4) * 83;
      return {
        vehicle: 'car',
        name: `signal_${index % 48}`,
        carUs: ingestUs - 20_000,
        ingestUs,
        createdUs: ingestUs,
        value: (index % 977) / 10,
      };
    });
  }
}

function* generateRelayFrames(origin, fromUs) {
  const encode = createFrameEncoder('columns');
  for (const samples of generateSlices(fromUs, 60)) yield formatEvent(encode('car', origin, samples));
}

const CASES = {
  'A first window from the relay': {
    firstEvent: helloEvent,
    streamIndex: BACKFILL_STREAM,
    createChunks: () => [helloEvent, ...generateRelayFrames('replay', NOW_US - 60e6)],
  },
  'Live from the relay': {
    firstEvent: helloEvent,
    streamIndex: LIVE_STREAM,
    createChunks: () => [...generateRelayFrames('live', NOW_US)],
  },
  'A first window from Mapache': {
    streamIndex: BACKFILL_STREAM,
    createChunks: () => [...generateSseBackfill([...generateSlices(NOW_US - 11e6, 10)].flat(), 4800)],
  },
  'Live from Mapache': {
    streamIndex: LIVE_STREAM,
    createChunks: () => [...generateSlices(NOW_US + 1000, 10)].map((samples) => samples.map(formatSseSignal).join('')),
  },
};

console.log('| Input | Samples | Samples/s |\n| --- | --- | --- |');
for (const [name, { firstEvent, streamIndex, createChunks }] of Object.entries(CASES)) {
  const reads = createChunks().map((chunk) => Buffer.from(chunk));
  const streams = [];
  let monoUs = 0;
  let pendingCallbacks = [];
  const client = createClient({
    server: 'http://bench.test',
    firstWindowUs: streamIndex === BACKFILL_STREAM ? 60e6 : 0,
    newestFirst: false,
    onSamples() {},
    timers: {
      getMonotonicUs: () => monoUs,
      getWallClockUs: () => monoUs,
      schedule: (_, callback) => pendingCallbacks.push(callback) && (() => {}),
    },
    openRequest(request, listener) {
      if (request.url.includes('/live/sse')) streams.push(listener);
      return { setPaused() {}, close() {} };
    },
  });
  const advanceTimers = () => {
    const callbacks = pendingCallbacks;
    pendingCallbacks = [];
    monoUs += 1e5;
    for (const callback of callbacks) callback();
  };
  const firstSignalEvents = [0, 1].map((step) =>
    formatSseSignal({ vehicle: 'car', name: 'first', carUs: step + 1, createdUs: NOW_US + step, value: 0 }),
  );
  client.subscribe([{ vehicle: 'car', patterns: ['*'] }]);
  streams[LIVE_STREAM].onData([firstEvent ?? [...generateSseBackfill([]), ...firstSignalEvents].join('')], 0);
  advanceTimers();

  const decoder = new TextDecoder();
  const start = process.cpuUsage();
  for (const bytes of reads) {
    for (let offset = 0; offset < bytes.length; offset += CHUNK_BYTES) {
      streams[streamIndex].onData(
        [decoder.decode(bytes.subarray(offset, offset + CHUNK_BYTES), { stream: true })],
        CHUNK_BYTES,
      );
    }
    if (streamIndex === LIVE_STREAM) advanceTimers();
    const heartbeat = { type: 'heartbeat', fromUs: NOW_US, toUs: NOW_US + monoUs, missing: [], nowUs: NOW_US + monoUs };
    if (streamIndex === LIVE_STREAM && firstEvent)
      streams[LIVE_STREAM].onData([formatEvent(encodeControlMessage({ ...heartbeat, brokerConnected: true }))], 0);
  }
  const { user, system } = process.cpuUsage(start);
  const { sampleCount } = client.getTotals();
  const rate = Math.round((sampleCount / (user + system)) * 1e3) * 1000;
  console.log(`| ${name} | ${sampleCount.toLocaleString('en')} | ${rate.toLocaleString('en')} |`);
  client.close();
}
