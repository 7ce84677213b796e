/** Runs the production relay and client together on simulated time, through suspensions and steps of the relay's clock. */
import { afterEach, expect, test, vi } from 'vitest';
import { encodeControlMessage } from '../../../src/protocol/messages';
import { decodeRequest } from '../../../src/protocol/request';
import { createClock } from '../../../src/relay/clock';
import { MemoryHistoryStore } from '../../../src/relay/history/memory-history-store';
import { IngestPipeline } from '../../../src/relay/ingest/pipeline';
import { DEFAULT_LIMITS } from '../../../src/relay/limits';
import { StreamManager } from '../../../src/relay/streaming/stream-manager';
import { createSeededRandom } from '../../../src/sim/random';
import { SimulatedNetwork } from '../../support/simulated-network';

vi.mock('node:timers/promises', () => ({
  setTimeout: (delayMs) => new Promise((resolve) => setTimeout(resolve, delayMs)),
  setImmediate: async () => {},
}));
afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

const STEP_MS = 50;
const QUEUE_SIZE = 500;
/** With `PADDING`, this many messages take 40 kB. */
const SOCKET_BUFFER_MESSAGES = 40;
const PADDING = ' '.repeat(1000);

/** A broker that drops messages when its queue is full, and answers a round trip in order with them. */
function createQueueingBroker() {
  const queue = [];
  const broker = {
    queueSize: QUEUE_SIZE,
    listener: undefined,
    async subscribe(_filters, listener) {
      broker.listener = listener;
      listener.onSubscribed();
    },
    awaitRoundTrip: () => new Promise((resolve) => queue.push(() => resolve(true))),
    publishSeparately({ topic, payload }) {
      if (queue.length < QUEUE_SIZE + SOCKET_BUFFER_MESSAGES)
        queue.push(() => broker.listener.onMessage(topic, Buffer.from(payload), false));
    },
    deliverQueue() {
      for (const deliver of queue.splice(0)) deliver();
    },
  };
  return broker;
}

function serveRequest(streams, { url }, listener) {
  const closeListeners = [];
  let isOpen = true;
  const close = () => {
    isOpen = false;
    for (const notify of closeListeners.splice(0)) notify();
  };
  const sendMessage = async (_type, text) => isOpen && listener.onData([`data: ${text}\n\n`], 1);
  const end = (notice) => {
    if (notice) sendMessage(notice.type, encodeControlMessage(notice));
    if (isOpen) listener.onEnd();
    close();
  };
  const accept = () => {
    if (!isOpen) return;
    listener.onHeaders(200, 'text/event-stream');
    const connection = { sendMessage, end, destroy: end, onClose: (notify) => closeListeners.push(notify) };
    streams.openStream(connection, decodeRequest(new URL(url).searchParams), undefined);
  };
  return { accept, close, setPaused() {} };
}

async function startSimulation(seed) {
  vi.useFakeTimers({
    toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'setImmediate', 'clearImmediate'],
  });
  const network = new SimulatedNetwork({ seed });
  const machine = { isSuspended: false, isLinkStalled: false, isClientOffline: false, stepMs: 0 };
  const getTrueMs = () => network.timeUs / 1000;
  vi.spyOn(performance, 'now').mockImplementation(getTrueMs);
  const clock = createClock(() => getTrueMs() + machine.stepMs, getTrueMs, getTrueMs);
  const logger = { info() {}, warn() {}, warnThrottled() {}, error: ({ err }) => expect.unreachable(err.stack) };
  const broker = createQueueingBroker();
  const pipeline = new IngestPipeline(broker, new MemoryHistoryStore(DEFAULT_LIMITS), DEFAULT_LIMITS, clock, logger);
  await Promise.all([pipeline.start(), vi.advanceTimersByTimeAsync(100)]);
  const streams = new StreamManager(pipeline, logger);
  const newRequests = [];
  const published = [];
  const received = [];
  const client = network.connect(undefined, {
    openRequest: (request, listener) => newRequests[newRequests.push(serveRequest(streams, request, listener)) - 1],
    onSamples: ({ values, ingestUs }) =>
      received.push(...values.map((value, index) => ({ value, ingestUs: ingestUs[index] }))),
  });
  const runFor = async (seconds, isPublishing = true) => {
    for (let step = 0; step < (seconds * 1000) / STEP_MS; step++) {
      network.runFor(STEP_MS / 1000);
      const payloads = isPublishing ? [{}, { timestamp: network.timeUs }] : [];
      for (const fields of payloads) {
        const payload = JSON.stringify({ value: published.length, ...fields }) + PADDING;
        published.push({ trueUs: network.timeUs, isBare: !fields.timestamp });
        broker.publishSeparately({ topic: `query/live/car/${fields.timestamp ? 'stamped' : 'bare'}`, payload });
      }
      if (machine.isSuspended) continue;
      vi.advanceTimersByTime(STEP_MS);
      if (!machine.isLinkStalled) broker.deliverQueue();
      if (!machine.isClientOffline) for (const { accept } of newRequests.splice(0)) accept();
      await new Promise((resolve) => process.nextTick(resolve));
    }
  };
  return { network, machine, client, published, received, runFor };
}

