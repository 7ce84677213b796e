import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import { encodeControlMessage, type ServerNotice } from '../../protocol/messages';
import type { ClientConnection } from '../streaming/connection';
import { getRowJson } from '../streaming/row-json';

const CLOSE_CODES: Record<ServerNotice['code'], number> = {
  shutting_down: 1001,
  clock_step: 1012,
  bad_request: 1008,
  unauthorized: 1008,
  limit_exceeded: 1013,
  at_capacity: 1013,
  too_slow: 1013,
};

/** Wraps `webSocket`, whose TCP socket is `socket`. `isExtended` is whether the client understands a notice. */
export function openWebSocketConnection(webSocket: WebSocket, socket: Duplex, isExtended: boolean): ClientConnection {
  // `ws` closes the connection on a protocol error, and only the close event needs handling.
  webSocket.on('error', () => {});
  const write = (text: string, fin = true) => new Promise<void>((done) => webSocket.send(text, { fin }, () => done()));
  return {
    sendMessage: (_type, text) => write(text),
    sendArrayFragment: (text, { isLast }) => write(isLast ? `${text}\n` : text, isLast),
    sendRows(samples) {
      socket.cork();
      for (const sample of samples.slice(0, -1)) webSocket.send(`${getRowJson(sample)}\n`);
      const written = write(`${getRowJson(samples.at(-1)!)}\n`);
      socket.uncork();
      return written;
    },
    sendKeepAlive: async () => webSocket.ping(),
    end(notice) {
      if (notice && isExtended) webSocket.send(encodeControlMessage(notice));
      webSocket.close(notice ? CLOSE_CODES[notice.code] : 1000, notice?.code);
    },
    destroy: () => webSocket.terminate(),
    onClose: (listener) => void webSocket.on('close', listener),
  };
}
