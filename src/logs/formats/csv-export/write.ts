import type { SignalDescription } from '../../../protocol/catalogue';
import { countWhile } from '../../../time/binary-search';
import type { Span } from '../../../time/span';
import { MINUTE_US, SECOND_US } from '../../../time/units';
import { escapeName, formatWideHeading, LONG_HEADER, WIDE_HEADER_START } from '../table/escape';

export interface ExportSignal extends SignalDescription {
  vehicle: string;
  /** Integer µs. Wide CSV requires them sorted. */
  carUs: ArrayLike<number>;
  values: ArrayLike<number>;
}

export interface WideSignal extends ExportSignal {
  /** The index of each sample that follows a gap. */
  gapsBefore: ReadonlySet<number>;
}

export interface LapSpan extends Span {
  number: number;
}

/** The optional columns of wide CSV, which precede the signals. */
export interface WideColumnOptions {
  /** Adds the seconds since the file's earliest row. */
  includesElapsed?: boolean | undefined;
  /** Adds the lap number. Each vehicle's laps are sorted, and on the clock of the signals. */
  lapsByVehicle?: ReadonlyMap<string, readonly LapSpan[]> | undefined;
}

/** A chunk of about 64 kB, which takes about a millisecond to produce, so the caller can yield between chunks. */
export interface CsvChunk {
  text: string;
  /** The fraction of all samples written so far, from 0 to 1. */
  progress: number;
}

const CHUNK_CHARACTERS = 64 * 1024;
export const MAX_WIDE_RATE_HZ = 10_000;
/** A longer gap in all of a vehicle's signals gets no rows. One outlier timestamp could otherwise produce billions. */
const MAX_EMPTY_ROWS_US = 10 * MINUTE_US;

export const isValidWideRate = (rateHz: number): boolean => rateHz > 0 && rateHz <= MAX_WIDE_RATE_HZ;

/** Returns the shortest text that parses to the same double. */
function formatExactNumber(value: number): string {
  return Object.is(value, -0) ? '-0' : `${value}`;
}

const countSamples = (signals: readonly ExportSignal[]) => signals.reduce((sum, { carUs }) => sum + carUs.length, 0);

/**
 * Writes one row per sample, signal by signal. A signal may appear in several entries, such as one for each block of
 * its history. Without `includeHeader`, the rows continue the output of an earlier call.
 */
export function* writeLongCsv(signals: readonly ExportSignal[], includeHeader = true): Generator<CsvChunk> {
  const total = countSamples(signals);
  let written = 0;
  let text = includeHeader ? `${LONG_HEADER}\n` : '';
  for (const { vehicle, name, carUs, values } of signals) {
    const prefix = `${escapeName(vehicle)},${escapeName(name)},`;
    for (let index = 0; index < carUs.length; index++) {
      text += `${prefix}${carUs[index]},${formatExactNumber(values[index]!)}\n`;
      if (text.length < CHUNK_CHARACTERS) continue;
      yield { text, progress: (written + index + 1) / total };
      text = '';
    }
    written += carUs.length;
  }
  yield { text, progress: 1 };
}

/** Resamples one signal at the rows' times, by holding its last value. */
class SampleHolder {
  /** The number of samples at or before the current row. */
  consumedCount = 0;
  private text = '';

  constructor(
    private readonly signal: WideSignal,
    readonly column: number,
  ) {}

  get nextUs(): number {
    return this.signal.carUs[this.consumedCount] ?? Number.POSITIVE_INFINITY;
  }

  /**
   * Returns the newest value if it is newer than the previous row or no gap follows it, and otherwise ''. Nothing is
   * interpolated.
   */
  getCellAt(rowUs: number): string {
    const { carUs, values, gapsBefore } = this.signal;
    const previousCount = this.consumedCount;
    while (this.nextUs <= rowUs) this.consumedCount++;
    if (this.consumedCount > previousCount) this.text = formatExactNumber(values[this.consumedCount - 1]!);
    else if (this.consumedCount === carUs.length || gapsBefore.has(this.consumedCount)) this.text = '';
    return this.text;
  }
}

