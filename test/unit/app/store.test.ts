import { expect, test } from 'vitest';
import { getDecimals, readLatestValue } from '../../../src/app/rendering/traces/reading';
import { computeRetentionUs, evictHistory, MAX_HISTORY_US } from '../../../src/app/session/retention';
import { createTelemetryStore, mergeBatch } from '../../../src/app/session/telemetry';
import { getTraceCoverage } from '../../../src/app/session/trace-coverage';
import { PacketBuilder, unpackPacket } from '../../../src/app/sources/shared/packet-builder';
import { createColumnsFromPairs, generatePairs } from '../../support/series';

function createStoreFixture(signals) {
  const telemetry = createTelemetryStore();
  const mergeSignals = (newSignals) =>
    mergeBatch(telemetry, {
      vehicle: 'car',
      clock: { offsetUs: 0, segments: [] },
      signals: Object.entries(newSignals).map(([name, pairs]) => ({ name, columns: createColumnsFromPairs(pairs) })),
    });
  mergeSignals(signals);
  const getSampleSeconds = (name) =>
    [...telemetry.getState().vehicles.get('car').signals.get(name).slice().timeUs].map((timeUs) => timeUs / 1e6);
  return { telemetry, mergeSignals, getSampleSeconds };
}

test('the store state changes for a new signal, but not for a new sample', () => {
  const { telemetry, mergeSignals } = createStoreFixture({ speed: [[1, 1]] });
  const before = telemetry.getState();
  mergeSignals({ speed: [[2, 2]] });
  expect(telemetry.getState()).toBe(before);
  mergeSignals({ throttle: [[2, 2]] });
  expect(telemetry.getState().vehicles).not.toBe(before.vehicles);
});

test('overlapping backfill and live samples are stored in time order without duplicates', () => {
  const builder = new PacketBuilder('car');
  const telemetry = createTelemetryStore();
  for (const [origin, seconds] of [
    ['live', [8, 9]],
    ['backfill', [6, 7, 8]],
    ['backfill', [1, 2, 6]],
  ]) {
    const carUs = seconds.flatMap((second) => [second * 1e6, second * 1e6]);
    builder.addBatch({
      vehicle: 'car',
      origin,
      names: seconds.flatMap(() => ['a', '__proto__']),
      carUs,
      ingestUs: carUs,
      values: seconds.flatMap((second) => [second, -second]),
    });
    mergeBatch(telemetry, unpackPacket(structuredClone(builder.takePacket(origin))));
  }
  const { signals } = telemetry.getState().vehicles.get('car');
  expect([...signals.get('a').slice().values]).toEqual([1, 2, 6, 7, 8, 9]);
  expect([...signals.get('__proto__').slice().values]).toEqual([-1, -2, -6, -7, -8, -9]);
});

test('history is shortened only when it exceeds the sample budget, and to the length that fits', () => {
  const { telemetry } = createStoreFixture({ a: generatePairs(0, 2000, 10), b: generatePairs(0, 2000, 10) });
  expect(computeRetentionUs(telemetry.getState(), 2000e6, 36_000)).toBe(MAX_HISTORY_US);
  expect(computeRetentionUs(telemetry.getState(), 2000e6, 12_000)).toBe(600e6);
});

test('eviction retains the paused span and the last sample of a stopped signal', () => {
  const { telemetry, getSampleSeconds } = createStoreFixture({
    running: generatePairs(0, 20, 1),
    stopped: generatePairs(0, 3, 1),
  });
  evictHistory([...telemetry.getState().vehicles.values()][0], 17e6, { fromUs: 5.5e6, toUs: 7.5e6 });
  expect(getSampleSeconds('running')).toEqual([5, 6, 7, 8, 17, 18, 19]);
  evictHistory([...telemetry.getState().vehicles.values()][0], 18e6, undefined);
  expect(getSampleSeconds('running')).toEqual([18, 19]);
  expect(getSampleSeconds('stopped')).toEqual([2]);
});

test('a signal has the best coverage of its patterns, and a chart the worst coverage of its signals', () => {
  const createCoverage = (pattern, ...spans) => ({
    vehicle: 'car',
    pattern,
    spans: spans.map(([fromUs, toUs, kind]) => ({ fromUs, toUs, kind })),
  });
  const coverage = [
    createCoverage('a*', [0, 5, 'lost'], [5, 9, 'live']),
    createCoverage('ax', [0, 9, 'live']),
    createCoverage('b', [0, 7, 'live'], [7, 9, 'pending']),
  ];
  const formatCoverage = (...names) =>
    getTraceCoverage(
      names.map((name) => ({ vehicle: { id: 'car', channels: new Map() }, name })),
      coverage,
    ).map(({ fromUs, toUs, kind }) => `${fromUs}-${toUs} ${kind}`);
  expect(formatCoverage('ax')).toEqual(['0-9 live']);
  expect(formatCoverage('ay', 'b')).toEqual(['0-5 lost', '5-7 live', '7-9 pending']);
});

test('a slow signal is fresh between its samples, unless the vehicle is disconnected', () => {
  const vehicle = createStoreFixture({ slow: generatePairs(0, 100, 0.1) })
    .telemetry.getState()
    .vehicles.get('car');
  const getStateAt = (seconds) =>
    readLatestValue({ vehicle, series: vehicle.signals.get('slow') }, seconds * 1e6).state;
  expect(getStateAt(98)).toBe('fresh');
  vehicle.isDisconnected = true;
  expect([getStateAt(90.5), getStateAt(98)]).toEqual(['fresh', 'stale']);
});

test('a signal keeps its decimals while its value is a constant integer', () => {
  const { telemetry, mergeSignals } = createStoreFixture({
    throttle: [
      [0, 0],
      [1, 41.5],
      [2, 100],
    ],
  });
  const trace = { series: telemetry.getState().vehicles.get('car').signals.get('throttle'), style: {} };
  expect(getDecimals(trace)).toBe(1);
  for (const pair of generatePairs(3, 50, 1, () => 100)) mergeSignals({ throttle: [pair] });
  expect(getDecimals(trace)).toBe(1);
});
