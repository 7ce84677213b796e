/** Groups and ranks signals for a generated page, using their names and units. */
import type { SignalDescription } from '../../protocol/catalogue';
import { compilePatterns, escapeSignalName } from '../../protocol/glob';
import { isEnumeration } from '../../protocol/named-values';
import { findPositionSignals } from '../../series/position-signals';
import { compareNatural } from '../ui/format';
import { createWordRegExp, findCategory, normalizeName, TEMPERATURE_CATEGORY } from './signal-quantity';

export type KnownSignal = SignalDescription;

export interface SignalGroup {
  title: string;
  /** In descending order of priority. */
  names: string[];
}

export interface CategoryGroup extends SignalGroup {
  /** The first few of `names`, for a page that has one chart for each category. */
  mainNames: string[];
}

export const STATES_CATEGORY = 'States';
export const POSITION_CATEGORY = 'Position';

const STATE_WORDS = createWordRegExp(
  'state(?! of)|status|faults?|errors?|flags?|mode|gear|latch|enabled?|active|ok|shutdown|contactors?|precharging|air (negative|positive)|led',
);
const STATES_RANK = 15;
const OTHER_RANK = 18;
const POSITION_RANK = 30;
const HOUSEKEEPING_RANK = 40;

/** Words that mark settings and logger diagnostics, which say little about the car. */
const HOUSEKEEPING_WORDS = createWordRegExp(
  'rtt|ping|timestamp|version|accuracy|nsat|limit|limiter|set|absolute(?! pressure)|cpu|gpu|ram|mem|disk|tcm|max (ac|dc)|checksum|crc|counter|serial',
);
/** Signals whose names contain one of these words come first in their category. */
const PRIORITY_WORDS = createWordRegExp(
  'vehicle|ground|pack|accumulator|batt(ery)?|motor|engine|ts voltage|pedal|max cell|dc (current|voltage)|steering (wheel )?angle|state|gear|faults?|errors?',
);
/** Words that mark a command, a bound or a by-product, which comes after the measurements in its category. */
const SECONDARY_WORDS = createWordRegExp(
  'req|request|target|command|cmd|allowed|(max|min)(?! cell)|raw|bias|shape|toggle|alert|charge (current|voltage)',
);
/** The parts of a car whose temperatures matter most. The chart takes one signal of each before a second of any. */
const TEMPERATURE_SUBJECTS = [
  'motor|stator|engine',
  'inverter|controller|mosfet|igbt',
  'cell|batt(ery)?|pack|accumulator',
  'oil',
  'coolant|water',
].map(createWordRegExp);

/** Signals whose names differ only in a number, an axis or a corner have the same stem. */
function getStem(name: string): string {
  const words = normalizeName(name).replace(/\b(\d+|[xyz]|[fr][lr]|[lr][fr]|front|rear|left|right)\b/g, '');
  return words.replace(/ +/g, ' ').trim() || name;
}

interface CategorizedSignal {
  name: string;
  title: string;
  rank: number;
  isSecondary: boolean;
  /** Orders the signals of a category, lowest first. */
  score: number;
}

function categorizeSignal(signal: KnownSignal): CategorizedSignal {
  const { name, unit = '' } = signal;
  const text = normalizeName(name);
  // A CAN message's name, before the dot, often has a word such as `status` whatever its signals measure.
  const leafText = normalizeName(name.replace(/^.*\.(?=\p{L})/u, ''));
  const isState = isEnumeration(signal) || (!unit && STATE_WORDS.test(leafText));
  const category = isState ? undefined : findCategory(text, unit);
  const namePattern = isState ? STATE_WORDS : category?.[2];
  const isHousekeeping = HOUSEKEEPING_WORDS.test(text);
  const [title, rank] = isHousekeeping
    ? [getStem(name), HOUSEKEEPING_RANK]
    : isState
      ? [STATES_CATEGORY, STATES_RANK]
      : (category ?? [getStem(name), OTHER_RANK]);
  const isSecondary = SECONDARY_WORDS.test(text);
  const penalties = [isSecondary, !namePattern?.test(leafText), !isState && !unit, !PRIORITY_WORDS.test(leafText)];
  const penalty = penalties.reduce((sum, isPenalized) => 2 * sum + Number(isPenalized), 0);
  // Of otherwise equal names, the one with fewer qualifiers is usually the main signal.
  return { name, title, rank, isSecondary, score: 100 * penalty + getStem(leafText).split(' ').length };
}

