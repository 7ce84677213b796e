import { chmodSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { afterEach, expect, test, vi } from 'vitest';
import { MIB } from '../../../src/relay/limits';
import { HOUR_US, MINUTE_US, SECOND_US } from '../../../src/time/units';
import { createDataDirectory, openTestHistory, START_US } from '../../support/disk-history';

const disk = vi.hoisted(() => ({ freeBytes: 2 ** 40 }));
vi.mock('node:fs', async (importOriginal) => ({
  ...(await importOriginal()),
  statfsSync: () => ({ bsize: 1, blocks: 2 ** 41, bavail: disk.freeBytes }),
}));
afterEach(() => {
  disk.freeBytes = 2 ** 40;
  vi.useRealTimers();
});

const getMinute = (index) => ({ fromUs: START_US + index * MINUTE_US, toUs: START_US + (index + 1) * MINUTE_US });
const getWarningCodes = ({ archive }) => archive.getStatus().warnings.map(({ code }) => code);
const getDirectoryBytes = (directory) =>
  readdirSync(directory).reduce((sum, name) => sum + statSync(join(directory, name)).size, 0);

/** Appends a minute of values that do not compress. */
function appendMinute(history, sampleCount = 10) {
  const fromUs = history.nowUs;
  for (let index = 0; index < sampleCount; index++)
    history.append({
      ingestUs: fromUs + (index * MINUTE_US) / sampleCount,
      value: Math.sin(fromUs / MINUTE_US + index / 7),
    });
  history.advanceTo(fromUs + MINUTE_US);
}

async function recordMinutes(history, minuteCount, sampleCount) {
  for (let index = 0; index < minuteCount; index++) {
    appendMinute(history, sampleCount);
    await history.settle();
  }
}

async function replayMinute(history, index) {
  const { samples, missing } = await history.replay(getMinute(index).fromUs, getMinute(index).toUs);
  return { sampleCount: samples.length, missing };
}

const protect = (history, span) =>
  history.archive.writeRecords([
    { kind: 'run', id: 'a', record: { version: 1, value: {} }, protectedRange: { vehicle: 'car', ...span } },
  ]);

test('warns before --max-disk, then evicts the oldest data but no protected range, and stays within the limit', async () => {
  const history = await openTestHistory({ maxBytes: 2 * MIB });
  await protect(history, getMinute(1));
  let minuteCount = 0;
  for (; !history.loggedWarnings.includes('near_limit'); minuteCount++) await recordMinutes(history, 1, 5000);
  expect(await replayMinute(history, 0)).toEqual({ sampleCount: 5000, missing: [] });
  for (const endCount = minuteCount + 20; minuteCount < endCount; minuteCount++) {
    await recordMinutes(history, 1, 5000);
    expect(getDirectoryBytes(history.directory)).toBeLessThanOrEqual(2 * MIB);
  }
  expect(history.loggedWarnings).toEqual(['near_limit', 'evicting']);
  const evicted = await replayMinute(history, 0);
  expect(evicted).toMatchObject({ sampleCount: 0, missing: [{ fromUs: START_US }] });
  expect(await replayMinute(history, 1)).toEqual({ sampleCount: 5000, missing: [] });
  expect(await replayMinute(history, 2)).toEqual({ sampleCount: 0, missing: [getMinute(2)] });
  expect(await replayMinute(history, minuteCount - 2)).toEqual({ sampleCount: 5000, missing: [] });
});

test('stops recording when protected ranges fill the limit, and resumes after a deletion', async () => {
  const history = await openTestHistory({ maxBytes: MIB });
  await protect(history, { fromUs: 0, toUs: Number.POSITIVE_INFINITY });
  await recordMinutes(history, 30, 5000);
  expect(getWarningCodes(history)).toEqual(['disk_full']);
  expect(await replayMinute(history, 0)).toEqual({ sampleCount: 5000, missing: [] });
  expect(await replayMinute(history, 28)).toEqual({ sampleCount: 0, missing: [getMinute(28)] });
  await history.archive.deleteRange('car', { fromUs: 0, toUs: getMinute(10).fromUs });
  await recordMinutes(history, 2);
  expect(await replayMinute(history, 30)).toEqual({ sampleCount: 10, missing: [] });
});

test('does not give up its own space when another program fills the disk', async () => {
  const history = await openTestHistory();
  await recordMinutes(history, 20, 5000);
  expect(getWarningCodes(history)).toEqual([]);
  disk.freeBytes = 600 * MIB;
  await recordMinutes(history, 1);
  expect(getWarningCodes(history)).toEqual(['near_limit']);
  expect(await replayMinute(history, 0)).toEqual({ sampleCount: 5000, missing: [] });
  disk.freeBytes = 0;
  await recordMinutes(history, 4, 2500);
  await recordMinutes(history, 16);
  expect(await replayMinute(history, 0)).toMatchObject({ sampleCount: 0 });
  expect(await replayMinute(history, 10)).toEqual({ sampleCount: 5000, missing: [] });
  expect(await replayMinute(history, 39)).toEqual({ sampleCount: 10, missing: [] });
});

test("leaves the disk's reserve alone when nothing can be evicted, and resumes when space is freed", async () => {
  const history = await openTestHistory();
  await protect(history, { fromUs: 0, toUs: Number.POSITIVE_INFINITY });
  disk.freeBytes = 0;
  await recordMinutes(history, 3);
  expect(getWarningCodes(history)).toEqual(['disk_full']);
  disk.freeBytes = 2 ** 40;
  await recordMinutes(history, 2);
  expect(await replayMinute(history, 2)).toEqual({ sampleCount: 0, missing: [getMinute(2)] });
  expect(await replayMinute(history, 3)).toEqual({ sampleCount: 10, missing: [] });
});

test('a hung disk is reported, is skipped by replays, and loses only what is reported as missing', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  let heldMessages = null;
  let releaseMessages = null;
  const history = await openTestHistory({
    wrapPort(port) {
      releaseMessages = () => {
        for (const message of heldMessages) port.postMessage(...message);
        heldMessages = null;
      };
      return {
        on: (event, listener) => port.on(event, listener),
        postMessage: (...message) => (heldMessages ? heldMessages.push(message) : port.postMessage(...message)),
      };
    },
  });
  heldMessages = [];
  appendMinute(history, 60);
  const replay = replayMinute(history, 0);
  await vi.advanceTimersByTimeAsync(11_000);
  expect(getWarningCodes(history)).toEqual(['slow_disk']);
  expect(await replay).toEqual({ sampleCount: 10, missing: [{ fromUs: START_US, toUs: START_US + 50 * SECOND_US }] });
  await expect(history.archive.listRecords('run')).rejects.toThrow('disk is too slow');
  // Enough writes to fill the queue.
  await vi.advanceTimersByTimeAsync(2_250_000);
  appendMinute(history, 60);
  await vi.advanceTimersByTimeAsync(500);
  releaseMessages();
  await vi.waitFor(() => history.archive.listRecords('run'), { timeout: 25_000, interval: 200 });
  await recordMinutes(history, 2);
  expect(await replayMinute(history, 0)).toEqual({ sampleCount: 60, missing: [] });
  expect(await replayMinute(history, 1)).toMatchObject({ sampleCount: 0, missing: [{ fromUs: getMinute(1).fromUs }] });
  expect(await replayMinute(history, 2)).toEqual({ sampleCount: 10, missing: [] });
});

