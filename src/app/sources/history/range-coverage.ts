import type { CoverageKind, CoverageSpan, PatternCoverage } from '../../../coverage/types';
import { escapeSignalName } from '../../../protocol/glob';
import { SILENCE_THRESHOLD_US } from '../../../series/silence';
import { IntervalMap } from '../../../time/interval-map';
import { IntervalSet, subtractSpans } from '../../../time/interval-set';
import type { Span } from '../../../time/span';
import type { RangeSignal } from './range-signal';
import type { SampleChunk } from './sample-reader';

/** Collects what the server's responses say about one vehicle's range, and derives each signal's coverage. */
export class RangeCoverage {
  private readonly missingSpans = new IntervalSet();
  private readonly uncertainSpans = new IntervalSet();
  private readonly importedSpansByName = new Map<string, IntervalSet>();
  private silentSpans = new IntervalSet();

  constructor(private readonly range: Span) {}

  record({ missingSpans = [], importedSpans = [], uncertainSpans = [], silentSpans }: Partial<SampleChunk>): void {
    for (const span of missingSpans) this.missingSpans.add(span);
    for (const span of uncertainSpans) this.uncertainSpans.add(span);
    for (const { fromUs, toUs, names } of importedSpans) {
      for (const name of names) {
        const spans = this.importedSpansByName.get(name) ?? new IntervalSet();
        spans.add({ fromUs, toUs });
        this.importedSpansByName.set(name, spans);
      }
    }
    if (silentSpans) this.silentSpans = new IntervalSet(silentSpans);
  }

  /** Signals that are loaded alike share one array of spans. */
  getCoverage(signals: readonly RangeSignal[]): PatternCoverage[] {
    const groups = Map.groupBy(signals, ({ name, loadedSpans }) =>
      JSON.stringify([loadedSpans.spans, this.importedSpansByName.get(name)?.spans]),
    );
    return [...groups.values()].flatMap((group) => {
      const spans = this.getSpans(group[0]!);
      return group.map(({ vehicle, name }) => ({ vehicle, pattern: escapeSignalName(name), spans }));
    });
  }

  private getSpans({ name, loadedSpans }: RangeSignal): CoverageSpan[] {
    const kinds = new IntervalMap<CoverageKind>([{ ...this.range, kind: 'pending' }]);
    for (const { fromUs, toUs } of loadedSpans.spans) {
      kinds.set(fromUs, toUs, 'live');
      // A shorter part is only the time between a sample and the edge of what is loaded.
      for (const span of this.silentSpans.slice(fromUs, toUs))
        if (span.toUs - span.fromUs >= SILENCE_THRESHOLD_US) kinds.set(span.fromUs, span.toUs, 'silent');
      for (const span of this.uncertainSpans.slice(fromUs, toUs)) kinds.set(span.fromUs, span.toUs, 'uncertain');
    }
    const importedSpans = this.importedSpansByName.get(name)?.spans ?? [];
    for (const span of this.missingSpans.spans.flatMap((missingSpan) => subtractSpans(missingSpan, importedSpans)))
      kinds.set(span.fromUs, span.toUs, 'lost');
    return kinds.slice(this.range.fromUs, this.range.toUs);
  }
}
