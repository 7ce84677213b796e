/** This file does not import the parser, so that the parser can load on demand. */
import type { ChannelDefinition } from './definitions';
import { findUnit } from './units';

const OPERAND = String.raw`(?:[a-z_][\w.]*|\w*\(\)|"")`;
const SUBTRACTION_PATTERN = new RegExp(`^${OPERAND}-${OPERAND}$`, 'i');
const WRAPPER_PATTERN = /^(?:abs)?\((.*)\)$/;

/** Replaces each outermost pair of brackets and its contents with `()`. Returns an empty string if one closes too early. */
function collapseBrackets(text: string): string {
  let depth = 0;
  let result = '';
  for (const char of text) {
    if (char === ')' && --depth < 0) return '';
    if (depth === 0) result += char;
    if (char === '(') depth++;
  }
  return result;
}

/** Whether `expression` is `a - b` or `abs(a - b)`, where neither operand is a number. */
function isSubtraction(expression: string): boolean {
  const text = expression.replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g, '""').replace(/\s/g, '');
  return [text, WRAPPER_PATTERN.exec(text)?.[1] ?? ''].some((part) => SUBTRACTION_PATTERN.test(collapseBrackets(part)));
}

/** Returns a channel's unit. One temperature minus another is in `Δ°C`, whose conversion adds no offset, and not in `°C`. */
export function getChannelUnit({ expression, unit }: ChannelDefinition): string | undefined {
  const { quantity, symbol } = findUnit(unit ?? '') ?? {};
  return quantity === 'temperature' && isSubtraction(expression) ? `Δ${symbol}` : unit;
}
