import { crc32 } from 'node:zlib';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { formatTimeUs } from '../../../src/protocol/signal';
import { createClock } from '../../../src/relay/clock';
import { startPipeline } from '../../support/ingest';

beforeEach(() => vi.useFakeTimers({ now: 1_800_000_000_000 }));
afterEach(() => vi.useRealTimers());

test('the time during which the machine was suspended is missing', async () => {
  // The uptime includes a sleep, as the wall clock does.
  const { pipeline } = await startPipeline({}, createClock(undefined, undefined, Date.now));
  await vi.advanceTimersByTimeAsync(5000);
  const suspendedUs = pipeline.clock();
  vi.setSystemTime(Date.now() + 60_000);
  await vi.advanceTimersByTimeAsync(5000);
  const [gap, ...others] = pipeline.history.confirmRange(
    suspendedUs - 2_000_000,
    pipeline.watermark.getWatermarkUs(pipeline.clock()),
  ).missing;
  expect([gap.fromUs <= suspendedUs, gap.toUs >= suspendedUs + 60_000_000, others]).toEqual([true, true, []]);
});

test('bare numbers are ingested when the broker delivers no ticks, and a tick from a wrong clock is ignored', async () => {
  const { pipeline, logger, samples, deliverMessage } = await startPipeline();
  deliverMessage('query/live/car/speed', '1');
  const checksums = [crc32('query/live/car/speed1')];
  const timesUs = [pipeline.clock() + 3_600_000_000];
  deliverMessage('pitwall/tick', JSON.stringify({ id: 'other-0', startIndex: 0, checksums, timesUs }));
  await vi.advanceTimersByTimeAsync(1100);
  deliverMessage('query/live/car/speed', '2');
  await vi.advanceTimersByTimeAsync(30);
  expect(samples.map(({ value, carUs }) => [value, carUs <= pipeline.clock()])).toEqual([
    [1, true],
    [2, true],
  ]);
  expect(logger.warn).toHaveBeenCalledOnce();
});

test('a bare number may use printf formats, and other text is rejected', async () => {
  const { pipeline, samples, deliverMessage } = await startPipeline();
  const numbers = ['+3.5', '.5', '5.', '007', '2.50\0', 'nan', '-inf', '{"value":1,"timestamp":null}'];
  for (const text of [...numbers, '', '0x10', '1,5', '1\0\0\0', '3 V']) deliverMessage('query/live/car/speed', text);
  await vi.advanceTimersByTimeAsync(1100);
  expect(samples.map(({ value }) => value)).toEqual([3.5, 0.5, 5, 7, 2.5, Number.NaN, Number.NEGATIVE_INFINITY, 1]);
  expect([...pipeline.rejectionCounts]).toEqual([['not_json', 5]]);
});

test('a backlog whose last samples are recent is ingested in arrival order', async () => {
  const { pipeline, samples, deliverMessage } = await startPipeline();
  const nowUs = pipeline.clock();
  for (const ageUs of [60e6, 1e6, 100_000, 0]) {
    const timestamp = nowUs - ageUs;
    deliverMessage(
      'query/live/car/speed',
      JSON.stringify({ value: 1, timestamp, created_at: formatTimeUs(timestamp) }),
    );
  }
  await vi.advanceTimersByTimeAsync(30);
  expect(samples.map(({ ingestUs }) => ingestUs)).toEqual([nowUs, nowUs, nowUs, nowUs]);
});

test('a single Unix time in s, ms, µs or ns is converted, and a single small timestamp stays in µs', async () => {
  const { samples, deliverMessage } = await startPipeline();
  const nowMs = Date.now();
  for (const [name, timestamp] of Object.entries({
    s: nowMs / 1000,
    ms: nowMs,
    us: nowMs * 1e3,
    ns: nowMs * 1e6,
    up: 5,
  }))
    deliverMessage(`query/live/car/${name}`, JSON.stringify({ value: 1, timestamp }));
  await vi.advanceTimersByTimeAsync(2700);
  const nowUs = nowMs * 1000;
  expect(Object.fromEntries(samples.map(({ name, carUs }) => [name, carUs]))).toEqual({
    s: nowUs,
    ms: nowUs,
    us: nowUs,
    ns: nowUs,
    up: 5,
  });
});

test('a signal that has left the window no longer counts towards maxSignals', async () => {
  const { pipeline, samples, deliverMessage } = await startPipeline({ maxSignals: 1, windowUs: 60_000_000 });
  const sendSample = (name) =>
    deliverMessage(`query/live/car/${name}`, JSON.stringify({ value: 1, timestamp: Date.now() * 1000 }));
  sendSample('old');
  sendSample('refused');
  await vi.advanceTimersByTimeAsync(62_000);
  sendSample('new');
  await vi.advanceTimersByTimeAsync(30);
  expect(samples.map(({ name }) => name)).toEqual(['old', 'new']);
  expect([...pipeline.rejectionCounts]).toEqual([['too_many_signals', 1]]);
});
