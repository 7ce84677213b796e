import { MINUTE_US } from '../time/units';

/** The limits that an operator can configure. */
export interface RelayLimits {
  /** How long samples are retained. 0 disables history. */
  windowUs: number;
  /** The shortest silence that separates two runs. */
  runGapUs: number;
  maxCacheBytes: number;
  /** The total for the queues, pending writes and replays of all streams. */
  maxBufferBytes: number;
  maxConnections: number;
  maxReplays: number;
  maxReplayRows: number;
  maxVehicles: number;
  /** The total for all vehicles. */
  maxSignals: number;
  maxVehicleSignals: number;
  writeTimeoutMs: number;
}

export const MIB = 1024 * 1024;
export const GIB = 1024 * MIB;

const DEFAULT_CACHE_BYTES = 512 * MIB;

export function getDefaultBufferBytes(maxCacheBytes: number): number {
  return Math.max(64 * MIB, maxCacheBytes / 2);
}

export const DEFAULT_LIMITS: RelayLimits = {
  windowUs: 10 * MINUTE_US,
  runGapUs: MINUTE_US,
  maxCacheBytes: DEFAULT_CACHE_BYTES,
  maxBufferBytes: getDefaultBufferBytes(DEFAULT_CACHE_BYTES),
  maxConnections: 5_000,
  maxReplays: 64,
  maxReplayRows: 2_000_000,
  maxVehicles: 256,
  maxSignals: 100_000,
  maxVehicleSignals: 10_000,
  writeTimeoutMs: 10_000,
};

/** Live streams need the catalogue, recent gaps and rejections even if the history window is short, or disabled. */
export function getMetadataRetentionUs({ windowUs }: RelayLimits): number {
  return Math.max(windowUs, MINUTE_US);
}

/** Mosquitto's default `max_queued_messages`. */
export const DEFAULT_BROKER_QUEUE_SIZE = 1_000;
export const MAX_SAMPLE_BYTES = 16 * 1024;
export const MAX_DESCRIPTION_BYTES = 1024 * 1024;
