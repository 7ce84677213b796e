import { describe, expect, test } from 'vitest';
import { overlayLaps } from '../../../src/analysis/laps/overlay';
import { createStartLine, Projection } from '../../../src/analysis/laps/projection';
import { AnalysisFixture, createCircularTrack, createSpan, filterByTime, secondsToUs } from '../../support/analysis';
import { generatePairs } from '../../support/series';

const RADIUS_M = 100;
const LENGTH_M = 2 * Math.PI * RADIUS_M;
const track = createCircularTrack(RADIUS_M);
/** An out lap, then laps of 30, 28.5, 31 and 30 s, then part of another. */
const CROSSINGS_S = [-24.97, 5.03, 35.03, 63.53, 94.53, 124.53, 154.53];

function getLapAt(seconds) {
  const number = CROSSINGS_S.findLastIndex((crossingS) => crossingS <= seconds);
  const lapS = CROSSINGS_S[number + 1] - CROSSINGS_S[number];
  return { number, scheduler: (seconds - CROSSINGS_S[number]) / lapS, speed: LENGTH_M / lapS };
}

const createSignal = (rateHz, getValue, fromS = 0) =>
  generatePairs(fromS, 140, rateHz, (seconds) => getValue(getLapAt(seconds), seconds));
const session = {
  lat: createSignal(5, ({ scheduler: turns }) => track.getPosition(turns).latitude),
  lon: createSignal(5, ({ scheduler: turns }) => track.getPosition(turns).longitude, 0.01),
  lap: createSignal(10, ({ number }) => number),
  kmh: createSignal(20, ({ speed }) => speed * 3.6),
  odometer: createSignal(20, ({ number, scheduler: turns }) => (number + turns) * LENGTH_M),
  kw: createSignal(10, () => 36),
  fuel: createSignal(1, (_, seconds) => 50 - seconds / 10),
};
const settings = {
  source: track.line,
  figures: [
    { signal: 'kmh', statistic: 'max' },
    { signal: 'fuel', statistic: 'change' },
    { signal: 'kw', statistic: 'integral' },
    { signal: 'kw', statistic: 'mean' },
  ],
  traceSignals: ['kmh'],
};
const createFixture = (overrides, saved) => new AnalysisFixture({ laps: { ...settings, ...overrides } }, saved);
const closeTo = (value, digits = 2) => expect.closeTo(value, digits);
const getLapTimes = (fixture) =>
  fixture.analysis.getFinishedLaps().map(({ timeUs }) => Math.round(timeUs / 2.5e4) / 40);
const getLostDataFlags = (fixture) => fixture.analysis.getFinishedLaps().map(({ hasLostData }) => hasLostData);
const EXPECTED_TIMES_S = [Number.NaN, 30, 28.5, 31, 30];

