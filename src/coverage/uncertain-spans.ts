import { IntervalSet } from '../time/interval-set';
import type { Span } from '../time/span';

/** For each vehicle, the ranges of ingest time in which the relay assigned timestamps to samples that were delayed. */
export class UncertainSpans {
  readonly #spansByVehicle = new Map<string, IntervalSet>();

  add(vehicle: string, span: Span): void {
    const spans = this.#spansByVehicle.get(vehicle) ?? new IntervalSet();
    spans.add(span);
    this.#spansByVehicle.set(vehicle, spans);
  }

  getSpans(vehicle: string): readonly Span[] {
    return this.#spansByVehicle.get(vehicle)?.spans ?? [];
  }

  /** Returns the spans that overlap [`fromUs`, `toUs`], without clipping them. */
  findOverlapping(fromUs: number, toUs: number): (Span & { vehicle: string })[] {
    return [...this.#spansByVehicle].flatMap(([vehicle, { spans }]) =>
      spans
        .filter((span) => span.toUs > fromUs && span.fromUs <= toUs)
        .map((span) => ({ vehicle, fromUs: span.fromUs, toUs: span.toUs })),
    );
  }

  evictBefore(ingestUs: number): void {
    for (const [vehicle, spans] of this.#spansByVehicle) {
      spans.delete({ fromUs: Number.NEGATIVE_INFINITY, toUs: ingestUs });
      if (spans.spans.length === 0) this.#spansByVehicle.delete(vehicle);
    }
  }
}
