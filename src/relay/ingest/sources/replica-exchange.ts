import { randomBytes } from 'node:crypto';
import * as v from 'valibot';
import {
  decodeTopicLevel,
  isValidName,
  MAX_TIMESTAMP_US,
  parseDescriptionPayload,
} from '../../../decoders/mqtt-payload';
import { ColumnPacker, ColumnUnpacker, type FrameColumns, type FrameSample } from '../../../protocol/columns';
import { encodeTopicLevel } from '../../../protocol/mqtt';
import { parseJson } from '../../../protocol/record-buffer';
import { type SourceStatus, SourceStatusSchema } from '../../../protocol/sources';
import { SECOND_US } from '../../../time/units';
import type { IngestedSample } from '../../history/sample';
import { MAX_DESCRIPTION_BYTES, MIB } from '../../limits';
import type { Logger } from '../../logger';
import type { IngestWatermark } from '../ingest-watermark';
import { type Broker, type MqttMessage, publishOnce } from '../mqtt/broker';
import type { IngesterServices } from './message-ingester';
import { SourceMonitor } from './source-monitor';

/** Followed by `input/{sender}` or `signals/{vehicle}`. */
export const REPLICA_TOPIC_PREFIX = 'pitwall/decoded/';

const INPUT_TOPIC_PREFIX = `${REPLICA_TOPIC_PREFIX}input/`;
const SIGNALS_TOPIC_PREFIX = `${REPLICA_TOPIC_PREFIX}signals/`;
const BATCH_INTERVAL_MS = 20;
const MAX_BATCH_SAMPLES = 4096;
const MAX_QUEUE_BYTES = 32 * MIB;
const MAX_SENDER_COUNT = 256;
/** A sender publishes its status every second. */
const STATUS_TIMEOUT_US = 5 * SECOND_US;

const InputMessageSchema = v.variant('type', [
  v.object({ type: v.literal('status'), inputs: v.array(SourceStatusSchema) }),
  v.object({
    type: v.literal('samples'),
    /** Counts the sender's batches, so that a receiver can skip a repeated one and detect a lost one. */
    sequence: v.pipe(v.number(), v.safeInteger()),
    vehicle: v.pipe(
      v.string(),
      v.check((vehicle) => isValidName(vehicle)),
    ),
    /** As in a `columns` frame, with ingest times in wall time. */
    columns: v.looseObject({}),
  }),
]);

interface Sender {
  lastSequence: number | undefined;
  inputs: SourceStatus[];
  statusUs: number;
}

/**
 * Shares through the broker what only this relay knows: the samples and states of its inputs, and the units and state
 * names that it has decoded. The relay ingests its own samples directly, so they do not depend on the broker.
 */
export class ReplicaExchange {
  readonly #ownTopic = INPUT_TOPIC_PREFIX + randomBytes(6).toString('hex');
  readonly #senders = new Map<string, Sender>();
  readonly #batches = new Map<string, FrameSample[]>();
  readonly #queue: MqttMessage[] = [];
  #queueBytes = 0;
  #sequence = 0;
  #flushTimer: NodeJS.Timeout | undefined;
  #isPublishing = false;
  #isClosed = false;
  #unconfirmedStatusCount = 0;

  constructor(
    private readonly broker: Broker,
    private readonly watermark: IngestWatermark,
    private readonly services: IngesterServices,
    private readonly logger: Logger,
  ) {}

