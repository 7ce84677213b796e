/** Parses a run's set-up notes, which are free text, into named entries. */
import { hasAmbiguousComma, parseDecimal } from '../../util/parse-decimal';
import { findUnit } from '../units';

export interface SetupEntry {
  /** `label`, normalized by {@link toSetupKey}. It identifies the entry across runs. */
  key: string;
  /** The name as typed, such as `Front wing`. */
  label: string;
  /** The value as typed, such as `1,4 bar`. Different values of one key are joined with ` / `. */
  text: string;
  /** NaN if `text` is not exactly one number. `problem` then has the reason. */
  value: number;
  /** The text after the number, without a remark. It may be empty, or a unit that cannot be converted. */
  unit: string;
  /** Completes a sentence that starts with `text`, such as "is not a number". */
  problem?: string;
}

export interface SetupNotes {
  /** In the order of the notes, one for each key. */
  entries: SetupEntry[];
  /** The trimmed text that is neither an entry nor the heading of one. */
  freeLines: string[];
}

const MAX_LABEL_LENGTH = 60;
const MAX_LABEL_WORDS = 6;
/** A longer line is free text. This also bounds the backtracking of the patterns below. */
const MAX_LINE_LENGTH = 400;
const BULLET_PATTERN = /^(?:[-*•–#>]+|\d{1,2}[.)])\s+/;
/** A colon between digits is part of a time or a ratio. */
const SEPARATOR_PATTERN = /=|\t|(?<!\d):|:(?!\d)/;
const NUMBER_PATTERN = /^[-+]?(?:\d+(?:[.,'’]\d+| \d{3}(?!\d))*|[.,]\d+)(?:e[-+]?\d+)?/i;
const REMARK_PATTERN = /\([^)]*\)|\[[^\]]*\]|(?:#|\/\/).*/g;
/** A digit that is not the exponent of a unit such as `m/s2`. */
const SECOND_NUMBER_PATTERN = /(?<!\^|\/s|m)\d|[½¼¾]/;
const POSITION_PATTERN = /^(?:[fr][lr]|l[fr]|rf|(?:front|rear)(?: (?:left|right))?|left|right)$/i;
const COUNT_UNIT_PATTERN = /^(?:%|clicks?|turns?|holes?|teeth)$/i;

/** Normalizes a label, so that case, accents, spaces and punctuation do not distinguish two entries. */
export function toSetupKey(label: string): string {
  const words = label
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu);
  return words?.join('_') ?? '';
}

const countWords = (text: string) => text.split(/\s+/).length;
const isPosition = (label: string) => POSITION_PATTERN.test(label);
const isUnit = (text: string) => findUnit(text) !== undefined || COUNT_UNIT_PATTERN.test(text);
const isLabel = (text: string) =>
  /\p{L}/u.test(text) && text.length <= MAX_LABEL_LENGTH && countWords(text) <= MAX_LABEL_WORDS;

function parseValue(text: string): Pick<SetupEntry, 'value' | 'unit' | 'problem'> {
  const bareText = text.replace(REMARK_PATTERN, ' ').replace(/\s+/g, ' ').trim().replace(/^[−–]/, '-');
  const numberText = NUMBER_PATTERN.exec(bareText)?.[0] ?? '';
  const suffix = bareText.slice(numberText.length);
  const value = parseDecimal(numberText);
  const createFailure = (problem: string) => ({ value: Number.NaN, unit: '', problem });
  if (/^- \d/.test(bareText)) return createFailure('has a dash that could be a minus sign');
  if (!Number.isFinite(value)) return createFailure('is not a number');
  if (SECOND_NUMBER_PATTERN.test(suffix)) return createFailure('has more than one number');
  if (hasAmbiguousComma(numberText))
    return createFailure('has a comma that could be a decimal or a thousands separator');
  return { value, unit: suffix.replace(/(?:,|\.$| [-–] ).*/, '').trim() };
}

function createEntry(label: string, text: string): SetupEntry {
  // In `Ride height (mm): 32`, the unit is in the label.
  const [, name, labelUnit = ''] = /^(.*\S)\s*[([]([^()[\]]+)[)\]]$/.exec(label) ?? [];
  const hasUnit = name !== undefined && isUnit(labelUnit);
  const parsed = parseValue(text);
  if (!hasUnit) return { key: toSetupKey(label), label, text, ...parsed };
  const needsUnit = !parsed.problem && parsed.unit === '';
  const unitFields = needsUnit && { text: `${text} ${labelUnit}`, unit: labelUnit };
  return { key: toSetupKey(name), label: name, text, ...parsed, ...unitFields };
}

/** Splits `Front wing: 12°`. Without a separator, the label must be short or the number must have a unit. */
function splitPair(clause: string): [label: string, text: string] | undefined {
  const separatorIndex = clause.search(SEPARATOR_PATTERN);
  if (separatorIndex >= 0) {
    const label = clause.slice(0, separatorIndex).trim();
    const text = clause.slice(separatorIndex).replace(/^[\s:=]+/, '');
    return isLabel(label) && !text.startsWith('//') ? [label, text] : undefined;
  }
  const [, label, text] = /^(.*?\S)\s+([-+−–]?[.,]?\d.*)$/.exec(clause) ?? [];
  if (!label || !text || !isLabel(label)) return undefined;
  const { unit, problem } = parseValue(text);
  if (problem) return undefined;
  if (/\s[-–−]$/.test(label)) return [label.slice(0, -1).trim(), `- ${text}`];
  const isShort = countWords(label) <= 2 || isPosition(label.split(/\s+/).at(-1)!);
  return isUnit(unit) || (unit === '' && isShort) ? [label, text] : undefined;
}

/** Splits a line at each semicolon, and at each comma that another entry follows. Brackets are not split. */
function splitClauses(line: string): string[] {
  return line.split(/[;|](?![^(]*\))/).flatMap((part) => {
    const clauses: string[] = [];
    for (const piece of part.trim().split(/,\s+(?![^(]*\))/)) {
      if (clauses.length === 0 || splitPair(piece)) clauses.push(piece);
      else clauses.push(`${clauses.pop()}, ${piece}`);
    }
    return clauses.filter((clause) => clause !== '');
  });
}

/** Merges the entries of one key. Their value is ambiguous unless all agree. */
function mergeEntries(entries: SetupEntry[]): SetupEntry {
  const [first] = entries as [SetupEntry];
  const isSame = ({ text, value, unit }: SetupEntry) =>
    text === first.text || (value === first.value && unit === first.unit);
  if (entries.every(isSame)) return first;
  const text = [...new Set(entries.map((entry) => entry.text))].join(' / ');
  return { ...first, text, value: Number.NaN, unit: '', problem: 'is listed more than once, with different values' };
}

/**
 * A heading such as `Tyre pressure:` applies up to the next blank line. It is joined to a label if either is a position
 * on the car, such as `FL` or `Rear`.
 */
export function parseSetupNotes(notes: string): SetupNotes {
  const entries: SetupEntry[] = [];
  const freeLines: string[] = [];
  let heading: { label: string; freeLineIndex?: number | undefined } | undefined;
  const addEntry = (label: string, text: string) => {
    if (!heading || !(isPosition(label) || isPosition(heading.label))) return entries.push(createEntry(label, text));
    if (heading.freeLineIndex !== undefined) freeLines.splice(heading.freeLineIndex, 1);
    heading.freeLineIndex = undefined;
    return entries.push(
      createEntry(
        heading.label.replace(/\s*[([].*|$/, (unit) => ` ${label}${unit}`),
        text,
      ),
    );
  };
  for (const rawLine of notes.split(/\r\n?|\n/)) {
    const line = rawLine.trim().replace(BULLET_PATTERN, '');
    if (line === '') heading = undefined;
    if (line.length > MAX_LINE_LENGTH) {
      freeLines.push(line);
      continue;
    }
    let hasInlineHeading = false;
    for (const clause of splitClauses(line)) {
      const [label, text] = splitPair(clause) ?? [];
      const innerPair = text ? splitPair(text) : undefined;
      if (!label) freeLines.push(clause);
      else if (!text) heading = { label, freeLineIndex: freeLines.push(clause) - 1 };
      else if (innerPair && (isPosition(innerPair[0]) || isPosition(label))) {
        heading = { label };
        hasInlineHeading = true;
        addEntry(...innerPair);
      } else addEntry(label, text);
    }
    if (hasInlineHeading) heading = undefined;
  }
  return { entries: Array.from(Map.groupBy(entries, ({ key }) => key).values(), mergeEntries), freeLines };
}