/** Ticks are counted from a whole second, so that rows fall on round times and rounding errors do not accumulate. */
function findFirstTick(fromUs: number, stepUs: number): { originUs: number; firstTick: number } {
  const originUs = Math.floor(fromUs / SECOND_US) * SECOND_US;
  return { originUs, firstTick: Math.ceil((fromUs - originUs - 0.5) / stepUs) };
}

const getEarliestUs = (holders: readonly SampleHolder[]) =>
  holders.reduce((minUs, holder) => Math.min(minUs, holder.nextUs), Number.POSITIVE_INFINITY);

function getLapCell(laps: readonly LapSpan[], rowUs: number): number | '' {
  const lap = laps[countWhile(laps, ({ fromUs }) => fromUs <= rowUs) - 1];
  return lap && rowUs < lap.toUs ? lap.number : '';
}

/** Returns `name`, with a number if a signal has it, so that the file reads back with every signal. */
function getUnusedName(name: string, signals: readonly ExportSignal[]): string {
  const usedNames = new Set(signals.map((signal) => signal.name));
  let unusedName = name;
  for (let count = 2; usedNames.has(unusedName); count++) unusedName = `${name} (${count})`;
  return unusedName;
}

/** Writes one column per signal. For each vehicle in turn, there is a row at every tick of `rateHz`. */
export function* writeWideCsv(
  signals: readonly WideSignal[],
  rateHz: number,
  { includesElapsed, lapsByVehicle }: WideColumnOptions = {},
): Generator<CsvChunk> {
  if (!isValidWideRate(rateHz)) {
    throw new RangeError(`The rate must be above 0 and at most ${MAX_WIDE_RATE_HZ} Hz.`);
  }
  const columns = new Map<string, number>();
  const vehicles = new Map<string, SampleHolder[]>();
  for (const signal of signals) {
    const heading = escapeName(formatWideHeading(signal.name, signal.unit));
    if (!columns.has(heading)) columns.set(heading, columns.size);
    if (!vehicles.has(signal.vehicle)) vehicles.set(signal.vehicle, []);
    vehicles.get(signal.vehicle)!.push(new SampleHolder(signal, columns.get(heading)!));
  }

  const total = countSamples(signals);
  const stepUs = SECOND_US / rateHz;
  const extraHeadings = [
    ...(includesElapsed ? [formatWideHeading(getUnusedName('elapsed', signals), 's')] : []),
    ...(lapsByVehicle ? [getUnusedName('lap', signals)] : []),
  ];
  const firstRowUs = vehicles.values().reduce((minUs, holders) => {
    const earliestUs = getEarliestUs(holders);
    if (earliestUs === Number.POSITIVE_INFINITY) return minUs;
    const { originUs, firstTick } = findFirstTick(earliestUs, stepUs);
    return Math.min(minUs, originUs + Math.round(firstTick * stepUs));
  }, Number.POSITIVE_INFINITY);
  let text = `${[WIDE_HEADER_START, ...extraHeadings, ...columns.keys()].join(',')}\n`;
  for (const [vehicle, holders] of vehicles) {
    const prefix = escapeName(vehicle);
    const cells = new Array<string>(columns.size);
    const laps = lapsByVehicle && (lapsByVehicle.get(vehicle) ?? []);
    for (let nextUs = getEarliestUs(holders); nextUs < Number.POSITIVE_INFINITY;) {
      const { originUs, firstTick } = findFirstTick(nextUs, stepUs);
      for (let tick = firstTick; ; tick++) {
        const rowUs = originUs + Math.round(tick * stepUs);
        cells.fill('');
        for (const holder of holders) cells[holder.column] = holder.getCellAt(rowUs) || cells[holder.column]!;
        text += `${prefix},${rowUs},`;
        if (includesElapsed) text += `${(rowUs - firstRowUs) / SECOND_US},`;
        if (laps) text += `${getLapCell(laps, rowUs)},`;
        text += `${cells.join(',')}\n`;
        if (text.length >= CHUNK_CHARACTERS) {
          const consumedCount = [...vehicles.values()].flat().reduce((sum, holder) => sum + holder.consumedCount, 0);
          yield { text, progress: consumedCount / total };
          text = '';
        }
        nextUs = getEarliestUs(holders);
        if (nextUs - rowUs > Math.max(MAX_EMPTY_ROWS_US, stepUs)) break;
      }
    }
  }
  yield { text, progress: 1 };
}
