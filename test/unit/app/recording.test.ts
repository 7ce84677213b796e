import 'fake-indexeddb/auto';
import { IDBFactory } from 'fake-indexeddb';
import * as fc from 'fast-check';
import { beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { evictOldest, getTotalBytes } from '../../../src/app/features/recording/budget';
import { packBatches } from '../../../src/app/features/recording/chunks';
import { type Database, openDatabase, runTransaction } from '../../../src/app/features/recording/database';
import { readContents, readSignals } from '../../../src/app/features/recording/read';
import { getStableCoverage } from '../../../src/app/features/recording/recorded-coverage';
import { createResumeScope, findResumableRecording, resumeSamples } from '../../../src/app/features/recording/resume';
import { StorageGuard } from '../../../src/app/features/recording/storage-guard';
import { fromStoredRecording } from '../../../src/app/features/recording/stored-rows';
import { importUnloadBatches, storeUnloadBatch } from '../../../src/app/features/recording/unload-batches';
import { writeBatch } from '../../../src/app/features/recording/write';
import { createNotificationStore } from '../../../src/app/notifications/notification-store';
import { persistMarkers } from '../../../src/app/session/markers';
import { PersistedStateRegistry } from '../../../src/app/session/persisted-state';
import { Session } from '../../../src/app/session/session';
import { iterateAllSeries } from '../../../src/app/session/telemetry';
import { createCarTimeConverter } from '../../../src/series/car-clock';
import { BYTES_PER_SAMPLE, concatColumns, createColumns } from '../../../src/series/columns';

const SECOND_US = 1e6;
const createSegment = (id, shiftUs, delayUs) => ({
  id,
  shiftUs,
  delayUs,
  firstIngestUs: id * SECOND_US,
  lastIngestUs: (id + 1) * SECOND_US,
});
const STEADY_CLOCK = { offsetUs: 0, segments: [createSegment(0, 0, 0)] };
const createRange = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);
const createCoverage = (...spans) => [
  {
    vehicle: 'car',
    pattern: '*',
    spans: spans.map(([from, to, kind]) => ({ fromUs: from * SECOND_US, toUs: to * SECOND_US, kind })),
  },
];

let database: Database;
async function resetDatabase() {
  globalThis.indexedDB = new IDBFactory();
  database = await openDatabase();
}
let chunkCount = 0;

beforeEach(resetDatabase);

/** Writes one signal's samples at whole seconds of vehicle time. */
function writeSamples(
  seconds,
  {
    name = 'a',
    clock = STEADY_CLOCK,
    segmentId = 0,
    id = 'w',
    persistedState = new PersistedStateRegistry(),
    endedRecordingIds = new Set(),
    ...batchOverrides
  } = {},
) {
  const timesUs = seconds.map((second) => second * SECOND_US);
  const columns = createColumns(
    timesUs,
    // Each value is the sample's car time, which is the same in every tab.
    timesUs.map((timeUs) => createCarTimeConverter(clock)(timeUs, segmentId) / SECOND_US),
    seconds.map(() => segmentId),
  );
  const batch = {
    server: 'one',
    nowUs: Math.max(...timesUs) + clock.offsetUs,
    atMs: 0,
    packets: packBatches([{ vehicle: 'car', clock, signals: [{ name, columns }] }]),
    coverage: [],
    descriptions: new Map(),
    changedStates: [],
    ...batchOverrides,
  };
  const writer = {
    id,
    nextSequenceNumber: () => chunkCount++,
    budgetBytes: 1e9,
    persistedState,
  };
  return runTransaction(database, (transaction) => writeBatch(transaction, batch, { ...writer, endedRecordingIds }));
}

/** Returns each recorded sample as its signal name and its time in seconds on the car's clock. */
async function readSampleLabels(id) {
  const { keys, clocks } = await readContents(database, id);
  const toCarUs = createCarTimeConverter(clocks.get('car'));
  return (await readSignals(database, keys)).flatMap(({ name, columnParts }) => {
    const { timeUs, segmentIds } = concatColumns(columnParts);
    return Array.from(timeUs, (atUs, index) => `${name} ${toCarUs(atUs, segmentIds[index]) / SECOND_US}`);
  });
}

