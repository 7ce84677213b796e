/**
 * Clocks, coverage and vehicle descriptions as they are serialized in IndexedDB, in `.pitwall` files and in the
 * inspector's export. The keys and string values of the `Stored` types are part of those formats and must not change.
 */
import type { CoverageKind, CoverageSpan, PatternCoverage } from '../../coverage/types';
import type { VehicleDescription } from '../../protocol/catalogue';
import type { ClockSegment, ClockState } from '../../series/car-clock';

export interface StoredClockSegment {
  id: number;
  shiftUs: number;
  firstIngestUs: number;
  lastIngestUs: number;
  delayUs: number;
}

export interface StoredClock {
  offsetUs: number;
  runs: StoredClockSegment[];
}

type StoredCoverageKind = 'live' | 'refilled' | 'wanted' | 'lost' | 'silent';

interface StoredCoverageSpan {
  fromUs: number;
  toUs: number;
  kind: StoredCoverageKind;
  /** Set on a `live` span whose samples have uncertain times. */
  uncertain?: true;
}

export interface StoredCoverage {
  vehicle: string;
  pattern: string;
  spans: StoredCoverageSpan[];
}

interface StoredSignalDescription {
  name: string;
  unit?: string;
  states?: [value: number, name: string][];
}

export interface StoredDescription {
  signals?: StoredSignalDescription[];
  lapMarksUs?: number[];
  lapMarkDetails?: { startedLap?: number; endedLapUs?: number }[];
  layout?: string;
}

type SignalDescription = NonNullable<VehicleDescription['signals']>[number];

const TO_STORED_COVERAGE_KIND: Record<CoverageKind, StoredCoverageKind> = {
  live: 'live',
  backfilled: 'refilled',
  pending: 'wanted',
  lost: 'lost',
  silent: 'silent',
  uncertain: 'live',
};

const FROM_STORED_COVERAGE_KIND: Record<StoredCoverageKind, CoverageKind> = {
  live: 'live',
  refilled: 'backfilled',
  wanted: 'pending',
  lost: 'lost',
  silent: 'silent',
};

export function toStoredClockSegment(segment: ClockSegment): StoredClockSegment {
  return {
    id: segment.id,
    shiftUs: segment.shiftUs,
    firstIngestUs: segment.firstIngestUs,
    lastIngestUs: segment.lastIngestUs,
    delayUs: segment.delayUs,
  };
}

function fromStoredClockSegment(stored: StoredClockSegment): ClockSegment {
  return {
    id: stored.id,
    shiftUs: stored.shiftUs,
    firstIngestUs: stored.firstIngestUs,
    lastIngestUs: stored.lastIngestUs,
    delayUs: stored.delayUs,
  };
}

export function toStoredClock(clock: ClockState): StoredClock {
  return { offsetUs: clock.offsetUs, runs: clock.segments.map(toStoredClockSegment) };
}

export function fromStoredClock(stored: StoredClock): ClockState {
  return { offsetUs: stored.offsetUs, segments: stored.runs.map(fromStoredClockSegment) };
}

function toStoredCoverageSpan(span: CoverageSpan): StoredCoverageSpan {
  return {
    fromUs: span.fromUs,
    toUs: span.toUs,
    kind: TO_STORED_COVERAGE_KIND[span.kind],
    ...(span.kind === 'uncertain' && { uncertain: true }),
  };
}

function fromStoredCoverageSpan(stored: StoredCoverageSpan): CoverageSpan {
  return {
    fromUs: stored.fromUs,
    toUs: stored.toUs,
    kind: stored.uncertain ? 'uncertain' : FROM_STORED_COVERAGE_KIND[stored.kind],
  };
}

/**
 * Returns a function that maps an array with `convert`, once for each distinct array. Hundreds of patterns may share
 * one array of spans, and structured cloning stores a shared array once, so a conversion must preserve the sharing.
 */
function createMemoizedMapper<Input, Output>(convert: (item: Input) => Output): (items: Input[]) => Output[] {
  const cache = new Map<Input[], Output[]>();
  return (items) => {
    if (!cache.has(items)) cache.set(items, items.map(convert));
    return cache.get(items)!;
  };
}

export function toStoredCoverage(coverage: readonly PatternCoverage[]): StoredCoverage[] {
  const convertSpans = createMemoizedMapper(toStoredCoverageSpan);
  return coverage.map(
    (entry): StoredCoverage => ({ vehicle: entry.vehicle, pattern: entry.pattern, spans: convertSpans(entry.spans) }),
  );
}

export function fromStoredCoverage(stored: readonly StoredCoverage[]): PatternCoverage[] {
  const convertSpans = createMemoizedMapper(fromStoredCoverageSpan);
  return stored.map(
    (entry): PatternCoverage => ({ vehicle: entry.vehicle, pattern: entry.pattern, spans: convertSpans(entry.spans) }),
  );
}

// Structured cloning keeps a key whose value is `undefined`, so optional keys are assigned only when they are present.

function toStoredSignalDescription(signal: SignalDescription): StoredSignalDescription {
  const stored: StoredSignalDescription = { name: signal.name };
  if (signal.unit !== undefined) stored.unit = signal.unit;
  if (signal.states !== undefined) stored.states = signal.states;
  return stored;
}

function fromStoredSignalDescription(stored: StoredSignalDescription): SignalDescription {
  const signal: SignalDescription = { name: stored.name };
  if (stored.unit !== undefined) signal.unit = stored.unit;
  if (stored.states !== undefined) signal.states = stored.states;
  return signal;
}

export function toStoredDescription(description: VehicleDescription): StoredDescription {
  const stored: StoredDescription = {};
  if (description.signals) stored.signals = description.signals.map(toStoredSignalDescription);
  if (description.lapMarksUs !== undefined) stored.lapMarksUs = description.lapMarksUs;
  if (description.lapMarkDetails !== undefined) stored.lapMarkDetails = description.lapMarkDetails;
  if (description.layout !== undefined) stored.layout = description.layout;
  return stored;
}

export function fromStoredDescription(stored: StoredDescription): VehicleDescription {
  const description: VehicleDescription = {};
  if (stored.signals) description.signals = stored.signals.map(fromStoredSignalDescription);
  if (stored.lapMarksUs !== undefined) description.lapMarksUs = stored.lapMarksUs;
  if (stored.lapMarkDetails !== undefined) description.lapMarkDetails = stored.lapMarkDetails;
  if (stored.layout !== undefined) description.layout = stored.layout;
  return description;
}

/** Returns a map of `entries` in their order, with `convert` applied to each value. */
export function mapValues<Input, Output>(
  entries: Iterable<readonly [string, Input]>,
  convert: (value: Input) => Output,
): Map<string, Output> {
  return new Map(Array.from(entries, ([key, value]) => [key, convert(value)]));
}
