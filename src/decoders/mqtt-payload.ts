import * as v from 'valibot';
import type { VehicleDescription } from '../protocol/catalogue';
import { encodeSignal, SAMPLE_TOPIC_PREFIX } from '../protocol/mqtt';
import { parseJson } from '../protocol/record-buffer';
import { MAX_NAME_LENGTH } from '../protocol/request';
import { formatTimeUs, parseTimeUs, type WireSignal } from '../protocol/signal';
import { isRecord } from '../util/equality';
import { parseNumber } from './scalars';

/** Why a payload is invalid. */
export type PayloadError = 'not_json' | 'bad_name' | 'bad_timestamp' | 'bad_value' | 'bad_field' | 'bad_description';

export interface ParsedSample {
  /** A `timestamp` of 0 means that the publisher omitted it, and the relay must assign one. */
  signal: WireSignal;
  /** `created_at` in µs, or NaN if the publisher omitted it. */
  createdUs: number;
  /** The original payload, if it is a complete single-line Mapache row that can be forwarded unchanged. */
  json?: string;
}

const MAPACHE_FIELD_COUNT = 8;
const SINGLE_VALUE_KEYS = new Set(['value', 'timestamp', 'id', 'raw_value', 'produced_at', 'created_at']);
/**
 * Columns are delta encoded, so the difference of any two timestamps must be an exact integer. This limit is in the
 * year 2112.
 */
export const MAX_TIMESTAMP_US = 2 ** 52;

export function isValidName(name: unknown): name is string {
  return typeof name === 'string' && name.length > 0 && name.length <= MAX_NAME_LENGTH;
}

/** Percent-decodes one `level` of a topic. A `%` that does not start a known escape is left unchanged. */
export function decodeTopicLevel(level: string): string {
  return level.replace(/%[0-7][\dA-F]|%C2%[89][\dA-F]/g, decodeURIComponent);
}

// Caches the last result, because the signals of a CAN frame arrive consecutively with the same `created_at`.
let lastParsedCreatedAt = { text: '', timeUs: Number.NaN };

export function parseCreatedUs(text: string): number {
  if (text !== lastParsedCreatedAt.text) lastParsedCreatedAt = { text, timeUs: parseTimeUs(text) };
  return lastParsedCreatedAt.timeUs;
}

/** Whether `json` has the fields that identify a row in Mapache's format. */
export function isMapacheRow(json: unknown): boolean {
  return isRecord(json) && 'vehicle_id' in json && 'name' in json;
}

/** Whether `json` is a number, or an object with only those fields of a Mapache row that its topic does not give. */
export function isSingleValue(json: unknown): boolean {
  return typeof json === 'number' || (isRecord(json) && Object.keys(json).every((key) => SINGLE_VALUE_KEYS.has(key)));
}

/** Returns `fields` with the `vehicle_id` and `name` that `topic` specifies. */
function addNamesFromTopic(topic: string, fields: object): object {
  const [vehicle = '', ...nameLevels] = topic.slice(SAMPLE_TOPIC_PREFIX.length).split('/').map(decodeTopicLevel);
  return { ...fields, vehicle_id: vehicle, name: nameLevels.join('/') };
}

/**
 * Parses the `text` of a sample message: a number, or a JSON object with a `value`. An object with neither `vehicle_id`
 * nor `name` takes both from `topic`, and may omit its `timestamp`.
 */
export function parseSamplePayload(
  topic: string,
  text: string,
  json: unknown = parseJson(text),
): ParsedSample | PayloadError {
  const parsed = json === undefined ? parseNumber(text.replace(/\0$/, '').trim()) : json;
  if (parsed === undefined) return 'not_json';
  const payloadFields = typeof parsed === 'number' ? { value: parsed } : parsed;
  if (typeof payloadFields !== 'object' || payloadFields === null) return 'bad_value';
  const usesTopicNames = !('vehicle_id' in payloadFields || 'name' in payloadFields);
  const signal = (usesTopicNames ? addNamesFromTopic(topic, payloadFields) : payloadFields) as WireSignal;

  const { id, timestamp, value, raw_value, produced_at, created_at } = signal;
  if (!isValidName(signal.vehicle_id) || !isValidName(signal.name)) return 'bad_name';
  if (value === null) signal.value = Number.NaN;
  else if (typeof value !== 'number') return 'bad_value';
  if (usesTopicNames && timestamp == null) signal.timestamp = 0;
  else if (!Number.isInteger(timestamp) || !timestamp || Math.abs(timestamp) > MAX_TIMESTAMP_US) return 'bad_timestamp';
  const hasValidFieldTypes =
    typeof (id ?? '') === 'string' &&
    typeof (raw_value ?? 0) === 'number' &&
    typeof (produced_at ?? '') === 'string' &&
    typeof (created_at ?? '') === 'string';
  if (!hasValidFieldTypes) return 'bad_field';

  const timeUs = parseCreatedUs(created_at ?? '');
  if (created_at && Number.isNaN(timeUs)) return 'bad_field';
  const createdUs = timeUs > 0 ? timeUs : Number.NaN;
  const isCompleteRow =
    !usesTopicNames &&
    createdUs > 0 &&
    id != null &&
    raw_value != null &&
    produced_at != null &&
    Object.keys(signal).length === MAPACHE_FIELD_COUNT &&
    !text.includes('\n') &&
    !text.includes('\r');
  return { signal, createdUs, json: isCompleteRow ? text : undefined };
}

/**
 * Encodes a row with all of Mapache's fields, which its clients expect. Only omitted fields receive defaults.
 * `isUncertain` means that the relay assigned the timestamp after a delay.
 */
export function encodeMapacheRow({ signal, createdUs }: ParsedSample, ingestUs: number, isUncertain = false): string {
  const row: WireSignal & { time_uncertain?: true } = {
    id: signal.id ?? '',
    timestamp: signal.timestamp,
    vehicle_id: signal.vehicle_id,
    name: signal.name,
    value: signal.value,
    raw_value: signal.raw_value ?? 0,
    produced_at: signal.produced_at ?? formatTimeUs(signal.timestamp),
    created_at: createdUs > 0 ? signal.created_at : formatTimeUs(ingestUs),
  };
  if (isUncertain) row.time_uncertain = true;
  return encodeSignal(row);
}

const labelSchema = v.pipe(v.string(), v.maxLength(MAX_NAME_LENGTH));
const finiteNumberSchema = v.pipe(v.number(), v.finite());
export const DescriptionSchema = v.object({
  signals: v.optional(
    v.array(
      v.object({
        name: labelSchema,
        unit: v.optional(labelSchema),
        states: v.optional(v.array(v.tuple([finiteNumberSchema, labelSchema]))),
      }),
    ),
  ),
  lapMarksUs: v.optional(v.array(finiteNumberSchema)),
  lapMarkDetails: v.optional(
    v.array(v.object({ startedLap: v.optional(finiteNumberSchema), endedLapUs: v.optional(finiteNumberSchema) })),
  ),
  layout: v.optional(labelSchema),
});

export function parseDescriptionPayload(text: string): VehicleDescription | PayloadError {
  const result = v.safeParse(DescriptionSchema, parseJson(text), { abortEarly: true });
  return result.success ? result.output : 'bad_description';
}
