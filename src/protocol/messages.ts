/** The messages of the relay's protocol extension: one JSON object per SSE event or WebSocket frame. */
import * as v from 'valibot';
import { ColumnPacker, ColumnUnpacker, type FrameColumns, type FrameSample, ProtocolError } from './columns';
import { parseJson } from './record-buffer';
import type { FrameKind } from './request';
import type { WireSignal } from './signal';

export const PROTOCOL_VERSION = 1;

const integerSchema = v.pipe(v.number(), v.safeInteger());
const spanFields = { fromUs: integerSchema, toUs: integerSchema };

/**
 * The protocol's completeness guarantee: every subscribed sample whose ingest time is in [`fromUs`, `toUs`), outside
 * the `missing` spans, was sent on this stream before this message. The relay never assigns a later sample to that
 * range.
 */
const confirmedRangeFields = {
  ...spanFields,
  missing: v.array(v.object(spanFields)),
  /** The spans in which a vehicle's samples were delayed before the relay gave them timestamps. They are not clipped. */
  uncertain: v.optional(v.array(v.object({ vehicle: v.string(), ...spanFields }))),
};

export const ConfirmedRangeSchema = v.object(confirmedRangeFields);

/** The MQTT messages that the relay recently dropped for one reason. */
const MessageRejectionSchema = v.object({
  /** Absent if the relay has no samples of the messages' vehicle. */
  vehicle: v.optional(v.string()),
  reason: v.string(),
  /** The value of the limit that `reason` names, if any. */
  limit: v.optional(integerSchema),
  /** The topic of the first message. */
  topic: v.string(),
  count: integerSchema,
  /** When the messages of each signal were dropped. A heartbeat lists only the latest spans. */
  signals: v.optional(v.array(v.object({ name: v.string(), spans: v.array(v.object(spanFields)) }))),
});
const rejectionFields = { rejections: v.optional(v.array(MessageRejectionSchema)) };

const HelloSchema = v.object({
  type: v.literal('hello'),
  version: v.literal(PROTOCOL_VERSION),
  /** Changes each time a relay starts, so a client can detect a restart or a different replica. */
  instance: v.string(),
  vehicles: v.array(v.string()),
  nowUs: integerSchema,
  /** The start of the range that this stream's heartbeats confirm. Earlier samples require a replay. */
  liveFromUs: integerSchema,
  /** The sum of the steps of the relay's system clock since it started, if any. Every time on the stream includes it. */
  clockStepUs: v.optional(integerSchema),
  /** How long the relay retains samples. 0 if history is disabled. */
  windowUs: integerSchema,
  /** The start of the history on disk, which `since` reaches although it is older than `windowUs`. */
  historyFromUs: v.optional(integerSchema),
  /** History that the relay generated at startup, as the demo does. It does not continue an earlier instance's data. */
  generatedHistory: v.optional(v.object(spanFields)),
  brokerConnected: v.boolean(),
  ...rejectionFields,
});

/**
 * Sent once a second on a live stream. Its range starts where the previous one ended, and ends slightly before `nowUs`.
 */
const HeartbeatSchema = v.object({
  type: v.literal('heartbeat'),
  ...confirmedRangeFields,
  nowUs: integerSchema,
  brokerConnected: v.boolean(),
  /** Set while `toUs` is stopped until the broker reports whether it dropped messages. */
  checkingDrops: v.optional(v.boolean()),
  ...rejectionFields,
});

/**
 * Sent between replay frames, so that an interrupted replay can resume. Its range starts where the previous one ended.
 */
const ProgressSchema = v.object({ type: v.literal('progress'), ...confirmedRangeFields });

/**
 * Ends a replay and confirms its entire range. If `toUs` is before `until`, the client requests the remainder from
 * `toUs`.
 */
const ReplaySummarySchema = v.object({
  type: v.literal('account'),
  ...confirmedRangeFields,
  rows: integerSchema,
  /** The replay reached the row limit at `toUs`. */
  truncated: v.boolean(),
  /** History is disabled, so a retry cannot succeed. */
  unavailable: v.boolean(),
});

/**
 * The last message of a stream that the relay closes. It also reports a rejected WebSocket request, because browsers do
 * not expose the HTTP response.
 */
const ServerNoticeSchema = v.object({
  type: v.literal('notice'),
  code: v.picklist([
    'bad_request',
    'unauthorized',
    'limit_exceeded',
    'at_capacity',
    'too_slow',
    'shutting_down',
    'clock_step',
  ]),
  /** The equivalent HTTP status. */
  status: integerSchema,
  error: v.string(),
});

