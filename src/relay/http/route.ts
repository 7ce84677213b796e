import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { ServerNotice } from '../../protocol/messages';

export interface RequestContext {
  request: IncomingMessage;
  response: ServerResponse;
  query: URLSearchParams;
}

export interface UpgradeContext {
  request: IncomingMessage;
  socket: Socket;
  /** The bytes that were read after the request's headers. */
  head: Buffer;
  query: URLSearchParams;
}

export interface UpgradeHandler {
  handleUpgrade(context: UpgradeContext): void;
  /** Called instead of `handleUpgrade` if the token is missing or wrong. */
  rejectUpgrade(context: UpgradeContext, notice: ServerNotice): void;
}

/** One entry of the route table. The router checks `access` before it calls a handler. */
export interface Route {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE' | 'ANY';
  path: string;
  /**
   * - `unrestricted`: no checks, and no CORS headers.
   * - `origin`: the request's host name and origin must be allowed.
   * - `token`: as `origin`, and the request must have the token or the read-only token, if the relay has them.
   * - `write`: the request must not come from another origin, and must have the token or the write token.
   */
  access: 'unrestricted' | 'origin' | 'token' | 'write';
  handleRequest(context: RequestContext): void | Promise<void>;
  /** Without this, an upgrade request goes to `handleRequest` as a plain request. */
  upgradeHandler?: UpgradeHandler;
}
