import { createServer } from 'node:http';
import type { Socket } from 'node:net';
import { AlarmService } from './alarms/alarm-service';
import type { WebhookOptions } from './alarms/webhook/webhook-request';
import { createClock, type RelayClock } from './clock';
import type { DiskOptions } from './history/disk/messages';
import { MemoryHistoryStore } from './history/memory-history-store';
import { openDiskHistory } from './history/open-history';
import { AccessPolicy, type AccessRules } from './http/access-policy';
import { createAccessRoute } from './http/access-route';
import { createAlarmRoute } from './http/alarm-route';
import { createHistoryApi } from './http/history-api';
import { RejectionHandler } from './http/rejection-handler';
import { Router } from './http/router';
import { createRoutes } from './http/routes';
import { createSiteHandler } from './http/static-site';
import { TeamEndpoint } from './http/team-endpoint';
import { WallEndpoint } from './http/wall-endpoint';
import type { Broker } from './ingest/mqtt/broker';
import { IngestPipeline, type InitialHistory } from './ingest/pipeline';
import type { SourceOptions } from './ingest/sources/source-options';
import type { RelayLimits } from './limits';
import { type ListenEndpoint, listen } from './listen';
import type { Logger } from './logger';
import { StreamManager } from './streaming/stream-manager';
import { Team, type TeamOptions } from './team/team';

/** Large enough for a subscription that lists thousands of names. */
const MAX_HEADER_BYTES = 256 * 1024;
/** Sockets allowed in addition to `maxConnections`, for static files, health checks and error responses. */
const EXTRA_SOCKET_COUNT = 1_000;

export interface RelayOptions extends ListenEndpoint, AccessRules {
  broker: Broker;
  limits: RelayLimits;
  siteDirectory: string;
  version: string;
  logger: Logger;
  clock?: RelayClock;
  /** Without it, or if `limits.windowUs` is 0, nothing is written to disk. */
  disk?: DiskOptions | undefined;
  sources?: SourceOptions;
  team: TeamOptions;
  /** Where alarms are posted. */
  webhook?: WebhookOptions | undefined;
  /** Samples to ingest at startup. Requests wait until they are loaded. */
  initialHistory?: InitialHistory;
  /** The set-up notes of a run that has not been edited. Default: none. */
  defaultSetupNotes?: string | undefined;
}

export interface Relay {
  port: number;
  /** Undefined if reading needs no token. */
  readToken: string | undefined;
  /** Undefined unless the history is kept after the relay stops. */
  historyDirectory: string | undefined;
  /** Notifies and disconnects the clients. The caller remains responsible for closing the broker. */
  close(): Promise<void>;
}

/** Resolves once the relay is listening and, if the broker is reachable, subscribed. */
export async function startRelay(options: RelayOptions): Promise<Relay> {
  const { broker, limits, version, logger, initialHistory, clock = createClock() } = options;
  const diskStore =
    options.disk && limits.windowUs > 0 ? openDiskHistory(options.disk, limits, clock, logger) : undefined;
  const history = diskStore ?? new MemoryHistoryStore(limits);
  const pipeline = new IngestPipeline(broker, history, limits, clock, logger, options.sources);
  diskStore?.setVehicleGapSource((span) => pipeline.inputGaps.takeGaps(span));
  diskStore?.setWatermarkSource(() => pipeline.getConfirmableUs());
  const streams = new StreamManager(pipeline, logger);
  const rejections = new RejectionHandler(logger);
  const accessPolicy = new AccessPolicy(options);
  const team = new Team(options.team, broker, clock, logger);
  const historyApi = createHistoryApi({
    archive: diskStore?.archive,
    accessPolicy,
    teamStore: team.store,
    defaultSetupNotes: options.defaultSetupNotes,
    clock,
    limits,
    logger,
  });
  const teamEndpoint = new TeamEndpoint(team, accessPolicy, limits, logger);
  const wallEndpoint = new WallEndpoint(team);
  const { webhook } = options;
  const archive = diskStore?.archive ?? team.records;
  const { listRuns } = historyApi;
  const alarms = new AlarmService({ pipeline, teamStore: team.store, archive, listRuns, webhook, logger });
  const routes = [
    ...createRoutes({ pipeline, streams, rejections, version }),
    createAccessRoute(accessPolicy),
    ...historyApi.routes,
    ...teamEndpoint.routes,
    ...wallEndpoint.routes,
    createAlarmRoute(alarms),
  ];
  const router = new Router(
    routes,
    createSiteHandler(options.siteDirectory, options.team.name),
    accessPolicy,
    rejections,
  );

  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES, keepAlive: true, keepAliveInitialDelay: 30_000 });
  server.maxConnections = limits.maxConnections + EXTRA_SOCKET_COUNT;
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  const close = async () => {
    server.close();
    historyApi.close();
    teamEndpoint.close();
    wallEndpoint.close();
    pipeline.close();
    await streams.close();
    for (const socket of sockets) socket.destroy();
    await alarms.close();
    await team.close();
    await diskStore?.close();
  };

  const startup = (async () => {
    const port = await listen(server, options, '--port');
    // State words keep their values only if the stored descriptions are restored before the first sample.
    await diskStore?.opened;
    await team.open(diskStore?.archive.getStatus().directory);
    await alarms.open();
    await pipeline.start(team.replicator);
    if (initialHistory) await pipeline.preload(initialHistory);
    await pipeline.syncWithBroker();
    return port;
  })();
  const serveAfterStartup = (socket: Socket, serve: () => Promise<void>) =>
    startup
      .then(() => (socket.destroyed ? undefined : serve()))
      .catch((err) => {
        logger.error({ err }, 'a request failed');
        socket.destroy();
      });
  server.on('request', (request, response) =>
    serveAfterStartup(request.socket, () => router.handleRequest(request, response)),
  );
  server.on('upgrade', (request, _socket, head) => {
    // The HTTP server does not handle errors on an upgraded socket, and a connection reset must not crash the process.
    const socket = request.socket.on('error', () => {});
    void serveAfterStartup(socket, () => router.handleUpgrade(request, socket, head));
  });

  try {
    const port = await startup;
    return {
      port,
      readToken: accessPolicy.readToken,
      historyDirectory: diskStore?.archive.getStatus().directory,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
