/** Parses the argument of `--input`. Every command loads this module, so it must import only small modules. */
import { TIME_UNITS, type TimeUnit } from '../../../time/units';

export type InputAddress =
  | { kind: 'stdin' }
  | { kind: 'serial'; path: string; baudRate: number /** Set for an slcan adapter. */; canBitRate?: number }
  | { kind: 'udp' | 'tcp'; host: string; port: number };

export interface ParsedInput {
  address: InputAddress;
  vehicle?: string;
  timeUnit?: TimeUnit;
  columnNames?: string[];
}

/** The index of each is the digit of slcan's `S` command. */
export const SLCAN_BIT_RATES = [10, 20, 50, 100, 125, 250, 500, 800, 1000].map((kilobits) => kilobits * 1000);

const DEFAULT_BAUD_RATE = 115_200;
const COMMON_PARAMETERS = ['vehicle', 'time-unit', 'columns'];

/** Its message says what to give instead. */
export class InputSyntaxError extends Error {}

export function parseTimeUnit(text: string): TimeUnit {
  const unit = TIME_UNITS.find((candidate) => candidate === text.replace(/[µμ]/, 'u'));
  if (!unit) throw new InputSyntaxError('The time unit must be s, ms, us or ns.');
  return unit;
}

export function parseColumnNames(text: string): string[] {
  const names = text.split(',').map((name) => name.trim());
  if (names.includes('')) throw new InputSyntaxError('Give a name for each column, such as time,rpm,speed.');
  return names;
}

function parseSerialAddress(path: string, parameters: URLSearchParams): InputAddress {
  const baudText = parameters.get('baud') ?? String(DEFAULT_BAUD_RATE);
  const bitRateText = parameters.get('bitrate');
  const canBitRate = bitRateText === null ? undefined : Number(bitRateText.replace(/k$/i, 'e3').replace(/M$/i, 'e6'));
  if (path === '') throw new InputSyntaxError('Give the device, as in serial:/dev/ttyUSB0 or serial:COM3.');
  if (!/^[1-9]\d{0,7}$/.test(baudText)) throw new InputSyntaxError('baud must be a whole number, such as 115200.');
  if (canBitRate !== undefined && !SLCAN_BIT_RATES.includes(canBitRate))
    throw new InputSyntaxError(`bitrate must be one of ${SLCAN_BIT_RATES.join(', ')}.`);
  return { kind: 'serial', path, baudRate: Number(baudText), canBitRate };
}

function parseAddress(location: string, parameters: URLSearchParams): InputAddress {
  if (location === '-') return { kind: 'stdin' };
  if (location.startsWith('serial:')) return parseSerialAddress(location.replace(/^serial:(?:\/\/)?/, ''), parameters);
  const [, kind, ipv6, host = ipv6, port] =
    /^(udp|tcp):\/\/(?:\[([^\]]+)\]|([^:/@[\]]+)):(\d+)\/?$/.exec(location) ?? [];
  if ((kind !== 'udp' && kind !== 'tcp') || !host)
    throw new InputSyntaxError('Give -, serial:PATH?baud=115200, udp://HOST:PORT or tcp://HOST:PORT.');
  if (Number(port) < 1 || Number(port) > 65_535) throw new InputSyntaxError('The port must be from 1 to 65535.');
  return { kind, host, port: Number(port) };
}

/** Throws an {@link InputSyntaxError} if `text` is invalid. */
export function parseInput(text: string): ParsedInput {
  const [location = ''] = text.split('?', 1);
  const parameters = new URLSearchParams(text.slice(location.length));
  const address = parseAddress(location, parameters);
  const knownKeys = [...(address.kind === 'serial' ? ['baud', 'bitrate'] : []), ...COMMON_PARAMETERS];
  const unknownKey = parameters.keys().find((key) => !knownKeys.includes(key));
  if (unknownKey !== undefined)
    throw new InputSyntaxError(`${unknownKey} is not a parameter of this input. Use ${knownKeys.join(', ')}.`);
  const [vehicle, timeUnit, columns] = COMMON_PARAMETERS.map((key) => parameters.get(key) ?? undefined);
  return {
    address,
    vehicle,
    timeUnit: timeUnit === undefined ? undefined : parseTimeUnit(timeUnit),
    columnNames: columns === undefined ? undefined : parseColumnNames(columns),
  };
}

export function formatInputAddress(address: InputAddress): string {
  if (address.kind === 'stdin') return 'standard input';
  if (address.kind === 'serial') return `serial:${address.path}`;
  return `${address.kind}://${address.host.includes(':') ? `[${address.host}]` : address.host}:${address.port}`;
}
