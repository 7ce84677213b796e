import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseTimeUs } from '../../protocol/signal';
import type { ImportOptions } from '../import-file';
import { addLogOptions } from '../log-options';

function parseStartUs(text: string): number {
  const timeUs = parseTimeUs(text);
  if (timeUs > 0) return timeUs;
  throw new InvalidArgumentError('Give an RFC 3339 time with its zone, such as 2027-05-01T09:30:00+02:00.');
}

export function registerImport(program: Command): void {
  const command = program
    .command('import')
    .description("add a log to a relay's history as a run, without the samples that it already has")
    .option('--server <url>', 'the address of the relay', 'http://127.0.0.1:7015')
    .addOption(new Option('--token <token>', "the relay's token").env('PITWALL_TOKEN'))
    .option('--start <time>', "the RFC 3339 time of the log's first sample (default: determined)", parseStartUs);
  addLogOptions(command).action(async (file: string, options: ImportOptions) =>
    (await import('../import-file')).importFile(file, options),
  );
}
