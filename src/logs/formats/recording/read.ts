import * as v from 'valibot';
import { type ByteReader, concatBytes, readChunks } from '../../byte-reader';
import { LogError } from '../../errors';
import type { LogBuilder } from '../../log-builder';
import type { LogColumns } from '../../normalize';
import type { ParseDiagnostic, ParsedLog } from '../../types';
import { FrameHeader, MAGIC, MAX_FRAME_BYTES, readUint32, SAMPLE_BYTES, unpackTimes, VERSION } from './format';

/** Deflate can compress 1000:1, so without this limit a small file could take hours to read. */
const MAX_JSON_BYTES = 4 * MAX_FRAME_BYTES;

interface RecordingFrame {
  header: FrameHeader;
  jsonBytes: number;
  columns: Required<LogColumns>;
}

export async function isRecording(bytes: ByteReader): Promise<boolean> {
  const start = await bytes.peek(MAGIC.length);
  return start.length > 1 && start.every((byte, index) => byte === MAGIC[index]);
}

async function inflate(compressed: Uint8Array): Promise<Uint8Array<ArrayBuffer>> {
  const inflated = new Response(concatBytes([compressed])).body!.pipeThrough(new DecompressionStream('deflate'));
  const parts: Uint8Array[] = [];
  let length = 0;
  for await (const part of readChunks(inflated)) {
    length += part.length;
    if (length > MAX_FRAME_BYTES) throw new RangeError(`The decompressed frame exceeds ${MAX_FRAME_BYTES} bytes.`);
    parts.push(part);
  }
  return concatBytes(parts);
}

/** Returns undefined for a damaged frame. The zlib checksum detects changed bytes. */
async function decodeFrame(compressed: Uint8Array): Promise<RecordingFrame | undefined> {
  // biome-ignore lint/plugin: Every error here means a damaged frame, which the caller reports.
  try {
    const body = await inflate(compressed);
    const start = 4 + readUint32(body);
    const header = v.parse(FrameHeader, JSON.parse(new TextDecoder().decode(body.subarray(4, start))));
    const count = (body.length - start) / SAMPLE_BYTES;
    if (!Number.isInteger(count) || count < 0 || (count > 0 && header.kind !== 'samples')) return undefined;
    const columns = {
      carUs: unpackTimes(body.buffer.slice(start, start + 8 * count)),
      values: new Float64Array(body.buffer.slice(start + 8 * count, start + 16 * count)),
      clockSegments: new Uint16Array(body.buffer.slice(start + 16 * count)),
    };
    return columns.carUs.every(Number.isSafeInteger) ? { header, jsonBytes: start, columns } : undefined;
  } catch {
    return undefined;
  }
}

async function readFrame(bytes: ByteReader): Promise<RecordingFrame | 'is cut short' | 'is damaged'> {
  const prefix = await bytes.read(4);
  if (prefix.length < 4) return 'is cut short';
  const length = readUint32(prefix);
  if (length > MAX_FRAME_BYTES) return 'is damaged';
  const compressed = await bytes.read(length);
  if (compressed.length < length) return 'is cut short';
  return (await decodeFrame(compressed)) ?? 'is damaged';
}

async function assertSupportedVersion(bytes: ByteReader): Promise<void> {
  const start = await bytes.read(MAGIC.length + 4);
  if (start.length < MAGIC.length + 4) throw new LogError('The recording is cut short before its first sample.');
  const version = readUint32(start.subarray(MAGIC.length));
  if (version === VERSION) return;
  throw new LogError(
    `The recording has format version ${version}, and this Pitwall reads version ${VERSION}. ` +
      (version > VERSION ? 'Open it with a newer Pitwall.' : 'The file is damaged.'),
  );
}

/** Reads to the end frame, or to the first frame that is truncated or damaged. */
export async function readRecording(bytes: ByteReader, builder: LogBuilder): Promise<ParsedLog> {
  await assertSupportedVersion(bytes);
  const vehicleHeaders = new Map<string, Extract<FrameHeader, { kind: 'vehicle' }>>();
  let extras: unknown;
  let jsonBytes = 0;
  let truncationReason: string | undefined;
  for (let frameCount = 0; ; frameCount++) {
    const location = `byte ${bytes.position.toLocaleString('en')}`;
    const frame = await readFrame(bytes);
    if (typeof frame === 'string') {
      truncationReason = `The recording ${frame}: everything from ${location} onwards is missing.`;
      break;
    }
    const { header, columns } = frame;
    jsonBytes += frame.jsonBytes;
    if (jsonBytes > MAX_JSON_BYTES) {
      throw new LogError(`The recording exceeds the limit of ${MAX_JSON_BYTES / 2 ** 20} MiB of JSON.`);
    }
    if (header.kind === 'end') {
      if (header.frames !== frameCount)
        truncationReason = `The recording has ${frameCount} frames, and should have ${header.frames}.`;
      else if ((await bytes.peek(1)).length > 0)
        truncationReason = `Data after the end of the recording, at ${location}.`;
      break;
    }
    if (header.kind === 'extras') extras = header.extras;
    else if (header.kind === 'vehicle') vehicleHeaders.set(header.vehicle, header);
    else {
      const list = builder.getSampleList(header.vehicle, header.name);
      list.unit = header.unit ?? list.unit;
      list.append(columns);
    }
  }

  const diagnostics: ParseDiagnostic[] = [
    { kind: 'understood', text: `A Pitwall recording, format version ${VERSION}.` },
  ];
  if (truncationReason) diagnostics.push({ kind: 'left out', text: truncationReason });
  const log: ParsedLog = {
    format: 'recording',
    isTruncated: truncationReason !== undefined,
    extras,
    ...builder.build(diagnostics),
  };
  for (const vehicle of log.vehicles) {
    vehicle.lapMarksUs = vehicleHeaders.get(vehicle.id)?.lapMarksUs?.toSorted((a, b) => a - b) ?? [];
    vehicle.extras = vehicleHeaders.get(vehicle.id)?.extras;
  }
  return log;
}
