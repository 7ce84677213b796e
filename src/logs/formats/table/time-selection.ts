/** Chooses a table's clock from the data in its candidate columns. Names only break ties. */

import { parseHeading } from '../../../decoders/text/heading';
import { SECOND_US } from '../../../time/units';
import { quoteText } from '../../diagnostics';
import { AmbiguousInputError, LogError } from '../../errors';
import { normalizeName, scoreTimeName, splitTimeUnit, TIME_KEYS } from '../../headings';
import type { ParseOverrides } from '../../types';
import { findOverrideColumn, matchesMostCells, toChoices } from './columns';
import { createCombinedParser, MIN_PRESENCE_RATIO } from './combined-time';
import { createWrapCorrector, DAY_US, isDate, parseDateUs, parseTime } from './dates';
import { findFieldClock } from './field-time';
import { isNumber } from './numbers';
import type { SelectedTime, TableColumn, TimeParser } from './schema';
import { computeMedianStep, findStatedUnit, inferTimeParser, YEAR_2000_US, YEAR_2100_US } from './time-column';

/** A candidate is rejected if its count of distinct times is below this share of another's. */
const MIN_RESOLUTION_RATIO = 0.7;
/** In fewer rows, a duration such as a pulse width may increase by chance. */
const MIN_TIMER_ROWS = 20;

interface Candidate {
  column: TableColumn;
  /** The index of its name in `TIME_KEYS`, or Infinity. */
  nameRank: number;
  isDated: boolean;
  /** Whether it has dates, times of day or Unix seconds, which continue while the logger is off. */
  isWallClock: boolean;
  /** Whether its name or its cells suggest a time. */
  isPlausible: boolean;
  presentCount: number;
  distinctCount: number;
  isAscending: boolean;
}

/** Returns, for each first cell that has a time, a number that orders it. */
function readOrderKeys({ numberReader, firstCells }: TableColumn): number[] {
  const correctWrap = createWrapCorrector(DAY_US);
  const keys = firstCells.map(({ cell, line }) => {
    const time = parseTime(cell);
    if (time)
      return time.date ? time.timeOfDayUs + (parseDateUs(time.date, 'dmy') || 0) : correctWrap(time.timeOfDayUs);
    // The decimal mark is not asked for here, since the column may not be chosen.
    return numberReader.mark && numberReader.read(cell, line) ? numberReader.value : Number(cell.replace(',', '.'));
  });
  return keys.filter((key) => !Number.isNaN(key));
}

const isUnixSeconds = (cell = '') =>
  /^\d{10}$/.test(cell) && Number(cell) * SECOND_US > YEAR_2000_US && Number(cell) * SECOND_US < YEAR_2100_US;
const isWallClockCell = (cell: string) => /^"?\d\d?:\d\d?:\d/.test(cell) || isUnixSeconds(cell);

function assessColumn(column: TableColumn): Candidate {
  const keys = readOrderKeys(column);
  const nameIndex = TIME_KEYS.indexOf(normalizeName(splitTimeUnit(parseHeading(column.name).name).name));
  const isDated = matchesMostCells(column, (cell) => isDate(parseTime(cell)?.date ?? ''));
  const isAscending = keys.every((key, index) => !(key < keys[index - 1]!));
  const hasTimeCells = isAscending && /^Column \d+$/.test(column.name) && matchesMostCells(column, parseTime);
  // Unix time in whole seconds, whatever its name, advances by about one.
  const hasUnixSeconds = isAscending && matchesMostCells(column, isUnixSeconds) && computeMedianStep(keys) === 1;
  return {
    column,
    nameRank: nameIndex < 0 ? Number.POSITIVE_INFINITY : nameIndex,
    isDated,
    isWallClock: isDated || matchesMostCells(column, isWallClockCell),
    isPlausible:
      nameIndex >= 0 ||
      isDated ||
      column.isTimestamp ||
      hasTimeCells ||
      hasUnixSeconds ||
      (isAscending && scoreTimeName(column.name) > 0),
    presentCount: keys.length,
    distinctCount: new Set(keys).size,
    isAscending,
  };
}

function isWorseThan(candidate: Candidate, other: Candidate): boolean {
  if (other.presentCount < MIN_PRESENCE_RATIO * candidate.presentCount) return false;
  if (candidate.presentCount < MIN_PRESENCE_RATIO * other.presentCount)
    return other.distinctCount >= MIN_RESOLUTION_RATIO * candidate.distinctCount;
  if (other.distinctCount < MIN_RESOLUTION_RATIO * candidate.distinctCount) return false;
  // Dates that are out of order are sorted, but a number that goes back may be a lap time.
  if (!candidate.isAscending && !candidate.isDated && other.isAscending) return true;
  return (
    candidate.distinctCount < MIN_RESOLUTION_RATIO * other.distinctCount &&
    (other.isAscending || !candidate.isAscending)
  );
}

