/** Opens what commit f9d01bb stored. The README in support/fixtures/stored-formats describes the recorded session. */
import 'fake-indexeddb/auto';
import { IDBFactory } from 'fake-indexeddb';
import { beforeEach, describe, expect, test } from 'vitest';
import { parseSnapshots, SNAPSHOT_PARTS } from '../../../src/app/analysis-runner/persistence';
import { fromStoredReferenceLap, toStoredReferenceLap } from '../../../src/app/features/laps/stored-reference-laps';
import { type Database, openDatabase, runTransaction } from '../../../src/app/features/recording/database';
import { createRecordingFile } from '../../../src/app/features/recording/files';
import { readContents, readSignals } from '../../../src/app/features/recording/read';
import * as storedRows from '../../../src/app/features/recording/stored-rows';
import { writeBatch } from '../../../src/app/features/recording/write';
import { persistMarkers } from '../../../src/app/session/markers';
import { PersistedStateRegistry } from '../../../src/app/session/persisted-state';
import { Session } from '../../../src/app/session/session';
import { prepareLog } from '../../../src/app/sources/log/prepare';
import { type ClockState, createCarTimeConverter } from '../../../src/series/car-clock';
import { concatColumns, type SampleColumns } from '../../../src/series/columns';
import { AnalysisFixture } from '../../support/analysis';
import { parseLog } from '../../support/logs';
import { exportDatabase, importDatabase, readFixture, readJsonFixture } from '../../support/stored-formats';

const RECORDING_ID = readJsonFixture('database.json').stores.recordings.rows[0].key;
const LOCAL_STORAGE = readJsonFixture('web-storage.json').localStorage;
const LAYOUT = JSON.parse(LOCAL_STORAGE['pitwall.layout kestrel']).layout;
const LAST_SAMPLE_S = 1_799_563_450.69;

let database: Database;
beforeEach(async () => {
  globalThis.indexedDB = new IDBFactory();
  await importDatabase(readFixture('database.json').toString());
  database = await openDatabase();
});

async function importUnloadBatch(): Promise<void> {
  const batch = storedRows.fromStoredBatch((await database.getAll('parcels'))[0]);
  await runTransaction(database, (transaction) =>
    writeBatch(transaction, batch, {
      id: 'importer',
      nextSequenceNumber: () => 0,
      budgetBytes: 1e9,
      persistedState: new PersistedStateRegistry(),
    }),
  );
}

/** Returns `[car timestamp, value]` pairs in order of vehicle time. A backfill leaves chunks out of order. */
function toCarSamples({ timeUs, values, segmentIds }: SampleColumns, clock: ClockState): number[][] {
  const toCarTime = createCarTimeConverter(clock);
  return [...timeUs.keys()]
    .sort((a, b) => timeUs[a] - timeUs[b])
    .map((index) => [toCarTime(timeUs[index], segmentIds[index]), values[index]]);
}

async function loadDatabase() {
  await importUnloadBatch();
  const contents = await readContents(database, RECORDING_ID);
  const samples = (await readSignals(database, contents.keys)).map((signal) => [
    signal.name,
    toCarSamples(concatColumns(signal.columnParts), contents.clocks.get('kestrel')),
  ]);
  return {
    samples: Object.fromEntries(samples),
    featureStates: contents.persistedState,
    descriptions: contents.descriptions,
  };
}

async function loadFile() {
  const log = prepareLog(await parseLog(readFixture('recording.pitwall')));
  const [batch] = log.batches;
  const samples = batch.signals.map((signal) => [signal.name, toCarSamples(signal.columns, batch.clock)]);
  return { samples: Object.fromEntries(samples), featureStates: log.persistedState, descriptions: log.descriptions };
}

