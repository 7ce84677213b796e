import type { RelayClock } from '../clock';
import type { Logger } from '../logger';
import { BrokerDropDetector } from './broker-drop-detector';
import { DeliveryMonitor } from './delivery-monitor';
import type { IngestWatermark } from './ingest-watermark';
import type { Broker } from './mqtt/broker';

/** Advances the watermark by round trips to the broker, and reports the stalls and drops that they reveal. */
export class BrokerSync {
  readonly #deliveryMonitor = new DeliveryMonitor();
  readonly #dropDetector: BrokerDropDetector;

  constructor(
    private readonly broker: Broker,
    private readonly watermark: IngestWatermark,
    private readonly clock: RelayClock,
    logger: Logger,
  ) {
    this.#dropDetector = new BrokerDropDetector(broker, (span) => {
      watermark.recordDrop(span);
      const fields = { queueSize: broker.queueSize };
      logger.warnThrottled('backlog', fields, 'the broker may have dropped messages from a full queue');
    });
  }

  /** Whether the watermark is stopped until the broker reports whether it dropped messages. */
  get isCheckingDrops(): boolean {
    return this.#dropDetector.suspectedFromUs !== undefined;
  }

  /** If a message that arrives at `nowUs` may have been delayed by a stall, returns when the stall began. */
  getStallStartUs(nowUs: number): number | undefined {
    // Without a broker there are no round trips, whose absence would look like a stall.
    return this.watermark.isConnected ? this.#deliveryMonitor.getStallStartUs(nowUs) : undefined;
  }

  /** Call it when no earlier message can still arrive. */
  reset(): void {
    this.#deliveryMonitor.reset(this.clock());
    this.#dropDetector.reset(this.clock());
  }

  recordMessage(bytes: number): void {
    if (this.#dropDetector.recordMessage(bytes)) void this.runRoundTrip();
  }

  /** Resolves to true once every message that the broker currently has is ingested, or to false if the link fails. */
  async runRoundTrip(): Promise<boolean> {
    const probe = this.#dropDetector.startProbe(this.clock());
    if (!(await this.broker.awaitRoundTrip())) return false;
    const nowUs = this.clock();
    this.#deliveryMonitor.recordRoundTrip(probe.timeUs, nowUs);
    this.#dropDetector.completeProbe(probe, nowUs);
    this.watermark.recordRoundTrip(this.#dropDetector.suspectedFromUs ?? probe.timeUs);
    return true;
  }
}
