import { createServer } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { Aedes, type Client } from 'aedes';
import { MAX_DESCRIPTION_BYTES } from '../../limits';
import { type ListenEndpoint, listen } from '../../listen';
import type { Logger } from '../../logger';
import { isSecretEqual } from '../../secret';
import { BoundedPersistence } from './bounded-persistence';
import { type Broker, splitIntoBatches } from './broker';
import { createYieldingSocket } from './yielding-socket';

/** Without a limit, aedes would buffer a packet of up to 256 MiB, even from an unauthenticated client. */
const MAX_PACKET_BYTES = 4 * MAX_DESCRIPTION_BYTES;
const MAX_CLIENTS = 1_000;
/** A subscriber that stops reading blocks the publishers until this timeout disconnects it. */
const DRAIN_TIMEOUT_MS = 2_000;

export interface EmbeddedBrokerOptions extends ListenEndpoint {
  /**
   * If `user` is unset, any user name is accepted with `password`. If `password` is unset, every client is accepted.
   */
  user?: string;
  password?: string;
  logger: Logger;
}

/**
 * Starts a broker in this process. The relay receives its messages by function call, and other clients connect over
 * TCP.
 */
export async function startEmbeddedBroker(options: EmbeddedBrokerOptions): Promise<Broker & { port: number }> {
  const { user, password, logger } = options;
  const aedes = await Aedes.createBroker({
    // With a concurrency limit, aedes queues messages and delivers them recursively, so a burst overflows the stack.
    concurrency: 0,
    persistence: new BoundedPersistence(logger),
    drainTimeout: DRAIN_TIMEOUT_MS,
    maximumPacketSize: MAX_PACKET_BYTES,
    authenticate(_client, clientUser, clientPassword, done) {
      const isAllowed =
        !password || (isSecretEqual(clientPassword?.toString() ?? '', password) && (!user || clientUser === user));
      if (!isAllowed) logger.warnThrottled('login', {}, 'an MQTT client gave a wrong user or password');
      done(null, isAllowed);
    },
  });

  const logOversizePacket = (_client: Client, error: Error) => {
    if (!('maximumPacketSize' in error)) return;
    logger.warnThrottled(
      'packet',
      { maxBytes: MAX_PACKET_BYTES },
      'disconnected an MQTT client for an oversized packet',
    );
  };
  aedes.on('clientError', logOversizePacket).on('connectionError', logOversizePacket);

  let hasOtherSubscribers = false;
  aedes.once('subscribe', () => {
    hasOtherSubscribers = true;
  });

  /** Tracked here because aedes closes only authenticated connections. */
  const connections = new Set<Client['conn']>();
  const server = createServer({ noDelay: true }, (socket) => {
    const connection = createYieldingSocket(socket);
    connections.add(connection);
    aedes.handle(connection);
    connection.on('close', () => connections.delete(connection));
  });
  server.maxConnections = MAX_CLIENTS;

  const close = async () => {
    server.close();
    await new Promise<void>((resolve) => aedes.close(resolve));
    for (const connection of connections) connection.destroy();
  };
  const port = await listen(server, options, '--mqtt-port').catch(async (error) => {
    await close();
    throw error;
  });

  return {
    port,
    user: password ? (user ?? 'pitwall') : undefined,
    close,
    hasOtherSubscribers: () => hasOtherSubscribers,
    async subscribe(filters, listener) {
      const deliverMessage: Parameters<Aedes['subscribe']>[1] = ({ topic, payload }, done) => {
        listener.onMessage(topic, payload as Buffer, false);
        done();
      };
      await Promise.all(
        filters.map((filter) => new Promise<void>((done) => aedes.subscribe(filter, deliverMessage, done))),
      );
      listener.onSubscribed();
    },
    awaitRoundTrip: () => setImmediate(true),
    async publish(messages) {
      for (const batch of splitIntoBatches(messages)) {
        await new Promise<void>((resolve) => {
          let remainingCount = batch.length;
          const handlePublished = () => --remainingCount === 0 && resolve();
          for (const { topic, payload, retain = false } of batch) {
            aedes.publish(
              { cmd: 'publish', topic, payload: Buffer.from(payload), qos: 0, dup: false, retain },
              handlePublished,
            );
          }
        });
        // Yield to the event loop, so that streams can send this batch.
        await setImmediate();
      }
      return true;
    },
  };
}
