import { expect, it } from 'vitest';
import { createCsvBlob } from '../../../src/app/features/export/csv-file';
import { takeSnapshot } from '../../../src/app/features/export/snapshot';
import { Session } from '../../../src/app/session/session';
import { createTelemetryStore, iterateAllSeries, mergeBatch } from '../../../src/app/session/telemetry';
import { LogSource } from '../../../src/app/sources/log/log-source';
import { prepareLog } from '../../../src/app/sources/log/prepare';
import { readLog } from '../../../src/logs/read-log';
import { createColumns } from '../../../src/series/columns';

it('exports each sample that was loaded at the start exactly once while more samples arrive', async () => {
  const telemetry = createTelemetryStore();
  const mergeSamples = (timesUs) => {
    const signals = ['a', 'b'].map((name) => ({ name, columns: createColumns(timesUs, timesUs) }));
    mergeBatch(telemetry, { vehicle: 'car', clock: { offsetUs: 0, segments: [] }, signals });
  };
  const loadedUs = Array.from({ length: 250_000 }, (_, index) => 10 + 2 * index);
  mergeSamples(loadedUs);
  const selections = [...iterateAllSeries(telemetry.getState())].map((entry) => ({ ...entry, unit: '' }));
  const snapshots = await takeSnapshot(selections, { fromUs: 5, toUs: 1e9 }, false, async () => mergeSamples([1, 1e6]));
  const rows = (await createCsvBlob(snapshots, { kind: 'long' }, () => {}).text()).trim().split('\n').slice(1);
  const expected = ['a', 'b'].flatMap((name) => loadedUs.map((atUs) => `car,${name},${atUs},${atUs}`));
  expect(rows.join() === expected.join()).toBe(true);
});

const createSegment = (id, shiftUs, lastIngestUs) => ({
  id,
  shiftUs,
  delayUs: shiftUs,
  firstIngestUs: 0,
  lastIngestUs,
});

/** Exports one car and returns the CSV rows. `onYield` runs after each copied chunk. */
async function exportRows(clock, signals, format, onYield = (_telemetry) => {}) {
  const telemetry = createTelemetryStore();
  mergeBatch(telemetry, { vehicle: 'car', clock, signals });
  const selections = [...iterateAllSeries(telemetry.getState())].map((entry) => ({ ...entry, unit: '' }));
  const snapshots = await takeSnapshot(selections, { fromUs: 0, toUs: 1e9 }, true, async () => onYield(telemetry));
  return (await createCsvBlob(snapshots, format, () => {}).text()).trim().split('\n').slice(1);
}

it("keeps the columns of a wide CSV aligned when the car's clock steps during the export", async () => {
  const signals = ['a', 'b', 'c'].map((name) => ({ name, columns: createColumns([10e6, 11e6], [1, 2]) }));
  const initialClock = { offsetUs: 0, segments: [createSegment(0, 0, 11e6)] };
  const clocks = [initialClock, { offsetUs: 0, segments: [...initialClock.segments, createSegment(1, 5e6, 12e6)] }];
  let yieldCount = 0;
  const rows = await exportRows(initialClock, signals, { kind: 'wide', rateHz: 1 }, (telemetry) =>
    mergeBatch(telemetry, { vehicle: 'car', clock: clocks[Math.min(yieldCount++, 1)], signals: [] }),
  );
  expect(rows.map((row) => row.split(',').slice(2).join())).toEqual(['1,1,1', '2,2,2']);
});

it("keeps the car's timestamps when a copied sample's clock segment is evicted during the export", async () => {
  const clock = { offsetUs: 0, segments: [createSegment(0, 5e6, 10e6), createSegment(1, 0, 20e6)] };
  const signals = [{ name: 'a', columns: createColumns([10e6, 20e6], [1, 2], [0, 1]) }];
  const rows = await exportRows(clock, signals, { kind: 'long' }, (telemetry) =>
    mergeBatch(telemetry, { vehicle: 'car', clock: { ...clock, segments: clock.segments.slice(1) }, signals: [] }),
  );
  expect(rows).toEqual(['car,a,5000000,1', 'car,a,20000000,2']);
});

it.each([
  ['mostly slow', 300, 40],
  ['mostly fast', 40, 3_000],
])(
  'leaves wide CSV cells empty exactly where the chart has a gap, in a signal that is %s',
  async (_, slowCount, fastCount) => {
    const fastUs = Array.from({ length: fastCount }, (_, index) => index * 10_000);
    const slowUs = Array.from({ length: slowCount }, (_, index) => fastUs.at(-1) + 10_000 + (index + 2) * 1e6);
    const signals = [
      { name: 'a', columns: createColumns([...fastUs, ...slowUs], Array(fastCount + slowCount).fill(1)) },
    ];
    const rows = await exportRows({ offsetUs: 0, segments: [] }, signals, { kind: 'wide', rateHz: 10 });
    expect(rows).toContain(`car,${slowUs[0] - 1e6},`);
    expect(rows).toContain(`car,${slowUs.at(-1) - 0.5e6},1`);
  },
);

it('stores a log without copying it, and shifts one with negative times to start at zero', async () => {
  const { log } = await readLog(new Blob(['Time (s),Speed\n-1.0,5\n0.5,6\n']), { defaultVehicle: 'car' });
  const telemetry = createTelemetryStore();
  for (const batch of prepareLog(log).batches) mergeBatch(telemetry, batch);
  const [{ vehicle, series }] = iterateAllSeries(telemetry.getState());
  expect(series.values).toBe(log.vehicles[0].signals[0].values);
  expect([...series.slice().timeUs]).toEqual([-1e6, 0.5e6]);
  expect(vehicle.clock.offsetUs).toBe(1e6);
});

it('opens a log on its densest span despite an outlying timestamp, and plays from the cursor', () => {
  let nowMs = 0;
  const session = new Session(60e6, (owner) => new LogSource(owner, 'run', [], () => nowMs));
  const { source, view } = session;
  const columns = createColumns([1e6, 2e6, 9e6, 3e13], [1, 2, 3, 4]);
  session.merge({ vehicle: 'car', clock: { offsetUs: 0, segments: [] }, signals: [{ name: 'a', columns }] });
  source.initializeSpan();
  expect(view.getSpan().toUs / 1e6).toBeCloseTo(9);
  view.placeCursor(2e6);
  view.goLive();
  nowMs = 1000;
  source.setSpeed(2);
  nowMs = 2000;
  expect(source.nowUs()).toBe(5e6);
  view.pause();
});

it.each([1, 1_000])(
  'exports the same samples for every signal when %i backfills arrive during the export',
  async (backfillCount) => {
    const createSignals = (timesUs) => ['a', 'b'].map((name) => ({ name, columns: createColumns(timesUs, timesUs) }));
    const clock = { offsetUs: 0, segments: [] };
    const backfilledUs = [];
    const rows = await exportRows(clock, createSignals([1, 1e6]), { kind: 'long' }, (telemetry) => {
      if (backfilledUs.length === backfillCount) return;
      backfilledUs.push(2 + backfilledUs.length);
      mergeBatch(telemetry, { vehicle: 'car', clock, signals: createSignals(backfilledUs) });
    });
    expect(backfilledUs.length).toBe(Math.min(backfillCount, 6));
    expect(rows).toEqual(
      ['a', 'b'].flatMap((name) => [1, ...backfilledUs, 1e6].map((atUs) => `car,${name},${atUs},${atUs}`)),
    );
  },
);
