import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { AnalysisFixture, createCircularTrack, createSpan, filterByTime, secondsToUs } from '../../support/analysis';
import { getFuzzOptions } from '../../support/fuzz';
import { generatePairs } from '../../support/series';

const END_S = 60;
const getOptions = (runCount) => ({ ...getFuzzOptions(6, runCount), endOnFailure: true });
const track = createCircularTrack(40);
const createRule = (id, fields) => ({ id, name: id, severity: 'warning', ...fields });

const createConfig = (source) => ({
  channels: Object.entries({
    power: 'fast * slow',
    slope: 'derivative(power, 0.3) + derivative(cell_1)',
    smooth: 'lowpass(power, 0.2)',
    vibration: 'highpass(power, 0.2)',
    mean: 'moving_mean(fast, 2.5)',
    energy: 'integral(power)',
    stint: 'integral(smooth, cell_2 > 0.9)',
    hottest: 'max("cell_*")',
    live: 'mean_live("cell_*")',
    mixed: 'energy + hottest',
  }).map(([name, expression]) => ({ name, expression })),
  alarms: [
    createRule('held', { kind: 'limit', signal: 'power', above: 0.3, hysteresis: 0.2, holdMs: 400 }),
    createRule('cells', { kind: 'limit', signal: 'cell_*', above: 0.8, below: -0.9, gate: 'slow > -0.5' }),
    createRule('long', { kind: 'expression', expression: 'abs(energy) + mean > 1', hysteresis: 0.5 }),
    createRule('quiet', { kind: 'no-data', signal: 'cell_*', seconds: 2 }),
  ],
  laps: {
    source,
    minimumLapS: 3,
    figures: [
      { signal: 'power', statistic: 'integral' },
      { signal: 'energy', statistic: 'change' },
      { signal: 'cell_1', statistic: 'max' },
      { signal: 'fast', statistic: 'mean' },
    ],
    budget: { signal: 'power', statistic: 'integral', capacity: 100 },
    traceSignals: ['smooth'],
  },
});

const WAVEFORMS = {
  fast: [50, (seconds) => Math.sin(seconds * 1.3)],
  slow: [1, (seconds) => Math.cos(seconds / 3)],
  cell_1: [5, Math.sin],
  cell_2: [4, Math.cos],
  cell_3: [2, (seconds) => Math.sin(seconds / 5)],
  lat: [5, (seconds) => track.getPosition(seconds / 11.3 + 0.7).latitude],
  lon: [5, (seconds) => track.getPosition(seconds / 11.3 + 0.7).longitude],
  lap: [5, (seconds) => Math.floor(seconds / 9.1)],
};
const NAMES = Object.keys(WAVEFORMS);
const timeArbitrary = fc.noBias(fc.integer({ min: 10, max: END_S * 10 })).map((tenths) => tenths / 10);
const rangeArbitrary = fc.record({ fromS: timeArbitrary, lengthS: fc.constantFrom(0.1, 0.5, 3, 14) });
const isInRange = ({ fromS, lengthS }, seconds) => seconds >= fromS && seconds < fromS + lengthS;

/** A session with dropouts, NaN values, several values for one timestamp and a restart of the car's clock. */
const sessionArbitrary = fc
  .record({
    faults: fc.array(fc.record({ name: fc.constantFrom('all', ...NAMES), when: rangeArbitrary, isNaN: fc.boolean() }), {
      maxLength: 6,
    }),
    restartS: timeArbitrary,
    coarseClock: rangeArbitrary,
    lost: fc.array(rangeArbitrary, { maxLength: 2 }),
    source: fc.constantFrom(track.line, { kind: 'counter', signal: 'lap' }),
  })
  .map(({ faults, restartS, coarseClock, lost, source }) => {
    const createSamples = (name, offset) =>
      generatePairs(offset / 300, END_S, ...WAVEFORMS[name]).flatMap(([seconds, value]) => {
        const fault = faults.find(
          (fault) => (fault.name === name || fault.name === 'all') && isInRange(fault.when, seconds),
        );
        if (fault) return fault.isNaN ? [[seconds, Number.NaN, +(seconds > restartS)]] : [];
        const hasSharedTimestamp = name !== 'lap' && isInRange(coarseClock, seconds);
        const values = hasSharedTimestamp ? [value, value + 1e-7, value - 1e-7] : [value];
        return values.map((sharedValue) => [seconds, sharedValue, +(seconds > restartS)]);
      });
    const samples = Object.fromEntries(NAMES.map((name, offset) => [name, createSamples(name, offset)]));
    const session = {
      samples,
      config: createConfig(source),
      missing: lost.map(({ fromS, lengthS }) => createSpan(fromS, fromS + lengthS)),
    };
    return Object.assign(session, {
      [fc.toStringMethod]: () => JSON.stringify({ faults, restartS, coarseClock, lost, source: source.kind }),
    });
  });

/** Returns the results that must not depend on arrival order, which excludes ids and `isLate`. */
function getResults({ analysis }, fromS = 0) {
  const channels = [...analysis.channels].map(([name, series]) => {
    const firstIndex = series.findIndexAtOrAfter(secondsToUs(fromS));
    const columns = [series.timeUs, series.values, series.segmentIds, series.holdDurationsUs, series.estimateFlags];
    return [name, columns.map((column) => column.subarray(firstIndex, series.length).join())];
  });
  return {
    alarms: analysis.getAlarmEvents().map(({ id: _, isLate: __, ...event }) => event),
    laps: [...analysis.getFinishedLaps(), analysis.getCurrentLap()],
    budget: analysis.getBudget(),
    channels,
  };
}