/** Returns the question that lets the user choose the time column. Columns that increase come first. */
export function createTimeColumnError(cause: string, columns: readonly TableColumn[]): AmbiguousInputError {
  const usable = columns.filter(containsTimes).map(assessColumn);
  const getRank = ({ isPlausible, isAscending, distinctCount }: Candidate) =>
    Number(isPlausible) + Number(isAscending && distinctCount > 1);
  const ranked = usable.sort((a, b) => getRank(b) - getRank(a)).map(({ column }) => column);
  const choices = toChoices(ranked.length > 0 ? ranked : columns);
  return new AmbiguousInputError('timeColumn', `${cause} Which column contains the time of each row?`, choices);
}

const containsTimes = (column: TableColumn) => matchesMostCells(column, (cell) => isNumber(cell) || parseTime(cell));

/** A date in an unknown spelling must not be replaced by a data column. */
function assertTimesReadable(columns: readonly TableColumn[]): void {
  const column = columns.find(
    (candidate) =>
      scoreTimeName(candidate.name) > 0 &&
      /\d\D+\d+\D+\d/.test(candidate.firstCells[0]?.cell ?? '') &&
      !isDate(candidate.firstCells[0]!.cell) &&
      parseTime(candidate.firstCells[0]!.cell)?.date !== '',
  );
  if (!column) return;
  throw new LogError(
    `The time ${quoteText(column.firstCells[0]!.cell)} in the column ${quoteText(column.name)} is in an unknown format. ` +
      'Save it as 2026-05-09 13:28:20.250, or choose another column with --time-column.',
  );
}

/** Returns the columns that have a unit of time and increase in every row, as `Offset (s)` does. */
function findTimersByUnit(columns: readonly TableColumn[]): Candidate[] {
  return columns
    .filter((column) => column.unit && findStatedUnit(column) && containsTimes(column))
    .map(assessColumn)
    .filter(({ isAscending, presentCount, distinctCount }) => isAscending && distinctCount === presentCount)
    .filter(({ presentCount }) =>
      columns.every(({ firstCells }) => presentCount >= Math.max(MIN_TIMER_ROWS, firstCells.length)),
    );
}

function chooseCandidate(candidates: readonly Candidate[], columns: readonly TableColumn[]): Candidate {
  const remaining = candidates.filter((candidate) => !candidates.some((other) => isWorseThan(candidate, other)));
  const dated = remaining.filter(({ isDated }) => isDated);
  const named = remaining.toSorted((a, b) => a.nameRank - b.nameRank || 0)[0];
  if (named && Number.isFinite(named.nameRank)) return named;
  const likely = dated.length > 0 ? dated : remaining;
  if (likely.length === 1) return likely[0]!;
  if (likely.length === 0) assertTimesReadable(columns);
  throw createTimeColumnError(
    likely.length > 1 ? 'Several columns look like the time.' : 'No column is named as the time.',
    columns,
  );
}

const isCoarseClock = ({ isWallClock, isAscending, distinctCount, presentCount }: Candidate) =>
  isWallClock && isAscending && distinctCount > 1 && distinctCount < MIN_RESOLUTION_RATIO * presentCount;
const hasWallClockText = ({ isWallClock, isAscending, column }: Candidate) =>
  isWallClock && isAscending && !column.hasNumbers;

/** Returns the result of `create`, or the question that it throws. */
function catchAmbiguity<Result>(create: () => Result): Result | AmbiguousInputError {
  try {
    return create();
  } catch (error) {
    if (error instanceof AmbiguousInputError) return error;
    throw error;
  }
}

/**
 * Returns a parser that takes the date from `clock` if that is coarse and leaves no question. Otherwise it reads `counter`
 * alone, and asks only when `clock` shows that the counter was interrupted.
 */
function combineWithWallClock(
  counter: TableColumn,
  clock: Candidate,
  columns: TableColumn[],
  overrides: ParseOverrides,
): TimeParser | undefined {
  const combine = (clockOverrides: ParseOverrides, onJump?: () => void) =>
    catchAmbiguity(() =>
      createCombinedParser(
        clock.column,
        inferTimeParser(clock.column, columns, clockOverrides, false),
        counter,
        onJump,
      ),
    );
  const clockOverrides = { ...overrides, timeUnit: undefined };
  const combined = combine(clockOverrides);
  if (combined && !(combined instanceof AmbiguousInputError)) return combined;
  const monitor = combine({ dateOrder: overrides.dateOrder ?? (combined && 'dmy') }, () => {
    const cause = `${quoteText(counter.name)} is interrupted while ${quoteText(clock.column.name)} continues.`;
    throw combined ?? createTimeColumnError(cause, columns);
  });
  if (!monitor || monitor instanceof AmbiguousInputError) return undefined;
  const counterParser = catchAmbiguity(() => inferTimeParser(counter, columns, overrides, false));
  // The answer about the date also gives the counter's unit.
  if (counterParser instanceof AmbiguousInputError) throw combined ?? counterParser;
  return {
    description: counterParser.description,
    read(cells, line) {
      monitor.read(cells, line);
      return counterParser.read(cells, line);
    },
  };
}

