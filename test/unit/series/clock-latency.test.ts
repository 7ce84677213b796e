import { expect, test } from 'vitest';
import { CarClock } from '../../../src/series/car-clock';

const START_US = 1_800_000_000e6;
/** Two signals on wall time, and optionally one on an uptime clock. */
const CLOCK_OFFSETS_US = { 'one clock': [0, 0], 'two clocks': [0, 0, 60e6 - START_US] };
const CASES = [100, 10, 2, 0.2].flatMap((rateHz) =>
  Object.keys(CLOCK_OFFSETS_US).map((clocks) => ({ rateHz, clocks })),
);

function createSetup(rateHz: number, clocks: string) {
  const pendingIds = new Set<string>();
  const clock = new CarClock<string>(() => (id) => pendingIds.delete(id));
  const addFrames = (stream: string, fromIndex: number, toIndex: number) => {
    const rows = { names: [], carUs: [], ingestUs: [], values: [] };
    for (let index = fromIndex; index < toIndex; index++) {
      const timeUs = START_US + (index * 1e6) / rateHz;
      for (const [signal, offsetUs] of CLOCK_OFFSETS_US[clocks].entries()) {
        rows.names.push(`signal${signal}`);
        rows.carUs.push(timeUs + offsetUs);
        rows.ingestUs.push(timeUs + 20_000 + ((index * 7) % 5) * 2000);
        rows.values.push(`${signal} ${index}`);
        pendingIds.add(`${signal} ${index}`);
      }
    }
    clock.addSamples(stream, rows);
  };
  return { clock, addFrames, pendingIds };
}

test.each(CASES)('a steady stream at $rateHz Hz with $clocks is not buffered', ({ rateHz, clocks }) => {
  const { clock, addFrames, pendingIds } = createSetup(rateHz, clocks);
  const delayedFrames = [];
  for (let index = 0; index < 200; index++) {
    addFrames('live', index, index + 1);
    if (pendingIds.size > 0) delayedFrames.push(index);
    clock.advanceTime(1e6 / rateHz);
  }
  // A second clock takes 0.6 s to be distinguished from a late upload.
  const settledIndex = clocks === 'one clock' ? 0 : 0.6 * rateHz;
  expect(delayedFrames.filter((index) => index >= settledIndex)).toEqual([]);
});

test.each(CASES)('a first window at $rateHz Hz with $clocks is not buffered', ({ rateHz, clocks }) => {
  const { addFrames, pendingIds } = createSetup(rateHz, clocks);
  addFrames('backfill', 50 * rateHz, 60 * rateHz);
  expect([...pendingIds]).toEqual([]);
  addFrames('backfill', 0, 50 * rateHz);
  expect([...pendingIds]).toEqual([]);
});
