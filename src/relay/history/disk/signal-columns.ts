import type { SampleBlock } from '../../../protocol/history';
import { countIndexesWhile } from '../../../time/binary-search';
import type { Span } from '../../../time/span';

/** The samples of one signal, sorted by ingest time. Signals may share arrays, so they must not be modified. */
export interface SignalColumns extends SampleBlock {
  /** `createdUs` minus `ingestUs`, which is usually 0 throughout. */
  createdOffsetsUs: Float64Array;
}

type ColumnName = Exclude<keyof SignalColumns, 'name'>;

export function createColumns(name: string, getColumn: (columnName: ColumnName) => Float64Array): SignalColumns {
  return {
    name,
    ingestUs: getColumn('ingestUs'),
    carUs: getColumn('carUs'),
    values: getColumn('values'),
    createdOffsetsUs: getColumn('createdOffsetsUs'),
  };
}

export function countSamplesBefore(ingestUs: Float64Array, timeUs: number): number {
  return countIndexesWhile(ingestUs.length, (index) => ingestUs[index]! < timeUs);
}

/** Returns a view of the samples whose ingest time is in the span. */
export function sliceColumns(columns: SignalColumns, { fromUs, toUs }: Span): SignalColumns {
  const startIndex = countSamplesBefore(columns.ingestUs, fromUs);
  const endIndex = countSamplesBefore(columns.ingestUs, toUs);
  return createColumns(columns.name, (columnName) => columns[columnName].subarray(startIndex, endIndex));
}

export function pickSamples(columns: SignalColumns, indexes: readonly number[]): SignalColumns {
  return createColumns(columns.name, (columnName) => {
    const source = columns[columnName];
    const picked = new Float64Array(indexes.length);
    for (let index = 0; index < indexes.length; index++) picked[index] = source[indexes[index]!]!;
    return picked;
  });
}

/** Returns the indexes of `keys` in ascending order of key. Equal keys keep their order. */
function getSortedIndexes(keys: Float64Array): number[] {
  return Array.from({ length: keys.length }, (_, index) => index).sort((a, b) => keys[a]! - keys[b]!);
}

const RADIX = 2 ** 13;

/** Returns the position of each of the integers `keys` after a stable sort. It is a radix sort, so it compares nothing. */
export function computeRanks(keys: Float64Array): Uint32Array {
  const { length } = keys;
  let [min, max] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  let order = new Uint32Array(length);
  let nextOrder = new Uint32Array(length);
  for (let index = 0; index < length; index++) {
    min = Math.min(min, keys[index]!);
    max = Math.max(max, keys[index]!);
    order[index] = index;
  }
  const digits = new Uint16Array(length);
  for (let scale = 1; (max - min) * scale >= 1; scale /= RADIX) {
    const offsets = new Uint32Array(RADIX + 1);
    for (let index = 0; index < length; index++) {
      digits[index] = ((keys[index]! - min) * scale) & (RADIX - 1);
      offsets[digits[index]! + 1]!++;
    }
    for (let digit = 1; digit < RADIX; digit++) offsets[digit]! += offsets[digit - 1]!;
    for (let rank = 0; rank < length; rank++) nextOrder[offsets[digits[order[rank]!]!]!++] = order[rank]!;
    [order, nextOrder] = [nextOrder, order];
  }
  for (let rank = 0; rank < length; rank++) nextOrder[order[rank]!] = rank;
  return nextOrder;
}

export function sortColumns(columns: SignalColumns, columnName: 'ingestUs' | 'carUs'): SignalColumns {
  const keys = columns[columnName];
  for (let index = 1; index < keys.length; index++)
    if (keys[index]! < keys[index - 1]!) return pickSamples(columns, getSortedIndexes(keys));
  return columns;
}

export function concatenateDoubles(parts: readonly Float64Array[]): Float64Array {
  const result = new Float64Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    result.set(part, offset);
    offset += part.length;
  }
  return result;
}

/** Merges the parts of each signal into new arrays. The result has no empty signal, and is sorted by name. */
export function mergeColumns(parts: readonly SignalColumns[]): SignalColumns[] {
  const partsByName = Map.groupBy(
    parts.filter(({ values }) => values.length > 0),
    ({ name }) => name,
  );
  return [...partsByName.keys()].sort().map((name) => {
    const signalParts = partsByName.get(name)!;
    const merged = createColumns(name, (columnName) => concatenateDoubles(signalParts.map((part) => part[columnName])));
    return sortColumns(merged, 'ingestUs');
  });
}

/** Returns the smallest span that contains the ingest times of `signals`. */
export function getColumnsSpan(signals: readonly Pick<SampleBlock, 'ingestUs'>[]): Span {
  const span = { fromUs: Number.POSITIVE_INFINITY, toUs: Number.NEGATIVE_INFINITY };
  for (const { ingestUs } of signals) {
    if (ingestUs.length === 0) continue;
    span.fromUs = Math.min(span.fromUs, ingestUs[0]!);
    span.toUs = Math.max(span.toUs, ingestUs.at(-1)! + 1);
  }
  return span;
}
