import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { ServerNotice } from '../../protocol/messages';
import { createNotice } from '../streaming/stream-manager';
import type { AccessPolicy } from './access-policy';
import { toHttpError } from './http-error';
import type { RejectionHandler } from './rejection-handler';
import { createSocketResponse, sendJson, sendResponse } from './responses';
import type { Route } from './route';
import type { SiteHandler } from './static-site';

const PREFLIGHT_HEADERS = {
  'Access-Control-Allow-Headers': 'Origin,Content-Length,Content-Type,Authorization,Last-Event-Id',
  'Access-Control-Allow-Methods': 'GET,OPTIONS',
  'Access-Control-Max-Age': '43200',
};
/** Mapache redirects these paths to the same path without the trailing slash. */
const TRAILING_SLASH_PATTERN = /^\/live\/\w+\/$/;

function parseRequestTarget({ url = '' }: IncomingMessage): { path: string; search: string; query: URLSearchParams } {
  const [path = ''] = url.split('?', 1);
  const search = url.slice(path.length);
  return { path, search, query: new URLSearchParams(search) };
}

function setCorsHeaders({ headers: { origin } }: IncomingMessage, response: ServerResponse): void {
  response.setHeader('Vary', 'Origin');
  if (!origin) return;
  response.setHeader('Access-Control-Allow-Origin', origin);
  response.setHeader('Access-Control-Allow-Credentials', 'true');
}

/** Checks each request's access and passes it to its route, or to `serveSite` if it has none. */
export class Router {
  constructor(
    private readonly routes: readonly Route[],
    private readonly serveSite: SiteHandler,
    private readonly accessPolicy: AccessPolicy,
    private readonly rejections: RejectionHandler,
  ) {}

  async handleRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // A pipelined request has no socket until earlier responses finish, so it would not detect a disconnect.
    if (!response.socket) await once(response, 'socket');
    const { path, query } = parseRequestTarget(request);
    const route = this.routes.find(
      (candidate) => candidate.path === path && (candidate.method === 'ANY' || candidate.method === request.method),
    );
    if (route?.access === 'unrestricted') return route.handleRequest({ request, response, query });

    const originError = this.accessPolicy.findOriginError(request);
    if (originError) {
      return this.rejections.rejectRequest(request, response, { code: 'forbidden', status: 403, error: originError });
    }
    setCorsHeaders(request, response);
    if (request.method === 'OPTIONS') return void response.writeHead(204, PREFLIGHT_HEADERS).end();
    if (!route) return this.#handleUnroutedRequest(request, response);

    const rejection =
      route.access === 'write'
        ? this.accessPolicy.findWriteRejection(request, query)
        : this.#checkToken(route, request, query);
    if (rejection) return this.rejections.rejectRequest(request, response, rejection);
    try {
      await route.handleRequest({ request, response, query });
    } catch (error) {
      const httpError = toHttpError(error);
      if (response.headersSent || !httpError) throw error;
      // The unread part of a body would be parsed as the next request.
      if (!request.complete && request.method !== 'GET') response.shouldKeepAlive = false;
      sendJson(response, httpError.status, { error: httpError.message });
    }
  }

  async handleUpgrade(request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    const { path, query } = parseRequestTarget(request);
    const route = this.routes.find((candidate) => candidate.path === path && candidate.upgradeHandler);
    if (!route?.upgradeHandler || this.accessPolicy.findOriginError(request)) {
      return this.handleRequest(request, createSocketResponse(request, socket));
    }
    const context = { request, socket, head, query };
    const tokenNotice = this.#checkToken(route, request, query);
    if (tokenNotice) route.upgradeHandler.rejectUpgrade(context, tokenNotice);
    else route.upgradeHandler.handleUpgrade(context);
  }

  /** Returns a notice if `route` requires the token, and the request's is missing or wrong. */
  #checkToken(route: Route, request: IncomingMessage, query: URLSearchParams): ServerNotice | undefined {
    const error = route.access === 'token' ? this.accessPolicy.findTokenError(request, query) : undefined;
    return error ? createNotice('unauthorized', 401, error) : undefined;
  }

  #handleUnroutedRequest(request: IncomingMessage, response: ServerResponse): void {
    const { path, search } = parseRequestTarget(request);
    const sendNotFound = (): void => sendResponse(response, 404, 'text/plain', '404 page not found');
    if (request.method === 'GET' && TRAILING_SLASH_PATTERN.test(path)) {
      response.writeHead(301, { Location: path.slice(0, -1) + search }).end();
    } else if (request.method === 'GET' || request.method === 'HEAD') {
      this.serveSite(request, response, sendNotFound);
    } else {
      sendNotFound();
    }
  }
}
