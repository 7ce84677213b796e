import { statfsSync } from 'node:fs';
import { clamp } from '../../../../util/clamp';
import { GIB, MIB } from '../../../limits';
import type { Connection } from './connection';

/** The free space that history leaves to other programs, on all but the smallest disks. */
const RESERVED_BYTES = 256 * MIB;
const WARNING_FRACTION = 0.8;
/** With little history on a disk that other files have filled, a fraction of the limit would warn too late. */
const WARNING_FREE_BYTES = GIB;

export interface DiskUsage {
  /** The bytes that hold data. */
  sizeBytes: number;
  maxBytes: number;
  /** What sets `maxBytes`. */
  limitedBy: 'option' | 'disk';
  isNearLimit: boolean;
  /** Whether the disk has only its reserve left. */
  isDiskFull: boolean;
  /** The `sizeBytes` above which the oldest data is evicted, and above which nothing more is stored. */
  evictionBytes: number;
  refusalBytes: number;
  /** Whether the file has more free pages than its limit allows. */
  isOversized: boolean;
}

/** Returns sizes that keep the write-ahead log and one compaction within the margin that {@link measureUsage} leaves. */
export function getWriteLimits(maxBytes: number | undefined): { walBytes: number; maxSegmentSamples: number } {
  const limitBytes = maxBytes ?? Number.POSITIVE_INFINITY;
  return { walBytes: Math.min(4 * MIB, limitBytes / 32), maxSegmentSamples: Math.min(2 ** 20, limitBytes / 1024) };
}

export function measureFreeBytes(directory: string): number {
  const { bavail, blocks, bsize } = statfsSync(directory);
  return Math.max(0, bavail * bsize - Math.min(RESERVED_BYTES, (blocks * bsize) / 10));
}

/**
 * History may always reuse its own file. So when another program fills the disk, history stops growing, and is not
 * deleted to make room for that program.
 */
export function measureUsage(connection: Connection, freeBytes: number, optionBytes: number | undefined): DiskUsage {
  const pageBytes = connection.getPragma('page_size');
  const fileBytes = connection.getPragma('page_count') * pageBytes;
  const sizeBytes = fileBytes - connection.getPragma('freelist_count') * pageBytes;
  const diskBytes = fileBytes + freeBytes;
  const maxBytes = Math.min(optionBytes ?? diskBytes, diskBytes);
  const limitedBy = maxBytes === diskBytes ? 'disk' : 'option';
  const marginBytes = clamp(maxBytes / 8, 0, 32 * MIB);
  // The write-ahead log counts towards `--max-disk`. On a full disk, it uses the reserve.
  const refusalBytes = Math.min((optionBytes ?? Number.POSITIVE_INFINITY) - marginBytes, diskBytes);
  const evictionBytes = refusalBytes - marginBytes;
  return {
    sizeBytes,
    maxBytes,
    limitedBy,
    isNearLimit:
      sizeBytes >= WARNING_FRACTION * evictionBytes ||
      (limitedBy === 'disk' && maxBytes - sizeBytes < WARNING_FREE_BYTES),
    isDiskFull: freeBytes === 0,
    evictionBytes,
    refusalBytes,
    isOversized: fileBytes > refusalBytes && fileBytes > sizeBytes,
  };
}
