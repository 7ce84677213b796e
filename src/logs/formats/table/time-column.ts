import { HOUR_US, MINUTE_US, MS_US, SECOND_US } from '../../../time/units';
import { quoteText } from '../../diagnostics';
import { AmbiguousInputError, getOverride, LogError } from '../../errors';
import { scoreTimeName, splitTimeUnit } from '../../headings';
import type { ParseOverrides } from '../../types';
import {
  createWrapCorrector,
  DAY_US,
  type DateOrder,
  isDate,
  memoizeByMinute,
  type ParsedTime,
  padMilliseconds,
  parseDateUs,
  parseTime,
} from './dates';
import { isNumber } from './numbers';
import {
  createPackedTimeParser,
  createUndecidedTimeParser,
  findLikelyDivisor,
  findProvenDivisor,
  mayBePacked,
} from './packed-time';
import type { TableColumn, TimeParser } from './schema';

export const TIME_UNITS = {
  s: { us: SECOND_US, label: 'seconds', pattern: /^(s|secs?|seconds?)$/ },
  ms: { us: MS_US, label: 'milliseconds', pattern: /^(ms|msecs?|millis(econds?)?)$/ },
  us: { us: 1, label: 'microseconds', pattern: /^([uµμ]s|[uµμ]secs?|micros(econds?)?)$/ },
  ns: { us: 1e-3, label: 'nanoseconds', pattern: /^(ns|nsecs?|nanos(econds?)?)$/ },
  min: { us: MINUTE_US, label: 'minutes', pattern: /^(mins?|minutes?)$/ },
  h: { us: HOUR_US, label: 'hours', pattern: /^(h|hrs?|hours?)$/ },
  days: { us: DAY_US, label: 'days', pattern: /^days?$/ },
};
type TimeUnit = keyof typeof TIME_UNITS;
const UNIT_NAMES = Object.keys(TIME_UNITS) as TimeUnit[];
const UNIT_CHOICES = new Map<TimeUnit | 'hhmmss', string>([
  ...UNIT_NAMES.map((unit) => [unit, TIME_UNITS[unit].label] as const),
  ['hhmmss', 'a time of day, such as 135959.5'],
]);
const DATE_ORDERS = new Map<DateOrder, string>([
  ['dmy', 'day, month, year'],
  ['mdy', 'month, day, year'],
  ['ymd', 'year, month, day'],
]);

export const YEAR_2000_US = Date.UTC(2000, 0) * MS_US;
export const YEAR_2100_US = Date.UTC(2100, 0) * MS_US;

export function computeMedianStep(times: readonly number[]): number {
  const sorted = [...new Set(times)].sort((a, b) => a - b);
  const steps = sorted.slice(1).map((time, index) => time - sorted[index]!);
  return steps.sort((a, b) => a - b)[steps.length >> 1] ?? 0;
}

/** Returns the unit that the heading of `column` states. */
export function findStatedUnit(column: TableColumn): TimeUnit | undefined {
  // In `Time of day` or `ms past hour`, the last word is not a unit.
  const lastWord = /[\s_](?!(?:day|hour|minute|second)$)([^\s_]+)$/i.exec(column.name)?.[1] ?? '';
  const candidates = [column.unit, splitTimeUnit(column.name).unit, column.name, lastWord].map((text) =>
    text.toLowerCase(),
  );
  return candidates.map((text) => UNIT_NAMES.find((unit) => TIME_UNITS[unit].pattern.test(text))).find(Boolean);
}

function readFirstNumbers({ firstCells, numberReader }: TableColumn): number[] {
  return firstCells.flatMap(({ cell, line }) => (numberReader.read(cell, line) ? [numberReader.value] : []));
}

/**
 * Returns the unit of a numeric time column, with a reason to append to its label. The first rule that applies decides:
 *
 * 1. The heading states a unit.
 * 2. Read as Unix time in s, ms, µs or ns, the times are in the years 2000 to 2099 with steps of at most 5 minutes.
 * 3. The times have fractions and steps from 0.0005 to 1, so they are seconds.
 * 4. The times are integers under Mapache's column names, with steps of at least 1,000, so they are µs.
 */
