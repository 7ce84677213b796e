import * as v from 'valibot';
import { concatBytes } from '../../byte-reader';
import { LogError } from '../../errors';
import type { LogColumns } from '../../normalize';
import { encodeUint32, FrameHeader, MAGIC, MAX_FRAME_BYTES, packTimes, VERSION } from './format';

const SAMPLES_PER_FRAME = 65_536;

/**
 * One part of a recording: the session's metadata, a vehicle's metadata, or a chunk of one signal. Chunks may have any
 * size and order, and `carUs` must hold integers. Pass the metadata first, so that a truncated file includes it.
 */
export type RecordingPart =
  | Extract<FrameHeader, { kind: 'extras' | 'vehicle' }>
  | (Extract<FrameHeader, { kind: 'samples' }> & Required<LogColumns>);

const toBytes = (view: ArrayBufferView) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

async function encodeFrame(header: FrameHeader, ...columns: Uint8Array[]): Promise<Uint8Array<ArrayBuffer>> {
  const json = new TextEncoder().encode(JSON.stringify(v.parse(FrameHeader, header)));
  const body = concatBytes([encodeUint32(json.length), json, ...columns]);
  if (body.length > MAX_FRAME_BYTES) {
    throw new LogError(`The recording's metadata exceeds the limit of ${MAX_FRAME_BYTES / 2 ** 20} MiB.`);
  }
  const deflated = new Response(body).body!.pipeThrough(new CompressionStream('deflate'));
  const compressed = new Uint8Array(await new Response(deflated).arrayBuffer());
  return concatBytes([encodeUint32(compressed.length), compressed]);
}

async function* encodePart(part: RecordingPart): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  if (part.kind !== 'samples') return yield encodeFrame(part);
  const { kind, vehicle, name, unit, carUs, values, clockSegments } = part;
  if (values.length !== carUs.length || clockSegments.length !== carUs.length || !carUs.every(Number.isSafeInteger)) {
    throw new RangeError(`The columns of ${name} must have equal lengths, and carUs must hold integers.`);
  }
  for (let from = 0; from < carUs.length; from += SAMPLES_PER_FRAME) {
    const to = from + SAMPLES_PER_FRAME;
    yield encodeFrame(
      { kind, vehicle, name, unit },
      packTimes(carUs.subarray(from, to)),
      toBytes(values.subarray(from, to)),
      toBytes(clockSegments.subarray(from, to)),
    );
  }
}

/**
 * Yields the bytes of a recording file, one frame at a time. It pulls each of `parts` only after the previous one is
 * consumed.
 */
export async function* writeRecording(
  parts: Iterable<RecordingPart> | AsyncIterable<RecordingPart>,
): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  yield concatBytes([MAGIC, encodeUint32(VERSION)]);
  let frameCount = 0;
  for await (const part of parts) {
    for await (const bytes of encodePart(part)) {
      frameCount++;
      yield bytes;
    }
  }
  yield encodeFrame({ kind: 'end', frames: frameCount });
}
