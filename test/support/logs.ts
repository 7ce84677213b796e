import { writeRecording } from '../../src/logs/formats/recording/write';
import { readLog } from '../../src/logs/read-log';

const toBytes = (file) => (typeof file === 'string' ? new TextEncoder().encode(file) : file);

export const readLogFile = (file, options = {}) => readLog([toBytes(file)], options);

/** Returns the parsed log, and throws if `file` is ambiguous. */
export async function parseLog(file, options = {}) {
  const { log, ambiguity } = await readLogFile(file, options);
  if (ambiguity) throw new Error(`unexpected ambiguity: ${ambiguity.cause}`);
  return log;
}

/** Returns every sample as `[vehicle, signal, carUs, value]`, signal by signal. */
export const listLogSamples = (log) =>
  log.vehicles.flatMap(({ id, signals }) =>
    signals.flatMap(({ name, carUs, values }) =>
      Array.from(carUs, (timeUs, index) => [id, name, timeUs, values[index]]),
    ),
  );

export const formatDiagnostics = (log) => log.diagnostics.map(({ kind, text }) => `${kind}: ${text}`).join('\n');

export const joinChunks = (chunks) => Array.from(chunks, ({ text }) => text).join('');

export async function encodeRecording(parts) {
  const frames = [];
  for await (const frame of writeRecording(parts)) frames.push(frame);
  return Buffer.concat(frames);
}

export function createSamplesPart(vehicle, name, rows, unit = undefined) {
  return {
    kind: 'samples',
    vehicle,
    name,
    unit,
    carUs: Float64Array.from(rows, ([carUs]) => carUs),
    values: Float64Array.from(rows, ([, value]) => value),
    clockSegments: Uint16Array.from(rows, ([, , segment = 0]) => segment),
  };
}
