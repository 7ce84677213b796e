/** Autocompletion for the expression editor. */

import type { SetupEntry } from '../setup/parse-notes';
import { getEntryUnit } from '../setup/setup-timeline';
import { findUnit } from '../units';
import { CONSTANTS, FUNCTIONS, type FunctionHelp } from './functions';
import { QUOTED_PATTERN } from './parse';

const MAX_COMPLETIONS = 50;
const RESERVED_WORDS = new Set([...CONSTANTS.keys(), 'this', 'and', 'or', 'not']);

export const FUNCTION_HELP: readonly FunctionHelp[] = [...FUNCTIONS.values()];

export interface Completions {
  /** The part of the text that an option's `insert` replaces. */
  from: number;
  to: number;
  options: { kind: 'signal' | 'function' | 'setup'; label: string; insert: string; help?: string }[];
}

const quoteText = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`;

/** Quotes and escapes `name` if an expression requires it. */
export function quoteName(name: string): string {
  return /^[a-z_][\w.]*$/i.test(name) && !RESERVED_WORDS.has(name) ? name : quoteText(name);
}

/** Includes a unit that can be converted, so that the value stays right in a run whose notes use another. */
export function formatSetupCall(entry: SetupEntry): string {
  const unit = getEntryUnit(entry);
  return `setup(${[entry.label, ...(findUnit(unit) ? [unit] : [])].map(quoteText).join(', ')})`;
}

function rankOptions(options: Completions['options'], query: string): Completions['options'] {
  return options
    .map((option) => ({
      option,
      matchIndex: (option.help ? option.insert : option.label).toLowerCase().indexOf(query),
    }))
    .filter(({ matchIndex }) => matchIndex >= 0)
    .sort((a, b) => Math.sign(a.matchIndex) - Math.sign(b.matchIndex))
    .slice(0, MAX_COMPLETIONS)
    .map(({ option }) => option);
}

/** Returns the `names`, set-up entries and functions that contain the word before `caret`, with prefix matches first. */
export function getCompletions(
  text: string,
  caret: number,
  names: Iterable<string>,
  setupEntries: readonly SetupEntry[] = [],
): Completions {
  const setupOptions = setupEntries.map((entry) => ({
    kind: 'setup' as const,
    label: `setup(${quoteText(entry.label)})`,
    insert: formatSetupCall(entry),
    help: entry.text,
  }));
  const setupCall = /\bsetup\(\s*["']?([^"'(),]*)$/.exec(text.slice(0, caret));
  if (setupCall) {
    const remainderLength = /^[^()]*\)/.exec(text.slice(caret))?.[0].length ?? 0;
    const options = rankOptions(setupOptions, setupCall[1]!.toLowerCase());
    return { from: setupCall.index, to: caret + remainderLength, options };
  }
  const quoted = [...text.matchAll(QUOTED_PATTERN)].find(
    ({ index, 0: match }) => index < caret && caret <= index + match.length,
  );
  const from = quoted?.index ?? text.slice(0, caret).search(/[\w.]*$/);
  const isClosed = quoted && quoted[0].length > 1 && quoted[0].endsWith(quoted[0][0]!);
  const to = isClosed ? from + quoted[0].length : caret + text.slice(caret).search(/[^\w.]|$/);
  const query = text.slice(quoted ? from + 1 : from, caret).toLowerCase();
  const options: Completions['options'] = [];
  if (quoted || !/^[\d.]/.test(query)) {
    for (const name of names) options.push({ kind: 'signal', label: name, insert: quoteName(name) });
    if (!quoted) options.push(...setupOptions);
    for (const { name, signature, help } of quoted ? [] : FUNCTION_HELP) {
      options.push({ kind: 'function', label: signature, insert: text[to] === '(' ? name : `${name}(`, help });
    }
  }
  return { from, to, options: rankOptions(options, query) };
}
