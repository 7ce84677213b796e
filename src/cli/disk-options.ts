import { join, resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import type { DiskOptions } from '../relay/history/disk/messages';
import { GIB } from '../relay/limits';
import { parseNonEmptyString } from './options';
import { resolveStateDirectory } from './state-directory';

const MIN_DISK_GIB = 0.01;

/** The options that {@link addDiskOptions} passes to a command's action. */
export interface DiskCommandOptions {
  stateDir?: string;
  dataDir?: string;
  /** In GiB. */
  maxDisk?: number;
}

function parseMaxDisk(text: string): number {
  const sizeGib = /^\d*\.?\d+$/.test(text) ? Number(text) : Number.NaN;
  if (sizeGib === 0 || sizeGib >= MIN_DISK_GIB) return sizeGib;
  throw new InvalidArgumentError(
    `Give a number of GiB without a unit, such as 20 or 0.5: at least ${MIN_DISK_GIB}, or 0.`,
  );
}

export function addDiskOptions(command: Command): Command {
  return command
    .option(
      '--data-dir <directory>',
      'where history and team state are kept (default: data in --state-dir)',
      parseNonEmptyString,
    )
    .option(
      '--max-disk <GiB>',
      "maximum disk space for history, or 0 to keep it only in memory (default: the disk's free space)",
      parseMaxDisk,
    );
}

export function resolveDataDirectory({ stateDir, dataDir }: DiskCommandOptions): string {
  return resolve(dataDir ?? join(resolveStateDirectory(stateDir), 'data'));
}

/** Returns undefined if the disk is not to be used. */
export function resolveDiskOptions({ stateDir, dataDir, maxDisk }: DiskCommandOptions): DiskOptions | undefined {
  if (maxDisk === 0) return undefined;
  return {
    directory: resolveDataDirectory({ stateDir, dataDir }),
    maxBytes: maxDisk && Math.floor(maxDisk * GIB),
  };
}
