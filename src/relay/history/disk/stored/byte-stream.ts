/** Appends to a buffer that the caller has made large enough. */
export class ByteWriter {
  offset = 0;

  constructor(readonly buffer: Buffer) {}

  /** Writes a safe integer of 0 or more, in 7 bits a byte. */
  writeUnsigned(value: number): void {
    let remainder = value;
    for (; remainder >= 128; remainder = Math.floor(remainder / 128)) this.buffer[this.offset++] = remainder | 128;
    this.buffer[this.offset++] = remainder;
  }

  writeSigned(value: number): void {
    this.writeUnsigned(value < 0 ? 1 : 0);
    this.writeUnsigned(Math.abs(value));
  }

  writeDouble(value: number): void {
    this.offset = this.buffer.writeDoubleLE(value, this.offset);
  }

  writeBytes(bytes: Uint8Array): void {
    this.writeUnsigned(bytes.length);
    this.buffer.set(bytes, this.offset);
    this.offset += bytes.length;
  }
}

/** Reads what a {@link ByteWriter} wrote. */
export class ByteReader {
  offset = 0;

  constructor(readonly buffer: Buffer) {}

  readUnsigned(): number {
    let byte = this.buffer[this.offset++]!;
    if (byte < 128) return byte;
    let value = byte - 128;
    for (let weight = 128; byte >= 128; weight *= 128) {
      byte = this.buffer[this.offset++]!;
      value += (byte & 127) * weight;
    }
    return value;
  }

  readSigned(): number {
    return this.readUnsigned() === 1 ? -this.readUnsigned() : this.readUnsigned();
  }

  readDouble(): number {
    this.offset += 8;
    return this.buffer.readDoubleLE(this.offset - 8);
  }

  readBytes(): Buffer {
    const length = this.readUnsigned();
    this.offset += length;
    return this.buffer.subarray(this.offset - length, this.offset);
  }
}

export function viewBytes(view: ArrayBufferView): Buffer {
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength);
}

/** Copies `bytes`, which need not be aligned. */
export function copyToDoubles(bytes: Uint8Array): Float64Array {
  return new Float64Array(new Uint8Array(bytes).buffer);
}
