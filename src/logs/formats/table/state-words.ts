import { LineCounter } from '../../diagnostics';
import { copyString } from '../../log-builder';
import type { SampleList } from '../../sample-list';

/** A column with more distinct words, or longer ones, is free text. */
const MAX_STATES = 64;
const MAX_WORD_LENGTH = 48;
const mapPairsToValues = (pairs: string[]) =>
  new Map(pairs.flatMap((pair) => pair.split(' ').map((word, value) => [word, value])));
const BOOLEAN_VALUES = mapPairsToValues([
  'off on',
  'n y',
  'no yes',
  // A spreadsheet writes FALSE and TRUE in its own language.
  'falsch wahr',
  'faux vrai',
  'falso verdadero',
  'falso verdadeiro',
  'falso vero',
  'onwaar waar',
]);
/** Words that are 0 and 1 only in a column that has no others. */
const TWO_STATE_VALUES = mapPairsToValues(['low high', 'inactive active', 'disabled enabled', 'ok fault']);
/** Placeholders for a missing value, a spreadsheet's errors, arrays, times, and text that starts like a number. */
const NOT_A_STATE = /^(?:n\/?a|null|nil|[^\p{L}].*|.*\d:\d\d.*)$/isu;

export const getBooleanValue = (word: string): number | undefined => BOOLEAN_VALUES.get(word.toLowerCase());

/** Returns the value that `word` has among the numbers of the signal `name`. */
export const getWordValue = (name: string, word: string): number | undefined =>
  /^r$/i.test(word) && /gear/i.test(name) ? -1 : getBooleanValue(word);

/** Collects the cells of one signal that are not numbers. They become its samples if they are a small set of words. */
export class StateWords {
  /** Every cell that was added, for the report if the words are not used. */
  readonly allCells = new LineCounter();
  /** The cells that give no sample even if the words are used. */
  readonly skippedCells = new LineCounter();
  /** By lowercase word. Until `numberStates` is called, a sample's value is the `index` of its state. */
  private readonly states = new Map<string, { index: number; name: string }>();
  private isFreeText = false;

  constructor(readonly samples: SampleList) {}

  addCell(carUs: number, cell: string, line: number): void {
    const word = cell.trim().normalize('NFKC');
    if (word === '') return;
    this.allCells.add(line, word);
    if (this.isFreeText) return;
    const key = word.toLowerCase();
    if (!this.states.has(key) && NOT_A_STATE.test(word)) {
      this.skippedCells.add(line, word);
      return;
    }
    if (!this.states.has(key)) this.addState(copyString(word));
    if (!this.isFreeText) this.samples.push(carUs, this.states.get(key)!.index);
  }

  /** Whether every cell so far is a word such as `Off`, or `N` for a gear, that may also be among numbers. */
  get isBoolean(): boolean {
    return this.allCells.count === this.samples.length && this.states.keys().every((key) => BOOLEAN_VALUES.has(key));
  }

  /** False if the words are free text or one constant label. */
  get hasStates(): boolean {
    return !this.isFreeText && (this.states.size > 1 || this.states.keys().some((key) => BOOLEAN_VALUES.has(key)));
  }

  /** Returns the words by the index that `samples` has for them, or undefined for free text. */
  getNames(): string[] | undefined {
    return this.isFreeText ? undefined : Array.from(this.states.values(), ({ name }) => name);
  }

  /** Gives each state its value, also in `samples`, and returns the states by value. Call it once, after the last cell. */
  numberStates(): [number, string][] {
    const keys = [...this.states.keys()];
    const isTwoState = keys.length === 2 && keys.every((key) => TWO_STATE_VALUES.has(key));
    // The N of P, R, N, D does not mean No.
    const hasFixedValues =
      isTwoState || keys.some((key) => BOOLEAN_VALUES.has(key) && (key !== 'n' || keys.includes('y')));
    const states: [number, string][] = [];
    for (const [key, { name }] of this.states) {
      // Words beside Off and On leave 0 and 1 to them.
      let value = hasFixedValues ? ((isTwoState ? TWO_STATE_VALUES : BOOLEAN_VALUES).get(key) ?? 2) : 0;
      while (states.some(([usedValue]) => usedValue === value)) value++;
      states.push([value, name]);
    }
    const values = this.samples.getValues();
    for (let index = 0; index < values.length; index++) values[index] = states[values[index]!]![0];
    return states.sort(([a], [b]) => a - b);
  }

  private addState(name: string): void {
    this.isFreeText = this.states.size === MAX_STATES || name.length > MAX_WORD_LENGTH;
    this.states.set(name.toLowerCase(), { index: this.states.size, name });
  }
}
