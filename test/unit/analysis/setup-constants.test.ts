import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { getCompletions, getRequiredPatterns } from '../../../src/analysis';
import { parseSetupNotes } from '../../../src/analysis/setup/parse-notes';
import { SetupTracker, toRunSetups } from '../../../src/analysis/setup/run-setups';
import { SetupTimeline } from '../../../src/analysis/setup/setup-timeline';
import { AnalysisFixture, filterByTime, secondsToUs } from '../../support/analysis';

const CONFIG = {
  channels: [
    { name: 'load', expression: 'speed * setup("front WING")' },
    { name: 'total', expression: 'integral(load)' },
  ],
  alarms: [{ id: 'p', name: 'P', severity: 'warning', kind: 'expression', expression: 'p > setup("Max", "bar")' }],
};
const createSamples = (value) => Array.from({ length: 201 }, (_, index) => [index / 10, value]);
const SAMPLES = { speed: createSamples(2), p: createSamples(1.5) };
const TWO_RUNS = [
  [0, 'Front wing: 12°\nMax: 2 bar'],
  [10, 'Front wing = 14\nMax: 140 kPa'],
];

function applySetup(fixture, runs, isLive = true) {
  const periods = runs.map(([fromS, notes]) => ({ fromUs: secondsToUs(fromS), notes }));
  fixture.analysis.setSetup(new SetupTimeline(periods, isLive));
  return fixture.runUntilIdle();
}

const listAlarms = ({ analysis }) =>
  analysis.getAlarmEvents().map(({ startUs, endUs, peak }) => [startUs, endUs, peak]);

test("each sample uses its own run's constants, converted to the expression's unit", () => {
  const fixture = applySetup(new AnalysisFixture(CONFIG), TWO_RUNS).deliverLive(SAMPLES);
  expect(fixture.getSamples('load')).toEqual(SAMPLES.speed.map(([timeS]) => [timeS, timeS < 10 ? 24 : 28]));
  expect(fixture.getNewestValue('total')).toBeCloseTo(9.9 * 24 + 0.1 * 26 + 10 * 28, 9);
  expect(listAlarms(fixture)).toEqual([[10e6, undefined, 1.5]]);
  expect(fixture.analysis.ruleLimits.get('p')[0].value).toBeCloseTo(1.4, 12);
  expect(getRequiredPatterns(CONFIG)).toEqual(['speed', 'p']);
});

test('the results do not depend on when the notes and the samples arrive', async () => {
  const expected = applySetup(new AnalysisFixture(CONFIG), TWO_RUNS).deliverAll(SAMPLES);
  const steps = [0, 1, 2, 3, [], [[0, 'Front wing: 3\nMax: 1 bar']], TWO_RUNS.slice(0, 1), TWO_RUNS];
  await fc.assert(
    fc.property(fc.shuffledSubarray(steps, { minLength: steps.length }), (order) => {
      const fixture = new AnalysisFixture(CONFIG);
      for (const step of [...order, TWO_RUNS]) {
        if (Array.isArray(step)) applySetup(fixture, step);
        else fixture.deliverAll(filterByTime(SAMPLES, (timeS) => Math.floor(timeS / 5.1) === step));
      }
      for (const name of ['load', 'total']) expect(fixture.getSamples(name)).toEqual(expected.getSamples(name));
      expect(listAlarms(fixture)).toEqual(listAlarms(expected));
    }),
    { seed: 21, numRuns: 25 },
  );
});

test.each([
  ['Rear wing: 3', "the run's set-up has no “Max”"],
  ['Max: 1.2 or 1.3 bar', '“Max: 1.2 or 1.3 bar” has more than one number'],
  ['Max: 1.2', '“Max: 1.2” needs a unit, such as bar'],
  ['Max: 1.2 kg', '“Max: 1.2 kg” cannot be converted to bar'],
])('with the notes %j, there is a reason and no value', (notes, reason) => {
  const fixture = new AnalysisFixture(CONFIG).deliverAll(SAMPLES);
  expect(fixture.analysis.getRuleStatus('p').setupProblem).toBe("the run's set-up has not loaded");
  applySetup(fixture, [[0, notes]]);
  expect(fixture.analysis.getRuleStatus('p').setupProblem).toContain(reason);
  expect(fixture.analysis.getChannelStatus('total').setupProblem).toBe("the run's set-up has no “front WING”");
  expect([fixture.getSamples('total'), listAlarms(fixture), fixture.analysis.ruleLimits.get('p')]).toEqual([
    [],
    [],
    [],
  ]);
});

test('a fixed range reports a problem in any of its runs, and live data only one in the last', () => {
  const getProblem = (isLive) =>
    applySetup(new AnalysisFixture(CONFIG), [[0, ''], TWO_RUNS[1]], isLive).analysis.getRuleStatus('p').setupProblem;
  expect([getProblem(true), getProblem(false)]).toEqual([undefined, "the run's set-up has no “Max”"]);
});

test('saved totals and alarms continue after a reload, and follow a corrected constant', () => {
  const before = applySetup(new AnalysisFixture(CONFIG), TWO_RUNS).deliverAll(SAMPLES);
  const reload = (samples) =>
    applySetup(new AnalysisFixture(CONFIG, before.analysis.serialize()).deliverAll(samples), TWO_RUNS);
  const partial = reload(filterByTime(SAMPLES, (timeS) => timeS >= 15));
  expect(partial.getNewestValue('total')).toBeCloseTo(before.getNewestValue('total'), 6);
  expect(listAlarms(partial)).toEqual(listAlarms(before));
  expect(applySetup(reload(SAMPLES), [[0, 'Front wing: 1']]).getNewestValue('total')).toBeCloseTo(40, 6);
});

test.each([
  ['setup("Max") * 2', 'needs at least one signal'],
  ['p + integral(setup("Max"))', 'integral needs a signal here'],
  ['p * setup(Max)', 'Write this in quotes'],
])('%s is an error', (expression, message) => {
  const { analysis } = new AnalysisFixture({ channels: [{ name: 'c', expression }] });
  expect(analysis.getChannelStatus('c').error.message).toContain(message);
});

test.each([
  ['p * win|', 'p * setup("Front wing", "°")'],
  ['p * setup(|', 'p * setup("Front wing", "°")'],
  ['p * setup("spr|ocket", "x") + 1', 'p * setup("Sprocket") + 1'],
])('completes %s', (marked, expected) => {
  const text = marked.replace('|', '');
  const { entries } = parseSetupNotes('Front wing: 12°\nSprocket: 78 teeth');
  const { from, to, options } = getCompletions(text, marked.indexOf('|'), ['p'], entries);
  expect(text.slice(0, from) + options[0].insert + text.slice(to)).toBe(expected);
});

test("a run's period includes its first samples, on the vehicle's clock, and ignores jitter", () => {
  const createRun = (vehicle, fromS, toS) => ({ vehicle, fromUs: fromS * 1e6, toUs: toS * 1e6, setupNotes: '' });
  const setups = toRunSetups([createRun('a', 200, 300), createRun('b', 150, 250), createRun('a', 100, 200)]);
  const tracker = new SetupTracker('a', true);
  const timeline = tracker.getTimeline(setups, 50e6);
  expect(timeline.periods.map(({ fromUs }) => fromUs)).toEqual([45e6, 150e6]);
  expect(tracker.getTimeline([...setups], 50.1e6)).toBe(timeline);
});
