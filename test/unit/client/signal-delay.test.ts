import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { estimateSignalDelay } from '../../../src/client/signal-delay';

const START_US = 1_800_000_000e6;
const GAP = { fromUs: START_US, toUs: START_US + 60e6 };

/** Five seconds of samples at 10 Hz from `fromUs`. */
function createBlock(fromUs, getDelayUs) {
  const ingestUs = Array.from({ length: 50 }, (_, index) => fromUs + index * 100_000);
  return { ingestUs, carUs: ingestUs.map((timeUs, index) => timeUs - getDelayUs(index)) };
}

it('finds the delay of a steady clock despite late samples and one stray timestamp', async () => {
  const latenessList = fc.array(fc.integer({ min: 0, max: 30e6 }), { maxLength: 20 });
  await fc.assert(
    fc.property(fc.integer({ min: -1e12, max: 1e12 }), latenessList, fc.boolean(), (delayUs, latenessUs, hasBefore) => {
      const getDelayUs = (index) => (index === 49 ? delayUs - 3600e6 : delayUs + (latenessUs[index] ?? 0));
      const blocks = [GAP.toUs, ...(hasBefore ? [GAP.fromUs - 5e6] : [])].map((fromUs) =>
        createBlock(fromUs, getDelayUs),
      );
      expect(estimateSignalDelay(blocks, GAP)).toBe(delayUs);
    }),
    { seed: 1 },
  );
});

it('reports a step inside the span, and ignores one shortly after it', () => {
  const before = createBlock(GAP.fromUs - 5e6, () => 0);
  expect(estimateSignalDelay([before, createBlock(GAP.toUs, () => -20e6)], GAP)).toBe('clock-step');
  expect(estimateSignalDelay([before, createBlock(GAP.toUs, (index) => (index < 20 ? 0 : -20e6))], GAP)).toBe(0);
  expect(estimateSignalDelay([], GAP)).toBeUndefined();
});
