/** Words that belong with a signal's numbers: states beside small integers, and the hemisphere beside a coordinate. */
import { isEnumerationValue } from '../../../decoders/state-table';
import { countIndexesWhile } from '../../../time/binary-search';
import { type SampleBudget, SampleList } from '../../sample-list';
import { isCoordinateName } from './cell-format';
import type { TableColumn } from './schema';
import { getWordValue, type StateWords } from './state-words';

/** Fewer words may be noise. */
const MIN_WORD_CELLS = 5;
/** A coordinate in this range is too large for degrees, and fits NMEA's ddmm.mmmm. */
const [MAX_DEGREES, MAX_NMEA_VALUE] = [360, 18_000];
/** What a program prints in place of a number that it lacks. */
const MISSING_NUMBER = /^(?:none|undefined|ovf|overflow|err|error|invalid|missing|no ?data)$/i;

/**
 * Returns the samples of `numbers` and `words` together, if the words are states, as in a gear of `P`, `D`, `1` and `2`.
 * Words without a value of their own are numbered from -1 down.
 */
export function mergeStates(
  name: string,
  numbers: SampleList,
  words: StateWords,
  budget: SampleBudget,
): SampleList | undefined {
  const [timesUs, values] = [numbers.getTimes(), numbers.getValues()];
  const names = words.getNames();
  if (!names || words.samples.length < MIN_WORD_CELLS || numbers.unit || !values.every(isEnumerationValue))
    return undefined;
  if (names.every((word) => MISSING_NUMBER.test(word))) return undefined;
  const usedValues = new Set([...new Set(values), ...names.map((word) => getWordValue(name, word))]);
  let nextValue = 0;
  const states = names.map((word): [number, string] => {
    const fixedValue = getWordValue(name, word);
    if (fixedValue !== undefined) return [fixedValue, word];
    do nextValue--;
    while (usedValues.has(nextValue));
    return [nextValue, word];
  });
  const merged = new SampleList(budget);
  const wordIndexes = words.samples.getValues();
  let index = 0;
  for (const [position, wordUs] of words.samples.getTimes().entries()) {
    for (; timesUs[index]! <= wordUs; index++) merged.push(timesUs[index]!, values[index]!);
    merged.push(wordUs, states[wordIndexes[position]!]![0]);
  }
  for (; index < values.length; index++) merged.push(timesUs[index]!, values[index]!);
  merged.states = [...new Map(states)].sort(([a], [b]) => a - b);
  return merged;
}

/** If the `words` of `column` are hemispheres, returns the coordinate that they belong to: the previous or the named one. */
export function findCoordinateColumn(
  column: TableColumn,
  words: StateWords,
  columns: readonly TableColumn[],
): TableColumn | undefined {
  const letters = words.getNames()?.join('') ?? '';
  const namePattern = /^[NS]{1,2}$/i.test(letters) ? /lat/i : /^[EW]{1,2}$/i.test(letters) ? /lon|lng/i : undefined;
  const coordinates = columns.filter(
    ({ name, hasNumbers }) => hasNumbers && isCoordinateName(name) && namePattern?.test(name),
  );
  const isNamedHemisphere = /^(?:n\W?s|e\W?w)$|hemi/i.test(column.name) && coordinates.length === 1;
  return coordinates.find(({ index }) => isNamedHemisphere || index === column.index - 1);
}

/** Makes each of `numbers` negative whose row has the word S or W, and labels them if they are NMEA's ddmm.mmmm. */
export function applyHemispheres(numbers: SampleList, words: StateWords): void {
  const names = words.getNames()!;
  const isNegative = names.map((word) => /[SW]/i.test(word));
  const wordIndexes = words.samples.getValues();
  const negativeTimesUs = words.samples
    .getTimes()
    .filter((_, index) => isNegative[wordIndexes[index]!])
    .sort();
  const values = numbers.getValues();
  if (!numbers.unit && values.at(-1)! > MAX_DEGREES && values.at(-1)! <= MAX_NMEA_VALUE) numbers.unit = 'ddmm.mmmm';
  for (const [index, timeUs] of numbers.getTimes().entries()) {
    const position = countIndexesWhile(negativeTimesUs.length, (other) => negativeTimesUs[other]! < timeUs);
    if (negativeTimesUs[position] === timeUs) values[index] = -Math.abs(values[index]!);
  }
}
