import { createColumns } from '../../src/series/columns';
import { Series } from '../../src/series/series';

/** Columns from `[seconds, value]` pairs. */
export function createColumnsFromPairs(pairs) {
  return createColumns(
    pairs.map(([seconds]) => Math.round(seconds * 1e6)),
    pairs.map(([, value]) => value),
  );
}

export function createSeriesFromPairs(pairs): Series {
  const series = new Series();
  series.merge(createColumnsFromPairs(pairs));
  return series;
}

/** Returns `[seconds, value]` pairs at a constant rate over [`fromS`, `toS`). */
export function generatePairs(fromS, toS, rateHz, getValue = (_seconds, _index) => 0) {
  return Array.from({ length: Math.round((toS - fromS) * rateHz) }, (_, index) => {
    const seconds = fromS + index / rateHz;
    return [seconds, getValue(seconds, index)];
  });
}