describe('laps', () => {
  test('from a start line are timed between fixes, with their statistics', () => {
    const fixture = createFixture().deliverLive(session);
    expect(getLapTimes(fixture)).toEqual(EXPECTED_TIMES_S);
    expect(fixture.analysis.getFinishedLaps()[2]).toMatchObject({
      number: 2,
      isBest: true,
      hasLostData: false,
      statistics: [closeTo((LENGTH_M / 28.5) * 3.6), closeTo(-2.85), closeTo(36 * 28.5, 0), 36],
    });
    expect(fixture.analysis.getFinishedLaps()[3].deltaToBestUs).toBeCloseTo(2.5e6, -5);
    expect(fixture.analysis.getCurrentLap()).toMatchObject({ number: 5, endUs: undefined, hasLostData: false });
  });

  test('count a one-way line only in its direction', () => {
    expect(getLapTimes(createFixture({ source: { ...track.line, oneWay: true } }).deliverAll(session))).toEqual(
      EXPECTED_TIMES_S,
    );
    expect(
      getLapTimes(
        createFixture({
          source: { ...track.line, left: track.line.right, right: track.line.left, oneWay: true },
        }).deliverAll(session),
      ),
    ).toEqual([]);
    const drawn = createStartLine(track.getPosition(0), track.getPosition(0.001));
    expect(
      getLapTimes(createFixture({ source: { ...track.line, ...drawn, oneWay: true } }).deliverAll(session)),
    ).toEqual(EXPECTED_TIMES_S);
  });

  test('are not triggered by a car parked on the line, nor by a receiver that loses its fix', () => {
    const createDrift = (coordinate) =>
      generatePairs(0, 100, 10, (_, index) =>
        index % 37 === 0 ? 0 : track.getPosition(Math.sin(index) / 400)[coordinate],
      );
    expect(
      getLapTimes(createFixture().deliverAll({ lat: createDrift('latitude'), lon: createDrift('longitude') })),
    ).toEqual([]);
  });

  test('from a counter use its numbers, and keep counting after it resets', () => {
    const lap = session.lap.map(([seconds, number]) => [seconds, seconds < 70 ? number + 6 : number - 3]);
    lap[500][1] = 0;
    const fixture = createFixture({ source: { kind: 'counter', signal: 'lap' } }).deliverLive({ lap });
    expect(getLapTimes(fixture)).toEqual(EXPECTED_TIMES_S);
    expect(fixture.analysis.getFinishedLaps().map(({ number }) => number)).toEqual([0, 7, 8, 9, 10]);
  });

  test('have no time if the counter resets during a gap', () => {
    const lap = session.lap
      .filter(([seconds]) => seconds < 66 || seconds > 73)
      .map(([seconds, number]) => [seconds, seconds < 70 ? number : number - 1]);
    const fixture = createFixture({ source: { kind: 'counter', signal: 'lap' } }).deliverLive({ lap });
    expect(getLapTimes(fixture)).toEqual([Number.NaN, 30, 28.5, Number.NaN, Number.NaN, 30]);
  });

  test('are not counted from a signal that is never constant', () => {
    expect(
      getLapTimes(createFixture({ source: { kind: 'counter', signal: 'odometer' } }).deliverAll(session)).length,
    ).toBeLessThan(2);
  });

  test("from a log's marks appear when playback reaches them", () => {
    const fixture = createFixture({ source: { kind: 'marks' } });
    fixture.analysis.setLapMarks(CROSSINGS_S.slice(1).map((seconds) => ({ atUs: secondsToUs(seconds) })));
    expect(getLapTimes(fixture.deliverLive(session))).toEqual(EXPECTED_TIMES_S);
  });

  test.each([track.line, { kind: 'counter', signal: 'lap' }])(
    'from a $kind crossed in a dropout have no time until the backfill',
    (source) => {
      const fixture = createFixture({ source }).deliverLive(
        filterByTime(session, (seconds) => seconds < 62.5 || seconds > 64.3),
      );
      expect(getLapTimes(fixture)).toEqual([Number.NaN, 30, Number.NaN, Number.NaN, 30]);
      expect(getLostDataFlags(fixture)).toEqual([false, false, true, true, false]);
      expect(getLapTimes(fixture.deliverAll(session))).toEqual(EXPECTED_TIMES_S);
      expect(getLostDataFlags(fixture)).not.toContain(true);
    },
  );

  test('are flagged where the connection lost data, even with no visible gap', () => {
    const fixture = createFixture().deliverAll(session);
    fixture.analysis.setMissingSpans([createSpan(40, 40.1)]);
    expect(getLostDataFlags(fixture.runUntilIdle())).toEqual([false, false, true, false, false]);
  });

  test('are correct with a history shorter than a lap', () => {
    const fixture = createFixture().deliverLive(session, (fixture) => fixture.evictUntil(fixture.nowS - 20));
    expect(fixture.analysis.getFinishedLaps()).toEqual(createFixture().deliverAll(session).analysis.getFinishedLaps());
  });

  test.each([30, 99, 100.05])('survive a reload in mid-lap, after which samples are loaded from %d s', (fromS) => {
    const saved = createFixture()
      .deliverLive(filterByTime(session, (seconds) => seconds < 100.05))
      .analysis.serialize();
    const fixture = createFixture({}, saved).deliverAll(filterByTime(session, (seconds) => seconds >= fromS));
    expect(fixture.analysis.getFinishedLaps()).toEqual(createFixture().deliverAll(session).analysis.getFinishedLaps());
  });

  test('whose samples are evicted stay when the line is moved', () => {
    const fixture = createFixture().deliverLive(session).evictUntil(70);
    fixture.analysis.configure({
      laps: {
        ...settings,
        source: { ...track.line, ...createStartLine(track.getPosition(0.5), track.getPosition(0.501)) },
      },
    });
    expect(getLapTimes(fixture.runUntilIdle())).toEqual([Number.NaN, 30, 28.5, Number.NaN, 30.5, 30]);
  });
});

