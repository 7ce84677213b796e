/** Infers the unit of one clock's timestamps. Size alone cannot: an uptime in µs equals today's Unix seconds after 30 min. */
import { MS_US, SECOND_US, TIME_UNITS, type TimeUnit } from '../time/units';
import { MAX_TIMESTAMP_US } from './mqtt-payload';

const UNIT_US: Record<TimeUnit, number> = { s: SECOND_US, ms: MS_US, us: 1, ns: 1 / 1000 };
/** The shortest span of arrival time over which a rate is measured, before and after the unit is decided. */
const INITIAL_WINDOW_US = 300 * MS_US;
const REVIEW_WINDOW_US = SECOND_US;
const UNIX_RANGE_US = { min: Date.UTC(2010, 0) * MS_US, max: MAX_TIMESTAMP_US };
/** As a fraction of the present Unix time, which is about a year. */
const PRESENT_TOLERANCE = 0.02;
/** As ns, a timestamp above this is over three years, and as µs it is out of range. */
const MIN_CERTAIN_NS = 1e17;
/** As µs, successive samples would be 5 s apart. */
const MIN_NS_STEP = 5e6;
const MAX_UINT32 = 2 ** 32;

/** Converts to integer µs, or returns undefined if out of range. 0 becomes 1, since the protocol reserves it. */
export function toTimestampUs(value: number, unit: TimeUnit): number | undefined {
  const timeUs = Math.round(unit === 'ns' ? value / 1000 : value * UNIT_US[unit]);
  return Math.abs(timeUs) <= MAX_TIMESTAMP_US ? timeUs || 1 : undefined;
}

/** Returns the unit in which `value` is a Unix time within about a year of `wallUs`. */
function findPresentUnit(value: number, wallUs: number): TimeUnit | undefined {
  return TIME_UNITS.find((unit) => Math.abs(value * UNIT_US[unit] - wallUs) < wallUs * PRESENT_TOLERANCE);
}

/** Returns the unit of `value` if its size leaves no doubt. */
export function findCertainUnit(value: number, wallUs: number): TimeUnit | undefined {
  if (value >= MIN_CERTAIN_NS) return 'ns';
  return Math.abs(value - wallUs) < wallUs * PRESENT_TOLERANCE ? 'us' : undefined;
}

const isUnixTime = (value: number, unit: TimeUnit): boolean =>
  value * UNIT_US[unit] >= UNIX_RANGE_US.min && value * UNIT_US[unit] <= UNIX_RANGE_US.max;

/** Returns the unit in which `rate`, in timestamp units per µs, is within `factor` of real time. */
function findUnitByRate(rate: number, factor: number): TimeUnit | undefined {
  return TIME_UNITS.find((unit) => rate * UNIT_US[unit] <= factor && rate * UNIT_US[unit] >= 1 / factor);
}

interface Reading {
  value: number;
  arrivalUs: number;
}

/** Follows the timestamps of one clock. It keeps measuring after it has decided, since firmware can change. */
export class TimeUnitEstimator {
  /** Undefined until there is enough evidence, or `assumeUnit` is called. */
  unit: TimeUnit | undefined;
  isAssumed = false;
  readonly #first: Reading;
  /** The last timestamp of the latest message. */
  readonly #latest: Reading;
  #windowStart: Reading | undefined;
  #readingCount = 1;
  #hasFraction: boolean;
  #candidate: { unit: TimeUnit | undefined; windowCount: number } = { unit: undefined, windowCount: 0 };

  /** `prefersMicroseconds` is set for the payloads whose documented unit is µs. `arrivalUs` is a Unix time. */
  constructor(
    value: number,
    arrivalUs: number,
    private readonly prefersMicroseconds: boolean,
  ) {
    this.#first = { value, arrivalUs };
    this.#latest = { value, arrivalUs };
    this.#hasFraction = !Number.isInteger(value);
  }

  /** The timestamps of one message must have the same `arrivalUs`. */
  addReading(value: number, arrivalUs: number): void {
    const latest = this.#latest;
    // A batch is sent at the time of its last sample, so rates are measured between the ends of messages.
    if (arrivalUs !== latest.arrivalUs) this.completeMessage();
    if (value !== latest.value) this.#readingCount++;
    this.#hasFraction ||= !Number.isInteger(value);
    latest.value = value;
    latest.arrivalUs = arrivalUs;
  }

