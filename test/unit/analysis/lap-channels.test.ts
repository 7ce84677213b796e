import { expect, test } from 'vitest';
import { getRequiredPatterns } from '../../../src/analysis';
import { LAP_CHANNEL_NAMES } from '../../../src/analysis/laps/channel-names';
import { computeTimeLossRate } from '../../../src/analysis/laps/time-loss';
import { AnalysisFixture, createCircularTrack, filterByTime } from '../../support/analysis';
import { createLapSignal, getLapState, LAP_SAMPLES, LAP_SETTINGS } from '../../support/laps';

const createFixture = (config = {}) => new AnalysisFixture({ laps: LAP_SETTINGS, ...config });
const getValue = (fixture, name, seconds) => fixture.getSamples(name).find(([atS]) => atS === seconds)?.[1];
const getAllSamples = (fixture) => LAP_CHANNEL_NAMES.map((name) => fixture.getSamples(name));

test('the lap channels match the closed form, against the best earlier lap', () => {
  const fixture = createFixture().deliverLive(LAP_SAMPLES);
  // Each row has a time, its lap's time, and the best earlier lap time.
  for (const [seconds, lapS, referenceS] of [
    [45, 25, 30],
    [84, 32, 25],
    [110, 24, 25],
  ]) {
    const { elapsedS, metres } = getLapState(seconds);
    const deltaS = elapsedS * (1 - referenceS / lapS);
    expect(getValue(fixture, 'laps_time', seconds)).toBe(elapsedS);
    expect(getValue(fixture, 'laps_distance', seconds)).toBeCloseTo(metres, 1);
    expect(getValue(fixture, 'laps_delta', seconds)).toBeCloseTo(deltaS, 2);
    expect(getValue(fixture, 'laps_predicted', seconds)).toBeCloseTo(referenceS + deltaS, 2);
  }
  expect(getAllSamples(fixture).map(([[firstS]]) => firstS)).toEqual([5, 5, 35, 35]);
});

test('the rate of time loss does not cross the start line', () => {
  const { channels } = createFixture().deliverAll(LAP_SAMPLES).analysis;
  const getRate = (seconds) =>
    computeTimeLossRate(channels.get('laps_delta'), channels.get('laps_time'), seconds * 1e6);
  expect([59.7, 60.2, 75].map(getRate)).toEqual(
    [1 - 30 / 25, 1 - 25 / 32, 1 - 25 / 32].map((rate) => expect.closeTo(rate, 1)),
  );
  expect(getRate(20)).toBeNaN();
});

test('the reference can be the previous lap or a fixed lap', () => {
  const fixture = createFixture().deliverAll(LAP_SAMPLES);
  fixture.analysis.setLapReference('previous');
  expect(getValue(fixture.runUntilIdle(), 'laps_delta', 104)).toBeCloseTo(12 - 16, 2);
  fixture.analysis.setLapReference(fixture.analysis.getLapTrace(5e6));
  expect(getValue(fixture.runUntilIdle(), 'laps_delta', 104)).toBeCloseTo(12 - 15, 2);
});

test('after a gap in speed, distance is unknown until the next lap or a backfill', () => {
  const isInGap = (seconds) => seconds > 70 && seconds < 73;
  const fixture = createFixture().deliverLive(filterByTime(LAP_SAMPLES, (seconds) => !isInGap(seconds)));
  expect(LAP_CHANNEL_NAMES.map((name) => getValue(fixture, name, 80))).toEqual([20, undefined, undefined, undefined]);
  expect(getValue(fixture, 'laps_distance', 104)).toBeCloseTo(300, 1);
  fixture.deliverAll(filterByTime(LAP_SAMPLES, isInGap));
  expect(getValue(fixture, 'laps_distance', 76)).toBeCloseTo(300, 1);
});

const track = createCircularTrack(300 / Math.PI);
const GPS_SAMPLES = {
  lat: createLapSignal(({ metres }) => track.getPosition(metres / 600).latitude),
  lon: createLapSignal(({ metres }) => track.getPosition(metres / 600).longitude).map(([atS, value]) => [
    atS + 0.01,
    value,
  ]),
};

test.each([
  ['a counter and speed', LAP_SETTINGS, LAP_SAMPLES],
  ['GPS', { source: track.line }, GPS_SAMPLES],
])('the lap channels from %s are the same in any order of arrival', (_, laps, samples) => {
  const expected = getAllSamples(createFixture({ laps }).deliverAll(samples));
  expect(expected[2].length).toBeGreaterThan(1_800);
  expect(getAllSamples(createFixture({ laps }).deliverLive(samples))).toEqual(expected);
  for (const stride of [5, 11, 17, 36]) {
    const fixture = createFixture({ laps });
    // 37 is prime, so each stride visits every block once.
    for (let step = 0; step < 37; step++)
      for (const [index, name] of Object.keys(samples).entries()) {
        const block = (step * stride + index * 7) % 37;
        fixture.deliverAll({ [name]: samples[name].filter(([seconds]) => Math.floor(seconds / 3.6) === block) });
      }
    expect(getAllSamples(fixture)).toEqual(expected);
  }
});

test('the reference outlives its samples', () => {
  const fixture = createFixture().deliverLive(filterByTime(LAP_SAMPLES, (seconds) => seconds < 80));
  fixture.evictUntil(70).deliverLive(filterByTime(LAP_SAMPLES, (seconds) => seconds >= 80));
  expect(getValue(fixture, 'laps_distance', 84)).toBeCloseTo(getLapState(84).metres, 1);
  expect(getValue(fixture, 'laps_delta', 104)).toBeCloseTo(12 - 12.5, 2);
});

test('rules and math channels can use lap channels, and a finished lap raises no transient alarm', () => {
  const rule = { id: 'slow', name: 'Slow', severity: 'warning', kind: 'limit', signal: 'laps_time', above: 30 };
  const config = { laps: LAP_SETTINGS, alarms: [rule], channels: [{ name: 'km', expression: 'laps_distance / 1000' }] };
  const startsUs = new Set();
  const fixture = createFixture(config).deliverLive(LAP_SAMPLES, ({ analysis }) => {
    for (const { startUs } of analysis.getAlarmEvents()) startsUs.add(startUs);
  });
  expect([...startsUs]).toEqual([90.05e6]);
  expect(getValue(fixture, 'km', 104)).toBeCloseTo(0.3, 3);
  expect(getRequiredPatterns(config).sort()).toEqual(['lap', 'speed']);
});

test('a channel that times the laps cannot use a lap channel', () => {
  const laps = { ...LAP_SETTINGS, source: { kind: 'counter', signal: 'count' } };
  const { analysis } = createFixture({ laps, channels: [{ name: 'count', expression: 'laps_time' }] });
  expect(analysis.getChannelStatus('count').error.message).toMatch(/cycle/);
});
