import { basename } from 'node:path';
import { HistoryRequestError, RelayHistoryClient } from '../client/servers/relay/history-client';
import { describeImport, importLog, StartTimeRequiredError } from '../client/servers/relay/import-log';
import { describeSignals } from '../logs/log-builder';
import type { LogVehicle } from '../logs/types';
import { formatTimeUs } from '../protocol/signal';
import { readLogFile } from './log-file';
import type { LogCommandOptions } from './log-options';
import { getTokenFromUrl } from './url-token';
import { UserError } from './user-error';

export interface ImportOptions extends LogCommandOptions {
  server: string;
  token?: string;
  /** In µs. */
  start?: number;
}

function hasClockRestart({ signals }: LogVehicle): boolean {
  return signals.some(({ clockSegments }) => clockSegments?.some((id) => id !== clockSegments[0]));
}

/** Returns the ids of the vehicles that the relay has history of. */
async function fetchVehicleIds(client: RelayHistoryClient): Promise<string[]> {
  const status = await client.fetchStatus();
  if (!status) throw new UserError('--server is not a Pitwall relay');
  if (status.storage === 'temporary') console.error("warning: this relay's history is deleted when it stops");
  return status.vehicles.map(({ id }) => id);
}

/** Imports a log, and prints the id of each run that has it. */
export async function importFile(file: string, { server, token, start, ...options }: ImportOptions): Promise<void> {
  const url = URL.parse(server);
  if (!url?.protocol.startsWith('http')) throw new UserError('--server must be an http:// or https:// address');
  const client = new RelayHistoryClient({
    baseUrl: url.origin + url.pathname,
    token: token ?? getTokenFromUrl(server),
  });
  try {
    const relayIds = await fetchVehicleIds(client);
    const { vehicles, details = {} } = await readLogFile(file, options);
    const [vehicle] = vehicles as [LogVehicle];
    const { id, signals, lapMarksUs, lapMarkDetails } = vehicle;
    if (vehicles.length > 1)
      throw new UserError(`${file} has ${vehicles.length} vehicles. Choose one with --vehicle, such as ${id}`);
    // The default id is often the file's name, which would put the log beside the car's history instead of into it.
    if (options.vehicle === undefined && relayIds.length > 0 && !relayIds.includes(id))
      throw new UserError(`the relay has no vehicle ${id}, only ${relayIds.join(', ')}. Name the car with --vehicle`);
    if (hasClockRestart(vehicle))
      throw new UserError(`the car's clock restarts within ${file}. Open it on the page, and import it from there`);
    const result = await importLog(client, {
      vehicle: id,
      signals: signals.map(({ name, carUs, values }) => ({ name, timeUs: carUs, values })),
      description: { signals: describeSignals(signals), lapMarksUs, lapMarkDetails },
      fileName: file === '-' ? 'Imported log' : basename(file),
      details,
      startUs: start,
    });
    console.error(`${describeImport(result)} It starts at ${formatTimeUs(result.fromUs)}.`);
    for (const run of result.runs) console.log(run.id);
  } catch (error) {
    if (error instanceof StartTimeRequiredError)
      throw new UserError(`${error.message} Give the time of its first sample with --start`);
    if (!(error instanceof HistoryRequestError)) throw error;
    throw new UserError(`cannot import into ${url.origin}: ${error.message}`);
  }
}
