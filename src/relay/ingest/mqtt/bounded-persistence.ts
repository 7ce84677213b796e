import type { Aedes, Client } from 'aedes';
import MemoryPersistence from 'aedes-persistence/asyncPersistence.js';
import { MIB } from '../../limits';
import type { Logger } from '../../logger';

type StoredPacket = Parameters<MemoryPersistence['storeRetained']>[0];
type PublishPacket = StoredPacket & { topic: string; payload: Buffer | string };

/** The approximate heap size of a stored packet, without its topic and payload. */
const PACKET_OVERHEAD_BYTES = 400;

function getPacketBytes(packet: StoredPacket): number {
  const { topic, payload } = packet as PublishPacket;
  return PACKET_OVERHEAD_BYTES + topic.length + payload.length;
}

/** A parsed payload is a view of a whole network read, which a stored packet would keep in memory. */
function copyPayload(packet: StoredPacket): StoredPacket {
  const { payload } = packet as PublishPacket;
  const copy = Buffer.allocUnsafeSlow(Buffer.byteLength(payload)).fill(payload);
  return { ...packet, payload: copy } as StoredPacket;
}

/**
 * aedes's memory store, with a limit of `maxBytes` on the queues of all persistent sessions, and the same limit on
 * retained messages. A session is discarded as a whole, so that its client sees "session present" unset in its next
 * CONNACK instead of a queue with a gap.
 */
export class BoundedPersistence extends MemoryPersistence {
  #broker: Aedes | undefined;
  readonly #queuesByClientId = new Map<string, { packetCount: number; sizeBytes: number }>();
  #queuedBytes = 0;
  readonly #retainedBytesByTopic = new Map<string, number>();
  #retainedBytes = 0;

  constructor(
    private readonly logger: Logger,
    private readonly maxBytes = 32 * MIB,
  ) {
    super();
  }

  override async setup(broker: Aedes): Promise<void> {
    this.#broker = broker;
    await super.setup(broker);
  }

  override storeRetained(packet: StoredPacket): Promise<void> {
    const { topic, payload } = packet as PublishPacket;
    const sizeBytes = getPacketBytes(packet);
    this.#retainedBytes -= this.#retainedBytesByTopic.get(topic) ?? 0;
    this.#retainedBytesByTopic.delete(topic);
    if (payload.length === 0) return super.storeRetained(packet);
    if (this.#retainedBytes + sizeBytes > this.maxBytes) {
      const fields = { topic: topic.slice(0, 200), maxBytes: this.maxBytes };
      this.logger.warnThrottled(
        'retained',
        fields,
        'did not retain an MQTT message: retained messages exceed maxBytes',
      );
      // An empty payload deletes the topic's previous message, which is now stale.
      return super.storeRetained({ ...packet, payload: Buffer.alloc(0) } as StoredPacket);
    }
    this.#retainedBytes += sizeBytes;
    this.#retainedBytesByTopic.set(topic, sizeBytes);
    return super.storeRetained(copyPayload(packet));
  }

  override outgoingEnqueue(subscriber: { clientId: string }, packet: StoredPacket): Promise<void> {
    return this.outgoingEnqueueCombi([subscriber], packet);
  }

  override async outgoingEnqueueCombi(subscribers: { clientId: string }[], packet: StoredPacket): Promise<void> {
    if (subscribers.length === 0) return;
    const sizeBytes = getPacketBytes(packet);
    for (const { clientId } of subscribers) {
      const queue = this.#queuesByClientId.get(clientId) ?? { packetCount: 0, sizeBytes: 0 };
      this.#queuesByClientId.set(clientId, queue);
      queue.packetCount++;
      queue.sizeBytes += sizeBytes;
      this.#queuedBytes += sizeBytes;
    }
    await super.outgoingEnqueueCombi(subscribers, copyPayload(packet));
    while (this.#queuedBytes > this.maxBytes) await this.#discardLargestSession();
  }

  override async outgoingClearMessageId(client: Client, packet: StoredPacket): Promise<StoredPacket> {
    const clearedPacket = await super.outgoingClearMessageId(client, packet);
    const queue = this.#queuesByClientId.get(client.id);
    if (!clearedPacket || !queue) return clearedPacket;
    // With QoS 2, a PUBREL has replaced the message, so its size is unknown and the mean is used.
    const isSizeKnown = clearedPacket.cmd === 'publish';
    const sizeBytes = isSizeKnown ? getPacketBytes(clearedPacket) : Math.floor(queue.sizeBytes / queue.packetCount);
    queue.sizeBytes -= sizeBytes;
    this.#queuedBytes -= sizeBytes;
    if (--queue.packetCount === 0) this.#untrackQueue(client.id);
    return clearedPacket;
  }

  #untrackQueue(clientId: string): void {
    this.#queuedBytes -= this.#queuesByClientId.get(clientId)!.sizeBytes;
    this.#queuesByClientId.delete(clientId);
  }

  async #discardLargestSession(): Promise<void> {
    const [clientId] = this.#queuesByClientId
      .entries()
      .reduce((largest, entry) => (entry[1].sizeBytes > largest[1].sizeBytes ? entry : largest));
    this.#untrackQueue(clientId);
    this.logger.warnThrottled(
      'session',
      { clientId: clientId.slice(0, 200), maxBytes: this.maxBytes },
      'discarded a persistent MQTT session: the queued messages exceed maxBytes',
    );
    // The store reads only the `id` of a client.
    const client = { id: clientId } as Client;
    (this.#broker as Aedes & { clients: Record<string, Client> }).clients[clientId]?.close();
    await this.cleanSubscriptions(client);
    for await (const packet of this.outgoingStream(client)) await super.outgoingClearMessageId(client, packet);
  }
}