it('stores each sample once, whichever tabs write it and in any order', async () => {
  const seconds = fc.uniqueArray(fc.integer({ min: 0, max: 40 }), { minLength: 1 });
  const writes = fc.array(fc.record({ seconds, name: fc.constantFrom('a', '__proto__') }), {
    minLength: 1,
    maxLength: 8,
  });
  const property = fc.property(writes, async (writeList) => {
    await resetDatabase();
    const ids = await Promise.all(
      writeList.map(({ seconds, name }, index) => writeSamples(seconds, { name, id: `tab ${index}` })),
    );
    const expected = new Set(writeList.flatMap(({ seconds, name }) => seconds.map((second) => `${name} ${second}`)));
    expect((await readSampleLabels(ids[0])).sort()).toEqual([...expected].sort());
    expect((await database.get('recordings', ids[0])).samples).toBe(expected.size);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

it("detects a duplicate sample from a tab that opened after a step of the car's clock", async () => {
  const steppedClock = {
    offsetUs: 0,
    segments: [createSegment(0, 0, 0), createSegment(1, -500 * SECOND_US, -500 * SECOND_US)],
  };
  const id = await writeSamples([1, 2], { clock: steppedClock });
  await writeSamples([3, 4], { clock: steppedClock, segmentId: 1 });
  const lateTabClock = {
    offsetUs: -500 * SECOND_US + 900,
    segments: [{ ...createSegment(0, 0, -500 * SECOND_US + 900), firstIngestUs: 3 * SECOND_US }],
  };
  await writeSamples([504, 505], { clock: lateTabClock, id: 'other' });
  expect(await readSampleLabels(id)).toEqual(['a 1', 'a 2', 'a 503', 'a 504', 'a 505']);
});

/** A guard with a budget of `budgetSamples`. `enforceBudget` first advances its clock by `elapsedS`. */
function createGuard(budgetSamples) {
  const notifications = createNotificationStore();
  let nowMs = 0;
  const guard = new StorageGuard(
    notifications,
    undefined,
    () => nowMs,
    async () => budgetSamples * BYTES_PER_SAMPLE,
  );
  const enforceBudget = (elapsedS = 0, target = database) => {
    nowMs += elapsedS * 1000;
    return guard.enforceBudget(target);
  };
  return { guard, enforceBudget, getWarning: () => notifications.getState().notifications[0]?.text };
}

const writeDay = (day, sampleCount, options) =>
  writeSamples(createRange(day * 86_400, day * 86_400 + sampleCount), options);
const listRecordingIds = async () => (await database.getAllKeys('recordings')).sort();
const pinRecording = async (id) =>
  database.put('recordings', { ...(await database.get('recordings', id)), isKept: true });
const countRecordedSamples = async () =>
  getTotalBytes((await database.getAll('recordings')).map(fromStoredRecording)) / BYTES_PER_SAMPLE;

it('trims a continuous recording to the budget, and removes the coverage of evicted samples', async () => {
  const { enforceBudget } = createGuard(55);
  let id: string;
  for (let from = 0; from < 300; from += 10) {
    id = await writeSamples(createRange(from, from + 10), { coverage: createCoverage([0, from + 10, 'live']) });
    await enforceBudget(10);
  }
  expect(await readSampleLabels(id)).toEqual(createRange(250, 300).map((second) => `a ${second}`));
  expect((await readContents(database, id)).coverage[0].spans[0].fromUs).toBeGreaterThan(249 * SECOND_US);
});

it('evicts the oldest unpinned recording first, and fails instead of evicting a pinned one', async () => {
  const { enforceBudget } = createGuard(31);
  const ids = [];
  for (const day of [0, 1, 2, 3]) {
    ids.push(await writeDay(day, 10));
    if (day === 0) await pinRecording(ids[0]);
    await enforceBudget(100);
  }
  expect(await listRecordingIds()).toEqual([ids[0], ids[2], ids[3]].sort());
  await expect(createGuard(9).enforceBudget()).rejects.toThrow('kept recordings fill the budget');
  expect(await countRecordedSamples()).toBe(30);
});

it('evicts a demo recording before an older real one, without a warning', async () => {
  const realId = await writeDay(0, 10);
  await writeDay(1, 20, { descriptions: new Map([['car', { layout: 'demo' }]]) });
  const { enforceBudget, getWarning } = createGuard(15);
  await enforceBudget();
  expect(await readSampleLabels(realId)).toHaveLength(10);
  expect([await countRecordedSamples(), getWarning()]).toEqual([10, undefined]);
});

it('warns a minute or more before it evicts a real recording', async () => {
  await writeDay(0, 10);
  const newerId = await writeDay(1, 10);
  const { enforceBudget, getWarning } = createGuard(15);
  await enforceBudget();
  expect(getWarning()).toMatch(/the oldest data is deleted, starting with car/);
  await enforceBudget(59);
  expect(await countRecordedSamples()).toBe(20);
  await enforceBudget(1);
  expect(await readSampleLabels(newerId)).toHaveLength(10);
  expect(await countRecordedSamples()).toBe(10);
});

it('frees space in a browser that aborts every write, once, and then records again', async () => {
  const CHUNK_SAMPLES = 10_000;
  const writeChunk = (index) =>
    writeSamples(createRange(0, CHUNK_SAMPLES).map((offset) => index + offset / CHUNK_SAMPLES));
  let id: string;
  for (const index of createRange(0, 10)) id = await writeChunk(index);
  const quotaError = new DOMException('The quota is exceeded', 'QuotaExceededError');
  const failingPut = vi.spyOn(IDBObjectStore.prototype, 'put').mockImplementation(() => {
    throw quotaError;
  });
  onTestFinished(() => failingPut.mockRestore());
  const { guard, enforceBudget } = createGuard(1e9);
  guard.recordWriteResult(quotaError);
  await enforceBudget();
  for (const elapsedS of [60, 4, 4]) await expect(enforceBudget(elapsedS)).rejects.toBe(quotaError);
  expect((await readContents(database, id)).recording.sampleCount).toBe(7 * CHUNK_SAMPLES);
  failingPut.mockRestore();
  await enforceBudget(4);
  expect(await countRecordedSamples()).toBe(7 * CHUNK_SAMPLES);
  expect(await writeChunk(10)).toBe(id);
});

it('claims no coverage of evicted samples if the page closes before the totals are updated', async () => {
  let id: string;
  for (const from of [0, 10, 20])
    id = await writeSamples(createRange(from, from + 10), { coverage: createCoverage([0, from + 10, 'live']) });
  const { recording } = await readContents(database, id);
  await runTransaction(database, (transaction) => evictOldest(transaction, [recording], 1));
  expect((await readContents(database, id)).coverage[0].spans[0].fromUs).toBeGreaterThanOrEqual(10 * SECOND_US);
});

it('deletes an unload batch only after its import succeeds, and imports the others meanwhile', async () => {
  const emptyBatch = { nowUs: 1, atMs: 0, packets: [], coverage: [], descriptions: new Map(), changedStates: [] };
  for (const server of ['failing', 'working']) storeUnloadBatch(database, { ...emptyBatch, server });
  const importedServers = [];
  const importBatch = async ({ server }) => importedServers.push(server);
  const error = new Error('The disk is full');
  expect(
    await importUnloadBatches(database, (batch) =>
      batch.server === 'failing' ? Promise.reject(error) : importBatch(batch),
    ),
  ).toEqual([error]);
  expect(await importUnloadBatches(database, importBatch)).toEqual([]);
  expect([importedServers, await database.count('parcels')]).toEqual([['working', 'failing'], 0]);
});

it("starts a new recording after a step of the server's clock, and a tab that opens later continues it", async () => {
  const oldId = await writeSamples([100, 101], { atMs: 1 });
  const newId = await writeSamples([42], { atMs: 2, endedRecordingIds: new Set([oldId]) });
  expect(newId).not.toBe(oldId);
  expect(await writeSamples([43], { atMs: 3, id: 'other' })).toBe(newId);
});

it('resumes only a recent recording of the same server, and only within the retention window', async () => {
  for (const from of [0, 1000, 2000])
    await writeSamples(createRange(from, from + 5), { coverage: createCoverage([0, from + 5, 'live']) });
  expect(await findResumableRecording(database, 'two', 0)).toBeUndefined();
  expect(await findResumableRecording(database, 'one', 31 * 60_000)).toBeUndefined();
  const { keys, coverage } = await findResumableRecording(database, 'one', 60_000);
  expect(keys).toHaveLength(2);
  expect(coverage[0].spans[0].fromUs).toBeGreaterThan(5 * SECOND_US);
});

it("resumes only the vehicles and patterns in the tab's URL", async () => {
  const id = await writeSamples([1], {
    coverage: [...createCoverage([0, 1, 'live']), { ...createCoverage([0, 1, 'live'])[0], pattern: 'a' }],
  });
  await writeSamples([1], { name: 'b' });
  const resumeWithScope = async (vehicles, patterns) => {
    const scope = createResumeScope(vehicles, patterns);
    const contents = await readContents(database, id);
    const session = new Session(60 * SECOND_US, () => ({ nowUs: () => SECOND_US }));
    await resumeSamples(database, contents, scope, session, (batch) => session.merge(batch));
    const names = [...iterateAllSeries(session.telemetry.getState())].map(({ name }) => name);
    return [names.sort(), contents.coverage.filter(scope.hasCoverage).map(({ pattern }) => pattern)];
  };
  expect(await resumeWithScope([], [])).toEqual([
    ['a', 'b'],
    ['*', 'a'],
  ]);
  expect(await resumeWithScope(['car'], ['a'])).toEqual([['a'], ['a']]);
  expect(await resumeWithScope(['van'], [])).toEqual([[], []]);
});

it('records a span as confirmed only if both the earlier and the current coverage confirm it', () => {
  const earlier = createCoverage([0, 10, 'pending'], [10, 20, 'live']);
  const now = createCoverage([0, 10, 'backfilled'], [10, 18, 'live'], [18, 21, 'pending'], [21, 24, 'live']);
  expect(getStableCoverage(now, earlier)).toEqual(createCoverage([0, 10, 'lost'], [10, 18, 'live'], [18, 20, 'lost']));
  expect(getStableCoverage(createCoverage([0, 2, 'live']), [])).toEqual(createCoverage([0, 2, 'lost']));
});

it("stores no coverage in a new recording for samples that went to the tab's previous one", async () => {
  const id = await writeSamples([50], { recordingId: 'deleted', coverage: createCoverage([0, 50, 'live']) });
  expect((await readContents(database, id)).coverage).toEqual([]);
});

it('merges the markers of several tabs, omits a deleted one, and preserves unknown state', async () => {
  const [first, second, reloaded] = createRange(0, 3).map(
    () => new Session(60 * SECOND_US, () => ({ nowUs: () => SECOND_US })),
  );
  const writeMarkers = (session, ...ids) => {
    session.view.setState({ markers: ids.map((id, index) => ({ id, atUs: index, note: '' })) });
    return writeSamples([1], {
      persistedState: session.persistedState,
      changedStates: Object.entries(session.persistedState.save()),
    });
  };
  persistMarkers(first);
  persistMarkers(second);
  first.persistedState.restore({ later: { version: 9 } });
  await writeMarkers(first, 'a', 'b');
  await writeMarkers(second, 'c');
  reloaded.persistedState.restore((await readContents(database, await writeMarkers(first, 'b'))).persistedState);
  persistMarkers(reloaded);
  expect(
    reloaded.view
      .getState()
      .markers.map(({ id }) => id)
      .sort(),
  ).toEqual(['b', 'c']);
  expect(reloaded.persistedState.save().later).toEqual({ version: 9 });
});
