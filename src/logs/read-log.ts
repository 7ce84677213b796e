import { ByteReader } from './byte-reader';
import { describeDetails } from './diagnostics';
import { AmbiguousInputError, LogError } from './errors';
import type { LogFormat } from './formats/log-format';
import { LOG_FORMATS } from './formats/registry';
import { LogInput } from './log-input';
import { convertPositionToDegrees } from './position';
import type { ByteSource, ReadOptions, ReadResult } from './types';

export async function detectFormat(input: LogInput): Promise<LogFormat> {
  for (const format of LOG_FORMATS) if (await format.detect(input)) return format;
  throw new LogError('The file is not in a supported format.');
}

/**
 * Reads a file in any of `LOG_FORMATS`, detected by content. Returns the log, or an ambiguity that an option resolves.
 * Throws a {@link LogError} if the file cannot be read with any options.
 */
export async function readLog(source: ByteSource, options: ReadOptions = {}): Promise<ReadResult> {
  const bytes = new ByteReader(source, options.onProgress);
  try {
    const input = new LogInput(bytes, { sizeBytes: 'size' in source ? source.size : undefined, ...options });
    const format = await detectFormat(input);
    const log = await format.read(input);
    // Pitwall's own files are read back exactly.
    if (!format.isExact) log.diagnostics.push(...log.vehicles.flatMap(convertPositionToDegrees));
    log.diagnostics.push(...describeDetails(log.details));
    return { log };
  } catch (error) {
    if (error instanceof AmbiguousInputError) return { ambiguity: error.ambiguity };
    throw error;
  } finally {
    await bytes.close();
  }
}
