import type { IncomingMessage } from 'node:http';
import { WebSocketServer } from 'ws';
import type { ServerNotice } from '../../protocol/messages';
import { type DecodedStreamRequest, decodeRequest, RequestError } from '../../protocol/request';
import type { ClientConnection } from '../streaming/connection';
import { createNotice, type StreamManager } from '../streaming/stream-manager';
import { COMPRESSION_OPTIONS } from './compression';
import type { RejectionHandler } from './rejection-handler';
import { createSocketResponse, sendResponse } from './responses';
import type { RequestContext, UpgradeContext, UpgradeHandler } from './route';
import { openSseConnection } from './sse-connection';
import { openWebSocketConnection } from './web-socket-connection';

/** Clients send no data on a WebSocket, so the payload limit is small. */
const WEB_SOCKET_OPTIONS = { noServer: true, clientTracking: false, maxPayload: 4096 };

/** The handlers of `/live/sse` and `/live/ws`, which validate a request and open its stream. */
export class StreamEndpoints implements UpgradeHandler {
  readonly #plainServer = new WebSocketServer(WEB_SOCKET_OPTIONS);
  readonly #compressedServer = new WebSocketServer({
    ...WEB_SOCKET_OPTIONS,
    perMessageDeflate: { threshold: 0, zlibDeflateOptions: COMPRESSION_OPTIONS },
  });

  constructor(
    private readonly streams: StreamManager,
    private readonly rejections: RejectionHandler,
  ) {}

  handleSseRequest({ request, response, query }: RequestContext): void {
    const result = this.#validateRequest(request, query, 'sse');
    if ('code' in result) {
      this.rejections.rejectRequest(request, response, result);
      return;
    }
    const connection = openSseConnection(request, response, result.frames !== undefined);
    this.streams.openStream(connection, result, request.socket.remoteAddress);
  }

  /** Answers a plain HTTP request for `/live/ws` as Mapache does: any other error takes precedence over this one. */
  handleMissingUpgrade({ request, response, query }: RequestContext): void {
    const result = this.#validateRequest(request, query, 'ws');
    if ('code' in result) this.rejections.rejectRequest(request, response, result);
    else sendResponse(response, 400, 'text/plain; charset=utf-8', 'Bad Request\n');
  }

  handleUpgrade(context: UpgradeContext): void {
    const { request, socket, query } = context;
    const result = this.#validateRequest(request, query, 'ws');
    if ('code' in result) this.rejectUpgrade(context, result);
    else
      this.#acceptWebSocket(context, (connection) => this.streams.openStream(connection, result, socket.remoteAddress));
  }

  /** Browsers hide the HTTP response to an upgrade, so a client of the extension receives `notice` on the WebSocket. */
  rejectUpgrade(context: UpgradeContext, notice: ServerNotice): void {
    const { request, socket, query } = context;
    if (!query.has('frames')) {
      this.rejections.rejectRequest(request, createSocketResponse(request, socket), notice);
      return;
    }
    this.#acceptWebSocket(context, (connection) => {
      this.rejections.recordRejection(request, notice);
      connection.end(notice);
    });
  }

  #acceptWebSocket(
    { request, socket, head, query }: UpgradeContext,
    onOpen: (connection: ClientConnection) => void,
  ): void {
    const isExtended = query.has('frames');
    const server = isExtended ? this.#compressedServer : this.#plainServer;
    server.handleUpgrade(request, socket, head, (webSocket) =>
      onOpen(openWebSocketConnection(webSocket, socket, isExtended)),
    );
  }

  /** Returns the decoded request, or a notice if it is invalid or the relay has no capacity for it. */
  #validateRequest(
    request: IncomingMessage,
    query: URLSearchParams,
    transport: 'sse' | 'ws',
  ): DecodedStreamRequest | ServerNotice {
    try {
      const streamRequest = decodeRequest(query, request.headers['last-event-id']?.toString());
      // `rate` skips samples, so it is incompatible with confirmed ranges. Mapache ignores it on SSE.
      if (transport === 'sse' || streamRequest.frames) streamRequest.rateHz = undefined;
      return this.streams.checkCapacity(streamRequest) ?? streamRequest;
    } catch (error) {
      if (error instanceof RequestError) return createNotice('bad_request', 400, error.message);
      throw error;
    }
  }
}
