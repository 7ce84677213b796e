import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { fitSubscription } from '../../../src/client/patterns';
import { compilePatterns, escapeSignalName } from '../../../src/protocol/glob';
import { exceedsStarLimit } from '../../../src/protocol/request';
import { SimulatedNetwork } from '../../support/simulated-network';

const fitPatterns = (patterns) => fitSubscription({ vehicle: 'car', patterns }).patterns;

it.each([165, 1000])('receives %i names with brackets, and no other name', (nameCount) => {
  const names = Array.from({ length: nameCount + 1 }, (_, index) => `bms_cell_voltage[${index}]`);
  const network = new SimulatedNetwork();
  network.addCar({ names, hz: 1 });
  network.runFor(2);
  const subscribedNames = names.slice(0, -1);
  network.connect([{ vehicle: 'car', patterns: subscribedNames.map(escapeSignalName) }]);
  network.runFor(2);
  const receivedNames = new Set([...network.deliveryCounts.keys()].map((key) => key.split(' ')[1]));
  expect(receivedNames).toEqual(new Set(subscribedNames));
});

it('matches every name after widening patterns that have classes, escapes and wildcards', async () => {
  /** Each entry is a part of a pattern, and a text that it matches. */
  const part = fc.constantFrom(
    ...[...'ab_]😀'].map((character) => [character, character]),
    ...[...'[*?'].map((character) => [escapeSignalName(character), character]),
    ['[a-c]', 'b'],
    ['[\\]x]', ']'],
    ['[^/]', 'z'],
    ['\\[', '['],
    ['\\\\', '\\'],
    ['?', 'q'],
  );
  const separator = fc.constantFrom(['', ''], ['/', '/'], ['\\/', '/'], ['*', 'xy']);
  const parts = fc.array(part, { minLength: 5, maxLength: 12 });
  const entry = fc.tuple(parts, separator, parts).map(([head, middle, tail]) => [...head, middle, ...tail, ['?', 'q']]);
  await fc.assert(
    fc.property(fc.array(entry, { minLength: 150, maxLength: 200 }), (entries) => {
      const [patterns, names] = [0, 1].map((column) => entries.map((rows) => rows.map((row) => row[column]).join('')));
      const fittedPatterns = fitPatterns(patterns);
      expect(fittedPatterns).not.toEqual(patterns);
      expect(names.filter(compilePatterns(fittedPatterns))).toEqual(names);
    }),
    { seed: 1, numRuns: 20 },
  );
});

it("widens a list that fits in a URL but exceeds the relay's limit on wildcards", () => {
  const patterns = Array.from({ length: 100 }, (_, index) => `module${index}_*_minimum_voltage`);
  expect([exceedsStarLimit(patterns), exceedsStarLimit(fitPatterns(patterns))]).toEqual([true, false]);
});
