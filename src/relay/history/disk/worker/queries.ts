import type { CatalogueSignal, CatalogueVehicle } from '../../../../protocol/catalogue';
import type { HistorySignals, SignalSummary } from '../../../../protocol/history';
import { ALL_TIME, type Span } from '../../../../time/span';
import { MINUTE_US, SECOND_US } from '../../../../time/units';
import { REPLAY_ROW, type ReplayWindow, type VehicleSelection } from '../messages';
import { computeRanks, concatenateDoubles, mergeColumns, type SignalColumns, sliceColumns } from '../signal-columns';
import type { BucketSink } from '../stored/chunk-codec';
import type { HistoryDatabase } from './history-database';
import { findDescription } from './metadata-tables';
import { ALL_NAMES, createNameFilter, type Segment } from './segment';

/** Bounds the time that one read keeps writes waiting. */
const MAX_WINDOW_SEGMENTS = 32;
/** Each replay holds one window in memory. */
const REPLAY_WINDOW_SAMPLES = 2 ** 17;

function findIncludedSegments(
  database: HistoryDatabase,
  vehicle: string,
  span: Span,
  excludedEpochs: number[],
): Segment[] {
  return database.findSegments(vehicle, span).filter(({ epoch }) => !excludedEpochs.includes(epoch));
}

/** Returns a time after the start of `span` before which there are about `maxSamples` selected samples at most. */
export function findWindowEndUs(
  database: HistoryDatabase,
  selection: VehicleSelection,
  span: Span,
  maxSamples: number,
): number {
  const { vehicle } = selection;
  const { fromUs } = span;
  const filter = createNameFilter(selection);
  let toUs = Math.min(span.toUs, database.compacted.findLaterStartUs(vehicle, fromUs, MAX_WINDOW_SEGMENTS));
  let totalCount = 0;
  for (const segment of database.findSegments(vehicle, { fromUs, toUs })) {
    if (segment.fromUs >= toUs) break;
    const counts = database.readSegment(segment, (reader) => reader.countSamples(filter)) ?? [];
    const samplesPerUs =
      counts.reduce((sum, { sampleCount }) => sum + sampleCount, 0) / (segment.toUs - segment.fromUs);
    const startUs = Math.max(fromUs, segment.fromUs);
    const sampleCount = samplesPerUs * (segment.toUs - startUs);
    if (totalCount > 0 && totalCount + sampleCount > maxSamples && startUs > fromUs) return startUs;
    // Splitting a segment means decoding it twice, which a small excess does not justify.
    if (sampleCount > 1.25 * maxSamples) toUs = Math.min(toUs, startUs + Math.ceil(maxSamples / samplesPerUs));
    totalCount += sampleCount;
  }
  return toUs;
}

export function readSignals(
  database: HistoryDatabase,
  selection: VehicleSelection,
  span: Span,
  excludedEpochs: number[] = [],
): SignalColumns[] {
  const filter = createNameFilter(selection);
  return mergeColumns(
    findIncludedSegments(database, selection.vehicle, span, excludedEpochs)
      .flatMap((segment) => database.readSegment(segment, (reader) => reader.readSignals(filter, span)) ?? [])
      .map((signal) => sliceColumns(signal, span)),
  );
}

export function readReplayWindow(
  database: HistoryDatabase,
  selections: VehicleSelection[],
  { fromUs, toUs: endUs }: Span,
  excludedEpochs: number[],
): ReplayWindow {
  const maxSamples = REPLAY_WINDOW_SAMPLES / selections.length;
  const toUs = selections.reduce(
    (windowEndUs, selection) => findWindowEndUs(database, selection, { fromUs, toUs: windowEndUs }, maxSamples),
    endUs,
  );
  const signals = selections.flatMap((selection) =>
    readSignals(database, selection, { fromUs, toUs }, excludedEpochs).map((signal) => ({
      ...signal,
      vehicle: selection.vehicle,
    })),
  );
  const rowIndexes = computeRanks(concatenateDoubles(signals.map(({ ingestUs }) => ingestUs)));
  const rows = new Float64Array(rowIndexes.length * REPLAY_ROW.length);
  let sampleIndex = 0;
  for (const [nameIndex, { ingestUs, carUs, createdOffsetsUs, values }] of signals.entries()) {
    for (let index = 0; index < values.length; index++) {
      const offset = rowIndexes[sampleIndex++]! * REPLAY_ROW.length;
      rows[offset + REPLAY_ROW.nameIndex] = nameIndex;
      rows[offset + REPLAY_ROW.ingestUs] = ingestUs[index]!;
      rows[offset + REPLAY_ROW.carUs] = carUs[index]!;
      rows[offset + REPLAY_ROW.createdUs] = ingestUs[index]! + createdOffsetsUs[index]!;
      rows[offset + REPLAY_ROW.value] = values[index]!;
    }
  }
  return { toUs, signals: signals.map(({ vehicle, name }) => ({ vehicle, name })), rows };
}

