import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';
import { formatSampleJson, formatSseSignal, generateSseBackfill, MapacheModel } from './mapache-model';
import { QueryModel } from './query-model';

export const getRealTimeUs = () => Math.round((performance.timeOrigin + performance.now()) * 1000);

const CORS_HEADERS = {
  'Access-Control-Allow-Origin': '*',
  'Access-Control-Allow-Headers': 'Origin,Content-Length,Content-Type,Authorization,Last-Event-Id',
  'Access-Control-Max-Age': '43200',
};

/** Drains a subscriber's queue no faster than `send` calls back, so a slow reader's queue overflows. */
function drainQueue(subscriber, send) {
  let isSending = false;
  const sendNext = () => {
    const samples = subscriber.take();
    isSending = samples.length > 0;
    if (isSending) send(samples, sendNext);
  };
  subscriber.onQueued = () => {
    if (!isSending) setImmediate(sendNext);
    isSending = true;
  };
  sendNext();
}

/**
 * Starts a mock of Mapache's live service on loopback, including its data loss. Supply samples with `publish` or
 * `startCar`.
 *
 * - `prefix` puts it behind a gateway, which also wraps JSON responses in an envelope.
 * - `hasQueryService` adds the query service and the session list, as `queryModel`. It stores what `publish` is given.
 * - `isBrokerDown` may be set at any time. Samples then reach only the query service.
 * - `clockOffsetUs` offsets its clock from this machine's.
 * - `firstByteDelayMs` is how long it takes to build a non-empty SSE backfill, during which it sends nothing. It may be
 *   set at any time.
 * - `intercept(request, response)` may be set at any time, and returns true if it has responded.
 * - `requests` lists the requests received, as `{ url, headers }`.
 */
export async function startMapache({
  windowSec = 60,
  writeTimeoutMs = 10_000,
  firstByteDelayMs = 0,
  prefix = '',
  clockOffsetUs = 0,
  port = 0,
  hasQueryService = false,
} = {}) {
  const model = new MapacheModel(() => getRealTimeUs() + clockOffsetUs, windowSec);
  const queryModel = hasQueryService ? new QueryModel(model.nowUs) : undefined;
  const sockets = new Set();
  const webSockets = new WebSocketServer({ noServer: true });
  const recordRequest = (request) => {
    const url = new URL(request.url, 'http://localhost');
    mapache.requests.push({ url, headers: request.headers });
    return { path: url.pathname.startsWith(prefix) ? url.pathname.slice(prefix.length) : '', query: url.searchParams };
  };

  async function serveStream(request, response, subscriber) {
    response.on('close', subscriber.close);
    if (mapache.firstByteDelayMs > 0 && subscriber.backfill.length > 0) {
      await sleep(mapache.firstByteDelayMs, undefined, { ref: false });
      if (request.socket.destroyed) return;
    }
    const keepaliveTimer = setInterval(() => subscriber.onQueued && response.write(': keepalive\n\n'), 25_000);
    const writeTimer = setTimeout(() => response.destroy(), writeTimeoutMs);
    response.on('close', () => {
      clearInterval(keepaliveTimer);
      clearTimeout(writeTimer);
    });
    response.writeHead(200, { ...CORS_HEADERS, 'Content-Type': 'text/event-stream', 'Cache-Control': 'no-cache' });
    for (const chunk of generateSseBackfill(subscriber.backfill)) {
      await new Promise((resolve) => response.write(chunk, () => setImmediate(resolve)));
      if (request.socket.destroyed) return;
    }
    clearTimeout(writeTimer);
    drainQueue(subscriber, (samples, done) => response.write(samples.map(formatSseSignal).join(''), done));
  }

  async function handleRequest(request, response) {
    const { path, query } = recordRequest(request);
    const sendJson = (status, body) =>
      response
        .writeHead(status, { ...CORS_HEADERS, 'Content-Type': 'application/json' })
        .end(
          JSON.stringify(
            prefix && path !== '/live/sse' ? { status: status < 400 ? 'SUCCESS' : 'ERROR', data: body } : body,
          ),
        );
    if (request.method === 'OPTIONS') return response.writeHead(204, CORS_HEADERS).end();
    if (mapache.intercept?.(request, response)) return;
    if (path === '/live/ping') return sendJson(200, { message: 'The mock server is online' });
    if (path === '/live/stats') return sendJson(200, model.getStats());
    if (queryModel && !path.startsWith('/live/')) {
      const body = await text(request).catch((_error) => undefined);
      const { authorization } = request.headers;
      const reply = body === undefined ? undefined : queryModel.handleRequest({ path, query, authorization, body });
      if (reply) return sendJson(reply.status, reply.body);
    }
    if (path !== '/live/sse')
      return response.writeHead(404, { ...CORS_HEADERS, 'Content-Type': 'text/plain' }).end('404 page not found');
    const subscriber = model.subscribe(query, request.headers['last-event-id']);
    return subscriber.error
      ? sendJson(subscriber.status, { error: subscriber.error })
      : serveStream(request, response, subscriber);
  }

  function handleUpgrade(request, socket, head) {
    const { path, query } = recordRequest(request);
    const subscriber =
      path === '/live/ws' && mapache.acceptsSockets ? model.subscribe(query) : { status: 404, error: 'not found' };
    socket.on('error', () => {});
    if (subscriber.error)
      return socket.end(`HTTP/1.1 ${subscriber.status} No\r\n\r\n${JSON.stringify({ error: subscriber.error })}`);
    socket.on('close', subscriber.close);
    webSockets.handleUpgrade(request, socket, head, (webSocket) => {
      webSocket.on('error', () => {});
      webSocket.send(`[${subscriber.backfill.map(formatSampleJson).join(',')}]\n`);
      drainQueue(subscriber, (samples, done) => {
        for (const sample of samples)
          webSocket.send(`${formatSampleJson(sample)}\n`, sample === samples.at(-1) ? done : undefined);
      });
    });
  }

  const listen = async (...address) => {
    const server = createServer(handleRequest).on('upgrade', handleUpgrade);
    server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
    await once(server.listen(...address), 'listening');
    return server;
  };
  // Loopback TCP buffers store many seconds of a stream. A Unix socket's buffers are small, like those of a real
  // network.
  const socketPath = join(
    process.platform === 'win32' ? '\\\\?\\sendBuffer' : tmpdir(),
    `mapache-${randomUUID().slice(0, 8)}`,
  );
  const servers = [await listen(port, '127.0.0.1'), await listen(socketPath)];
  const disconnect = () => {
    for (const socket of sockets) socket.destroy();
  };

  const mapache = {
    url: `http://127.0.0.1:${servers[0].address().port}${prefix}`,
    socketPath,
    model,
    queryModel,
    isBrokerDown: false,
    requests: [],
    firstByteDelayMs,
    intercept: undefined,
    acceptsSockets: true,
    nowUs: model.nowUs,
    publish(sample) {
      queryModel?.insert(sample);
      if (!mapache.isBrokerDown) model.publish(sample);
    },
    disconnect,
    restart() {
      disconnect();
      model.clearCache();
    },
    async close() {
      const closed = servers.map((server) => once(server.close(), 'close'));
      disconnect();
      await Promise.all(closed);
    },
  };
  return mapache;
}
