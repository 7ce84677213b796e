/** Starts the broker and the relay for `serve`, `demo` and `play`. It is slow to load, so commands use `import()`. */
import { resolve } from 'node:path';
import { renderUnicodeCompact } from 'uqr';
import { version } from '../../package.json' with { type: 'json' };
import { findTokenError } from '../client/token';
import type { WebhookOptions } from '../relay/alarms/webhook/webhook-request';
import type { DiskOptions } from '../relay/history/disk/messages';
import type { Broker } from '../relay/ingest/mqtt/broker';
import type { PastSample } from '../relay/ingest/pipeline';
import type { SourceOptions } from '../relay/ingest/sources/source-options';
import { DEFAULT_LIMITS, GIB, type RelayLimits } from '../relay/limits';
import { StartupError } from '../relay/listen';
import { createLogger, type Logger } from '../relay/logger';
import { startRelay } from '../relay/relay';
import { getErrorMessage } from '../util/errors';
import { generateSecret, loadOrCreateCredentials } from './credentials';
import { resolveListenAddress } from './listen-address';
import { DEFAULT_MQTT_PORT, DEFAULT_PORT, type ServerCommandOptions } from './options';
import { createPublisher, type Publisher } from './publisher';
import { createResendingBroker } from './resending-broker';
import { UserError } from './user-error';

/** This relative path is correct from both src/cli/ and dist/cli/. */
const SITE_DIRECTORY = resolve(import.meta.dirname, '../../dist/site');
const TEMPORARY_DISK: DiskOptions = { directory: undefined, maxBytes: GIB };

export interface ServerOptions {
  /** The query string of the printed URL, such as `vehicle=kart`. */
  query?: string;
  /**
   * Samples to ingest before any request is served. The relay treats the range from `fromUs` as complete, and uses each
   * `created_at` as the ingest time. `load` should resolve only when it has reached the present. `preload` adds a
   * sample directly to this relay's history, which is faster and bypasses the broker.
   */
  history?: { fromUs: number; load(publisher: Publisher, preload: (sample: PastSample) => void): Promise<void> };
  /** The set-up notes of a run that has not been edited. Default: none. */
  defaultSetupNotes?: string | undefined;
  /** Set by `serve`: fail if a default port is in use, retry an unreachable broker, and log at the `info` level. */
  isService?: boolean;
  limits?: Partial<RelayLimits>;
  /** Where a service keeps its history, if on disk. The history of any other command is temporary. */
  disk?: DiskOptions | undefined;
  /** Where a service keeps team state. That of any other command is temporary. */
  dataDirectory?: string;
  sources?: SourceOptions;
  webhook?: WebhookOptions | undefined;
}

export interface Server extends Publisher {
  /** The dashboard URL that was printed. */
  address: string;
  close(): Promise<void>;
}

function rethrowAsUserError(error: unknown): never {
  throw error instanceof StartupError ? new UserError(error.message) : error;
}

/** Returns the token that changes need with `--public`. Only a service's history outlives it, so only its token is stored. */
function loadWriteToken(stateDir: string | undefined, isService: boolean, logger: Logger): string {
  try {
    if (isService) return loadOrCreateCredentials(stateDir).token;
  } catch (error) {
    // Reading needs no token, so the relay is still useful.
    logger.warn({ cause: getErrorMessage(error) }, 'the token for changes is valid only until the relay stops');
  }
  return generateSecret();
}

async function connectRemoteBroker(
  url: URL,
  options: ServerCommandOptions,
  retryOnStartup: boolean,
  logger: Logger,
): Promise<Broker> {
  const { connectBroker } = await import('../relay/ingest/mqtt/remote-broker');
  const { mqttUser: user, mqttPassword: password, mqttQueueSize: queueSize } = options;
  return connectBroker({ url, user, password, queueSize, retryOnStartup, logger }).catch(rethrowAsUserError);
}

/** Connects a publisher to the broker at `url`, without starting a relay. */
export async function connectPublisher(url: URL, options: ServerCommandOptions): Promise<Omit<Server, 'address'>> {
  const broker = await connectRemoteBroker(url, options, false, createLogger('warn'));
  return { ...createPublisher(createResendingBroker(broker)), close: broker.close };
}

/**
 * Starts the relay and the dashboard, on the embedded broker or on `--mqtt`, and prints the URL. It resolves once the
 * relay is subscribed. Unless `isService` is set, a default port that is in use is replaced by a free one.
 */
