import { once } from 'node:events';
import { connect, createServer } from 'node:net';

const TICK_INTERVAL_MS = 10;

/**
 * A loopback TCP proxy that injects network faults. `target` is a server URL or the result of `startMapache`. Each
 * fault lasts for `durationMs`, and its promise resolves when it ends. Without `durationMs`, it lasts until `heal()`.
 */
export async function startFaultProxy(target) {
  const address = new URL(target.url ?? target);
  const pairs = new Set();
  let fault: { kind: string; bytesPerSecond?: number; intervalMs?: number } | undefined;
  let lastFlushMs = 0;
  let lastTickMs = performance.now();

  const forwardAvailable = (pair) => {
    if (pair.isDead || fault) return;
    for (let chunk = pair.upstream.read(); chunk; chunk = pair.client.writableNeedDrain ? null : pair.upstream.read())
      forwardChunk(pair, chunk);
  };
  const forwardChunk = (pair, chunk) => {
    proxy.bytes += chunk.length;
    pair.client.write(chunk);
  };
  const handleTick = () => {
    const nowMs = performance.now();
    const writablePairs = [...pairs].filter((pair) => !pair.isDead && !pair.client.writableNeedDrain);
    if (fault?.kind === 'throttle') {
      let budgetBytes = (fault.bytesPerSecond * Math.min(nowMs - lastTickMs, 100)) / 1000;
      // The smallest backlogs go first, so that each connection gets an equal part of the remaining budget.
      writablePairs.sort((a, b) => a.upstream.readableLength - b.upstream.readableLength);
      for (const [index, pair] of writablePairs.entries()) {
        const chunk = pair.upstream.read(
          Math.min(pair.upstream.readableLength, Math.floor(budgetBytes / (writablePairs.length - index))),
        );
        if (chunk) forwardChunk(pair, chunk);
        budgetBytes -= chunk?.length ?? 0;
      }
    } else if (fault?.kind === 'buffer') {
      for (const pair of writablePairs)
        for (let chunk = pair.upstream.read(); chunk; chunk = pair.upstream.read()) pair.bufferedChunks.push(chunk);
      if (nowMs - lastFlushMs >= fault.intervalMs) flushBuffers(nowMs);
    } else for (const pair of writablePairs) forwardAvailable(pair);
    lastTickMs = nowMs;
  };
  const flushBuffers = (nowMs) => {
    lastFlushMs = nowMs;
    for (const pair of pairs)
      if (pair.bufferedChunks.length > 0) forwardChunk(pair, Buffer.concat(pair.bufferedChunks.splice(0)));
  };

  const server = createServer({ noDelay: true }, (client) => {
    client.on('error', () => {});
    if (fault?.kind === 'cut') return client.resetAndDestroy();
    const upstream = target.socketPath
      ? connect(target.socketPath)
      : connect({ port: Number(address.port), host: address.hostname, noDelay: true });
    const pair = { client, upstream, bufferedChunks: [], isDead: fault?.kind === 'silence' };
    pairs.add(pair);
    client.on('data', (chunk) => pair.isDead || upstream.write(chunk));
    client.on('drain', () => forwardAvailable(pair));
    client.on('close', () => pairs.delete(pair) && upstream.destroy());
    upstream.on('readable', () => client.writableNeedDrain || forwardAvailable(pair));
    upstream.on('error', () => {});
    upstream.on('close', () => pair.isDead || client.end(Buffer.concat(pair.bufferedChunks.splice(0))));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const timer = setInterval(handleTick, TICK_INTERVAL_MS);

  const disconnectAll = () => {
    for (const { client } of pairs) client.destroy();
  };
  const startFault = (nextFault, durationMs) => {
    fault = nextFault;
    if (durationMs === undefined) return Promise.resolve();
    return new Promise((resolve) => setTimeout(() => resolve(fault === nextFault && proxy.heal()), durationMs));
  };
  const proxy = {
    url: `http://127.0.0.1:${server.address().port}${address.pathname.replace(/\/$/, '')}`,
    /** Bytes sent to clients. */
    bytes: 0,
    /** Closes every connection, and resets new ones. */
    cut(durationMs?) {
      disconnectAll();
      return startFault({ kind: 'cut' }, durationMs);
    },
    /** Stops reading from the server until the fault ends. */
    stall: (durationMs?) => startFault({ kind: 'stall' }, durationMs),
    /** Every connection, including those opened during the fault, stays open and never transfers another byte. */
    silence(durationMs?) {
      for (const pair of pairs) pair.isDead = true;
      return startFault({ kind: 'silence' }, durationMs);
    },
    throttle: (bytesPerSecond, durationMs?) => startFault({ kind: 'throttle', bytesPerSecond }, durationMs),
    /** Buffers what the server sends, and flushes it every `intervalMs`. */
    buffer(intervalMs, durationMs?) {
      lastFlushMs = performance.now();
      return startFault({ kind: 'buffer', intervalMs }, durationMs);
    },
    heal() {
      fault = undefined;
      flushBuffers(0);
      for (const pair of pairs) if (!pair.client.writableNeedDrain) forwardAvailable(pair);
    },
    async close() {
      clearInterval(timer);
      const closed = once(server.close(), 'close');
      disconnectAll();
      await closed;
    },
  };
  return proxy;
}
