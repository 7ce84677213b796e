import { HOUR_US, MINUTE_US, MS_US, SECOND_US } from '../../../time/units';
import { NumberReader } from './numbers';

export type DateOrder = 'dmy' | 'mdy' | 'ymd';

export const DAY_US = 24 * HOUR_US;

const MAX_TIME_CHARACTERS = 96;
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const TIME_PATTERN =
  /(?:^|(?<=[\sT_]))(\d{1,4}):([0-5]\d|\d(?=:\d))(?::([0-5]?\d))?(?:(?:[.,]|::?(?=\d{3}\b))(\d+))?\s?([ap]m)?\s?(z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?$/i;
/** The start of a duration as Python writes it: `0 days 00:01:02.5`. */
const ELAPSED_DAYS = /^(-?\d{1,4}) days?$/;
const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/;
const COMPACT_DATE = /^(20\d\d)(\d\d)(\d\d)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d\d|\d{4})$/;
const DAY_AND_MONTH_NAME = /^(?:\p{L}+\.?,? )?(\d\d?)[-./ ]+(\p{L}{3,})[-.,/ ]+(\d\d|\d{4})$/u;
const MONTH_NAME_AND_DAY = /^(?:\p{L}+\.?,? )?(\p{L}{3,})\.? +(\d\d?),? (\d{4})$/u;
const MONTH_LOCALES = ['de', 'es', 'fr', 'it', 'nl', 'pt', 'sv'];
/** Zone abbreviations that have one meaning, by offset. */
const ZONE_OFFSETS = new Map(
  Object.entries({
    '+00': 'WET',
    '+01': 'CET WEST',
    '+02': 'CEST EET',
    '+03': 'EEST',
    '+09': 'JST',
    '+10': 'AEST',
    '+11': 'AEDT',
    '-04': 'EDT',
    '-05': 'EST CDT',
    '-06': 'MDT',
    '-07': 'MST PDT',
    '-08': 'PST',
  }).flatMap(([offset, names]) => names.split(' ').map((name) => [name, offset])),
);

/** Rewrites other spellings as a date followed by a time with colons. */
function normalizeDateTime(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/ \([^()]*\)$/, '')
    .replace(/^(\D+\d\d?) (\d\d?:\S+(?: \S+)?) (\d{4})$/, '$1 $3 $2')
    .replace(/^(20\d\d[-/.]?\d\d[-/.]?\d\d[T_ ])(\d\d)([-.]?)(\d\d)\3(\d\d)(?!\d)/, '$1$2:$4:$5')
    .replace(/(?<=[\dMm]) ([A-Z]{3,4})$/, (match, zone) => ZONE_OFFSETS.get(zone) ?? match)
    .replace(/ (?=[+-]\d\d:?\d\d$)/, '');
}

/** A time written with colons, and the date text before it. */
export interface ParsedTime {
  /** Empty if there is only a time. */
  date: string;
  /** Time since midnight, minus any zone offset. */
  timeOfDayUs: number;
  hasZone: boolean;
  /**
   * True for a time such as `12:30`. `timeOfDayUs` reads it as hours and minutes, but it may be minutes and seconds.
   */
  hasTwoFields: boolean;
}

/** Pads the milliseconds of a time whose logger prints them as an integer: `13:00:00.20` gives `13:00:00.020`. */
export const padMilliseconds = (cell: string): string =>
  cell.replace(/(?<=:\d\d?:\d\d?[.,:])\d\d?(?!\d|[.,:]\d)/, (digits) => digits.padStart(3, '0'));

export function parseTime(cell: string): ParsedTime | undefined {
  const text = cell.length > MAX_TIME_CHARACTERS ? '' : cell.trim();
  // A quote after a space, as in `1, "13:28:20"`, is a part of the cell.
  if (text.length > 2 && text.startsWith('"') && text.endsWith('"')) return parseTime(text.slice(1, -1));
  const parts = TIME_PATTERN.exec(text) ?? (text.length > 14 ? TIME_PATTERN.exec(normalizeDateTime(text)) : null);
  if (!parts) return undefined;
  const [, first, second, third, fraction, meridiem, zone, sign, zoneHours, zoneMinutes = 0] = parts;
  const leadingField = meridiem ? (Number(first) % 12) + (meridiem.toLowerCase() === 'pm' ? 12 : 0) : Number(first);
  const minutesAndSeconds = leadingField * 60 + Number(second);
  const seconds = fraction && !third ? minutesAndSeconds : minutesAndSeconds * 60 + Number(third ?? 0);
  const fractionUs = fraction ? Math.round(Number(`0.${fraction}`) * SECOND_US) : 0;
  const prefix = parts.input.slice(0, parts.index).replace(/[T_]$|,?\s+$/, '');
  const elapsedDays = ELAPSED_DAYS.exec(prefix)?.[1];
  const offsetUs = sign ? Number(`${sign}1`) * (Number(zoneHours) * 60 + Number(zoneMinutes)) * MINUTE_US : 0;
  return {
    date: elapsedDays ? '' : prefix,
    timeOfDayUs: Number(elapsedDays ?? 0) * DAY_US + seconds * SECOND_US + fractionUs - offsetUs,
    hasZone: Boolean(zone ?? sign),
    hasTwoFields: !third && !fraction && !meridiem,
  };
}