describe('old laps', () => {
  const source = { kind: 'counter', signal: 'lap' };
  const createCounterFixture = (statistic, saved) =>
    new AnalysisFixture({ laps: { source, figures: [{ signal: 'saw', statistic }] } }, saved);
  /** 150 laps of 10 s, of which lap 3 has a gap. */
  const samples = {
    lap: generatePairs(0, 1505, 1, (seconds) => Math.floor(seconds / 10)),
    saw: generatePairs(0, 1505, 1, (seconds) => seconds).filter(([seconds]) => seconds < 32 || seconds > 37),
  };
  const createEvictedFixture = () => createCounterFixture('max').deliverAll(samples).evictUntil(1400).evictUntil(1410);
  const getFirstStatistics = (fixture, ...numbers) =>
    numbers.map((number) => fixture.analysis.getFinishedLaps()[number].statistics[0]);

  test('keep their statistics and flags in a smaller snapshot, and through a reload', () => {
    const complete = createCounterFixture('max').deliverAll(samples);
    const saved = createEvictedFixture().analysis.serialize();
    expect(getLostDataFlags(complete).slice(2, 5)).toEqual([false, true, false]);
    for (const fixture of [
      createEvictedFixture(),
      createCounterFixture('max', saved).runUntilIdle(1505),
      createCounterFixture('max', saved).deliverAll(samples).evictUntil(1400).evictUntil(1410),
    ])
      expect(fixture.analysis.getFinishedLaps()).toEqual(complete.analysis.getFinishedLaps());
    expect(saved.length).toBeLessThan(0.75 * complete.analysis.serialize().length);
  });

  test('still count in a budget whose statistic is changed', () => {
    const createConfig = (statistic) => ({ laps: { source, budget: { signal: 'power', statistic, capacity: 2000 } } });
    const signals = { lap: samples.lap, power: generatePairs(0, 1505, 1, () => 1) };
    const fixture = new AnalysisFixture(createConfig('change')).deliverAll(signals).evictUntil(1400).evictUntil(1410);
    fixture.analysis.configure(createConfig('integral'));
    expect(fixture.runUntilIdle().analysis.getBudget().remaining).toBeCloseTo(2000 - 1504);
  });

  test('support a new statistic only among the newest 100, or where the samples are loaded again', () => {
    const saved = createEvictedFixture().analysis.serialize();
    expect(getFirstStatistics(createCounterFixture('min', saved).runUntilIdle(1505), 49, 50)).toEqual([
      Number.NaN,
      500,
    ]);
    expect(getFirstStatistics(createCounterFixture('min', saved).deliverAll(samples), 49, 50)).toEqual([490, 500]);
  });
});

