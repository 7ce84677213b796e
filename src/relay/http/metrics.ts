import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import { SECOND_US } from '../../time/units';
import type { IngestPipeline } from '../ingest/pipeline';
import type { StreamManager } from '../streaming/stream-manager';

/**
 * Returns the body of `/live/stats`. In Mapache's field names, `buckets` counts signals and `signals` counts samples.
 */
export function getStats(
  { history, hub, limits, clock, latencyMs, sampleCount }: IngestPipeline,
  streams: StreamManager,
): object {
  const historyStats = history.getStats(clock());
  return {
    cache: {
      vehicles: historyStats.vehicleCount,
      buckets: historyStats.signalCount,
      signals: historyStats.sampleCount,
      bytes: historyStats.sizeBytes,
      window_sec: Math.floor(limits.windowUs / SECOND_US),
    },
    connections: { active: streams.streamCount, max: limits.maxConnections },
    latency: { ewma_ms: latencyMs, samples: sampleCount },
    subscriptions: hub.countSubscriptions(),
  };
}

/** Creates the Prometheus metrics. Values are read at scrape time, so they add no cost per sample. */
export function createMetrics(
  pipeline: IngestPipeline,
  streams: StreamManager,
  rejectionCounts: ReadonlyMap<string, number>,
): Registry {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const addGauge = (name: string, help: string, getValue: () => number) =>
    new Gauge({
      name: `pitwall_${name}`,
      help,
      registers: [registry],
      collect() {
        this.set(getValue());
      },
    });
  const addCounter = (name: string, help: string, getValue: () => number | ReadonlyMap<string, number>) =>
    new Counter({
      name: `pitwall_${name}_total`,
      help,
      labelNames: ['reason'],
      registers: [registry],
      collect() {
        this.reset();
        const counts = getValue();
        if (typeof counts === 'number') this.inc(counts);
        else for (const [reason, count] of counts) this.inc({ reason }, count);
      },
    });

  const getHistoryStats = () => pipeline.history.getStats(pipeline.clock());

  addCounter('samples_received', 'Samples ingested', () => pipeline.sampleCount);
  addCounter('messages_rejected', 'Messages and lines dropped, in whole or part', () => pipeline.rejectionCounts);
  addCounter('samples_sent', 'Samples written to clients, live and replayed', () => streams.sentSampleCount);
  addCounter('requests_refused', 'Requests refused', () => rejectionCounts);
  addCounter('slow_clients', 'Clients disconnected for falling behind', () => streams.slowClientCount);
  addGauge('broker_connected', '1 while subscribed to the broker', () => Number(pipeline.watermark.isConnected));
  addGauge('streams', 'Open streams', () => streams.streamCount);
  addGauge('replays', 'Running replays that count towards the limit', () => streams.replayCount);
  addGauge('buffer_bytes', 'Size of the buffers of all streams', () => streams.bufferBudget.usedBytes);
  addGauge('vehicles', 'Vehicles with recent samples', () => getHistoryStats().vehicleCount);
  addGauge('signals', 'Signals with recent samples', () => getHistoryStats().signalCount);
  addGauge('cache_samples', 'Samples that can be replayed', () => getHistoryStats().sampleCount);
  addGauge('cache_bytes', 'Size of the cache', () => getHistoryStats().sizeBytes);
  return registry;
}
