import { UncertainSpans } from '../../coverage/uncertain-spans';
import type { Catalogue, VehicleDescription } from '../../protocol/catalogue';
import type { ConfirmedRange } from '../../protocol/messages';
import type { Span } from '../../time/span';
import { getMetadataRetentionUs, type RelayLimits } from '../limits';
import { GapList } from './gap-list';
import type {
  HistoryReplay,
  HistoryStats,
  HistoryStore,
  SampleFilter,
  SnapshotOrder,
  SnapshotSlice,
} from './history-store';
import { MemoryCache } from './memory-cache';
import type { IngestedSample } from './sample';
import { type RegistryLimitError, type SignalEntry, SignalRegistry } from './signal-registry';
import { TimeSlicer } from './time-slicer';

/** A {@link HistoryStore} in memory, bounded by `windowUs` and `maxCacheBytes`. */
export class MemoryHistoryStore implements HistoryStore {
  readonly #cache: MemoryCache;
  protected readonly registry: SignalRegistry;
  readonly #gaps = new GapList();
  readonly #uncertainSpans = new UncertainSpans();
  protected readonly timeSlicer = new TimeSlicer();

  constructor(private readonly limits: RelayLimits) {
    this.#cache = new MemoryCache(limits);
    this.registry = new SignalRegistry(limits);
  }

  registerSignal(vehicle: string, name: string): SignalEntry | RegistryLimitError {
    return this.registry.registerSignal(vehicle, name);
  }

  hasVehicle(vehicle: string): boolean {
    return this.registry.hasVehicle(vehicle);
  }

  append(entry: SignalEntry, sample: IngestedSample): void {
    entry.recordSample(sample.value, sample.ingestUs);
    this.#cache.add(sample);
  }

  setDescription(vehicle: string, description: VehicleDescription | undefined): RegistryLimitError | undefined {
    return this.registry.setDescription(vehicle, description);
  }

  getDescription(vehicle: string): VehicleDescription | undefined {
    return this.registry.getDescription(vehicle);
  }

  evictExpired(nowUs: number): void {
    const metadataCutoffUs = nowUs - getMetadataRetentionUs(this.limits);
    this.#cache.evictExpired(nowUs);
    this.registry.evictBefore(metadataCutoffUs);
    this.#gaps.mergeGapsBefore(metadataCutoffUs);
    this.#uncertainSpans.evictBefore(metadataCutoffUs);
  }

  openGap(fromUs: number): void {
    this.#gaps.openGap(fromUs);
  }

  closeGap(toUs: number): void {
    this.#gaps.closeGap(toUs);
  }

  addGap(span: Span): void {
    this.#gaps.addGap(span);
  }

  markUncertain(vehicle: string, span: Span): void {
    this.#uncertainSpans.add(vehicle, span);
  }

  confirmRange(fromUs: number, toUs: number, retainedFromUs = fromUs): ConfirmedRange {
    const missing = this.#gaps.findMissingSpans(fromUs, toUs, retainedFromUs);
    const uncertain = this.#uncertainSpans.findOverlapping(fromUs, toUs);
    return { fromUs, toUs, missing, ...(uncertain.length > 0 && { uncertain }) };
  }

  takeSnapshot(
    filtersByVehicle: ReadonlyMap<string, SampleFilter>,
    order: SnapshotOrder,
  ): AsyncIterable<SnapshotSlice> {
    return this.timeSlicer.iterate(this.#cache.scan(filtersByVehicle, order));
  }

  openReplay(filtersByVehicle: ReadonlyMap<string, SampleFilter>, nowUs: number): HistoryReplay {
    const retainedFromUs = this.getRetainedFromUs(nowUs);
    const retainedFilters = filtersByVehicle
      .entries()
      .map(([vehicle, filter]) => [vehicle, { ...filter, fromUs: Math.max(filter.fromUs, retainedFromUs) }] as const);
    return {
      slices: this.takeSnapshot(new Map(retainedFilters), 'ingestUs'),
      confirmRange: (fromUs, toUs) => this.confirmRange(fromUs, toUs, retainedFromUs),
    };
  }

  getArchivedFromUs(): number | undefined {
    return undefined;
  }

  getRetainedFromUs(nowUs: number): number {
    return this.getEvictedBeforeUs(nowUs);
  }

  getEvictedBeforeUs(nowUs: number): number {
    return this.#cache.getRetainedFromUs(nowUs);
  }

  getPublisherLagUs(vehicle: string): number {
    return this.#cache.getPublisherLagUs(vehicle);
  }

  getCatalogue(nowUs: number): Catalogue {
    return this.registry.getCatalogue(nowUs);
  }

  getStats(nowUs: number): HistoryStats {
    return {
      vehicleCount: this.registry.vehicleCount,
      signalCount: this.registry.signalCount,
      sampleCount: this.#cache.countSamples(nowUs),
      sizeBytes: this.#cache.sizeBytes,
    };
  }
}
