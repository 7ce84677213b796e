import type { Series } from '../../../series/series';
import { estimateSampleCount, type Summary } from '../../../series/summary';
import { IntervalSet, subtractSpans } from '../../../time/interval-set';
import { ALL_TIME, type Span } from '../../../time/span';
import { isEqual } from '../../../util/equality';

/** One signal of an opened range: what the server has of it, and what is loaded. */
export class RangeSignal {
  /** The ingest times whose raw samples are in `series`. */
  readonly loadedSpans = new IntervalSet();
  /** The summary of the whole range. */
  overview: Summary | undefined;
  /** A finer summary of the span around the view. */
  detail: Summary | undefined;
  /** The span for which `detail` was requested. */
  detailSpan: Span | undefined;

  constructor(
    readonly vehicle: string,
    readonly name: string,
    readonly series: Series,
    private readonly range: Span,
    /** The server's count over the whole range. */
    readonly sampleCount: number,
  ) {
    this.updateSeries();
  }

  getUnloadedSpans(span: Span): Span[] {
    return subtractSpans(span, this.loadedSpans.spans);
  }

  estimateSampleCount(span: Span): number {
    if (this.overview) return estimateSampleCount(this.overview, span);
    return (this.sampleCount * (span.toUs - span.fromUs)) / (this.range.toUs - this.range.fromUs);
  }

  estimateUnloadedCount(span: Span): number {
    return this.getUnloadedSpans(span).reduce((count, part) => count + this.estimateSampleCount(part), 0);
  }

  /**
   * Removes all raw samples. Removing only a span could lose a late upload, which is fetched by its ingest time but
   * stored at the time when it was measured.
   */
  unload(): void {
    this.loadedSpans.clear();
    this.series.remove(ALL_TIME);
  }

  /** Tells the renderers which spans are not loaded, and which summaries stand in for them. */
  updateSeries(): void {
    const spans = this.getUnloadedSpans(this.range);
    const summaries = [this.detail, this.overview].filter((summary) => summary !== undefined);
    const previous = this.series.unloaded;
    if (spans.length === 0) this.series.unloaded = undefined;
    else if (
      !isEqual(spans, previous?.spans) ||
      summaries.some((summary, index) => summary !== previous!.summaries[index])
    )
      this.series.unloaded = { spans, summaries };
  }
}
