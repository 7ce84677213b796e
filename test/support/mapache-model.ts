/**
 * A model, without I/O, of the behaviour of Mapache's live service that makes a naive client lose data. `startMapache`
 * serves it over real sockets, and `SimulatedNetwork` over simulated ones.
 */
import { compilePatterns, findPatternError, splitPatterns } from '../../src/protocol/glob';
import { formatTimeUs } from '../../src/protocol/signal';
import { lowerBound } from '../../src/series/columns';
import { SECOND_US } from '../../src/time/units';

const QUEUE_CAPACITY = 256;

export interface ModelSample {
  vehicle: string;
  name: string;
  carUs: number;
  /** 0 represents the zero time that older publishers send. */
  createdUs: number;
  value: number;
  json?: string;
}

export const getSampleKey = (vehicle, name, carUs) => `${vehicle} ${name} ${carUs}`;

export function formatSampleJson(sample: ModelSample) {
  sample.json ??= JSON.stringify({
    id: `sgnl_${sample.carUs.toString(36).padStart(26, '0')}`,
    timestamp: sample.carUs,
    vehicle_id: sample.vehicle,
    name: sample.name,
    value: sample.value,
    raw_value: Math.round(sample.value * 10),
    produced_at: formatTimeUs(sample.carUs),
    created_at: sample.createdUs ? formatTimeUs(sample.createdUs).replace('Z', '123Z') : '0001-01-01T00:00:00Z',
  });
  return sample.json;
}

export const formatSseSignal = (sample) =>
  `id: ${sample.createdUs || -1}\nevent: signal\ndata: ${formatSampleJson(sample)}\n\n`;

/** Yields a backfill event as SSE, in chunks. Its `id` comes first and is the `created_at` of its last sample. */
export function* generateSseBackfill(samples, rowsPerChunk = 200) {
  let chunk = `${samples.length > 0 ? `id: ${samples.at(-1).createdUs}\n` : ''}event: backfill\ndata: [`;
  for (const [index, sample] of samples.entries()) {
    chunk += `${index > 0 ? ',' : ''}${formatSampleJson(sample)}`;
    if ((index + 1) % rowsPerChunk > 0) continue;
    yield chunk;
    chunk = '';
  }
  yield `${chunk}]\n\n`;
}

export class MapacheModel {
  /**
   * `newestUs` parallels `samples` with the running maximum of `created_at`, so that a cursor can be found by binary
   * search.
   */
  private cache = new Map<string, Map<string, { samples: ModelSample[]; newestUs: number[]; evicted: number }>>();
  readonly subscribers = new Set();
  /** The number of samples dropped by full queues. */
  droppedCount = 0;

  constructor(
    readonly nowUs: () => number,
    public windowSec = 60,
    public maxConnections = 5000,
  ) {}

  publish(sample: ModelSample) {
    if (!this.cache.has(sample.vehicle)) this.cache.set(sample.vehicle, new Map());
    const signals = this.cache.get(sample.vehicle);
    if (!signals.has(sample.name)) signals.set(sample.name, { samples: [], newestUs: [], evicted: 0 });
    const signalCache = signals.get(sample.name);
    if (sample.createdUs) {
      signalCache.samples.push(sample);
      signalCache.newestUs.push(Math.max(sample.createdUs, signalCache.newestUs.at(-1) ?? 0));
    }
    // A signal's expired samples are evicted only when it receives a new one.
    const oldestUs = this.nowUs() - this.windowSec * SECOND_US;
    while (signalCache.samples[signalCache.evicted]?.createdUs < oldestUs) signalCache.evicted++;
    if (signalCache.evicted > 1000) {
      for (const list of [signalCache.samples, signalCache.newestUs]) list.splice(0, signalCache.evicted);
      signalCache.evicted = 0;
    }
    for (const subscriber of this.subscribers) {
      if (subscriber.vehicle !== sample.vehicle || !subscriber.matches(sample.name)) continue;
      if (subscriber.queue.length < QUEUE_CAPACITY) subscriber.queue.push(sample);
      else this.droppedCount++;
      subscriber.onQueued?.();
    }
  }

  /** Returns the samples that a request with the cursor `sinceUs` would receive. */
  getCachedSamples(vehicle, matches, sinceUs) {
    return [...(this.cache.get(vehicle) ?? [])]
      .flatMap(([name, { samples, newestUs, evicted }]) =>
        matches(name)
          ? samples.slice(lowerBound(newestUs, sinceUs, evicted)).filter((sample) => sample.createdUs >= sinceUs)
          : [],
      )
      .sort((a, b) => a.createdUs - b.createdUs);
  }

  /**
   * Returns `{ status, error }`, or a subscriber with its `backfill` and a `take` function for the live samples queued
   * since.
   */
  subscribe(query: URLSearchParams, lastEventId?: string) {
    const vehicle = query.get('vehicle_id');
    const patterns = splitPatterns(query.get('signals') ?? '');
    const patternError = findPatternError(patterns);
    if (!vehicle) return { status: 400, error: 'vehicle_id is required' };
    if (patterns.length === 0) return { status: 400, error: 'signals is required' };
    if (patternError)
      return { status: 400, error: `invalid pattern "${patternError.pattern}": syntax error in pattern` };
    if (this.subscribers.size >= this.maxConnections) return { status: 503, error: 'server at connection capacity' };

    const matcher = compilePatterns(patterns);
    const matchCache = new Map();
    const matches = (name) => matchCache.get(name) ?? matchCache.set(name, matcher(name)).get(name);
    const requestedSec = /^\+?\d+$/.test(query.get('backfill') ?? '') ? Number(query.get('backfill')) : this.windowSec;
    const cursorUs = /^\d+$/.test(lastEventId ?? '') ? Number(lastEventId) : 0;
    const sinceUs = cursorUs || this.nowUs() - Math.min(requestedSec, this.windowSec) * SECOND_US;
    const backfill = cursorUs || requestedSec > 0 ? this.getCachedSamples(vehicle, matches, sinceUs) : [];
    const newestUs = new Map(backfill.map((sample) => [sample.name, sample.createdUs]));
    const subscriber = {
      vehicle,
      matches,
      backfill,
      queue: [],
      onQueued: undefined,
      take: () => subscriber.queue.splice(0).filter((sample) => !(sample.createdUs < newestUs.get(sample.name))),
      close: () => this.subscribers.delete(subscriber),
    };
    this.subscribers.add(subscriber);
    return subscriber;
  }

  getStats() {
    return {
      cache: { vehicles: this.cache.size, window_sec: this.windowSec },
      connections: { active: this.subscribers.size, max: this.maxConnections },
    };
  }

  clearCache() {
    this.cache = new Map();
  }
}
