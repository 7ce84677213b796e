/** A clock whose hour, minute and second, and perhaps its date, each have a column. */
import { HOUR_US, MINUTE_US, SECOND_US } from '../../../time/units';
import { quoteText } from '../../diagnostics';
import { findColumnByKeys } from './columns';
import { createWrapCorrector, DAY_US, getMidnightUs } from './dates';
import type { SelectedTime, TableColumn, TimeParser } from './schema';

const CLOCK_KEYS = [
  ['hour', 'hours', 'hr', 'hh'],
  ['minute', 'minutes', 'min', 'mm'],
  ['second', 'seconds', 'sec', 'ss'],
];
const DATE_KEYS = [['year'], ['month'], ['day']];

function findFields(columns: readonly TableColumn[], keys: string[][]): TableColumn[] {
  const fields = keys.flatMap((fieldKeys) => findColumnByKeys(columns, fieldKeys) ?? []);
  return fields.length === keys.length && fields.every(({ hasNumbers }) => hasNumbers) ? fields : [];
}

/** Returns the column of seconds and a parser that also reads the other fields, if `columns` have such a clock. */
export function findFieldClock(columns: readonly TableColumn[]): SelectedTime | undefined {
  const clockFields = findFields(columns, CLOCK_KEYS);
  const time = clockFields.at(-1);
  if (!time) return undefined;
  const fields = [...clockFields, ...findFields(columns, DATE_KEYS)];
  const dateColumns = fields.filter((field) => field !== time);
  const correctWrap = createWrapCorrector(DAY_US);
  const read: TimeParser['read'] = (cells, line) => {
    const [hour, minute, second, year, month, day] = fields.map(({ index, numberReader }) =>
      numberReader.read(cells[index] ?? '', line) ? numberReader.value : Number.NaN,
    );
    if (!(minute! < 60 && second! <= 60)) return Number.NaN;
    const timeOfDayUs = Math.round(hour! * HOUR_US + minute! * MINUTE_US + second! * SECOND_US);
    if (year === undefined) return correctWrap(timeOfDayUs);
    return getMidnightUs(`${year}`, month!, day!) + timeOfDayUs;
  };
  const description = `seconds, with ${dateColumns.map(({ name }) => quoteText(name)).join(', ')}`;
  return { time, timeParser: { description, dateColumns, read } };
}
