import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { AnalysisFixture, createSpan, filterByTime } from '../../support/analysis';
import { generatePairs } from '../../support/series';

/** Counts the values reachable from `root`, including the capacity of typed arrays. */
function countReachableValues(root) {
  const seen = new Set([root]);
  let valueCount = 0;
  for (const item of seen) {
    if (ArrayBuffer.isView(item)) valueCount += item.buffer.byteLength / 8;
    else {
      for (const child of item instanceof Map || item instanceof Set ? item : Object.values(item)) {
        valueCount++;
        if (child && typeof child === 'object') seen.add(child);
      }
    }
  }
  return valueCount;
}

test('24 h with 500 outages keeps every total and lap, and memory grows only by the lap table', () => {
  const fixture = new AnalysisFixture({
    channels: [{ name: 'total', expression: 'integral(moving_mean(steady, 5))' }],
    alarms: [
      { id: 'a', name: 'a', severity: 'info', kind: 'limit', signal: 'saw', above: 15 },
      { id: 'b', name: 'b', severity: 'info', kind: 'limit', signal: 'total', above: 1 },
      { id: 'c', name: 'c', severity: 'info', kind: 'no-data', signal: 'saw', seconds: 10 },
    ],
    laps: { source: { kind: 'counter', signal: 'lap' }, figures: [{ signal: 'total', statistic: 'change' }] },
  });
  const createSamples = (fromS, toS) => ({
    steady: generatePairs(fromS, toS, 1, () => 1),
    saw: generatePairs(fromS, toS, 1, (seconds) => seconds % 20),
    lap: generatePairs(fromS, toS, 1, (seconds) => Math.floor(seconds / 120)),
  });
  let earlyValueCount = 0;
  for (let outage = 0; outage < 500; outage++) {
    const fromS = outage * 173;
    fixture.analysis.setMissingSpans([createSpan(fromS, fromS + 45)]);
    fixture.deliverAll(createSamples(fromS + 45, fromS + 173)).analysis.setMissingSpans([]);
    fixture.deliverAll(createSamples(fromS, fromS + 45)).evictUntil(fromS - 1_800);
    if (outage === 42) earlyValueCount = countReachableValues(fixture.analysis);
  }
  const laps = fixture.analysis.getFinishedLaps();
  expect(fixture.getNewestValue('total')).toBe(86_499);
  expect(laps.slice(1).map(({ statistics, hasLostData }) => [statistics[0], hasLostData])).toEqual(
    Array(719).fill([120, false]),
  );
  expect(countReachableValues(fixture.analysis)).toBeLessThan(earlyValueCount * 1.2 + laps.length * 40);
});

test('a version 1 snapshot restores all results', () => {
  const config = {
    channels: [{ name: 'total', expression: 'integral(saw)' }],
    alarms: [{ id: 'a', name: 'High', severity: 'info', kind: 'limit', signal: 'saw', above: 15 }],
    laps: { source: { kind: 'counter', signal: 'lap' }, figures: [{ signal: 'saw', statistic: 'max' }] },
  };
  const samples = {
    saw: generatePairs(0, 70, 1, (seconds) => seconds % 20),
    lap: generatePairs(0, 70, 1, (seconds) => Math.floor(seconds / 20)),
  };
  const saved = readFileSync(new URL('../../support/fixtures/results-version-1.json', import.meta.url), 'utf8');
  const getResults = (fixture) => [
    fixture.analysis.getFinishedLaps(),
    fixture.analysis.getAlarmEvents(),
    fixture.getNewestValue('total'),
  ];
  expect(
    getResults(new AnalysisFixture(config, saved).deliverAll(filterByTime(samples, (seconds) => seconds > 41))),
  ).toEqual(getResults(new AnalysisFixture(config).deliverAll(samples)));
});
