import { randomBytes } from 'node:crypto';
import { Socket } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { connect, type IClientOptions, type MqttClient } from 'mqtt';
import { DEFAULT_BROKER_QUEUE_SIZE } from '../../limits';
import { StartupError } from '../../listen';
import type { Logger } from '../../logger';
import { type Broker, type MqttMessage, ROUND_TRIP_TOPIC, splitIntoBatches } from './broker';
import { MosquittoDropCounter } from './drop-counter';
import { createQuickAckTrigger } from './quick-ack';

const RECONNECT_INTERVAL_MS = 500;
const MESSAGES_PER_YIELD = 1024;
const TIMEOUT_SECONDS = 5;
/** The CONNACK codes for which a retry cannot succeed: bad user name or password, and not authorized. */
const AUTH_ERROR_CODES = new Set<unknown>([4, 5]);

export interface RemoteBrokerOptions {
  url: URL;
  user?: string;
  password?: string;
  queueSize?: number;
  /** Whether to keep retrying, instead of failing, if the broker is unreachable at startup. */
  retryOnStartup: boolean;
  logger: Logger;
}

function createMqttClient({ url, user, password }: RemoteBrokerOptions, overrides?: IClientOptions): MqttClient {
  const login = { username: percentDecode(url.username) || user, password: percentDecode(url.password) || password };
  if (login.password && !login.username)
    throw new StartupError('an MQTT password needs a user name: set --mqtt-user or MQTT_USER');
  const address = `${url.protocol}//${url.host}${url.pathname}${url.search}`;
  const client = connect(address, {
    ...login,
    // The library's own WebSocket URL lacks the brackets around an IPv6 address.
    transformWsUrl: () => address,
    // A broker disconnects the older of two clients with the same id, so each connection needs a unique one.
    clientId: `pitwall-${randomBytes(6).toString('hex')}`,
    reconnectPeriod: RECONNECT_INTERVAL_MS,
    reconnectOnConnackError: true,
    connectTimeout: TIMEOUT_SECONDS * 1000,
    resubscribe: false,
    queueQoSZero: false,
    // The default logger formats debug text for every packet.
    log: () => {},
    ...overrides,
  });
  return client.on('connect', () => {
    if (client.stream instanceof Socket) client.stream.setNoDelay();
  });
}

/** Creates a publisher that connects when it has a message. It ignores failures, and loses the messages that they affect. */
function createOnDemandPublisher(options: RemoteBrokerOptions) {
  let client: MqttClient | undefined;
  const disconnect = (): void => {
    client?.end(true);
    client = undefined;
  };
  const publish = ({ topic, payload, retain }: MqttMessage): void => {
    if (!client) {
      const newClient = createMqttClient(options, { reconnectPeriod: 0, queueQoSZero: true });
      client = newClient.on('error', () => {}).on('close', () => client === newClient && disconnect());
    }
    client.publish(topic, payload, { retain });
  };
  return { publish, disconnect };
}

/**
 * Connects to the broker at `url`, and reconnects indefinitely. With `retryOnStartup`, it resolves after the first
 * attempt even if the broker is unreachable.
 */
