import { IntervalSet } from '../time/interval-set';
import { type Span, shiftSpan } from '../time/span';

/** These bound the memory of a client that never evicts. The oldest are removed first. */
const MAX_SIGNALS = 1_000;
const MAX_SPANS_PER_SIGNAL = 200;

export interface SignalSpans {
  vehicle: string;
  name: string;
  spans: readonly Span[];
}

/** For each signal, the ranges of ingest time in which the relay dropped its messages. */
export class RejectedSpans {
  readonly #entries = new Map<string, { vehicle: string; name: string; spanSet: IntervalSet }>();

  addSpans({ vehicle, name, spans }: SignalSpans): void {
    const key = JSON.stringify([vehicle, name]);
    const spanSet = this.#entries.get(key)?.spanSet ?? new IntervalSet();
    for (const span of spans) spanSet.add(span);
    while (spanSet.spans.length > MAX_SPANS_PER_SIGNAL) spanSet.delete({ ...spanSet.spans[0]! });
    this.#entries.set(key, { vehicle, name, spanSet });
    if (this.#entries.size > MAX_SIGNALS) this.#entries.delete(this.#entries.keys().next().value!);
  }

  /** Returns every signal's spans, moved later by `deltaUs`. */
  listSpans(deltaUs: number): SignalSpans[] {
    return [...this.#entries.values()].map(({ vehicle, name, spanSet }) => ({
      vehicle,
      name,
      spans: spanSet.slice().map((span) => shiftSpan(span, deltaUs)),
    }));
  }

  evictBefore(ingestUs: number): void {
    for (const [key, { spanSet }] of this.#entries) {
      spanSet.delete({ fromUs: Number.NEGATIVE_INFINITY, toUs: ingestUs });
      if (spanSet.spans.length === 0) this.#entries.delete(key);
    }
  }
}
