import type { ByteSource, ReadOptions } from './types';

/** Small chunks keep their temporary objects in the young generation, and make progress reports smooth. */
const MAX_CHUNK_BYTES = 64 * 1024;
const LF = 10;

/** Uses a reader, because Safari cannot iterate a ReadableStream. */
async function* readStreamChunks(stream: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel();
  }
}

export async function* readChunks(source: ByteSource): AsyncGenerator<Uint8Array> {
  if ('stream' in source) yield* readStreamChunks(source.stream());
  else yield* 'getReader' in source ? readStreamChunks(source) : source;
}

export function concatBytes(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const joined = new Uint8Array(parts.reduce((total, part) => total + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

/** Reads a source in requested sizes, regardless of its own chunk boundaries. */
export class ByteReader {
  /** The number of bytes consumed. */
  position = 0;
  private readonly chunks: AsyncGenerator<Uint8Array>;
  private isMidLine = false;
  private buffered: Uint8Array = new Uint8Array();

  constructor(
    source: ByteSource,
    private readonly onProgress: ReadOptions['onProgress'],
  ) {
    this.chunks = readChunks(source);
  }

  /** Returns the next `count` bytes, or fewer at the end, without consuming them. */
  async peek(count: number): Promise<Uint8Array> {
    const parts = this.buffered.length > 0 ? [this.buffered] : [];
    for (let length = this.buffered.length; length < count;) {
      const next = await this.chunks.next();
      if (next.done) break;
      parts.push(next.value);
      length += next.value.length;
    }
    this.buffered = parts.length === 1 ? parts[0]! : concatBytes(parts);
    return this.buffered.subarray(0, count);
  }

  async read(count: number): Promise<Uint8Array> {
    const bytes = await this.peek(count);
    this.buffered = this.buffered.subarray(bytes.length);
    this.position += bytes.length;
    this.onProgress?.(this.position);
    return bytes;
  }

  /** Consumes the rest of the source, or returns undefined if it exceeds `maxBytes`. It reports no progress. */
  async readRemaining(expectedBytes: number, maxBytes: number): Promise<Uint8Array<ArrayBuffer> | undefined> {
    if (expectedBytes > maxBytes) return undefined;
    let buffer = new ArrayBuffer(expectedBytes);
    let length = 0;
    for (await this.peek(1); this.buffered.length > 0; await this.peek(1)) {
      const endOffset = length + this.buffered.length;
      if (endOffset > maxBytes) return undefined;
      if (endOffset > buffer.byteLength) buffer = buffer.transfer(Math.min(2 * endOffset, maxBytes));
      new Uint8Array(buffer).set(this.buffered, length);
      length = endOffset;
      this.buffered = new Uint8Array();
    }
    this.position += length;
    return new Uint8Array(buffer.transfer(length));
  }

  /** Whether the bytes at `offset` from the current position are the Latin-1 characters of `signature`. */
  async hasSignature(signature: string, offset = 0): Promise<boolean> {
    return String.fromCharCode(...(await this.peek(offset + signature.length)).subarray(offset)) === signature;
  }

  /**
   * Consumes the next chunk without copying. It holds complete lines, except that a line split by the source comes as
   * separate fragments.
   */
  async readLines(): Promise<Uint8Array> {
    await this.peek(1);
    const chunk = this.buffered.subarray(0, MAX_CHUNK_BYTES);
    const end = (this.isMidLine ? chunk.indexOf(LF) : chunk.lastIndexOf(LF)) + 1;
    this.isMidLine = end === 0;
    return this.read(end || chunk.length);
  }

  async close(): Promise<void> {
    await this.chunks.return(undefined);
  }
}
