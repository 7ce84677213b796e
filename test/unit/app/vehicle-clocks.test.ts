import { expect, test } from 'vitest';
import { MergedCursor } from '../../../src/analysis/incremental/merged-cursor';
import { createClockAnnotations } from '../../../src/app/rendering/plot/clock-steps';
import { readLatestValue } from '../../../src/app/rendering/traces/reading';
import { createTelemetryStore, mergeBatch } from '../../../src/app/session/telemetry';
import { formatClockSummary, getRunningClocks } from '../../../src/app/session/vehicle-clocks';
import { PacketBuilder, unpackPacket } from '../../../src/app/sources/shared/packet-builder';
import { SilenceTracker } from '../../../src/client/silence-tracker';
import { isGapBefore } from '../../../src/series/sample-interval';
import { ALL_TIME } from '../../../src/time/span';

const START_US = 1_800_000_000e6;

interface SignalModel {
  getCarMs: (trueMs: number) => number;
  /** Returns when a sample is ingested. */
  getIngestMs?: (trueMs: number) => number;
  intervalMs?: number;
}

/** Sends live signals, whose value is the true time in ms, through the worker's packets into a store. */
function runVehicle(durationMs: number, models: Record<string, SignalModel>) {
  const samples = Object.entries(models).flatMap(([name, { getCarMs, getIngestMs = (ms) => ms, intervalMs = 20 }]) =>
    Array.from({ length: Math.ceil(durationMs / intervalMs) }, (_, index) => {
      const trueMs = index * intervalMs;
      return { name, trueMs, carUs: Math.round(getCarMs(trueMs) * 1000), ingestMs: getIngestMs(trueMs) };
    }),
  );
  const builder = new PacketBuilder('car');
  const telemetry = createTelemetryStore();
  const getVehicle = () => telemetry.getState().vehicles.get('car');
  const getTraces = (names = Object.keys(models)) =>
    names.map((name) => ({ name, vehicle: getVehicle(), series: getVehicle().signals.get(name) }));
  const samplesByFlush = Map.groupBy(
    samples.sort((a, b) => a.ingestMs - b.ingestMs),
    ({ ingestMs }) => Math.floor(ingestMs / 100),
  );
  const maxAgesMs = new Map<string, number>();
  for (let flushIndex = 0; flushIndex < durationMs / 100 + 30; flushIndex++) {
    const batch = samplesByFlush.get(flushIndex) ?? [];
    builder.addBatch({
      vehicle: 'car',
      origin: 'live',
      names: batch.map(({ name }) => name),
      carUs: batch.map(({ carUs }) => carUs),
      ingestUs: batch.map(({ ingestMs }) => START_US + ingestMs * 1000),
      values: batch.map(({ trueMs }) => trueMs),
    });
    builder.clock.advanceTime(100_000);
    mergeBatch(telemetry, unpackPacket(builder.takePacket('live')));
    if (flushIndex < 30 || flushIndex * 100 >= durationMs) continue;
    // Drawing after each flush exercises the incremental search for steps.
    createClockAnnotations(getTraces(), ALL_TIME);
    for (const trace of getTraces()) {
      const ageMs = flushIndex * 100 - readLatestValue(trace, START_US + flushIndex * 100_000).value;
      maxAgesMs.set(trace.name, Math.max(maxAgesMs.get(trace.name) ?? 0, ageMs));
    }
  }
  const vehicle = getVehicle();
  /** The largest distance between where a sample from `fromMs` on is drawn and when it was measured. */
  const getMaxErrorMs = (name: string, fromMs = 0) => {
    const { timeUs, values } = vehicle.signals.get(name).slice();
    const getErrorMs = (index) => Math.abs((timeUs[index] + vehicle.clock.offsetUs - START_US) / 1000 - values[index]);
    return values.reduce((max, trueMs, index) => (trueMs < fromMs ? max : Math.max(max, getErrorMs(index))), 0);
  };
  for (const [name, expected] of Map.groupBy(samples, (sample) => sample.name))
    expect(vehicle.signals.get(name).length).toBe(expected.length);
  return {
    vehicle,
    maxAgesMs,
    getMaxErrorMs,
    getLabels: (names?: string[]) => createClockAnnotations(getTraces(names), ALL_TIME).map(({ label }) => label),
    countBreaks: (name: string) => {
      const series = vehicle.signals.get(name);
      return series.slice().values.filter((_, index) => index > 0 && isGapBefore(series, index)).length;
    },
  };
}

const uptime = { getCarMs: (ms) => ms };
const restartAt20s = { getCarMs: (ms) => (ms < 20_000 ? ms : ms - 20_000) };

test.each([20, 1000, 5000])('one ECU that restarts and sends every %i ms is current within 3 s', (intervalMs) => {
  const run = runVehicle(36_000, { speed: uptime, cell_temp: { ...restartAt20s, intervalMs } });
  expect(run.maxAgesMs.get('cell_temp')).toBeLessThan(intervalMs + 2500);
  expect(run.getMaxErrorMs('cell_temp')).toBeLessThan(20);
  expect([run.countBreaks('speed'), run.getMaxErrorMs('speed')]).toEqual([0, 0]);
  expect(run.getLabels()).toEqual(['car clock step −20 s (cell_temp)']);
  expect(run.getLabels(['speed'])).toEqual([]);
});

