import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compilePatterns, findPatternError } from '../../src/protocol/glob';
import { getSamplePath } from '../support/samples';

test('every pattern gives the same result as in Mapache', () => {
  const cases = JSON.parse(readFileSync(getSamplePath('mapache/glob-cases.json'), 'utf8'));
  const results = cases.map(({ pattern, name }) => ({
    pattern,
    name,
    match: findPatternError([pattern]) ? 'bad' : compilePatterns([pattern])(name),
  }));
  expect(cases.length).toBeGreaterThan(250);
  expect(results).toEqual(cases);
});
