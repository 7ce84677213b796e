import { describe, expect, test } from 'vitest';
import {
  isSameVehicleTime,
  parseSnapshots,
  SNAPSHOT_PARTS,
  serializeSnapshots,
} from '../../../src/app/analysis-runner/persistence';
import { VehicleAnalysisTask } from '../../../src/app/analysis-runner/vehicle-task';
import { AlarmSoundScheduler } from '../../../src/app/features/alarms/sound-scheduler';
import { getNoDataDurationUs } from '../../../src/app/features/kiosk/staleness';
import { formatReading, readLatestValue } from '../../../src/app/rendering/traces/reading';
import { evictHistory } from '../../../src/app/session/retention';
import { createTelemetryStore, mergeBatch } from '../../../src/app/session/telemetry';
import { getTraceCoverage } from '../../../src/app/session/trace-coverage';
import { isPageCompatible } from '../../../src/app/sources/shared/page-compatibility';
import { syncStateParts } from '../../../src/app/storage/synced-parts';
import { createPage, createPanel } from '../../../src/app/workspace/edits';
import { createColumns } from '../../../src/series/columns';
import { AnalysisFixture, createSpan, secondsToUs } from '../../support/analysis';
import { generatePairs } from '../../support/series';

/** The shared axis is 1,000 s ahead of the vehicle's time. */
const OFFSET_S = 1_000;
const createSharedSpan = (fromS, toS) => createSpan(fromS + OFFSET_S, toS + OFFSET_S);
const ENERGY_CONFIG = { channels: [{ name: 'energy', expression: 'integral(power)' }] };
const HIGH_POWER_RULE = { id: 'high', name: 'High', severity: 'warning', kind: 'limit', signal: 'power', above: 80 };

function createTaskFixture(config, watchedSinceS = 0) {
  const telemetry = createTelemetryStore();
  const plan = { config, isNeeded: (name) => name === 'power' };
  const mergeSamples = (name, fromS, toS, value) => {
    const timesUs = Array.from({ length: Math.round((toS - fromS) * 10) }, (_, index) =>
      secondsToUs(fromS + index / 10),
    );
    const columns = createColumns(
      timesUs,
      timesUs.map(() => value),
      timesUs.map(() => 0),
    );
    mergeBatch(telemetry, {
      vehicle: 'car',
      clock: { offsetUs: secondsToUs(OFFSET_S), segments: [] },
      signals: [{ name, columns }],
    });
  };
  mergeSamples('power', 0, 10, 2);
  const vehicle = telemetry.getState().vehicles.get('car');
  const task = new VehicleAnalysisTask(vehicle, secondsToUs(watchedSinceS), { isLive: true, nowUs: () => 0 });
  const runUntilIdle = (nowS) => {
    do task.runSlice(plan, telemetry.getState(), secondsToUs(nowS + OFFSET_S), []);
    while (task.isDue);
    task.publishChannels(telemetry);
    return task.getResults(telemetry.getState());
  };
  const formatLatest = (name, nowS) => {
    const trace = { vehicle, series: vehicle.signals.get(name), style: { decimals: 1 } };
    return formatReading(trace, readLatestValue(trace, secondsToUs(nowS + OFFSET_S)));
  };
  runUntilIdle(10);
  return { telemetry, vehicle, task, mergeSamples, runUntilIdle, formatLatest };
}

describe('a math channel in the store', () => {
  test("has its inputs' coverage, and is an estimate until their missing samples arrive", () => {
    const { telemetry, vehicle, mergeSamples, runUntilIdle, formatLatest } = createTaskFixture(ENERGY_CONFIG);
    const spans = [{ ...createSharedSpan(10, 40), kind: 'pending' }];
    const other = { vehicle: 'car', pattern: 'other', spans: [{ ...createSharedSpan(0, 50), kind: 'lost' }] };
    telemetry.setState({ coverage: [{ vehicle: 'car', pattern: 'power', spans }, other] });
    mergeSamples('power', 40, 50.1, 2);
    runUntilIdle(50);
    expect(formatLatest('energy', 50)).toBe('≈100.0');
    expect(getTraceCoverage([{ vehicle, name: 'energy' }], telemetry.getState().coverage)).toEqual(spans);
    mergeSamples('power', 10, 40, 2);
    telemetry.setState({ coverage: [other] });
    runUntilIdle(50);
    expect(formatLatest('energy', 50)).toBe('100.0');
  });

  test("is replaced by a car's signal with the same name, without mixing their samples", () => {
    const { vehicle, mergeSamples, runUntilIdle } = createTaskFixture(ENERGY_CONFIG);
    mergeSamples('energy', 9.8, 10, 7);
    runUntilIdle(10);
    expect([...vehicle.signals.get('energy').slice().values]).toEqual([7, 7]);
    expect(vehicle.channels.size).toBe(0);
  });

  test('does not count as recent data in kiosk mode', () => {
    const { vehicle } = createTaskFixture(ENERGY_CONFIG);
    vehicle.signals.get('energy').holdDurationsUs.fill(secondsToUs(600));
    expect(getNoDataDurationUs(vehicle, secondsToUs(OFFSET_S + 19.9))).toBe(secondsToUs(10));
  });

  test('retains its total and the paused range when history is evicted', () => {
    const { vehicle, task, mergeSamples, runUntilIdle, formatLatest } = createTaskFixture(ENERGY_CONFIG);
    mergeSamples('power', 10, 200, 2);
    runUntilIdle(200);
    const evictionListener = {
      beforeEviction: (_, span) => task.analysis.beginEviction(span),
      afterEviction: () => task.analysis.endEviction(),
    };
    const countSamples = (fromS, toS) =>
      ['power', 'energy'].map((name) => vehicle.signals.get(name).slice(createSpan(fromS, toS)).timeUs.length);
    evictHistory(vehicle, secondsToUs(OFFSET_S + 150), createSharedSpan(50, 60), evictionListener);
    expect([countSamples(0, 40), countSamples(50, 60), countSamples(70, 150)]).toEqual([
      [0, 0],
      [100, 100],
      [0, 0],
    ]);
    evictHistory(vehicle, secondsToUs(OFFSET_S + 160), undefined, evictionListener);
    mergeSamples('power', 200, 210.1, 2);
    runUntilIdle(210);
    expect(countSamples(0, 160)).toEqual([0, 0]);
    expect(formatLatest('energy', 210)).toBe('420.0');
  });
});

