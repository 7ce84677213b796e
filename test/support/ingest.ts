import { onTestFinished, vi } from 'vitest';
import { createClock } from '../../src/relay/clock';
import { MemoryHistoryStore } from '../../src/relay/history/memory-history-store';
import { IngestPipeline } from '../../src/relay/ingest/pipeline';
import { DEFAULT_LIMITS } from '../../src/relay/limits';

/**
 * Starts a pipeline on a fake broker that acknowledges round trips. `published` collects what it publishes, and
 * `samples` what it ingests for the vehicle `car`.
 */
export async function startPipeline(limitOverrides = {}, clock = createClock(), sources = undefined) {
  let listener = null;
  const published = [];
  const broker = {
    async subscribe(_filters, brokerListener) {
      listener = brokerListener;
      listener.onSubscribed();
    },
    awaitRoundTrip: async () => true,
    publish: async (messages) => published.push(...messages) > 0,
  };
  const logger = { info: vi.fn(), warn: vi.fn(), warnThrottled: vi.fn() };
  const limits = { ...DEFAULT_LIMITS, ...limitOverrides };
  const pipeline = new IngestPipeline(broker, new MemoryHistoryStore(limits), limits, clock, logger, sources);
  onTestFinished(() => pipeline.close());
  await pipeline.start();
  const samples = [];
  pipeline.hub.subscribe({ vehicle: 'car', patterns: ['*', '*/*'] }, (batch) => samples.push(...batch));
  return {
    pipeline,
    logger,
    samples,
    published,
    deliverMessage: (topic, text) => listener.onMessage(topic, Buffer.from(text), false),
  };
}