export async function startServer(options: ServerCommandOptions, serverOptions: ServerOptions = {}): Promise<Server> {
  const { query, history, isService = false } = serverOptions;
  const logger = createLogger(isService ? 'info' : 'warn');
  const { ip, isLoopback, urlHosts } = await resolveListenAddress(options.host);
  const createEndpoint = (port: number | undefined, defaultPort: number) => ({
    host: ip,
    port: port ?? defaultPort,
    fallBackToAnyPort: port === undefined && !isService,
  });
  const requiresCredentials = !isLoopback && !options.public;
  const token = options.token ?? (requiresCredentials ? loadOrCreateCredentials(options.stateDir).token : undefined);
  const tokenError = findTokenError(token);
  if (tokenError) throw new UserError(tokenError);
  const writeToken = isLoopback || token ? undefined : loadWriteToken(options.stateDir, isService, logger);
  const bannerLines: string[] = [];

  let broker: Broker;
  if (options.mqtt) {
    broker = await connectRemoteBroker(options.mqtt, options, isService, logger);
  } else {
    const storedCredentials =
      requiresCredentials && !options.mqttPassword ? loadOrCreateCredentials(options.stateDir) : undefined;
    const { startEmbeddedBroker } = await import('../relay/ingest/mqtt/embedded-broker');
    const embedded = await startEmbeddedBroker({
      ...createEndpoint(options.mqttPort, DEFAULT_MQTT_PORT),
      user: options.mqttUser,
      password: options.mqttPassword || storedCredentials?.mqttPassword,
      logger,
    }).catch(rethrowAsUserError);
    broker = embedded;
    bannerLines.push(`Publish to mqtt://${urlHosts[0]}:${embedded.port}`);
    if (storedCredentials)
      bannerLines.push(
        `  as the user ${options.mqttUser ?? 'pitwall'}, with the mqttPassword in ${storedCredentials.path}`,
      );
  }

  const publisher = createPublisher(broker);
  const relay = await startRelay({
    ...createEndpoint(options.port, DEFAULT_PORT),
    hostName: options.host,
    token,
    writeToken,
    allowedOrigins: options.allowOrigin,
    broker,
    limits: { ...DEFAULT_LIMITS, windowUs: options.window, ...serverOptions.limits },
    initialHistory: history && { fromUs: history.fromUs, load: (preload) => history.load(publisher, preload) },
    defaultSetupNotes: serverOptions.defaultSetupNotes,
    sources: serverOptions.sources,
    webhook: serverOptions.webhook,
    disk: isService ? serverOptions.disk : TEMPORARY_DISK,
    team: {
      name: isService ? 'team' : `temporary ${query ?? 'demo'}`,
      dataDirectory: serverOptions.dataDirectory,
      // Anyone may publish to an embedded broker that has no password, which would bypass the token.
      isReplicated: isService && (isLoopback || requiresCredentials || Boolean(options.mqtt || options.mqttPassword)),
    },
    siteDirectory: SITE_DIRECTORY,
    version,
    logger,
  }).catch(async (error) => {
    await broker.close();
    return rethrowAsUserError(error);
  });

  // Redirected stderr is usually a log. A generated token is printed regardless, because the operator does not know it.
  const isTokenHidden = options.token !== undefined && !process.stderr.isTTY;
  const urlFragment = token && !isTokenHidden ? `#token=${encodeURIComponent(token)}` : '';
  const [primaryUrl, ...otherUrls] = urlHosts.map((host) => `http://${host}:${relay.port}/`);
  const pageUrl = primaryUrl + (query ? `?${query}` : '');
  const address = pageUrl + urlFragment;
  if (isTokenHidden) bannerLines.unshift('  Add #token= and your token to the address.');
  if (otherUrls.length > 0) bannerLines.unshift(`  and on ${otherUrls.join(' and ')}`);
  if (relay.historyDirectory) bannerLines.push(`History is kept in ${relay.historyDirectory}`);
  if (!isLoopback && !token) bannerLines.push('Anyone who can reach this machine can read its telemetry (--public).');
  if (relay.readToken && !isTokenHidden)
    bannerLines.push(`Walls and guests can read, and change nothing, at ${pageUrl}#token=${relay.readToken}`);
  if (writeToken) bannerLines.push(`To make changes for the team or delete runs, open ${address}#token=${writeToken}`);
  if (!isLoopback) bannerLines.push(renderUnicodeCompact(address));
  // Use one write, so that a process that waits for the URL also receives the other lines.
  process.stderr.write(`${[`Pitwall is at ${address}`, ...bannerLines].join('\n')}\n`);
  logger.info({ host: ip, port: relay.port, version }, 'listening');

  return {
    ...publisher,
    address,
    async close() {
      logger.info({}, 'shutting down');
      await relay.close();
      await broker.close();
    },
  };
}

/**
 * Resolves at the first SIGINT or SIGTERM, so that the caller can shut down cleanly. A second signal terminates the
 * process.
 */
export function waitForShutdownSignal(): Promise<void> {
  return new Promise((resolve) => {
    const handleSignal = () => {
      process.off('SIGINT', handleSignal).off('SIGTERM', handleSignal);
      resolve();
    };
    process.on('SIGINT', handleSignal).on('SIGTERM', handleSignal);
  });
}