const frameFields = { vehicle: v.string(), lane: v.picklist(['live', 'replay']) };
const ColumnsHeaderSchema = v.object(frameFields);
const RowsFrameSchema = v.object({
  ...frameFields,
  ingestUs: v.array(integerSchema),
  rows: v.array(
    v.looseObject({
      timestamp: integerSchema,
      vehicle_id: v.string(),
      name: v.string(),
      value: v.nullable(v.number()),
    }),
  ),
});
const ControlMessageSchema = v.variant('type', [
  HelloSchema,
  HeartbeatSchema,
  ProgressSchema,
  ReplaySummarySchema,
  ServerNoticeSchema,
]);
const CONTROL_TYPES = new Set<unknown>(ControlMessageSchema.options.map((option) => option.entries.type.literal));

export type ControlMessage = v.InferOutput<typeof ControlMessageSchema>;
export type MessageRejection = v.InferOutput<typeof MessageRejectionSchema>;
export type ReplaySummary = v.InferOutput<typeof ReplaySummarySchema>;
export type ServerNotice = v.InferOutput<typeof ServerNoticeSchema>;
export type ConfirmedRange = v.InferOutput<typeof ConfirmedRangeSchema>;
export type SampleOrigin = v.InferOutput<typeof frameFields.lane>;

/** A decoded `columns` or `rows` frame. The receiver owns the arrays. */
export interface SamplesMessage extends FrameColumns {
  type: 'samples';
  vehicle: string;
  /** Whether the samples are live or replayed. The field has the same name as on the wire. */
  lane: SampleOrigin;
  /** With `frames=rows`, the same samples with all of Mapache's fields. */
  records?: WireSignal[];
}

/** Shortens each column of `message` to `rowCount`, in place. */
export function truncateSamples({ names, carUs, ingestUs, values, records }: SamplesMessage, rowCount: number): void {
  for (const column of [names, carUs, ingestUs, values, records ?? []]) column.splice(rowCount);
}

export type RelayMessage = ControlMessage | SamplesMessage;

/** Whether a stream's first SSE data or WebSocket frame is a relay's `hello`. Mapache always sends an array first. */
export function isHelloMessage(text: string): boolean {
  return text.startsWith('{"type":"hello"');
}

export function encodeControlMessage({ type, ...fields }: ControlMessage): string {
  return JSON.stringify({ type, ...fields });
}

/**
 * Creates an encoder for the frames of one stream. A sample's `json` is its Mapache row, which only `rows` frames use.
 */
export function createFrameEncoder(
  type: FrameKind,
): (vehicle: string, origin: SampleOrigin, samples: readonly (FrameSample & { json: string })[]) => string {
  const packer = new ColumnPacker();
  return (vehicle, origin, samples) => {
    if (type === 'columns') return JSON.stringify({ type, vehicle, lane: origin, ...packer.pack(samples) });
    const header = JSON.stringify({ type, vehicle, lane: origin, ingestUs: samples.map((sample) => sample.ingestUs) });
    return `${header.slice(0, -1)},"rows":[${samples.map((sample) => sample.json).join(',')}]}`;
  };
}

function validateMessage<Schema extends v.GenericSchema>(
  schema: Schema,
  message: { type: unknown },
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, message, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new ProtocolError(`a ${message.type} message has an invalid ${v.getDotPath(issue)}: ${issue.message}`);
}

function decodeRows(message: { type: unknown; rows?: unknown }): SamplesMessage {
  const { vehicle, lane, ingestUs } = validateMessage(RowsFrameSchema, message);
  // Use the original objects, because the schema's output does not preserve the order of their fields.
  const records = message.rows as WireSignal[];
  if (records.length !== ingestUs.length)
    throw new ProtocolError('a rows frame has ingestUs and rows of different lengths');
  for (const record of records) record.value ??= Number.NaN;
  return {
    type: 'samples',
    vehicle,
    lane,
    names: records.map((record) => record.name),
    carUs: records.map((record) => record.timestamp),
    ingestUs,
    values: records.map((record) => record.value),
    records,
  };
}

function parseMessage(text: string): { type: unknown } {
  const message = parseJson(text) as { type?: unknown } | null | undefined;
  if (message === undefined) throw new ProtocolError('a message is not valid JSON');
  if (typeof message?.type !== 'string') throw new ProtocolError('a message has no type');
  return message as { type: unknown };
}

/**
 * Creates a decoder for one stream. Call it with each SSE event's data or each WebSocket frame, in order. It returns
 * undefined for an unknown message type, and throws a {@link ProtocolError} for a malformed message.
 */
export function createMessageDecoder(): (text: string) => RelayMessage | undefined {
  const unpacker = new ColumnUnpacker();
  return (text) => {
    const message = parseMessage(text);
    if (message.type === 'columns') {
      return { type: 'samples', ...validateMessage(ColumnsHeaderSchema, message), ...unpacker.unpack(message) };
    }
    if (message.type === 'rows') return decodeRows(message);
    return CONTROL_TYPES.has(message.type) ? validateMessage(ControlMessageSchema, message) : undefined;
  };
}
