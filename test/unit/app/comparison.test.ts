import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { GestureDeferral } from '../../../src/app/rendering/canvas/gesture-deferral';
import { getTraceExtremes } from '../../../src/app/rendering/plot/trace-extremes';
import { createOverlay } from '../../../src/app/rendering/traces/create-overlay';
import { readValueAt } from '../../../src/app/rendering/traces/reading';
import { Session } from '../../../src/app/session/session';
import { SessionManager } from '../../../src/app/session/session-manager';
import { createTelemetryStore, mergeBatch } from '../../../src/app/session/telemetry';
import { estimatePendingSamples } from '../../../src/app/sources/shared/pending-samples';
import { allocateSampleBudgets, assertCapacity } from '../../../src/app/sources/shared/sample-budgets';
import { MinMaxBuckets } from '../../../src/series/buckets';
import { createColumns } from '../../../src/series/columns';
import { createMemoryArchive, openArchive } from '../../support/memory-archive';

function createSession(kind: 'live' | 'log' | 'run', sampleCount = 0) {
  const source = { isLive: kind === 'live', name: 'a.csv', setSampleBudget: kind === 'log' ? undefined : () => {} };
  const session = new Session(60e6, () => source);
  session.vehicleSelection.setState({ vehicles: ['car'] });
  session.telemetry.setState({ vehicles: new Map([['car', { signals: new Map([['x', { length: sampleCount }]]) }]]) });
  return session;
}

