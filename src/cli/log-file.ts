import { createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import { parse } from 'node:path';
import { formatList, quoteText } from '../logs/diagnostics';
import { LogError, MissingFileError } from '../logs/errors';
import { readLog } from '../logs/read-log';
import type { Ambiguity, LogVehicle, ParseDiagnostic, ParsedLog, ReadOptions } from '../logs/types';
import { readDbcFiles } from './dbc-files';
import type { LogCommandOptions } from './log-options';
import { UserError } from './user-error';

/** Each read is a round trip to another thread, so large reads are faster. */
const READ_CHUNK_BYTES = 2 ** 20;
const MAX_LISTED_CHOICES = 30;
const DIAGNOSTIC_LABELS: Record<ParseDiagnostic['kind'], string> = {
  understood: 'Read:    ',
  changed: 'Changed: ',
  'left out': 'Left out:',
};

export function printDiagnostic({ kind, text }: ParseDiagnostic): void {
  console.error(`${DIAGNOSTIC_LABELS[kind]} ${text}`);
}

/** Quotes `argument`, which may come from the file, so that it is safe to paste into a shell. */
function quoteShellArgument(argument: string): string {
  return /^[\w.-]+$/.test(argument) ? argument : `'${argument.replace(/\p{Cc}/gu, ' ').replaceAll("'", "'\\''")}'`;
}

function formatAmbiguity({ cause, flag, choices }: Ambiguity): string {
  const lines = choices
    .slice(0, MAX_LISTED_CHOICES)
    .map(({ value, label }) => `  ${`${flag} ${quoteShellArgument(value)}`.padEnd(30)}  ${label}`);
  return [`${cause} Choose with ${flag}:`, ...lines].join('\n');
}

function selectVehicles(vehicles: LogVehicle[], id: string | undefined): LogVehicle[] {
  if (id === undefined) return vehicles;
  const selected = vehicles.length === 1 ? vehicles[0] : vehicles.find((vehicle) => vehicle.id === id);
  if (selected) return [{ ...selected, id }];
  throw new LogError(
    `The file has no vehicle ${quoteText(id)}, only ${formatList(vehicles.map((vehicle) => quoteText(vehicle.id)))}.`,
  );
}

/** Returns the `.ldx` file beside a MoTeC log, if there is one. */
function readLdxFile(file: string): ReadOptions['ldxFile'] {
  const path = /\.ld$/i.test(file) ? [`${file}x`, `${file}X`].find(existsSync) : undefined;
  return path === undefined ? undefined : { name: parse(path).base, bytes: readFileSync(path) };
}

/**
 * Reads a log and prints its diagnostics to stderr. An ambiguity becomes a {@link UserError} that names the flag which
 * resolves it.
 */
export async function readLogFile(
  file: string,
  { vehicle, dbc, ...overrides }: LogCommandOptions,
): Promise<Pick<ParsedLog, 'vehicles' | 'details'>> {
  const isStdin = file === '-';
  try {
    if (vehicle === '') throw new LogError('--vehicle needs an id.');
    const sizeBytes = isStdin ? undefined : statSync(file).size;
    const source = isStdin ? process.stdin : createReadStream(file, { highWaterMark: READ_CHUNK_BYTES });
    // Vehicle lists, such as the one in the dashboard's URL, are split at commas and trimmed, so the id must survive
    // both.
    const baseName = parse(file).name.replaceAll(',', '').trim();
    const defaultVehicle = vehicle ?? (isStdin || !baseName ? undefined : baseName);
    const { log, ambiguity } = await readLog(source, {
      ...overrides,
      defaultVehicle,
      sizeBytes,
      dbcFiles: readDbcFiles(dbc),
      ldxFile: readLdxFile(file),
    });
    if (ambiguity) throw new LogError(formatAmbiguity(ambiguity));
    const vehicles = selectVehicles(log.vehicles, vehicle);
    log.diagnostics.forEach(printDiagnostic);
    return { vehicles, details: log.details };
  } catch (error) {
    if (!(error instanceof LogError || (error instanceof Error && 'syscall' in error))) throw error;
    const advice = error instanceof MissingFileError ? ` Give the right file with --${error.extension} FILE.` : '';
    throw new UserError(`${isStdin ? 'standard input' : file}: ${error.message}${advice}`);
  }
}
