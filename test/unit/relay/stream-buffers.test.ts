import { setImmediate } from 'node:timers/promises';
import * as fc from 'fast-check';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { decodeRequest } from '../../../src/protocol/request';
import { createClock } from '../../../src/relay/clock';
import { MemoryHistoryStore } from '../../../src/relay/history/memory-history-store';
import { IngestPipeline } from '../../../src/relay/ingest/pipeline';
import { DEFAULT_LIMITS, MIB } from '../../../src/relay/limits';
import { BufferBudget, getHeapBytes } from '../../../src/relay/streaming/buffer-budget';
import { SendBuffer } from '../../../src/relay/streaming/send-buffer';
import { StreamManager } from '../../../src/relay/streaming/stream-manager';

afterEach(() => vi.useRealTimers());

function createStreamManager(limitOverrides) {
  const limits = { ...DEFAULT_LIMITS, writeTimeoutMs: 3_600_000, ...limitOverrides };
  const logger = { warnThrottled: vi.fn(), error: vi.fn() };
  const pipeline = new IngestPipeline({}, new MemoryHistoryStore(limits), limits, createClock(), logger);
  const streams = new StreamManager(pipeline, logger);
  const readers = [];
  onTestFinished(async () => {
    for (const reader of readers) reader.destroy();
    await streams.close();
    expect([streams.bufferBudget.usedBytes, logger.error.mock.calls]).toEqual([0, []]);
  });

  /** Opens a stream in Mapache's format. A stalled reader never finishes a write of samples. */
  function openReader(query, isStalled = false) {
    const closeListeners = [];
    const writeValues = (values) => {
      reader.values.push(...values);
      return isStalled && values.length > 0 ? new Promise(() => {}) : Promise.resolve();
    };
    const reader = {
      values: [],
      isClosed: false,
      sendArrayFragment: (text) => writeValues([...text.matchAll(/"value":(\d+)/g)].map(([, value]) => Number(value))),
      sendRows: (samples) => writeValues(samples.map(({ value }) => value)),
      sendKeepAlive: async () => {},
      onClose: (listener) => closeListeners.push(listener),
      end: vi.fn(),
      destroy() {
        reader.isClosed = true;
        for (const listener of closeListeners.splice(0)) listener();
      },
    };
    readers.push(reader);
    streams.openStream(reader, decodeRequest(new URLSearchParams(`vehicle_id=car&${query}`), undefined), undefined);
    return reader;
  }

  const publishedValues = [];
  async function publishSamples(sampleCount) {
    for (let index = 0; index < sampleCount; index++) {
      const value = publishedValues.push(publishedValues.length) - 1;
      const timeUs = pipeline.clock();
      const json = `{"value":${value}}`.padEnd(250);
      const sample = { vehicle: 'car', name: 'speed', carUs: value, ingestUs: timeUs, createdUs: timeUs, value, json };
      pipeline.history.append(pipeline.history.registerSignal('car', 'speed'), sample);
      pipeline.hub.publish(sample);
    }
    pipeline.hub.flush();
    await setImmediate();
    await setImmediate();
  }
  return { streams, openReader, publishSamples, publishedValues };
}

test('stalled readers are evicted at maxBufferBytes, and healthy readers receive every sample', async () => {
  const { streams, openReader, publishSamples, publishedValues } = createStreamManager({ maxBufferBytes: 4 * MIB });
  // Each has different patterns, so that the readers share samples but not batches.
  const readers = Array.from({ length: 60 }, (_, index) => openReader(`signals=*,s${index}&backfill=0`, index >= 20));
  for (let index = 0; index < 15; index++) {
    await publishSamples(1000);
    expect(streams.bufferBudget.usedBytes).toBeLessThanOrEqual(4 * MIB);
  }
  expect(readers.map(({ isClosed }) => isClosed)).toEqual(readers.map((_, index) => index >= 20));
  expect(streams.slowClientCount).toBe(40);
  for (const { values } of readers.slice(0, 20)) expect(values.join()).toBe(publishedValues.join());
});

test('replays over the budget wait, newest first, and then send every sample once', async () => {
  const { openReader, publishSamples, publishedValues } = createStreamManager({ maxBufferBytes: 8 * MIB });
  await publishSamples(3000);
  const stalledReaders = Array.from({ length: 20 }, () => openReader('signals=*', true));
  const healthyReader = openReader('signals=*');
  await publishSamples(10);
  await vi.waitFor(() => expect(stalledReaders.filter(({ values }) => values.length > 0)).toHaveLength(4));
  expect(healthyReader.values).toEqual([]);

  stalledReaders[0].destroy();
  await publishSamples(10);
  await vi.waitFor(() => expect(healthyReader.values).toEqual(publishedValues));
});

test('a replay is disconnected a minute after its position has left the history', async () => {
  vi.useFakeTimers();
  const { openReader, publishSamples } = createStreamManager({ windowUs: 10_000_000 });
  await publishSamples(10);
  const reader = openReader('signals=*', true);
  await vi.advanceTimersByTimeAsync(69_000);
  expect(reader.end).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(3000);
  expect(reader.end).toHaveBeenCalledWith(expect.objectContaining({ code: 'too_slow' }));
});

test('a lagging stream catches up with writes that are larger than its share of the budget', () => {
  const budget = new BufferBudget(64 * MIB, () => 200, vi.fn());
  const buffer = new SendBuffer(budget, false);
  for (let index = 0; index < 4; index++) {
    const batch = Array(200).fill({ json: 'x'.repeat(250) });
    buffer.enqueueSamples(batch, batch);
  }
  expect(budget.maxWriteBytes).toBeLessThan(200 * 250);
  expect([...buffer.iterateWrites(buffer.dequeue().samples)].map(({ length }) => length)).toEqual([800]);
});

test('send buffers deliver their samples in order, and the budget covers each queued sample', async () => {
  const operation = fc.record({
    rowLengths: fc.array(fc.integer({ min: 1, max: 3000 }), { minLength: 1, maxLength: 20 }),
    drainIndex: fc.nat(8),
  });
  const property = fc.property(fc.array(operation, { maxLength: 30 }), (operations) => {
    const budget = new BufferBudget(1, () => 4, vi.fn());
    const queues = [0, 1, 2, 3].map((index) => ({ buffer: new SendBuffer(budget, index % 2 === 0), samples: [] }));
    const drainQueue = ({ buffer, samples }) => {
      const sentSamples = [];
      for (let item = buffer.dequeue(); item; item = buffer.dequeue())
        for (const write of buffer.iterateWrites(item.samples)) sentSamples.push(...write);
      expect(sentSamples).toEqual(samples.splice(0));
    };
    let value = 0;
    for (const { rowLengths, drainIndex } of operations) {
      const batch = rowLengths.map((length) => ({ value: value++, json: 'x'.repeat(length) }));
      const subsets = [batch, batch, batch.slice(0, 3), batch.slice(-2)];
      for (const [index, { buffer, samples }] of queues.entries()) {
        buffer.enqueueSamples(subsets[index], batch);
        samples.push(...subsets[index]);
      }
      if (queues[drainIndex]) drainQueue(queues[drainIndex]);
      const queuedSamples = [...new Set(queues.flatMap(({ samples }) => samples))];
      expect(budget.usedBytes).toBeGreaterThanOrEqual(getHeapBytes(queuedSamples));
    }
    queues.forEach(drainQueue);
    expect([budget.usedBytes, budget.catchUpBytes]).toEqual([0, 0]);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});
