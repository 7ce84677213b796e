import { IntervalMap } from './interval-map';
import type { Span } from './span';

const toPlainSpan = ({ fromUs, toUs }: Span): Span => ({ fromUs, toUs });

/** A set of times, as sorted, disjoint spans. Spans that overlap or touch are always merged. */
export class IntervalSet {
  private readonly map = new IntervalMap<'member'>();

  constructor(spans: Iterable<Span> = []) {
    for (const span of spans) this.add(span);
  }

  /** A view of the spans, valid until the next change. Use `slice` for spans to retain or serialize. */
  get spans(): readonly Readonly<Span>[] {
    return this.map.spans;
  }

  has(timeUs: number): boolean {
    return this.map.getKindAt(timeUs) !== undefined;
  }

  add({ fromUs, toUs }: Span): void {
    this.map.set(fromUs, toUs, 'member');
  }

  delete({ fromUs, toUs }: Span): void {
    this.map.set(fromUs, toUs, undefined);
  }

  clear(): void {
    this.map.clear();
  }

  /** Returns copies of the spans that overlap [`fromUs`, `toUs`), clipped to that range. */
  slice(fromUs = Number.NEGATIVE_INFINITY, toUs = Number.POSITIVE_INFINITY): Span[] {
    return this.map.slice(fromUs, toUs).map(toPlainSpan);
  }
}

/** Returns the parts of `span` that are in none of `removedSpans`, in time order. */
export function subtractSpans(span: Span, removedSpans: Iterable<Span>): Span[] {
  const remainder = new IntervalSet([span]);
  for (const removedSpan of removedSpans) remainder.delete(removedSpan);
  return remainder.slice();
}