test.each([200, 500, 1000])('a restart is found behind a radio that sends a batch every %i ms', (batchMs) => {
  const getIngestMs = (ms) => Math.ceil(ms / batchMs) * batchMs;
  const run = runVehicle(36_000, { speed: { ...uptime, getIngestMs }, cell_temp: { ...restartAt20s, getIngestMs } });
  expect(run.maxAgesMs.get('cell_temp')).toBeLessThan(3000);
  expect(run.getMaxErrorMs('cell_temp')).toBeLessThan(50);
  expect(run.getLabels()).toEqual(['car clock step −20 s (cell_temp)']);
});

test('signals of one clock with different latencies stay on one clock when it restarts', () => {
  const run = runVehicle(30_000, { speed: restartAt20s, gps: { ...restartAt20s, getIngestMs: (ms) => ms + 400 } });
  expect(run.getMaxErrorMs('gps')).toBeLessThan(20);
  expect(run.getLabels()).toEqual(['car clock step −20 s']);
});

test.each([
  ['speed', 'cell_temp'],
  ['cell_temp', 'speed'],
])('an ECU that is 5 s behind is current and aligned, when the order is %s, %s', (...names) => {
  const models = { speed: uptime, cell_temp: { getCarMs: (ms) => ms - 5000 } };
  const run = runVehicle(20_000, Object.fromEntries(names.map((name) => [name, models[name]])));
  for (const name of names) expect([run.maxAgesMs.get(name), run.getMaxErrorMs(name)]).toEqual([0, 0]);
  expect(run.getLabels()).toEqual([]);
  expect(getRunningClocks(run.vehicle).map(({ signalNames }) => signalNames)).toEqual(names.map((name) => [name]));
});

test.each([
  ['in one burst', () => 20_000],
  ['beside its live samples, as late as the other ECU is behind', (ms) => ms + 5000],
  ['at twice the normal rate', (ms) => 15_000 + (ms - 10_000) / 2],
])('a signal that is uploaded late %s fills its past', (_, getLateMs) => {
  const getIngestMs = (ms) => (ms >= 10_000 && ms < 15_000 ? getLateMs(ms) : ms);
  const run = runVehicle(30_000, {
    speed: { ...uptime, getIngestMs },
    cell_temp: { getCarMs: (ms) => ms - 5000, getIngestMs },
    other: { getCarMs: (ms) => ms - 5000 },
  });
  expect(['speed', 'cell_temp'].map((name) => run.getMaxErrorMs(name))).toEqual([0, 0]);
  expect(run.getLabels()).toEqual([]);
});

test.each([
  [800, 'alone', {}],
  [800, 'beside another ECU', { speed: { getCarMs: (ms) => ms + 3_600_000 } }],
  [800, 'beside an ECU that started with it', { speed: uptime }],
  [400, 'alone', {}],
])('each sample of a %i ms boot loop, %s, is drawn where it was measured', (periodMs, _, otherModels) => {
  const run = runVehicle(12 * periodMs, { cell_temp: { getCarMs: (ms) => ms % periodMs }, ...otherModels });
  expect([run.getMaxErrorMs('cell_temp'), run.countBreaks('cell_temp')]).toEqual([0, 11]);
  expect(run.getLabels(['cell_temp'])).toEqual(Array(11).fill(`car clock step −${periodMs} ms`));
});

test.each([1.005, 0.995])('an ECU whose clock runs at %d times the rate of another stays aligned', (rate) => {
  const run = runVehicle(400_000, {
    speed: { ...uptime, intervalMs: 200 },
    cell_temp: { getCarMs: (ms) => 60_000 + ms * rate, intervalMs: 200 },
  });
  expect(run.getMaxErrorMs('cell_temp')).toBeLessThan(400);
  expect(run.countBreaks('speed')).toBe(0);
});

test.each([
  [[0], ''],
  [[3_600_000], 'clock +60 min'],
  [[-START_US / 1000], 'uptime clock'],
  [[0, -5000], '2 clocks, up to −5 s'],
  [[0, -START_US / 1000], '2 clocks, 1 on uptime'],
  [[30_000, -START_US / 1000], '2 clocks, 1 on uptime, up to +30 s'],
])('clocks that are off by %j ms are summarized as "%s"', (errorsMs, expected) => {
  const models = errorsMs.map((errorMs) => [`signal${errorMs}`, { getCarMs: (ms) => START_US / 1000 + errorMs + ms }]);
  const { vehicle } = runVehicle(3000, Object.fromEntries(models));
  expect(formatClockSummary(getRunningClocks(vehicle).map(({ segment }) => segment))).toBe(expected);
});

test('a math channel of two clocks changes segment only where one of them steps', () => {
  const { vehicle } = runVehicle(30_000, {
    voltage: { getCarMs: (ms) => ms + 60_000 },
    current: { ...restartAt20s, intervalMs: 50 },
  });
  const segmentIds = [];
  for (const cursor = new MergedCursor([...vehicle.signals.values()], ALL_TIME); cursor.next();)
    if (cursor.validCount === 2 && cursor.segmentId !== segmentIds.at(-1)) segmentIds.push(cursor.segmentId);
  expect(segmentIds).toHaveLength(2);
});

test('an ECU that is 5 s behind does not shorten a silence of the car', () => {
  const tracker = new SilenceTracker();
  for (let atUs = 0; atUs < 30e6; atUs += 1e5) {
    if (atUs > 10e6 && atUs < 20e6) continue;
    tracker.addSamples(['a', 'b', 'a'], [atUs, atUs - 5e6, atUs + 2], [atUs, atUs + 1, atUs + 2], 30e6);
  }
  expect(tracker.getSilences(30e6).at(-1)).toEqual({ fromUs: 10e6 + 2, toUs: 20e6 });
});