  get #mayHaveReplicas(): boolean {
    return this.broker.hasOtherSubscribers?.() ?? true;
  }

  forwardSample({ vehicle, name, carUs, ingestUs, value }: IngestedSample): void {
    if (!this.#mayHaveReplicas) return;
    const batch = this.#batches.get(vehicle) ?? [];
    if (batch.push({ name, carUs, ingestUs: ingestUs + this.services.clock.stepUs, value }) === 1)
      this.#batches.set(vehicle, batch);
    if (batch.length >= MAX_BATCH_SAMPLES) this.#flushBatches();
    else this.#flushTimer ??= setTimeout(() => this.#flushBatches(), BATCH_INTERVAL_MS);
  }

  /** Publishes the status of this relay's `inputs`, and the descriptions that have changed. */
  publishStatus(inputs: SourceStatus[]): void {
    if (!this.#mayHaveReplicas || !this.watermark.isConnected) return;
    for (const [vehicle, signals] of this.services.descriptions.takeUnshared()) {
      const topic = SIGNALS_TOPIC_PREFIX + encodeTopicLevel(vehicle);
      if (signals.length > 0)
        publishOnce(this.broker, { topic, payload: JSON.stringify({ signals }), retain: true }, this.logger);
    }
    if (inputs.length === 0) return;
    publishOnce(
      this.broker,
      { topic: this.#ownTopic, payload: JSON.stringify({ type: 'status', inputs }) },
      this.logger,
    );
    if (++this.#unconfirmedStatusCount === 10)
      this.logger.warn(
        { topic: `${REPLICA_TOPIC_PREFIX}#` },
        'the broker does not deliver this topic, so other replicas receive nothing from --input',
      );
  }

  handleMessage(topic: string, payload: Buffer): void {
    if (topic === this.#ownTopic) this.#unconfirmedStatusCount = 0;
    else if (topic.startsWith(SIGNALS_TOPIC_PREFIX)) this.#handleSignals(topic, payload);
    else if (topic.startsWith(INPUT_TOPIC_PREFIX)) this.#handleInputMessage(topic, payload);
  }

  /** Returns the inputs of the other replicas that are running. */
  getRemoteInputs(nowUs: number): SourceStatus[] {
    return [...this.#senders.values()]
      .filter(({ statusUs }) => nowUs - statusUs < STATUS_TIMEOUT_US)
      .flatMap(({ inputs, statusUs }) =>
        inputs.map((input) => ({
          ...input,
          ageUs: input.ageUs === undefined ? undefined : input.ageUs + nowUs - statusUs,
          isRemote: true,
        })),
      );
  }

  close(): void {
    this.#flushBatches();
    this.#isClosed = true;
  }

  #flushBatches(): void {
    clearTimeout(this.#flushTimer);
    this.#flushTimer = undefined;
    for (const [vehicle, samples] of this.#batches) {
      const columns = new ColumnPacker().pack(samples);
      const payload = JSON.stringify({ type: 'samples', sequence: this.#sequence++, vehicle, columns });
      this.#queue.push({ topic: this.#ownTopic, payload });
      this.#queueBytes += payload.length;
    }
    this.#batches.clear();
    while (this.#queueBytes > MAX_QUEUE_BYTES) this.#queueBytes -= this.#queue.shift()!.payload.length;
    if (!this.#isPublishing)
      this.#publishQueue().catch((err) => this.logger.error({ err }, 'could not publish samples to the replicas'));
  }

  /** Publishes each batch until the broker acknowledges it. */
  async #publishQueue(): Promise<void> {
    this.#isPublishing = true;
    while (this.#queue.length > 0 && !this.#isClosed) {
      const messages = new Set(this.#queue.slice(0, 100));
      if (!(await this.broker.publish([...messages]))) continue;
      while (messages.has(this.#queue[0]!)) this.#queueBytes -= this.#queue.shift()!.payload.length;
    }
    this.#isPublishing = false;
  }

  #handleSignals(topic: string, payload: Buffer): void {
    const vehicle = decodeTopicLevel(topic.slice(SIGNALS_TOPIC_PREFIX.length));
    if (payload.length === 0) return;
    const description =
      payload.length > MAX_DESCRIPTION_BYTES ? 'too_large' : parseDescriptionPayload(payload.toString());
    if (typeof description === 'string' || !isValidName(vehicle)) this.#logInvalidMessage(topic);
    else this.services.descriptions.mergeShared(vehicle, description.signals ?? []);
  }

  #handleInputMessage(topic: string, payload: Buffer): void {
    const { success, output: message } = v.safeParse(InputMessageSchema, parseJson(payload.toString()), {
      abortEarly: true,
    });
    if (!success) {
      this.#logInvalidMessage(topic);
      return;
    }
    const nowUs = this.services.clock();
    const sender = this.#senders.get(topic) ?? { lastSequence: undefined, inputs: [], statusUs: 0 };
    this.#senders.delete(topic);
    if (this.#senders.size >= MAX_SENDER_COUNT) this.#senders.delete(this.#senders.keys().next().value!);
    this.#senders.set(topic, sender);
    if (message.type === 'status') {
      Object.assign(sender, { inputs: message.inputs, statusUs: nowUs });
      return;
    }
    const { lastSequence = message.sequence - 1 } = sender;
    if (message.sequence <= lastSequence) return;
    if (message.sequence > lastSequence + 1) this.watermark.recordGap(nowUs);
    sender.lastSequence = message.sequence;
    let columns: FrameColumns;
    try {
      columns = new ColumnUnpacker().unpack(message.columns);
    } catch (err) {
      this.#logInvalidMessage(topic, err);
      return;
    }
    this.#writeColumns(topic, message.vehicle, columns, nowUs);
  }

  #writeColumns(topic: string, vehicle: string, { names, carUs, ingestUs, values }: FrameColumns, nowUs: number): void {
    const { history, writer, rejections } = this.services;
    const isValidTime = (timeUs: number): boolean => timeUs !== 0 && Math.abs(timeUs) <= MAX_TIMESTAMP_US;
    for (const [index, name] of names.entries()) {
      const timing = { time: carUs[index]!, createdUs: ingestUs[index]!, nowUs };
      const isValid = isValidName(name) && isValidTime(timing.time) && isValidTime(timing.createdUs);
      const entry = isValid ? history.registerSignal(vehicle, name) : undefined;
      if (typeof entry === 'object') writer.writeSample(entry, values[index]!, timing);
      else if (!entry) this.#logInvalidMessage(topic);
      else {
        const monitor = new SourceMonitor({ kind: 'mqtt', name: topic, vehicle }, nowUs);
        rejections.reportLimit({ monitor, address: topic, vehicle }, entry, name);
      }
    }
  }

  #logInvalidMessage(topic: string, err?: unknown): void {
    this.logger.warnThrottled(
      'replica',
      { topic: topic.slice(0, 200), err },
      "dropped another replica's invalid message",
    );
  }
}
