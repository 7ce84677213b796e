import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { CanDatabase } from '../../../src/decoders/can/can-database';
import { ColumnPacker } from '../../../src/protocol/columns';
import { getRowJson } from '../../../src/relay/streaming/row-json';
import { startPipeline } from '../../support/ingest';
import { TEST_DBC } from '../../support/inputs';

beforeEach(() => vi.useFakeTimers({ now: 1_800_000_000_000 }));
afterEach(() => vi.useRealTimers());

async function startSources(options = {}, topicOptions = {}) {
  const topics = [{ template: 'fsae/#', vehicle: 'car', ...topicOptions }];
  const fixture = await startPipeline({}, undefined, { topics, inputs: [], ...options });
  const { pipeline, deliverMessage } = fixture;
  return {
    ...fixture,
    sendFields: (fields) => deliverMessage('fsae', JSON.stringify({ ts: Date.now() * 1000, ...fields })),
    getSignals: () => pipeline.history.getCatalogue(pipeline.clock()).vehicles[0].description.signals,
  };
}

test('two ECUs on one topic keep their own time units, and the report shows both', async () => {
  const { pipeline, samples, deliverMessage } = await startSources();
  for (let index = 1; index <= 40; index++) {
    deliverMessage('fsae/ecu', JSON.stringify({ ts: index * 100, seq: index, rpm: 1 }));
    deliverMessage('fsae/ecu', JSON.stringify({ ts: index * 100_000, seq: index, volts: 1 }));
    await vi.advanceTimersByTimeAsync(100);
  }
  for (const name of ['ecu.rpm', 'ecu.volts'])
    expect(samples.filter((sample) => sample.name === name).map(({ carUs }) => carUs)).toEqual(
      Array.from({ length: 40 }, (_, index) => (index + 1) * 100_000),
    );
  const [source] = pipeline.getSourcesReport().sources;
  expect(source).toMatchObject({ name: 'fsae/ecu', formats: ['json'], messageCount: 80, sampleCount: 160 });
  expect(source.times.map(({ unit }) => unit).sort()).toEqual(['ms', 'us']);
  expect(source.sampleRateHz).toBeCloseTo(40, -1);
});

test('a given time unit is used at once', async () => {
  const { samples, sendFields } = await startSources({}, { timeUnit: 's' });
  sendFields({ ts: 2, v: 1 });
  await vi.advanceTimersByTimeAsync(30);
  expect(samples.map(({ carUs }) => carUs)).toEqual([2_000_000]);
});

test('a Mapache row keeps its fields when its ms are converted, and an invalid extra field costs no sample', async () => {
  const { samples, deliverMessage } = await startSources();
  const row = { id: 'a', timestamp: Date.now(), vehicle_id: 'car', name: 'x', value: 1, raw_value: 9 };
  deliverMessage('query/live/car/x', JSON.stringify(row));
  deliverMessage('query/live/car/x', JSON.stringify({ ...row, id: 4, created_at: 'noon' }));
  await vi.advanceTimersByTimeAsync(2700);
  const timestamp = row.timestamp * 1000;
  expect(samples.map((sample) => JSON.parse(getRowJson(sample)))).toMatchObject([
    { ...row, timestamp },
    { timestamp, value: 1 },
  ]);
});

test('state words get values that no number of the signal has, and a measurement gets none', async () => {
  const { pipeline, samples, deliverMessage, sendFields, getSignals } = await startSources();
  deliverMessage('pitwall/describe/car', '{"signals":[{"name":"mode","unit":"m","states":[[5,"Drive"]]}]}');
  sendFields({ mode: 'Idle', gear: 'N', fan: 'ON', temp: 20.5 });
  sendFields({ mode: 'Drive', gear: '1', fan: 'OFF', temp: 'ERR' });
  sendFields({ mode: 'Fault', gear: 'R' });
  await vi.advanceTimersByTimeAsync(200);
  expect(samples.map(({ value }) => value)).toEqual([0, -1, 1, 20.5, 5, 1, 0, 1, -2]);
  expect(getSignals()).toEqual([
    {
      name: 'mode',
      unit: 'm',
      states: [
        [5, 'Drive'],
        [0, 'Idle'],
        [1, 'Fault'],
      ],
    },
    {
      name: 'gear',
      states: [
        [-1, 'N'],
        [-2, 'R'],
      ],
    },
    {
      name: 'fan',
      states: [
        [1, 'ON'],
        [0, 'OFF'],
      ],
    },
  ]);
  expect(pipeline.getSourcesReport().sources[0].rejections).toMatchObject([
    { reason: 'skipped_field', example: 'ERR' },
  ]);
});

