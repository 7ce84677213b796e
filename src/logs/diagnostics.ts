import type { LogDetails, ParseDiagnostic } from './types';

const MAX_EXAMPLE_LINES = 5;
const MAX_QUOTED_LENGTH = 60;
const MAX_SKIPPED_SHARE = 0.2;
const MIN_LARGE_ROW_COUNT = 5;

/** Whether so many of `rowCount` rows were skipped that the file must have been misunderstood. */
export const isLargeShare = (skippedCount: number, rowCount: number): boolean =>
  skippedCount >= MIN_LARGE_ROW_COUNT && skippedCount > MAX_SKIPPED_SHARE * rowCount;

export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * Quotes text from the file, truncated and with control characters escaped, so that it is safe to print on a terminal.
 */
export function quoteText(text: string): string {
  const truncated = text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text;
  return JSON.stringify(truncated).replace(/\p{Cc}/gu, '\ufffd');
}

export function formatList(items: readonly string[], total = items.length, limit = 12): string {
  const visibleItems = items.slice(0, limit);
  return (
    visibleItems.join(', ') +
    (total > visibleItems.length ? ` and ${(total - visibleItems.length).toLocaleString('en')} more` : '')
  );
}

export function createTruncationDiagnostic(lineNumber: number): ParseDiagnostic {
  return { kind: 'left out', text: `Line ${lineNumber}: the file ends in the middle of it.` };
}

export function createUnterminatedLineDiagnostic(lineNumber: number): ParseDiagnostic {
  return {
    kind: 'understood',
    text: `The file ends on line ${lineNumber} with no line end: its last cell may be cut short.`,
  };
}

export function describeDetails(details: LogDetails = {}): ParseDiagnostic[] {
  const fields = Object.entries(details).map(([key, value]) => `${key} ${quoteText(value)}`);
  return fields.length > 0 ? [{ kind: 'understood', text: `Run details: ${fields.join(', ')}.` }] : [];
}

/** Counts the lines that have the same problem, and records the first few as examples. */
export class LineCounter {
  count = 0;
  private readonly lines: string[] = [];
  private example = '';

  /** `locationNoun` is what the numbers passed to `add` count. */
  constructor(private readonly locationNoun = 'line') {}

  add(line: number, text = ''): void {
    if (this.count++ === 0) this.example = text && `, such as ${quoteText(text)}`;
    if (this.lines.length < MAX_EXAMPLE_LINES) this.lines.push(String(line));
  }

  addAll(other: LineCounter): void {
    if (this.count === 0) this.example = other.example;
    this.count += other.count;
    this.lines.push(...other.lines.slice(0, MAX_EXAMPLE_LINES - this.lines.length));
  }

  /** Returns one diagnostic such as "2 rows with no time (lines 7, 9).", or none if `count` is 0. */
  toDiagnostics(kind: ParseDiagnostic['kind'], noun: string, description: string): ParseDiagnostic[] {
    if (this.count === 0) return [];
    const location = `${this.locationNoun}${this.count === 1 ? '' : 's'} ${formatList(this.lines, this.count)}`;
    return [{ kind, text: `${formatCount(this.count, noun)} ${description}${this.example} (${location}).` }];
  }
}