describe('an overlay', () => {
  const getTrace = (fixture, number) =>
    fixture.analysis.getLapTrace(
      [...fixture.analysis.getFinishedLaps(), fixture.analysis.getCurrentLap()][number].startUs,
    );

  test.each([
    undefined,
    { kind: 'speed', signal: 'kmh', unit: 'km/h' },
    { kind: 'distance', signal: 'odometer', unit: 'm' },
  ])('by %j ends at the difference of the lap times', (distance) => {
    const fixture = createFixture({ distance }).deliverAll(session);
    const overlay = overlayLaps(getTrace(fixture, 3), getTrace(fixture, 2), 101);
    expect(overlay.distanceM.at(-1)).toBeCloseTo(LENGTH_M, 0);
    expect([overlay.deltaS[50], overlay.deltaS[100], overlay.latestDeltaS]).toEqual([
      closeTo(1.25, 1),
      closeTo(2.5, 1),
      closeTo(2.5, 1),
    ]);
    expect(overlay.signals[0].values[50] / overlay.signals[0].reference[50]).toBeCloseTo(28.5 / 31);
  });

  test("of the current lap on another car's lap extends to the current position", () => {
    const overlay = overlayLaps(
      getTrace(createFixture().deliverAll(session), 5),
      getTrace(createFixture().deliverAll(session), 2),
      101,
    );
    expect(overlay.latestDeltaS).toBeCloseTo((15.27 * 1.5) / 30, 1);
    expect(overlay.deltaS[60]).toBeNaN();
  });

  test('has the best lap and the pinned laps after their samples are evicted, and after a reload', () => {
    const fixture = createFixture().deliverLive(session);
    const [first, best] = [getTrace(fixture, 1), getTrace(fixture, 2)];
    fixture.analysis.pinLaps([first.startUs]);
    const reloaded = createFixture({}, fixture.evictUntil(80).evictUntil(130).analysis.serialize()).runUntilIdle(140);
    for (const candidate of [fixture, reloaded])
      expect([1, 2, 3].map((number) => getTrace(candidate, number))).toEqual([first, best, undefined]);
  });
});

describe('a budget', () => {
  test('of energy compares each lap with the target, and gives the laps left', () => {
    const budget = {
      signal: 'kw',
      statistic: 'integral',
      scale: 1 / 3_600,
      targetPerLap: 0.3,
      capacity: 6,
      lastLap: 20,
    };
    const result = createFixture({ budget }).deliverLive(session).analysis.getBudget();
    expect(result.laps.map(({ overTarget }) => overTarget)).toEqual(
      [0, -0.015, 0.01, 0].map((value) => closeTo(value, 3)),
    );
    expect(result).toMatchObject({
      remaining: closeTo(4.601),
      lapsLeft: closeTo(4.601 / (0.895 / 3)),
      lapsToGo: 16,
      allowedPerLap: closeTo((6 - 1.2453) / 16, 3),
      isEstimate: false,
    });
  });

  test('of fuel reads the remaining amount from a signal, and is unknown once that is stale', () => {
    const fixture = createFixture({
      budget: { signal: 'fuel', statistic: 'change', scale: -1, remainingSignal: 'fuel' },
    }).deliverLive(session);
    expect(fixture.analysis.getBudget().lapsLeft).toBeCloseTo(36.1 / (8.95 / 3));
    expect(fixture.runUntilIdle(200).analysis.getBudget().lapsLeft).toBeNaN();
  });
});

test('the projection matches the ellipsoid, including across the date line', () => {
  const projection = new Projection({ latitude: 45, longitude: 179.995 });
  const point = projection.toPoint(45.01, -179.995);
  expect(point).toEqual({ x: closeTo(788.47, 1), y: closeTo(1111.32, 1) });
  expect(projection.toPosition(point)).toEqual({ latitude: closeTo(45.01, 9), longitude: closeTo(-179.995, 9) });
});

test('no partial lap list is exposed while a long backfill is processed in time slices', () => {
  const createCounterSamples = (fromS, toS) =>
    Array.from({ length: (toS - fromS) * 100 }, (_, index) => [
      fromS + index / 100,
      Math.floor((fromS + index / 100) / 50),
    ]);
  const fixture = new AnalysisFixture({ laps: { source: { kind: 'counter', signal: 'lap' } } }).deliverAll({
    lap: createCounterSamples(900, 1010),
  });
  const formatLaps = () =>
    fixture.analysis
      .getFinishedLaps()
      .map(({ number, timeUs }) => `${number} ${timeUs}`)
      .join();
  const before = formatLaps();
  const seen = new Set();
  fixture.mergeSamples({ lap: createCounterSamples(0, 900) });
  while (fixture.analysis.update(1010e6, 1)) seen.add(formatLaps());
  expect([...seen]).toEqual(seen.has(formatLaps()) ? [before, formatLaps()] : [before]);
  expect(fixture.analysis.getFinishedLaps().length).toBe(20);
});
