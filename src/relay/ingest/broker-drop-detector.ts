import type { Span } from '../../time/span';
import { MS_US } from '../../time/units';
import { MIB } from '../limits';
import type { Broker } from './mqtt/broker';

/** A probe is due each time that this fraction of the broker's queue size has been received. */
const PROBE_INTERVAL_FRACTION = 0.1;
/** The least backlog of the first probe after a drop, less a margin for the replies, which are queued too. */
const FULL_QUEUE_FRACTION = 0.85;
/** The socket buffers take at least this much of any backlog before the broker's queue starts to fill. */
const MIN_SOCKET_BUFFER_BYTES = 32 * 1024;
/** What they take of a loopback connection. A longer delay suggests that it leads to a tunnel, with other buffers. */
const LOOPBACK_BACKLOG = { bytes: 2 * MIB, maxDelayUs: 350 * MS_US };

/** The start of a round trip, and the totals at that time. */
export interface Probe {
  timeUs: number;
  messageCount: number;
  bytes: number;
  dropCount: number | undefined;
}

/**
 * Finds the spans in which a broker dropped messages from a full queue, which MQTT does not report.
 *
 * A round trip's reply is queued behind the broker's backlog, so the messages that arrive before it measure that
 * backlog. Round trips start so often that the first one after a drop has almost a full queue before it. Such a backlog
 * may also have fitted the socket buffers, so the broker's drop counter decides, if it has one.
 */
export class BrokerDropDetector {
  readonly #queueSize: number;
  #messageCount = 0;
  #bytes = 0;
  #nextProbeCount = 0;
  #minRoundTripUs = Number.POSITIVE_INFINITY;
  #previousProbe: Probe | undefined;
  /** The spans that await the drop counter, oldest first. */
  readonly #suspectedSpans = new Set<Span>();

  /** `onDrop` receives a span of the times at which the dropped messages reached the broker. */
  constructor(
    private readonly broker: Pick<Broker, 'queueSize' | 'dropCounter' | 'hasLoopbackBuffers'>,
    private readonly onDrop: (span: Span) => void,
  ) {
    this.#queueSize = broker.queueSize ?? Number.POSITIVE_INFINITY;
  }

  /** The time from which a drop may still be reported for a completed round trip, or undefined if there is none. */
  get suspectedFromUs(): number | undefined {
    return this.#suspectedSpans.values().next().value?.fromUs;
  }

  /** Returns whether a round trip must start now. */
  recordMessage(bytes: number): boolean {
    this.#bytes += bytes;
    return ++this.#messageCount >= this.#nextProbeCount;
  }

  startProbe(timeUs: number): Probe {
    this.#nextProbeCount = this.#messageCount + PROBE_INTERVAL_FRACTION * this.#queueSize;
    return { timeUs, messageCount: this.#messageCount, bytes: this.#bytes, dropCount: this.broker.dropCounter?.count };
  }

  /** Discards the probes and suspected spans so far. Call it when no earlier message can still arrive. */
  reset(nowUs: number): void {
    this.#previousProbe = this.startProbe(nowUs);
    this.#minRoundTripUs = Number.POSITIVE_INFINITY;
    this.#suspectedSpans.clear();
  }

  /** Records the reply to `probe`, which reveals any drop since the previous probe started. */
  completeProbe(probe: Probe, nowUs: number): void {
    const previous = this.#previousProbe ?? probe;
    this.#previousProbe = probe;
    const roundTripUs = nowUs - probe.timeUs;
    const minRoundTripUs = this.#minRoundTripUs;
    this.#minRoundTripUs = Math.min(minRoundTripUs, roundTripUs);
    const backlogBytes = this.#bytes - probe.bytes;
    const queuedCount = (this.#messageCount - probe.messageCount) * (1 - MIN_SOCKET_BUFFER_BYTES / backlogBytes);
    const fullQueueCount = FULL_QUEUE_FRACTION * this.#queueSize;
    if (!(queuedCount >= fullQueueCount)) return;

    const span = { fromUs: previous.timeUs, toUs: nowUs };
    if (previous.dropCount !== undefined) {
      void this.#checkDropCounter(span, previous.dropCount);
      return;
    }
    const fitsLoopbackBuffers =
      this.broker.hasLoopbackBuffers?.() &&
      backlogBytes < LOOPBACK_BACKLOG.bytes &&
      nowUs - previous.timeUs < LOOPBACK_BACKLOG.maxDelayUs;
    // The messages that arrive during the link's own latency were in flight, not queued.
    const inFlightFraction = minRoundTripUs <= roundTripUs ? minRoundTripUs / roundTripUs : 0;
    if (!fitsLoopbackBuffers && !(queuedCount * (1 - inFlightFraction) < fullQueueCount)) this.onDrop(span);
  }

  async #checkDropCounter(span: Span, previousDropCount: number): Promise<void> {
    this.#suspectedSpans.add(span);
    const dropCount = await this.broker.dropCounter!.readNextCount();
    if (this.#suspectedSpans.delete(span) && dropCount !== previousDropCount) this.onDrop(span);
  }
}
