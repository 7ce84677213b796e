import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { readValueAt } from '../../../src/app/rendering/traces/reading';
import { SampleBudgetError } from '../../../src/app/session/retention';
import { getTraceCoverage } from '../../../src/app/session/trace-coverage';
import { PacketBuilder, unpackPacket } from '../../../src/app/sources/shared/packet-builder';
import { MinMaxBuckets } from '../../../src/series/buckets';
import { createCarTimeConverter } from '../../../src/series/car-clock';
import { createMemoryArchive, openArchive, type StoredSample } from '../../support/memory-archive';

const START_US = 1_800_000_000e6;
const DELAY_US = 20_000;
const atS = (seconds: number) => START_US + Math.round(seconds * 1e6);
const toSpan = (fromS: number, toS: number) => ({ fromUs: atS(fromS), toUs: atS(toS) });

/** `getValue` returns undefined for no sample. */
function createSamples(lengthS, rateHz, getValue, getCarUs = (seconds) => atS(seconds) - DELAY_US): StoredSample[] {
  return Array.from({ length: lengthS * rateHz }, (_, index) => index / rateHz)
    .map((seconds) => ({ carUs: getCarUs(seconds), ingestUs: atS(seconds), value: getValue(seconds) }))
    .filter(({ value }) => value !== undefined);
}

function getStoredPairs(vehicle, name: string, span?) {
  const { timeUs, values, segmentIds } = vehicle.signals.get(name).slice(span);
  const toCarUs = createCarTimeConverter(vehicle.clock);
  return Array.from(timeUs, (atUs: number, index) => [toCarUs(atUs, segmentIds[index]), values[index]]);
}

const toPairs = (samples: StoredSample[]) => samples.map(({ carUs, value }) => [carUs, value]);

function drawColumns(vehicle, name: string, fromS: number, toS: number, count: number) {
  const buckets = new MinMaxBuckets();
  const bucketUs = ((toS - fromS) * 1e6) / count;
  buckets.fill(
    vehicle.signals.get(name),
    vehicle.clock.offsetUs,
    { first: atS(fromS) / bucketUs, count, bucketUs },
    false,
  );
  return Array.from({ length: count }, (_, index) =>
    buckets.min[index] > buckets.max[index] ? null : [buckets.min[index], buckets.max[index]],
  );
}

test('fetches a signal when it is first declared, and then has each sample once', async () => {
  const signals = { speed: createSamples(100, 10, Math.sin), rpm: createSamples(100, 10, Math.cos) };
  const archive = createMemoryArchive(signals);
  const { session, vehicle, settle, getState } = await openArchive(archive, toSpan(0, 100));
  await settle();
  expect([[...vehicle.signals.keys()], archive.sampleQueries]).toEqual([['speed', 'rpm'], []]);

  session.subscriptions.declare('page', { patterns: ['sp*'] });
  await settle();
  expect(getStoredPairs(vehicle, 'speed')).toEqual(toPairs(signals.speed));
  expect(vehicle.signals.get('rpm').length).toBe(0);

  session.subscriptions.declare('analysis', { patterns: ['rpm'] });
  expect(getState().analysisInputState).toBe('loading');
  await settle();
  expect(getStoredPairs(vehicle, 'rpm')).toEqual(toPairs(signals.rpm));
  expect(archive.sampleQueries.map(({ names }) => names)).toEqual([['speed'], ['rpm']]);
  expect(getState()).toEqual({
    progress: undefined,
    extent: 'range',
    analysisInputState: 'complete',
    error: undefined,
  });
});

test('before the raw samples arrive, a chart has every spike and gap, and no value is read from a summary', async () => {
  const spikes = new Map([
    [100.01, 500],
    [400.5, -500],
  ]);
  const archive = createMemoryArchive({
    fast: createSamples(600, 100, (seconds) =>
      seconds >= 200 && seconds < 220 ? undefined : (spikes.get(seconds) ?? 0),
    ),
    slow: createSamples(600, 0.25, (seconds) => (seconds >= 200 && seconds < 260 ? undefined : 1)),
  });
  const { promise, resolve } = Promise.withResolvers<void>();
  archive.beforeSamples = () => promise;
  const { session, vehicle, settle } = await openArchive(archive, toSpan(0, 600));
  session.subscriptions.declare('page', { patterns: ['*'] });
  await settle();
  const trace = { vehicle, series: vehicle.signals.get('fast') };
  const columns = drawColumns(vehicle, 'fast', 0, 600, 300);
  expect([trace.series.length, columns[50], columns[200], columns[105]]).toEqual([0, [0, 500], [-500, 0], null]);
  const slowColumns = drawColumns(vehicle, 'slow', 0, 600, 300);
  expect([slowColumns.slice(0, 98).includes(null), slowColumns[115]]).toEqual([false, null]);
  expect(readValueAt(trace, atS(300)).state).toBe('missing');

  resolve();
  await settle();
  expect(trace.series.unloaded).toBeUndefined();
  expect(readValueAt(trace, atS(100.01))).toMatchObject({ state: 'fresh', value: 500 });
});

