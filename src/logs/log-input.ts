import type { ByteReader } from './byte-reader';
import { LogError } from './errors';
import { LogBuilder } from './log-builder';
import { openTextStream, type TextStream } from './text-stream';
import { DEFAULT_VEHICLE, type ReadOptions } from './types';

const MAX_BINARY_BYTES = 2000 * 2 ** 20;

/** One file being read: its bytes or text, the caller's options, and the builder that receives its samples. */
export class LogInput {
  readonly builder: LogBuilder;
  private text: TextStream | undefined;

  constructor(
    readonly bytes: ByteReader,
    readonly options: ReadOptions,
  ) {
    this.builder = new LogBuilder(() => Math.min(1, bytes.position / (options.sizeBytes ?? 0)) || 1);
  }

  /** The id for samples whose vehicle the file does not name. */
  get defaultVehicle(): string {
    return this.options.defaultVehicle ?? DEFAULT_VEHICLE;
  }

  /**
   * Returns the rest of a binary file whose parts point to one another. Decoding then takes most of the time, so the
   * reader reports progress with `reportProgress`.
   */
  async readWholeFile(): Promise<Uint8Array<ArrayBuffer>> {
    const file = await this.bytes.readRemaining(this.options.sizeBytes ?? 0, MAX_BINARY_BYTES);
    if (!file) throw new LogError(`The file exceeds the limit of ${MAX_BINARY_BYTES / 2 ** 20} MiB for its format.`);
    return file;
  }

  reportProgress(fraction: number): void {
    this.options.onProgress?.(Math.round(fraction * this.bytes.position));
  }

  /**
   * Returns the file as text, and throws if it is blank or cannot be decoded. The first call consumes the start of
   * `bytes`, and later calls return the same stream.
   */
  async getText(): Promise<TextStream> {
    this.text ??= await openTextStream(this.bytes, this.options.encoding);
    if (this.text.head.trim() === '') throw new LogError('The file is empty.');
    return this.text;
  }
}
