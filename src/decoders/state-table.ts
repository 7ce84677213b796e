export const MAX_STATE_COUNT = 64;

/** A signal whose last number is an integer up to this size, such as a gear, may also have state words. */
const MAX_ENUMERATION_VALUE = 16;
const VALUES_BY_SWITCH_WORD = new Map([
  ['off', 0],
  ['on', 1],
]);

export const isEnumerationValue = (value: number): boolean =>
  Number.isInteger(value) && Math.abs(value) <= MAX_ENUMERATION_VALUE;

/** Numbers the state words of one signal, in the order in which they first occur. */
export class StateTable {
  readonly #valuesByWord = new Map<string, number>();
  readonly #wordsByValue = new Map<number, string>();

  get states(): [value: number, word: string][] {
    return [...this.#wordsByValue];
  }

  findValue(word: string): number | undefined {
    return this.#valuesByWord.get(word);
  }

  /** Adds each of `states` whose value and word are both unused. */
  merge(states: readonly (readonly [value: number, word: string])[]): void {
    for (const [value, word] of states) {
      if (this.#wordsByValue.has(value) || this.#valuesByWord.has(word)) continue;
      this.#valuesByWord.set(word, value);
      this.#wordsByValue.set(value, word);
    }
  }

  /**
   * Gives a new `word` its value. Where the signal also has numbers, as a gear has beside `N`, the value is negative so
   * that it differs from them. Returns undefined at the limit, or if `lastValue` shows that the signal is a measurement.
   */
  addWord(word: string, lastValue: number): number | undefined {
    const hasNumbers = !Number.isNaN(lastValue) && !this.#wordsByValue.has(lastValue);
    const isMeasurement = hasNumbers && !isEnumerationValue(lastValue);
    if (isMeasurement || this.#wordsByValue.size >= MAX_STATE_COUNT) return undefined;
    const step = hasNumbers || word.length === 1 || this.#wordsByValue.has(-1) ? -1 : 1;
    let value = VALUES_BY_SWITCH_WORD.get(word.toLowerCase()) ?? Math.min(step, 0);
    while (this.#wordsByValue.has(value)) value += step;
    this.merge([[value, word]]);
    return value;
  }

  /** Removes the word for `value`, which the signal has sent as a number. Returns whether there was one. */
  deleteValue(value: number): boolean {
    const word = this.#wordsByValue.get(value);
    return word !== undefined && this.#valuesByWord.delete(word) && this.#wordsByValue.delete(value);
  }
}