test('a restart of one clock, a silence and a missing span look as they do live', async () => {
  const getValue = (seconds) =>
    (seconds >= 60 && seconds < 70) || (seconds >= 80 && seconds < 85) ? undefined : seconds;
  const getUptimeUs = (seconds) => Math.round((seconds < 30 ? seconds + 500 : seconds - 30) * 1e6);
  const signals = { speed: createSamples(100, 20, getValue), cell: createSamples(100, 20, getValue, getUptimeUs) };
  const { session, vehicle, settle } = await openArchive(
    createMemoryArchive(signals, [toSpan(80, 85)]),
    toSpan(0, 100),
  );
  session.subscriptions.declare('page', { patterns: ['*'] });
  await settle();

  const liveBuilder = new PacketBuilder('car');
  for (const [index, { ingestUs, value }] of signals.speed.entries()) {
    const carUs = [signals.speed[index].carUs, signals.cell[index].carUs];
    liveBuilder.addBatch({
      vehicle: 'car',
      origin: 'live',
      names: ['speed', 'cell'],
      carUs,
      ingestUs: [ingestUs, ingestUs],
      values: [value, value],
    });
  }
  const liveBatch = unpackPacket(liveBuilder.takePacket('live'));
  expect(vehicle.clock).toEqual(liveBatch.clock);
  expect(vehicle.clock.segments).toHaveLength(3);
  for (const { name, columns } of liveBatch.signals) expect(vehicle.signals.get(name).slice()).toEqual(columns);
  expect(getTraceCoverage([{ vehicle, name: 'speed' }], session.telemetry.getState().coverage)).toEqual([
    { ...toSpan(0, 59.95), kind: 'live' },
    { ...toSpan(59.95, 70), kind: 'silent' },
    { ...toSpan(70, 79.95), kind: 'live' },
    { ...toSpan(79.95, 80), kind: 'silent' },
    { ...toSpan(80, 85), kind: 'lost' },
    { ...toSpan(85, 100), kind: 'live' },
  ]);
});

test('a range over the sample budget stays within it, and has every sample in view, wherever the view moves', async () => {
  const lengthS = 8 * 3_600;
  const sampleBudget = 4_000;
  const signals = {
    speed: createSamples(lengthS, 1, (seconds) => seconds),
    rpm: createSamples(lengthS, 0.5, Math.cos),
    lap: createSamples(lengthS, 0.05, Math.floor),
  };
  const { session, vehicle, settle, getState } = await openArchive(createMemoryArchive(signals), toSpan(0, lengthS), {
    sampleBudget,
  });
  session.subscriptions.declare('page', { patterns: ['speed', 'rpm'] });
  session.subscriptions.declare('analysis', { patterns: ['lap'] });
  await settle();
  expect(getState()).toMatchObject({ extent: 'cursor', analysisInputState: 'complete' });
  expect(drawColumns(vehicle, 'speed', 0, lengthS, 100).includes(null)).toBe(false);

  const views = await fc.sample(fc.tuple(fc.nat(lengthS - 1_500), fc.integer({ min: 10, max: 1_500 })), {
    numRuns: 40,
    seed: 17,
  });
  for (const [fromS, visibleS] of views) {
    const span = toSpan(fromS, fromS + visibleS);
    session.view.showSpan(span);
    await settle();
    const expected = signals.speed.filter(({ carUs }) => carUs >= span.fromUs && carUs < span.toUs);
    expect(getStoredPairs(vehicle, 'speed', span)).toEqual(toPairs(expected));
    expect([...vehicle.signals.values()].reduce((count, { length }) => count + length, 0)).toBeLessThan(
      sampleBudget * 1.02,
    );
    expect(getState()).toMatchObject({ extent: 'view', progress: undefined });
  }
  expect(getStoredPairs(vehicle, 'lap')).toEqual(toPairs(signals.lap));
});

test('a failed request is reported and repeated, and nothing is marked as lost', async () => {
  const signals = { speed: createSamples(10, 10, Math.sin) };
  const archive = createMemoryArchive(signals);
  archive.beforeSamples = () => Promise.reject(new Error('the server is not responding'));
  const { session, vehicle, settle, getState } = await openArchive(archive, toSpan(0, 10));
  session.subscriptions.declare('page', { patterns: ['speed'] });
  await settle();
  expect(getState()).toMatchObject({ error: 'the server is not responding', progress: 0 });
  expect(session.telemetry.getState().coverage[0].spans).toEqual([{ ...toSpan(0, 10), kind: 'pending' }]);
  archive.beforeSamples = async () => {};
  await vi.advanceTimersByTimeAsync(1_000);
  expect([getState().error, getStoredPairs(vehicle, 'speed')]).toEqual([undefined, toPairs(signals.speed)]);
});

test('an export loads signals that no panel uses, and is refused over the sample budget', async () => {
  const signals = { speed: createSamples(1_000, 1, Math.sin), rpm: createSamples(1_000, 1, Math.cos) };
  const archive = createMemoryArchive(signals);
  const { session, vehicle, settle } = await openArchive(archive, toSpan(0, 1_000), { sampleBudget: 1_500 });
  const loadAll = async (span) => {
    const result = session.source
      .loadSamples(() => true, span, { signal: new AbortController().signal, onProgress() {} })
      .catch((error) => error);
    await settle();
    return result;
  };
  expect(await loadAll(toSpan(0, 1_000))).toBeInstanceOf(SampleBudgetError);
  expect(archive.sampleQueries).toEqual([]);
  expect(await loadAll(toSpan(100, 600))).toBeUndefined();
  expect(getStoredPairs(vehicle, 'rpm')).toEqual(toPairs(signals.rpm.slice(100, 600)));
});

test('two sessions of one archive load and close independently', async () => {
  const signals = { speed: createSamples(20, 10, Math.sin) };
  const archive = createMemoryArchive(signals);
  const [first, second] = [await openArchive(archive, toSpan(0, 10)), await openArchive(archive, toSpan(10, 20))];
  first.session.close();
  for (const { session } of [first, second]) session.subscriptions.declare('page', { patterns: ['speed'] });
  await second.settle();
  expect(getStoredPairs(first.vehicle, 'speed')).toEqual([]);
  expect(getStoredPairs(second.vehicle, 'speed')).toEqual(toPairs(signals.speed.slice(100)));
});
