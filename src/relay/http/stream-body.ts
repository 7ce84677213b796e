import type { OutgoingHttpHeaders } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { acceptsGzip, COMPRESSION_OPTIONS } from './compression';
import type { RequestContext } from './route';

/** A client that reads nothing for this long is disconnected, which frees its buffers. */
const IDLE_TIMEOUT_MS = 60_000;

/**
 * Sends `chunks` at the client's pace, and stops iterating if it disconnects. If `chunks` throws, the connection is
 * closed without the last HTTP chunk, so no client takes the body for complete.
 */
export async function sendStreamBody(
  { request, response }: RequestContext,
  headers: OutgoingHttpHeaders,
  chunks: AsyncIterable<Uint8Array>,
  isCompressible = true,
): Promise<void> {
  const { localAddress, remoteAddress } = request.socket;
  // Within one machine, compression takes longer than the transfer.
  const isLocal = localAddress === remoteAddress && request.headers['x-forwarded-for'] === undefined;
  const isCompressed = isCompressible && !isLocal && acceptsGzip(request);
  response.setTimeout(IDLE_TIMEOUT_MS).writeHead(200, {
    ...headers,
    'Cache-Control': 'no-store',
    'X-Content-Type-Options': 'nosniff',
    'X-Accel-Buffering': 'no',
    ...(isCompressed && { 'Content-Encoding': 'gzip' }),
  });
  try {
    await (isCompressed
      ? pipeline(chunks, createGzip({ ...COMPRESSION_OPTIONS, level: 1 }), response)
      : pipeline(chunks, response));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
  }
}
