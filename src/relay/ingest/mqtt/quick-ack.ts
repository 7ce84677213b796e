import type { MqttClient } from 'mqtt';

const ACTIVE_DURATION_MS = 60_000;
const FILLER_TOPIC = 'pitwall/filler/'.padEnd(120, '-');

/** Encodes an MQTT 3.1.1 UNSUBSCRIBE packet for a topic that is never subscribed. */
function encodeFillerPacket(messageId: number): Buffer {
  const header = [0xa2, 4 + FILLER_TOPIC.length, messageId >> 8, messageId & 0xff, 0, FILLER_TOPIC.length];
  return Buffer.concat([Buffer.from(header), Buffer.from(FILLER_TOPIC)]);
}

/**
 * Makes TCP acknowledge each read from the broker at once, for a minute after each call of the returned function.
 *
 * A broker that uses Nagle's algorithm, as Mosquitto does by default, holds small messages until its last write is
 * acknowledged, and the kernel delays an acknowledgement by 40 ms or more unless there is data to send with it. Node has
 * no `TCP_QUICKACK`, and any whole packet would need permission or cause a reply that blocks the broker again. Each read
 * is therefore answered with one byte of a packet that has no effect.
 */
export function createQuickAckTrigger(client: MqttClient): () => void {
  let activeUntilMs = 0;
  let isWriteScheduled = false;
  let unsentBytes: Buffer = Buffer.alloc(0);
  const writeFiller = (byteCount: number): void => {
    if (byteCount > 0 && client.stream.writable) client.stream.write(unsentBytes.subarray(0, byteCount));
    unsentBytes = unsentBytes.subarray(byteCount);
  };
  const acknowledgeRead = (): void => {
    isWriteScheduled = false;
    if (!client.connected) return;
    if (unsentBytes.length === 0) unsentBytes = encodeFillerPacket(client.messageIdProvider.allocate() ?? 1);
    writeFiller(1);
  };
  client.on('packetreceive', () => {
    if (activeUntilMs === 0 || isWriteScheduled) return;
    if (performance.now() > activeUntilMs) activeUntilMs = 0;
    isWriteScheduled = true;
    setImmediate(acknowledgeRead);
  });
  // The client emits this just before it writes a packet, which must not start inside the filler.
  client.on('packetsend', () => writeFiller(unsentBytes.length));
  client.on('close', () => {
    unsentBytes = Buffer.alloc(0);
  });
  return () => {
    activeUntilMs = performance.now() + ACTIVE_DURATION_MS;
  };
}
