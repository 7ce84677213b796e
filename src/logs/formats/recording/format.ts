/** The binary format of a `.pitwall` recording, which docs/logs.md specifies. */
import * as v from 'valibot';

/** As in PNG, the first byte is not ASCII, and the CR and LF bytes reveal a transfer that converted line endings. */
export const MAGIC = Uint8Array.of(0x89, 0x50, 0x49, 0x54, 0x0d, 0x0a, 0x1a, 0x0a);
export const VERSION = 1;
export const MAX_FRAME_BYTES = 64 * 1024 * 1024;
export const SAMPLE_BYTES = 18;

const NameSchema = v.pipe(v.string(), v.nonEmpty());

/** The JSON at the start of each frame. */
export const FrameHeader = v.variant('kind', [
  v.object({ kind: v.literal('extras'), extras: v.optional(v.unknown()) }),
  v.object({
    kind: v.literal('vehicle'),
    vehicle: NameSchema,
    lapMarksUs: v.optional(v.array(v.pipe(v.number(), v.finite()))),
    extras: v.optional(v.unknown()),
  }),
  v.object({ kind: v.literal('samples'), vehicle: NameSchema, name: NameSchema, unit: v.optional(v.string()) }),
  v.object({ kind: v.literal('end'), frames: v.number() }),
]);
export type FrameHeader = v.InferOutput<typeof FrameHeader>;

export function encodeUint32(value: number): Uint8Array {
  return new Uint8Array(Uint32Array.of(value).buffer);
}

export function readUint32(bytes: Uint8Array): number {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length).getUint32(0, true);
}

/**
 * Delta-encodes each 32-bit half of each timestamp. A steady rate then gives repeated words, which compress well.
 * Unlike subtraction of doubles, this is lossless for any values.
 */
export function packTimes(carUs: Float64Array): Uint8Array {
  const words = new Uint32Array(carUs.slice().buffer);
  for (let index = words.length - 1; index >= 2; index--) words[index]! -= words[index - 2]!;
  return new Uint8Array(words.buffer);
}

export function unpackTimes(packed: ArrayBuffer): Float64Array {
  const words = new Uint32Array(packed);
  for (let index = 2; index < words.length; index++) words[index]! += words[index - 2]!;
  return new Float64Array(packed);
}
