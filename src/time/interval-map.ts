import { countWhile } from './binary-search';
import type { Span } from './span';

export interface Interval<Kind> extends Span {
  kind: Kind;
}

/** Maps time to a kind, as sorted, disjoint spans. Adjacent spans of the same kind are always merged. */
export class IntervalMap<Kind extends string> {
  private intervals: Interval<Kind>[] = [];

  /** Where `intervals` overlap, the later one in the list takes precedence. */
  constructor(intervals: Iterable<Interval<Kind>> = []) {
    for (const { fromUs, toUs, kind } of intervals) this.set(fromUs, toUs, kind);
  }

  /** A view of the spans, valid until the next change. */
  get spans(): readonly Readonly<Interval<Kind>>[] {
    return this.intervals;
  }

  /** The index of the first span that ends after `timeUs`. */
  private findIndexAfter(timeUs: number): number {
    return countWhile(this.intervals, ({ toUs }) => toUs <= timeUs);
  }

  getKindAt(timeUs: number): Kind | undefined {
    const span = this.intervals[this.findIndexAfter(timeUs)];
    return span && span.fromUs <= timeUs ? span.kind : undefined;
  }

  /** Returns copies of the spans that overlap [`fromUs`, `toUs`), clipped to that range. */
  slice(fromUs = Number.NEGATIVE_INFINITY, toUs = Number.POSITIVE_INFINITY): Interval<Kind>[] {
    const parts: Interval<Kind>[] = [];
    for (let index = this.findIndexAfter(fromUs); fromUs < toUs && index < this.intervals.length; index++) {
      const span = this.intervals[index]!;
      if (span.fromUs >= toUs) break;
      parts.push({ fromUs: Math.max(fromUs, span.fromUs), toUs: Math.min(toUs, span.toUs), kind: span.kind });
    }
    return parts;
  }

  /** Replaces the kind of each part of [`fromUs`, `toUs`) with `mapKind(kind)`. `undefined` means no entry. */
  update(fromUs: number, toUs: number, mapKind: (kind: Kind | undefined) => Kind | undefined): void {
    if (!(fromUs < toUs)) return;
    const startIndex = Math.max(0, this.findIndexAfter(fromUs) - 1);
    const replacements: Interval<Kind>[] = [];
    const appendSpan = (spanFromUs: number, spanToUs: number, kind: Kind | undefined): void => {
      if (kind === undefined || spanFromUs >= spanToUs) return;
      const last = replacements.at(-1);
      if (last?.kind === kind && last.toUs === spanFromUs) last.toUs = spanToUs;
      else replacements.push({ fromUs: spanFromUs, toUs: spanToUs, kind });
    };
    const gapKind = mapKind(undefined);
    let processedUntilUs = fromUs;
    let endIndex = startIndex;
    for (; endIndex < this.intervals.length && this.intervals[endIndex]!.fromUs <= toUs; endIndex++) {
      const span = this.intervals[endIndex]!;
      appendSpan(span.fromUs, Math.min(span.toUs, fromUs), span.kind);
      appendSpan(processedUntilUs, span.fromUs, gapKind);
      appendSpan(Math.max(span.fromUs, fromUs), Math.min(span.toUs, toUs), mapKind(span.kind));
      appendSpan(Math.max(span.fromUs, toUs), span.toUs, span.kind);
      processedUntilUs = Math.max(processedUntilUs, span.toUs);
    }
    appendSpan(processedUntilUs, toUs, gapKind);
    this.intervals.splice(startIndex, endIndex - startIndex, ...replacements);
  }

  set(fromUs: number, toUs: number, kind: Kind | undefined): void {
    this.update(fromUs, toUs, () => kind);
  }

  clear(): void {
    this.intervals.length = 0;
  }

  shift(deltaUs: number): void {
    this.intervals = this.intervals.map(({ fromUs, toUs, kind }) => ({
      fromUs: fromUs + deltaUs,
      toUs: toUs + deltaUs,
      kind,
    }));
  }
}
