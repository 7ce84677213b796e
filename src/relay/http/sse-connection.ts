import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Writable } from 'node:stream';
import { constants, createGzip } from 'node:zlib';
import { encodeControlMessage } from '../../protocol/messages';
import type { IngestedSample } from '../history/sample';
import type { ClientConnection } from '../streaming/connection';
import { getRowJson } from '../streaming/row-json';
import { acceptsGzip, COMPRESSION_OPTIONS } from './compression';

/**
 * Streams with the same subscription receive the same array, so each batch is encoded once for all of them. The cache
 * lasts one event loop iteration, or a stalled stream's queue would keep the encoding of each batch in memory.
 */
const encodedEventsCache = new Map<readonly IngestedSample[], Buffer>();

function encodeSignalEvents(samples: readonly IngestedSample[]): Buffer {
  let events = encodedEventsCache.get(samples);
  if (!events) {
    events = Buffer.from(
      samples.map((sample) => `id: ${sample.createdUs}\nevent: signal\ndata: ${getRowJson(sample)}\n\n`).join(''),
    );
    if (encodedEventsCache.size === 0) setImmediate(() => encodedEventsCache.clear());
    encodedEventsCache.set(samples, events);
  }
  return events;
}

/** Starts an SSE response. `isExtended` is whether the client uses the protocol extension, which allows compression. */
export function openSseConnection(
  request: IncomingMessage,
  response: ServerResponse,
  isExtended: boolean,
): ClientConnection {
  const isCompressed = isExtended && acceptsGzip(request);
  response.writeHead(200, {
    'Content-Type': 'text/event-stream',
    'Cache-Control': 'no-cache',
    'X-Accel-Buffering': 'no',
    ...(isCompressed && { 'Content-Encoding': 'gzip' }),
  });
  const body: Writable = isCompressed
    ? createGzip({ ...COMPRESSION_OPTIONS, flush: constants.Z_SYNC_FLUSH })
    : response;
  if (isCompressed) {
    body.on('error', () => response.destroy()).pipe(response);
    response.on('close', () => body.destroy());
  }
  // The stream may end between two related writes.
  const write = (data: string | Buffer) =>
    new Promise<void>((resolve) => (body.writableEnded ? resolve() : body.write(data, () => resolve())));
  const formatEvent = (type: string, text: string) => `event: ${type}\ndata: ${text}\n\n`;
  let isInArray = false;
  return {
    sendMessage: (type, text) => write(formatEvent(type, text)),
    sendArrayFragment(text, { isFirst, isLast, cursorUs }) {
      isInArray = !isLast;
      const terminator = cursorUs === undefined ? '\n\n' : `\nid: ${cursorUs}\n\n`;
      return write((isFirst ? 'event: backfill\ndata: ' : '') + text + (isLast ? terminator : ''));
    },
    sendRows: (samples) => write(encodeSignalEvents(samples)),
    sendKeepAlive: () => write(': keepalive\n\n'),
    end: (notice) => void body.end(notice && !isInArray ? formatEvent(notice.type, encodeControlMessage(notice)) : ''),
    destroy: () => void response.destroy(),
    onClose: (listener) => void response.on('close', listener),
  };
}
