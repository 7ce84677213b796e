import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { loadSources } from '../../../src/cli/load-sources';
import { findSourceProblems } from '../../../src/protocol/sources';
import { listenForDatagrams } from '../../../src/relay/ingest/inputs/connections';
import { parseInput } from '../../../src/relay/ingest/inputs/input-address';
import { startPipeline } from '../../support/ingest';

vi.mock('../../../src/relay/ingest/inputs/connections');

beforeEach(() => vi.useFakeTimers({ now: 1_800_000_000_000 }));
afterEach(() => vi.useRealTimers());

test.each([
  ['127.0.0.1', false],
  ['[::1]', false],
  ['0.0.0.0', true],
  ['[::]', true],
  ['192.0.2.1', true],
])('a UDP input on %s is reported as unauthenticated: %s', async (host, expected) => {
  // The connections are mocked, so nothing listens.
  const sources = await loadSources({ sequence: [{ input: parseInput(`udp://${host}:9000`) }] });
  const { pipeline, logger } = await startPipeline({}, undefined, sources);
  expect(vi.mocked(listenForDatagrams).mock.lastCall[0]).toMatchObject({ port: 9000 });
  expect(pipeline.getSourcesReport().sources[0].isUnauthenticated ?? false).toBe(expected);
  expect(logger.warn.mock.calls.some(([, text]) => text.includes('unauthenticated'))).toBe(expected);
});

test('the time in which a sample awaits its time unit cannot be confirmed', async () => {
  const { pipeline, samples, deliverMessage } = await startPipeline();
  const arrivalUs = pipeline.clock();
  deliverMessage('query/live/car/x', '{"value":1,"timestamp":77}');
  await vi.advanceTimersByTimeAsync(2000);
  expect(samples).toEqual([]);
  expect(pipeline.getConfirmableUs()).toBe(arrivalUs);
  await vi.advanceTimersByTimeAsync(1000);
  expect(samples).toMatchObject([{ carUs: 77 }]);
  expect(pipeline.getConfirmableUs()).toBeGreaterThan(arrivalUs + 2e6);
});

test.each([
  ['in real time', 5e6, 100],
  ['100 times faster', 5e6, 1],
  ['1,000 times faster', 5e6, 0.1],
  ['at once', 5e6, 0],
  ['at once, 30 minutes after a boot', 1.8e9, 0],
])('an uptime in µs that is sent %s stays in µs', async (_name, startUs, intervalMs) => {
  const { samples, deliverMessage } = await startPipeline();
  const timesUs = Array.from({ length: intervalMs === 0.1 ? 12_000 : 200 }, (_, index) => startUs + index * 100_000);
  for (const [index, timestamp] of timesUs.entries()) {
    deliverMessage('query/live/car/x', JSON.stringify({ value: 1, timestamp }));
    if (index % 10 === 9) vi.advanceTimersByTime(10 * intervalMs);
  }
  await vi.advanceTimersByTimeAsync(3000);
  expect(samples.map(({ carUs }) => carUs).join()).toBe(timesUs.join());
});

test.each([false, true])('a stored state word keeps its value. Description published: %s', async (isPublished) => {
  const { pipeline, samples, deliverMessage } = await startPipeline();
  const states = ['Idle', 'Drive'].map((word, value) => [value, word]);
  pipeline.history.setDescription('car', { signals: [{ name: 'mode', states }] });
  if (isPublished) deliverMessage('pitwall/describe/car', '{"signals":[{"name":"speed","unit":"km/h"}]}');
  deliverMessage('query/live/car/mode', JSON.stringify({ ts: Date.now() * 1000, value: 'Drive' }));
  await vi.advanceTimersByTimeAsync(200);
  expect(samples).toMatchObject([{ value: 1 }]);
  expect(pipeline.history.getDescription('car').signals).toContainEqual({ name: 'mode', states });
});

test('damaged JSON is reported for the signals of its source, and as a problem for five minutes', async () => {
  const { pipeline, deliverMessage } = await startPipeline();
  deliverMessage('query/live/car/bms', JSON.stringify({ ts: Date.now() * 1000, v: 1, a: 2 }));
  expect(findSourceProblems(pipeline.getSourcesReport())).toEqual([]);
  deliverMessage('query/live/car/bms', '{"ts":');
  deliverMessage('other/topic', '1');
  const [{ signals }] = pipeline.rejectionLog.findRejections([{ vehicle: 'car' }]);
  expect(signals.map(({ name }) => name)).toEqual(['bms.v', 'bms.a']);
  expect(findSourceProblems(pipeline.getSourcesReport())).toEqual(['rejected', 'unread']);
  await vi.advanceTimersByTimeAsync(301_000);
  expect(findSourceProblems(pipeline.getSourcesReport())).toEqual([]);
});