export async function listSignals(
  database: HistoryDatabase,
  selection: VehicleSelection,
  span: Span,
): Promise<HistorySignals> {
  const filter = createNameFilter(selection);
  const countsByName = new Map<string, number>();
  await database.timeSlicer.forEach(database.findSegments(selection.vehicle, span), (segment) => {
    for (const { name, sampleCount } of database.readSegment(segment, (reader) => reader.countSamples(filter)) ?? [])
      countsByName.set(name, (countsByName.get(name) ?? 0) + sampleCount);
  });
  return {
    signals: [...countsByName.keys()].sort().map((name) => ({ name, sampleCount: countsByName.get(name)! })),
    description: database.imports.extendDescription(
      selection.vehicle,
      span,
      findDescription(database.connection, selection.vehicle, span.toUs),
    ),
  };
}

export async function readSummaries(
  database: HistoryDatabase,
  selection: VehicleSelection,
  span: Span,
  bucketUs: number,
): Promise<SignalSummary[]> {
  const { fromUs } = span;
  const bucketCount = (span.toUs - fromUs) / bucketUs;
  const summariesByName = new Map<string, SignalSummary>();
  const getSink = (name: string): BucketSink => {
    const summary = summariesByName.get(name) ?? {
      name,
      fromUs,
      bucketUs,
      min: new Float64Array(bucketCount).fill(Number.NaN),
      max: new Float64Array(bucketCount).fill(Number.NaN),
      sampleCounts: new Float64Array(bucketCount),
    };
    summariesByName.set(name, summary);
    return (timeUs, min, max, sampleCount) => {
      const index = Math.floor((timeUs - fromUs) / bucketUs);
      if (index < 0 || index >= bucketCount) return;
      summary.sampleCounts[index]! += sampleCount;
      if (Number.isNaN(min)) return;
      if (!(summary.min[index]! <= min)) summary.min[index] = min;
      if (!(summary.max[index]! >= max)) summary.max[index] = max;
    };
  };
  const filter = createNameFilter(selection);
  await database.timeSlicer.forEach(database.findSegments(selection.vehicle, span), (segment) =>
    database.readSegment(segment, (reader) => reader.summarize(filter, bucketUs, getSink)),
  );
  return [...summariesByName.keys()]
    .sort()
    .map((name) => summariesByName.get(name)!)
    .filter(({ sampleCounts }) => sampleCounts.some((count) => count > 0));
}

/**
 * Returns each vehicle's description, newest vehicle first. A vehicle that was active within `retentionUs` also has the
 * signals of its last minute.
 */
export function readCatalogue(database: HistoryDatabase, nowUs: number, retentionUs: number): CatalogueVehicle[] {
  const ranges = [...database.spans.vehicleRanges].sort(([, a], [, b]) => b.toUs - a.toUs);
  return ranges.map(([id, { toUs }]) => {
    const signalsByName = new Map<string, CatalogueSignal>();
    const span = { fromUs: Math.max(toUs - MINUTE_US, nowUs - retentionUs), toUs: Math.min(toUs, nowUs) };
    for (const segment of span.fromUs < span.toUs ? database.findSegments(id, span).reverse() : []) {
      const filter = signalsByName.size === 0 ? ALL_NAMES : { matches: (name: string) => !signalsByName.has(name) };
      const signals = database.readSegment(segment, (reader) => reader.readSignals(filter, ALL_TIME)) ?? [];
      for (const { name, ingestUs, values } of signals) {
        const lastUs = ingestUs.at(-1)!;
        const rateHz = lastUs > ingestUs[0]! ? ((values.length - 1) * SECOND_US) / (lastUs - ingestUs[0]!) : 0;
        signalsByName.set(name, { name, value: values.at(-1)!, rateHz, ageUs: Math.max(0, nowUs - lastUs) });
      }
    }
    const description = findDescription(database.connection, id, Number.POSITIVE_INFINITY);
    return { id, signals: [...signalsByName.values()], description };
  });
}
