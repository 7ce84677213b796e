import { MessageDecoder } from '../../../decoders/message-decoder';
import {
  decodeTopicLevel,
  isMapacheRow,
  isSingleValue,
  type ParsedSample,
  parseSamplePayload,
} from '../../../decoders/mqtt-payload';
import { createRejectedMessage, type DecodedMessage, MAX_MESSAGE_BYTES } from '../../../decoders/record';
import { parseRecordTime } from '../../../decoders/scalars';
import { matchTopic, type TopicMatch } from '../../../decoders/topic-template';
import { SAMPLE_TOPIC_PREFIX } from '../../../protocol/mqtt';
import { parseJson } from '../../../protocol/record-buffer';
import { HOUR_US, MS_US, SECOND_US } from '../../../time/units';
import { MAX_SAMPLE_BYTES } from '../../limits';
import type { IngesterServices, MessageIngester, MessageSource, PendingRecord } from './message-ingester';
import type { SourceOptions, TopicOptions } from './source-options';
import type { SourceRegistry } from './source-registry';

const DEFAULT_TEMPLATE = `${SAMPLE_TOPIC_PREFIX}{vehicle}/#`;
const MAX_CACHED_TOPICS = 100_000;
/** Longer topics are matched again for each message, so that the cache stays small. */
const MAX_CACHED_TOPIC_LENGTH = 512;

interface TopicRoute {
  options: TopicOptions;
  match: TopicMatch;
  vehicle: string;
  /** The name under which Mapache's rows are listed, since it uses a topic for each signal. */
  rowSourceName: string;
  /** The name of the topic's signal, if its message is a single value. */
  signalNames: string[];
  decoder?: MessageDecoder;
  /** Whether the timestamps of the topic's complete Mapache rows are in µs. Decided from the first. */
  hasMicrosecondRows?: boolean;
}

const isNearPresent = (timestamp: number, wallUs: number): boolean =>
  [SECOND_US, MS_US].some((unitUs) => Math.abs(timestamp * unitUs - wallUs) < 24 * HOUR_US);

/** In a row that has `produced_at`, a `timestamp` of 0 is unset and not an uptime. */
function hasUnusableTimestamp(json: unknown): boolean {
  const { timestamp, produced_at } = json as Record<string, unknown>;
  return timestamp === 0 ? produced_at !== undefined : timestamp != null && !parseRecordTime(timestamp, undefined);
}

/** Decodes and ingests the MQTT messages on `query/live/` and on each `--topic`. */
export class TopicReader {
  readonly #topics: TopicOptions[];
  readonly #routes = new Map<string, TopicRoute>();

  constructor(
    { topics, defaults }: SourceOptions,
    private readonly ingester: MessageIngester,
    private readonly registry: SourceRegistry,
    private readonly services: Pick<IngesterServices, 'rejections' | 'clock'>,
  ) {
    this.#topics = [{ ...defaults, template: DEFAULT_TEMPLATE, vehicle: '' }, ...topics];
  }

  get templates(): string[] {
    return this.#topics.map(({ template }) => template);
  }

  /** Returns the records that have no timestamp, or undefined if no template matches `topic`. */
  readMessage(topic: string, payload: Buffer, isRetained: boolean): PendingRecord[] | undefined {
    const route = this.#routes.get(topic) ?? this.#createRoute(topic);
    if (!route) return undefined;
    const { options, vehicle } = route;
    const nowUs = this.services.clock();
    const text = payload.toString('utf8', 0, MAX_MESSAGE_BYTES);
    const json = parseJson(text);
    const isRow = isMapacheRow(json);
    const monitor = this.registry.getTopicMonitor(
      isRow ? route.rowSourceName : topic,
      vehicle,
      options.template,
      nowUs,
    );
    const source: MessageSource = {
      monitor,
      address: topic,
      vehicle,
      timeUnit: options.timeUnit,
      signalNames: route.signalNames,
    };
    monitor.recordMessage(nowUs);
    const maxBytes = isRow ? MAX_SAMPLE_BYTES : MAX_MESSAGE_BYTES;
    if (isRetained || payload.length > maxBytes) {
      // The broker resends a retained message on each subscribe, and it would be mistaken for a new sample.
      const cause = isRetained ? 'it is a retained message of unknown age' : `it has over ${maxBytes} bytes`;
      this.services.rejections.report(source, isRetained ? 'stale_retained' : 'too_large', cause, text);
      return [];
    }
    const isDocumented = isRow || (options.template === DEFAULT_TEMPLATE && isSingleValue(json));
    const row = isDocumented ? parseSamplePayload(topic, text, json) : undefined;
    if (typeof row === 'object')
      return this.ingester.ingestMessage(source, this.#convertRow(row, route, isRow, json, nowUs), text, nowUs, row);
    if (row === 'bad_timestamp' && isRow && hasUnusableTimestamp(json)) {
      this.services.rejections.report(source, row, 'timestamp is 0, or is not a number or an ISO 8601 time', text);
      return [];
    }
    return this.#decodePayload(route, text, json).flatMap((message) =>
      this.ingester.ingestMessage(source, message, text, nowUs),
    );
  }

  #createRoute(topic: string): TopicRoute | undefined {
    for (const options of this.#topics) {
      const match = matchTopic(options.template, topic);
      if (!match) continue;
      // Under `query/live/`, a single value's name keeps the slashes of its topic.
      if (options.template === DEFAULT_TEMPLATE)
        match.valueName = topic.split('/').slice(3).map(decodeTopicLevel).join('/');
      const vehicle = match.vehicle ?? options.vehicle;
      const route = {
        options,
        match,
        vehicle,
        signalNames: match.valueName ? [match.valueName] : [],
        rowSourceName: options.template.replace('{vehicle}', () => vehicle),
      };
      if (this.#routes.size >= MAX_CACHED_TOPICS) this.#routes.clear();
      if (topic.length <= MAX_CACHED_TOPIC_LENGTH) this.#routes.set(topic, route);
      return route;
    }
    return undefined;
  }

  #convertRow(
    { signal }: ParsedSample,
    route: TopicRoute,
    isRow: boolean,
    json: unknown,
    nowUs: number,
  ): DecodedMessage {
    const { vehicle_id: vehicle, name, value, timestamp } = signal;
    const isComplete = signal.created_at !== undefined || signal.produced_at !== undefined;
    if (isComplete) route.hasMicrosecondRows ??= !isNearPresent(timestamp, nowUs + this.services.clock.stepUs);
    const unit = isComplete && route.hasMicrosecondRows ? ('us' as const) : undefined;
    const time = timestamp === 0 ? undefined : { value: timestamp, unit };
    const record = { vehicle, time, names: [name], values: [value], descriptions: undefined };
    const format = isRow ? 'mapache' : typeof json === 'number' ? 'number' : 'json';
    return { format, records: [record], frames: [], errors: [] };
  }

  #decodePayload(route: TopicRoute, text: string, json: unknown): DecodedMessage[] {
    const { match, options } = route;
    if (options.template === DEFAULT_TEMPLATE && !options.columnNames && /^[+-]?\d+,\d+$/.test(text))
      return [createRejectedMessage('not_json', 'a number needs a decimal point. If it is CSV, add --columns')];
    route.decoder ??= new MessageDecoder({ ...match, hasDbc: this.ingester.hasDbc, columnNames: options.columnNames });
    return route.decoder.decodePayload(text, json);
  }
}
