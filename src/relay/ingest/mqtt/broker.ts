import type { Logger } from '../../logger';

export interface MqttMessage {
  topic: string;
  payload: string;
  retain?: boolean;
}

interface BrokerListener {
  /** `isRetained` marks a message that the broker had stored, which may be of any age. */
  onMessage(topic: string, payload: Buffer, isRetained: boolean): void;
  onSubscribed(): void;
  onDisconnected(): void;
}

/** Receives the messages of the topics under `topicPrefix`, which are not telemetry. */
export interface TopicSubscription {
  readonly topicPrefix: string;
  handleMessage(topic: string, payload: Buffer): void;
}

/** A broker's count of the messages that it has dropped, for all of its clients. */
export interface DropCounter {
  /** The last count that was reported. Undefined if the broker reports none. */
  readonly count: number | undefined;
  /** Resolves to a count that includes every drop before the call, or to undefined if none is reported in time. */
  readNextCount(): Promise<number | undefined>;
}

/** Every broker acknowledges an unsubscribe from it, in order with its messages, regardless of its access rules. */
export const ROUND_TRIP_TOPIC = 'pitwall/round-trip';

/** An embedded or remote MQTT broker. */
export interface Broker {
  /** Set for the embedded broker, which can deliver every topic at no cost. */
  readonly port?: number;
  /** A user name that the embedded broker accepts. Set if it requires a password. */
  readonly user?: string | undefined;
  /** Whether another client has subscribed to anything. Unset if that is unknown. */
  hasOtherSubscribers?(): boolean;
  /** How many messages the broker queues for a subscriber before it silently drops them. Unset if it never does. */
  readonly queueSize?: number;
  readonly dropCounter?: DropCounter;
  /** Whether the connection has the large socket buffers of Linux's loopback interface. */
  hasLoopbackBuffers?(): boolean;
  /** Subscribes to `filters`, now and after each reconnect. Call it once. It resolves after the first attempt. */
  subscribe(filters: readonly string[], listener: BrokerListener): Promise<void>;
  /**
   * Resolves to true after every message that the broker had at the time of the call is delivered, or to false if the
   * connection fails.
   */
  awaitRoundTrip(): Promise<boolean>;
  /**
   * Resolves to true when the broker has accepted all `messages`, or to false if the connection failed and it may lack
   * some. Awaiting it provides backpressure.
   */
  publish(messages: readonly MqttMessage[]): Promise<boolean>;
  /**
   * Publishes `message` at most once, on a connection of its own. A broker that disconnects a client for publishing
   * without permission then leaves the subscription intact. Unset if `publish` has no such risk.
   */
  publishSeparately?(message: MqttMessage): void;
  /** Asks for messages to be delivered without batching for a while, because their arrival times matter. */
  enableQuickAck?(): void;
  close(): Promise<void>;
}

/** Publishes `message` at most once, without risking the subscription. */
export function publishOnce(broker: Broker, message: MqttMessage, logger: Logger): void {
  if (broker.publishSeparately) broker.publishSeparately(message);
  else broker.publish([message]).catch((err) => logger.error({ err, topic: message.topic }, 'could not publish'));
}

/** How many messages a publisher sends before it waits. Mosquitto queues 1,000 per subscriber, then drops messages. */
const PUBLISH_BATCH_SIZE = 500;

export function* splitIntoBatches(messages: readonly MqttMessage[]): Generator<readonly MqttMessage[]> {
  for (let start = 0; start < messages.length; start += PUBLISH_BATCH_SIZE)
    yield messages.slice(start, start + PUBLISH_BATCH_SIZE);
}
