import { expect, test } from 'vitest';
import { InputGaps } from '../../../src/relay/ingest/inputs/input-gaps';
import { InputReader } from '../../../src/relay/ingest/inputs/input-reader';

const createInput = (state, ageUs) => ({ vehicle: 'kart', state, ageUs });

test("a gap starts at the input's last message, also on disk, where that time is already recorded", () => {
  const gaps = new InputGaps(10);
  expect(gaps.takeGaps({ fromUs: 0, toUs: 900 })).toEqual([]);
  gaps.setInputs([createInput('disconnected', 600)], 950, 1_000);
  expect(gaps.takeGaps({ fromUs: 900, toUs: 1_100 })).toEqual([{ vehicle: 'kart', fromUs: 400, toUs: 1_100 }]);
  gaps.setInputs([createInput('disconnected', 800)], 1_150, 1_200);
  gaps.setInputs([createInput('open', 900)], 1_250, 1_300);
  expect(gaps.takeGaps({ fromUs: 1_100, toUs: 2_000 })).toEqual([{ vehicle: 'kart', fromUs: 1_100, toUs: 1_300 }]);
  const { missing } = gaps.addToRange({ fromUs: 0, toUs: 2_000, missing: [] }, [{ vehicle: 'kart' }]);
  expect(missing).toEqual([{ fromUs: 400, toUs: 1_300 }]);
});

test.each([0, undefined])('a gap starts at the watermark if ageUs is %s', (ageUs) => {
  const gaps = new InputGaps(10);
  gaps.setInputs([createInput('disconnected', ageUs)], 950, 1_000);
  expect(gaps.takeGaps({ fromUs: 0, toUs: 1_000 })).toMatchObject([{ fromUs: 950 }]);
});

test.each([
  ['serial', 'open', 5.9e6, 5e6],
  ['serial', 'open', 6e6, Number.POSITIVE_INFINITY],
  ['serial', 'disconnected', 5.9e6, Number.POSITIVE_INFINITY],
  ['udp', 'open', 5.9e6, Number.POSITIVE_INFINITY],
])('a %s input that is %s at %d µs allows confirmation up to %d', (kind, state, nowUs, expectedUs) => {
  const reader = new InputReader({ address: { kind } }, { monitor: { state, lastMessageUs: 5e6 } }, { ingester: {} });
  expect(reader.getConfirmableUs(nowUs)).toBe(expectedUs);
});
