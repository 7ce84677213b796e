/** The header and channel records of an `.ld` file. Numbers are little-endian, and a pointer of 0 means none. */
import { LogError } from '../../errors';
import { MAX_SIGNALS } from '../../log-builder';
import type { LogDetails } from '../../types';

const HEADER_BYTES = 1636;
const CHANNEL_RECORD_BYTES = 84;

export interface ChannelRecord {
  name: string;
  shortName: string;
  unit: string;
  dataOffset: number;
  sampleCount: number;
  /** 0, 3 and 5 are signed integers, and 7 and 8 are floats. */
  numberKind: number;
  sampleBytes: number;
  rateHz: number;
  shift: number;
  multiplier: number;
  divisor: number;
  decimals: number;
}

export class LdFile {
  readonly view: DataView;
  private readonly decoder = new TextDecoder('windows-1252');

  constructor(private readonly bytes: Uint8Array) {
    if (bytes.length < HEADER_BYTES) throw new LogError('The MoTeC log is cut short in its header.');
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  readDetails(): LogDetails {
    const event = this.readPointer(36);
    const venue = event && this.readPointer(event + 1152);
    const vehicle = venue && this.readPointer(venue + 1098);
    const readField = (record: number, offset: number, width: number) =>
      record ? this.readText(record + offset, width) : '';
    const details = {
      driver: this.readText(158, 64),
      vehicle: this.readText(222, 64) || readField(vehicle, 0, 64),
      venue: this.readText(350, 64) || readField(venue, 0, 64),
      session: this.readText(1508, 64) || readField(event, 64, 64),
      date: `${this.readText(94, 16).replace(/^(\d\d)\/(\d\d)\/(\d{4})$/, '$3-$2-$1')} ${this.readText(126, 16)}`.trim(),
      comment: this.readText(1572, 64) || readField(event, 128, 1024),
    };
    return Object.fromEntries(Object.entries(details).filter(([, value]) => value !== ''));
  }

  /** Follows the linked list of channels. `isComplete` is false if it leaves the file or loops before the header's count. */
  readChannels(): { channels: ChannelRecord[]; isComplete: boolean } {
    const channels = new Map<number, ChannelRecord>();
    let offset = this.readPointer(8);
    while (offset !== 0 && !channels.has(offset) && offset + CHANNEL_RECORD_BYTES <= this.bytes.length) {
      if (channels.size === MAX_SIGNALS)
        throw new LogError(`The file exceeds the limit of ${MAX_SIGNALS.toLocaleString('en')} channels.`);
      channels.set(offset, this.readChannel(offset));
      offset = this.readPointer(offset + 4);
    }
    return { channels: [...channels.values()], isComplete: channels.size >= this.view.getUint16(86, true) };
  }

  private readChannel(offset: number): ChannelRecord {
    const { view } = this;
    return {
      dataOffset: this.readPointer(offset + 8),
      sampleCount: view.getUint32(offset + 12, true),
      numberKind: view.getUint16(offset + 18, true),
      sampleBytes: view.getUint16(offset + 20, true),
      rateHz: view.getUint16(offset + 22, true),
      shift: view.getInt16(offset + 24, true),
      multiplier: view.getInt16(offset + 26, true),
      divisor: view.getInt16(offset + 28, true),
      decimals: view.getInt16(offset + 30, true),
      name: this.readText(offset + 32, 32),
      shortName: this.readText(offset + 64, 8),
      unit: this.readText(offset + 72, 12),
    };
  }

  private readPointer(offset: number): number {
    return offset + 4 <= this.bytes.length ? this.view.getUint32(offset, true) : 0;
  }

  private readText(offset: number, width: number): string {
    return this.decoder
      .decode(this.bytes.subarray(offset, offset + width))
      .split('\0')[0]!
      .trim();
  }
}