function inferTimeUnit(column: TableColumn, hasMapacheColumns: boolean): [TimeUnit, reason: string] {
  const statedUnit = findStatedUnit(column);
  if (statedUnit) return [statedUnit, ''];

  const times = readFirstNumbers(column);
  const medianTime = times[times.length >> 1]!;
  const step = computeMedianStep(times);
  // Twenty minutes of uptime in µs has the magnitude of Unix seconds, but its steps would then be far too long.
  const epochUnit = UNIT_NAMES.slice(0, 4).find((unit) => {
    const { us } = TIME_UNITS[unit];
    return medianTime * us >= YEAR_2000_US && medianTime * us < YEAR_2100_US && step * us <= 5 * MINUTE_US;
  });
  if (epochUnit) return [epochUnit, ' since 1970, inferred from its magnitude'];
  const areIntegers = times.every(Number.isInteger);
  // A spreadsheet stores dates as days, so one row per minute has the same steps as a fast logger's seconds.
  const minutes = (step * DAY_US) / MINUTE_US;
  const resemblesDays =
    medianTime > 36_526 && medianTime < 73_051 && step < 0.004 && Math.abs(minutes - Math.round(minutes)) < 0.02;
  // A unit with a number in it, such as `1/100 s` or `10 ms`, is not seconds.
  const isScaledUnit = /\d/.test(column.unit);
  if (!areIntegers && !resemblesDays && !isScaledUnit && step >= 0.0005 && step <= 1)
    return ['s', `, inferred from a step of ${Number(step.toPrecision(3))}`];
  if (areIntegers && hasMapacheColumns && step >= MS_US) return ['us', ", as in Mapache's own columns"];
  const cause = `The time column ${quoteText(column.name)} has no known unit, and starts ${times.slice(0, 3).join(', ')}. What is its unit?`;
  throw new AmbiguousInputError('timeUnit', cause, UNIT_CHOICES);
}

/** Whether a spreadsheet has rounded the timestamp to fit its column, as in `1.73128E+15`. */
export const isRoundedTime = (cell = ''): boolean => /^\d([.,]\d{1,5})?E\+0?(09|1\d)$/i.test(cell.trim());

function inferNumericTimeParser(
  column: TableColumn,
  overrides: ParseOverrides,
  hasMapacheColumns: boolean,
): TimeParser {
  if (column.firstCells.every(({ cell }) => isRoundedTime(cell))) {
    throw new LogError(
      `A spreadsheet has rounded the times to values such as ${quoteText(column.firstCells[0]!.cell)}. ` +
        'Use the original file, or format the column as a number and save it again.',
    );
  }
  const override = getOverride(overrides, 'timeUnit', UNIT_CHOICES);
  const times = readFirstNumbers(column);
  const step = computeMedianStep(times);
  const statedUnit = findStatedUnit(column);
  const isUnitOpen = !override && (statedUnit ?? 's') === 's';
  const divisor = isUnitOpen || override === 'hhmmss' ? findProvenDivisor(column, times, step) : undefined;
  if (override === 'hhmmss') return createPackedTimeParser(column, divisor ?? findLikelyDivisor(times));
  const createError = () =>
    new AmbiguousInputError(
      'timeUnit',
      `Some times in ${quoteText(column.name)} read as HHMMSS, and others as a count. What is its unit?`,
      UNIT_CHOICES,
    );
  // A count of seconds that pauses from 59 to 100 also fits HHMMSS, so the data alone does not overrule a stated unit.
  if (divisor && statedUnit) throw createError();
  if (divisor) return createPackedTimeParser(column, divisor, createError);
  const [unit, reason] = override ? [override, ''] : inferTimeUnit(column, hasMapacheColumns);
  const parser = {
    ...createScaledTimeParser(column, TIME_UNITS[unit].us),
    description: TIME_UNITS[unit].label + reason,
  };
  return isUnitOpen && unit === 's' && mayBePacked(times, step)
    ? createUndecidedTimeParser(column, parser, step, createError, statedUnit !== undefined)
    : parser;
}

