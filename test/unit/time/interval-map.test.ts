import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { IntervalMap } from '../../../src/time/interval-map';

const LENGTH = 30;
const timeArbitrary = fc.integer({ min: 0, max: LENGTH });
const kindArbitrary = fc.constantFrom('a', 'b', 'c', undefined);

it('matches an array model, and stays sorted and merged', async () => {
  const changeArbitrary = fc.record({
    fromUs: timeArbitrary,
    toUs: timeArbitrary,
    next: kindArbitrary,
    only: fc.constantFrom('any', 'a', undefined),
  });
  await fc.assert(
    fc.property(fc.array(changeArbitrary, { maxLength: 25 }), timeArbitrary, timeArbitrary, (changes, fromUs, toUs) => {
      const intervals = new IntervalMap();
      const model = Array(LENGTH).fill(undefined);
      for (const { fromUs, toUs, next, only } of changes) {
        const update = (old) => (only === 'any' || old === only ? next : old);
        intervals.update(fromUs, toUs, update);
        for (let timeUs = fromUs; timeUs < toUs; timeUs++) model[timeUs] = update(model[timeUs]);
      }
      expect(model.map((_, timeUs) => intervals.getKindAt(timeUs))).toEqual(model);
      for (const [index, span] of intervals.spans.entries()) {
        const previous = intervals.spans[index - 1];
        expect(span.toUs).toBeGreaterThan(span.fromUs);
        if (previous)
          expect(span.fromUs > previous.toUs || (span.fromUs === previous.toUs && span.kind !== previous.kind)).toBe(
            true,
          );
      }
      const kindsInRange = intervals
        .slice(fromUs, toUs)
        .flatMap((span) => Array(span.toUs - span.fromUs).fill(span.kind));
      expect(kindsInRange).toEqual(model.slice(fromUs, toUs).filter(Boolean));
    }),
    { seed: 1, numRuns: 500 },
  );
});
