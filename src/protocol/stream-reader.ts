import { ProtocolError } from './columns';
import { JsonArrayReader } from './json-array-reader';
import {
  createMessageDecoder,
  isHelloMessage,
  type RelayMessage,
  type SampleOrigin,
  type SamplesMessage,
} from './messages';
import { parseJson, RecordBuffer } from './record-buffer';
import { createTimestampParser, toWireSignal } from './rows';
import { SseParser } from './sse-parser';

/**
 * An event parsed from a relay or Mapache stream. Mapache's samples are converted to the relay's format, with an
 * `ingestUs` of NaN if the publisher omitted `created_at`.
 */
export type StreamEvent =
  | RelayMessage
  | { type: 'array-start' | 'array-end' | 'keepalive' | 'malformed' }
  | { type: 'oversize'; name: string | undefined }
  /** A relay message or a backfill array is invalid, so no later range of this stream can be confirmed. */
  | { type: 'broken'; reason: string };

/** Parses one SSE or WebSocket stream from Mapache or a relay. Chunks may be split at any character. */
export class StreamReader {
  private events: StreamEvent[] = [];
  /** Collects consecutive Mapache samples of one vehicle. It is the last element of `events`. */
  private currentBatch: SamplesMessage | undefined;
  private arrayReader: JsonArrayReader | undefined;
  /** Set once a `hello` has identified the server as a relay. */
  private decodeMessage: ((text: string) => RelayMessage | undefined) | undefined;
  private isInMessage = false;
  private readonly parseCreatedAt = createTimestampParser();
  private readonly recordBuffer = new RecordBuffer((name) =>
    this.emit(this.decodeMessage ? { type: 'broken', reason: 'a message exceeds 16 MiB' } : { type: 'oversize', name }),
  );
  private readonly sseParser = new SseParser({
    onData: (fragment, eventName) => this.appendToMessage(fragment, eventName),
    onEventEnd: (eventName) => this.endMessage(eventName),
    onComment: () => this.emit({ type: 'keepalive' }),
  });

  /** `includeRecords` is whether batches of Mapache's samples also have the original `records`. */
  constructor(private readonly includeRecords: boolean) {}

  readSse(chunk: string): StreamEvent[] {
    this.sseParser.push(chunk);
    return this.takeEvents();
  }

  readFrames(frames: readonly string[]): StreamEvent[] {
    for (const frame of frames) {
      this.appendToMessage(frame, '');
      this.endMessage('');
    }
    return this.takeEvents();
  }

  private takeEvents(): StreamEvent[] {
    const { events } = this;
    this.events = [];
    this.currentBatch = undefined;
    return events;
  }

  private emit(event: StreamEvent): void {
    this.currentBatch = undefined;
    this.events.push(event);
  }

  private appendToMessage(fragment: string, eventName: string): void {
    let remainingText = fragment;
    if (!this.isInMessage) {
      remainingText = fragment.trimStart();
      if (remainingText === '') return;
      this.isInMessage = true;
      if (remainingText[0] === '[' && !this.decodeMessage && (eventName === 'backfill' || eventName === '')) {
        this.emit({ type: 'array-start' });
        this.arrayReader = new JsonArrayReader(this.recordBuffer, (record) => this.addRecord(record, 'replay'));
        remainingText = remainingText.slice(1);
      }
    }
    if (!this.arrayReader) this.recordBuffer.append(remainingText);
    else if (!this.arrayReader.isClosed) {
      this.arrayReader.push(remainingText);
      if (this.arrayReader.isClosed) this.emit({ type: 'array-end' });
    }
  }

  private endMessage(eventName: string): void {
    const { arrayReader, isInMessage } = this;
    this.arrayReader = undefined;
    this.isInMessage = false;
    const text = this.recordBuffer.takeText();
    if (!isInMessage || text === undefined) return;
    if (arrayReader) {
      if (!arrayReader.isClosed) this.emit({ type: 'broken', reason: 'a backfill ended in the middle of its array' });
      return;
    }
    if (!this.decodeMessage && isHelloMessage(text)) this.decodeMessage = createMessageDecoder();
    if (this.decodeMessage) this.addRelayMessage(this.decodeMessage, text);
    else if (eventName === 'signal' || eventName === '') this.addRecord(parseJson(text), 'live');
  }

  private addRelayMessage(decodeMessage: (text: string) => RelayMessage | undefined, text: string): void {
    try {
      const message = decodeMessage(text);
      if (message) this.emit(message);
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      this.emit({ type: 'broken', reason: error.message });
    }
  }

  private addRecord(record: unknown, origin: SampleOrigin): void {
    const signal = toWireSignal(record);
    if (!signal) {
      this.emit({ type: 'malformed' });
      return;
    }
    if (this.currentBatch?.vehicle !== signal.vehicle_id) {
      const vehicle = signal.vehicle_id;
      this.currentBatch = { type: 'samples', vehicle, lane: origin, names: [], carUs: [], ingestUs: [], values: [] };
      if (this.includeRecords) this.currentBatch.records = [];
      this.events.push(this.currentBatch);
    }
    const { names, carUs, ingestUs, values, records } = this.currentBatch;
    names.push(signal.name);
    carUs.push(signal.timestamp);
    ingestUs.push(this.parseCreatedAt(signal.created_at));
    values.push(signal.value);
    records?.push(signal);
  }
}