export function createScaledTimeParser(
  { index, numberReader }: TableColumn,
  unitUs: number,
): Omit<TimeParser, 'description'> {
  // Adding zero turns -0 into 0.
  return {
    unitUs,
    read: (cells, line) =>
      numberReader.read(cells[index] ?? '', line) ? Math.round(numberReader.value * unitUs) + 0 : Number.NaN,
  };
}

function inferDateOrder(dates: readonly string[], overrides: ParseOverrides): DateOrder {
  const override = getOverride(overrides, 'dateOrder', DATE_ORDERS);
  if (override) return override;
  const validDates = [...new Set(dates)].filter(isDate);
  // Only the form 25-09-13 is ever written with a two-digit year first.
  const shortDate = validDates.find((date) => /^\d\d-\d\d-\d\d$/.test(date.trim()));
  const orders = new Map([...DATE_ORDERS].filter(([order]) => order !== 'ymd' || shortDate !== undefined));
  const validOrders = [...orders.keys()].filter((order) => validDates.every((date) => parseDateUs(date, order) >= 0));
  if (validOrders.length === 1) return validOrders[0]!;
  if (shortDate !== undefined)
    throw new AmbiguousInputError('dateOrder', `What does the date ${quoteText(shortDate)} start with?`, orders);
  const ambiguousDate = validDates.find((date) => parseDateUs(date, 'dmy') !== parseDateUs(date, 'mdy'));
  // 05/05 is the same in either order, but the next day's date would not be.
  const uncertainDate = ambiguousDate ?? validDates.find((date) => /^\d\d?[-/]\d/.test(date.trim()));
  if (uncertainDate === undefined) return 'dmy';
  throw new AmbiguousInputError(
    'dateOrder',
    `Does the date ${quoteText(uncertainDate)} start with the day or with the month?`,
    orders,
  );
}

function createDateTimeParser(
  column: TableColumn,
  dateColumn: TableColumn | undefined,
  parsedTimes: ParsedTime[],
  overrides: ParseOverrides,
): TimeParser {
  const dates = dateColumn ? dateColumn.firstCells.map(({ cell }) => cell) : parsedTimes.map(({ date }) => date);
  const order = inferDateOrder(dates, overrides);
  const readTimeUs = memoizeByMinute((cell) => {
    const parsed = parseTime(cell);
    return parsed ? parsed.timeOfDayUs + (dateColumn ? 0 : parseDateUs(parsed.date, order)) : Number.NaN;
  });
  const readDayUs = (cells: readonly string[]) => (dateColumn ? parseDateUs(cells[dateColumn.index] ?? '', order) : 0);
  return {
    description: parsedTimes[0]!.hasZone ? 'dates and times' : 'dates and times with no zone, taken as UTC',
    dateColumns: dateColumn && [dateColumn],
    read: (cells) => readTimeUs(cells[column.index] ?? '') + readDayUs(cells),
  };
}

/** Parses times of day or elapsed times, which have no date. */
function createTimeOnlyParser(column: TableColumn, parsedTimes: ParsedTime[], overrides: ParseOverrides): TimeParser {
  const lastFields = new Map([
    ['s', 'minutes and seconds'],
    ['min', 'hours and minutes'],
  ]);
  const isAmbiguous = parsedTimes.every(({ hasTwoFields }) => hasTwoFields);
  const lastField = isAmbiguous ? getOverride(overrides, 'timeUnit', lastFields) : 's';
  if (!lastField)
    throw new AmbiguousInputError(
      'timeUnit',
      `What is the format of the time ${quoteText(column.firstCells[0]!.cell)}?`,
      lastFields,
    );
  // A time of day wraps at midnight, and a spreadsheet's mm:ss.0 wraps every hour.
  const periodUs =
    lastField === 'min' || column.firstCells.some(({ cell }) => /:\d+:|m$/i.test(cell)) ? DAY_US : HOUR_US;
  const correctWrap = createWrapCorrector(periodUs);
  return {
    description: 'times with no date',
    read(cells) {
      const parsed = parseTime(cells[column.index] ?? '');
      if (!parsed || parsed.date) return Number.NaN;
      return correctWrap(parsed.hasTwoFields && lastField === 's' ? parsed.timeOfDayUs / 60 : parsed.timeOfDayUs);
    },
  };
}