test('serves memory while the directory cannot be created, and records once it can', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const parentPath = join(createDataDirectory(), 'drive');
  writeFileSync(parentPath, '');
  const history = await openTestHistory({ directory: join(parentPath, 'data') });
  appendMinute(history, 60);
  await expect(history.settle()).rejects.toThrow('History cannot be written to');
  expect(history.loggedWarnings).toEqual(['unwritable']);
  expect(await replayMinute(history, 0)).toMatchObject({ sampleCount: 10, missing: [{ fromUs: START_US }] });
  rmSync(parentPath);
  vi.advanceTimersByTime(2000);
  await recordMinutes(history, 2);
  expect(getWarningCodes(history)).toEqual([]);
  expect(await replayMinute(history, 0)).toEqual({ sampleCount: 0, missing: [getMinute(0)] });
  expect(await replayMinute(history, 1)).toEqual({ sampleCount: 10, missing: [] });
});

test('keeps its files private, and reads them when they are read-only', async () => {
  const directory = join(createDataDirectory(), 'data');
  const first = await openTestHistory({ directory });
  await recordMinutes(first, 1);
  const getMode = (name) => statSync(join(directory, name)).mode & 0o777;
  expect(['.', ...readdirSync(directory)].map(getMode)).toEqual([0o700, 0o600, 0o600]);
  await first.close();
  chmodSync(join(directory, 'history.db'), 0o400);
  const second = await openTestHistory({ directory, nowUs: START_US + HOUR_US });
  // Root can write any file.
  expect(getWarningCodes(second)).toEqual(process.getuid() === 0 ? [] : ['unwritable']);
  expect(await replayMinute(second, 0)).toEqual({ sampleCount: 10, missing: [] });
});

