import { expect, test } from 'vitest';
import { importLog, StartTimeRequiredError } from '../../../src/client/servers/relay/import-log';
import { ALL_TIME } from '../../../src/time/span';
import { MINUTE_US, MS_US, SECOND_US } from '../../../src/time/units';
import { openTestHistory, START_US } from '../../support/disk-history';
import { createImportClient } from '../../support/import-client';

const STEP_US = 50 * MS_US;
const SAMPLE_COUNT = 1_800;
const [GAP_FROM, GAP_TO] = [600, 1_400];
const LATENCY_US = 20 * MS_US;
const GAP_SPAN = { fromUs: START_US + GAP_FROM * STEP_US, toUs: START_US + GAP_TO * STEP_US };

const getNoise = (index) => (Math.imul(index + 1, 2654435761) >>> 12) / 2 ** 20;
const getSpeed = (index) => Math.round(getNoise(index) * 1e5) / 1e3;

function createLog(fromUs, getValue = getSpeed) {
  const timeUs = Float64Array.from({ length: SAMPLE_COUNT }, (_, index) => fromUs + index * STEP_US);
  const signals = [
    { name: 'speed', timeUs, values: timeUs.map((_, index) => getValue(index)) },
    { name: 'gear', timeUs, values: timeUs.map(() => 3) },
  ];
  return { vehicle: 'car', signals, fileName: 'card.csv', details: {} };
}

/** Records the run of `createLog` with an outage, and a signal that the log lacks. */
function recordRun(history, getCarUs, startUs = START_US) {
  for (let index = 0; index < SAMPLE_COUNT; index++) {
    if (index === GAP_FROM) history.store.openGap(startUs + index * STEP_US);
    if (index === GAP_TO) history.store.closeGap(startUs + index * STEP_US);
    if (index >= GAP_FROM && index < GAP_TO) continue;
    const ingestUs = startUs + index * STEP_US + LATENCY_US + Math.round(getNoise(index + 7_777) * 20) * MS_US;
    for (const [name, value] of Object.entries({ speed: getSpeed(index), gear: 3, rssi: -60 }))
      history.append({ name, ingestUs, carUs: getCarUs(index, ingestUs), value });
  }
  history.advanceTo(startUs + 2 * MINUTE_US);
}

async function readValues({ archive }, name, maxWindowSamples) {
  const query = { vehicle: 'car', patterns: [name], ...ALL_TIME };
  const windows = await Array.fromAsync(archive.readSamples(query, maxWindowSamples));
  return windows.flatMap(({ blocks }) => [...blocks[0].values]);
}

test.each([
  ['the same date', START_US, (index) => START_US + index * STEP_US],
  ['a date in another time zone', START_US + 120 * MINUTE_US, (index) => START_US + index * STEP_US],
  ['the same uptime', 7 * SECOND_US, (index) => 7 * SECOND_US + index * STEP_US],
  ['zero at its start', 0, (index) => START_US + 123 + index * STEP_US],
  ['zero at its start, where the relay assigned the timestamps', 0, (_, ingestUs) => ingestUs],
])('fills an outage once from a log whose clock has %s', async (_, logFromUs, getCarUs) => {
  const history = await openTestHistory({ windowUs: 10 * MINUTE_US });
  recordRun(history, getCarUs);
  const log = createLog(logFromUs);
  const client = createImportClient(history);
  expect(await importLog(client, log)).toMatchObject({ alignedBy: 'samples', addedCount: 2 * (GAP_TO - GAP_FROM) });
  expect(await importLog(client, log)).toMatchObject({ addedCount: 0 });
  expect(await readValues(history, 'speed')).toEqual([...log.signals[0].values]);

  // The run is still within the memory window.
  const replayRun = (patterns) => history.replay(START_US, history.nowUs, { patterns });
  const { samples, missing } = await replayRun(['speed']);
  expect(samples.map(({ value }) => value)).toEqual([...log.signals[0].values]);
  expect(missing).toEqual([]);
  expect((await replayRun(['*'])).missing).toEqual([GAP_SPAN]);
  expect((await replayRun(['rssi'])).missing).toEqual([GAP_SPAN]);
});

test('asks for the start of a log that matches no run or two, and stores nothing', async () => {
  const history = await openTestHistory();
  const client = createImportClient(history);
  recordRun(history, (index) => index * STEP_US);
  const otherLog = createLog(0, (index) => getSpeed(index * index));
  await expect(importLog(client, otherLog)).rejects.toThrow(StartTimeRequiredError);
  recordRun(history, (index) => index * STEP_US, START_US + 10 * MINUTE_US);
  await expect(importLog(client, createLog(0))).rejects.toThrow('at several times');
  await expect(importLog(client, { ...otherLog, startUs: history.nowUs })).rejects.toThrow('in the future');
  expect(await readValues(history, 'speed')).toHaveLength(2 * (SAMPLE_COUNT - GAP_TO + GAP_FROM));

  const result = await importLog(client, { ...createLog(0), startUs: START_US + 11 * MINUTE_US });
  expect(result.fromUs).toBeCloseTo(START_US + 10 * MINUTE_US, -6);
});

