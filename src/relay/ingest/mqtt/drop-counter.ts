import type { MqttClient } from 'mqtt';
import { type DropCounter, ROUND_TRIP_TOPIC } from './broker';

/** Mosquitto publishes its uptime in every report, and then each counter that has changed. */
const UPTIME_TOPIC = '$SYS/broker/uptime';
const DROP_COUNT_TOPIC = '$SYS/broker/publish/messages/dropped';
/** By default, Mosquitto reports every 11 s. */
const REPORT_TIMEOUT_MS = 15_000;

/**
 * Reads Mosquitto's count of dropped messages. It has its own connection, because a full queue would drop the reports
 * too, and because some brokers disconnect a client that subscribes to `$SYS`.
 */
export class MosquittoDropCounter implements DropCounter {
  count: number | undefined;
  #client: MqttClient | undefined;
  /** The callbacks of the `readNextCount` calls for which the broker has not begun a report. */
  readonly #reportListeners = new Set<() => void>();

  /** `createClient` returns a client that does not reconnect. */
  constructor(private readonly createClient: () => MqttClient) {}

  connect(): void {
    if (this.#client) return;
    const client = this.createClient();
    this.#client = client;
    client
      // `count` stays undefined after any failure, including a refused subscription.
      .on('error', () => {})
      .on('connect', () => client.subscribe([UPTIME_TOPIC, DROP_COUNT_TOPIC], () => {}))
      .on('close', () => this.#client === client && this.disconnect())
      .on('message', (topic, payload, { retain }) => {
        if (this.#client !== client) return;
        if (topic === DROP_COUNT_TOPIC) this.count = Number(payload.toString());
        else if (!retain) for (const listener of this.#reportListeners) listener();
      });
  }

  disconnect(): void {
    this.#client?.end(true);
    this.#client = undefined;
    this.count = undefined;
  }

  readNextCount(): Promise<number | undefined> {
    const client = this.#client;
    const { promise, resolve } = Promise.withResolvers<number | undefined>();
    const timer = setTimeout(() => resolve(undefined), REPORT_TIMEOUT_MS).unref();
    const runAfterRoundTrip = (callback: () => void) =>
      client && client === this.#client
        ? client.unsubscribe(ROUND_TRIP_TOPIC, (error) => (error ? resolve(undefined) : callback()))
        : resolve(undefined);
    const handleReport = () => {
      this.#reportListeners.delete(handleReport);
      runAfterRoundTrip(() => resolve(this.count));
    };
    // A report that is already in flight may predate the drop.
    runAfterRoundTrip(() => this.#reportListeners.add(handleReport));
    return promise.finally(() => {
      clearTimeout(timer);
      this.#reportListeners.delete(handleReport);
    });
  }
}
