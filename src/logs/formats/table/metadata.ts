/** Reads the rows above a table's column names. */
import { SECOND_US } from '../../../time/units';
import { normalizeName } from '../../headings';
import type { LogDetails } from '../../types';
import type { NumberReader } from './numbers';
import type { TableRow } from './rows';

/** Returns the marks in a `Beacon Markers` row. They are in seconds, in separate cells or as a list in one. */
export function findBeaconsUs(rows: readonly TableRow[], numberReader: NumberReader): number[] {
  const row = rows.find(({ cells }) => cells.some((cell) => normalizeName(cell) === 'beaconmarkers'));
  if (!row) return [];
  const words = row.cells.flatMap((cell) => cell.split(cell.includes('.') ? /[\s,;]+/ : /[,;]?\s+/));
  const marksUs = words.flatMap((word) =>
    numberReader.read(word, row.line) ? Math.round(numberReader.value * SECOND_US) : [],
  );
  return [...new Set(marksUs.filter(Number.isSafeInteger))].sort((a, b) => a - b);
}

const DETAIL_KEYS: Record<keyof LogDetails | 'time', readonly string[]> = {
  driver: ['driver', 'drivername', 'racer', 'user'],
  vehicle: ['vehicle', 'vehiclename', 'car'],
  venue: ['venue', 'track', 'trackname', 'circuit'],
  session: ['session', 'sessiontitle', 'sessionname'],
  date: ['date', 'logdate', 'created'],
  time: ['time', 'logtime'],
  comment: ['comment', 'comments', 'note', 'notes'],
};

/** Returns a row's fields: `Driver: name` in one cell, or a key followed by its value, with an empty cell before the next key. */
function* iterateFields({ cells }: TableRow): Generator<[key: string, value: string]> {
  const words = cells.map((cell) => cell.trim());
  const [, key, value] = /^[#/\s]*([^:=]+)[:=](.+)$/.exec(words[0]!) ?? [];
  if (key) yield [key, [value!.trim(), ...words.slice(1)].filter(Boolean).join(', ')];
  else
    for (const [index, word] of words.entries()) {
      if (!word || words[index - 1]) continue;
      const endIndex = words.indexOf('', index);
      yield [word, words.slice(index + 1, endIndex < 0 ? undefined : endIndex).join(' ')];
    }
}

export function findDetails(rows: readonly TableRow[]): LogDetails {
  const fields = rows.flatMap((row) => [...iterateFields(row)]).filter(([, value]) => value !== '');
  const { time, ...details } = Object.fromEntries(
    Object.entries(DETAIL_KEYS).flatMap(([detail, keys]) => {
      const value = fields.find(([key]) => keys.includes(normalizeName(key)))?.[1];
      return value ? [[detail, value]] : [];
    }),
  );
  return time && details.date ? { ...details, date: `${details.date} ${time}` } : details;
}