  /** Evaluates the latest reading. Call it when no more timestamps of its message can follow. */
  completeMessage(): void {
    const { value, arrivalUs } = this.#latest;
    const start = this.#windowStart;
    if (start && value >= start.value) {
      const elapsedUs = arrivalUs - start.arrivalUs;
      if (value === start.value || elapsedUs < (this.unit ? REVIEW_WINDOW_US : INITIAL_WINDOW_US)) return;
      this.#evaluateRate((value - start.value) / elapsedUs);
    }
    this.#windowStart = { value, arrivalUs };
  }

  /**
   * Takes the unit of `other` if both show the same time, so that a rare message need not wait for a second one. While
   * it `canWait`, it does not do so for a value that is also the present in another unit.
   */
  adoptUnit(other: TimeUnitEstimator, canWait: boolean): boolean {
    if (!other.unit) return false;
    const { value, arrivalUs } = this.#latest;
    if (canWait && (findPresentUnit(value, arrivalUs) ?? other.unit) !== other.unit) return false;
    const unitUs = UNIT_US[other.unit];
    const expectedValue = other.#latest.value + (arrivalUs - other.#latest.arrivalUs) / unitUs;
    if (Math.abs(value - expectedValue) > Math.min((2 * SECOND_US) / unitUs, value / 10)) return false;
    this.unit = other.unit;
    return true;
  }

  /** Chooses the most likely unit, when the samples cannot wait for more evidence. */
  assumeUnit(): void {
    const elapsedUs = this.#latest.arrivalUs - this.#first.arrivalUs;
    const rate = (this.#latest.value - this.#first.value) / elapsedUs;
    const measuredUnit = elapsedUs >= INITIAL_WINDOW_US ? this.#findUnitByRate(rate, 3) : undefined;
    this.unit = measuredUnit ?? this.#guessUnit();
    this.isAssumed = measuredUnit === undefined;
  }

  #getMeanStep(): number {
    return Math.abs(this.#latest.value - this.#first.value) / Math.max(1, this.#readingCount - 1);
  }

  /** A backlog in µs that arrives 1,000 times faster than real time has the rate of ns, but smaller steps. */
  #findUnitByRate(rate: number, factor: number): TimeUnit | undefined {
    const unit = findUnitByRate(rate, factor);
    return unit === 'ns' && this.prefersMicroseconds && this.#getMeanStep() < MIN_NS_STEP ? undefined : unit;
  }

  #guessUnit(): TimeUnit {
    const { value, arrivalUs } = this.#latest;
    const meanStep = this.#getMeanStep();
    const presentUnit = findPresentUnit(value, arrivalUs);
    // An uptime in µs passes through the present in seconds after 30 minutes, but with much larger steps.
    if (presentUnit && (presentUnit !== 's' || meanStep < 1000)) return presentUnit;
    if (Math.abs(value) > MAX_TIMESTAMP_US) return 'ns';
    if (this.prefersMicroseconds && !this.#hasFraction) return 'us';
    // Successive samples are assumed to be between 1 ms and a few seconds apart.
    if (meanStep >= MIN_NS_STEP) return 'ns';
    const unixUnit = TIME_UNITS.find((unit) => isUnixTime(value, unit));
    if (unixUnit && (unixUnit !== 's' || meanStep < 1000)) return unixUnit;
    if (meanStep > 2000 || value > MAX_UINT32) return 'us';
    return this.#hasFraction && meanStep < 2 ? 's' : 'ms';
  }

  /**
   * A backlog arrives faster than real time, and can resemble a smaller unit. A rate that contradicts the expected unit
   * must therefore be close to real time, in consecutive windows.
   */
  #evaluateRate(rate: number): void {
    const expectedUnit = this.unit ?? this.#guessUnit();
    const isConfirmed = this.unit !== undefined && !this.isAssumed;
    const isExpected = findUnitByRate(rate, 10) === expectedUnit;
    const unit = isExpected ? expectedUnit : this.#findUnitByRate(rate, isConfirmed ? 1.25 : 2);
    const windowCount = unit === this.#candidate.unit ? this.#candidate.windowCount + 1 : 1;
    this.#candidate = { unit, windowCount };
    if (!unit || (isConfirmed && isUnixTime(this.#latest.value, expectedUnit))) return;
    if (!isExpected && !this.isAssumed && windowCount < (isConfirmed ? 3 : 2)) return;
    this.unit = unit;
    this.isAssumed = false;
  }
}
