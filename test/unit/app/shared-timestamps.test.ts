import { expect, it } from 'vitest';
import { createCsvBlob } from '../../../src/app/features/export/csv-file';
import { takeSnapshot } from '../../../src/app/features/export/snapshot';
import { packBatches, subtractChunk } from '../../../src/app/features/recording/chunks';
import { forEachPair } from '../../../src/app/rendering/traces/join-series';
import { createTelemetryStore, iterateAllSeries, mergeBatch } from '../../../src/app/session/telemetry';
import { prepareLog } from '../../../src/app/sources/log/prepare';
import { PacketBuilder, unpackPacket } from '../../../src/app/sources/shared/packet-builder';
import { Playback } from '../../../src/logs/playback';
import { createColumns } from '../../../src/series/columns';
import { computeRateHz, getValueAt, isGapBefore } from '../../../src/series/sample-interval';
import { computeStatistics } from '../../../src/series/statistics';
import { ALL_TIME } from '../../../src/time/span';
import { AnalysisFixture } from '../../support/analysis';
import { createSamplesPart, encodeRecording, listLogSamples, parseLog } from '../../support/logs';
import { createColumnsFromPairs, createSeriesFromPairs, generatePairs } from '../../support/series';

const EPOCH_US = 1.8e15;
const CLOCK = { offsetUs: 0, segments: [] };
/** `[carUs, value]` at 2 kHz from a millisecond clock. */
const ROWS = Array.from({ length: 5422 }, (_, index) => [EPOCH_US + Math.floor(index / 2) * 1000, index]);

function createStore(batches) {
  const telemetry = createTelemetryStore();
  for (const batch of batches) mergeBatch(telemetry, batch);
  return [...iterateAllSeries(telemetry.getState())].map((entry) => ({ ...entry, unit: '' }));
}

async function exportLongCsv(selections) {
  const snapshots = await takeSnapshot(selections, ALL_TIME, false, async () => {});
  return createCsvBlob(snapshots, { kind: 'long' }, () => {}).text();
}

const createBatch = (columns) => ({ vehicle: 'car', clock: CLOCK, signals: [{ name: 'a', columns }] });

it('preserves two values for each timestamp from overlapping packets to the export, the opened log and playback', async () => {
  const builder = new PacketBuilder('car');
  const createLiveBatch = (origin, rows) => {
    const carUs = rows.map(([timeUs]) => timeUs);
    const values = rows.map(([, value]) => value);
    builder.addBatch({ vehicle: 'car', origin, names: rows.map(() => 'a'), carUs, ingestUs: carUs, values });
    return unpackPacket(builder.takePacket(origin));
  };
  const selections = createStore([
    createLiveBatch('live', ROWS.slice(0, 1001)),
    createLiveBatch('live', ROWS.slice(1001, 2001)),
    createLiveBatch('live', ROWS.slice(3000)),
    createLiveBatch('backfill', ROWS.slice(1501, 4001)),
  ]);
  const { series } = selections[0];
  expect(computeStatistics(series, ALL_TIME)).toMatchObject({ count: 5422, min: 0, max: 5421 });
  expect(computeRateHz(series)).toBeCloseTo(2000);

  const log = await parseLog(await exportLongCsv(selections));
  expect(listLogSamples(log).map((sample) => sample.slice(2))).toEqual(ROWS);
  expect(createStore(prepareLog(log).batches)[0].series.length).toBe(5422);
  expect(Array.from(new Playback(log.vehicles, 1, 0).generatePass(), ({ carUs, value }) => [carUs, value])).toEqual(
    ROWS,
  );
});

it('exports samples that share the timestamp at which a chunk of the snapshot ends', async () => {
  const values = Array.from({ length: 200_010 }, (_, index) => index);
  const selections = createStore([
    createBatch(
      createColumns(
        values.map((index) => Math.floor(index / 3)),
        values,
      ),
    ),
  ]);
  const [{ chunks }] = await takeSnapshot(selections, ALL_TIME, false, async () => {});
  expect(chunks.map((chunk) => chunk.values.length)).toEqual([200_001, 9]);
});

