import type { SignalDescription } from '../../../protocol/catalogue';
import type { ClockState } from '../../../series/car-clock';
import { countTotalSamples, createColumns, type SampleColumns } from '../../../series/columns';
import { isGapBefore, isValidAt } from '../../../series/sample-interval';
import type { Series } from '../../../series/series';
import type { Span } from '../../../time/span';
import { toVehicleTime, type VehicleData } from '../../session/telemetry';

export interface ExportSelection extends Pick<SignalDescription, 'states'> {
  vehicle: VehicleData;
  name: string;
  series: Series;
  unit: string;
}

/** A copy of one signal's samples that shares no memory with the store. */
export interface SeriesSnapshot extends Pick<SignalDescription, 'states'> {
  vehicle: string;
  name: string;
  unit: string;
  clock: ClockState;
  chunks: SampleColumns[];
  /** The index of each sample that follows a gap. Empty unless `isResampled` is set. */
  gapsBefore: Set<number>;
}

const CHUNK_SAMPLES = 200_000;
/** A series that still changes during the copy after this many attempts is copied without yielding. */
const MAX_YIELDING_ATTEMPTS = 3;

export function countSamples(selections: readonly ExportSelection[], span: Span): number {
  return countTotalSamples(selections.map(({ vehicle, series }) => series.slice(toVehicleTime(vehicle, span))));
}

/** Whether the value of the sample at `index` lasts until the next sample, or until `endUs` if there is none. */
function isValueHeld(series: Series, index: number, endUs: number): boolean {
  if (index < 0) return false;
  return index + 1 < series.length ? !isGapBefore(series, index + 1) : isValidAt(series, index, endUs);
}

/**
 * Copies a span in chunks. It advances by time, because indexes shift if the series changes between chunks. With
 * `isResampled`, it also finds the gaps, and adds the value that the signal has at each end of the span as a sample.
 */
async function copySamples(
  series: Series,
  { fromUs, toUs }: Span,
  isResampled: boolean,
  yieldIfDue: () => Promise<void>,
) {
  const chunks: SampleColumns[] = [];
  const gapsBefore = new Set<number>();
  const { version } = series;
  const endUs = toUs - 1;
  let copiedCount = 0;
  const addHeldValue = (atUs: number) => {
    const index = series.findIndexAtOrBefore(atUs);
    if (!isResampled || fromUs > endUs || series.timeUs[index] === atUs || !isValueHeld(series, index, endUs)) return;
    chunks.push(createColumns([atUs], [series.values[index]!]));
    copiedCount++;
  };
  addHeldValue(fromUs);
  for (let nextUs = fromUs; ;) {
    const firstIndex = series.findIndexAtOrAfter(nextUs);
    // A chunk ends after all the samples that share its last timestamp.
    const lastUs = series.timeUs[Math.min(firstIndex + CHUNK_SAMPLES, series.length) - 1] ?? toUs;
    const { timeUs, values, segmentIds } = series.slice({ fromUs: nextUs, toUs: Math.min(toUs, lastUs + 1) });
    if (timeUs.length === 0) break;
    chunks.push({ timeUs: timeUs.slice(), values: values.slice(), segmentIds: segmentIds.slice() });
    for (let index = 0; isResampled && index < timeUs.length; index++) {
      if (isGapBefore(series, firstIndex + index)) gapsBefore.add(copiedCount + index);
    }
    copiedCount += timeUs.length;
    nextUs = timeUs.at(-1)! + 1;
    await yieldIfDue();
  }
  addHeldValue(endUs);
  return { chunks, gapsBefore, version };
}

/**
 * Whether a backfill or a recomputed channel has changed the span since `version`. Eviction of the oldest samples does
 * not count.
 */
function hasChanged(series: Series, version: number, { fromUs, toUs }: Span): boolean {
  const loadedFromUs = Math.max(fromUs, series.timeUs[0] ?? toUs);
  return series.getChangesSince(version).some((change) => change.fromUs < toUs && change.toUs > loadedFromUs);
}

/**
 * Copies the selected series consistently, yielding to the event loop between chunks. A series that changes meanwhile
 * is copied again.
 * A vehicle's copies end at its sample that was newest when this was called. With `isResampled`,
 * a signal with no sample in `span` is included too.
 */
export async function takeSnapshot(
  selections: readonly ExportSelection[],
  span: Span,
  isResampled: boolean,
  yieldIfDue: () => Promise<void>,
): Promise<SeriesSnapshot[]> {
  const loadedSelections = selections.filter(({ series }) => series.length > 0);
  const newestTimesUs = new Map<VehicleData, number>();
  for (const { vehicle, series } of loadedSelections) {
    const newestUs = series.timeUs[series.length - 1]!;
    newestTimesUs.set(vehicle, Math.max(newestUs, newestTimesUs.get(vehicle) ?? newestUs));
  }
  const copies = loadedSelections.map((selection) => {
    const { fromUs, toUs } = toVehicleTime(selection.vehicle, span);
    const vehicleSpan = { fromUs, toUs: Math.min(toUs, newestTimesUs.get(selection.vehicle)! + 1) };
    const emptyCopy = { chunks: [] as SampleColumns[], gapsBefore: new Set<number>(), version: 0 };
    return { ...selection, ...emptyCopy, vehicleSpan, initialSegments: selection.vehicle.clock.segments };
  });
  for (let attempt = 0, staleCopies = copies; staleCopies.length > 0; attempt++) {
    const yieldBetweenChunks = attempt < MAX_YIELDING_ATTEMPTS ? yieldIfDue : async () => {};
    for (const copy of staleCopies)
      Object.assign(copy, await copySamples(copy.series, copy.vehicleSpan, isResampled, yieldBetweenChunks));
    staleCopies = copies.filter(({ series, version, vehicleSpan }) => hasChanged(series, version, vehicleSpan));
  }
  // Clock segments can be added or evicted during the copy. All signals of a vehicle get the same list, so that they
  // stay aligned.
  return copies
    .filter(({ chunks }) => isResampled || chunks.length > 0)
    .map(({ vehicle: { id, clock }, name, unit, states, chunks, gapsBefore, initialSegments }) => {
      return {
        vehicle: id,
        name,
        unit,
        ...(states && { states }),
        chunks,
        gapsBefore,
        clock: { ...clock, segments: [...initialSegments, ...clock.segments] },
      };
    });
}
