import { MAX_EXTENDED_ID, MAX_FRAME_BYTES, type ParsedFrame } from '../../../decoders/can/frame';
import { SECOND_US } from '../../../time/units';

const TIMED_LINE = /^\s*(\d+[.,]\d+)\s+(.*)/;
const CLASSIC_FRAME = /^(\d+)\s+([\da-f]+)(x?)\s+(Rx|Tx|TxRq)\s+([dr])\b\s*([\da-f]*)\s*(.*)/i;
/** After the id come an optional name, the BRS and ESI flags, the length code and the byte count. */
const FD_FRAME =
  /^CANFD\s+(\d+)\s+(Rx|Tx|TxRq)\s+([\da-f]+)(x?)\s+(?:[a-z_]\S*\s+)?[01]\s+[01]\s+[\da-f]+\s+(\d+)\s*(.*)/i;
const DAMAGED_FRAME = /^(?:CANFD\s+)?\d+\s(?!.*ErrorFrame).*\b[RT]x\b/i;
const HEADER_LINE = /^\s*(?:date\s|(?:no )?internal events|(?:begin|end) triggerblock|\/\/)/i;
const BASE_LINE = /^\s*base\s+(hex|dec)(?:\s+timestamps\s+(absolute|relative))?/i;
const SPACE = 32;
/** By character code, the value of a hexadecimal digit, or -1. */
const DIGIT_VALUES = Int8Array.from({ length: 128 }, (_, code) =>
  /[\da-f]/i.test(String.fromCharCode(code)) ? Number.parseInt(String.fromCharCode(code), 16) : -1,
);

/** Returns the first `count` bytes in `text`, or undefined if any is absent or invalid. It makes no string for each. */
function parseBytes(text: string, count: number, radix: 10 | 16): number[] | undefined {
  const bytes: number[] = [];
  for (let index = 0; bytes.length < count;) {
    while (index < text.length && text.charCodeAt(index) <= SPACE) index++;
    const start = index;
    let byte = 0;
    for (; index < text.length && text.charCodeAt(index) > SPACE; index++) {
      const digit = DIGIT_VALUES[text.charCodeAt(index)] ?? -1;
      if (digit < 0 || digit >= radix) return undefined;
      byte = byte * radix + digit;
    }
    if (byte > 255 || index === start || (radix === 16 ? index - start !== 2 : index - start > 3)) return undefined;
    bytes.push(byte);
  }
  return bytes;
}

export function isAscFrameLine(line: string): boolean {
  const event = TIMED_LINE.exec(line)?.[2] ?? '';
  return CLASSIC_FRAME.test(event) || FD_FRAME.test(event);
}

/** Parses the lines of a Vector `.asc` log in order. Times are from the start of the measurement. */
export class AscParser {
  private radix: 10 | 16 = 16;
  /** Whether each time is relative to the previous event. */
  private hasRelativeTimes = false;
  private seconds = 0;

  /** Header lines, and events other than data frames, give `'no data'`. */
  parseLine(line: string): ParsedFrame {
    const [, time, event] = TIMED_LINE.exec(line) ?? [];
    if (event === undefined) return this.parseHeaderLine(line);
    this.seconds = Number(time!.replace(',', '.')) + (this.hasRelativeTimes ? this.seconds : 0);
    const classic = CLASSIC_FRAME.exec(event);
    if (classic) {
      const [, bus, id, idSuffix, direction, type, lengthCode, bytes] = classic;
      if (type!.toLowerCase() === 'r') return 'no data';
      const byteCount = Math.min(Number.parseInt(lengthCode!, this.radix), 8);
      return this.createFrame(bus!, direction!, id!, idSuffix!, byteCount, bytes!);
    }
    const [, bus, direction, id, idSuffix, byteCount, bytes] = FD_FRAME.exec(event) ?? [];
    if (bus) return this.createFrame(bus, direction!, id!, idSuffix!, Number(byteCount), bytes!);
    return DAMAGED_FRAME.test(event) ? undefined : 'no data';
  }

  private parseHeaderLine(line: string): ParsedFrame {
    const [, base, timestamps] = BASE_LINE.exec(line.toLowerCase()) ?? [];
    if (!base) return HEADER_LINE.test(line) ? 'no data' : undefined;
    this.radix = base === 'hex' ? 16 : 10;
    this.hasRelativeTimes = timestamps === 'relative';
    return 'no data';
  }

  private createFrame(
    bus: string,
    direction: string,
    idText: string,
    idSuffix: string,
    byteCount: number,
    bytesText: string,
  ): ParsedFrame {
    // A transmit request is logged again when the frame is sent.
    if (direction.length > 2) return 'no data';
    const { radix } = this;
    const id = Number(radix === 16 ? `0x${idText}` : idText);
    if (!(id <= MAX_EXTENDED_ID && byteCount <= MAX_FRAME_BYTES)) return undefined;
    const data = parseBytes(bytesText, byteCount, radix);
    if (!data) return undefined;
    return { id, isExtended: idSuffix !== '', data, bus, timeUs: Math.round(this.seconds * SECOND_US) };
  }
}
