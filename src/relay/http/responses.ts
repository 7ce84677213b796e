import { type IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

export function sendResponse(response: ServerResponse, status: number, contentType: string, body: string): void {
  response.writeHead(status, {
    'Content-Type': contentType,
    'Content-Length': Buffer.byteLength(body),
    'Cache-Control': 'no-store',
    'X-Content-Type-Options': 'nosniff',
  });
  response.end(body);
}

export function sendJson(response: ServerResponse, status: number, body: object): void {
  sendResponse(response, status, 'application/json; charset=utf-8', JSON.stringify(body));
}

/** Creates a plain HTTP response for an upgrade request that will not be upgraded. */
export function createSocketResponse(request: IncomingMessage, socket: Socket): ServerResponse {
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  socket
    .on('end', () => socket.destroy())
    .on('drain', () => response.emit('drain'))
    .resume();
  return response.on('finish', () => socket.destroySoon());
}
