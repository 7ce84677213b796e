/** The requests that import a log into a relay's history: one to align it, one for each batch, and one to confirm it. */
import * as v from 'valibot';
import type { Span } from '../time/span';
import { SECOND_US } from '../time/units';
import type { VehicleDescription } from './catalogue';
import { ColumnRecordEncoder } from './column-records';

export const IMPORT_PATHS = {
  align: '/live/history/import/align',
  samples: '/live/history/import/samples',
  confirm: '/live/history/import/confirm',
} as const;

/** The limits of one request. */
export const MAX_IMPORT_BYTES = 16 * 1024 * 1024;
export const MAX_IMPORT_SAMPLES = 1_000_000;
export const MAX_PROBE_SIGNALS = 3;
/** A part of a log is compared together with this much of each neighbouring part, whose samples may have its values. */
export const IMPORT_OVERLAP_US = 2 * SECOND_US;

/** Samples of one signal of a log, sorted by time. */
export interface LogColumns {
  name: string;
  timeUs: Float64Array;
  values: Float64Array;
}

const integerSchema = v.pipe(v.number(), v.safeInteger());

/** What to add to a log's time to get the car's timestamp, and the time at which the relay would have received it. */
const AlignmentSchema = v.object({ carOffsetUs: integerSchema, ingestOffsetUs: integerSchema });
export type LogAlignment = v.InferOutput<typeof AlignmentSchema>;

/**
 * Each alignment at which the stored samples agree with the log. The later requests pass `relayId` as `relay_id`, so that no
 * replica confirms a log of which another received a part.
 */
export const AlignResponseSchema = v.object({ alignments: v.array(AlignmentSchema), relayId: v.string() });
export type AlignResponse = v.InferOutput<typeof AlignResponseSchema>;
/** Where the samples of one import go. */
export type ImportTarget = LogAlignment & { relayId: string };
export const SamplesResponseSchema = v.object({ addedCount: integerSchema });

/** States that the signals `names` of `vehicle` are complete in `spans`, which are sorted and disjoint. */
export interface ImportConfirmation {
  vehicle: string;
  names: string[];
  spans: Span[];
  description?: VehicleDescription | undefined;
}

export function encodeLogColumns(signals: readonly LogColumns[]): Blob {
  const encoder = new ColumnRecordEncoder();
  return new Blob(
    signals.map(({ name, timeUs, values }) => encoder.encode({ name }, [timeUs, values]) as Uint8Array<ArrayBuffer>),
  );
}
