import type { SignalDescription } from '../protocol/catalogue';
import { LogError } from './errors';
import { findMinStepUs, type LogColumns, type NormalizedColumns, normalizeColumns } from './normalize';

export const MAX_SAMPLES = 100_000_000;
/** Below this many samples, a signal's rate does not predict its final length. */
const MIN_FORECAST_SAMPLES = 4096;
const SPARE_CAPACITY_FACTOR = 1.1;

/** Enforces `MAX_SAMPLES` across all signals of one file. */
export class SampleBudget {
  private usedCount = 0;

  /** `getProgress` returns the fraction of the file read so far, or 1 if its size is unknown. */
  constructor(readonly getProgress: () => number) {}

  consume(count: number): void {
    this.usedCount += count;
    if (this.usedCount <= MAX_SAMPLES) return;
    throw new LogError(
      `The file exceeds the limit of ${MAX_SAMPLES.toLocaleString('en')} samples. Split it into smaller files.`,
    );
  }
}

function resizeColumn<Column extends Float64Array | Uint16Array>(
  column: Column,
  copyCount: number,
  length: number,
): Column {
  const copy = new (column.constructor as new (length: number) => Column)(length);
  copy.set(column.subarray(0, copyCount));
  return copy;
}

/** A growable list of one signal's samples, in file order. */
export class SampleList {
  unit: string | undefined;
  states: SignalDescription['states'];
  private carUs = new Float64Array();
  private values = new Float64Array();
  private clockSegments: Uint16Array | undefined;
  /** For a column of a wide table, the list of the rows' timestamps. */
  private rowTimes: SampleList | undefined;
  /**
   * True while this signal has a sample in every row. It then shares the timestamps of `rowTimes`, and `carUs` is
   * unused.
   */
  private sharesRowTimes = false;
  /** Cached for all signals that share this list's timestamps. */
  private minStepUs: number | undefined;
  private count = 0;
  /** The `count` at which capacity and the budget are next checked. */
  private nextCheckCount = 0;
  private budgetedCount = 0;
  private readonly progressAtStart: number;

  constructor(private readonly budget: SampleBudget) {
    this.progressAtStart = budget.getProgress();
  }

  push(carUs: number, value: number): void {
    if (this.count >= this.nextCheckCount) this.reserve(1);
    this.carUs[this.count] = carUs;
    this.values[this.count++] = value;
  }

  get length(): number {
    return this.count;
  }

  /** The times of the samples so far. Writing to them changes the samples. Empty while they are those of the rows. */
  getOwnTimes(): Float64Array {
    return this.carUs.subarray(0, this.count);
  }

  getTimes(): Float64Array {
    return (this.sharesRowTimes ? this.rowTimes! : this).carUs.subarray(0, this.count);
  }

  /** The values of the samples so far. Writing to them changes the samples. */
  getValues(): Float64Array {
    return this.values.subarray(0, this.count);
  }

  /** Makes this empty list use the given arrays. Several lists may share `carUs`. */
  adoptColumns(carUs: Float64Array<ArrayBuffer>, values: Float64Array<ArrayBuffer>): void {
    this.carUs = carUs;
    this.values = values;
    this.count = values.length;
    this.reserve(0);
  }

  /**
   * Makes this a column of a wide table. Each row's timestamp must be pushed to `rowTimes` before that row's samples.
   */
  setRowTimes(rowTimes: SampleList): void {
    this.rowTimes = rowTimes;
    this.sharesRowTimes = this.count === 0;
  }

  /** Appends `values[index]` with the timestamp of the latest row. */
  pushInRow(values: Float64Array, index: number): void {
    const { count } = this;
    const rowTimes = this.rowTimes!;
    if (count >= this.nextCheckCount) this.reserve(1);
    if (this.sharesRowTimes && rowTimes.count !== count + 1) this.copyRowTimes();
    if (!this.sharesRowTimes) this.carUs[count] = rowTimes.carUs[rowTimes.count - 1]!;
    this.values[count] = values[index]!;
    this.count = count + 1;
  }

  append({ carUs, values, clockSegments }: Required<LogColumns>): void {
    this.clockSegments ??= new Uint16Array(this.values.length);
    this.reserve(carUs.length);
    this.carUs.set(carUs, this.count);
    this.values.set(values, this.count);
    this.clockSegments.set(clockSegments, this.count);
    this.count += carUs.length;
  }

  /**
   * Returns the sorted and deduplicated samples. Releases this list's arrays, so that they can be freed while the next
   * signal is processed.
   */
  finalize(): NormalizedColumns {
    this.reserve(0);
    const { count } = this;
    if (this.values.length > count * SPARE_CAPACITY_FACTOR ** 2) this.resize(count);
    const times = this.sharesRowTimes ? this.rowTimes! : this;
    const carUs = this.getTimes();
    const owner = count === times.count ? times : this;
    owner.minStepUs ??= findMinStepUs(carUs);
    const values = this.values.subarray(0, count);
    const normalized = normalizeColumns(
      { carUs, values, clockSegments: this.clockSegments?.subarray(0, count) },
      owner.minStepUs,
    );
    this.resize(0);
    return normalized;
  }

  private copyRowTimes(): void {
    this.carUs = resizeColumn(this.rowTimes!.carUs, this.count, this.values.length);
    this.sharesRowTimes = false;
  }

  private reserve(extraCount: number): void {
    const requiredCount = this.count + extraCount;
    this.budget.consume(requiredCount - this.budgetedCount);
    this.budgetedCount = requiredCount;
    if (requiredCount > this.values.length) {
      // A signal that has been present since the start of the file probably continues to its end. Allocating for that
      // at once avoids copies, which would double the memory and take a fifth of the time.
      const progress = this.budget.getProgress();
      const isPredictable = requiredCount > MIN_FORECAST_SAMPLES && progress > 16 * this.progressAtStart;
      const forecast = isPredictable
        ? Math.min((SPARE_CAPACITY_FACTOR * requiredCount) / progress, MAX_SAMPLES / 10)
        : 0;
      this.resize(Math.ceil(Math.max(2 * requiredCount, forecast)));
    }
    this.nextCheckCount = Math.min(this.values.length, requiredCount + MIN_FORECAST_SAMPLES);
  }

  private resize(length: number): void {
    this.count = Math.min(this.count, length);
    if (!this.sharesRowTimes) this.carUs = resizeColumn(this.carUs, this.count, length);
    this.values = resizeColumn(this.values, this.count, length);
    this.clockSegments &&= resizeColumn(this.clockSegments, this.count, length);
  }
}
