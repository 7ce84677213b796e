/** Recognizes the headings of special columns, and makes names unique. */
import type { Heading } from '../decoders/text/heading';

/** Removes case, spaces and punctuation, so that `Lap Number` and `lap_number` are equal. */
export function normalizeName(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\d]/gu, '');
}

/** Returns the index in `names` of the earliest of `keys` that is present, or -1. */
export function findIndexByKeys(names: readonly string[], keys: readonly string[]): number {
  const present = names.map(normalizeName);
  return keys.map((key) => present.indexOf(key)).find((index) => index >= 0) ?? -1;
}

const UNIT_SUFFIX =
  /(?:[\s_/-]|(?<=[a-z])(?=[A-Z]))(s|secs?|seconds|[mnuµμ]s|[mu]sec|[Mm]illis|[Mm]icros|[MUN][Ss]|S)$/;

/** Splits a heading such as `time_ms` or `TimeUS` into a name and a unit. */
export function splitTimeUnit(name: string): Heading {
  const suffix = UNIT_SUFFIX.exec(name);
  return suffix ? { name: name.slice(0, suffix.index), unit: suffix[1]! } : { name, unit: '' };
}

/** Normalized names of a time column, the most reliable first. */
export const TIME_KEYS = `timestamp time datetime zeit temps tiempo tempo tijd tid czas время 时间 時間 t ts interval
  sessiontime elapsedtime elapsed utctime utc unixtime epoch gpstime devicetime logtime millis micros`.split(/\s+/);

/** Returns 2 for a known time column name, 1 for a possible one, and otherwise 0. A lap time is a signal. */
export function scoreTimeName(name: string): number {
  const key = normalizeName(splitTimeUnit(name).name);
  if (TIME_KEYS.includes(key)) return 2;
  return /time|date|clock|seconds|zeit/.test(key) && !/lap|pred|sector|segment/.test(key) ? 1 : 0;
}

/** Makes duplicate names unique by appending each column's source, or else its unit, or else a number. */
export function makeNamesUnique(headings: readonly Heading[], sources: readonly string[]): string[] {
  const groups = new Map<string, number[]>();
  for (const [index, { name }] of headings.entries()) {
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name)!.push(index);
  }
  const names = headings.map(({ name }) => name);
  const usedNames = new Set(names);
  for (const [name, members] of groups) {
    if (members.length === 1) continue;
    const labels = [
      members.map((index) => (sources[index] ?? '').replace(/^\s*\d+:/, '').trim()),
      members.map((index) => headings[index]!.unit),
    ].find((candidates) => new Set(candidates).size === members.length);
    for (const [position, index] of members.entries()) {
      const label = labels ? labels[position] : position > 0 && String(position + 1);
      if (!label) continue;
      let uniqueName = `${name} (${label})`;
      while (usedNames.has(uniqueName)) uniqueName += ` (${index + 1})`;
      usedNames.add(uniqueName);
      names[index] = uniqueName;
    }
  }
  return names;
}
