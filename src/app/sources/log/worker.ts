import { expose, transfer } from 'comlink';
import { type DbcFile, MAX_DBC_BYTES } from '../../../decoders/can/can-database';
import { MissingFileError } from '../../../logs/errors';
import { readLog } from '../../../logs/read-log';
import type { Ambiguity, ParseOverrides } from '../../../logs/types';
import { getTransferList } from '../../../series/columns';
import { type PreparedLog, prepareLog } from './prepare';

export type LogReadResult = { log: PreparedLog } | { ambiguity: Ambiguity } | { missingFile: MissingFile };
export type MissingFile = Pick<MissingFileError, 'extension' | 'message'>;
export type ReadLogFile = typeof readLogFile;

/** Reads one byte more than the larger of the limits, so that a larger file is refused without being loaded. */
async function readCompanionFile(file: File): Promise<DbcFile> {
  return { name: file.name, bytes: new Uint8Array(await file.slice(0, MAX_DBC_BYTES + 1).arrayBuffer()) };
}

async function parseLogFile(
  file: File,
  companionFiles: readonly File[],
  overrides: ParseOverrides,
  onProgress: (fraction: number) => void,
): Promise<LogReadResult> {
  const companions = await Promise.all(companionFiles.map(readCompanionFile));
  const ldxFiles = companions.filter(({ name }) => /\.ldx$/i.test(name));
  const isBesideLog = ({ name }: DbcFile) => name.toLowerCase() === `${file.name.toLowerCase()}x`;
  let percent = 0;
  const { log, ambiguity } = await readLog(file, {
    ...overrides,
    dbcFiles: companions.filter((companion) => !ldxFiles.includes(companion)),
    ldxFile: ldxFiles.find(isBesideLog) ?? (ldxFiles.length === 1 ? ldxFiles[0] : undefined),
    defaultVehicle: file.name.replace(/(?<=.)\.[^.]*$/, ''),
    onProgress(bytesRead) {
      const nextPercent = Math.floor((100 * bytesRead) / file.size);
      if (nextPercent > percent) onProgress(nextPercent / 100);
      percent = nextPercent;
    },
  });
  if (ambiguity) return { ambiguity };
  const prepared = prepareLog(log);
  const columns = prepared.batches.flatMap(({ signals }) => signals.map((signal) => signal.columns));
  return transfer({ log: prepared }, getTransferList(columns));
}

async function readLogFile(...parameters: Parameters<typeof parseLogFile>): Promise<LogReadResult> {
  try {
    return await parseLogFile(...parameters);
  } catch (error) {
    if (!(error instanceof MissingFileError)) throw error;
    return { missingFile: { extension: error.extension, message: error.message } };
  }
}

expose(readLogFile);