it('records only the samples that another window has not, by time and value', () => {
  const createChunk = (pairs) => packBatches([createBatch(createColumnsFromPairs(pairs))])[0];
  const recorded = createChunk([
    [1, 10],
    [2, Number.NaN],
  ]);
  const { columns } = subtractChunk(
    createChunk([
      [1, 10],
      [1, 11],
      [2, Number.NaN],
      [2, 12],
    ]),
    recorded,
  );
  expect(columns).toEqual(
    createColumnsFromPairs([
      [1, 11],
      [2, 12],
    ]),
  );
});

it('reads equal samples from different clock segments of a recording, with their timestamps', async () => {
  const file = await encodeRecording([
    createSamplesPart('car', 'a', [
      [5, 1, 0],
      [5, 2, 0],
      [5, 1, 1],
      [5, 1, 1],
    ]),
  ]);
  expect(listLogSamples(await parseLog(file)).map((sample) => sample.slice(2))).toEqual([
    [5, 1],
    [5, 2],
    [5, 1],
  ]);
});

it.each([2, 10, 100])('finds no gap in a signal with %i samples for each tick of a 1 s clock', (rateHz) => {
  const series = createSeriesFromPairs(
    generatePairs(0, 10, rateHz).map(([seconds], index) => [Math.floor(seconds), index]),
  );
  expect([...series.slice().values].filter((index) => index > 0 && isGapBefore(series, index))).toEqual([]);
  expect(getValueAt(series, 3e6)).toBe(4 * rateHz - 1);
});

it('pairs the samples of two signals that share a timestamp in order', () => {
  const [x, y] = [1, 10].map((scale) =>
    createSeriesFromPairs([1, 2, 3, 4].map((value) => [Math.ceil(value / 2), value * scale])),
  );
  const pairs = [];
  forEachPair(x, y, ALL_TIME, (_, xValue, yValue) => pairs.push([xValue, yValue]));
  expect(pairs).toEqual([
    [1, 10],
    [2, 20],
    [3, 30],
    [4, 40],
  ]);
});

it('computes channels from every sample, and raises an alarm for either value of a timestamp', () => {
  const channels = Object.entries({ sign: 'ramp >= 0', slope: 'derivative(ramp)', total: 'integral(sign)' });
  const fixture = new AnalysisFixture({
    channels: channels.map(([name, expression]) => ({ name, expression })),
    alarms: ['first', 'second'].map((signal) => ({
      id: signal,
      name: signal,
      severity: 'warning',
      kind: 'limit',
      signal,
      above: 50,
    })),
  }).runUntilIdle(0);
  for (let index = 0; index < 202; index++) {
    const seconds = Math.floor(index / 2) / 100;
    const createSpike = (spikeIndex) => [[seconds, index === spikeIndex ? 99 : index % 2]];
    fixture
      .mergeSamples({ ramp: [[seconds, index]], first: createSpike(100), second: createSpike(101) })
      .runUntilIdle();
  }
  const getValues = (name) => [...fixture.analysis.channels.get(name).slice().values];
  expect(getValues('sign')).toEqual(new Array(202).fill(1));
  expect(getValues('slope')).toEqual(new Array(100).fill(200));
  expect(fixture.getNewestValue('total')).toBeCloseTo(1);
  expect(
    fixture.analysis
      .getAlarmEvents()
      .map(({ signal, peak }) => `${signal} ${peak}`)
      .sort(),
  ).toEqual(['first 99', 'second 99']);
});

it('finishes the analysis of a signal whose clock has stopped', () => {
  const fixture = new AnalysisFixture({ channels: [{ name: 'double', expression: 'a * 2' }], alarms: [] });
  fixture.mergeSamples({ a: Array.from({ length: 5000 }, (_, index) => [1, index]) }).runUntilIdle();
  expect(fixture.analysis.channels.get('double').length).toBe(5000);
});
