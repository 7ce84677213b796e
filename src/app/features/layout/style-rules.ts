import { compilePatterns, isGlob } from '../../../protocol/glob';
import type { Layout, StyleRule } from '../../workspace/schema';

/**
 * Sets `fields` on the rule for `pattern`. The rule is created if missing, and removed if it no longer sets any field.
 * Later rules take precedence, so a new glob is inserted after the other globs, and a new name at the end.
 */
export function updateStyleRule(layout: Layout, pattern: string, fields: Partial<StyleRule>): Layout {
  const styles = [...layout.styles];
  const index = styles.findLastIndex((rule) => rule.pattern === pattern);
  const rule = { pattern, ...styles[index], ...fields };
  const replacement = Object.values(rule).filter((value) => value !== undefined).length > 1 ? [rule] : [];
  const newIndex = isGlob(pattern) ? styles.findLastIndex((other) => isGlob(other.pattern)) + 1 : styles.length;
  styles.splice(index < 0 ? newIndex : index, index < 0 ? 0 : 1, ...replacement);
  return { ...layout, styles };
}

/** Moves the rules for `pattern` past those of the previous (`direction` -1) or the next (1) pattern. */
export function moveStyleRule(layout: Layout, pattern: string, direction: 1 | -1): Layout {
  const patterns = getRulePatterns(layout.styles);
  const otherPattern = patterns[patterns.indexOf(pattern) + direction];
  if (otherPattern === undefined) return layout;
  const movedRules = layout.styles.filter((rule) => rule.pattern === pattern);
  const styles = layout.styles.filter((rule) => rule.pattern !== pattern);
  const otherIndex = styles.findLastIndex((rule) => rule.pattern === otherPattern);
  return { ...layout, styles: styles.toSpliced(direction > 0 ? otherIndex + 1 : otherIndex, 0, ...movedRules) };
}

/** Returns the distinct patterns of `rules`, each at the position of its last rule. */
export function getRulePatterns(rules: readonly StyleRule[]): string[] {
  return [...new Set(rules.map(({ pattern }) => pattern).reverse())].reverse();
}

/** The fields that one rule alone determines. */
export type StyleField = Exclude<keyof StyleRule, 'pattern' | 'displayUnits'>;

export const STYLE_FIELD_LABELS: Record<StyleField, string> = {
  label: 'Label',
  unit: 'Unit',
  decimals: 'Decimals',
  colour: 'Colour',
  range: 'Range',
  states: 'State names',
  bits: 'Bit names',
};

/** The rule that determines one field for `names`. */
export interface WinningRule {
  field: StyleField;
  pattern: string;
  names: string[];
}

/** For each field, groups `names` by the last rule that matches them and sets that field. */
export function findWinningRules(rules: readonly StyleRule[], names: readonly string[]): WinningRule[] {
  const matchingRules = rules.toReversed().flatMap((rule) => {
    const matchedNames = names.filter(compilePatterns([rule.pattern]));
    return matchedNames.length > 0 ? { rule, matchedNames } : [];
  });
  return (Object.keys(STYLE_FIELD_LABELS) as StyleField[]).flatMap((field) => {
    const remainingNames = new Set(names);
    return matchingRules.flatMap(({ rule, matchedNames }) => {
      const wonNames = rule[field] === undefined ? [] : matchedNames.filter((name) => remainingNames.delete(name));
      return wonNames.length > 0 ? { field, pattern: rule.pattern, names: wonNames } : [];
    });
  });
}

type StateNames = [value: number, name: string][];
type ParseResult<T> = { value: T | undefined } | { error: string };

const NUMBER_PATTERN = String.raw`[-−]?(?:0x[\da-f]+|[\d.]+(?:e[-+]?\d+)?)`;
const MAX_STATES = 256;
/** A sample is a double, which represents integers of up to 53 bits exactly. */
const MAX_BITS = 53;

export function formatStates(states: StateNames | undefined): string {
  return states?.map(([value, name]) => `${value}=${name}`).join(', ') ?? '';
}

/** Parses text such as `0=Off, 1=Ready, armed`. A comma ends a name only if a number and `=` follow it. */
export function parseStates(text: string): ParseResult<StateNames> {
  const trimmed = text.trim().replace(/,$/, '');
  if (trimmed === '') return { value: undefined };
  const names = new Map<number, string>();
  for (const entry of trimmed.split(new RegExp(String.raw`,(?=\s*${NUMBER_PATTERN}\s*=)`, 'i'))) {
    const [, digits = '', name = ''] = new RegExp(String.raw`^\s*(${NUMBER_PATTERN})\s*=(.*)$`, 'i').exec(entry) ?? [];
    const value = Number(digits.replace('−', '-'));
    if (name.trim() === '' || !Number.isFinite(value))
      return { error: `“${entry.trim()}” should be a number, =, and a name.` };
    if (names.has(value)) return { error: `${digits} has two names.` };
    if (name.length > 256) return { error: 'A name can have 256 characters at most.' };
    names.set(value, name.trim());
  }
  return names.size > MAX_STATES ? { error: `There can be ${MAX_STATES} names at most.` } : { value: [...names] };
}

export function formatBits(bits: string[] | undefined): string {
  return formatStates(bits && [...bits.entries()].filter(([, name]) => name !== ''));
}

export function parseBits(text: string): ParseResult<string[]> {
  const parsed = parseStates(text);
  if ('error' in parsed) return parsed;
  if (!parsed.value) return { value: undefined };
  const names = new Map(parsed.value);
  const bits = [...names.keys()];
  if (bits.some((bit) => !Number.isInteger(bit) || bit < 0 || bit >= MAX_BITS))
    return { error: `Bits count from 0 to ${MAX_BITS - 1}.` };
  return { value: Array.from({ length: Math.max(...bits) + 1 }, (_, bit) => names.get(bit) ?? '') };
}
