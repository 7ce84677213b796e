/** Combines a wall clock, which may have only whole seconds, with a finer counter such as an uptime in ms. */
import { SECOND_US } from '../../../time/units';
import { quoteText } from '../../diagnostics';
import { DAY_US } from './dates';
import { isNumber } from './numbers';
import type { TableColumn, TimeParser } from './schema';
import { computeMedianStep, createScaledTimeParser, findStatedUnit, TIME_UNITS, YEAR_2000_US } from './time-column';

/** The date must advance this many times before a counter's unit can be inferred from it. */
const MIN_TICKS_FOR_UNIT = 3;
/** How much further than one tick the counter may be from the date, because they are not read at the same moment. */
const TICK_TOLERANCE = 1.25;
/** How far a microcontroller's clock may drift from the date, as a fraction. */
const MAX_DRIFT = 0.01;
/** The counter was interrupted if the date gains more than this many ticks on it at once. */
const MIN_JUMP_TICKS = 2;
/** The counter is anchored by this many ticks, over which its drift is negligible. */
const ANCHOR_TICKS = 10;

/** A column is rejected as the time if it has one in a smaller share of another's rows. */
export const MIN_PRESENCE_RATIO = 0.9;

type Row = { dateUs: number; count: number };
type ReadTime = TimeParser['read'];

/** Returns the date and the counter of each first row that has both. */
function readRows(dateColumns: readonly TableColumn[], readDateUs: ReadTime, counter: TableColumn): Row[] {
  const cellsByLine = dateColumns.map(({ firstCells }) => new Map(firstCells.map(({ cell, line }) => [line, cell])));
  const { firstCells, numberReader } = counter;
  const cells: string[] = [];
  return firstCells.flatMap(({ cell, line }) => {
    for (const [position, { index }] of dateColumns.entries()) cells[index] = cellsByLine[position]!.get(line) ?? '';
    const dateUs = readDateUs(cells, line);
    return dateUs > 0 && numberReader.read(cell, line) && Number.isFinite(numberReader.value)
      ? { dateUs, count: numberReader.value }
      : [];
  });
}

const getOffsetUs = ({ dateUs, count }: Row, unitUs: number) => dateUs - Math.round(count * unitUs);

/** Splits `rows` where the counter restarts, to a lower or to a higher value. */
function splitAtRestarts(rows: readonly Row[], unitUs: number, tickUs: number): Row[][] {
  const runs: Row[][] = [];
  for (const [index, row] of rows.entries()) {
    const previous = rows[index - 1];
    const isContinuous =
      previous &&
      row.count >= previous.count &&
      getOffsetUs(row, unitUs) - getOffsetUs(previous, unitUs) <= MIN_JUMP_TICKS * tickUs;
    if (isContinuous) runs.at(-1)!.push(row);
    else runs.push([row]);
  }
  return runs;
}

/**
 * `anchorUs` is the date at which the counter was 0. It is set again from the date where the counter restarts, and where
 * the date jumps ahead of it, as after sleep or a restart to a higher value. `onJump` is called for each such jump.
 */
function createUptimeParser(
  readDateUs: ReadTime,
  readCounterUs: ReadTime,
  { anchorUs, tickUs, onJump }: { anchorUs: number; tickUs: number; onJump?: (() => void) | undefined },
): ReadTime {
  const maxStepUs = MIN_JUMP_TICKS * tickUs;
  let previousUs = Number.NaN;
  let previousDateUs = Number.NaN;
  /** The date minus the counter when the date last changed. Unlike `anchorUs`, it follows their drift. */
  let offsetUs = Number.NaN;
  let beforeJump: { anchorUs: number; offsetUs: number } | undefined;
  return (cells, line) => {
    const counterUs = readCounterUs(cells, line);
    if (Number.isNaN(counterUs)) return counterUs;
    const dateUs = readDateUs(cells, line);
    const rowOffsetUs = dateUs - counterUs;
    const jumpUs = rowOffsetUs - offsetUs;
    if (counterUs < previousUs - SECOND_US) {
      if (Number.isNaN(dateUs)) return dateUs;
      onJump?.();
      anchorUs = Math.max(rowOffsetUs, anchorUs + previousUs + 1 - counterUs);
      offsetUs = rowOffsetUs;
      beforeJump = undefined;
    } else if (dateUs === previousDateUs || Number.isNaN(dateUs)) {
      // A date that stands still, as without a GPS fix, is no evidence.
    } else if (jumpUs > maxStepUs) {
      // A jump of over a day beside an uninterrupted counter is a corrupt date, or a clock being set.
      if (jumpUs < DAY_US || Math.abs(counterUs - previousUs) > maxStepUs) {
        onJump?.();
        beforeJump = { anchorUs, offsetUs };
        anchorUs = offsetUs = rowOffsetUs;
      }
    } else if (!(jumpUs < -maxStepUs)) offsetUs = rowOffsetUs;
    else if (beforeJump && Math.abs(rowOffsetUs - beforeJump.offsetUs) <= maxStepUs)
      ({ anchorUs, offsetUs } = beforeJump);
    if (!Number.isNaN(dateUs)) previousDateUs = dateUs;
    previousUs = counterUs;
    return anchorUs + counterUs;
  };
}

