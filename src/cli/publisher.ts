import type { VehicleDescription } from '../protocol/catalogue';
import { encodeSignal, getDescriptionTopic, getSampleTopic } from '../protocol/mqtt';
import type { WireSignal } from '../protocol/signal';
import type { MqttMessage } from '../relay/ingest/mqtt/broker';

export interface Publisher {
  /** Publishes `signals` in order through the broker. If each call is awaited before the next, no sample is dropped. */
  publish(signals: readonly WireSignal[]): Promise<void>;
  /** Publishes `description` as a retained message, for the catalogue. */
  publishDescription(vehicle: string, description: VehicleDescription): Promise<void>;
}

export function createPublisher(broker: { publish(messages: readonly MqttMessage[]): Promise<unknown> }): Publisher {
  return {
    async publish(signals) {
      await broker.publish(signals.map((signal) => ({ topic: getSampleTopic(signal), payload: encodeSignal(signal) })));
    },
    async publishDescription(vehicle, description) {
      await broker.publish([
        { topic: getDescriptionTopic(vehicle), payload: JSON.stringify(description), retain: true },
      ]);
    },
  };
}
