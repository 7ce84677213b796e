/** The MQTT topics and payloads that a publisher sends to the relay. */
import type { WireSignal } from './signal';

export const SAMPLE_TOPIC_PREFIX = 'query/live/';
export const DESCRIPTION_TOPIC_PREFIX = 'pitwall/describe/';

/** Percent-encodes `/`, `+` and `#`, which are special in MQTT topics, and control characters, which brokers reject. */
export function encodeTopicLevel(text: string): string {
  return text.replace(/[%/+#\p{Cc}]/gu, encodeURIComponent);
}

export function getSampleTopic({ vehicle_id, name }: WireSignal): string {
  return `${SAMPLE_TOPIC_PREFIX}${encodeTopicLevel(vehicle_id)}/${encodeTopicLevel(name)}`;
}

export function getDescriptionTopic(vehicle: string): string {
  return DESCRIPTION_TOPIC_PREFIX + encodeTopicLevel(vehicle);
}

/** Encodes `signal` as JSON. `JSON.stringify` alone would write -0 as 0, and an infinity as `null`, which means NaN. */
export function encodeSignal(signal: WireSignal): string {
  const { value } = signal;
  if (!Object.is(value, -0) && Math.abs(value) !== Number.POSITIVE_INFINITY) return JSON.stringify(signal);
  const valueLiteral = value === 0 ? '-0' : `${Math.sign(value)}e999`;
  // Quotes inside strings are escaped, so only the `value` field can match.
  return JSON.stringify({ ...signal, value: null }).replace('"value":null', `"value":${valueLiteral}`);
}