export async function connectBroker(options: RemoteBrokerOptions): Promise<Broker> {
  const { url, queueSize = DEFAULT_BROKER_QUEUE_SIZE, retryOnStartup, logger } = options;
  const brokerAddress = `${url.protocol}//${url.host}`;
  const client = createMqttClient(options);
  const separatePublisher = createOnDemandPublisher(options);
  const dropCounter = new MosquittoDropCounter(() => createMqttClient(options, { reconnectPeriod: 0 }));
  const closeOtherConnections = () => {
    separatePublisher.disconnect();
    dropCounter.disconnect();
  };
  // The fault that closes one connection may leave the others half-open.
  client.on('close', closeOtherConnections);

  // Yield to the event loop during a burst. Otherwise streams cannot write, and their clients are disconnected as too
  // slow.
  let receivedCount = 0;
  client.handleMessage = (_packet, done) => (++receivedCount % MESSAGES_PER_YIELD === 0 ? setImmediate(done) : done());

  let disconnectReason = 'it closed the connection';
  let isAuthRejected = false;
  const pendingRoundTrips = new Set<(isAcknowledged: boolean) => void>();
  client.on('error', (error: Error & { code?: unknown }) => {
    isAuthRejected = AUTH_ERROR_CODES.has(error.code);
    disconnectReason = error.message || String(error.code);
  });
  client.on('connect', () => {
    disconnectReason = 'it closed the connection';
    logger.info({ broker: brokerAddress }, 'connected to the MQTT broker');
  });
  client.on('close', () => {
    for (const finishRoundTrip of pendingRoundTrips) finishRoundTrip(false);
  });

  await new Promise<void>((resolve) => client.once('connect', () => resolve()).once('close', resolve));
  if (!client.connected && (isAuthRejected || !retryOnStartup)) {
    client.end(true);
    throw new StartupError(
      isAuthRejected
        ? `the MQTT broker at ${brokerAddress} refused the user or password`
        : `cannot reach the MQTT broker at ${brokerAddress}: ${disconnectReason}`,
    );
  }
  const logUnreachable = () => {
    if (client.disconnecting) return;
    logger.warnThrottled(
      'broker',
      { broker: brokerAddress },
      `cannot reach the MQTT broker at ${brokerAddress}: ${disconnectReason}. Trying again`,
    );
  };
  client.on('close', logUnreachable);
  if (!client.connected) logUnreachable();

  const awaitRoundTrip = () =>
    new Promise<boolean>((resolve) => {
      if (!client.connected || client.disconnecting) return resolve(false);
      // Count timer ticks instead of elapsed time, so that a stall of this process is not treated as a broker timeout.
      let elapsedSeconds = 0;
      const timeoutTimer = setInterval(() => {
        if (++elapsedSeconds < TIMEOUT_SECONDS) return;
        disconnectReason = `no response for ${TIMEOUT_SECONDS} s`;
        client.stream.destroy();
      }, 1000);
      const finishRoundTrip = (isAcknowledged: boolean) => {
        clearInterval(timeoutTimer);
        pendingRoundTrips.delete(finishRoundTrip);
        resolve(isAcknowledged);
      };
      pendingRoundTrips.add(finishRoundTrip);
      client.unsubscribe(ROUND_TRIP_TOPIC, (error) => {
        // Mosquitto also drops replies from a full queue, so a reply completes the earlier round trips too.
        for (const finish of error ? [finishRoundTrip] : pendingRoundTrips) {
          if (!pendingRoundTrips.has(finishRoundTrip)) break;
          finish(!error);
        }
      });
    });

  let reconnectPromise: Promise<void> | undefined;
  const waitForReconnect = () => {
    reconnectPromise ??= new Promise<void>((resolve) => {
      const handleConnectOrEnd = () => {
        client.off('connect', handleConnectOrEnd).off('end', handleConnectOrEnd);
        reconnectPromise = undefined;
        resolve();
      };
      client.on('connect', handleConnectOrEnd).on('end', handleConnectOrEnd);
    });
    return reconnectPromise;
  };

  return {
    queueSize,
    dropCounter,
    hasLoopbackBuffers: () =>
      process.platform === 'linux' &&
      client.stream instanceof Socket &&
      client.stream.remoteAddress === client.stream.localAddress,
    awaitRoundTrip,
    publishSeparately: (message) => client.connected && !client.disconnecting && separatePublisher.publish(message),
    enableQuickAck: createQuickAckTrigger(client),
    subscribe: (filters, listener) =>
      new Promise((resolve) => {
        const subscribeToTopics = () => {
          dropCounter.connect();
          client.subscribe([...filters], (error, _granted, reply) => {
            // The relay can operate if the broker grants the first filter, the samples, and denies the others.
            if (reply?.granted[0] === 0) listener.onSubscribed();
            if (error && reply)
              logger.warn({ broker: brokerAddress, filters, granted: reply.granted }, 'the broker refused a topic');
            resolve();
          });
        };
        client.on('message', (topic, payload, packet) => listener.onMessage(topic, payload, packet.retain));
        client.on('close', listener.onDisconnected).on('connect', subscribeToTopics);
        if (client.connected) subscribeToTopics();
        else resolve();
      }),
    async publish(messages) {
      let isAcknowledged = true;
      for (const batch of splitIntoBatches(messages)) {
        if (!client.connected && !client.disconnecting) await waitForReconnect();
        if (client.disconnecting) return false;
        for (const { topic, payload, retain } of batch) client.publish(topic, payload, { retain });
        if (!(await awaitRoundTrip())) isAcknowledged = false;
      }
      return isAcknowledged;
    },
    async close() {
      closeOtherConnections();
      await client.endAsync(true);
    },
  };
}
