/** Compares the set-up notes of several runs. */
import { convertValue, findUnit, getConversion } from '../units';
import { parseSetupNotes, type SetupEntry } from './parse-notes';

export interface SetupCell {
  /** Undefined if the run's notes lack the entry. */
  text: string | undefined;
  /** Whether it differs from the first run's. */
  isDifferent: boolean;
  /** The value minus the first run's, in the first run's unit. NaN unless both are numbers in convertible units. */
  change: number;
}

export interface SetupRow {
  label: string;
  /** The unit of each cell's `change`. */
  unit: string;
  /** One for each run. */
  cells: SetupCell[];
}

export interface SetupDifferences {
  /** One for each entry of any run, in the order in which they first appear. */
  rows: SetupRow[];
  /** For each run, the lines that are not entries and that some other run lacks. */
  freeLines: string[][];
}

const RELATIVE_TOLERANCE = 1e-9;

function computeChange(entry: SetupEntry, base: SetupEntry): number {
  const [unit, baseUnit] = [findUnit(entry.unit), findUnit(base.unit)];
  const isConvertible = unit && baseUnit && unit.quantity === baseUnit.quantity;
  if (!isConvertible && entry.unit.toLowerCase() !== base.unit.toLowerCase()) return Number.NaN;
  const value = isConvertible ? convertValue(getConversion(unit, baseUnit), entry.value) : entry.value;
  const change = value - base.value;
  return Math.abs(change) <= RELATIVE_TOLERANCE * Math.abs(base.value) ? 0 : change;
}

const normalizeText = (text: string) => text.toLowerCase().replace(/\s+/g, ' ');

function compareEntry(entry: SetupEntry | undefined, base: SetupEntry | undefined): SetupCell {
  if (!entry || !base) return { text: entry?.text, isDifferent: entry !== base, change: Number.NaN };
  const change = computeChange(entry, base);
  const isDifferent = Number.isNaN(change) ? normalizeText(entry.text) !== normalizeText(base.text) : change !== 0;
  return { text: entry.text, isDifferent, change };
}

export function compareSetupNotes(notesByRun: readonly string[]): SetupDifferences {
  const parsedRuns = notesByRun.map(parseSetupNotes);
  const entriesByRun = parsedRuns.map(({ entries }) => new Map(entries.map((entry) => [entry.key, entry])));
  const keys = new Set(entriesByRun.flatMap((entries) => [...entries.keys()]));
  const lineSets = parsedRuns.map(({ freeLines }) => new Set(freeLines));
  return {
    rows: Array.from(keys, (key) => {
      const entries = entriesByRun.map((runEntries) => runEntries.get(key));
      return {
        label: entries.find((entry) => entry !== undefined)!.label,
        unit: entries[0]?.unit ?? '',
        cells: entries.map((entry) => compareEntry(entry, entries[0])),
      };
    }),
    freeLines: lineSets.map((lines) => [...lines].filter((line) => lineSets.some((other) => !other.has(line)))),
  };
}
