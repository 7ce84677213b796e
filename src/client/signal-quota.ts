import { compilePatterns, type NameMatcher } from '../protocol/glob';

/** Whether `pattern` can match many names. `escapeSignalName` writes a literal character as a one-character class. */
function hasWildcard(pattern: string): boolean {
  return /[*?[]/.test(pattern.replace(/\[\\.]/g, ''));
}

/** Limits how many of one vehicle's signals a client delivers. A signal that is subscribed by name is always admitted. */
export class SignalQuota {
  #admittedCount = 0;
  #firstRejectedName: string | undefined;
  #isSubscribedByName: NameMatcher = () => false;

  constructor(private readonly maxSignals: number) {}

  get isExceeded(): boolean {
    return this.#firstRejectedName !== undefined;
  }

  /** Call it when the patterns change, with the number of admitted signals that `matches` still accepts. */
  setPatterns(patterns: readonly string[], matches: NameMatcher, admittedCount: number): void {
    this.#isSubscribedByName = compilePatterns(patterns.filter((pattern) => !hasWildcard(pattern)));
    if (this.#firstRejectedName && admittedCount < this.maxSignals && !matches(this.#firstRejectedName))
      this.#firstRejectedName = undefined;
    this.#admittedCount = admittedCount;
  }

  /** Returns whether to deliver the signal `name`, which has not been admitted before. */
  admitSignal(name: string): boolean {
    const isAdmitted = this.#admittedCount < this.maxSignals || this.#isSubscribedByName(name);
    if (isAdmitted) this.#admittedCount++;
    else this.#firstRejectedName ??= name;
    return isAdmitted;
  }

  getWarning(vehicle: string): string | undefined {
    if (!this.isExceeded) return undefined;
    return `${vehicle} sends more than ${this.maxSignals.toLocaleString('en-US')} signals, so this page does not load the others, such as ${this.#firstRejectedName}. To load one, add it to a panel by name.`;
  }
}
