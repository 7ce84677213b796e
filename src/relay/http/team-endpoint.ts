import * as v from 'valibot';
import { type WebSocket, WebSocketServer } from 'ws';
import type { ServerNotice } from '../../protocol/messages';
import { parseJson } from '../../protocol/record-buffer';
import {
  LAYOUT_VERSIONS_PATH,
  MAX_TEAM_MESSAGE_BYTES,
  TEAM_HEARTBEAT_INTERVAL_MS,
  TEAM_PATH,
  TEAM_PROTOCOL_VERSION,
  type TeamServerMessage,
  TeamWriteSchema,
} from '../../protocol/team';
import { isTeamDocumentName, TEAM_DOCUMENT_NAMES, TEAM_DOCUMENTS } from '../../team/documents';
import { MIB, type RelayLimits } from '../limits';
import type { Logger } from '../logger';
import { RateLimiter } from '../team/rate-limiter';
import type { Team } from '../team/team';
import type { AccessPolicy } from './access-policy';
import { HttpError } from './http-error';
import { sendJson, sendResponse } from './responses';
import type { RequestContext, Route, UpgradeContext, UpgradeHandler } from './route';

const MAX_BYTES_PER_SECOND = MIB;
/** A message counts as at least this much, which limits a connection to 32 messages a second after a burst of 256. */
const MIN_MESSAGE_COST_BYTES = 32 * 1024;
/** A client that ignores this many consecutive refusals for its rate is disconnected. */
const MAX_RATE_REFUSALS = 100;
const MAX_READER_MESSAGE_BYTES = 4096;
const MAX_BUFFERED_BYTES = 16 * MIB;

const PAGE_DOCUMENT_NAMES = TEAM_DOCUMENT_NAMES.filter((name) => !TEAM_DOCUMENTS[name].isRelayOnly);

const encodeMessage = (message: TeamServerMessage): string => JSON.stringify(message);

/** The WebSocket on which pages read and write team state, and the route of the layout's earlier versions. */
export class TeamEndpoint implements UpgradeHandler {
  readonly routes: Route[] = [
    {
      method: 'GET',
      path: TEAM_PATH,
      access: 'token',
      handleRequest: () => Promise.reject(new HttpError(426, `${TEAM_PATH} needs a WebSocket`)),
      upgradeHandler: this,
    },
    {
      method: 'GET',
      path: LAYOUT_VERSIONS_PATH,
      access: 'token',
      handleRequest: (context) => this.#handleVersionsRequest(context),
    },
  ];
  readonly #writerServer = new WebSocketServer({ noServer: true, maxPayload: MAX_TEAM_MESSAGE_BYTES });
  readonly #readerServer = new WebSocketServer({ noServer: true, maxPayload: MAX_READER_MESSAGE_BYTES });
  readonly #sockets = new Set<WebSocket>();
  readonly #heartbeatTimer: NodeJS.Timeout;

  constructor(
    private readonly team: Team,
    private readonly accessPolicy: AccessPolicy,
    private readonly limits: RelayLimits,
    private readonly logger: Logger,
  ) {
    team.store.subscribe(({ document, entries }) => {
      if (PAGE_DOCUMENT_NAMES.includes(document)) this.#broadcast({ type: 'entries', document, entries: [...entries] });
    });
    this.#heartbeatTimer = setInterval(
      () => this.#broadcast({ type: 'heartbeat', nowMs: team.store.getNowMs(), saveError: team.saveError }),
      TEAM_HEARTBEAT_INTERVAL_MS,
    );
  }

  handleUpgrade(context: UpgradeContext): void {
    const { request, socket, head, query } = context;
    if (query.get('protocol') !== String(TEAM_PROTOCOL_VERSION)) {
      this.rejectUpgrade(context, { error: `protocol must be ${TEAM_PROTOCOL_VERSION}. Reload the page` });
    } else if (this.#sockets.size >= this.limits.maxConnections) {
      this.rejectUpgrade(context, { error: `the relay has its limit of ${this.limits.maxConnections} screens` });
    } else {
      const writeError = this.accessPolicy.findWriteRejection(request, query)?.error;
      const server = writeError ? this.#readerServer : this.#writerServer;
      server.handleUpgrade(request, socket, head, (webSocket) => this.#openConnection(webSocket, writeError));
    }
  }

  /** Browsers hide the HTTP response to an upgrade, so the error is sent on the WebSocket. */
  rejectUpgrade({ request, socket, head }: UpgradeContext, { error }: Pick<ServerNotice, 'error'>): void {
    this.#readerServer.handleUpgrade(request, socket, head, (webSocket) => {
      webSocket.on('error', () => webSocket.terminate()).send(encodeMessage({ type: 'refusal', error }));
      webSocket.close();
    });
  }

  close(): void {
    clearInterval(this.#heartbeatTimer);
    for (const socket of this.#sockets) socket.terminate();
  }

  #openConnection(socket: WebSocket, writeError: string | undefined): void {
    const { store } = this.team;
    const rateLimiter = new RateLimiter(MAX_BYTES_PER_SECOND, MAX_TEAM_MESSAGE_BYTES);
    let rateRefusalCount = 0;
    this.#sockets.add(socket);
    socket.on('close', () => this.#sockets.delete(socket));
    socket.on('error', ({ message }) =>
      this.logger.warnThrottled('team socket', { cause: message }, 'closed a connection for team state'),
    );
    socket.on('message', (data: Buffer) => {
      const retryAfterMs = rateLimiter.take(Math.max(data.length, MIN_MESSAGE_COST_BYTES));
      rateRefusalCount = retryAfterMs > 0 ? rateRefusalCount + 1 : 0;
      if (rateRefusalCount > MAX_RATE_REFUSALS) return socket.terminate();
      const result =
        retryAfterMs > 0
          ? { error: 'changes are arriving too fast', retryAfterMs }
          : { error: writeError ?? this.#applyWrite(parseJson(data.toString())) };
      this.#send(socket, encodeMessage({ type: 'result', ...result }));
    });
    const documents = Object.fromEntries(PAGE_DOCUMENT_NAMES.map((name) => [name, [...store.read(name).values()]]));
    socket.send(encodeMessage({ type: 'welcome', nowMs: store.getNowMs(), writeError, documents }));
  }

  /** Returns why all or part of `message` was refused. */
  #applyWrite(message: unknown): string | undefined {
    if (!v.is(TeamWriteSchema, message)) return 'the message must be JSON with type "write", document and entries';
    const { document, entries } = message;
    if (!isTeamDocumentName(document) || !PAGE_DOCUMENT_NAMES.includes(document))
      return `this relay has no document "${document}"`;
    return this.team.store.merge(document, entries, 'page');
  }

  #broadcast(message: TeamServerMessage): void {
    const data = Buffer.from(encodeMessage(message));
    for (const socket of this.#sockets) this.#send(socket, data);
  }

  /** Disconnects a page that does not read. It receives the whole state when it reconnects. */
  #send(socket: WebSocket, data: Buffer | string): void {
    if (socket.bufferedAmount > MAX_BUFFERED_BYTES) socket.terminate();
    else socket.send(data, { binary: false });
  }

  #handleVersionsRequest({ response, query }: RequestContext): void {
    const { layoutVersions } = this.team;
    const id = query.get('id');
    const version = layoutVersions.versions.find((candidate) => candidate.id === id);
    if (id === null) sendJson(response, 200, layoutVersions.listSummaries());
    else if (version) sendResponse(response, 200, 'application/json; charset=utf-8', version.layoutJson);
    else throw new HttpError(404, 'the relay no longer has this version');
  }
}
