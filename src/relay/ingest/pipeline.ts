import { setTimeout } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { decodeTopicLevel, isValidName, parseDescriptionPayload } from '../../decoders/mqtt-payload';
import { getDisjointFilters } from '../../decoders/topic-template';
import type { VehicleDescription } from '../../protocol/catalogue';
import { DESCRIPTION_TOPIC_PREFIX } from '../../protocol/mqtt';
import type { SourcesReport } from '../../protocol/sources';
import type { Span } from '../../time/span';
import { MS_US, SECOND_US } from '../../time/units';
import type { RelayClock } from '../clock';
import type { HistoryStore } from '../history/history-store';
import type { IngestedSample } from '../history/sample';
import { getMetadataRetentionUs, MAX_DESCRIPTION_BYTES, type RelayLimits } from '../limits';
import type { Logger } from '../logger';
import { BrokerSync } from './broker-sync';
import { ROUND_TRIP_INTERVAL_MS } from './delivery-monitor';
import { EARLY_TOLERANCE_US, IngestWatermark } from './ingest-watermark';
import { formatInputAddress } from './inputs/input-address';
import { InputGaps } from './inputs/input-gaps';
import { InputReader } from './inputs/input-reader';
import { type Broker, publishOnce, type TopicSubscription } from './mqtt/broker';
import type { RejectionLog } from './rejection-log';
import { SampleHub } from './sample-hub';
import { SampleWriter } from './sample-writer';
import { type IngesterServices, MessageIngester, type PendingRecord } from './sources/message-ingester';
import { type RejectionReason, RejectionReporter } from './sources/rejection-reporter';
import { REPLICA_TOPIC_PREFIX, ReplicaExchange } from './sources/replica-exchange';
import type { InputOptions, SourceOptions } from './sources/source-options';
import { SourceRegistry } from './sources/source-registry';
import { TopicReader } from './sources/topic-reader';
import { VehicleDescriptions } from './sources/vehicle-descriptions';
import { parseTick, TICK_TOPIC } from './tick';
import { type AssignedTime, TimestampAssigner } from './timestamp-assigner';

const FLUSH_INTERVAL_MS = 100;
const UPDATE_INTERVAL_MS = 1_000;
const MAX_LOGGED_DBC_PROBLEMS = 20;
/** The broker's own topics and the relay's. No `--topic` reads them. */
const RESERVED_TOPIC_PATTERN = /^(?:\$|pitwall\/)/;

export type PastSample = Pick<IngestedSample, 'vehicle' | 'name' | 'carUs' | 'ingestUs' | 'value'>;

/** The past samples of a publisher that has every sample since `fromUs`. */
export interface InitialHistory {
  fromUs: number;
  /** Publishes the samples through the broker, or passes them to `preload`, which avoids encoding and parsing them. */
  load(preload: (sample: PastSample) => void): Promise<void>;
}

/** Connects the broker and the inputs to the history and the hub, and tracks which ranges of time are complete. */
export class IngestPipeline {
  readonly watermark: IngestWatermark;
  readonly brokerSync: BrokerSync;
  readonly hub = new SampleHub();
  readonly inputGaps: InputGaps;
  readonly rejectionCounts: ReadonlyMap<RejectionReason, number>;
  readonly rejectionLog: RejectionLog;
  /** The range that `preload` filled. */
  generatedHistory: Span | undefined;
  readonly #services: IngesterServices;
  readonly #ingester: MessageIngester;
  readonly #sourceRegistry: SourceRegistry;
  readonly #topicReader: TopicReader;
  readonly #replicaExchange: ReplicaExchange;
  readonly #inputReaders: InputReader[];
  readonly #timestampAssigner: TimestampAssigner<PendingRecord[]>;
  readonly #timers: NodeJS.Timeout[] = [];
  #isRoundTripPending = false;
  #clockOffsetUs: number;
  #loggedStepUs = 0;