test('fills only the gaps from a log whose values are rounded', async () => {
  const history = await openTestHistory();
  recordRun(history, (_, ingestUs) => ingestUs);
  const log = { ...createLog(0, (index) => Math.round(getSpeed(index))), startUs: START_US + LATENCY_US + 10 * MS_US };
  expect(await importLog(createImportClient(history), log)).toMatchObject({ alignedBy: 'start' });
  expect(await importLog(createImportClient(history), log)).toMatchObject({ addedCount: 0 });
  expect(await readValues(history, 'speed')).toHaveLength(SAMPLE_COUNT);
});

test('an import confirms only its signals, only for later reads, and only until it is deleted', async () => {
  const first = await openTestHistory();
  recordRun(first, (index) => index * STEP_US);
  const earlierReplay = first.openReplay(START_US, first.nowUs, { patterns: ['speed'] });
  await importLog(createImportClient(first), createLog(0));
  expect(earlierReplay.confirmRange(START_US, first.nowUs).missing).toEqual([GAP_SPAN]);

  const { archive } = await openTestHistory({ directory: first.copyFiles(), nowUs: first.nowUs });
  const findMissing = async (patterns) => (await archive.confirmRange('car', { ...GAP_SPAN, patterns })).missing;
  expect(await findMissing(['speed', 'g*'])).toEqual([]);
  expect(await findMissing(undefined)).toEqual([GAP_SPAN]);
  await archive.deleteRange('car', GAP_SPAN);
  expect(await findMissing(['speed'])).toEqual([GAP_SPAN]);
});

test("the disk keeps the gaps of one vehicle's input", async () => {
  const history = await openTestHistory();
  history.store.setVehicleGapSource(() => [{ vehicle: 'car', ...GAP_SPAN }]);
  history.advanceTo(START_US + 2 * MINUTE_US);
  const span = { fromUs: START_US, toUs: history.nowUs };
  expect((await history.archive.confirmRange('car', span)).missing).toEqual([GAP_SPAN]);
  expect((await history.archive.confirmRange('kart', span)).missing).toEqual([]);
});

test.each([3, 1_000])(
  'a range in windows of %i has a resent sample once, and each boot in full',
  async (windowSize) => {
    const history = await openTestHistory();
    const append = (ingestMs, carMs, value) =>
      history.append({ ingestUs: START_US + ingestMs * MS_US, carUs: carMs * MS_US, value });
    const values = Array.from({ length: 40 }, (_, index) => index);
    for (const bootMs of [0, 20_000]) for (const index of values) append(bootMs + index * 50, 100 + index * 50, index);
    // The resend of the first boot, after a reconnect.
    for (const index of values.slice(-3)) append(5_000 + index, 100 + index * 50, index);
    append(21_960, 100 + 39 * 50, 39);
    append(21_970, 100 + 39 * 50, -1);
    history.advanceTo(START_US + MINUTE_US);
    expect(await readValues(history, 'speed', windowSize)).toEqual([...values, ...values, -1]);
  },
);

test('aligns a log that repeats each value in many rows, and adds it once', async () => {
  const history = await openTestHistory();
  const log = createLog(0, (index) => getSpeed(Math.floor(index / 12)));
  const [{ timeUs, values }] = log.signals;
  for (let index = 0; index < GAP_FROM; index++)
    history.append({ ingestUs: START_US + timeUs[index] + LATENCY_US, carUs: timeUs[index], value: values[index] });
  history.advanceTo(START_US + 2 * MINUTE_US);
  const client = createImportClient(history);
  expect(await importLog(client, log)).toMatchObject({ alignedBy: 'samples', addedCount: 2 * SAMPLE_COUNT - GAP_FROM });
  expect(await importLog(client, log)).toMatchObject({ addedCount: 0 });
});

test.each([
  ['the minutes of one request', 1],
  ['two requests', 150],
])(
  'restores each lost sample of a repeated value across %s, if the relay assigned the timestamps',
  async (_, count) => {
    const history = await openTestHistory();
    const log = createLog(0);
    const [speed, gear] = log.signals;
    log.signals.push(...Array.from({ length: count }, (_, index) => ({ ...gear, name: `unsent${index}` })));
    let lostCount = 0;
    for (const [index, atUs] of speed.timeUs.entries()) {
      // A third of the samples are so late that they are nearest to the next sample's time.
      const ingestUs = START_US + atUs + (index % 3 === 1 ? STEP_US - MS_US : 0);
      history.append({ name: 'speed', ingestUs, carUs: ingestUs, value: speed.values[index] });
      if (index % 7 === 3) lostCount++;
      else history.append({ name: 'gear', ingestUs, carUs: ingestUs, value: 3 });
    }
    history.advanceTo(START_US + 2 * MINUTE_US);
    const client = createImportClient(history);
    expect((await importLog(client, log)).addedCount).toBe(count * SAMPLE_COUNT + lostCount);
    expect(await readValues(history, 'gear')).toEqual([...gear.values]);
  },
);