async function runSchedule(seed) {
  const random = createSeededRandom(seed, 1);
  const pickRandom = (list) => list[Math.floor(random() * list.length)];
  const { network, machine, client, published, received, runFor } = await startSimulation(seed);
  await runFor(2, false);
  for (let round = 0; round < 3; round++) {
    await runFor(0.5 + 2 * random());
    const fault = pickRandom(['isSuspended', 'isSuspended', 'isLinkStalled', 'isClientOffline']);
    const halfDurationSec = pickRandom([0.1, 1.5, 7.5]);
    machine[fault] = true;
    await runFor(halfDurationSec);
    machine.stepMs += pickRandom([0, 0, -3_600_000, 7_200_000, -3007, 403]);
    await runFor(halfDurationSec);
    machine[fault] = false;
  }
  await runFor(8);
  const { state } = client.getStatus();
  await runFor(2, false);

  const stepUs = machine.stepMs * 1000;
  const { spans } = client.getCoverage()[0];
  const getKindAt = (trueUs) =>
    spans.find(({ fromUs, toUs }) => fromUs <= trueUs + stepUs && trueUs + stepUs < toUs)?.kind;
  const receivedByValue = Map.groupBy(received, ({ value }) => value);
  const violations = new Set();
  for (const [value, { trueUs, isBare }] of published.entries()) {
    const deliveries = receivedByValue.get(value) ?? [];
    const kind = getKindAt(trueUs);
    if (deliveries.length > 1) violations.add('a sample was delivered twice');
    if (deliveries.length === 0 && kind !== 'lost') violations.add('a sample is neither delivered nor marked lost');
    const isDelayed = isBare && deliveries[0]?.ingestUs - trueUs > 1.5e6;
    if (isDelayed && kind !== 'uncertain' && kind !== 'lost') violations.add('a delayed bare number is not marked');
    if (kind === undefined || kind === 'pending') violations.add('a sample has no final coverage');
    if (kind === 'silent' && value < published.length - 2) violations.add('the car is reported as silent');
  }
  if (state !== 'live') violations.add(`it ends as ${state}`);
  if (client.getClockStepUs() !== stepUs) violations.add('the steps are not reported');
  if (Math.abs(client.getIngestNowUs() - network.timeUs - stepUs) > 200_000) violations.add('the clock is wrong');
  client.close();
  vi.clearAllTimers();
  return { seed, violations: [...violations], kinds: spans.map(({ kind }) => kind) };
}

test('each sample is delivered once with an honest time, or is marked, in 40 random schedules', async () => {
  const results = [];
  for (let seed = 0; seed < 40; seed++) results.push(await runSchedule(seed));
  expect(results.filter(({ violations }) => violations.length > 0)).toEqual([]);
  const countSchedulesWith = (kind) => results.filter(({ kinds }) => kinds.includes(kind)).length;
  expect(countSchedulesWith('uncertain')).toBeGreaterThan(10);
  expect(countSchedulesWith('lost')).toBeGreaterThan(10);
  expect(countSchedulesWith('lost')).toBeLessThan(30);
}, 120_000);