describe.each([
  ['the released database', loadDatabase],
  ['the released .pitwall file', loadFile],
])('%s', (_title, loadRecording) => {
  /** The engine gets none of the recorded samples, so its results can come only from the stored snapshot. */
  async function restoreAnalysis(): Promise<AnalysisFixture> {
    const [snapshot] = parseSnapshots((await loadRecording()).featureStates.analysis);
    return new AnalysisFixture(LAYOUT, snapshot.serializedAnalysis).runUntilIdle(LAST_SAMPLE_S);
  }

  test('has every sample with its car timestamp, across a clock step', async () => {
    expect((await loadRecording()).samples).toEqual(readJsonFixture('expected-samples.json'));
  });

  test('has the units and state names of its signals', async () => {
    expect((await loadRecording()).descriptions.get('kestrel').signals).toEqual([
      { name: 'speed', unit: 'm/s' },
      { name: 'cell_temp', unit: '°C' },
      { name: 'lap', states: [[0, 'Out']] },
    ]);
  });

  test('has its markers, which are stored again unchanged', async () => {
    const { featureStates } = await loadRecording();
    const session = new Session(60e6, () => ({ nowUs: () => 0 }));
    persistMarkers(session);
    session.persistedState.restore(featureStates);
    expect(session.view.getState().markers.map((marker) => [marker.note, marker.atUs])).toEqual([
      ['Kerb strike', 1_799_563_425_299_541],
      ['Box this lap', 1_799_563_433_295_975],
    ]);
    const stored = featureStates.markers;
    expect(session.persistedState.merge('markers', stored, session.persistedState.save().markers)).toStrictEqual(
      stored,
    );
  });

  test('has its laps with their statistics, and the trace of the pinned lap', async () => {
    const { analysis } = await restoreAnalysis();
    const laps = analysis.getFinishedLaps();
    expect(laps.map((lap) => [lap.number, lap.timeUs, lap.statistics[0]])).toEqual([
      [0, Number.NaN, 40.09],
      [1, 4e6, 71.5],
      [2, 3e6, 40.44],
      [3, 5e6, 40.69],
    ]);
    expect(analysis.getLapTrace(laps[1].startUs).distanceM.at(-1)).toBeCloseTo(121);
  });

  test('continues the total of its integral', async () => {
    const fixture = await restoreAnalysis();
    expect(fixture.deliverAll({ speed: [[LAST_SAMPLE_S + 1, 20]] }).getNewestValue('distance')).toBeCloseTo(770);
  });

  test('has its alarms, of which only the unacknowledged one is latched', async () => {
    const { analysis } = await restoreAnalysis();
    expect(analysis.getAlarmEvents().map((event) => [event.ruleId, event.peak, event.isAcknowledged])).toEqual([
      ['fast', 50, false],
      ['hot', 71.5, true],
    ]);
    expect(analysis.getAlarmSummaries().map((summary) => summary.name)).toEqual(['Overspeed']);
  });

  test('has analysis state that is stored again unchanged', async () => {
    const stored = (await loadRecording()).featureStates.analysis;
    expect(JSON.stringify(SNAPSHOT_PARTS.join(SNAPSHOT_PARTS.split(stored)))).toBe(JSON.stringify(stored));
  });
});

test.each([
  ['recordings', storedRows.fromStoredRecording, storedRows.toStoredRecording],
  ['details', storedRows.fromStoredMetadata, storedRows.toStoredMetadata],
  ['chunks', storedRows.fromStoredChunk, storedRows.toStoredChunk],
  ['parcels', storedRows.fromStoredBatch, storedRows.toStoredBatch],
])('released rows of the store %s are unchanged by conversion in both directions', async (store, fromRow, toRow) => {
  const rows = await database.getAll(store);
  expect(rows).not.toEqual([]);
  expect(rows.map((row) => toRow(fromRow(row)))).toStrictEqual(rows);
});

test('conversion shares sample columns, and keeps coverage spans shared between patterns', async () => {
  const [stored] = await database.getAll('parcels');
  stored.coverage[1].spans = stored.coverage[0].spans;
  const converted = storedRows.toStoredBatch(storedRows.fromStoredBatch(stored));
  for (const column of ['timeUs', 'values', 'runs'])
    expect(converted.packets[0].columns[column]).toBe(stored.packets[0].columns[column]);
  expect(converted.coverage[1].spans).toBe(converted.coverage[0].spans);
});

test('a new database has the released name, version, stores and key paths', async () => {
  const expected = readJsonFixture('database.json');
  for (const store of Object.values(expected.stores)) store.rows = [];
  globalThis.indexedDB = new IDBFactory();
  await openDatabase();
  expect(JSON.parse(await exportDatabase())).toEqual(expected);
});

test('a file saved from the released database has the samples and metadata of the released file', async () => {
  await importUnloadBatch();
  const blob = await createRecordingFile(
    database,
    RECORDING_ID,
    { channels: [], alarms: [] },
    {
      signal: new AbortController().signal,
      onProgress() {},
    },
  );
  const [actual, expected] = [await parseLog(await blob.bytes()), await parseLog(readFixture('recording.pitwall'))];
  expect(actual.vehicles).toEqual(expected.vehicles);
  // The released file was saved a moment after the database was copied, so its newest timestamps are later.
  const omitTimestamps = (key, value) => (key === 'toUs' || key === 'atUs' ? typeof value : value);
  expect(JSON.stringify(actual.extras, omitTimestamps)).toBe(JSON.stringify(expected.extras, omitTimestamps));
});

test('released reference laps are unchanged by conversion in both directions', () => {
  const text = LOCAL_STORAGE['pitwall.reference-laps.v1'];
  const laps = JSON.parse(text).map(fromStoredReferenceLap);
  expect(laps.map((lap) => [lap.label, lap.trace.elapsedS.at(-1)])).toEqual([['Endurance, lap 2, 0:03.000', 3]]);
  expect(JSON.stringify(laps.map(toStoredReferenceLap))).toBe(text);
});
