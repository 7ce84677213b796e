import type { Catalogue, VehicleDescription } from '../../protocol/catalogue';
import type { NameMatcher } from '../../protocol/glob';
import type { ConfirmedRange } from '../../protocol/messages';
import type { Span } from '../../time/span';
import type { IngestedSample } from './sample';
import type { RegistryLimitError, SignalEntry } from './signal-registry';

/** Selects samples of one vehicle. */
export interface SampleFilter {
  /** The range of ingest time, [`fromUs`, `toUs`). */
  fromUs: number;
  toUs: number;
  /** The earliest `createdUs` to include. */
  createdFromUs: number;
  matches: NameMatcher;
  /** The patterns that `matches` was compiled from. A store may use them to skip signals. */
  patterns?: readonly string[];
  /** Whether to read the JSON rows, which is slower. If false, each `json` is empty. */
  includeJson: boolean;
}

/** The time field by which a snapshot is sorted. */
export type SnapshotOrder = 'ingestUs' | 'createdUs';

/** The next samples of a snapshot, sorted. All later samples are at `nextUs` or after. The receiver owns the array. */
export interface SnapshotSlice {
  samples: IngestedSample[];
  nextUs: number;
}

/** A snapshot in ingest order, and what it lacks. */
export interface HistoryReplay {
  slices: AsyncIterable<SnapshotSlice>;
  /** Confirms a range that is before the ingest watermark, and whose slices have been read. */
  confirmRange(fromUs: number, toUs: number): ConfirmedRange;
}

export interface HistoryStats {
  vehicleCount: number;
  signalCount: number;
  /** The number of samples that can be replayed. */
  sampleCount: number;
  sizeBytes: number;
}

/** The relay's history: its samples, the gaps in which it may have missed samples, and the catalogue of its signals. */
export interface HistoryStore {
  /** Returns the entry of a signal, creating it unless that would exceed a limit. */
  registerSignal(vehicle: string, name: string): SignalEntry | RegistryLimitError;
  /** Whether `vehicle` has a registered signal. */
  hasVehicle(vehicle: string): boolean;
  /** Stores `sample`, which belongs to the signal of `entry`. Every later snapshot can include it. */
  append(entry: SignalEntry, sample: IngestedSample): void;
  /** Sets the description of `vehicle`, or deletes it if `description` is undefined. */
  setDescription(vehicle: string, description: VehicleDescription | undefined): RegistryLimitError | undefined;
  /** Returns the description of `vehicle`, even if it has no recent signal. */
  getDescription(vehicle: string): VehicleDescription | undefined;
  /** Discards what is older than the history window. */
  evictExpired(nowUs: number): void;

  /** Marks all time from `fromUs` as a gap. In a new store, all time is a gap. */
  openGap(fromUs: number): void;
  /** Marks all time from `toUs` as free of gaps. */
  closeGap(toUs: number): void;
  /** Marks `span`, which must not start before the ingest watermark, as a gap. */
  addGap(span: Span): void;
  /** Records that the timestamps assigned to samples of `vehicle` in `span` are uncertain. */
  markUncertain(vehicle: string, span: Span): void;
  /**
   * Returns [`fromUs`, `toUs`), which must be before the ingest watermark, with its gaps as `missing`. Any part before
   * `retainedFromUs` is also missing.
   */
  confirmRange(fromUs: number, toUs: number, retainedFromUs?: number): ConfirmedRange;

  /**
   * Returns the samples in memory that pass their vehicle's filter, in non-empty slices.
   *
   * This call must fix the snapshot's contents synchronously: later appends and evictions must not change them. A stream
   * subscribes to live samples and takes its snapshot in the same event loop iteration, so that each sample is in
   * exactly one of the two. Iteration must yield to the event loop often enough not to delay live streams.
   */
  takeSnapshot(filtersByVehicle: ReadonlyMap<string, SampleFilter>, order: SnapshotOrder): AsyncIterable<SnapshotSlice>;
  /** Like `takeSnapshot`, but it also reads the disk, if the store has one. All filters must have the same range. */
  openReplay(filtersByVehicle: ReadonlyMap<string, SampleFilter>, nowUs: number): HistoryReplay;
  /** Returns the start of the range that is retained in memory. No later sample has been evicted from it. */
  getRetainedFromUs(nowUs: number): number;
  /** Like `getRetainedFromUs`, but it may precede the relay's start, before which there was nothing to evict. */
  getEvictedBeforeUs(nowUs: number): number;
  /** Returns a time before which the disk has nothing, or undefined if the store has no disk. */
  getArchivedFromUs(): number | undefined;
  /** Returns the ingest time minus the `created_at` of the newest samples of `vehicle`, or 0 if it has none. */
  getPublisherLagUs(vehicle: string): number;
  getCatalogue(nowUs: number): Catalogue;
  getStats(nowUs: number): HistoryStats;
}
