import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';

const BYTES_PER_YIELD = 256 * 1024;

/**
 * Wraps `socket` so that it yields to the event loop during a burst. aedes reads all available data, megabytes at a
 * time, so streams would otherwise fall behind and their clients would be disconnected as too slow.
 */
export function createYieldingSocket(socket: Socket): Duplex {
  let bytesSinceYield = 0;
  const wrapper = new Duplex({
    read() {
      if (socket.isPaused()) setImmediate(() => socket.resume());
    },
    writev: (parts, done) => void socket.write(Buffer.concat(parts.map(({ chunk }) => chunk)), done),
    final: (done) => void socket.end(() => done()),
    destroy(error, done) {
      socket.destroy();
      done(error);
    },
  });
  socket.on('data', (chunk) => {
    bytesSinceYield += chunk.length;
    if (bytesSinceYield >= BYTES_PER_YIELD || wrapper.readableLength >= BYTES_PER_YIELD) {
      bytesSinceYield = 0;
      socket.pause();
    }
    wrapper.push(chunk);
  });
  socket.on('end', () => wrapper.push(null)).on('error', (error) => wrapper.destroy(error));
  return wrapper;
}
