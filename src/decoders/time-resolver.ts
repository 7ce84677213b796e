import type { SourceTime } from '../protocol/sources';
import type { TimeUnit } from '../time/units';
import { MINUTE_US, SECOND_US } from '../time/units';
import { findCertainUnit, TimeUnitEstimator } from './time-unit';

/** Long enough for three messages at 1 Hz. */
export const MAX_INFERENCE_US = 2.5 * SECOND_US;
const MAX_BUFFERED_SAMPLES = 500_000;
const MAX_CLOCK_COUNT = 100_000;
const MAX_REFERENCE_COUNT = 16;
const CLOCK_RETENTION_US = 10 * MINUTE_US;

export interface UnresolvedTime<Item> {
  item: Item;
  /** Equal for the messages that certainly come from one clock. */
  clockKey: string;
  value: number;
  sampleCount: number;
  prefersMicroseconds: boolean;
}

interface Clock<Item> {
  estimator: TimeUnitEstimator;
  firstArrivalUs: number;
  lastArrivalUs: number;
  buffered: UnresolvedTime<Item>[];
}

/** Gives each item the unit of its clock. It buffers a clock's items until the unit is known, and emits them in order. */
export class TimeResolver<Item> {
  readonly #clocks = new Map<string, Clock<Item>>();
  readonly #undecidedClocks = new Set<Clock<Item>>();
  /** The clocks that were most recently decided from their own evidence. */
  #references: TimeUnitEstimator[] = [];
  #bufferedSampleCount = 0;

  constructor(private readonly emit: (item: Item, unit: TimeUnit, basis: SourceTime['basis']) => void) {}

  /** `arrivalUs` is a Unix time, and is the same for all items of one message. */
  add(time: UnresolvedTime<Item>, arrivalUs: number): void {
    const certainUnit = findCertainUnit(time.value, arrivalUs);
    const knownClock = this.#clocks.get(time.clockKey);
    // An uptime in ns passes through the present in µs after three weeks.
    if (certainUnit && knownClock?.estimator.unit !== 'ns') {
      this.emit(time.item, certainUnit, 'inferred');
      return;
    }
    const clock = knownClock ?? this.#createClock(time, arrivalUs);
    clock.estimator.addReading(time.value, arrivalUs);
    // An assumed unit is reviewed before it is applied again.
    if (clock.estimator.isAssumed) clock.estimator.completeMessage();
    clock.lastArrivalUs = arrivalUs;
    clock.buffered.push(time);
    this.#bufferedSampleCount += time.sampleCount;
    if (clock.estimator.unit) this.#release(clock);
    else if (this.#bufferedSampleCount > MAX_BUFFERED_SAMPLES) this.flush(Number.POSITIVE_INFINITY);
  }

  /** Emits the items of each clock that is now decided or has waited long enough. Call it between messages. */
  flush(nowUs: number): void {
    for (const clock of this.#undecidedClocks) {
      const { estimator } = clock;
      estimator.completeMessage();
      const canWait = nowUs - clock.firstArrivalUs < MAX_INFERENCE_US;
      if (!estimator.unit && !this.#adoptUnit(estimator, canWait)) {
        if (canWait) continue;
        estimator.assumeUnit();
      }
      this.#release(clock);
    }
  }

  /** Returns the arrival time of the oldest buffered item, or infinity if there is none. */
  getBufferedFromUs(): number {
    return this.#undecidedClocks.values().next().value?.firstArrivalUs ?? Number.POSITIVE_INFINITY;
  }

  evictIdleClocks(nowUs: number): void {
    for (const [key, clock] of this.#clocks)
      if (nowUs - clock.lastArrivalUs > CLOCK_RETENTION_US) this.#clocks.delete(key);
  }

  #createClock({ clockKey, value, prefersMicroseconds }: UnresolvedTime<Item>, arrivalUs: number): Clock<Item> {
    const estimator = new TimeUnitEstimator(value, arrivalUs, prefersMicroseconds);
    const clock = { estimator, firstArrivalUs: arrivalUs, lastArrivalUs: arrivalUs, buffered: [] };
    if (this.#clocks.size >= MAX_CLOCK_COUNT) this.#clocks.clear();
    this.#clocks.set(clockKey, clock);
    if (!this.#adoptUnit(estimator, true)) this.#undecidedClocks.add(clock);
    return clock;
  }

  #adoptUnit(estimator: TimeUnitEstimator, canWait: boolean): boolean {
    return this.#references.some((reference) => estimator.adoptUnit(reference, canWait));
  }

  #release(clock: Clock<Item>): void {
    const { estimator, buffered } = clock;
    if (this.#undecidedClocks.delete(clock) && !estimator.isAssumed)
      this.#references = [estimator, ...this.#references.slice(0, MAX_REFERENCE_COUNT - 1)];
    clock.buffered = [];
    for (const { item, sampleCount } of buffered) {
      this.#bufferedSampleCount -= sampleCount;
      this.emit(item, estimator.unit!, estimator.isAssumed ? 'assumed' : 'inferred');
    }
  }
}
