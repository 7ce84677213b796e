import * as v from 'valibot';
import { type WebSocket, WebSocketServer } from 'ws';
import type { ServerNotice } from '../../protocol/messages';
import { parseJson } from '../../protocol/record-buffer';
import { TEAM_HEARTBEAT_INTERVAL_MS } from '../../protocol/team';
import {
  WALL_SOCKET_PATH,
  WALLS_PATH,
  WallChangesSchema,
  type WallServerMessage,
  WallStatusSchema,
} from '../../protocol/walls';
import { RateLimiter } from '../team/rate-limiter';
import type { Team } from '../team/team';
import { MAX_WALL_COUNT, WallRegistry } from '../walls/wall-registry';
import { HttpError } from './http-error';
import { readJsonBody } from './json-body';
import { sendJson } from './responses';
import type { RequestContext, Route, UpgradeContext, UpgradeHandler } from './route';

const MAX_STATUS_BYTES = 16 * 1024;
const MAX_STATUSES_PER_SECOND = 2;
const MAX_STATUS_BURST = 30;
/** A wall that answers no ping, or sends no first status, for this many heartbeats is disconnected. */
const MAX_MISSED_HEARTBEATS = 4;

function sendMessage(socket: WebSocket, message: WallServerMessage): void {
  socket.send(JSON.stringify(message));
}

function refuseConnection(socket: WebSocket, error: string): void {
  sendMessage(socket, { type: 'refusal', error });
  socket.close();
}

/** The WebSocket of walls, which needs only read access, and the routes that list walls and assign them. */
export class WallEndpoint implements UpgradeHandler {
  readonly routes: Route[] = [
    {
      method: 'GET',
      path: WALL_SOCKET_PATH,
      access: 'token',
      handleRequest: () => Promise.reject(new HttpError(426, `${WALL_SOCKET_PATH} needs a WebSocket`)),
      upgradeHandler: this,
    },
    {
      method: 'GET',
      path: WALLS_PATH,
      access: 'token',
      handleRequest: ({ response }) => sendJson(response, 200, this.#registry.listWalls()),
    },
    { method: 'PATCH', path: WALLS_PATH, access: 'write', handleRequest: (context) => this.#assignWall(context) },
  ];
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: MAX_STATUS_BYTES });
  readonly #missedHeartbeatCounts = new Map<WebSocket, number>();
  readonly #registry: WallRegistry;
  readonly #publishReport: ((payload: string) => void) | undefined;
  readonly #heartbeatTimer = setInterval(() => this.#sendHeartbeats(), TEAM_HEARTBEAT_INTERVAL_MS);
  #hasReportedWalls = false;

  constructor({ store, replicator }: Team) {
    this.#registry = new WallRegistry(store);
    this.#publishReport = replicator?.openChannel('walls', (replicaId, payload) =>
      this.#registry.handleReport(replicaId, payload),
    );
    store.subscribe(({ document }) => {
      if (document === 'walls') for (const socket of this.#missedHeartbeatCounts.keys()) this.#sendAssignment(socket);
    });
  }

  handleUpgrade(context: UpgradeContext): void {
    const { request, socket, head } = context;
    if (this.#missedHeartbeatCounts.size >= MAX_WALL_COUNT)
      this.rejectUpgrade(context, { error: `the relay has its limit of ${MAX_WALL_COUNT} walls` });
    else this.#server.handleUpgrade(request, socket, head, (webSocket) => this.#openConnection(webSocket));
  }

  rejectUpgrade({ request, socket, head }: UpgradeContext, { error }: Pick<ServerNotice, 'error'>): void {
    this.#server.handleUpgrade(request, socket, head, (webSocket) => {
      webSocket.on('error', () => webSocket.terminate());
      refuseConnection(webSocket, error);
    });
  }

  close(): void {
    clearInterval(this.#heartbeatTimer);
    for (const socket of this.#server.clients) socket.terminate();
  }

  #openConnection(socket: WebSocket): void {
    const { localWalls } = this.#registry;
    const rateLimiter = new RateLimiter(MAX_STATUSES_PER_SECOND, MAX_STATUS_BURST);
    this.#missedHeartbeatCounts.set(socket, 0);
    socket.on('error', () => socket.terminate());
    socket.on('close', () => {
      this.#missedHeartbeatCounts.delete(socket);
      localWalls.delete(socket);
    });
    socket.on('pong', () => localWalls.has(socket) && this.#missedHeartbeatCounts.set(socket, 0));
    socket.on('message', (data: Buffer) => {
      if (rateLimiter.take(1) > 0) return socket.terminate();
      const result = v.safeParse(WallStatusSchema, parseJson(data.toString()), { abortEarly: true });
      if (!result.success)
        return refuseConnection(socket, `the ${v.getDotPath(result.issues[0]) ?? 'format'} of the status is invalid`);
      const isNewWall = localWalls.get(socket)?.id !== result.output.id;
      localWalls.set(socket, result.output);
      if (isNewWall) this.#sendAssignment(socket);
    });
    this.#sendAssignment(socket);
  }

  #sendAssignment(socket: WebSocket): void {
    const status = this.#registry.localWalls.get(socket);
    sendMessage(socket, { type: 'heartbeat', assignment: status && this.#registry.getAssignment(status.id) });
  }

  #sendHeartbeats(): void {
    for (const [socket, missedCount] of this.#missedHeartbeatCounts) {
      this.#missedHeartbeatCounts.set(socket, missedCount + 1);
      if (missedCount >= MAX_MISSED_HEARTBEATS) socket.terminate();
      else {
        socket.ping();
        this.#sendAssignment(socket);
      }
    }
    const hasWalls = this.#registry.localWalls.size > 0;
    if (hasWalls || this.#hasReportedWalls) this.#publishReport?.(this.#registry.serializeReport());
    this.#hasReportedWalls = hasWalls;
  }

  async #assignWall({ request, response, query }: RequestContext): Promise<void> {
    const changes = await readJsonBody(request, WallChangesSchema);
    const id = query.get('id');
    if (!this.#registry.listWalls().some((wall) => wall.id === id))
      throw new HttpError(404, 'no connected wall has this id');
    const error = this.#registry.assignWall(id!, changes);
    if (error) throw new HttpError(409, error);
    sendJson(response, 200, this.#registry.listWalls());
  }
}