function isFractionOfTick(rows: readonly Row[], unitUs: number, tickUs: number): boolean {
  const isDecrease = ({ count }: Row, index: number) => count < (rows[index - 1]?.count ?? count);
  return (
    rows.some(isDecrease) &&
    // A count that never comes near a whole tick is in another unit, or is no time.
    rows.some(({ count }) => 4 * count * unitUs >= tickUs) &&
    rows.every(
      (row, index) =>
        row.count >= 0 &&
        row.count * unitUs < tickUs &&
        !(isDecrease(row, index) && row.dateUs === rows[index - 1]!.dateUs),
    )
  );
}

/** Returns the date at which the counter was 0, if it advances with the date for at least `minTickCount` ticks. */
function findAnchorUs(rows: readonly Row[], unitUs: number, tickUs: number, minTickCount: number): number | undefined {
  const runs = splitAtRestarts(rows, unitUs, tickUs);
  const longestRun = runs.reduce((longest, run) => (run.length > longest.length ? run : longest));
  const durationUs = longestRun.at(-1)!.dateUs - longestRun[0]!.dateUs;
  const offsetsUs = Float64Array.from(longestRun, (row) => getOffsetUs(row, unitUs)).sort();
  const agreesWithDate = offsetsUs.at(-1)! - offsetsUs[0]! <= TICK_TOLERANCE * tickUs + MAX_DRIFT * durationUs;
  const tickCount = new Set(rows.map(({ dateUs }) => dateUs)).size;
  if (!agreesWithDate || durationUs < minTickCount * tickUs || runs.length > 1 + tickCount / MIN_TICKS_FOR_UNIT)
    return undefined;
  if (rows[0]!.count * unitUs > YEAR_2000_US) return undefined;
  // The date is rounded down, so the largest offset is the nearest to the truth.
  return runs[0]!
    .filter(({ dateUs }) => dateUs - rows[0]!.dateUs <= ANCHOR_TICKS * tickUs)
    .reduce((maxUs, row) => Math.max(maxUs, getOffsetUs(row, unitUs)), Number.NEGATIVE_INFINITY);
}

/**
 * Returns a parser that combines `counter` with the wall clock in `clock`, if they advance together. It calls `onJump` at
 * each row whose time the counter alone would misplace.
 */
export function createCombinedParser(
  clock: TableColumn,
  clockParser: TimeParser,
  counter: TableColumn,
  onJump?: () => void,
): TimeParser | undefined {
  const numberCount = counter.firstCells.filter(({ cell }) => isNumber(cell)).length;
  if (numberCount < MIN_PRESENCE_RATIO * clock.firstCells.length) return undefined;
  const dateColumns = [clock, ...(clockParser.dateColumns ?? [])];
  const readDateUs = clockParser.read;
  const rows = readRows(dateColumns, readDateUs, counter);
  const datesUs = rows.map(({ dateUs }) => dateUs);
  const tickUs = computeMedianStep(datesUs);
  const distinctCount = new Set(rows.map(({ dateUs, count }) => `${dateUs} ${count}`)).size;
  if (tickUs === 0 || (!onJump && distinctCount < 1.4 * new Set(datesUs).size)) return undefined;
  const statedUnit = findStatedUnit(counter);
  for (const unit of statedUnit ? [statedUnit] : (['s', 'ms', 'us', 'ns'] as const)) {
    const { us: unitUs, label } = TIME_UNITS[unit];
    const readCounterUs = createScaledTimeParser(counter, unitUs).read;
    const createParser = (role: string, read: ReadTime) => ({
      description: `${label}, ${role} ${quoteText(clock.name)}`,
      dateColumns,
      read,
    });
    if ((statedUnit || new Set(datesUs).size > MIN_TICKS_FOR_UNIT) && isFractionOfTick(rows, unitUs, tickUs))
      return createParser('added to', (cells, line) => readDateUs(cells, line) + readCounterUs(cells, line));
    const evidenceTickUs = Math.max(tickUs, SECOND_US);
    const anchorUs = findAnchorUs(rows, unitUs, evidenceTickUs, statedUnit ? 0 : MIN_TICKS_FOR_UNIT);
    if (anchorUs === undefined) continue;
    const read = createUptimeParser(readDateUs, readCounterUs, { anchorUs, tickUs: evidenceTickUs, onJump });
    return createParser('with the date from', read);
  }
  return undefined;
}
