import { findDistinctIndexes, findIndexesAbsentFrom } from './sample-identity';

/** Samples of one signal as parallel columns of equal length. */
export interface SampleColumns {
  /** Vehicle time: the car's clock with its steps removed (see `CarClock`). */
  timeUs: Float64Array;
  values: Float64Array;
  /** The id of each sample's `ClockSegment`. */
  segmentIds: Uint16Array;
}

export const BYTES_PER_SAMPLE = 18;

export function allocateColumns(length: number): SampleColumns {
  return { timeUs: new Float64Array(length), values: new Float64Array(length), segmentIds: new Uint16Array(length) };
}

export function createColumns(
  timeUs: ArrayLike<number>,
  values: ArrayLike<number>,
  segmentIds?: ArrayLike<number>,
): SampleColumns {
  return {
    timeUs: Float64Array.from(timeUs),
    values: Float64Array.from(values),
    segmentIds: segmentIds ? Uint16Array.from(segmentIds) : new Uint16Array(timeUs.length),
  };
}

/** A view that shares the columns' memory. */
export function sliceColumns(
  { timeUs, values, segmentIds }: SampleColumns,
  fromIndex: number,
  toIndex?: number,
): SampleColumns {
  return {
    timeUs: timeUs.subarray(fromIndex, toIndex),
    values: values.subarray(fromIndex, toIndex),
    segmentIds: segmentIds.subarray(fromIndex, toIndex),
  };
}

export function copyColumns(target: SampleColumns, offset: number, source: SampleColumns): void {
  target.timeUs.set(source.timeUs, offset);
  target.values.set(source.values, offset);
  target.segmentIds.set(source.segmentIds, offset);
}

export const countTotalSamples = (chunks: readonly SampleColumns[]): number =>
  chunks.reduce((sum, { timeUs }) => sum + timeUs.length, 0);

export function concatColumns(chunks: readonly SampleColumns[]): SampleColumns {
  const result = allocateColumns(countTotalSamples(chunks));
  let offset = 0;
  for (const chunk of chunks) {
    copyColumns(result, offset, chunk);
    offset += chunk.timeUs.length;
  }
  return result;
}

/** The distinct buffers of `chunks`, as a transfer list for `postMessage`. */
export function getTransferList(chunks: readonly SampleColumns[]): ArrayBuffer[] {
  return [
    ...new Set(chunks.flatMap(({ timeUs, values, segmentIds }) => [timeUs.buffer, values.buffer, segmentIds.buffer])),
  ] as ArrayBuffer[];
}

export function selectValues(column: Float64Array, indexes: readonly number[]): Float64Array {
  return new Float64Array(indexes.length).map((_, rank) => column[indexes[rank]!]!);
}

export function selectSegmentIds(column: Uint16Array, indexes: readonly number[]): Uint16Array {
  return new Uint16Array(indexes.length).map((_, rank) => column[indexes[rank]!]!);
}

function selectSamples({ timeUs, values, segmentIds }: SampleColumns, indexes: readonly number[]): SampleColumns {
  return {
    timeUs: selectValues(timeUs, indexes),
    values: selectValues(values, indexes),
    segmentIds: selectSegmentIds(segmentIds, indexes),
  };
}

/** Returns the distinct samples in time order. See {@link findDistinctIndexes}. */
export function sortAndDeduplicate(columns: SampleColumns): SampleColumns {
  const { timeUs } = columns;
  let sortedCount = 1;
  while (sortedCount < timeUs.length && timeUs[sortedCount - 1]! < timeUs[sortedCount]!) sortedCount++;
  return sortedCount >= timeUs.length ? columns : selectSamples(columns, findDistinctIndexes(columns));
}

/** Returns the samples of `columns` that are not in `other`. Both must be sorted by time. */
export function subtractColumns(columns: SampleColumns, other: SampleColumns): SampleColumns {
  const indexes = findIndexesAbsentFrom(columns, other);
  return indexes.length === columns.timeUs.length ? columns : selectSamples(columns, indexes);
}

/** The first index in [`low`, `high`) whose element is at least `target`, or `high`. */
export function lowerBound(sorted: ArrayLike<number>, target: number, low = 0, high = sorted.length): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! < target) low = middle + 1;
    else high = middle;
  }
  return low;
}
