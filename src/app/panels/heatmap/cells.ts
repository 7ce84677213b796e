import { compareNatural } from '../../ui/format';
import { MAX_CELLS } from './settings';

export interface HeatmapCell {
  name: string;
  /** The part of the name that distinguishes it from the others: `47` for `cell047_voltage`. */
  shortName: string;
}

interface NumberedName {
  prefix: string;
  digits: string;
  suffix: string;
}

/**
 * A larger step between consecutive numbers is treated as a different numbering scheme rather than as missing sensors.
 */
const MAX_NUMBERING_GAP = 64;

/** Splits each name around the last of its numbers that differs among the names. */
function parseNumberedNames(names: readonly string[]): (NumberedName | undefined)[] {
  const tokenLists = names.map((name) => name.split(/(\d+)/));
  const varyingIndex = tokenLists[0]?.findLastIndex(
    (token, index) => index % 2 === 1 && tokenLists.some((other) => other[index] !== token),
  );
  const numberIndex = Math.max(1, varyingIndex ?? 1);
  return tokenLists.map((tokens) =>
    tokens[numberIndex] === undefined || tokens[numberIndex].length > 9
      ? undefined
      : {
          prefix: tokens.slice(0, numberIndex).join(''),
          digits: tokens[numberIndex],
          suffix: tokens.slice(numberIndex + 1).join(''),
        },
  );
}

/**
 * Returns the names that are missing inside the numbered sequence, plus enough at its ends to reach `expectedCount`.
 */
function findMissingNames(names: readonly string[], expectedCount: number): string[] {
  const sequences = new Map<string, NumberedName[]>();
  for (const numbered of parseNumberedNames(names)) {
    if (!numbered) continue;
    const key = JSON.stringify([numbered.prefix, numbered.suffix]);
    if (!sequences.get(key)?.push(numbered)) sequences.set(key, [numbered]);
  }
  return [...sequences.values()].flatMap((sequence) => {
    const { prefix, digits, suffix } = sequence[0]!;
    const numbers = sequence.map((numbered) => Number(numbered.digits));
    const steps = numbers.slice(1).map((number, index) => number - numbers[index]!);
    // Evenly spaced numbers, as with a sensor on every other cell, do not indicate missing sensors.
    const isEvenlySpaced =
      steps.length >= 3 && steps.every((step) => step === steps[0]) && expectedCount <= names.length;
    const createSequence = (from: number, count: number) => Array.from({ length: count }, (_, index) => from + index);
    const missing = steps.flatMap((step, index) =>
      isEvenlySpaced || step > Math.max(MAX_NUMBERING_GAP, expectedCount)
        ? []
        : createSequence(numbers[index]! + 1, step - 1),
    );
    if (sequences.size === 1) {
      const shortfall = expectedCount - names.length - missing.length;
      const leadingCount = numbers[0]! > 1 && numbers[0]! - 1 <= shortfall ? numbers[0]! - 1 : 0;
      missing.push(
        ...createSequence(1, leadingCount),
        ...createSequence(numbers.at(-1)! + 1, shortfall - leadingCount),
      );
    }
    const digitCount = digits.startsWith('0') ? digits.length : 0;
    return missing.map((number) => `${prefix}${String(number).padStart(digitCount, '0')}${suffix}`);
  });
}

/** Returns each name without the prefix and suffix tokens that all the names share. */
function computeShortNames(names: readonly string[]): string[] {
  if (names.length < 2) return [...names];
  const tokenLists = names.map((name) => name.match(/\d+|\p{L}+|./gsu) ?? []);
  const firstTokens = tokenLists[0]!;
  const minTokenCount = Math.min(...tokenLists.map(({ length }) => length));
  let [prefixLength, suffixLength] = [0, 0];
  while (
    prefixLength < minTokenCount - 1 &&
    tokenLists.every((tokens) => tokens[prefixLength] === firstTokens[prefixLength])
  )
    prefixLength++;
  while (
    prefixLength + suffixLength < minTokenCount - 1 &&
    tokenLists.every((tokens) => tokens.at(-1 - suffixLength) === firstTokens.at(-1 - suffixLength))
  )
    suffixLength++;
  return tokenLists.map((tokens) =>
    tokens
      .slice(prefixLength, tokens.length - suffixLength)
      .join('')
      .replace(/^0+(?=\d)/, ''),
  );
}

/** Returns the cells for `names` in natural order, including a cell for each missing number. */
export function arrangeCells(names: readonly string[], expectedCount = 0): HeatmapCell[] {
  const present = names.toSorted(compareNatural);
  const missing = findMissingNames(present, expectedCount).slice(0, Math.max(0, MAX_CELLS - names.length));
  const allNames = [...new Set([...present, ...missing])].sort(compareNatural);
  const shortNames = computeShortNames(allNames);
  return allNames.map((name, index) => ({ name, shortName: shortNames[index]! }));
}
