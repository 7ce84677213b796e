import { expect, test } from 'vitest';
import { ALL_TIME } from '../../../src/time/span';
import { HOUR_US, MINUTE_US, SECOND_US } from '../../../src/time/units';
import { openTestHistory, START_US } from '../../support/disk-history';

const LOG_US = START_US - 24 * HOUR_US + 20 * SECOND_US;

/** A sample each second, from `fromSecond` of the log. */
function createBlock(name, fromSecond, toSecond) {
  const createColumn = (getValue) =>
    Float64Array.from({ length: toSecond - fromSecond }, (_, index) => getValue(fromSecond + index));
  return {
    name,
    ingestUs: createColumn((second) => LOG_US + second * SECOND_US),
    carUs: createColumn((second) => 1 + second * SECOND_US),
    values: createColumn((second) => second / 10),
  };
}

test('importing twice adds nothing, and an overlapping log adds only what is new', async () => {
  const { archive, replay } = await openTestHistory();
  const description = { signals: [{ name: 'speed', unit: 'km/h' }] };
  expect(await archive.importSamples('car', [createBlock('speed', 0, 150)])).toBe(150);
  expect(await archive.importSamples('car', [createBlock('speed', 0, 150)])).toBe(0);
  expect(await archive.importSamples('car', [createBlock('speed', 100, 200), createBlock('rpm', 0, 10)])).toBe(60);

  const span = { fromUs: LOG_US, toUs: LOG_US + 199 * SECOND_US + 1 };
  await archive.confirmImport({ vehicle: 'car', names: ['rpm', 'speed'], spans: [span], description });
  const windows = await Array.fromAsync(archive.readSamples({ vehicle: 'car', ...ALL_TIME }));
  expect(windows.flatMap(({ blocks }) => blocks)).toEqual([createBlock('rpm', 0, 10), createBlock('speed', 0, 200)]);
  expect(await archive.listActiveSpans('car', ALL_TIME)).toEqual([span]);
  expect((await archive.listSignals({ vehicle: 'car', ...span })).description).toEqual(description);
  expect((await archive.confirmRange('car', span)).missing).toEqual([]);
  expect((await archive.confirmRange('kart', span)).missing).toEqual([span]);
  expect((await replay(span.fromUs, span.toUs)).samples).toHaveLength(210);
});

test('refuses a log whose samples are out of order or in the future, and stores none of it', async () => {
  const { archive } = await openTestHistory();
  const reversed = createBlock('rpm', 0, 3);
  reversed.ingestUs.reverse();
  await expect(archive.importSamples('car', [createBlock('speed', 0, 3), reversed])).rejects.toThrow(
    'Signal "rpm" cannot be imported: its samples are not in time order.',
  );
  await expect(archive.importSamples('car', [createBlock('speed', 90_000, 90_001)])).rejects.toThrow('the present');
  expect(archive.getStatus().vehicles).toEqual([]);
});

test('a kill keeps the records, the catalogue, the descriptions and the uncertain spans', async () => {
  const first = await openTestHistory();
  const uncertainSpan = { fromUs: START_US, toUs: START_US + SECOND_US };
  first.store.setDescription('car', { layout: 'first' });
  first.store.markUncertain('car', uncertainSpan);
  for (let second = 0; second < 5; second++) first.append({ ingestUs: START_US + second * SECOND_US, value: second });
  first.advanceTo(START_US + 5 * SECOND_US);
  await first.settle();
  first.store.setDescription('car', { layout: 'second' });
  const createChange = (id, value) => ({ kind: 'run', id, record: value && { version: 2, value } });
  await first.archive.writeRecords([createChange('b', { name: 'Skidpad' }), createChange('a', {})]);
  await first.archive.writeRecords([createChange('a', undefined)]);
  await first.settle();

  const { store, archive, replay, nowUs } = await openTestHistory({
    directory: first.copyFiles(),
    nowUs: START_US + 9 * SECOND_US,
  });
  expect(await archive.listRecords('run')).toEqual([{ id: 'b', version: 2, value: { name: 'Skidpad' } }]);
  expect(store.getCatalogue(nowUs).vehicles).toEqual([
    {
      id: 'car',
      signals: [{ name: 'speed', value: 4, rateHz: 1, ageUs: 5 * SECOND_US }],
      description: { layout: 'second' },
    },
  ]);
  expect((await archive.listSignals({ vehicle: 'car', ...uncertainSpan })).description).toEqual({ layout: 'first' });
  const { samples, uncertain } = await replay(START_US, nowUs, { includeJson: true });
  expect(uncertain).toEqual([{ vehicle: 'car', ...uncertainSpan }]);
  expect(JSON.parse(samples[0].json)).toEqual({
    timestamp: START_US - 1234,
    vehicle_id: 'car',
    name: 'speed',
    value: 0,
    created_at: '2027-01-15T08:00:00.000000Z',
  });
});

test('a silence of more than 5 s ends an active span', async () => {
  const history = await openTestHistory();
  for (const second of [0, 4, 8, 20, 21]) history.append({ ingestUs: START_US + second * SECOND_US });
  history.advanceTo(START_US + MINUTE_US);
  const getSpan = (from, to) => ({ fromUs: START_US + from * SECOND_US, toUs: START_US + to * SECOND_US + 1 });
  expect(await history.archive.listActiveSpans('car', getSpan(5, 20))).toEqual([getSpan(0, 8), getSpan(20, 21)]);
});
