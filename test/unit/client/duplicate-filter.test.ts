import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DuplicateFilter, pruneDuplicateFilters } from '../../../src/client/duplicate-filter';

import { IntervalSet } from '../../../src/time/interval-set';

const EPOCH_US = 1.8e15;

function addIfNew(filter, carUs, ingestUs = 0, value = 0, origin = 'live', response = undefined) {
  const isNew = !filter.isDuplicate(origin, carUs, ingestUs, value, response);
  if (isNew) filter.add(carUs, ingestUs, value, 2 * EPOCH_US);
  return isNew;
}

/** Offers 100 Hz samples with a constant value, and returns how many were new. */
function addSequence(filter, origin, firstCarUs, firstIngestUs, sampleCount) {
  return Array.from({ length: sampleCount }, (_, index) => index * 10_000).filter((offsetUs) =>
    addIfNew(filter, firstCarUs + offsetUs, EPOCH_US + firstIngestUs + offsetUs, 1, origin),
  ).length;
}

const countStoredSamples = (filter: DuplicateFilter) =>
  filter.getBlockSummaries().reduce((sum, block) => sum + block.size, 0);

it('matches a Set model for sequences in any order', async () => {
  const sequenceArbitrary = fc.record({
    start: fc.integer({ min: 0, max: 3000 }),
    step: fc.constantFrom(1, 2, 7, -1, 0),
    length: fc.integer({ min: 1, max: 700 }),
    ingestUs: fc.constantFrom(0, 5e6),
    valueCount: fc.constantFrom(1, 3, 600),
  });
  await fc.assert(
    fc.property(fc.array(sequenceArbitrary, { maxLength: 15 }), (sequences) => {
      const filter = new DuplicateFilter({ hasReplicas: false });
      const model = new Set();
      return sequences.every(({ start, step, length, ingestUs, valueCount }, sequenceIndex) =>
        Array.from({ length }, (_, index) => start + index * step).every((carUs, index) => {
          const value = index % valueCount || Number.NaN;
          const key = `${carUs} ${ingestUs} ${value}`;
          const isNew = !model.has(key);
          model.add(key);
          return addIfNew(filter, carUs, ingestUs, value, 'live', sequences[sequenceIndex]) === isNew;
        }),
      );
    }),
    { seed: 1, numRuns: 200 },
  );
});

describe.each([
  ['zero', 1, false],
  ['zero', 1, true],
  ['a fixed date', 946_684_800e6, false],
  ['a fixed date', 946_684_800e6, true],
])('a clock that restarts from %s (%i µs), with hasReplicas %s', (_, originUs, hasReplicas) => {
  it('delivers each constant sample of a 0.8 s boot loop once, across an outage and its backfill', () => {
    const filter = new DuplicateFilter({ hasReplicas });
    const addBoots = (origin, bootIndexes) =>
      bootIndexes.map((bootIndex) => addSequence(filter, origin, originUs, bootIndex * 800_000, 50));
    expect(addBoots('live', [0, 1, 2, 6, 7])).toEqual([50, 50, 50, 50, 50]);
    expect(addBoots('backfill', [1, 2, 3, 4, 5, 6])).toEqual([0, 0, 50, 50, 50, 0]);
  });

  it('delivers an earlier run that is backfilled after the current one', () => {
    const filter = new DuplicateFilter({ hasReplicas });
    expect(addSequence(filter, 'live', originUs + 5e6, 45e6, 100)).toBe(100);
    expect(addSequence(filter, 'backfill', originUs, 0, 1000)).toBe(1000);
  });
});

it('drops the newest samples when a publisher sends them again after reconnecting', () => {
  const filter = new DuplicateFilter({ hasReplicas: false });
  addSequence(filter, 'live', 600e6, 0, 100);
  expect(addSequence(filter, 'live', 600.9e6, 8e6, 30)).toBe(20);
  expect(addSequence(filter, 'backfill', 600.9e6, 8e6, 30)).toBe(0);
});

it('drops resent samples whose uptime is small enough for a restart', () => {
  const filter = new DuplicateFilter({ hasReplicas: false });
  addSequence(filter, 'live', 1, 0, 100);
  expect(addSequence(filter, 'live', 900_001, 3e6, 30)).toBe(20);
});

it.each([-4e6, 100_000, 15e6])('drops samples whose ingest times differ by %i µs on another replica', (delayUs) => {
  const filter = new DuplicateFilter({ hasReplicas: true });
  addSequence(filter, 'live', EPOCH_US, 0, 300);
  expect(addSequence(filter, 'backfill', EPOCH_US + 1e6, 1e6 + delayUs, 300)).toBe(100);
});

it('prunes the oldest samples to stay within capacity, despite an outlier, but retains pinned spans', () => {
  const filter = new DuplicateFilter({ hasReplicas: false });
  const pinnedSpans = new IntervalSet([{ fromUs: 2e6, toUs: 2.1e6 }]);
  filter.isDuplicate('live', 1e18, 9e15, 0);
  filter.add(1e18, 9e15, 0, 0);
  for (let index = 1; index <= 100_000; index++) {
    addIfNew(filter, index, index * 1000);
    if (index % 1000 === 0) pruneDuplicateFilters([filter], 0, 5000, pinnedSpans);
  }
  expect(countStoredSamples(filter)).toBeLessThan(7000);
  expect(addIfNew(filter, 2050, 2_050_000)).toBe(false);
  expect(filter.prunedUntilUs).toBeGreaterThan(94_000e3);
  expect(addIfNew(filter, filter.prunedUntilUs / 1000 + 1, filter.prunedUntilUs + 1000)).toBe(false);
});
