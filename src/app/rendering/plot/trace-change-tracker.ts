import { INTERVAL_WINDOW_SAMPLES } from '../../../series/sample-interval';
import type { UnloadedSamples } from '../../../series/summary';
import type { Span } from '../../../time/span';
import type { Trace } from '../traces/traces';

/** Tracks the last drawn version of a trace, and reports which time spans must be redrawn. */
export class TraceChangeTracker {
  private version = 0;
  private offsetUs = Number.NaN;
  private unloaded: UnloadedSamples | undefined;

  constructor(readonly trace: Trace) {}

  /** Returns the spans, in session time, in which the trace's line has changed since the last call. */
  takeChangedSpans(): Span[] {
    const { series, vehicle } = this.trace;
    const { offsetUs } = vehicle.clock;
    const changes = series.getChangesSince(this.version);
    const hasAllChanged = offsetUs !== this.offsetUs || series.unloaded !== this.unloaded;
    this.version = series.version;
    this.offsetUs = offsetUs;
    this.unloaded = series.unloaded;
    if (hasAllChanged) return [{ fromUs: Number.NEGATIVE_INFINITY, toUs: Number.POSITIVE_INFINITY }];
    return changes.map(({ fromUs, toUs }) => {
      // The line from the previous sample changes too, and gap detection may change for the samples that follow.
      const previousSampleUs = series.timeUs[series.findIndexAtOrAfter(fromUs) - 1] ?? fromUs;
      const afterIndex = Math.min(series.length - 1, series.findIndexAtOrAfter(toUs) + INTERVAL_WINDOW_SAMPLES + 1);
      return {
        fromUs: previousSampleUs + offsetUs,
        toUs: Math.max(toUs, series.timeUs[afterIndex] ?? toUs) + offsetUs,
      };
    });
  }
}
