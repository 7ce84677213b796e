import type { RelayLimits } from '../limits';
import { CacheChunk } from './cache-chunk';
import type { SampleFilter, SnapshotOrder, SnapshotSlice } from './history-store';
import type { IngestedSample } from './sample';

interface ChunkSnapshot {
  chunk: CacheChunk;
  /** The chunk's sample count when the snapshot was taken. */
  sampleCount: number;
  earliestUs: number;
  filter: SampleFilter;
}

/**
 * The minimum samples per slice. Each slice costs a write, a flush and a progress message, and a sample in columns is a
 * tenth of the size of a row.
 */
const SAMPLES_PER_SLICE = { rows: 1024, columns: 4096 };
/**
 * Bounds the sort buffer. If publishers' clocks are far apart, sorting by `created_at` would otherwise buffer the
 * entire replay.
 */
const MAX_UNORDERED_SAMPLES = 50_000;

/**
 * Merges `snapshots`, sorted with the earliest last, into slices. It yields after each chunk, with undefined if no
 * slice is ready, so that the caller can yield to the event loop.
 */
function* mergeChunks(snapshots: ChunkSnapshot[], order: SnapshotOrder): Generator<SnapshotSlice | undefined> {
  let buffered: IngestedSample[] = [];
  let carriedOverCount = 0;
  for (let snapshot = snapshots.pop(); snapshot; snapshot = snapshots.pop()) {
    snapshot.chunk.readSamples(snapshot.sampleCount, snapshot.filter, buffered);
    const nextUs = snapshots.at(-1)?.earliestUs ?? Number.POSITIVE_INFINITY;
    const minSliceSamples = SAMPLES_PER_SLICE[snapshot.filter.includeJson ? 'rows' : 'columns'];
    if (buffered.length < carriedOverCount + minSliceSamples && snapshots.length > 0) {
      yield undefined;
      continue;
    }
    buffered.sort(order === 'ingestUs' ? (a, b) => a.ingestUs - b.ingestUs : (a, b) => a.createdUs - b.createdUs);
    const isOverflowing = order === 'createdUs' && buffered.length > MAX_UNORDERED_SAMPLES;
    const samples = buffered;
    buffered = isOverflowing ? [] : samples.splice(samples.findLastIndex((sample) => sample[order] < nextUs) + 1);
    carriedOverCount = buffered.length;
    yield samples.length > 0 ? { samples, nextUs } : undefined;
  }
}

/**
 * The recent samples of every vehicle. Eviction is by ingest time, which stays close to the arrival time whatever a
 * publisher's clock says.
 */
export class MemoryCache {
  readonly #chunksByVehicle = new Map<string, CacheChunk[]>();
  /** The chunk of the last sample, which is usually that of the next. */
  #lastChunk: CacheChunk | undefined;
  #sizeBytes = 0;
  #evictedBeforeUs = 0;

  constructor(private readonly limits: Pick<RelayLimits, 'windowUs' | 'maxCacheBytes'>) {}

  get sizeBytes(): number {
    return this.#sizeBytes;
  }

  /** Returns the start of the retained range. No earlier sample is served, and no later sample has been evicted. */
  getRetainedFromUs(nowUs: number): number {
    if (this.limits.windowUs === 0) return Number.POSITIVE_INFINITY;
    return Math.max(nowUs - this.limits.windowUs, this.#evictedBeforeUs);
  }

  countSamples(nowUs: number): number {
    const fromUs = this.getRetainedFromUs(nowUs);
    return [...this.#chunksByVehicle.values()]
      .flat()
      .reduce((count, chunk) => count + chunk.countSamplesFrom(fromUs), 0);
  }

  add(sample: IngestedSample): void {
    if (this.limits.windowUs === 0) return;
    const { vehicle } = sample;
    let chunk = this.#lastChunk?.vehicle === vehicle ? this.#lastChunk : this.#chunksByVehicle.get(vehicle)?.at(-1);
    if (chunk && !chunk.isFull) {
      this.#sizeBytes -= chunk.sizeBytes;
    } else {
      chunk = new CacheChunk(vehicle);
      const chunks = this.#chunksByVehicle.get(vehicle) ?? [];
      chunks.push(chunk);
      this.#chunksByVehicle.set(vehicle, chunks);
    }
    this.#lastChunk = chunk;
    chunk.append(sample);
    this.#sizeBytes += chunk.sizeBytes;
    while (this.#sizeBytes > this.limits.maxCacheBytes) this.#evictChunk(this.#findOldestChunk()!);
  }

  evictExpired(nowUs: number): void {
    const fromUs = this.getRetainedFromUs(nowUs);
    for (const chunks of this.#chunksByVehicle.values()) {
      while (chunks[0] && chunks[0].latest.ingestUs < fromUs) this.#evictChunk(chunks[0]);
    }
  }

  /** Returns the ingest time minus the `created_at` of the newest samples of `vehicle`. */
  getPublisherLagUs(vehicle: string): number {
    const latest = this.#chunksByVehicle.get(vehicle)?.at(-1)?.latest;
    return latest ? latest.ingestUs - latest.createdUs : 0;
  }

  /**
   * Iterates over a snapshot of the samples that pass `filters`. Later arrivals and evictions do not affect the result.
   */
  scan(filters: ReadonlyMap<string, SampleFilter>, order: SnapshotOrder): Generator<SnapshotSlice | undefined> {
    const snapshots = [...filters].flatMap(([vehicle, filter]) =>
      (this.#chunksByVehicle.get(vehicle) ?? [])
        .filter(({ latest }) => latest.ingestUs >= filter.fromUs && latest.createdUs >= filter.createdFromUs)
        .filter(({ earliest }) => earliest.ingestUs < filter.toUs)
        .map((chunk) => ({ chunk, sampleCount: chunk.sampleCount, earliestUs: chunk.earliest[order], filter })),
    );
    return mergeChunks(snapshots.sort((a, b) => a.earliestUs - b.earliestUs).reverse(), order);
  }

  #findOldestChunk(): CacheChunk | undefined {
    const firstChunks = [...this.#chunksByVehicle.values()].map((chunks) => chunks[0]!);
    return firstChunks.sort((a, b) => a.latest.ingestUs - b.latest.ingestUs)[0];
  }

  #evictChunk(firstChunk: CacheChunk): void {
    const chunks = this.#chunksByVehicle.get(firstChunk.vehicle)!;
    chunks.shift();
    this.#lastChunk = undefined;
    if (chunks.length === 0) this.#chunksByVehicle.delete(firstChunk.vehicle);
    this.#sizeBytes -= firstChunk.sizeBytes;
    this.#evictedBeforeUs = Math.max(this.#evictedBeforeUs, firstChunk.latest.ingestUs + 1);
  }
}
