import { expect, test } from 'vitest';
import { findCorners, measureCorners } from '../../../src/analysis/laps/corners';
import { normalizeLap } from '../../../src/analysis/laps/overlay';
import {
  computeSectorTimes,
  proposeSectorBoundaries,
  selectTrackTrace,
  summarizeSectors,
} from '../../../src/analysis/laps/sectors';
import { AnalysisFixture, filterByTime } from '../../support/analysis';
import { createLapSignal, LAP_SAMPLES, LAP_SETTINGS, LAP_TIMES_S } from '../../support/laps';

/** The brake is applied from a twelfth of each speed cycle after its peak: at 200 / 12 + 20 / π = 23.03 m. */
const brake = createLapSignal(({ angle }) => (Math.sin(angle) >= 0.5 ? 40 : 0));

function traceLaps(samples = LAP_SAMPLES) {
  const { analysis } = new AnalysisFixture({ laps: LAP_SETTINGS }).deliverAll({ ...samples, brake });
  return analysis
    .getFinishedLaps()
    .slice(1)
    .map((lap) => ({ lap, trace: analysis.getLapTrace(lap.startUs, ['speed', 'brake']) }));
}

const expectNear = (values, expected, tolerance) => {
  expect(values).toHaveLength(expected.length);
  for (const [index, value] of values.entries()) expect(Math.abs(value - expected[index])).toBeLessThan(tolerance);
};

test('corners are at the speed minima, and proposed sectors start on the straights between them', () => {
  const track = selectTrackTrace(traceLaps());
  expect(track.number).toBe(4);
  const corners = findCorners(track);
  expectNear(
    corners.map(({ apex }) => apex * 600),
    [100, 300, 500],
    1,
  );
  expectNear(
    proposeSectorBoundaries(corners).map((fraction) => fraction * 600),
    [175, 375],
    2,
  );
});

test('a lap that starts more slowly than it ends has no corner at the line', () => {
  const speed = createLapSignal(({ speed, elapsedS }) => Math.min(speed, 15 + 10 * elapsedS));
  expect(findCorners(traceLaps({ ...LAP_SAMPLES, speed })[0].trace)).toHaveLength(3);
});

test('a lap at constant speed has no corners, and is divided into thirds', () => {
  const corners = findCorners(traceLaps({ ...LAP_SAMPLES, speed: createLapSignal(() => 20) })[0].trace);
  expect(corners).toEqual([]);
  expect(proposeSectorBoundaries(corners)).toEqual([1 / 3, 2 / 3]);
});

test('sector times, minimum speeds and braking points match the closed form', () => {
  const laps = traceLaps();
  const corners = findCorners(selectTrackTrace(laps));
  for (const [index, { lap, trace }] of laps.entries()) {
    const lapS = LAP_TIMES_S[index];
    const normalized = normalizeLap(trace, 600);
    expectNear(computeSectorTimes(lap, normalized, [1 / 6, 2 / 3]), [lapS / 6, lapS / 2, lapS / 3], 0.02);
    const [speeds, brakes] = trace.signals.map(({ values }) => values);
    const results = measureCorners(normalized, corners, speeds, brakes);
    expectNear(
      results.map(({ minimumSpeed }) => minimumSpeed),
      Array(3).fill(360 / lapS),
      0.01,
    );
    expectNear(
      results.map(({ brakingM }) => brakingM),
      [23.03, 223.03, 423.03],
      2,
    );
    // The speed has made 3% of its fall where cos(angle) = 0.94, which is 15.4 m after its peak.
    expectNear(
      measureCorners(normalized, corners, speeds)
        .slice(1)
        .map(({ brakingM }) => brakingM),
      [215.4, 415.4],
      2,
    );
  }
});

test('a gap hides only the sectors and corners that depend on it', () => {
  const laps = traceLaps(filterByTime(LAP_SAMPLES, (seconds) => seconds < 18 || seconds > 22));
  const [{ lap, trace }] = laps;
  const normalized = normalizeLap(trace, 600);
  expect(computeSectorTimes(lap, normalized, [1 / 6, 1 / 2, 5 / 6])).toEqual([
    expect.closeTo(5, 1),
    Number.NaN,
    Number.NaN,
    expect.closeTo(5, 1),
  ]);
  const results = measureCorners(normalized, findCorners(selectTrackTrace(laps)), trace.signals[0].values);
  expect(results.map(({ minimumSpeed }) => minimumSpeed)).toEqual([expect.closeTo(12), Number.NaN, expect.closeTo(12)]);
});

test('a lap of another length has no sectors', () => {
  expect(normalizeLap(traceLaps()[0].trace, 700)).toBeUndefined();
});

test('the ideal lap is the sum of the best sectors, and the spread is their standard deviation', () => {
  const timesS = [
    [10, 22],
    [12, 20],
    [14, Number.NaN],
  ];
  expect(summarizeSectors(timesS, 2)).toEqual({ bestS: [10, 20], spreadS: [2, Math.SQRT2], idealLapS: 30 });
});
