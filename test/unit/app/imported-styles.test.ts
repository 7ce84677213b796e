import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { appendLayout } from '../../../src/app/features/layout/import-layout';
import { createLayout, createPage, createPanel } from '../../../src/app/workspace/edits';
import { createStyleResolver } from '../../../src/app/workspace/signal-style';
import { compilePatterns } from '../../../src/protocol/glob';

const NAMES = ['a', 'b', 'aa', 'ab', 'ba', 'bb', 'aab', 'aba', 'bab', 'abba'];
const patterns = fc.array(
  fc.string({ unit: fc.constantFrom('a', 'b', '*', '?', '[ab]'), minLength: 1, maxLength: 3 }),
  { maxLength: 3 },
);
const layouts = (unit: string) =>
  fc.tuple(patterns, patterns).map(([signals, styled]) => ({
    ...createLayout([createPage('Page', [createPanel('strip', signals)])]),
    styles: styled.map((pattern) => ({ pattern, unit })),
  }));

test('appending a layout changes the unit of no signal that the existing pages show, known or not', async () => {
  await fc.assert(
    fc.property(layouts('km/h'), layouts('mph'), fc.subarray(NAMES), (userLayout, imported, knownNames) => {
      const shownNames = NAMES.filter(compilePatterns(userLayout.pages[0].panels[0].signals));
      const getUnits = ({ styles }) =>
        shownNames.map((name) => createStyleResolver(styles, new Map())('car', name).unit);
      expect(getUnits(appendLayout(userLayout, imported, knownNames))).toEqual(getUnits(userLayout));
    }),
    { seed: 1, numRuns: 300 },
  );
});
