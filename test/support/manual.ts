/** Reads the manual, for tests that compare it with the product. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';

export function listDocFiles(pattern: RegExp): string[] {
  return readdirSync('docs', { recursive: true, encoding: 'utf8' })
    .filter((name) => pattern.test(name))
    .map((name) => join('docs', name));
}

export const MANUAL_PAGES = ['README.md', ...listDocFiles(/\.md$/)];

export function readPages(...paths: string[]): string {
  return paths.map((path) => readFileSync(path, 'utf8')).join('\n');
}

/** Returns the distinct values of the first capture group of `pattern` in `text`. */
export function findCaptures(text: string, pattern: RegExp): string[] {
  return [...new Set(text.matchAll(pattern).map((match) => match[1]))];
}

/** Asserts that each of `names` begins a code span in `text`. `minCount` guards against an empty or partial list. */
export function expectDocumented(names: Iterable<string>, text: string, minCount: number): void {
  const uniqueNames = [...new Set(names)];
  const codeSpans = findCaptures(text, /`([^`\n]+)`/g);
  const isDocumented = (name: string) => codeSpans.some((span) => span === name || span.split(/[ =]/)[0] === name);
  expect(uniqueNames.length, uniqueNames.join(' ')).toBeGreaterThanOrEqual(minCount);
  expect(uniqueNames.filter((name) => !isDocumented(name))).toEqual([]);
}