function runInOneBatch({ samples, config, missing }) {
  const fixture = new AnalysisFixture(config).runUntilIdle(0);
  fixture.analysis.setMissingSpans(missing);
  return fixture.deliverAll(samples).runUntilIdle(END_S);
}

/** Splits each signal into batches, some of them interleaved, and gives each an arrival time. */
function createDeliveries(samples, random, maxDelayS) {
  const batches = [];
  for (const [name, signalSamples] of Object.entries(samples)) {
    for (let from = 0; from < signalSamples.length;) {
      const count = 1 + Math.floor(random() ** 2 * WAVEFORMS[name][0] * Math.min(maxDelayS, 20));
      const part = signalSamples
        .slice(from, from + count)
        .filter(([seconds]) => seconds <= signalSamples[from][0] + maxDelayS);
      from += part.length;
      for (const batch of random() < 0.3 ? [0, 1].map((odd) => part.filter((_, index) => index % 2 === odd)) : [part]) {
        batches.push({ atS: part.at(-1)[0] + random() ** 3 * maxDelayS, batch: { [name]: batch } });
      }
    }
  }
  batches.sort((a, b) => a.atS - b.atS);
  // The order of samples with one timestamp is their arrival order, so it must be the same in every run.
  const remainingSamples = new Map(
    Object.entries(samples).map(([name, list]) => [name, Map.groupBy(list, ([seconds]) => seconds)]),
  );
  for (const { batch } of batches)
    for (const name of Object.keys(batch))
      batch[name] = batch[name].map(([seconds]) => remainingSamples.get(name).get(seconds).shift());
  return batches;
}

const randomArbitrary = fc
  .iterator(fc.noBias(fc.nat(999)), { minLength: Infinity })
  .map((stream) => () => stream.next().value / 1_000);

test('results do not depend on the order and batching of samples, or on the time budget', async () => {
  const counts = { alarms: 0, laps: 0 };
  await fc.assert(
    fc.property(sessionArbitrary, randomArbitrary, fc.constantFrom(0.2, 1, 20, 1e4), (session, random, maxDelayS) => {
      const fixture = new AnalysisFixture(session.config).runUntilIdle(0);
      for (const { batch } of createDeliveries(session.samples, random, maxDelayS)) {
        fixture.mergeSamples(batch);
        if (random() < 0.03) fixture.analysis.setMissingSpans([createSpan(random() * END_S, END_S)]);
        if (random() < 0.7) fixture.analysis.update(secondsToUs(fixture.nowS), random() ** 3 * 60);
      }
      fixture.analysis.setMissingSpans(session.missing);
      const results = getResults(fixture.runUntilIdle(END_S));
      expect(results).toEqual(getResults(runInOneBatch(session)));
      expect(new Set(fixture.analysis.getAlarmEvents().map(({ id }) => id)).size).toBe(results.alarms.length);
      counts.alarms += results.alarms.length;
      counts.laps += results.laps.length;
    }),
    getOptions(24),
  );
  expect(Math.min(counts.alarms / 10, counts.laps / 3)).toBeGreaterThan(24);
}, 600_000);

test('evicting old history during a session changes no result', async () => {
  await fc.assert(
    fc.property(sessionArbitrary, randomArbitrary, (session, random) => {
      const fixture = new AnalysisFixture(session.config).runUntilIdle(0);
      fixture.analysis.setMissingSpans(session.missing);
      const retainedUntilS = random() < 0.5 ? 3 : Number.NEGATIVE_INFINITY;
      for (const { batch } of createDeliveries(session.samples, random, 1)) {
        fixture.mergeSamples(batch).analysis.update(secondsToUs(fixture.nowS), random() * 30);
        if (random() < 0.02) fixture.evictUntil(fixture.nowS - 35, retainedUntilS);
      }
      expect(getResults(fixture.runUntilIdle(END_S), END_S - 35)).toEqual(
        getResults(runInOneBatch(session), END_S - 35),
      );
    }),
    getOptions(12),
  );
}, 600_000);

test('a reload that loads the same samples again duplicates nothing and keeps every acknowledgement', async () => {
  await fc.assert(
    fc.property(sessionArbitrary, timeArbitrary, randomArbitrary, (session, reloadS, random) => {
      const before = runInOneBatch({
        ...session,
        samples: filterByTime(session.samples, (seconds) => seconds < reloadS),
      });
      before.analysis.acknowledge();
      const fixture = new AnalysisFixture(session.config, before.analysis.serialize()).runUntilIdle(0);
      fixture.analysis.setMissingSpans(session.missing);
      for (const { batch } of createDeliveries(session.samples, random, 20))
        fixture.mergeSamples(batch).analysis.update(secondsToUs(fixture.nowS), random() * 30);
      const summarize = ({ analysis }) => ({
        alarms: analysis
          .getAlarmEvents()
          .filter(({ ruleId }) => ruleId !== 'long')
          .map(({ ruleId, signal, startUs, endUs, peak }) => [ruleId, signal, startUs, endUs, peak]),
        laps: analysis.getFinishedLaps().map(({ number, timeUs }) => [number, timeUs]),
      });
      const expected = runInOneBatch(session);
      expect(summarize(fixture.runUntilIdle(END_S))).toEqual(summarize(expected));
      expect(fixture.getNewestValue('energy')).toBeCloseTo(expected.getNewestValue('energy'), 6);
      const acknowledged = fixture.analysis
        .getAlarmEvents()
        .filter(({ isAcknowledged }) => isAcknowledged)
        .map(({ id }) => id);
      expect(acknowledged).toEqual(expect.arrayContaining(before.analysis.getAlarmEvents().map(({ id }) => id)));
    }),
    getOptions(12),
  );
}, 600_000);
