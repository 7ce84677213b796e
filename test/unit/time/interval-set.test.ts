import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { IntervalSet, subtractSpans } from '../../../src/time/interval-set';
import { ALL_TIME, intersectSpans } from '../../../src/time/span';

const LENGTH = 30;
const ALL_INSTANTS = Array.from({ length: LENGTH }, (_, timeUs) => timeUs);
const timeArbitrary = fc.integer({ min: 0, max: LENGTH });
/** Includes empty and inverted spans, which contain no time. */
const spanArbitrary = fc.record({ fromUs: timeArbitrary, toUs: timeArbitrary });

const containsTime = ({ fromUs, toUs }, timeUs) => fromUs <= timeUs && timeUs < toUs;

/** The model: the maximal spans of the integer times that satisfy `predicate`. */
function toMaximalSpans(predicate) {
  const members = new Set(ALL_INSTANTS.filter(predicate));
  const starts = [...members].filter((timeUs) => !members.has(timeUs - 1));
  const lasts = [...members].filter((timeUs) => !members.has(timeUs + 1));
  return starts.map((fromUs, index) => ({ fromUs, toUs: lasts[index] + 1 }));
}

it('matches a set of instants after any additions and deletions', async () => {
  const changesArbitrary = fc.array(fc.tuple(fc.constantFrom('add', 'delete'), spanArbitrary), { maxLength: 25 });
  await fc.assert(
    fc.property(changesArbitrary, spanArbitrary, (changes, range) => {
      const set = new IntervalSet();
      for (const [method, span] of changes) set[method](span);
      const isMember = (timeUs) => changes.findLast(([, span]) => containsTime(span, timeUs))?.[0] === 'add';
      expect(set.slice()).toEqual(toMaximalSpans(isMember));
      expect(set.slice(range.fromUs, range.toUs)).toEqual(
        toMaximalSpans((timeUs) => isMember(timeUs) && containsTime(range, timeUs)),
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('subtracts unsorted and overlapping spans', async () => {
  await fc.assert(
    fc.property(spanArbitrary, fc.array(spanArbitrary, { maxLength: 6 }), (span, removedSpans) => {
      expect(subtractSpans(span, removedSpans)).toEqual(
        toMaximalSpans(
          (timeUs) => containsTime(span, timeUs) && !removedSpans.some((removed) => containsTime(removed, timeUs)),
        ),
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('intersects two spans', async () => {
  await fc.assert(
    fc.property(spanArbitrary, spanArbitrary, (first, second) => {
      const [expected] = toMaximalSpans((timeUs) => containsTime(first, timeUs) && containsTime(second, timeUs));
      expect(intersectSpans(first, second)).toEqual(expected);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('supports unbounded spans', () => {
  expect(subtractSpans(ALL_TIME, [{ fromUs: 1, toUs: 2 }])).toEqual([
    { fromUs: -Infinity, toUs: 1 },
    { fromUs: 2, toUs: Infinity },
  ]);
});

it('returns slices that later changes do not affect', () => {
  const set = new IntervalSet([{ fromUs: 0, toUs: 1 }]);
  const spans = set.slice();
  set.add({ fromUs: 1, toUs: 2 });
  set.clear();
  expect([spans, set.slice()]).toEqual([[{ fromUs: 0, toUs: 1 }], []]);
});