describe('the banner', () => {
  test('shows a short alarm for several seconds after it ends', () => {
    const { mergeSamples, runUntilIdle } = createTaskFixture({ alarms: [HIGH_POWER_RULE] });
    mergeSamples('power', 10, 10.1, 90);
    mergeSamples('power', 10.1, 11, 2);
    expect(runUntilIdle(11).alarmSummaries).toMatchObject([{ name: 'High', state: 'ended' }]);
    mergeSamples('power', 11, 20, 2);
    expect(runUntilIdle(20).alarmSummaries).toEqual([]);
  });

  test('does not mark an event as late if it happened before monitoring started', () => {
    const { task, mergeSamples, runUntilIdle } = createTaskFixture({ alarms: [HIGH_POWER_RULE] }, 15);
    for (const [fromS, toS, value] of [
      [10, 11, 90],
      [11, 20, 2],
      [20, 21, 90],
      [21, 60, 2],
    ])
      mergeSamples('power', fromS, toS, value);
    runUntilIdle(60);
    expect(task.analysis.getAlarmEvents().map(({ isLate }) => isLate)).toEqual([true, false]);
  });
});

test('a snapshot is restored only in the same vehicle time, and never if it is invalid', () => {
  const { task, vehicle } = createTaskFixture(ENERGY_CONFIG);
  const [snapshot] = parseSnapshots(JSON.parse(JSON.stringify(serializeSnapshots([task], [], 1))));
  expect(isSameVehicleTime(vehicle, snapshot)).toBe(true);
  expect(isSameVehicleTime({ clock: { offsetUs: secondsToUs(OFFSET_S + 60) } }, snapshot)).toBe(false);
  expect(parseSnapshots({ version: 2, desks: [] })).toBeUndefined();
});

test('merging the snapshots of tabs that show different cars keeps the newest of each car', () => {
  const { task, mergeSamples, runUntilIdle } = createTaskFixture(ENERGY_CONFIG);
  const createCarTask = (id) => ({ vehicle: { ...task.vehicle, id }, watchedSinceUs: 0, analysis: task.analysis });
  const base = serializeSnapshots([createCarTask('a')], [], 1);
  mergeSamples('power', 10, 100, 2);
  runUntilIdle(100);
  const [first, second] = [
    serializeSnapshots([createCarTask('a')], [], 2),
    serializeSnapshots([createCarTask('b')], parseSnapshots(base), 3),
  ];
  for (const [saved, recorded] of [
    [first, second],
    [second, first],
  ]) {
    const merged = parseSnapshots(syncStateParts(SNAPSHOT_PARTS, base, saved, recorded));
    expect(Object.fromEntries(merged.map(({ vehicle, atUs }) => [vehicle, atUs]))).toEqual({ a: 2, b: 3 });
  }
});

test('an alarm sounds once, an active critical one repeats until acknowledged, and sounds are rate limited', () => {
  const scheduler = new AlarmSoundScheduler();
  const createSummary = (severity, id, isAcknowledged = false) => ({
    vehicle: 'car',
    summary: { severity, state: 'active', events: [{ id, isAcknowledged }] },
  });
  const steps = [
    [0, [createSummary('warning', 'a')], 'warning'],
    [500, [createSummary('warning', 'b')], undefined],
    [4_500, [createSummary('warning', 'b')], 'warning'],
    [9_000, [createSummary('warning', 'b')], undefined],
    [9_200, [createSummary('info', 'c')], 'info'],
    [9_400, [createSummary('critical', 'd')], 'critical'],
    [9_600, [createSummary('critical', 'd')], undefined],
    [13_600, [createSummary('critical', 'd')], 'critical'],
    [20_000, [createSummary('critical', 'd', true)], undefined],
  ];
  expect(steps.map(([atMs, summaries]) => scheduler.selectSeverity(summaries, atMs))).toEqual(
    steps.map((step) => step[2]),
  );
});

test("an alarm on a car's signal is evaluated before a math channel's long history is computed", () => {
  const fixture = new AnalysisFixture({
    channels: [{ name: 'slow', expression: 'lowpass(other, 1)' }],
    alarms: [HIGH_POWER_RULE],
  });
  fixture.mergeSamples({ other: generatePairs(0, 600, 100, () => 1), power: generatePairs(599, 600, 10, () => 90) });
  expect(fixture.analysis.update(secondsToUs(600), 10)).toBe(true);
  expect(fixture.analysis.getAlarmSummaries()).toMatchObject([{ name: 'High', state: 'active' }]);
});

test('a page of math channels is compatible only with a log that has their inputs', () => {
  const log = createTaskFixture({}).telemetry.getState();
  const channels = [
    { name: 'kwh', expression: 'energy / 3600' },
    ...ENERGY_CONFIG.channels,
    { name: 'amps', expression: 'power / volts' },
  ];
  const isCompatible = (name) => isPageCompatible(createPage('A', [createPanel('strip', [name])]), channels, log);
  expect(['power', 'energy', 'kwh', 'amps'].map(isCompatible)).toEqual([true, true, true, false]);
});
