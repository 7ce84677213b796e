import { computeRateHz, isConnectedToPrevious } from '../../../series/sample-interval';
import type { Series } from '../../../series/series';
import type { Span } from '../../../time/span';

/**
 * Reads a series at increasing times. Returns the sample at that time, an interpolation between two joined samples, or
 * NaN.
 */
class SeriesInterpolator {
  private nextIndex: number;
  /**
   * Whether the sample at `checkedIndex` is joined to the previous one. Computed lazily, since signals with equal
   * timestamps never need it.
   */
  private isNextJoined = false;
  private checkedIndex = -1;

  constructor(
    private readonly series: Series,
    fromUs: number,
  ) {
    this.nextIndex = series.findIndexAtOrAfter(fromUs);
  }

  getPairedValue(primary: Series, primaryIndex: number): number {
    const atUs = primary.timeUs[primaryIndex]!;
    const { timeUs, values, length } = this.series;
    let { nextIndex } = this;
    while (nextIndex < length && timeUs[nextIndex]! < atUs) nextIndex++;
    this.nextIndex = nextIndex;
    if (nextIndex < length && timeUs[nextIndex] === atUs)
      return values[timeUs[nextIndex + 1] === atUs ? this.series.findPairedIndex(primary, primaryIndex) : nextIndex]!;
    if (nextIndex !== this.checkedIndex) {
      this.checkedIndex = nextIndex;
      this.isNextJoined = isConnectedToPrevious(this.series, nextIndex);
    }
    if (!this.isNextJoined) return Number.NaN;
    const fraction = this.series.isDiscrete
      ? 0
      : (atUs - timeUs[nextIndex - 1]!) / (timeUs[nextIndex]! - timeUs[nextIndex - 1]!);
    return values[nextIndex - 1]! * (1 - fraction) + values[nextIndex]! * fraction;
  }
}

/**
 * Returns the series whose timestamps a join uses: `y` if it is clearly faster, otherwise `x`. This preserves the
 * faster one's peaks.
 */
export function selectPrimarySeries(x: Series, y: Series): Series {
  return computeRateHz(y) > computeRateHz(x) * 1.2 ? y : x;
}

/**
 * Calls `visit` for each timestamp of the primary series in a span, in vehicle time, at which both series have a finite
 * value. Timestamps inside a gap of either series are skipped. `index` is the sample's index in the primary series.
 */
export function forEachPair(
  x: Series,
  y: Series,
  { fromUs, toUs }: Span,
  visit: (timeUs: number, x: number, y: number, index: number) => void,
): void {
  const primary = selectPrimarySeries(x, y);
  const secondary = new SeriesInterpolator(primary === x ? y : x, fromUs);
  const { timeUs, values } = primary;
  for (
    let index = primary.findIndexAtOrAfter(fromUs), endIndex = primary.findIndexAtOrAfter(toUs);
    index < endIndex;
    index++
  ) {
    const primaryValue = values[index]!;
    const secondaryValue = secondary.getPairedValue(primary, index);
    if (!Number.isFinite(primaryValue) || !Number.isFinite(secondaryValue)) continue;
    if (primary === x) visit(timeUs[index]!, primaryValue, secondaryValue, index);
    else visit(timeUs[index]!, secondaryValue, primaryValue, index);
  }
}
