import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { overlayLaps } from '../../../src/analysis/laps/overlay';
import { AnalysisFixture, createCircularTrack, filterByTime } from '../../support/analysis';
import { generatePairs } from '../../support/series';

const LAP_S = 30;
const RADIUS_M = 100;
const LENGTH_M = 2 * Math.PI * RADIUS_M;
const track = createCircularTrack(RADIUS_M);

/** Every lap is identical, with a speed that varies by 60%, so any time difference is invented. Lap 1 starts at 30 s. */
const getPhase = (timeS) => (6 * Math.PI * timeS) / LAP_S;
const getLapsDriven = (timeS) => timeS / LAP_S + (0.6 * Math.sin(getPhase(timeS))) / (6 * Math.PI);
const createSignal = (getValue) => generatePairs(25, 115, 20, getValue);
const SAMPLES = {
  lap: createSignal((timeS) => Math.floor(timeS / LAP_S + 1e-9)),
  speed: createSignal((timeS) => (LENGTH_M / LAP_S) * (1 + 0.6 * Math.cos(getPhase(timeS)))),
  odometer: createSignal((timeS) => getLapsDriven(timeS) * LENGTH_M),
  lat: createSignal((timeS) => track.getPosition(getLapsDriven(timeS)).latitude),
  lon: createSignal((timeS) => track.getPosition(getLapsDriven(timeS)).longitude),
};

const createFixture = (distance, saved) =>
  new AnalysisFixture({ laps: { source: { kind: 'counter', signal: 'lap' }, distance } }, saved);
const removeGaps = (gaps) =>
  filterByTime(SAMPLES, (timeS) => gaps.every(([fromS, toS]) => timeS <= fromS || timeS >= toS));

function getTraces({ analysis }) {
  return [...analysis.getFinishedLaps(), analysis.getCurrentLap()].map(({ startUs }) => analysis.getLapTrace(startUs));
}

/** Returns the time difference at the position that a lap has after `timeS`. */
const getDeltaAt = ({ deltaS, distanceM }, timeS) =>
  deltaS[distanceM.findIndex((metres) => metres >= getLapsDriven(timeS) * LENGTH_M)];

describe.each([
  { kind: 'distance', signal: 'odometer', unit: 'm' },
  { kind: 'speed', signal: 'speed', unit: 'm/s' },
  { kind: 'gps', latitude: 'lat', longitude: 'lon' },
])('an overlay by $kind', (distance) => {
  test('breaks across a gap in the lap or in the reference, and resumes after it', () => {
    const [, withGap, complete] = getTraces(createFixture(distance).deliverAll(removeGaps([[42, 48]])));
    for (const overlay of [overlayLaps(withGap, complete), overlayLaps(complete, withGap)]) {
      const zero = expect.closeTo(0, 1);
      expect([11, 13, 15, 17, 19].map((timeS) => getDeltaAt(overlay, timeS))).toEqual([zero, NaN, NaN, NaN, zero]);
      expect(overlay.latestDeltaS).toEqual(zero);
    }
  });

  test('never shows a time difference between identical laps, wherever the gaps are', async () => {
    const gap = fc
      .tuple(fc.integer({ min: 270, max: 1_080 }), fc.integer({ min: 1, max: 60 }))
      .map(([from, length]) => [from / 10, (from + length) / 10]);
    await fc.assert(
      fc.property(fc.array(gap, { minLength: 1, maxLength: 3 }), (gaps) => {
        const traces = getTraces(createFixture(distance).deliverAll(removeGaps(gaps))).filter((trace) => trace?.number);
        const overlays = traces.flatMap((lap) =>
          traces.filter(({ isFinished }) => isFinished).map((reference) => overlayLaps(lap, reference, 200)),
        );
        const deltasS = overlays.flatMap(({ deltaS, latestDeltaS }) => [...deltaS, latestDeltaS]);
        expect(Math.max(0, ...deltasS.filter(Number.isFinite).map(Math.abs))).toBeLessThan(0.06);
      }),
      { seed: 15, numRuns: 60 },
    );
  });

  test("has the best lap's gap after a reload without samples, and loses it when the samples arrive", () => {
    const fixture = createFixture(distance).deliverAll(removeGaps([[42, 48]]));
    const saved = fixture.analysis.serialize();
    const expectedGaps = [{ fromS: 12, toS: 18, isDistanceKnown: distance.kind === 'distance' }];
    expect(getTraces(createFixture(distance, saved).runUntilIdle(115))[1].gaps).toEqual(expectedGaps);
    expect(getTraces(createFixture(distance, saved).deliverAll(SAMPLES))[1].hasLostData).toBe(false);
  });
});

test('an overlay ends at the difference of the lap times when a reset stops the distance just before the line', () => {
  const createTrace = (lapS) => ({
    isFinished: true,
    distanceM: [0, 500, 500],
    elapsedS: [0, lapS - 0.25, lapS],
    signals: [],
  });
  expect(overlayLaps(createTrace(31), createTrace(30)).latestDeltaS).toBe(1);
});
