import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import type { ExportSignal } from '../../logs/formats/csv-export/write';
import { addLogOptions, type LogCommandOptions } from '../log-options';
import { UserError } from '../user-error';

interface ConvertOptions extends LogCommandOptions {
  to: 'csv' | 'parquet';
}

async function* generateChunks(
  signals: ExportSignal[],
  format: ConvertOptions['to'],
): AsyncGenerator<string | Uint8Array> {
  if (format === 'csv') {
    const { writeLongCsv } = await import('../../logs/formats/csv-export/write');
    for (const { text } of writeLongCsv(signals)) yield text;
    return;
  }
  const writer = new (await import('../../logs/formats/parquet/write')).ParquetSampleWriter();
  for (const signal of signals) yield* writer.writeSignal(signal);
  yield* writer.finish();
}

async function runConvert(file: string, { to, ...options }: ConvertOptions): Promise<void> {
  if (to === 'parquet' && process.stdout.isTTY)
    throw new UserError('Parquet is binary. Redirect the output to a file, as in "> session.parquet"');
  const { readLogFile } = await import('../log-file');
  const { vehicles } = await readLogFile(file, options);
  const signals = vehicles.flatMap(({ id, signals }) => signals.map((signal) => ({ vehicle: id, ...signal })));
  try {
    await pipeline(Readable.from(generateChunks(signals, to)), process.stdout);
  } catch (error) {
    // A reader that closes the pipe early, such as `head`, is not an error.
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== 'EPIPE' && code !== 'ECONNRESET')
      throw new UserError(`cannot write the ${to === 'csv' ? 'CSV' : 'Parquet file'}: ${message}`);
  }
}

export function registerConvert(program: Command): void {
  const command = program
    .command('convert')
    .description('print a log as CSV or Parquet, one row per sample')
    .addOption(new Option('--to <format>', 'the output format').choices(['csv', 'parquet']).default('csv'));
  addLogOptions(command).action(runConvert);
}
