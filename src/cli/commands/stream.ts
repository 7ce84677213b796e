import { type Command, InvalidArgumentError, Option } from 'commander';
import { findPatternError, splitPatterns } from '../../protocol/glob';
import { parseTimeUs } from '../../protocol/signal';
import { parseDurationUs } from '../../time/duration';
import { createIntegerParser, parseDurationOption } from '../options';
import type { TimeOption } from '../stream/range-end';
import type { StreamCommandOptions } from '../stream/run';
import { UserError } from '../user-error';

function parseTimeOption(text: string): TimeOption {
  const ageUs = text === 'now' ? 0 : parseDurationUs(text);
  if (ageUs !== undefined) return { ageUs };
  const timeUs = parseTimeUs(text);
  if (!Number.isNaN(timeUs)) return { timeUs };
  throw new InvalidArgumentError('Give an RFC 3339 time such as 2027-05-01T09:30:00Z, or an age such as 30m.');
}

function validateRange({ since, until }: StreamCommandOptions): void {
  if (!until) return;
  if (!since) throw new UserError('--until needs --since. To stop a live stream after a time, use --duration');
  const isComparable = (since.ageUs === undefined) === (until.ageUs === undefined);
  if (isComparable && (until.timeUs ?? -until.ageUs) <= (since.timeUs ?? -since.ageUs))
    throw new UserError('--until must be after --since');
}

function parsePatterns(text: string, previousPatterns: string[] = []): string[] {
  const entries = splitPatterns(text);
  if (entries.length === 0) throw new InvalidArgumentError("Give at least one name or pattern, such as '*'.");
  const patternError = findPatternError(entries);
  if (patternError) throw new InvalidArgumentError(`In ${patternError.pattern}, ${patternError.reason}.`);
  return [...previousPatterns, ...entries];
}

function parseBoolean(text: string): boolean {
  if (text !== 'true' && text !== 'false') throw new InvalidArgumentError('Give true or false.');
  return text === 'true';
}

function parsePositiveDurationUs(text: string): number {
  const parsed = parseDurationOption(text);
  if (parsed === 0) throw new InvalidArgumentError('Give a duration above 0.');
  return parsed;
}

export function registerStream(program: Command): void {
  program
    .command('stream')
    .description('print samples as JSON lines, each once')
    .requiredOption('--server <url>', 'the server address of Mapache or a relay, without /live/sse')
    .requiredOption('--vehicle <id>', 'the vehicle')
    .requiredOption('--signals <patterns>', 'names and wildcard patterns, separated by commas', parsePatterns)
    .option(
      '--since <time>',
      'replay from an RFC 3339 time, or an age such as 30m (default: live only)',
      parseTimeOption,
    )
    .option('--until <time>', 'with --since, exit at an RFC 3339 time, an age, or now', parseTimeOption)
    .option('--replay [true|false]', 'fetch what a reconnect missed', parseBoolean, true)
    .option('--count <rows>', 'stop after this many live rows', createIntegerParser(1))
    .option('--duration <duration>', 'stop after this long, such as 90s', parsePositiveDurationUs)
    .addOption(new Option('--transport <kind>', 'for the live stream').choices(['sse', 'ws']).default('sse'))
    .addOption(new Option('--token <token>', 'the bearer token').env('PITWALL_TOKEN'))
    .option('--history <url>', "the address of Mapache's query service, without /query/pairs (default: --server)")
    .addOption(new Option('--history-token <token>', 'the bearer token of --history').env('PITWALL_HISTORY_TOKEN'))
    .action(async (options: StreamCommandOptions) => {
      validateRange(options);
      const { runStream } = await import('../stream/run');
      process.exitCode = await runStream(options);
    });
}
