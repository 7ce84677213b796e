/** The values that `setup(…)` has over time. Each run's samples use that run's own notes. */
import { countWhile } from '../../time/binary-search';
import { convertValue, findUnit, getConversion } from '../units';
import { parseSetupNotes, type SetupEntry, toSetupKey } from './parse-notes';

/** Set-up notes that apply from `fromUs` until the next period starts. */
export interface SetupPeriod {
  fromUs: number;
  notes: string;
}

/** The arguments of `setup(…)`. With a `unit`, the value is converted to it. */
export interface SetupConstant {
  label: string;
  unit: string | undefined;
}

/** `value` is NaN if and only if there is a `problem`, which is text for the user. */
interface ConstantResult {
  value: number;
  problem?: string;
}

const createFailure = (problem: string): ConstantResult => ({ value: Number.NaN, problem });

/** Returns the first word of the entry's unit if only that can be converted, as in `1.4 bar cold`. */
export function getEntryUnit({ unit }: SetupEntry): string {
  return [unit, unit.split(' ')[0]!].find((text) => findUnit(text)) ?? unit;
}

function resolveConstant(entries: readonly SetupEntry[], { label, unit }: SetupConstant): ConstantResult {
  const key = toSetupKey(label);
  const entry = entries.find((candidate) => candidate.key === key);
  if (!entry) return createFailure(`the run's set-up has no “${label}”`);
  const subject = `in the run's set-up, “${entry.label}: ${entry.text}”`;
  if (entry.problem) return createFailure(`${subject} ${entry.problem}`);
  if (unit === undefined || unit === entry.unit) return { value: entry.value };
  const [from, to] = [findUnit(getEntryUnit(entry)), findUnit(unit)];
  if (from && from.quantity === to?.quantity) return { value: convertValue(getConversion(from, to), entry.value) };
  return createFailure(`${subject} ${entry.unit ? `cannot be converted to ${unit}` : `needs a unit, such as ${unit}`}`);
}

export class SetupTimeline {
  private readonly entryLists: SetupEntry[][];
  /** For each constant: its result before the first period, and then in each period. */
  private readonly resultCache = new WeakMap<SetupConstant, ConstantResult[]>();

  /**
   * `periods` are sorted, and in vehicle time. They are undefined until they have loaded. If `isLive`, only the problems
   * of the last period are reported.
   */
  constructor(
    readonly periods?: readonly SetupPeriod[],
    private readonly isLive = true,
  ) {
    this.entryLists = (periods ?? []).map(({ notes }) => parseSetupNotes(notes).entries);
  }

  /** The entries of the last period. */
  get entries(): readonly SetupEntry[] {
    return this.entryLists.at(-1) ?? [];
  }

  /** Returns NaN if the notes at `timeUs` do not give `constant` a value. */
  getValue(constant: SetupConstant, timeUs: number): number {
    return this.getResults(constant)[countWhile(this.periods ?? [], ({ fromUs }) => fromUs <= timeUs)]!.value;
  }

  /** Returns why one of `constants` has no value, as a clause for the user. */
  findProblem(constants: readonly SetupConstant[]): string | undefined {
    if (constants.length > 0 && !this.periods) return "the run's set-up has not loaded";
    const firstIndex = this.isLive || this.entryLists.length === 0 ? -1 : 1;
    const results = constants.flatMap((constant) => this.getResults(constant).slice(firstIndex));
    return results.find(({ problem }) => problem)?.problem;
  }

  /** Returns the earliest time at which one of `constants` has another value than in `other`. */
  findChangeUs(other: SetupTimeline, constants: readonly SetupConstant[]): number | undefined {
    return [...(this.periods ?? []), ...(other.periods ?? [])]
      .map(({ fromUs }) => fromUs)
      .sort((a, b) => a - b)
      .find((timeUs) =>
        constants.some((constant) => !Object.is(this.getValue(constant, timeUs), other.getValue(constant, timeUs))),
      );
  }

  private getResults(constant: SetupConstant): ConstantResult[] {
    let results = this.resultCache.get(constant);
    if (!results) {
      results = [[], ...this.entryLists].map((entries) => resolveConstant(entries, constant));
      this.resultCache.set(constant, results);
    }
    return results;
  }
}
