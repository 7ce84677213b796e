import type { SignalDescription } from '../protocol/catalogue';
import type { SourceFormat } from '../protocol/sources';
import type { TimeUnit } from '../time/units';
import type { CanFrame } from './can/frame';

/** The limit for one MQTT message, datagram or line. */
export const MAX_MESSAGE_BYTES = 1024 * 1024;
export const MAX_MESSAGE_SAMPLES = 50_000;

/** A timestamp as the car sent it. Without `unit`, the unit must be inferred. An `iso` time has its `value` in µs. */
export interface RecordTime {
  value: number;
  unit?: TimeUnit | 'iso';
}

/** Samples of one vehicle that share a timestamp. */
export interface DecodedRecord {
  /** Set if the message names its vehicle. */
  vehicle?: string;
  /** Undefined if the message has no timestamp. */
  time: RecordTime | undefined;
  names: string[];
  /** A string is a state word, which a `StateTable` converts to a number. */
  values: (number | string)[];
  /** The units and state names of some of the signals. */
  descriptions?: SignalDescription[];
}

/** With `skipped_field`, the rest of the message is used. Each reason is a metric label. */
export type DecodeErrorReason =
  'not_json' | 'bad_name' | 'bad_timestamp' | 'bad_value' | 'bad_line' | 'bad_frame' | 'too_large' | 'skipped_field';

/** Input that could not be used. */
export interface DecodeError {
  reason: DecodeErrorReason;
  cause: string;
}

/** A CAN frame, which becomes a record once a DBC file has decoded it. */
export interface FrameRecord extends Pick<DecodedRecord, 'vehicle' | 'time'> {
  frame: CanFrame;
}

/** What the decoders found in one payload or line. */
export interface DecodedMessage {
  format?: SourceFormat;
  records: DecodedRecord[];
  frames: FrameRecord[];
  errors: DecodeError[];
}

/** What a message's topic contributes to its signal names. */
export interface NameContext {
  /** Precedes each field's path. It may be empty. */
  prefix: string;
  /** The name of a bare value, or of a top-level field called `value`. If empty, such a value is rejected. */
  valueName: string;
}

export function createRejectedMessage(reason: DecodeErrorReason, cause: string): DecodedMessage {
  return { records: [], frames: [], errors: [{ reason, cause }] };
}

export function joinName(prefix: string, part: string): string {
  return prefix === '' ? part : `${prefix}.${part}`;
}
