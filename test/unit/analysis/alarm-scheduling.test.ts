import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AnalysisFixture, filterByTime, secondsToUs } from '../../support/analysis';
import { getFuzzOptions } from '../../support/fuzz';
import { generatePairs } from '../../support/series';

const END_S = 1_200;
const BUDGET_STEPS = 10;
const createRule = (fields) => ({ id: 'r', name: 'Rule', severity: 'warning', kind: 'limit', above: 80, ...fields });
const createFixture = (expression, fields = {}) =>
  new AnalysisFixture({
    channels: expression ? [{ name: 'derived', expression }] : [],
    alarms: [createRule({ signal: expression ? 'derived' : 'power', ...fields })],
  });
const runOneSlice = ({ analysis }) => analysis.update(secondsToUs(END_S), BUDGET_STEPS);
/** 20 minutes at 100 Hz, with an excursion that ended 2 s before the newest sample. */
const SAMPLES = {
  power: generatePairs(0, END_S, 100, (seconds) => (seconds >= END_S - 4 && seconds < END_S - 2 ? 90 : 50)),
};

describe.each([undefined, 'power + 1', 'moving_mean(power + 1, 0.5)'])('a rule on the expression %s', (expression) => {
  test('finds a recent excursion in the first time slice, before a long history', () => {
    const fixture = createFixture(expression).mergeSamples(SAMPLES);
    runOneSlice(fixture);
    expect(fixture.analysis.getAlarmEvents()).toHaveLength(1);
    expect(fixture.analysis.alarmProgress).toBe('recent');
    expect(fixture.runUntilIdle().analysis.alarmProgress).toBe('complete');
  });

  test('finds a recent excursion that arrives together with restored history', () => {
    const fixture = createFixture(expression)
      .deliverAll(filterByTime(SAMPLES, (seconds) => seconds >= END_S - 10 && seconds < END_S - 5))
      .mergeSamples(filterByTime(SAMPLES, (seconds) => seconds < END_S - 10))
      .mergeSamples(filterByTime(SAMPLES, (seconds) => seconds >= END_S - 5));
    runOneSlice(fixture);
    expect(fixture.analysis.getAlarmEvents()).toHaveLength(1);
  });
});

test.each([
  ['moving_mean(power + 1, 20)', { above: 70 }],
  ['lowpass(power, 0.01)', { above: 70 }],
  ['integral(power)', { above: undefined, below: -1_000, gate: 'power > 0' }],
])('%s raises no false alarm while its history is being computed', (expression, fields) => {
  const power = generatePairs(0, END_S, 100, (seconds) => {
    if (expression.startsWith('integral')) return seconds < END_S - 5 ? 10 : seconds < END_S - 1 ? -1_000 : 10;
    return Math.abs(seconds - (END_S - 5)) < 0.5 ? 100 : 0;
  });
  const fixture = createFixture(expression, fields).mergeSamples({ power });
  let eventCount = 0;
  while (runOneSlice(fixture)) eventCount += fixture.analysis.getAlarmEvents().length;
  expect(eventCount).toBe(0);
});

test('a rule on an integral is behind until the history is computed, and does not delay other rules', () => {
  const fixture = new AnalysisFixture({
    channels: [{ name: 'energy', expression: 'integral(power)' }],
    alarms: [createRule({ id: 'energy', signal: 'energy', above: 1e9 }), createRule({ signal: 'power' })],
  }).mergeSamples(SAMPLES);
  runOneSlice(fixture);
  expect(fixture.analysis.getAlarmEvents()).toMatchObject([{ signal: 'power' }]);
  expect(fixture.analysis.alarmProgress).toBe('behind');
});

test('alarms are complete before a channel that no rule reads', () => {
  const fixture = new AnalysisFixture({
    channels: [
      { name: 'unused', expression: 'lowpass(power, 1)' },
      { name: 'doubled', expression: 'slow * 2' },
    ],
    alarms: [createRule({ signal: 'doubled' })],
  }).mergeSamples({ ...SAMPLES, slow: generatePairs(0, END_S, 1, (seconds) => (seconds === 7 ? 50 : 0)) });
  expect(runOneSlice(fixture)).toBe(true);
  expect([fixture.analysis.alarmProgress, fixture.analysis.getAlarmEvents().length]).toEqual(['complete', 1]);
});

test('a 0.1 Hz signal does not delay the report that a vehicle is silent', () => {
  const samples = { power: generatePairs(0, 100.1, 10), slow: generatePairs(0, 110, 0.1) };
  const { analysis } = createFixture(undefined).deliverAll(samples).runUntilIdle(103);
  expect(analysis.getSilentSinceUs()).toBe(secondsToUs(100));
});

describe('the summary of a latching rule', () => {
  /** Returns one excursion for each of `peaks`, one second apart. */
  const createExcursions = (peaks, fromS = 0) => ({
    power: peaks.flatMap((peak, index) => [
      [fromS + index, peak],
      [fromS + index + 0.5, 50],
    ]),
  });

  test('has the worst peak since the last acknowledgement, also after the log has evicted it', async () => {
    const peaksArbitrary = fc.array(fc.noBias(fc.integer({ min: 81, max: 9_999 })), {
      minLength: 1,
      maxLength: 600,
      size: 'max',
    });
    const property = fc.property(peaksArbitrary, peaksArbitrary, fc.boolean(), (firstPeaks, laterPeaks, isLive) => {
      const fixture = createFixture(undefined, { latching: true });
      for (const [peaks, fromS] of [
        [firstPeaks, 0],
        [laterPeaks, 1_000],
      ]) {
        fixture[isLive ? 'deliverLive' : 'deliverAll'](createExcursions(peaks, fromS));
        const [{ worstEvent, events, isTruncated }] = fixture.analysis.getAlarmSummaries();
        expect([worstEvent.peak, events.length, isTruncated]).toEqual([
          Math.max(...peaks),
          Math.min(peaks.length, 200),
          peaks.length > 200,
        ]);
        fixture.analysis.acknowledge(events.map(({ id }) => id));
      }
    });
    await fc.assert(property, getFuzzOptions(6, 15));
  });

  test('has the peak that is furthest beyond either limit, on any matching signal', () => {
    const fixture = createFixture(undefined, { signal: '*', below: 20, latching: true });
    fixture.deliverLive({ ...createExcursions([86, 15]), other: createExcursions([3, 90]).power });
    expect(fixture.analysis.getAlarmSummaries()).toMatchObject([{ worstEvent: { signal: 'other', peak: 3 } }]);
  });
});

test('a channel does not wait for the backlog of an earlier aggregate of many signals', () => {
  const samples = Array.from({ length: 2_000 }, (_, index) => [index / 10, 1]);
  const cells = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`cell${index}`, samples]));
  const channels = [
    { name: 'highest', expression: 'max("cell*")' },
    { name: 'left', expression: '2 * soc' },
  ];
  const fixture = new AnalysisFixture({ channels }).mergeSamples({ ...cells, soc: samples });
  expect(fixture.analysis.update(200e6, 10)).toBe(true);
  expect(fixture.getSamples('left')).toHaveLength(samples.length);
});
