/** The warnings of the disk history, for the log and the page. */
import { getErrorMessage } from '../../../util/errors';
import { GIB, MIB } from '../../limits';
import type { ArchiveStatus } from '../history-archive';

export type ArchiveWarning = ArchiveStatus['warnings'][number];

interface Limit {
  sizeBytes: number;
  maxBytes: number;
  limitedBy: 'option' | 'disk';
}

function formatSize(bytes: number): string {
  return bytes >= GIB ? `${(bytes / GIB).toFixed(1)} GiB` : `${Math.round(bytes / MIB)} MiB`;
}

function describeRemedy({ limitedBy }: Limit): string {
  return `Delete runs that you don't need, or ${limitedBy === 'disk' ? "free space on the relay's disk" : 'raise --max-disk'}.`;
}

const NOT_SAVED = 'Live data continues, but is not being saved.';

export const WARNINGS = {
  nearLimit: (limit: Limit) => ({
    code: 'near_limit',
    message: `History takes ${formatSize(limit.sizeBytes)} of the ${formatSize(limit.maxBytes)} available. When it is full, the oldest data is deleted, except named runs. ${describeRemedy(limit)}`,
  }),
  evicting: (limit: Limit) => ({
    code: 'evicting',
    message: `History has filled the ${formatSize(limit.maxBytes)} available, so the oldest data is being deleted, except named runs. ${describeRemedy(limit)}`,
  }),
  full: (limit: Limit) => ({
    code: 'disk_full',
    message: `History has no room left. ${NOT_SAVED} ${describeRemedy(limit)}`,
  }),
  unwritable: (directory: string | undefined, error: unknown) => ({
    code: 'unwritable',
    message: `History cannot be written to ${directory ?? 'a temporary file'} (${getErrorMessage(error)}). ${NOT_SAVED} The relay keeps trying.`,
  }),
  slow: () => ({
    code: 'slow_disk',
    message:
      "The relay's disk is too slow. Live data continues, but the newest data is not saved yet, and history may have gaps.",
  }),
  stopped: (error: unknown) => ({
    code: 'stopped',
    message: `History has stopped (${getErrorMessage(error)}). ${NOT_SAVED} Restart the relay.`,
  }),
  setAside: (asideDirectory: string) => ({
    code: 'set_aside',
    message: `The history database was damaged, and was moved to ${asideDirectory}. A new one has been started.`,
  }),
  unreadable: (error: unknown) => ({
    code: 'unreadable',
    message: `Part of the history is damaged (${getErrorMessage(error)}), and is shown as missing. Check the relay's disk.`,
  }),
  otherDirectory: (dataDirectory: string, directory: string, reason: 'in_use' | 'newer_format') => ({
    code: reason,
    message: `${dataDirectory} ${reason === 'in_use' ? 'is in use by another relay' : 'was written by a newer version of Pitwall'}, so this relay keeps its history in ${directory}.`,
  }),
  clockBehind: () => ({
    code: 'clock_behind',
    message:
      "The relay's clock is earlier than the newest history, so new data may overlap old runs. Set the clock of the relay's machine.",
  }),
} satisfies Record<string, (...parameters: never[]) => ArchiveWarning>;
