import { expect, test } from 'vitest';
import { createCsvBlob } from '../../../src/app/features/export/csv-file';
import { takeSnapshot } from '../../../src/app/features/export/snapshot';
import { createTelemetryStore, iterateAllSeries, mergeBatch } from '../../../src/app/session/telemetry';
import { createColumns } from '../../../src/series/columns';

/** A signal whose value is its time in seconds, at `rateHz` from 0 to 20 s, wherever `isSent` is true. */
function createSignal(name, rateHz, isSent = (_timeS) => true) {
  const timesS = Array.from({ length: 20 * rateHz + 1 }, (_, index) => index / rateHz).filter(isSent);
  return {
    name,
    columns: createColumns(
      timesS.map((timeS) => Math.round(timeS * 1e6)),
      timesS,
    ),
  };
}

/** Returns the lines of a wide CSV at 10 Hz, from `fromS` to `toS` inclusive on the shared axis. */
async function exportLines(vehicles, fromS, toS) {
  const telemetry = createTelemetryStore();
  for (const { vehicle = 'car', offsetUs = 0, signals } of vehicles)
    mergeBatch(telemetry, { vehicle, clock: { offsetUs, segments: [] }, signals });
  const selections = [...iterateAllSeries(telemetry.getState())].map((entry) => ({ ...entry, unit: '' }));
  const span = { fromUs: Math.round(fromS * 1e6), toUs: Math.round(toS * 1e6) + 1 };
  const snapshots = await takeSnapshot(selections, span, true, async () => {});
  return (await createCsvBlob(snapshots, { kind: 'wide', rateHz: 10 }, () => {}).text()).trim().split('\n');
}

test('a slow signal has its value in the first and last rows of a span', async () => {
  const lines = await exportLines([{ signals: [createSignal('fast', 100), createSignal('slow', 1)] }], 10.8, 11.2);
  expect(lines.slice(1)).toEqual([
    'car,10800000,10.8,10',
    'car,10900000,10.9,10',
    'car,11000000,11,11',
    'car,11100000,11.1,11',
    'car,11200000,11.2,11',
  ]);
});

test('a signal with no sample in the span keeps its column, which is empty only in a gap', async () => {
  const signals = [
    createSignal('fast', 100),
    createSignal('slow', 1),
    createSignal('newest', 1, (timeS) => timeS <= 10),
    createSignal('interrupted', 10, (timeS) => timeS < 8 || timeS > 12),
    createSignal('stopped', 10, (timeS) => timeS < 8),
  ];
  const [header, ...rows] = await exportLines([{ signals }], 10.2, 10.4);
  expect(header).toMatch(/fast,slow,newest,interrupted,stopped$/);
  expect(rows).toEqual(['car,10200000,10.2,10,10,,', 'car,10300000,10.3,10,10,,', 'car,10400000,10.4,10,10,,']);
});

test("two cars' rows for one moment have the same timestamp, whatever their clocks", async () => {
  const signals = [createSignal('time', 100)];
  const lines = await exportLines(
    [
      { vehicle: 'a', signals },
      { vehicle: 'b', offsetUs: 530_000, signals },
    ],
    10,
    10.1,
  );
  expect(lines.slice(1)).toEqual(['a,10000000,10', 'a,10100000,10.1', 'b,10000000,9.47', 'b,10100000,9.57']);
});
