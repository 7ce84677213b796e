/** Converts JSON of any shape to records. The text formats convert each line to an object, and share these rules. */
import { parseJson } from '../protocol/record-buffer';
import { MAX_NAME_LENGTH } from '../protocol/request';
import { isRecord } from '../util/equality';
import type { CanFrame } from './can/frame';
import { parseJsonFrame } from './can/frame-parsers';
import { isValidName } from './mqtt-payload';
import {
  createRejectedMessage,
  type DecodedMessage,
  type DecodedRecord,
  type DecodeError,
  type FrameRecord,
  joinName,
  MAX_MESSAGE_SAMPLES,
  type NameContext,
  type RecordTime,
} from './record';
import { parseFieldText, parseRecordTime, parseTimeKey, type TimeKey } from './scalars';

export const MAX_JSON_DEPTH = 16;

/** Keys that only wrap a list of samples, and are left out of their names. */
const BATCH_KEYS = new Set('signals samples data values batch readings records messages metrics points'.split(' '));
/** Beside `value`, these keys describe the sample and are not signals. */
const SAMPLE_METADATA_KEYS = new Set(['id', 'name', 'unit', 'raw_value', 'produced_at', 'created_at']);
/** In `[[time, value], …]`, a first number at least this large is a Unix time and not a cell of a matrix. */
const MIN_PAIR_TIME = 1e9;
/** The closing quote is optional, so that an unterminated string is scanned only once. */
const STRING_OR_NON_FINITE_PATTERN = /"[^"\\]*(?:\\.[^"\\]*)*"?|[+-]?\b(?:nan|inf(?:inity)?|ovf)\b/gi;

/** Parses JSON that may contain a bare `NaN` or `Infinity`, as Python and `printf` write them. */
export function parseLenientJson(text: string): unknown {
  const json = parseJson(text);
  if (json !== undefined) return json;
  return parseJson(text.replace(STRING_OR_NON_FINITE_PATTERN, (token) => (token[0] === '"' ? token : `"${token}"`)));
}

type JsonObject = Record<string, unknown>;

function findTimeField(object: JsonObject): (TimeKey & { key: string }) | undefined {
  let best: (TimeKey & { key: string }) | undefined;
  for (const key in object) {
    const timeKey = parseTimeKey(key);
    if (timeKey && (!best || timeKey.priority < best.priority))
      best = { key, priority: timeKey.priority, unit: timeKey.unit };
  }
  return best;
}

const isNamedSample = (object: JsonObject): boolean => typeof object.name === 'string' && 'value' in object;

/** Whether `items` are successive samples, and not the parts of one, such as the cells of a battery. */
function isBatch(items: unknown[], key: string | undefined): boolean {
  const [first, second] = items;
  if (!isRecord(first)) return false;
  if (key === undefined || isNamedSample(first)) return true;
  const timeKey = findTimeField(first)?.key;
  return timeKey !== undefined && (BATCH_KEYS.has(key) || !isRecord(second) || second[timeKey] !== first[timeKey]);
}

const isTimeValuePair = (item: unknown): item is [number, unknown] =>
  Array.isArray(item) && item.length === 2 && Number.isFinite(item[0]) && item[0] >= MIN_PAIR_TIME;

class RecordCollector {
  readonly records: DecodedRecord[] = [];
  readonly frames: FrameRecord[] = [];
  readonly errors: DecodeError[] = [];
  limitError: string | undefined;
  #sampleCount = 0;

  constructor(
    private readonly context: NameContext,
    private readonly hasDbc: boolean,
  ) {}

  readRoot(json: unknown): void {
    const { prefix } = this.context;
    const record = this.#createRecord(undefined, undefined);
    if (Array.isArray(json)) this.#readArray(json, prefix, undefined, record, 0);
    else if (isRecord(json)) this.#readObject(json, prefix, record, 0, true);
    else this.#addSample(record, this.#getValueName(prefix), json);
  }

  #createRecord(vehicle: string | undefined, time: RecordTime | undefined): DecodedRecord {
    return { vehicle, time, names: [], values: [], descriptions: undefined };
  }

  /** Consecutive named samples with one timestamp share a record, so that its time is resolved once. */
  #getRecord(vehicle: string | undefined, time: RecordTime | undefined, isNamed: boolean): DecodedRecord {
    const last = this.records.at(-1);
    const isSameTime = last?.time?.value === time?.value && last?.time?.unit === time?.unit;
    return isNamed && last && last.vehicle === vehicle && isSameTime ? last : this.#createRecord(vehicle, time);
  }

  /** Without a DBC file, a plain `id` beside `data` is more likely a sensor's. */
  #parseFrame(object: unknown): CanFrame | undefined {
    if (!isRecord(object) || !('data' in object) || (!this.hasDbc && 'id' in object)) return undefined;
    return parseJsonFrame(object);
  }

  #getValueName(path: string): string {
    return path === this.context.prefix ? this.context.valueName : path;
  }

  /** Only the first error is kept, since a message counts once. */
  #addError(reason: DecodeError['reason'], cause: string): void {
    if (this.errors.length === 0) this.errors.push({ reason, cause });
  }

  #addSample(record: DecodedRecord, name: string, field: unknown): void {
    const value = typeof field === 'string' ? parseFieldText(field) : Number(field ?? Number.NaN);
    if (++this.#sampleCount > MAX_MESSAGE_SAMPLES) this.limitError = `it has over ${MAX_MESSAGE_SAMPLES} values`;
    else if (!isValidName(name))
      this.#addError('bad_name', `a signal name must have 1 to ${MAX_NAME_LENGTH} characters`);
    else if (value === undefined) this.#addError('bad_value', `${name} is not a number, a boolean or a state word`);
    else {
      if (record.names.push(name) === 1) this.records.push(record);
      record.values.push(value);
    }
  }

  #readField(field: unknown, path: string, record: DecodedRecord, depth: number): void {
    if (typeof field !== 'object' || field === null) this.#addSample(record, path, field);
    else if (Array.isArray(field)) this.#readArray(field, path, '', record, depth);
    else this.#readObject(field as JsonObject, path, record, depth, false);
  }

  #isPastLimit(depth: number): boolean {
    if (depth >= MAX_JSON_DEPTH) this.limitError = `it is nested over ${MAX_JSON_DEPTH} levels deep`;
    return this.limitError !== undefined;
  }

  /** `key` is the array's key in the object at `parentPath`: undefined at the top level, and empty in an array. */
  #readArray(
    items: unknown[],
    parentPath: string,
    key: string | undefined,
    record: DecodedRecord,
    depth: number,
  ): void {
    if (this.#isPastLimit(depth)) return;
    const path = key ? joinName(parentPath, key) : parentPath;
    const batchPath = key && BATCH_KEYS.has(key) ? parentPath : path;
    if (isBatch(items, key) || this.#parseFrame(items[0])) {
      for (const item of items) {
        if (isRecord(item)) this.#readObject(item, batchPath, record, depth + 1, true);
        else this.#addError('bad_value', 'an item in a list of samples is not an object');
      }
    } else if (items.length > 0 && items.every(isTimeValuePair)) {
      for (const [value, field] of items)
        this.#readField(field, this.#getValueName(batchPath), this.#createRecord(record.vehicle, { value }), depth + 1);
    } else {
      const itemPrefix = path || this.context.valueName;
      for (const [index, item] of items.entries())
        this.#readField(item, joinName(itemPrefix, String(index)), record, depth + 1);
    }
  }

  /** `isSample` is true for the top level and for an item of a batch, and false for an object that is a field. */
  #readObject(object: JsonObject, path: string, parent: DecodedRecord, depth: number, isSample: boolean): void {
    if (this.#isPastLimit(depth)) return;
    const hasValue = 'value' in object;
    const hasVehicle = isSample && 'vehicle_id' in object;
    const vehicle = hasVehicle ? object.vehicle_id : parent.vehicle;
    const isNamed = isSample && isNamedSample(object);
    if (
      (hasVehicle && !isValidName(vehicle)) ||
      ((isNamed || (hasVehicle && 'name' in object && hasValue)) && !isValidName(object.name))
    ) {
      this.#addError('bad_name', `vehicle_id and name must be strings of 1 to ${MAX_NAME_LENGTH} characters`);
      return;
    }
    let timeField = findTimeField(object);
    // A nested `time`, as in `{"lap":{"time":83.2}}`, is a signal.
    if (!isSample && !hasValue && timeField?.key !== 'timestamp' && timeField?.key !== 'ts') timeField = undefined;
    const rawTime = timeField && object[timeField.key];
    if (timeField && Array.isArray(rawTime)) {
      this.#readColumns(object, timeField.key, path, parent, depth);
      return;
    }
    const time = parseRecordTime(rawTime, timeField?.unit);
    if (!time && rawTime != null)
      this.#addError('bad_timestamp', `${timeField?.key} is not a number or an ISO 8601 time, and was ignored`);
    const frame = isSample ? this.#parseFrame(object) : undefined;
    if (frame) {
      this.frames.push({ vehicle: vehicle as string | undefined, time: time ?? parent.time, frame });
      return;
    }
    const record =
      time || isSample ? this.#getRecord(vehicle as string | undefined, time ?? parent.time, isNamed) : parent;

    const valuePath = isNamed ? this.#getSampleName(object.name as string, hasVehicle ? '' : path) : path;
    for (const key in object) {
      const field = object[key];
      if (key === 'value') this.#readValue(object, isNamed ? valuePath : this.#getValueName(path), record, depth);
      else if (key === timeField?.key || (hasValue && SAMPLE_METADATA_KEYS.has(key))) continue;
      else if (hasVehicle && (isNamed || key === 'vehicle_id')) continue;
      else if (key === 'id' && typeof field === 'string') continue;
      else if (Array.isArray(field)) this.#readArray(field, valuePath, key, record, depth + 1);
      else this.#readField(field, joinName(valuePath, key), record, depth + 1);
    }
  }

  /** A topic that ends in the sample's own name does not repeat it. */
  #getSampleName(name: string, path: string): string {
    return path === name || path.endsWith(`.${name}`) ? path : joinName(path, name);
  }

  #readValue({ value, unit }: JsonObject, name: string, record: DecodedRecord, depth: number): void {
    this.#readField(value, name, record, depth + 1);
    if (!isValidName(unit) || record.names.at(-1) !== name) return;
    record.descriptions ??= [];
    record.descriptions.push({ name, unit });
  }

  /** Reads `{"ts":[1,2],"rpm":[900,950]}` as a batch. A field that is not a column belongs to the last row. */
  #readColumns(object: JsonObject, timeKey: string, path: string, parent: DecodedRecord, depth: number): void {
    const rowCount = (object[timeKey] as unknown[]).length;
    const isColumn = ([, field]: [string, unknown]): boolean => Array.isArray(field) && field.length === rowCount;
    const entries = Object.entries(object);
    const columns = entries.filter(isColumn) as [string, unknown[]][];
    const otherEntries = entries.filter((entry) => !isColumn(entry));
    const identifiers = otherEntries.filter(([key]) => key === 'vehicle_id' || key === 'name' || key === 'unit');
    for (let index = 0; index < rowCount && !this.limitError; index++) {
      const cells = columns.map(([key, column]) => [key === 'values' ? 'value' : key, column[index]]);
      const row = Object.fromEntries([...(index === rowCount - 1 ? otherEntries : identifiers), ...cells]);
      this.#readObject(row, path, parent, depth + 1, true);
    }
  }
}

/** Returns the records in `json`. A field that cannot be used is reported, and does not affect the others. */
export function readJsonRecords(json: unknown, context: NameContext, hasDbc = false): DecodedMessage {
  const collector = new RecordCollector(context, hasDbc);
  if (json !== null) collector.readRoot(json);
  const { records, frames, errors, limitError } = collector;
  if (limitError) return createRejectedMessage('too_large', limitError);
  if (records.length + frames.length > 0) for (const error of errors) error.reason = 'skipped_field';
  else if (errors.length === 0) return createRejectedMessage('bad_value', 'it contains no value');
  return { format: frames.length > 0 ? 'can-json' : 'json', records, frames, errors };
}
