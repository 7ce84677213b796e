import * as v from 'valibot';
import type { PatternCoverage } from '../../../coverage/types';
import { describeSignals, getLogSpanUs } from '../../../logs/log-builder';
import type { LogDetails, LogSignal, LogVehicle, ParseDiagnostic, ParsedLog } from '../../../logs/types';
import type { VehicleDescription } from '../../../protocol/catalogue';
import type { ClockState } from '../../../series/car-clock';
import { type SampleColumns, sortAndDeduplicate } from '../../../series/columns';
import type { SeriesBatch } from '../../session/telemetry';
import { StoredExtrasSchema } from './extras-schema';
import { fromStoredExtras } from './stored-extras';

/** A session's data other than its samples. */
export interface SessionMetadata {
  descriptions: ReadonlyMap<string, VehicleDescription>;
  coverage: PatternCoverage[];
  persistedState: Record<string, unknown>;
}

export interface PreparedLog extends SessionMetadata {
  batches: SeriesBatch[];
  diagnostics: ParseDiagnostic[];
  details: LogDetails;
}

const INVALID_METADATA_DIAGNOSTIC: ParseDiagnostic = {
  kind: 'left out',
  text: "The recording's gaps, markers, laps and alarms, which are damaged or from a newer Pitwall.",
};

function toVehicleDescription({ signals, lapMarksUs, lapMarkDetails }: LogVehicle): VehicleDescription {
  return { signals: describeSignals(signals), lapMarksUs, ...(lapMarkDetails && { lapMarkDetails }) };
}

/**
 * Converts a signal to vehicle time. The result shares the log's arrays unless a clock segment has a nonzero `shiftUs`.
 */
function toVehicleTime(
  { carUs, values, clockSegments }: LogSignal,
  clock: ClockState,
  zeroSegmentIds: Uint16Array,
): SampleColumns {
  const segmentIds = clockSegments ?? zeroSegmentIds.subarray(0, carUs.length);
  const shiftsUs = new Map(
    clock.segments.filter(({ shiftUs }) => shiftUs !== 0).map((segment) => [segment.id, segment.shiftUs]),
  );
  if (shiftsUs.size === 0) return { timeUs: carUs, values, segmentIds };
  return sortAndDeduplicate({
    timeUs: carUs.map((atUs, index) => atUs + (shiftsUs.get(segmentIds[index]!) ?? 0)),
    values,
    segmentIds,
  });
}

/** Converts a parsed log to batches and metadata that the store can use directly. */
export function prepareLog({ vehicles, diagnostics, details = {}, extras: rawMetadata }: ParsedLog): PreparedLog {
  const parsed = v.safeParse(StoredExtrasSchema, rawMetadata, { abortEarly: true });
  const metadata = parsed.success ? fromStoredExtras(parsed.output) : undefined;
  const clocks = new Map(metadata?.clocks);
  // Times on the shared axis cannot be negative.
  const defaultClock: ClockState = { offsetUs: Math.max(0, -getLogSpanUs(vehicles)[0]), segments: [] };
  const unsegmentedSignals = vehicles.flatMap(({ signals }) => signals).filter(({ clockSegments }) => !clockSegments);
  const zeroSegmentIds = new Uint16Array(
    unsegmentedSignals.reduce((maxLength, { carUs }) => Math.max(maxLength, carUs.length), 0),
  );
  return {
    batches: vehicles.map(({ id, signals }) => {
      const clock = clocks.get(id) ?? defaultClock;
      const columns = signals.map((signal) => ({
        name: signal.name,
        columns: toVehicleTime(signal, clock, zeroSegmentIds),
      }));
      return { vehicle: id, clock, signals: columns, transfersOwnership: true };
    }),
    descriptions: new Map([
      ...vehicles.map((vehicle) => [vehicle.id, toVehicleDescription(vehicle)] as const),
      ...(metadata?.descriptions ?? []),
    ]),
    details,
    coverage: metadata?.coverage ?? [],
    persistedState: metadata?.persistedState ?? {},
    diagnostics: metadata || rawMetadata === undefined ? diagnostics : [...diagnostics, INVALID_METADATA_DIAGNOSTIC],
  };
}
