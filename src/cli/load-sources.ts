import { basename } from 'node:path';
import { CanDatabase, DbcError } from '../decoders/can/can-database';
import { isValidName } from '../decoders/mqtt-payload';
import { findTemplateError } from '../decoders/topic-template';
import { MAX_NAME_LENGTH } from '../protocol/request';
import { formatInputAddress } from '../relay/ingest/inputs/input-address';
import type { InputOptions, SourceOptions, TopicOptions } from '../relay/ingest/sources/source-options';
import { readDbcFiles } from './dbc-files';
import { resolveListenAddress } from './listen-address';
import { DEFAULT_VEHICLE, type SourceArgument, type SourceArguments } from './source-options';
import { UserError } from './user-error';

/**
 * Returns the vehicle of the source at `index`. Each `--vehicle` follows its sources, or precedes them if the sequence
 * starts with one.
 */
function findVehicle(sequence: readonly SourceArgument[], index: number): string {
  const hasVehicle = (argument: SourceArgument) => 'vehicle' in argument;
  const previous = sequence.slice(0, index).findLast(hasVehicle);
  const next = sequence.slice(index).find(hasVehicle);
  return (hasVehicle(sequence[0]!) ? previous : (next ?? previous))?.vehicle ?? DEFAULT_VEHICLE;
}

function loadDbc(paths: readonly string[]): SourceOptions['dbc'] {
  try {
    return { database: new CanDatabase(readDbcFiles(paths)), fileNames: paths.map((path) => basename(path)) };
  } catch (error) {
    throw error instanceof DbcError ? new UserError(error.message) : error;
  }
}

/** Validates the arguments, and reads the DBC files. */
export async function loadSources({ sequence, dbc, timeUnit, columns }: SourceArguments): Promise<SourceOptions> {
  const defaults = { timeUnit, columnNames: columns };
  const topics: TopicOptions[] = [];
  const inputs: InputOptions[] = [];
  for (const [index, argument] of sequence.entries()) {
    const vehicle = ('input' in argument ? argument.input.vehicle : undefined) ?? findVehicle(sequence, index);
    if (!isValidName(vehicle)) throw new UserError(`a vehicle id must have 1 to ${MAX_NAME_LENGTH} characters`);
    if ('template' in argument) {
      const error = findTemplateError(argument.template);
      if (error) throw new UserError(`--topic ${argument.template} is invalid. ${error}`);
      topics.push({ ...defaults, template: argument.template, vehicle });
    } else if ('input' in argument) {
      const { address, timeUnit: inputUnit = timeUnit, columnNames = columns } = argument.input;
      const name = formatInputAddress(address);
      if (inputs.some((input) => formatInputAddress(input.address) === name))
        throw new UserError(`--input names ${name} twice`);
      const isUnauthenticated =
        address.kind === 'udp' && !(await resolveListenAddress(address.host, '--input')).isLoopback;
      inputs.push({
        address,
        vehicle,
        timeUnit: inputUnit,
        columnNames,
        ...(isUnauthenticated && { isUnauthenticated }),
      });
    }
  }
  if (sequence.length > 0 && topics.length + inputs.length === 0)
    throw new UserError('--vehicle names the vehicle of an --input or a --topic, and neither is given');
  return { topics, inputs, defaults, dbc: dbc && loadDbc(dbc) };
}
