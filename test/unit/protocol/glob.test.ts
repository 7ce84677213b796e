import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compilePatterns, escapeSignalName, findPatternError, splitPatterns } from '../../../src/protocol/glob';
import { getFuzzOptions } from '../../support/fuzz';

const createStringArbitrary = (alphabet, minLength = 0) =>
  fc.string({ unit: fc.constantFrom(...alphabet), minLength, maxLength: 8 });

test('stars and question marks match as the equivalent regular expression does', async () => {
  await fc.assert(
    fc.property(createStringArbitrary('ab/*?'), createStringArbitrary('ab/'), (pattern, name) => {
      const expression = new RegExp(`^${pattern.replaceAll('*', '[^/]*').replaceAll('?', '[^/]')}$`);
      expect(compilePatterns([pattern])(name)).toBe(expression.test(name));
    }),
    getFuzzOptions(1, 3000),
  );
});

test('classes and escapes match as the equivalent regular expression does', async () => {
  const boundArbitrary = fc.constantFrom(...'ac^-]\\*😀');
  const escapeForGlob = (character) => ('^-]\\*'.includes(character) ? `\\${character}` : character);
  const escapeForRegExp = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  const rangesArbitrary = fc.array(fc.tuple(boundArbitrary, boundArbitrary), { minLength: 1, maxLength: 2 });
  const partArbitrary = fc.oneof(
    fc.constantFrom(['*', '.*'], ['?', '.']),
    boundArbitrary.map((character) => [escapeForGlob(character), escapeForRegExp(character)]),
    fc.tuple(fc.constantFrom('', '^'), rangesArbitrary).map(([negation, pairs]) => {
      const ascendingPairs = pairs.filter(([low, high]) => low <= high);
      return [
        `[${negation}${pairs.map((pair) => pair.map(escapeForGlob).join('-')).join('')}]`,
        `[${negation}${ascendingPairs.map((pair) => pair.map(escapeForRegExp).join('-')).join('')}]`,
      ];
    }),
  );
  const property = fc.property(
    fc.array(partArbitrary, { maxLength: 4 }),
    createStringArbitrary('abc^-]\\*😀'),
    (parts, name) => {
      const expression = new RegExp(`^${parts.map(([, source]) => source).join('')}.*$`, 'u');
      expect(compilePatterns([`${parts.map(([pattern]) => pattern).join('')}*`])(name)).toBe(expression.test(name));
    },
  );
  await fc.assert(property, getFuzzOptions(3, 1000));
});

test('any text compiles as a pattern, or is rejected with a reason', async () => {
  const property = fc.property(
    createStringArbitrary('a/*?[]^-\\😀\ud83d'),
    createStringArbitrary('a/]😀'),
    (pattern, name) => {
      const error = findPatternError([pattern]);
      expect(error ? typeof error.reason : typeof compilePatterns([pattern])(name)).toBe(error ? 'string' : 'boolean');
    },
  );
  await fc.assert(property, getFuzzOptions(4, 1000));
});

test('an escaped name matches itself, whatever characters it contains', async () => {
  await fc.assert(
    fc.property(createStringArbitrary('a *?[]\\,^-°', 1), (name) => {
      expect(compilePatterns(splitPatterns(escapeSignalName(name)))(name)).toBe(true);
    }),
    getFuzzOptions(2, 3000),
  );
});

test.each([
  ['cell_[0-9', 'no closing ]'],
  ['cell_[]', 'missing before ]'],
  ['cell_[-1]', 'on each side'],
  ['cell_*\\', 'escapes nothing'],
  ['cell_[1,2]', 'a comma always ends a pattern'],
])('rejects %s with the reason', (list, reason) => {
  expect(findPatternError(splitPatterns(list)).reason).toContain(reason);
});

test('a pattern of many stars fails without backtracking', () => {
  expect(compilePatterns([`${'*a'.repeat(100)}*b`])('a'.repeat(250))).toBe(false);
});