function interleaveTemperatures(signals: readonly CategorizedSignal[]): CategorizedSignal[] {
  const signalsBySubject = Map.groupBy(signals, ({ name, isSecondary }) =>
    isSecondary ? -1 : TEMPERATURE_SUBJECTS.findIndex((subject) => subject.test(normalizeName(name))),
  );
  const queues = TEMPERATURE_SUBJECTS.map((_, index) => signalsBySubject.get(index) ?? []);
  const interleaved = queues
    .flatMap((queue) => queue.map((signal, index) => ({ signal, index })))
    .sort((a, b) => a.index - b.index);
  return [...interleaved.map(({ signal }) => signal), ...(signalsBySubject.get(-1) ?? [])];
}

/** Returns three names, or four for temperatures and for the corners of a car. */
function selectMainNames(title: string, signals: readonly CategorizedSignal[]): string[] {
  const names = signals
    .slice(0, 4)
    .filter(({ isSecondary }) => isSecondary === signals[0]!.isSecondary)
    .map(({ name }) => name);
  return title === TEMPERATURE_CATEGORY || new Set(names.map(getStem)).size === 1 ? names : names.slice(0, 3);
}

/** Returns the groups in descending order of priority. The position's group is its latitude, then its longitude. */
export function groupByCategory(signals: readonly KnownSignal[]): CategoryGroup[] {
  const categorized = signals
    .map(categorizeSignal)
    .sort((a, b) => a.rank - b.rank || a.score - b.score || compareNatural(a.name, b.name));
  const { latitude, longitude } = findPositionSignals(
    categorized.filter(({ rank }) => rank !== STATES_RANK).map(({ name }) => name),
  );
  const positionNames = latitude && longitude && latitude !== longitude ? [latitude, longitude] : [];
  const signalsByTitle = Map.groupBy(
    categorized.filter(({ name }) => !positionNames.includes(name)),
    ({ title }) => title,
  );
  const groups = Array.from(signalsByTitle, ([title, members]) => {
    const ordered = title === TEMPERATURE_CATEGORY ? interleaveTemperatures(members) : members;
    const names = ordered.map(({ name }) => name);
    return { title, rank: members[0]!.rank, names, mainNames: selectMainNames(title, ordered) };
  });
  if (positionNames.length > 0)
    groups.push({ title: POSITION_CATEGORY, rank: POSITION_RANK, names: positionNames, mainNames: positionNames });
  return groups.sort((a, b) => a.rank - b.rank);
}

const MIN_FAMILY_SIZE = 12;
const MAX_FAMILY_SIZE = 512;

/**
 * Returns up to `maxCount` of the largest families, each with its glob. A family is a set of signals whose names differ
 * only in their numbers, such as a pack's cells.
 */
export function findSignalFamilies(names: readonly string[], maxCount: number): (SignalGroup & { glob: string })[] {
  const families = new Map<string, string[]>();
  for (const name of names.filter((name) => escapeSignalName(name) === name && !name.includes('\\'))) {
    const glob = name.replace(/\d+/g, '[0-9]*');
    if (!families.has(glob)) families.set(glob, []);
    families.get(glob)!.push(name);
  }
  const isRelevant = (name: string) => !HOUSEKEEPING_WORDS.test(normalizeName(name));
  return [...families]
    .filter(
      ([glob, { length, 0: firstName }]) => length >= MIN_FAMILY_SIZE && glob.length <= 256 && isRelevant(firstName!),
    )
    .sort(([globA, a], [globB, b]) => b.length - a.length || compareNatural(globA, globB))
    .slice(0, maxCount)
    .map(([glob]) => ({
      glob,
      title: normalizeName(glob.replaceAll('[0-9]*', ' ')),
      names: names.filter(compilePatterns([glob])),
    }))
    .filter((family) => family.names.length <= MAX_FAMILY_SIZE);
}
