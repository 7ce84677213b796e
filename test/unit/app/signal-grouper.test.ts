import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { SignalGrouper } from '../../../src/app/sources/shared/signal-grouper';

test('takeColumns returns the samples added since the last call, grouped by signal and in order, across any number of pages', async () => {
  const group = fc.record({ first: fc.nat(5), size: fc.oneof(fc.nat(5), fc.constantFrom(512, 1023, 1024, 1025)) });
  await fc.assert(
    fc.property(fc.array(fc.array(group, { maxLength: 5 }), { maxLength: 3 }), (flushes) => {
      const grouper = new SignalGrouper();
      const writers = new Map();
      let value = 0;
      for (const groups of flushes) {
        const expected = groups.flatMap(({ first, size }, segmentId) => {
          const names = Array.from({ length: size + 1 }, (_, row) => `signal${(first + row) % 7}`);
          const values = names.map(() => value++);
          for (let row = 1; row <= size; row++) {
            const writeSample = writers.getOrInsertComputed(names[row], (name) => grouper.createWriter(name));
            writeSample(values[row], segmentId * 1e15, segmentId);
          }
          return names.map((name, row) => [name, segmentId * 1e15, values[row], segmentId]).slice(1);
        });
        expect(grouper.size).toBe(expected.length);
        const { names, counts, columns } = grouper.takeColumns();
        const actual = names
          .flatMap((name, signal) => new Array(counts[signal]).fill(name))
          .map((name, index) => [name, columns.timeUs[index], columns.values[index], columns.segmentIds[index]]);
        expect(actual.join()).toBe([...Map.groupBy(expected, ([name]) => name).values()].flat().join());
      }
    }),
    { seed: 8 },
  );
});
