/** Where a signal's bits are in a frame, and how they encode its raw value. */
export interface BitLayout {
  /** As in a DBC file: the least significant bit if `isLittleEndian`, and otherwise the most significant. */
  startBit: number;
  bitCount: number;
  isLittleEndian: boolean;
  encoding: 'unsigned' | 'signed' | 'float';
}

const floatView = new DataView(new ArrayBuffer(8));

/** Reads one signal's raw value from a frame's bytes. Integers of more than 53 bits are rounded. */
export class BitField {
  /** The length of the shortest frame that contains the field. */
  readonly minFrameBytes: number;
  private readonly firstByteIndex: number;
  /** The number of bits from the field's most significant bit down to bit 0 of its byte. */
  private readonly firstByteBits: number;
  private readonly byteStep: number;
  private readonly bitCount: number;
  private readonly encoding: BitLayout['encoding'];

  constructor({ startBit, bitCount, isLittleEndian, encoding }: BitLayout) {
    const mostSignificantBit = isLittleEndian ? startBit + bitCount - 1 : startBit;
    this.firstByteIndex = Math.floor(mostSignificantBit / 8);
    this.firstByteBits = (mostSignificantBit % 8) + 1;
    this.byteStep = isLittleEndian ? -1 : 1;
    this.bitCount = bitCount;
    this.encoding = encoding;
    const laterByteCount = isLittleEndian ? 0 : Math.ceil((bitCount - this.firstByteBits) / 8);
    this.minFrameBytes = this.firstByteIndex + laterByteCount + 1;
  }

  /** `data` must have at least `minFrameBytes` bytes. */
  readValue(data: ArrayLike<number>): number {
    const { firstByteIndex, bitCount, encoding } = this;
    if (encoding === 'float') {
      floatView.setUint32(0, this.readUnsigned(data, firstByteIndex, 32, 0));
      if (bitCount === 32) return floatView.getFloat32(0);
      floatView.setUint32(4, this.readUnsigned(data, firstByteIndex + 4 * this.byteStep, 32, 0));
      return floatView.getFloat64(0);
    }
    const isNegative = encoding === 'signed' && (data[firstByteIndex]! >> (this.firstByteBits - 1)) & 1;
    // Subtracting 2^bitCount instead would round small negative values of a wide field to 0.
    return isNegative
      ? -1 - this.readUnsigned(data, firstByteIndex, bitCount, 0xff)
      : this.readUnsigned(data, firstByteIndex, bitCount, 0);
  }

  private readUnsigned(data: ArrayLike<number>, firstByteIndex: number, bitCount: number, xorMask: number): number {
    let value = 0;
    let byteIndex = firstByteIndex;
    for (let remaining = bitCount, available = this.firstByteBits; remaining > 0; available = 8) {
      const count = Math.min(available, remaining);
      value = value * (1 << count) + (((data[byteIndex]! ^ xorMask) >> (available - count)) & ((1 << count) - 1));
      remaining -= count;
      byteIndex += this.byteStep;
    }
    return value;
  }
}
