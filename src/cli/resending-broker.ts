import { formatCount } from '../logs/diagnostics';
import { type Broker, type MqttMessage, splitIntoBatches } from '../relay/ingest/mqtt/broker';
import { UserError } from './user-error';

/** A broker that rejects a message by closing the connection would otherwise receive it forever. */
const MAX_ATTEMPTS = 5;

/**
 * Wraps `broker` for at-least-once delivery: a batch is published again until the broker acknowledges it. MQTT's QoS 2
 * would avoid duplicates, but Mosquitto allows only 20 such messages in flight.
 */
export function createResendingBroker(broker: Pick<Broker, 'publish'>): {
  publish(messages: readonly MqttMessage[]): Promise<void>;
} {
  return {
    async publish(messages) {
      for (const batch of splitIntoBatches(messages)) {
        let attemptCount = 1;
        for (; !(await broker.publish(batch)); attemptCount++) {
          if (attemptCount < MAX_ATTEMPTS) continue;
          throw new UserError(
            `the MQTT broker did not confirm ${formatCount(batch.length, 'message')} in ${MAX_ATTEMPTS} attempts, so the log was not played to its end. Check the link, and that the user may publish to ${batch[0]!.topic}`,
          );
        }
        if (attemptCount === 1) continue;
        console.error(
          `warning: the link to the broker was cut. Sent ${formatCount(batch.length, 'unconfirmed message')} again, which it may have received twice.`,
        );
      }
    },
  };
}
