import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeTexts } from '../../../src/util/merge-text';
import { getFuzzOptions } from '../../support/fuzz';

const text = fc.array(fc.constantFrom('a', 'b', 'c d', '', '1 a')).map((lines) => lines.join('\n'));

test('a merge has every line that an edit added, and a single edit applies exactly', async () => {
  const property = fc.property(text, text, text, (base, first, second) => {
    const addedLines = `${first}\n${second}`.split('\n').filter((line) => line && !base.split('\n').includes(line));
    expect(mergeTexts([first, second], base).split('\n')).toEqual(expect.arrayContaining(addedLines));
    expect(mergeTexts([first, first], base)).toBe(first);
  });
  await fc.assert(property, getFuzzOptions(23, 100));
});

test('edits of different lines both apply, and both versions of one line stay', () => {
  const base = 'Wing 3\nToe 1\nBias 58';
  expect(mergeTexts(['Wing 4\nToe 1\nBias 58', 'Wing 3\nToe 1\nBias 60'], base)).toBe('Wing 4\nToe 1\nBias 60');
  expect(mergeTexts(['Wing 4\nToe 1', 'Wing 5\nToe 1\nBias 58'], base)).toBe('Wing 4\nWing 5\nToe 1');
});