/** Combines `clock` with the first of `columns` that is a finer counter. Returns `clock` itself if there is none. */
function refineClock(clock: SelectedTime, columns: readonly TableColumn[]): SelectedTime {
  for (const counter of columns) {
    const timeParser = counter !== clock.time && createCombinedParser(clock.time, clock.timeParser, counter);
    if (timeParser) return { time: counter, timeParser };
  }
  return clock;
}

/** Returns the time column and its parser, which may also read other columns. */
export function selectTime(columns: TableColumn[], overrides: ParseOverrides): SelectedTime {
  const hasMapacheColumns = ['timestamp', 'name', 'value'].every((name) =>
    columns.some((column) => column.name === name),
  );
  const createParser = (column: TableColumn) => inferTimeParser(column, columns, overrides, hasMapacheColumns);
  const override = findOverrideColumn(columns, overrides, 'timeColumn');
  if (override) return { time: override, timeParser: createParser(override) };

  const mayBeTime = (column: TableColumn) =>
    column.isTimestamp ||
    isUnixSeconds(column.firstCells[0]?.cell) ||
    scoreTimeName(parseHeading(column.name).name) > 0 ||
    parseTime(column.firstCells[0]?.cell ?? '');
  const candidates = columns
    .filter((column) => mayBeTime(column) && containsTimes(column))
    .map(assessColumn)
    .filter(({ isPlausible }) => isPlausible);
  const fieldClock = findFieldClock(columns);
  if (fieldClock) {
    const refined = refineClock(fieldClock, columns);
    const hasOtherTime = candidates.some(({ column, isAscending }) => column !== fieldClock.time && isAscending);
    if (refined !== fieldClock || !hasOtherTime) return refined;
  }
  const best = chooseCandidate(candidates.length > 0 ? candidates : findTimersByUnit(columns), columns);
  const clock = [best, ...candidates].find(isCoarseClock);
  if (clock === best) return refineClock({ time: best.column, timeParser: createParser(best.column) }, columns);
  const wallClock = best.isWallClock ? undefined : (clock ?? candidates.find(hasWallClockText));
  const timeParser = wallClock && combineWithWallClock(best.column, wallClock, columns, overrides);
  return { time: best.column, timeParser: timeParser ?? createParser(best.column) };
}

/** By default a spreadsheet saves dates without seconds, which would give all rows of a minute the same time. */
export function assertSecondsPresent({ firstCells }: TableColumn): void {
  const hasRepeatedTimes = new Set(firstCells.map(({ cell }) => cell)).size < firstCells.length / 4;
  if (!hasRepeatedTimes || !firstCells.every(({ cell }) => parseTime(cell)?.date && parseTime(cell)?.hasTwoFields))
    return;
  throw new LogError(
    `Many rows share times such as ${quoteText(firstCells[0]!.cell)}, whose seconds a spreadsheet may have dropped. ` +
      'Use the original file, or format the column to show seconds and save it again.',
  );
}

/** Some exporters precede each signal with its own time column, which one time for each row would misread. */
export function assertSingleTimeColumn(
  time: TableColumn,
  columns: readonly TableColumn[],
  header: readonly string[],
): void {
  const getStem = ({ index }: TableColumn) => header[index]!.trim().replace(/[._ ]?\d+(?=\W*(?:[[(]|$))/, '');
  const timeColumns = columns.filter((column) => getStem(column) === getStem(time) && column.unit === time.unit);
  const indexes = timeColumns.map(({ index }) => index);
  if (indexes[0] !== 0 || indexes.some((index) => indexes.includes(index + 1) || index === columns.length - 1)) return;
  const cellsByLine = new Map(time.firstCells.map(({ cell, line }) => [line, cell]));
  const otherTime = timeColumns.find(
    (column) =>
      column.firstCells.some(({ cell, line }) => cell !== cellsByLine.get(line)) &&
      matchesMostCells(column, isNumber) === matchesMostCells(time, isNumber) &&
      assessColumn(column).isAscending,
  );
  if (!otherTime) return;
  throw new LogError(
    `The signals have separate time columns, such as ${quoteText(time.name)} and ${quoteText(otherTime.name)}, whose times differ. ` +
      'Export the log with one time column, or choose the one for all signals with --time-column.',
  );
}
