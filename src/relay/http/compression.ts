import type { IncomingMessage } from 'node:http';

/** The zlib options of compressed SSE and WebSocket streams. */
export const COMPRESSION_OPTIONS = {
  // Higher levels save few bytes, and take most of the time of a large replay.
  level: 3,
  // zlib outputs one chunk per event loop iteration, and a busy iteration ingests thousands of samples.
  chunkSize: 256 * 1024,
};

/** Whether the request's `Accept-Encoding` header lists gzip, with a quality other than 0. */
export function acceptsGzip({ headers }: IncomingMessage): boolean {
  return /\bgzip\b(?!;\s*q=0(?:\.0*)?\s*(?:,|$))/.test(headers['accept-encoding'] ?? '');
}
