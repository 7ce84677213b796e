/** The options of `serve` that say what to read. Every command loads this module, so it must import only small modules. */
import { type Command, InvalidArgumentError } from 'commander';
import {
  InputSyntaxError,
  type ParsedInput,
  parseColumnNames,
  parseInput,
  parseTimeUnit,
} from '../relay/ingest/inputs/input-address';
import type { TimeUnit } from '../time/units';
import { createDbcOption } from './dbc-files';
import { parseNonEmptyString } from './options';

export const DEFAULT_VEHICLE = 'car';

export type SourceArgument = { input: ParsedInput } | { template: string } | { vehicle: string };

export interface SourceArguments {
  /** `--input`, `--topic` and `--vehicle`, in the order given. */
  sequence: SourceArgument[];
  dbc?: string[];
  timeUnit?: TimeUnit;
  columns?: string[];
}

function createOptionParser<Value>(parse: (text: string) => Value): (text: string) => Value {
  return (text) => {
    try {
      return parse(text);
    } catch (error) {
      throw error instanceof InputSyntaxError ? new InvalidArgumentError(error.message) : error;
    }
  };
}

/** Returns a function that gives the options' values once `command` is parsed. */
export function addSourceOptions(command: Command): () => SourceArguments {
  const sequence: SourceArgument[] = [];
  command
    .option(
      '--input <source>',
      'read -, serial:PATH?baud=115200, udp://HOST:PORT (listens) or tcp://HOST:PORT (connects). Repeatable',
      createOptionParser((text) => sequence.push({ input: parseInput(text) })),
    )
    .option('--topic <template>', 'also read these MQTT topics, such as fsae/{vehicle}/#. Repeatable', (template) =>
      sequence.push({ template }),
    )
    .option('--vehicle <id>', `the vehicle of each --input and --topic (default: ${DEFAULT_VEHICLE})`, (text) =>
      sequence.push({ vehicle: parseNonEmptyString(text) }),
    )
    .addOption(createDbcOption())
    .option(
      '--time-unit <unit>',
      "the unit of the car's timestamps: s, ms, us or ns (default: inferred)",
      createOptionParser(parseTimeUnit),
    )
    .option(
      '--columns <names>',
      'the column names of CSV without a header, separated by commas',
      createOptionParser(parseColumnNames),
    );
  return () => {
    const { dbc, timeUnit, columns } = command.opts<SourceArguments>();
    return { sequence, dbc, timeUnit, columns };
  };
}
