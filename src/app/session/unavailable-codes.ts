/** Replaces a measurement's "not available" codes with NaN, which every panel, statistic and alarm treats as no value. */
import type { SampleColumns } from '../../series/columns';
import { createEmptyRange } from '../../series/extremes';
import type { Series } from '../../series/series';
import type { Summary } from '../../series/summary';
import { ALL_TIME } from '../../time/span';

/** Returns `columns` itself if it has none of `codes`. It is never modified, since the recorder stores the codes. */
export function maskColumns(columns: SampleColumns, codes: readonly number[] | undefined): SampleColumns {
  if (!codes?.some((code) => columns.values.includes(code))) return columns;
  return { ...columns, values: columns.values.map((value) => (codes.includes(value) ? Number.NaN : value)) };
}

/** Masks the samples that arrived before their description. */
export function maskSeries(series: Series, codes: readonly number[]): void {
  const columns = series.slice();
  const { timeUs, values, segmentIds } = maskColumns(columns, codes);
  if (values === columns.values) return;
  const maskedColumns = { timeUs: timeUs.slice(), values, segmentIds: segmentIds.slice() };
  series.remove(ALL_TIME);
  series.adopt(maskedColumns);
}

/** Empties each bucket whose minimum or maximum is one of `codes`, since its true extremes are unknown. */
export function maskSummary({ min, max }: Summary, codes: readonly number[] | undefined): void {
  if (!codes) return;
  const emptyRange = createEmptyRange();
  for (const index of min.keys()) {
    if (!codes.includes(min[index]!) && !codes.includes(max[index]!)) continue;
    min[index] = emptyRange.min;
    max[index] = emptyRange.max;
  }
}
