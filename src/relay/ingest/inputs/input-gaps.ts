import type { ConfirmedRange } from '../../../protocol/messages';
import type { SourceStatus } from '../../../protocol/sources';
import { IntervalSet } from '../../../time/interval-set';
import type { Span } from '../../../time/span';

const MAX_GAP_COUNT = 1_000;

/** For each vehicle, the ranges of ingest time in which one of its inputs was disconnected. */
export class InputGaps {
  readonly #gapsByVehicle = new Map<string, IntervalSet>();
  /** For each vehicle, the earliest start of the gaps that have opened since `takeGaps`. */
  readonly #newGapStartsUs = new Map<string, number>();
  #disconnectedVehicles: ReadonlySet<string> = new Set();

  constructor(private readonly maxVehicles: number) {}

  get disconnectedVehicles(): ReadonlySet<string> {
    return this.#disconnectedVehicles;
  }

  /** A gap starts no later than the input's last message, since a backlog in the device is lost with the connection. */
  setInputs(inputs: readonly SourceStatus[], watermarkUs: number, nowUs: number): void {
    const disconnectedInputs = inputs.filter(({ state }) => state === 'disconnected');
    const vehicles = new Set(disconnectedInputs.map(({ vehicle }) => vehicle));
    for (const vehicle of this.#disconnectedVehicles.difference(vehicles))
      this.#gapsByVehicle.get(vehicle)?.delete({ fromUs: nowUs, toUs: Number.POSITIVE_INFINITY });
    for (const { vehicle, ageUs = 0 } of disconnectedInputs) {
      const fromUs = Math.min(watermarkUs, nowUs - ageUs);
      const gaps = this.#gapsByVehicle.get(vehicle) ?? new IntervalSet();
      if (this.#disconnectedVehicles.has(vehicle) && fromUs >= (gaps.spans.at(-1)?.fromUs ?? fromUs)) continue;
      gaps.add({ fromUs, toUs: Number.POSITIVE_INFINITY });
      // Merging the two oldest gaps bounds the memory that an unreliable cable uses.
      if (gaps.spans.length > MAX_GAP_COUNT) gaps.add({ fromUs: gaps.spans[0]!.fromUs, toUs: gaps.spans[1]!.toUs });
      if (this.#gapsByVehicle.size < this.maxVehicles) this.#gapsByVehicle.set(vehicle, gaps);
      if (this.#gapsByVehicle.has(vehicle))
        this.#newGapStartsUs.set(vehicle, Math.min(fromUs, this.#newGapStartsUs.get(vehicle) ?? fromUs));
    }
    this.#disconnectedVehicles = vehicles;
  }

  /** Returns the gaps in the span, and once, the earlier part of each gap that has opened since the last call. */
  takeGaps({ fromUs, toUs }: Span): (Span & { vehicle: string })[] {
    const vehicleGaps = [...this.#gapsByVehicle].flatMap(([vehicle, gaps]) =>
      gaps
        .slice(Math.min(fromUs, this.#newGapStartsUs.get(vehicle) ?? fromUs), toUs)
        .map((gap) => ({ ...gap, vehicle })),
    );
    this.#newGapStartsUs.clear();
    return vehicleGaps;
  }

  /** Returns `range` with the gaps of the subscribed vehicles added to its `missing` spans. */
  addToRange(range: ConfirmedRange, subscriptions: readonly { vehicle: string }[]): ConfirmedRange {
    const { fromUs, toUs } = range;
    const gaps = subscriptions.flatMap(({ vehicle }) => this.#gapsByVehicle.get(vehicle)?.slice(fromUs, toUs) ?? []);
    return gaps.length > 0 ? { ...range, missing: new IntervalSet([...range.missing, ...gaps]).slice() } : range;
  }
}