/** Returns NaN if there is no such date. A two-digit `year` is after 2000. */
export function getMidnightUs(year: string, month: number, day: number): number {
  const date = new Date(Date.UTC(Number(year.padStart(4, '20')), month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() * MS_US : Number.NaN;
}

let localizedMonths: Map<string, number> | undefined;

function listLocalizedMonths(): [string, number][] {
  return MONTH_LOCALES.flatMap((locale) =>
    (['short', 'long'] as const).flatMap((month) => {
      const { format } = new Intl.DateTimeFormat(locale, { month, timeZone: 'UTC' });
      return MONTHS.map((_, index): [string, number] => [
        format(Date.UTC(2000, index)).toLowerCase().replace('.', ''),
        index + 1,
      ]);
    }),
  );
}

/** Returns 0 for an unknown name. */
function getMonthNumber(name: string): number {
  const englishNumber = MONTHS.indexOf(name.slice(0, 3).toLowerCase()) + 1;
  if (englishNumber > 0) return englishNumber;
  localizedMonths ??= new Map(listLocalizedMonths());
  return localizedMonths.get(name.toLowerCase()) ?? 0;
}

/** Returns the start of the day in UTC, or NaN. `order` matters only for dates such as 05/09/2025. */
export function parseDateUs(cell: string, order: DateOrder): number {
  const text = cell.length > MAX_TIME_CHARACTERS ? '' : cell.trim().replace(/\s+/g, ' ');
  let parts = YEAR_FIRST.exec(text) ?? COMPACT_DATE.exec(text);
  if (parts) return getMidnightUs(parts[1]!, Number(parts[2]), Number(parts[3]));
  parts = YEAR_LAST.exec(text);
  if (parts && order === 'ymd') return getMidnightUs(parts[1]!, Number(parts[3]), Number(parts[4]));
  if (parts) {
    // No country writes the month first with dots.
    const [day, month] = order === 'dmy' || parts[2] === '.' ? [parts[1], parts[3]] : [parts[3], parts[1]];
    return getMidnightUs(parts[4]!, Number(month), Number(day));
  }
  parts = DAY_AND_MONTH_NAME.exec(text);
  if (parts) return getMidnightUs(parts[3]!, getMonthNumber(parts[2]!), Number(parts[1]));
  parts = MONTH_NAME_AND_DAY.exec(text);
  return parts ? getMidnightUs(parts[3]!, getMonthNumber(parts[1]!), Number(parts[2])) : Number.NaN;
}

export function isDate(cell: string): boolean {
  return (['dmy', 'mdy', 'ymd'] as const).some((order) => !Number.isNaN(parseDateUs(cell, order)));
}

/** Wraps `readUs`, so that a cell that differs from the previous one only in its seconds is not parsed in full. */
export function memoizeByMinute(readUs: (cell: string) => number): (cell: string) => number {
  const secondsReader = new NumberReader('point');
  let last = { cell: '', timeUs: Number.NaN };
  let minute = { before: '', after: '', startUs: Number.NaN };
  const readChanged = (cell: string) => {
    const { before, after, startUs } = minute;
    const end = cell.length - after.length;
    const text = cell.slice(before.length, end);
    const isSameMinute = startUs > 0 && cell.slice(0, before.length) === before && cell.slice(end) === after;
    if (isSameMinute && /^[0-5]\d(?:\.\d+)?$/.test(text) && secondsReader.read(text, 0)) {
      return startUs + Math.round(secondsReader.value * SECOND_US);
    }
    const timeUs = readUs(cell);
    const parts = timeUs > 0 && /^([^:]*:\d\d:)(\d\d(?:\.\d+)?)([^\d,].*|)$/s.exec(cell);
    if (parts)
      minute = { before: parts[1]!, after: parts[3]!, startUs: timeUs - Math.round(Number(parts[2]) * SECOND_US) };
    return timeUs;
  };
  return (cell) => {
    if (cell !== last.cell) last = { cell, timeUs: readChanged(cell) };
    return last.timeUs;
  };
}

/** Returns a function that makes consecutive times continuous across the end of a period, such as midnight. */
export function createWrapCorrector(periodUs: number): (timeUs: number) => number {
  let previousUs = Number.NaN;
  let wrapOffsetUs = 0;
  return (timeUs) => {
    if (Number.isNaN(timeUs)) return timeUs;
    const stepUs = timeUs - previousUs;
    if (Math.abs(Math.abs(stepUs) - periodUs) < periodUs / 12) wrapOffsetUs -= Math.sign(stepUs) * periodUs;
    previousUs = timeUs;
    return wrapOffsetUs + timeUs;
  };
}
