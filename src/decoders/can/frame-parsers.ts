import { SECOND_US } from '../../time/units';
import { type CanFrame, MAX_EXTENDED_ID, MAX_FRAME_BYTES, MAX_STANDARD_ID, type ParsedFrame } from './frame';

const CANDUMP_LOG_LINE =
  /^\s*(?:\((\d+\.\d+)\)\s+)?(?:(\S+)\s+)?([\da-f]{3}|[\da-f]{8})#(?:(R\d?)|(?:#[\da-f])?([\da-f]{0,128}))(?:_[\da-f])?(?:\s+[RT])?\s*$/i;
const CANDUMP_TABLE_LINE =
  /^\s*(?:\((\d+\.\d+)\)\s+)?(\S+)\s+([\da-f]{3}|[\da-f]{8})\s+\[(\d\d?)\](?:\s+(remote request|.*ERRORFRAME)|((?:\s+[\da-f]{2}){0,64})(?:\s+'.*')?)\s*$/i;
const SLCAN_LINE = /^(?:([trdb])([\dA-Fa-f]{3})|([TRDB])([\dA-Fa-f]{8}))([\dA-Fa-f])([\dA-Fa-f]*)$/;
const SLCAN_TIMESTAMP_DIGITS = 4;
/** The payload size for each data length code of CAN FD. */
const FD_BYTE_COUNTS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64];

const getDigitValue = (characterCode: number): number => (characterCode & 15) + 9 * (characterCode >> 6);

/** `hex` must be valid. A plain array, because `Uint8Array.fromHex` allocates a buffer that costs more than decoding. */
function parseHexBytes(hex: string): number[] {
  const bytes: number[] = [];
  for (let index = 0; index < hex.length; index += 2)
    bytes.push(16 * getDigitValue(hex.charCodeAt(index)) + getDigitValue(hex.charCodeAt(index + 1)));
  return bytes;
}

function createFrame(idDigits: string, hex: string, seconds?: string, bus?: string): ParsedFrame {
  const id = Number.parseInt(idDigits, 16);
  const isExtended = idDigits.length === 8;
  // SocketCAN sets a bit above the id in an error frame.
  if (id > MAX_EXTENDED_ID) return 'no data';
  if (hex.length % 2 !== 0 || (!isExtended && id > MAX_STANDARD_ID)) return undefined;
  const timeUs = seconds === undefined ? undefined : Math.round(Number(seconds) * SECOND_US);
  return { id, isExtended, data: parseHexBytes(hex), bus, timeUs };
}

/** Parses `(1631416514.717133) can0 0D3#0006E0` from `candump -L`, or `can0 0D3 [3] 00 06 E0` from plain `candump`. */
export function parseCandumpLine(line: string): ParsedFrame {
  const logFields = CANDUMP_LOG_LINE.exec(line);
  if (logFields)
    return logFields[4] ? 'no data' : createFrame(logFields[3]!, logFields[5]!, logFields[1], logFields[2]);
  const [, seconds, bus, idDigits, byteCount, noDataText, bytes = ''] = CANDUMP_TABLE_LINE.exec(line) ?? [];
  if (idDigits === undefined) return undefined;
  if (noDataText) return 'no data';
  const hex = bytes.replace(/\s/g, '');
  return hex.length === 2 * Number(byteCount) ? createFrame(idDigits, hex, seconds, bus) : undefined;
}

/** Parses an slcan frame such as `t1232AABB`. The adapter's optional timestamp wraps every minute, and is ignored. */
export function parseSlcanLine(line: string): ParsedFrame {
  const fields = SLCAN_LINE.exec(line.trim());
  if (!fields) return undefined;
  const type = (fields[1] ?? fields[3]!).toLowerCase();
  const lengthCode = Number.parseInt(fields[5]!, 16);
  const digits = fields[6]!;
  const dataDigitCount = type === 'r' ? 0 : 2 * (type === 't' ? Math.min(lengthCode, 8) : FD_BYTE_COUNTS[lengthCode]!);
  if (digits.length !== dataDigitCount && digits.length !== dataDigitCount + SLCAN_TIMESTAMP_DIGITS) return undefined;
  return type === 'r' ? 'no data' : createFrame(fields[2] ?? fields[4]!, digits.slice(0, dataDigitCount));
}

function isIntegerUpTo(value: unknown, max: number): value is number {
  return typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= max;
}

function parseJsonData(data: unknown): ArrayLike<number> | undefined {
  if (Array.isArray(data))
    return data.length <= MAX_FRAME_BYTES && data.every((byte) => isIntegerUpTo(byte, 255)) ? data : undefined;
  const hex = typeof data === 'string' ? data.replace(/^0x|\s/gi, '') : undefined;
  return hex !== undefined && /^(?:[\da-f]{2}){0,64}$/i.test(hex) ? parseHexBytes(hex) : undefined;
}

/**
 * Reads a frame from parsed JSON such as `{"canId":291,"data":[170,187]}`. The id is `canId`, `can_id`, `arbitration_id`
 * or `id`: a number, or a string that starts with `0x`. `data` is an array of bytes or a hexadecimal string. The caller
 * reads the time, whose unit JSON does not fix.
 */
export function parseJsonFrame(fields: Readonly<Record<string, unknown>>): CanFrame | undefined {
  const idField = fields.canId ?? fields.can_id ?? fields.arbitration_id ?? fields.id;
  const id = typeof idField === 'string' && /^0x[\da-f]+$/i.test(idField) ? Number(idField) : idField;
  if (!isIntegerUpTo(id, MAX_EXTENDED_ID)) return undefined;
  const data = parseJsonData(fields.data);
  const isExtended = fields.extended ?? fields.isExtended ?? fields.is_extended_id;
  const { bus } = fields;
  return (
    data && {
      id,
      isExtended: typeof isExtended === 'boolean' ? isExtended : undefined,
      data,
      bus: typeof bus === 'string' || typeof bus === 'number' ? String(bus) : undefined,
    }
  );
}
