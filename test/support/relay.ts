import { once } from 'node:events';
import { connectAsync } from 'mqtt';
import { onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { createMessageDecoder } from '../../src/protocol/messages';
import { formatTimeUs } from '../../src/protocol/signal';
import { startPitwall } from './pitwall';

export const getNowUs = () => Date.now() * 1000;

/**
 * Retries `check` until it neither throws nor returns false, and returns its result. The timeout allows for a loaded
 * machine.
 */
export const waitUntil = (check) =>
  vi.waitFor(
    async () => {
      const result = await check();
      if (result === false) throw new Error(`condition is still false: ${check}`);
      return result;
    },
    { timeout: 45_000, interval: 15 },
  );

let rowSequence = 0;

/** Creates a row with all of Mapache's fields. Its times default to the present. */
export function createRow({ createdUs = getNowUs(), timestamp = getNowUs() + (++rowSequence % 1000), ...fields } = {}) {
  return {
    id: `sgnl_${++rowSequence}`,
    timestamp,
    vehicle_id: 'car',
    name: 'speed',
    value: rowSequence,
    raw_value: 7,
    produced_at: formatTimeUs(timestamp),
    created_at: formatTimeUs(createdUs),
    ...fields,
  };
}

/** Connects an MQTT client until the test ends. `send` resolves when the broker has processed the rows. */
export async function connectCar(url, options = {}) {
  const client = await connectAsync(url, { reconnectPeriod: 0, ...options }, false);
  client.on('error', () => {});
  client.stream.setMaxListeners(0);
  onTestFinished(() => client.endAsync(true));
  const sendRaw = async (messages) => {
    for (const [topic, payload, options] of messages) client.publish(topic, payload, options);
    await client.unsubscribeAsync('nothing');
  };
  const send = (...rows) =>
    sendRaw(rows.flat().map((row) => [`query/live/${row.vehicle_id}/${row.name}`, JSON.stringify(row)]));
  return { client, send, sendRaw };
}

/** Runs `pitwall serve` until the test ends. */
export async function startTestRelay(args = [], options = {}) {
  const relay = await startPitwall(['serve', ...args], options);
  onTestFinished(() => relay.stop('SIGKILL'));
  return Object.assign(relay, { fetchJson: async (path) => (await fetch(relay.url + path)).json() });
}

/** Runs `pitwall serve` with its embedded broker, and connects a publisher. */
export async function startRelayWithCar(args, options) {
  const relay = await startTestRelay(args, options);
  return { relay, car: await connectCar(relay.mqttUrl) };
}

/** Parses the complete events in the `text` of an SSE body. */
export function parseSseEvents(text) {
  const blocks = text.split('\n\n').slice(0, -1);
  return blocks.map((block) => Object.fromEntries(block.split('\n').map((line) => line.split(/: (.*)/s, 2))));
}

function createStreamCapture() {
  const decode = createMessageDecoder();
  const capture = {
    /** Each SSE event as `{ event, id, data }`, or each WebSocket frame as `{ data }`. */
    events: [],
    /** The decoded messages of the protocol extension. */
    messages: [],
    getMessages: (type) => capture.messages.filter((message) => message.type === type),
    /** Returns every sample of the protocol extension's frames. */
    getSamples: () =>
      capture.getMessages('samples').flatMap(({ vehicle, lane, names, carUs, ingestUs, values }) =>
        names.map((name, index) => ({
          vehicle,
          lane,
          name,
          carUs: carUs[index],
          ingestUs: ingestUs[index],
          value: values[index],
        })),
      ),
    /** Returns every row in Mapache's format, both backfilled and live. */
    getRows: () =>
      capture.events.filter(({ data }) => /^(\[|\{"(?!type))/.test(data)).flatMap(({ data }) => JSON.parse(data)),
    addEvent(event) {
      capture.events.push(event);
      if (event.data?.startsWith('{"type"')) capture.messages.push(decode(event.data));
    },
  };
  return capture;
}

/**
 * Captures a stream in the background until the test ends. Resolves after the first event; `ended` resolves when the
 * stream closes.
 */
export async function captureStream(url, query, { transport = 'sse', headers = {} } = {}) {
  const capture = createStreamCapture();
  if (transport === 'ws') {
    const socket = new WebSocket(`${url.replace('http', 'ws')}/live/ws?${query}`, { headers });
    onTestFinished(() => socket.terminate());
    socket.on('message', (data) => capture.addEvent({ data: data.toString() }));
    Object.assign(capture, { socket, ended: new Promise((resolve) => socket.on('close', resolve)) });
    await once(socket, 'message');
    return capture;
  }
  const abortController = new AbortController();
  onTestFinished(() => abortController.abort());
  const response = await fetch(`${url}/live/sse?${query}`, { headers, signal: abortController.signal });
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
  const readBody = async () => {
    let buffered = '';
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      buffered += text;
      if (!text.includes('\n')) continue;
      for (const event of parseSseEvents(buffered)) capture.addEvent(event);
      buffered = buffered.split('\n\n').at(-1);
    }
  };
  Object.assign(capture, { response, close: () => abortController.abort(), ended: readBody().catch((error) => error) });
  await waitUntil(() => capture.events.length > 0);
  return capture;
}

/** Captures a complete replay in `columns` frames, with its summary. */
export async function fetchReplay(url, query, options) {
  const capture = await captureStream(url, `frames=columns&${query}`, options);
  await capture.ended;
  return Object.assign(capture, { summary: capture.getMessages('account')[0] });
}
