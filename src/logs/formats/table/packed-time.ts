/** Times of day written as one number, HHMMSS.ss, as GPS receivers do. Leading zeros may be absent. */
import { SECOND_US } from '../../../time/units';
import { createWrapCorrector, DAY_US } from './dates';
import type { TableColumn, TimeParser } from './schema';

const PACKED_DESCRIPTION = 'times of day, as HHMMSS';
/** With longer steps, in seconds, the jump of 40 at each minute cannot be told from an ordinary step. */
const MAX_TYPICAL_STEP = 2;
/** An integer may have its hundredths or its milliseconds as more digits. */
const DIVISORS = [1, 100, 1000];
/** So many invalid times in succession are not noise. */
const MAX_INVALID_COUNT = 5;

/** Returns NaN if `packed` is not a valid time of day. */
export function unpackTimeUs(packed: number): number {
  const hours = Math.floor(packed / 10_000);
  const minutes = Math.floor(packed / 100) % 100;
  const secondsUs = Math.round((packed % 100) * SECOND_US);
  const isValid = packed >= 0 && hours < 24 && minutes < 60 && secondsUs <= 60 * SECOND_US;
  return isValid ? (hours * 60 + minutes) * 60 * SECOND_US + secondsUs : Number.NaN;
}

/** Whether the step from `previous` to `value` is ordinary as a time of day, and a jump as a number. */
function isMinuteRollover(previous: number, value: number, typicalStep: number): boolean {
  const stepUs = (unpackTimeUs(value) - unpackTimeUs(previous) + DAY_US) % DAY_US;
  return Math.abs(value - previous) >= 40 && stepUs <= Math.max(5 * typicalStep, 1) * SECOND_US;
}

/** Returns each of `DIVISORS` with which all of `values` are valid times of day. */
function findValidDivisors(values: readonly number[]): number[] {
  return DIVISORS.filter((divisor) =>
    values.every((value) => (divisor === 1 || Number.isInteger(value)) && unpackTimeUs(value / divisor) >= 0),
  );
}

/** Returns the divisor with which `values`, the numbers in the first cells of `column`, show that they are packed. */
export function findProvenDivisor(
  { firstCells }: TableColumn,
  values: readonly number[],
  typicalStep: number,
): number | undefined {
  const hasLeadingZero = firstCells.some(({ cell }) => /^0[1-9]\d{4}(?!\d)/.test(cell));
  return findValidDivisors(values).find((divisor) => {
    const step = typicalStep / divisor;
    if (step > MAX_TYPICAL_STEP) return false;
    if (divisor === 1 && hasLeadingZero) return true;
    return values.some((value, index) => isMinuteRollover(values[index - 1]! / divisor, value / divisor, step));
  });
}

/** Returns the most likely divisor for `values` that the user has declared as packed. */
export const findLikelyDivisor = (values: readonly number[]): number => findValidDivisors(values)[0] ?? 1;

/** Whether later rows may show that `values`, which read as seconds so far, are packed. */
export const mayBePacked = (values: readonly number[], typicalStep: number): boolean =>
  typicalStep <= MAX_TYPICAL_STEP && findValidDivisors(values)[0] === 1;

/** If the format was inferred, `createError` gives the error to throw when later rows contradict it. */
export function createPackedTimeParser(
  { index, numberReader }: TableColumn,
  divisor: number,
  createError?: () => Error,
): TimeParser {
  const correctWrap = createWrapCorrector(DAY_US);
  let invalidCount = 0;
  return {
    description: PACKED_DESCRIPTION,
    read(cells, line) {
      if (!numberReader.read(cells[index] ?? '', line)) return Number.NaN;
      const timeUs = unpackTimeUs(numberReader.value / divisor);
      invalidCount = Number.isNaN(timeUs) ? invalidCount + 1 : 0;
      if (invalidCount === MAX_INVALID_COUNT && createError) throw createError();
      return correctWrap(timeUs);
    },
  };
}

/**
 * For a column whose first rows have no rollover and no invalid time. Both readings have the same steps within a minute,
 * so it reads seconds until either of those decides. It throws the result of `createError` if the rows that it has read
 * do not fit that decision, or if `isUnitStated` and the decision is against seconds.
 */
export function createUndecidedTimeParser(
  column: TableColumn,
  secondsParser: TimeParser,
  typicalStep: number,
  createError: () => Error,
  isUnitStated: boolean,
): TimeParser {
  const packedParser = createPackedTimeParser(column, 1, createError);
  const getMinute = (value: number) => Math.floor(value / 100);
  let previous = Number.NaN;
  let hasMinuteChanged = false;
  let readRow: TimeParser['read'] = (cells, line) => {
    const timeUs = secondsParser.read(cells, line);
    if (Number.isNaN(timeUs)) return timeUs;
    const { value } = column.numberReader;
    // This also lets `packedParser` see the rows before midnight.
    const isValid = !Number.isNaN(packedParser.read(cells, line));
    if (isMinuteRollover(previous, value, typicalStep)) {
      if (hasMinuteChanged || isUnitStated) throw createError();
      // The earlier rows were read as seconds, so the later ones continue them.
      const shiftUs = Math.round(previous * SECOND_US) - unpackTimeUs(previous);
      Object.assign(parser, { description: PACKED_DESCRIPTION, correctionUs: -shiftUs });
      readRow = (laterCells, laterLine) => packedParser.read(laterCells, laterLine) + shiftUs;
      return readRow(cells, line);
    }
    if (!isValid) {
      parser.unitUs = SECOND_US;
      readRow = secondsParser.read;
    }
    hasMinuteChanged ||= Math.abs(getMinute(value) - getMinute(previous)) > 0;
    previous = value;
    return timeUs;
  };
  const parser: TimeParser = { description: secondsParser.description, read: (cells, line) => readRow(cells, line) };
  return parser;
}