function countBackwardSteps(cells: readonly string[]): number {
  const timesUs = cells.flatMap((cell) => parseTime(cell)?.timeOfDayUs ?? []);
  return timesUs.filter((timeUs, index) => timeUs < timesUs[index - 1]!).length;
}

/** Whether the digits after the seconds are out of order as a fraction, and in order as a count of milliseconds. */
function hasUnpaddedMilliseconds({ firstCells }: TableColumn): boolean {
  const cells = firstCells.map(({ cell }) => cell);
  const paddedCells = cells.map(padMilliseconds);
  if (paddedCells.every((cell, index) => cell === cells[index])) return false;
  return 2 * countBackwardSteps(paddedCells) < countBackwardSteps(cells);
}

function createRewritingParser(
  { index }: TableColumn,
  parser: TimeParser,
  rewriteCell: (cell: string) => string,
): TimeParser {
  return {
    ...parser,
    read: (cells, line) =>
      parser.read(index < cells.length ? cells.with(index, rewriteCell(cells[index]!)) : cells, line),
  };
}

/** Separates the date and the time of a number such as `20260509132820`, which is no Unix time in any unit. */
const splitCompactTime = (cell: string) => cell.replace(/^\s*(20\d{6})(\d{6})(?!\d)/, '$1 $2');

/** Infers the format of the time column from its first rows. */
export function inferTimeParser(
  column: TableColumn,
  columns: TableColumn[],
  overrides: ParseOverrides,
  hasMapacheColumns: boolean,
): TimeParser {
  const parsedTimes = column.firstCells.flatMap(({ cell }) => parseTime(cell) ?? []);
  const numberCount = column.firstCells.filter(({ cell }) => isNumber(cell)).length;
  if (numberCount > parsedTimes.length) {
    const compactTimes = column.firstCells
      .flatMap(({ cell }) => parseTime(splitCompactTime(cell)) ?? [])
      .filter(({ date }) => isDate(date));
    return compactTimes.length === column.firstCells.length && !overrides.timeUnit && !findStatedUnit(column)
      ? createRewritingParser(
          column,
          createDateTimeParser(column, undefined, compactTimes, overrides),
          splitCompactTime,
        )
      : inferNumericTimeParser(column, overrides, hasMapacheColumns);
  }
  if (parsedTimes.length === 0) throw new LogError(`The column ${quoteText(column.name)} contains no times.`);
  const parser = inferTextTimeParser(column, columns, parsedTimes, overrides);
  if (!hasUnpaddedMilliseconds(column)) return parser;
  const description = `${parser.description}, with unpadded milliseconds`;
  return createRewritingParser(column, { ...parser, description }, padMilliseconds);
}

function inferTextTimeParser(
  column: TableColumn,
  columns: TableColumn[],
  parsedTimes: ParsedTime[],
  overrides: ParseOverrides,
): TimeParser {
  if (parsedTimes.some(({ date }) => date)) return createDateTimeParser(column, undefined, parsedTimes, overrides);
  const dateColumn = columns.find(
    ({ name, firstCells }) =>
      firstCells.length >= parsedTimes.length / 2 &&
      isDate(firstCells[0]!.cell) &&
      (!isNumber(firstCells[0]!.cell) || scoreTimeName(name) > 0),
  );
  return dateColumn
    ? createDateTimeParser(column, dateColumn, parsedTimes, overrides)
    : createTimeOnlyParser(column, parsedTimes, overrides);
}
