import type { SourceFormat } from '../protocol/sources';
import { TIME_UNITS } from '../time/units';
import type { ParsedFrame } from './can/frame';
import { parseCandumpLine, parseSlcanLine } from './can/frame-parsers';
import { parseLenientJson, readJsonRecords } from './json-records';
import { createRejectedMessage, type DecodedMessage, joinName, type NameContext } from './record';
import { parseFieldText, parseNumber, parseTimeKey } from './scalars';
import { CsvLineReader } from './text/csv-lines';
import { parseInfluxLine } from './text/influx-line';
import { type ParsedLine, parsePairs } from './text/pairs';

export interface MessageDecoderOptions extends NameContext {
  hasDbc: boolean;
  /** The names of the CSV columns, for a source that sends no header. */
  columnNames?: readonly string[];
}

/** A control character other than white space, or a byte that is not UTF-8. */
const NOISE_PATTERN = /[^\P{Cc}\t\r\n]|\uFFFD/u;
const UP_TO_LAST_NOISE_PATTERN = /^.*(?:[^\P{Cc}\t]|\uFFFD)[^{(]*/su;
const BINARY_CAUSE = 'it is not text. On a serial port, check the baud rate';
const UNKNOWN_FORMAT_CAUSE = 'it is not a number, JSON, CSV, name:value pairs, InfluxDB line protocol or a CAN frame';
/** A payload up to this size that ends in several NULs is a binary integer, not a padded string. */
const MAX_INTEGER_BYTES = 8;

const isJsonStart = (text: string): boolean => text[0] === '{' || text[0] === '[';

function removeTrailingNuls(text: string): string {
  let end = text.length;
  while (text[end - 1] === '\0') end--;
  return text.length > MAX_INTEGER_BYTES || end === text.length - 1 ? text.slice(0, end) : text;
}

function createFrameMessage(format: SourceFormat, frame: ParsedFrame): DecodedMessage | undefined {
  if (frame === undefined) return undefined;
  if (frame === 'no data') return { format, records: [], frames: [], errors: [] };
  const time = frame.timeUs === undefined ? undefined : { value: frame.timeUs, unit: 'us' as const };
  return { format, records: [], frames: [{ frame, time }], errors: [] };
}

/** Detects the format of each message of one source, and decodes it. Its only state is the source's CSV header. */
export class MessageDecoder {
  readonly #csv: CsvLineReader;

  constructor(private readonly options: MessageDecoderOptions) {
    this.#csv = new CsvLineReader(options.columnNames);
  }

  /**
   * Decodes an MQTT payload or a datagram, which is one JSON text, one value or several lines. `json` is the result of
   * parsing `payload`, if the caller has it.
   */
  decodePayload(payload: string, json?: unknown): DecodedMessage[] {
    const text = json === undefined ? removeTrailingNuls(payload).trim() : payload;
    const parsed = json === undefined ? (parseNumber(text) ?? parseLenientJson(text)) : json;
    if (typeof parsed === 'object') return [readJsonRecords(parsed, this.options, this.options.hasDbc)];
    if (parsed !== undefined) return [this.#decodeValue(parsed)];
    if (NOISE_PATTERN.test(text)) return [createRejectedMessage('not_json', 'it is binary data, not text')];
    const lines = text.split(/[\r\n]+/).filter((line) => line.trim() !== '');
    // Without this test, the lines of damaged, indented JSON would be read one by one.
    if (isJsonStart(text) && parseLenientJson(lines[0]!) === undefined)
      return [createRejectedMessage('not_json', 'it is not valid JSON')];
    if (lines.length > 1) return lines.map((line) => this.decodeLine(line));
    const isWord = /^\p{L}[\p{L}\d_ -]*$/u.test(text) && !parseSlcanLine(text) && parseFieldText(text) !== undefined;
    const message = isWord ? this.#decodeValue(text) : this.#decodeText(text);
    return [message ?? createRejectedMessage('not_json', text === '' ? 'it is empty' : UNKNOWN_FORMAT_CAUSE)];
  }

  /** Decodes one line of a stream. */
  decodeLine(line: string): DecodedMessage {
    if (!NOISE_PATTERN.test(line))
      return this.#decodeText(line) ?? createRejectedMessage('bad_line', UNKNOWN_FORMAT_CAUSE);
    // Only JSON and `candump` show where they start, so only they can be recovered after noise.
    const tail = line.replace(UP_TO_LAST_NOISE_PATTERN, '');
    const recovered = tail[0] === '{' ? this.#decodeText(tail) : createFrameMessage('candump', parseCandumpLine(tail));
    const message = createRejectedMessage('bad_line', BINARY_CAUSE);
    return recovered?.format ? { ...recovered, errors: message.errors } : message;
  }

  #decodeValue(value: unknown): DecodedMessage {
    const message = readJsonRecords(value, this.options);
    if (message.format) message.format = typeof message.records[0]?.values[0] === 'string' ? 'word' : 'number';
    return message;
  }

  #decodeText(line: string): DecodedMessage | undefined {
    const message = this.#decodeSelfContainedLine(line.trim());
    if (message) {
      this.#csv.handleOtherFormat();
      return message;
    }
    const row = this.#csv.readLine(line.replace(/^ +/, '').trimEnd());
    if (row === undefined) return undefined;
    if (row === 'header') return { format: 'csv', records: [], frames: [], errors: [] };
    return 'reason' in row ? createRejectedMessage(row.reason, row.cause) : this.#decodeFields('csv', row);
  }

  #decodeSelfContainedLine(line: string): DecodedMessage | undefined {
    if (isJsonStart(line)) {
      const json = parseLenientJson(line);
      if (json === undefined) return createRejectedMessage('not_json', 'it is not valid JSON');
      return readJsonRecords(json, this.options, this.options.hasDbc);
    }
    const frameMessage =
      createFrameMessage('candump', parseCandumpLine(line)) ?? createFrameMessage('slcan', parseSlcanLine(line));
    if (frameMessage) return frameMessage;
    const influx = line.includes('=') ? parseInfluxLine(line) : undefined;
    if (influx) {
      const prefix = influx.nameParts.reduce(joinName, this.options.prefix);
      return this.#decodeFields('influx', influx, { prefix, valueName: prefix });
    }
    const pairs = parsePairs(line);
    return pairs && this.#decodeFields('pairs', pairs);
  }

  #decodeFields(
    format: SourceFormat,
    { fields, units }: ParsedLine,
    context: NameContext = this.options,
  ): DecodedMessage {
    const message = readJsonRecords(fields, context);
    const [record] = message.records;
    if (!record) return message;
    message.format = format;
    for (const [key, unit] of units ?? []) {
      if (record.time && parseTimeKey(key)) {
        record.time.unit ??= TIME_UNITS.find((timeUnit) => timeUnit === unit.replace(/[µμ]/, 'u'));
      } else if (key in fields) {
        record.descriptions ??= [];
        record.descriptions.push({ name: key === 'value' ? context.valueName : joinName(context.prefix, key), unit });
      }
    }
    return message;
  }
}
