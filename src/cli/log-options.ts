import type { Command } from 'commander';
import { OVERRIDE_FLAGS, type ParseOverrides } from '../logs/types';
import { createDbcOption } from './dbc-files';

export interface LogCommandOptions extends ParseOverrides {
  vehicle?: string;
  dbc?: string[];
}

const OVERRIDE_OPTION_HELP: Record<keyof ParseOverrides, [argument: string, description: string]> = {
  encoding: ['name', 'the text encoding, such as windows-1252 or utf-16le (default: its byte-order mark, or utf-8)'],
  timeColumn: ['name', "the column that contains each row's time"],
  timeUnit: ['unit', 'the unit of the time column: s, ms, us, ns, min, h, days or hhmmss'],
  dateOrder: ['order', 'how to read 05/09/2025: dmy or mdy; for 25-09-13, also ymd'],
  decimal: ['mark', 'how to read 1,234 and 1.234: point or comma'],
  radix: ['base', 'how to read a column of whole numbers with a few cells such as 1A: hex or decimal'],
  nameColumn: ['name', "the column that names each row's signal, or none"],
  valueColumn: ['name', "the column that contains each row's value"],
  restarts: ['action', 'what to do where the time goes backwards: append or sort'],
  repeatedTimes: ['action', 'what to do where many rows have the same time: spread or keep'],
};

/** Adds the file argument and the options of every command that reads a log. */
export function addLogOptions(command: Command): Command {
  command
    .argument(
      '<file>',
      'a CSV, MoTeC, VBOX, CAN, JSON or Parquet log, the output of `pitwall stream` or a recording; - for standard input',
    )
    .option(
      '--vehicle <id>',
      "the vehicle's id, or which of several to read (default: the id in the file, or the file name)",
    )
    .addOption(createDbcOption())
    .optionsGroup('Only needed when the file is ambiguous:');
  for (const [option, [argument, description]] of Object.entries(OVERRIDE_OPTION_HELP)) {
    command.option(`${OVERRIDE_FLAGS[option as keyof ParseOverrides]} <${argument}>`, description);
  }
  return command;
}
