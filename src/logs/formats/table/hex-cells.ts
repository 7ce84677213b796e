/** Decides from all the cells of a signal whether it is hexadecimal without a prefix, although it starts like `0`, `18`. */
import { quoteText } from '../../diagnostics';
import { AmbiguousInputError, getOverride } from '../../errors';
import { type SampleBudget, SampleList } from '../../sample-list';
import type { ParseOverrides } from '../../types';
import { areBareHexNumbers, isBareHex } from './numbers';

const RADIX_CHOICES = new Map([
  ['hex', 'the column is hexadecimal: 10 is sixteen'],
  ['decimal', 'the column is decimal: leave out the cells with letters'],
]);
/** Fewer cells with letters may be noise on a serial line. */
const MIN_CERTAIN_COUNT = 5;
/** Most hexadecimal numbers have a letter, so a signal with many more distinct values without one is decimal. */
const MAX_DIGITS_ONLY_RATIO = 20;
const MAX_TRACKED_WORDS = 4096;
const MAX_DECIMAL_VALUE = 1e13;

/** The cells of one signal that have a letter and are valid as hexadecimal. */
export class HexCells {
  private readonly samples: SampleList;
  /** For each of `samples`, how many of the signal's numbers precede it. */
  private readonly positions: number[] = [];
  /** The indexes of the signal's numbers that came from a cell such as `1E5`, which is also among `samples`. */
  private readonly replacedIndexes: number[] = [];
  private readonly words = new Set<string>();
  private unreadCount = 0;
  private otherWordCount = 0;

  constructor(private readonly budget: SampleBudget) {
    this.samples = new SampleList(budget);
  }

  /** Adds a cell that is not a number. `position` is the count of the signal's numbers so far. */
  addWord(carUs: number, word: string, position: number): void {
    if (!isBareHex(word)) {
      if (/[\p{L}\d]/u.test(word) && !/^n\/a$/i.test(word)) this.otherWordCount++;
      return;
    }
    this.unreadCount++;
    if (this.words.size < MAX_TRACKED_WORDS) this.words.add(word.toUpperCase());
    this.addSample(carUs, word, position);
  }

  /** Adds a cell that was read as the signal's number at `index`, and has another value as hexadecimal. */
  addAlternative(carUs: number, word: string, index: number): void {
    this.replacedIndexes.push(index);
    this.addSample(carUs, word, index);
  }

  /**
   * Returns all the signal's samples as hexadecimal, or undefined if it is not. `numbers` has those that were read as
   * decimal. Throws an {@link AmbiguousInputError} if the cells allow both readings.
   */
  convertSignal(name: string, numbers: SampleList, overrides: ParseOverrides): SampleList | undefined {
    const override = getOverride(overrides, 'radix', RADIX_CHOICES);
    const evidence = this.findEvidence(numbers.getValues());
    if (!evidence || override === 'decimal') return undefined;
    if (evidence === 'certain' || override) return this.mergeSamples(numbers);
    const cause = `${quoteText(name)} has whole numbers, and cells such as ${quoteText([...this.words][0]!)}. Is it hexadecimal?`;
    throw new AmbiguousInputError('radix', cause, RADIX_CHOICES);
  }

  private addSample(carUs: number, word: string, position: number): void {
    this.samples.push(carUs, Number.parseInt(word, 16));
    this.positions.push(position);
  }

  private findEvidence(allNumbers: Float64Array): 'certain' | 'possible' | undefined {
    if (this.unreadCount <= 4 * this.otherWordCount) return undefined;
    const words = [...this.words];
    if (allNumbers.length === 0) return areBareHexNumbers(words) ? 'certain' : undefined;
    const numbers = allNumbers.slice();
    for (const index of this.replacedIndexes) numbers[index] = 0;
    if (!numbers.every((value) => Number.isInteger(value) && value >= 0 && value < MAX_DECIMAL_VALUE)) return undefined;
    const distinctCount = numbers.sort().filter((value, index) => value !== numbers[index - 1]).length;
    if (words.length < MAX_TRACKED_WORDS && distinctCount > MAX_DIGITS_ONLY_RATIO * words.length) return undefined;
    // One or two letters among single digits are labels, such as a gearbox's D.
    if (words.length <= 2 && words.every((word) => word.length === 1))
      return numbers.at(-1)! > 9 ? 'possible' : undefined;
    // So are codes such as `E1` and `E2`, which have one letter in common.
    const areCodes = words.every((word) => /^[A-F]\d+$/.test(word) && word[0] === words[0]![0]);
    if (areCodes && numbers.at(-1)! <= 9) return undefined;
    // `5A` and `12A` may be amperes.
    const mayHaveUnit =
      words.length > 1 && words.every((word) => /^\d+[ACF]$/.test(word) && word.endsWith(words[0]!.at(-1)!));
    return this.unreadCount >= MIN_CERTAIN_COUNT && !mayHaveUnit ? 'certain' : 'possible';
  }

  private mergeSamples(numbers: SampleList): SampleList {
    const merged = new SampleList(this.budget);
    const [timesUs, values] = [numbers.getTimes(), numbers.getValues()];
    const [hexTimesUs, hexValues] = [this.samples.getTimes(), this.samples.getValues()];
    for (let index = 0, hexIndex = 0, replacedCount = 0; index <= values.length; index++) {
      for (; this.positions[hexIndex] === index; hexIndex++) merged.push(hexTimesUs[hexIndex]!, hexValues[hexIndex]!);
      if (this.replacedIndexes[replacedCount] === index) replacedCount++;
      else if (index < values.length) merged.push(timesUs[index]!, Number.parseInt(`${values[index]}`, 16));
    }
    return merged;
  }
}