  constructor(
    private readonly broker: Broker,
    readonly history: HistoryStore,
    readonly limits: RelayLimits,
    readonly clock: RelayClock,
    private readonly logger: Logger,
    private readonly sources: SourceOptions = { topics: [], inputs: [] },
  ) {
    this.watermark = new IngestWatermark(history);
    this.inputGaps = new InputGaps(limits.maxVehicles);
    this.#clockOffsetUs = clock() - performance.now() * MS_US;
    this.brokerSync = new BrokerSync(broker, this.watermark, clock, logger);
    const rejections = new RejectionReporter(history, limits, clock, logger);
    this.rejectionCounts = rejections.counts;
    this.rejectionLog = rejections.log;
    const writer = new SampleWriter(history, this.watermark, this.hub, clock);
    const descriptions = new VehicleDescriptions(history, limits);
    this.#services = { history, writer, descriptions, rejections, limits, clock };
    this.#ingester = new MessageIngester(this.#services, sources.dbc?.database);
    this.#sourceRegistry = new SourceRegistry(logger, this.#ingester.hasDbc);
    this.#topicReader = new TopicReader(sources, this.#ingester, this.#sourceRegistry, this.#services);
    this.#replicaExchange = new ReplicaExchange(broker, this.watermark, this.#services, logger);
    this.#inputReaders = sources.inputs.map((input) => this.#createInputReader(input));
    this.#timestampAssigner = new TimestampAssigner({
      clock,
      getWatermarkUs: () => this.watermark.getWatermarkUs(clock()),
      publishTick: (tick) => publishOnce(broker, { topic: TICK_TOPIC, payload: JSON.stringify(tick) }, logger),
      assignTimestamp: (records, time) => {
        for (const record of records) this.#ingester.writeRecord(record, time);
      },
      onTickTimeout: () =>
        logger.warn({ topic: TICK_TOPIC }, 'the broker delivers no ticks, so replicas may assign different timestamps'),
    });
  }

  get sampleCount(): number {
    return this.#services.writer.sampleCount;
  }

  get latencyMs(): number {
    return this.#services.writer.latencyMs;
  }

  /** Resolves once the startup gap has ended, so that the first clients are not told of missing data. */
  async start(extraSubscription?: TopicSubscription): Promise<void> {
    this.#logDbcProblems();
    const ownFilters = [`${DESCRIPTION_TOPIC_PREFIX}#`, TICK_TOPIC, `${REPLICA_TOPIC_PREFIX}#`];
    if (extraSubscription) ownFilters.push(`${extraSubscription.topicPrefix}#`);
    // The embedded broker delivers every topic, so that the unread ones can be listed.
    const filters = this.broker.port ? ['#'] : getDisjointFilters([...this.#topicReader.templates, ...ownFilters]);
    await this.broker.subscribe(filters, {
      onMessage: (topic, payload, isRetained) => {
        this.brokerSync.recordMessage(topic.length + payload.length);
        if (extraSubscription && topic.startsWith(extraSubscription.topicPrefix))
          extraSubscription.handleMessage(topic, payload);
        else this.#handleMessage(topic, payload, isRetained);
      },
      onSubscribed: () => {
        this.watermark.handleSubscribed(this.clock());
        this.brokerSync.reset();
        // A broker that has restarted may have lost its retained messages.
        this.#services.descriptions.markAllUnshared();
      },
      onDisconnected: () => {
        this.watermark.handleDisconnected();
        this.#timestampAssigner.handleDisconnected();
      },
    });
    this.#timers.push(
      setInterval(() => this.#isRoundTripPending || this.syncWithBroker(), ROUND_TRIP_INTERVAL_MS),
      setInterval(() => this.#flushPending(this.clock() + this.clock.stepUs), FLUSH_INTERVAL_MS),
      setInterval(() => this.#updateSources(), UPDATE_INTERVAL_MS),
    );
    await Promise.all(this.#inputReaders.map((reader) => reader.start()));
    // A timer may fire up to a millisecond early.
    await setTimeout(EARLY_TOLERANCE_US / MS_US + 2);
  }

  /** Resolves once every message that the broker currently has is ingested, and advances the watermark. */
  async syncWithBroker(): Promise<void> {
    this.#detectClockJump(this.clock());
    this.#isRoundTripPending = true;
    const isCompleted = await this.brokerSync.runRoundTrip();
    this.#isRoundTripPending = false;
    if (isCompleted) this.#timestampAssigner.handleRoundTrip();
  }

  /**
   * Ingests the initial history. While it loads, each sample's ingest time is its `created_at`, however old, and no request
   * may be served.
   */
  async preload({ fromUs, load }: InitialHistory): Promise<void> {
    this.watermark.beginPreload(fromUs);
    const startUs = this.clock();
    await load(({ vehicle, name, carUs, ingestUs, value }) => {
      const entry = this.history.registerSignal(vehicle, name);
      if (typeof entry === 'string') throw new Error(`cannot preload ${name}: ${entry}`);
      // Reading the clock for every sample would take a tenth of the time.
      const timing = { time: carUs, createdUs: ingestUs, nowUs: ingestUs < startUs ? startUs : this.clock() };
      this.#services.writer.writeSample(entry, value, timing);
    });
    await this.syncWithBroker();
    this.watermark.endPreload();
    this.brokerSync.reset();
    this.generatedHistory = { fromUs, toUs: this.clock() };
  }

  /**
   * Returns the time up to which clients and the disk may confirm a range. It stays before the arrival of any sample that
   * awaits its time unit, so that a kill leaves that time missing.
   */
  getConfirmableUs(): number {
    const bufferedFromUs = this.#ingester.getBufferedFromUs() - this.clock.stepUs;
    const nowUs = this.clock();
    const inputLimitsUs = this.#inputReaders.map((reader) => reader.getConfirmableUs(nowUs));
    return Math.min(this.watermark.getWatermarkUs(nowUs), bufferedFromUs, ...inputLimitsUs);
  }

  getSourcesReport(): SourcesReport {
    const nowUs = this.clock();
    const { port, user } = this.broker;
    const { isConnected } = this.watermark;
    return {
      hasSamples: this.sampleCount > 0,
      broker: { isEmbedded: port !== undefined, isConnected, port, user, topics: this.#topicReader.templates },
      dbcFiles: this.sources.dbc?.fileNames ?? [],
      sources: [
        ...this.#sourceRegistry.getInputStatuses(nowUs),
        ...this.#replicaExchange.getRemoteInputs(nowUs),
        ...this.#sourceRegistry.getTopicStatuses(nowUs),
      ],
      unreadTopics: this.#sourceRegistry.getUnreadTopics(nowUs),
    };
  }

  close(): void {
    for (const timer of this.#timers) clearInterval(timer);
    for (const reader of this.#inputReaders) reader.close();
    this.#timestampAssigner.close();
    this.#flushPending(Number.POSITIVE_INFINITY);
    this.#replicaExchange.close();
    this.hub.flush();
  }

  #logDbcProblems(): void {
    const problems = this.sources.dbc?.database.problems ?? [];
    for (const problem of problems.slice(0, MAX_LOGGED_DBC_PROBLEMS)) this.logger.warn({}, problem);
    if (problems.length > MAX_LOGGED_DBC_PROBLEMS)
      this.logger.warn({}, `the DBC files have ${problems.length - MAX_LOGGED_DBC_PROBLEMS} more problems`);
  }

  #createInputReader(input: InputOptions): InputReader {
    const { vehicle, timeUnit, isUnauthenticated } = input;
    const address = formatInputAddress(input.address);
    const identity = { kind: input.address.kind, name: address, vehicle, isUnauthenticated };
    const monitor = this.#sourceRegistry.addInput(identity, this.clock());
    return new InputReader(
      input,
      { monitor, address, vehicle, timeUnit, onSample: (sample) => this.#replicaExchange.forwardSample(sample) },
      {
        ...this.#services,
        ingester: this.#ingester,
        logger: this.logger,
        getArrivalTime: () => this.#getArrivalTime(),
        onStateChange: () => this.#shareInputStates(),
      },
    );
  }

  /**
   * Logs a step of the system clock, and records a gap if the machine slept. The monotonic clock stops during a sleep,
   * so the offset of relay time from it jumps.
   */
  #detectClockJump(nowUs: number): void {
    const { stepUs } = this.clock;
    if (stepUs !== this.#loggedStepUs)
      this.logger.warn({ seconds: (stepUs - this.#loggedStepUs) / SECOND_US }, 'the system clock was stepped');
    this.#loggedStepUs = stepUs;
    const offsetUs = nowUs - performance.now() * MS_US;
    if (offsetUs - this.#clockOffsetUs > SECOND_US) {
      this.watermark.recordGap(nowUs);
      this.logger.warn({ seconds: Math.round((offsetUs - this.#clockOffsetUs) / SECOND_US) }, 'the machine slept');
    }
    this.#clockOffsetUs = offsetUs;
  }

  #handleMessage(topic: string, payload: Buffer, isRetained: boolean): void {
    if (RESERVED_TOPIC_PATTERN.test(topic)) {
      this.#handleReservedMessage(topic, payload, isRetained);
      return;
    }
    const untimedRecords = this.#topicReader.readMessage(topic, payload, isRetained);
    if (!untimedRecords) this.#sourceRegistry.recordUnreadTopic(topic, this.clock());
    else if (untimedRecords.length > 0) {
      this.broker.enableQuickAck?.();
      this.#timestampAssigner.add(untimedRecords, crc32(payload, crc32(topic)), this.#getArrivalTime());
    }
  }

  #handleReservedMessage(topic: string, payload: Buffer, isRetained: boolean): void {
    if (topic === TICK_TOPIC) {
      const tick = isRetained ? undefined : parseTick(payload.toString());
      if (tick) this.#timestampAssigner.handleTick(tick);
    } else if (topic.startsWith(DESCRIPTION_TOPIC_PREFIX)) {
      this.#handleDescriptionMessage(topic, payload);
    } else if (topic.startsWith(REPLICA_TOPIC_PREFIX)) {
      this.#replicaExchange.handleMessage(topic, payload);
    }
  }

  /** Includes what the decoders have found in the samples that were already sent to the hub. */
  getCurrentDescription(vehicle: string): VehicleDescription | undefined {
    this.#services.descriptions.flush();
    return this.history.getDescription(vehicle);
  }

  #handleDescriptionMessage(topic: string, payload: Buffer): void {
    const { descriptions, rejections } = this.#services;
    const vehicle = decodeTopicLevel(topic.slice(DESCRIPTION_TOPIC_PREFIX.length));
    const text = payload.toString('utf8', 0, MAX_DESCRIPTION_BYTES);
    // The topic is listed as a source only if it has a rejection to show.
    const getOrigin = () => {
      const monitor = this.#sourceRegistry.getTopicMonitor(
        topic,
        vehicle,
        `${DESCRIPTION_TOPIC_PREFIX}#`,
        this.clock(),
      );
      monitor.recordMessage(this.clock());
      return { monitor, address: topic, vehicle };
    };
    // In MQTT, an empty payload deletes a retained message.
    const description = payload.length > 0 ? parseDescriptionPayload(text) : undefined;
    if (!isValidName(vehicle)) rejections.report(getOrigin(), 'bad_name', 'the topic has no valid vehicle id', text);
    else if (payload.length > MAX_DESCRIPTION_BYTES)
      rejections.report(getOrigin(), 'too_large', `it has over ${MAX_DESCRIPTION_BYTES} bytes`, text);
    else if (typeof description === 'string')
      rejections.report(getOrigin(), description, 'it is not a valid description', text);
    else {
      const limitError = descriptions.setPublished(vehicle, description);
      if (limitError) rejections.reportLimit(getOrigin(), limitError, text);
    }
  }

  #getArrivalTime(): AssignedTime {
    const timeUs = this.clock();
    return { timeUs, uncertainFromUs: this.brokerSync.getStallStartUs(timeUs) };
  }

  #flushPending(wallUs: number): void {
    this.#ingester.flush(wallUs);
    this.#services.descriptions.flush();
  }

  /** Tells the other replicas of this one's inputs, and keeps a gap open while any replica's input is disconnected. */
  #shareInputStates(): void {
    const nowUs = this.clock();
    const localInputs = this.#sourceRegistry.getInputStatuses(nowUs);
    this.#replicaExchange.publishStatus(localInputs);
    const inputs = [...localInputs, ...this.#replicaExchange.getRemoteInputs(nowUs)];
    this.inputGaps.setInputs(inputs, this.watermark.getWatermarkUs(nowUs), nowUs);
    const vehicles = this.inputGaps.disconnectedVehicles;
    // A gap in the history applies to every vehicle, so it is recorded only while no other vehicle has samples.
    const knownCount = [...vehicles].filter((vehicle) => this.history.hasVehicle(vehicle)).length;
    const affectsAllVehicles = vehicles.size > 0 && this.history.getStats(nowUs).vehicleCount === knownCount;
    this.watermark.setHasDisconnectedInput(affectsAllVehicles, nowUs);
  }

  #updateSources(): void {
    const nowUs = this.clock();
    this.history.evictExpired(nowUs);
    this.rejectionLog.evictBefore(nowUs - getMetadataRetentionUs(this.limits));
    this.#ingester.evictIdleState(nowUs);
    this.#sourceRegistry.update(nowUs);
    this.#shareInputStates();
  }
}