test('a replica that starts later gives a state word the same value', async () => {
  const first = await startSources();
  for (const mode of ['Idle', 'Drive']) first.sendFields({ mode });
  await vi.advanceTimersByTimeAsync(1100);
  const second = await startSources();
  for (const { topic, payload } of first.published.filter(({ retain }) => retain))
    second.deliverMessage(topic, payload);
  second.sendFields({ mode: 'Drive' });
  await vi.advanceTimersByTimeAsync(30);
  expect(second.samples.map(({ value }) => value)).toEqual([1]);
});

test("another replica's repeated batch is skipped, and its lost batch is missing", async () => {
  const { pipeline, samples, deliverMessage } = await startSources();
  await vi.advanceTimersByTimeAsync(2000);
  const startUs = pipeline.clock();
  const deliverBatch = (sequence) => {
    const columns = new ColumnPacker().pack([{ name: 'x', carUs: 5, ingestUs: startUs, value: sequence }]);
    deliverMessage('pitwall/decoded/input/a', JSON.stringify({ type: 'samples', sequence, vehicle: 'car', columns }));
  };
  const getMissing = () => pipeline.history.confirmRange(startUs - 1e6, startUs).missing;
  for (const sequence of [3, 4, 4, 3]) deliverBatch(sequence);
  expect(getMissing()).toEqual([]);
  deliverBatch(6);
  await vi.advanceTimersByTimeAsync(30);
  expect(samples.map(({ value }) => value)).toEqual([3, 4, 6]);
  expect(getMissing()).toHaveLength(1);
});

test('CAN frames give scaled samples with units and states, and undefined ids are listed and logged once', async () => {
  const database = new CanDatabase([{ name: 'car.dbc', bytes: Buffer.from(TEST_DBC) }]);
  const { pipeline, logger, samples, deliverMessage, getSignals } = await startSources({
    dbc: { database, fileNames: [] },
  });
  deliverMessage('fsae/can', '(1.5) can0 123#0501\n(1.6) can0 7FF#00\n(1.7) can0 7FF#00\n(1.8) can0 123#');
  await vi.advanceTimersByTimeAsync(30_000);
  expect(samples.map(({ name, value, carUs }) => [name, value, carUs])).toEqual([
    ['Engine.Temp', 2.5, 1_500_000],
    ['Engine.Mode', 1, 1_500_000],
  ]);
  expect(getSignals()).toEqual([
    { name: 'Engine.Temp', unit: '°C' },
    { name: 'Engine.Mode', states: [[1, 'Run']] },
  ]);
  expect(pipeline.getSourcesReport().sources).toMatchObject([
    {
      undefinedCanIds: [{ id: '0x7FF', count: 2 }],
      rejections: [{ reason: 'bad_frame', cause: 'frame 0x123: too short' }],
    },
  ]);
  expect(logger.warn.mock.calls).toEqual([
    [expect.objectContaining({ ids: ['0x7FF'] }), expect.stringContaining('DBC')],
  ]);
});

test('thousands of topics leave the report and the log bounded, and hide no unread root', async () => {
  const { pipeline, logger, samples, deliverMessage } = await startSources();
  for (let index = 0; index < 2000; index++) {
    deliverMessage(`fsae/s${index}`, `{"value":1,"ts":${Date.now() * 1000}}`);
    deliverMessage(`other/s${index}`, '1');
  }
  deliverMessage("it's/x", '1');
  await vi.advanceTimersByTimeAsync(5000);
  const { sources, unreadTopics } = pipeline.getSourcesReport();
  expect([samples.length, sources.length, sources.at(-1).name, sources.at(-1).sampleCount]).toEqual([
    2000,
    501,
    'fsae/#',
    1500,
  ]);
  expect([unreadTopics.length, unreadTopics[0].flag, unreadTopics.at(-1).flag]).toEqual([
    101,
    "--topic 'other/#'",
    "--topic 'it'\\''s/#'",
  ]);
  expect([logger.warn.mock.calls.length, logger.info.mock.calls.length]).toEqual([2, 8]);
});