test('after any operations, exactly the shown sessions are open, each announced once and with its own style', async () => {
  const operation = fc.tuple(fc.constantFrom('activate', 'compare', 'makeMain', 'close'), fc.nat(4));
  const property = fc.property(fc.array(operation, { maxLength: 30 }), (operations) => {
    const live = createSession('live');
    const sessions = new SessionManager(live);
    const announced = [];
    sessions.opened.subscribe((session) => announced.push(session));
    const usedLogs = new Set();
    for (const [method, index] of operations) {
      const isAdded = method === 'activate' || method === 'compare';
      const session = [live, ...sessions.listShown()][index] ?? (isAdded ? createSession('log') : live);
      if (session !== live) usedLogs.add(session);
      sessions[method](session);
      const shown = sessions.listShown();
      expect(new Set(shown).size).toBe(shown.length);
      expect(new Set(sessions.compared.getState().map(({ styleIndex }) => styleIndex)).size).toBe(shown.length - 1);
      for (const log of usedLogs) expect(log.closeSignal.aborted).toBe(!shown.includes(log));
    }
    expect(live.closeSignal.aborted).toBe(false);
    expect(announced.map(({ id }) => id)).toEqual(Array.from(usedLogs, ({ id }) => id));
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test('runs keep their offsets from one another when another becomes the main one', () => {
  const [live, first, second] = ['live', 'log', 'log'].map((kind) => createSession(kind));
  const sessions = new SessionManager(live);
  for (const [session, offsetUs] of [
    [first, 3],
    [second, 10],
  ]) {
    sessions.compare(session);
    sessions.updateRun(session, { offsetUs });
  }
  sessions.makeMain(first);
  expect(sessions.compared.getState().map(({ session, offsetUs }) => [session.id, offsetUs])).toEqual([
    [live.id, -3],
    [second.id, 7],
  ]);
});

test('the logs and the budgets of the other sessions never exceed the total, unless that is reported', async () => {
  const counts = fc.array(fc.nat(400), { maxLength: 3 });
  const property = fc.property(fc.nat(1_000), counts, fc.nat(3), (liveCount, logCounts, runCount) => {
    const live = createSession('live', liveCount);
    const runs = Array.from({ length: runCount }, () => createSession('run', 900));
    const shown = [...logCounts.map((count) => createSession('log', count)), ...runs];
    const { budgets, excessCount } = allocateSampleBudgets(live, shown, 1_000);
    const totalCount = [...logCounts, ...budgets.values()].reduce((sum, count) => sum + count);
    expect(totalCount > 1_000).toBe(excessCount > 0);
    expect(budgets.get(live)).toBeGreaterThanOrEqual(Math.min(liveCount, 500));
  });
  await fc.assert(property, { seed: 1 });
});

test('a log that does not fit, and a seventh run, are refused, but one log of any size opens alone', () => {
  const live = createSession('live', 4e6);
  expect(() => assertCapacity(live, [createSession('log', 9e6)], createSession('log', 7e6))).not.toThrow();
  expect(() => assertCapacity(live, [createSession('log', 9e6)], createSession('log', 9.5e6))).toThrow(
    'Comparing a.csv needs 2.5 million samples more than the 20 million that the page can hold.',
  );
  expect(() => assertCapacity(live, [createSession('log', 9e6)], createSession('log', 7e6), 2e6)).toThrow(
    'needs 2 million',
  );
  expect(() => assertCapacity(live, Array(6).fill(live), createSession('run'))).toThrow('at most 6 runs');
  expect(() => assertCapacity(live, [], createSession('log', 30e6))).not.toThrow();
});

test.each([
  ['inputs with the same timestamps', { sum: 'a + b' }, undefined, 100],
  ['inputs with different timestamps', { sum: 'a + slow' }, undefined, 110],
  ['a channel of a later channel', { outer: 'inner * b', inner: '2 * slow' }, undefined, 120],
  ['an absent input, a cycle and a raw name', { p: 'a + absent', q: 'r', r: 'q', b: 'a' }, undefined, 0],
  [
    'the lap channels',
    {},
    { source: { kind: 'counter', signal: 'slow' }, distance: { kind: 'distance', signal: 'a' } },
    400,
  ],
])('the samples that are yet to be computed are estimated for %s', (_, expressions, laps, expectedCount) => {
  const createSignal = (name, length, startUs) => {
    const timesUs = Array.from({ length }, (_, index) => startUs + 10 * index);
    return { name, columns: createColumns(timesUs, timesUs) };
  };
  const telemetry = createTelemetryStore();
  const signals = [createSignal('a', 100, 0), createSignal('b', 100, 0), createSignal('slow', 10, 5)];
  mergeBatch(telemetry, { vehicle: 'car', clock: { offsetUs: 0, segments: [] }, signals });
  const channels = Object.entries(expressions).map(([name, expression]) => ({ name, expression }));
  expect(estimatePendingSamples(telemetry.getState().vehicles.get('car'), channels, laps)).toBe(expectedCount);
});

test("a server's run unloads to fit a smaller budget, and its summaries are shifted with its samples", async () => {
  const startUs = 1_800_000_000e6;
  const samples = Array.from({ length: 10_000 }, (_, index) => {
    const atUs = startUs + index * 1e5;
    return { carUs: atUs, ingestUs: atUs, value: index / 10 };
  });
  const range = { fromUs: startUs, toUs: startUs + 1_000e6 };
  const { session, vehicle, settle } = await openArchive(createMemoryArchive({ x: samples }), range);
  session.subscriptions.declare('test', { patterns: ['x'] });
  session.view.showSpan({ fromUs: startUs, toUs: startUs + 20e6 });
  await settle();
  const series = vehicle.signals.get('x');
  expect(series.length).toBe(10_000);
  session.source.setSampleBudget(1_000);
  await settle();
  expect(series.length).toBe(800);

  // The overlay starts at 0, and its value is the time in seconds.
  const overlay = createOverlay({ session, vehicleId: 'car' }, 'Run', -startUs);
  const trace = { vehicle: overlay.vehicle, series };
  const unloadedSpan = { fromUs: 500e6, toUs: 600e6 };
  expect(readValueAt(trace, 10e6).value).toBe(10);
  expect(readValueAt(trace, 550e6).state).toBe('missing');
  expect(getTraceExtremes(trace, unloadedSpan)).toEqual({ min: expect.closeTo(500, -1), max: expect.closeTo(600, -1) });
  const buckets = new MinMaxBuckets();
  buckets.fill(series, trace.vehicle.clock.offsetUs, { first: 5, count: 1, bucketUs: 100e6 }, false, -startUs);
  expect([buckets.min[0], buckets.max[0]]).toEqual([expect.closeTo(500, -1), expect.closeTo(600, -1)]);
  expect(overlay.describeMissingData(['x', 'y'], unloadedSpan)).toBe('no y, not fully loaded');
  expect(overlay.describeMissingData(['x'], { fromUs: 0, toUs: 20e6 })).toBe('');
});

test('a slow redraw is postponed until the paused view is still, and a fast one is not', () => {
  const steps = [
    [0, 0],
    [1_000, 1],
    [1_016, 2],
    [1_100, 2],
    [1_300, 2],
  ];
  const listDeferrals = (redrawMs) => {
    const deferral = new GestureDeferral();
    return steps.map(([nowMs, fromUs]) =>
      deferral.shouldDefer({ isLive: false, span: { fromUs, toUs: 9 } }, nowMs, redrawMs),
    );
  };
  expect(listDeferrals(40)).toEqual([false, true, true, true, false]);
  expect(listDeferrals(2)).not.toContain(true);
});
