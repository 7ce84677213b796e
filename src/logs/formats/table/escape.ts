/**
 * Escapes names in Pitwall's CSV exports, so that a spreadsheet evaluates none as a formula and the reader recovers
 * them exactly.
 */

export const LONG_HEADER = 'vehicle,signal,timestamp_us,value';
export const WIDE_HEADER_START = 'vehicle,timestamp_us';

/** A spreadsheet may trim white space and control characters before it looks for a formula. */
const FORMULA_START = /^[=+\-@＝＋－＠'\s\p{Cc}]/u;
const NUMBER_OR_DATE = /^(?:[\d.($][\d.,:/\s%()eE+-]*|true|false)$/i;
const PLAIN_INTEGER = /^[1-9]\d{0,10}$/;

/** Encodes `name` as a CSV cell. A leading apostrophe makes a spreadsheet treat the cell as text. */
export function escapeName(name: string): string {
  const needsApostrophe = FORMULA_START.test(name) || (NUMBER_OR_DATE.test(name) && !PLAIN_INTEGER.test(name));
  const text = needsApostrophe ? `'${name}` : name;
  // Spreadsheets in some countries split at semicolons, and some at tabs.
  return /[",;\t\r\n]|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Decodes a parsed cell that {@link escapeName} wrote. */
export function unescapeName(cell: string): string {
  return cell.startsWith("'") ? cell.slice(1) : cell;
}

/**
 * Returns `name [unit]`. A name that ends in `]` or CR gets empty brackets if it has no unit, so that it parses
 * unambiguously.
 */
export function formatWideHeading(name: string, unit = ''): string {
  if (unit === '' && !/[\]\r]$/.test(name)) return name;
  return `${name} [${unit.replaceAll('[', '(').replaceAll(']', ')')}]`;
}

export function parseWideHeading(cell: string): { name: string; unit: string } {
  const heading = unescapeName(cell.replace(/\r$/, ''));
  const bracketIndex = heading.endsWith(']') ? heading.lastIndexOf(' [') : -1;
  return bracketIndex < 0
    ? { name: heading, unit: '' }
    : { name: heading.slice(0, bracketIndex), unit: heading.slice(bracketIndex + 2, -1) };
}