test('sets a damaged database aside unchanged, and starts a new one', async () => {
  const directory = createDataDirectory();
  const content = 'not a database '.repeat(1000);
  writeFileSync(join(directory, 'history.db'), content);
  const history = await openTestHistory({ directory });
  const asideName = readdirSync(directory).find((name) => name.startsWith('damaged-'));
  expect(readFileSync(join(directory, asideName, 'history.db'), 'utf8')).toBe(content);
  expect(history.archive.getStatus().warnings).toEqual([
    { code: 'set_aside', message: expect.stringContaining(asideName) },
  ]);
  await recordMinutes(history, 2);
  expect(await replayMinute(history, 0)).toEqual({ sampleCount: 10, missing: [] });
});

test('reports a damaged chunk as missing, and serves the rest', async () => {
  const first = await openTestHistory();
  await recordMinutes(first, 2);
  await first.close();
  const database = new DatabaseSync(join(first.directory, 'history.db'));
  database.exec('UPDATE columns SET data = zeroblob(20) WHERE id = (SELECT min(id) FROM columns)');
  database.close();
  const second = await openTestHistory({ directory: first.directory, nowUs: START_US + HOUR_US });
  expect(await replayMinute(second, 0)).toMatchObject({ sampleCount: 0, missing: [{ fromUs: START_US }] });
  expect(await replayMinute(second, 1)).toEqual({ sampleCount: 10, missing: [] });
  expect(second.loggedWarnings).toEqual(['unreadable']);
});

test('leaves a newer format alone, and a directory that is in use', async () => {
  const directory = createDataDirectory();
  const path = join(directory, 'history.db');
  const database = new DatabaseSync(path);
  database.exec('PRAGMA user_version = 99');
  database.close();
  const content = readFileSync(path);
  const second = await openTestHistory({ directory });
  const third = await openTestHistory({ directory });
  expect(second.archive.getStatus()).toMatchObject({
    directory: join(directory, 'relay-2'),
    warnings: [{ code: 'newer_format' }],
  });
  expect(third.archive.getStatus().directory).toBe(join(directory, 'relay-3'));
  expect(readFileSync(path)).toEqual(content);
});

test.each([HOUR_US, -30 * SECOND_US])('replays each sample once after a clock step of %d µs', async (stepUs) => {
  const history = await openTestHistory();
  await recordMinutes(history, 1);
  history.clock.stepUs = stepUs;
  history.append({ name: 'rpm', ingestUs: history.nowUs });
  history.advanceTo(history.nowUs + SECOND_US);
  await recordMinutes(history, 2);
  const { samples, missing } = await history.replay(START_US - 2 * HOUR_US, history.nowUs);
  expect(samples.map(({ ingestUs, carUs }) => ingestUs - carUs)).toEqual(Array(31).fill(1234));
  expect(missing).toEqual([{ fromUs: START_US - 2 * HOUR_US, toUs: START_US }]);
  expect(history.archive.getStatus().vehicles[0].toUs).toBe(samples.at(-1).ingestUs + stepUs + 1);
});
