/** The expected values come from commit f9d01bb. If one differs, users' saved laps, totals or alarms would be lost. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseSnapshot, serializeSnapshot } from '../../../src/analysis/stored/serialize';
import { AnalysisFixture } from '../../support/analysis';

const SNAPSHOT_URL = new URL('../../support/fixtures/stored-formats/analysis-snapshot.txt', import.meta.url);

function createSamples(getValue: (timeS: number) => number): number[][] {
  return Array.from({ length: 41 }, (_, index) => [index / 10, getValue(index / 10)]);
}

const SAMPLES = {
  speed: createSamples((timeS) => 20 + timeS),
  cell_1: createSamples((timeS) => (timeS >= 1 && timeS < 2 ? 70 : 40)),
  cell_2: createSamples(() => 41).slice(0, 10),
  lap: createSamples((timeS) => Math.floor(timeS / 1.5)),
  lat: createSamples((timeS) => 52 + (timeS - 2.05) / 10_000),
  lon: createSamples(() => -1),
};

function createSnapshot(config: object): string {
  return new AnalysisFixture(config).deliverAll(SAMPLES).analysis.serialize();
}

const RULE = { id: 'hot', name: 'Hot cell', severity: 'critical' };

test.each([
  ['integral(speed)', '#yyec34.79udwm'],
  ['integral(speed, lap > 5)', '#1079yrn.10m1qkr'],
  ['integral(-speed * 2 / 3.6 + abs(cell_1))', '#1fsi2jx.zxx0di'],
  ['integral(max("cell_*") - mean_live("cell_*") + min(speed, 3) + mean(speed, lap))', '#1jdhgu0.1yok3l2'],
  ['integral(derivative(speed, 0.5) + lowpass(speed, 2) + moving_mean(speed, 1))', '#1qvwfej.101bzqp'],
])('the total of %s is stored under its released key', (expression, expectedKey) => {
  const { totals } = JSON.parse(createSnapshot({ channels: [{ name: 'total', expression }] }));
  expect(totals.map(([key]) => key)).toEqual([expectedKey]);
});

test.each([
  [{ kind: 'limit', signal: 'cell_1', above: 60 }, '#1h0uenn.deuyrg'],
  [
    { holdMs: 100, hysteresis: 2, below: 5, above: 60, gate: 'speed > 1', signal: 'cell_1', kind: 'limit' },
    '#qmjrfp.1rnecwv',
  ],
  [{ kind: 'expression', expression: 'cell_1 > 60', gate: 'speed > 1', latching: true }, '#c0e29k.d4q60d'],
  [{ kind: 'limit', signal: 'cell_1', above: 60, seconds: 2 }, '#161up02.1584u85'],
  [{ kind: 'no-data', signal: 'cell_2', seconds: 0.5 }, '#pju2ff.94mw8q'],
])('the log of the rule %j is stored under its released key', (condition, expectedKey) => {
  const { alarms } = JSON.parse(createSnapshot({ alarms: [{ ...RULE, ...condition }] }));
  expect(alarms[0].recipe).toBe(expectedKey);
});

const START_LINE = { left: { longitude: -1.001, latitude: 52 }, right: { latitude: 52, longitude: -0.999 } };

test.each([
  [{ signal: 'lap', kind: 'counter' }, '#10q8hoq.1egzkcs'],
  [{ ...START_LINE, kind: 'line', latitude: 'lat', longitude: 'lon' }, '#7qbr2c.1ptvvog'],
  [{ oneWay: true, ...START_LINE, kind: 'line', latitude: 'lat', longitude: 'lon' }, '#17nssgf.78uxu8'],
])('crossings of the lap source %j are stored under its released key', (source, expectedKey) => {
  const { laps } = JSON.parse(createSnapshot({ laps: { source } }));
  expect(laps.crossings[0].at(-1)).toBe(expectedKey);
});

test('a snapshot with totals, alarms, laps and traces has exactly the released text', () => {
  const snapshot = createSnapshot({
    channels: [{ name: 'distance', expression: 'integral(speed)' }],
    alarms: [{ ...RULE, kind: 'limit', signal: 'cell_*', above: 60 }],
    laps: {
      source: { kind: 'counter', signal: 'lap' },
      distance: { kind: 'speed', signal: 'speed', unit: 'm/s' },
      figures: [{ signal: 'cell_1', statistic: 'max' }],
      traceSignals: ['speed', 'absent'],
    },
  });
  expect(snapshot).toBe(readFileSync(SNAPSHOT_URL, 'utf8'));
});

test('reading and writing a released snapshot leaves its text unchanged', () => {
  const snapshot = readFileSync(SNAPSHOT_URL, 'utf8');
  expect(serializeSnapshot(parseSnapshot(snapshot))).toBe(snapshot);
});
