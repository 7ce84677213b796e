import type { VehicleDescription } from '../../../protocol/catalogue';
import type { ConfirmedRange } from '../../../protocol/messages';
import { IntervalSet } from '../../../time/interval-set';
import { ALL_TIME, getBoundingSpan, intersectSpans, type Span, shiftSpan } from '../../../time/span';
import { getErrorMessage } from '../../../util/errors';
import type { RelayClock } from '../../clock';
import { getMetadataRetentionUs, type RelayLimits } from '../../limits';
import type { Logger } from '../../logger';
import { ArchiveError, type HistoryArchive } from '../history-archive';
import type { HistoryReplay, SampleFilter, SnapshotOrder, SnapshotSlice } from '../history-store';
import { MemoryHistoryStore } from '../memory-history-store';
import type { IngestedSample } from '../sample';
import type { RegistryLimitError, SignalEntry } from '../signal-registry';
import { ArchiveClient, type ArchivePort } from './archive-client';
import { ArchiveWriter } from './archive-writer';
import { DiskArchive } from './disk-archive';
import { DiskReplay } from './disk-replay';
import type { DiskOptions, VehicleSpan } from './messages';

/** With the watermark's lag of about 350 ms, this keeps what a kill can lose below a second. */
export const WRITE_INTERVAL_MS = 500;

export interface DiskHistoryDependencies {
  port: ArchivePort;
  limits: RelayLimits;
  clock: RelayClock;
  logger: Logger;
}

/**
 * A history that has the last `windowUs` in memory, and everything on disk. A replay reads the disk up to the start of
 * what memory holds, so the split between them is one ingest time. Nothing on the path of a live sample waits for the disk.
 */
export class DiskHistoryStore extends MemoryHistoryStore {
  readonly archive: HistoryArchive;
  /** Resolves once the database is open and the catalogue is restored, or that has failed. */
  readonly opened: Promise<void>;
  readonly #client: ArchiveClient;
  readonly #writer: ArchiveWriter;
  readonly #writeTimer: NodeJS.Timeout;
  /** The replays whose range on disk is after the watermark, and so may receive more samples. */
  #unsettledReplays: DiskReplay[] = [];
  /** For each vehicle, the deleted spans of relay time, whose samples may still be in memory. */
  readonly #deletedSpans = new Map<string, IntervalSet>();

  constructor(options: DiskOptions, { port, limits, clock, logger }: DiskHistoryDependencies) {
    super(limits);
    this.#client = new ArchiveClient(port, options, logger);
    this.#writer = new ArchiveWriter(this.#client, this, clock);
    this.archive = new DiskArchive(this.#client, this.#writer, clock, this.timeSlicer, (vehicle, span) =>
      this.#markDeleted(vehicle, span),
    );
    const nowUs = clock();
    this.opened = this.#client
      .call('open', [options, nowUs + clock.stepUs, getMetadataRetentionUs(limits)])
      .then((vehicles) => this.registry.restoreCatalogue({ vehicles }, nowUs))
      .catch((error) => logger.info({ reason: getErrorMessage(error) }, 'the catalogue was not restored'));
    this.#writeTimer = setInterval(() => {
      this.#client.checkProgress();
      this.#writer.flushIfDue();
      this.#unsettledReplays = this.#unsettledReplays.filter(({ toUs }) => toUs > this.#writer.watermarkUs);
    }, WRITE_INTERVAL_MS);
  }

  /** Until this is called, no range is recorded as complete. */
  setWatermarkSource(getWatermarkUs: () => number): void {
    this.#writer.getWatermarkUs = getWatermarkUs;
  }

  /** `takeGaps` returns where single vehicles' samples may have been missed: in a span, and newly found before it. */
  setVehicleGapSource(takeGaps: (span: Span) => VehicleSpan[]): void {
    this.#writer.takeVehicleGaps = takeGaps;
  }

  override append(entry: SignalEntry, sample: IngestedSample): void {
    super.append(entry, sample);
    this.#writer.append(sample);
    if (this.#unsettledReplays.length > 0) for (const replay of this.#unsettledReplays) replay.excludeSample(sample);
  }

  override setDescription(
    vehicle: string,
    description: VehicleDescription | undefined,
  ): RegistryLimitError | undefined {
    const error = super.setDescription(vehicle, description);
    if (!error) this.#writer.setDescription(vehicle, description);
    return error;
  }

  override closeGap(toUs: number): void {
    super.closeGap(toUs);
    this.#writer.handleGapEnd(toUs);
  }

  override markUncertain(vehicle: string, span: Span): void {
    super.markUncertain(vehicle, span);
    this.#writer.markUncertain(vehicle, span);
  }

  override getRetainedFromUs(nowUs: number): number {
    return Math.max(super.getRetainedFromUs(nowUs), this.#writer.startUs);
  }

  override getArchivedFromUs(): number | undefined {
    const { startUs, epochs } = this.#writer;
    return Math.min(startUs, this.#client.coverage.earliestUs - epochs.current.stepUs);
  }

  override takeSnapshot(
    filters: ReadonlyMap<string, SampleFilter>,
    order: SnapshotOrder,
  ): AsyncIterable<SnapshotSlice> {
    const slices = super.takeSnapshot(filters, order);
    const deletedSpans = new Map(
      filters.entries().map(([vehicle, filter]) => [vehicle, this.#getDeletedSpans(vehicle, filter)]),
    );
    return deletedSpans.values().some((spans) => spans.length > 0) ? omitSamples(slices, deletedSpans) : slices;
  }

  override openReplay(filters: ReadonlyMap<string, SampleFilter>, nowUs: number): HistoryReplay {
    const boundaryUs = this.#findDiskEndUs(filters, nowUs);
    const memoryFilters = filters
      .entries()
      .map(([vehicle, filter]) => [vehicle, { ...filter, fromUs: Math.max(filter.fromUs, boundaryUs) }] as const);
    const memoryReplay = super.openReplay(new Map(memoryFilters), nowUs);
    const diskReplay = this.#openDiskReplay(filters, boundaryUs);
    return {
      slices: (async function* () {
        if (diskReplay) yield* diskReplay.readSlices();
        yield* memoryReplay.slices;
      })(),
      confirmRange: (fromUs, toUs): ConfirmedRange => {
        const memorySpan = { fromUs: Math.min(Math.max(fromUs, boundaryUs), toUs), toUs };
        const inMemory = memoryReplay.confirmRange(memorySpan.fromUs, toUs);
        const onDisk = diskReplay?.confirmRange({ fromUs, toUs });
        const deleted = [...filters.keys()].flatMap((vehicle) => this.#getDeletedSpans(vehicle, memorySpan));
        const missing = new IntervalSet([...(onDisk?.missing ?? []), ...inMemory.missing, ...deleted]).slice();
        const uncertain = [...(onDisk?.uncertain ?? []), ...(inMemory.uncertain ?? [])];
        return { fromUs, toUs, missing, ...(uncertain.length > 0 && { uncertain }) };
      },
    };
  }

  /** Writes what remains, and closes the database. It gives up if the disk hangs. */
  async close(): Promise<void> {
    this.#writer.flush();
    try {
      await this.#client.call('close', []);
    } catch (error) {
      if (!(error instanceof ArchiveError)) throw error;
    } finally {
      clearInterval(this.#writeTimer);
    }
  }

  /** Memory has no imported samples, so the disk is read up to the last of them. */
  #findDiskEndUs(filters: ReadonlyMap<string, SampleFilter>, nowUs: number): number {
    let endUs = this.getRetainedFromUs(nowUs);
    for (const range of this.#writer.epochs.getDiskRanges({ fromUs: endUs, toUs: nowUs }, this.#writer.startUs))
      for (const vehicle of filters.keys())
        for (const { toUs } of this.#client.coverage.findImportedSpans(vehicle, shiftSpan(range, range.stepUs)))
          endUs = Math.max(endUs, toUs - range.stepUs);
    return endUs;
  }

  #openDiskReplay(filters: ReadonlyMap<string, SampleFilter>, boundaryUs: number): DiskReplay | undefined {
    const requestedSpan = filters.values().reduce<Span | undefined>(getBoundingSpan, undefined);
    const span = requestedSpan && intersectSpans(requestedSpan, { fromUs: Number.NEGATIVE_INFINITY, toUs: boundaryUs });
    if (!span) return undefined;
    const writer = this.#writer;
    const isSettled = span.toUs <= writer.watermarkUs;
    if (!isSettled) writer.flush();
    const replay = new DiskReplay(
      this.#client,
      this.timeSlicer,
      filters,
      writer.epochs.getDiskRanges(span, writer.startUs),
    );
    if (!isSettled) this.#unsettledReplays.push(replay);
    return replay;
  }

  #getDeletedSpans(vehicle: string, { fromUs, toUs }: Span): Span[] {
    return this.#deletedSpans.get(vehicle)?.slice(fromUs, toUs) ?? [];
  }

  #markDeleted(vehicle: string, diskSpan: Span): void {
    const spans = this.#deletedSpans.get(vehicle) ?? new IntervalSet();
    this.#deletedSpans.set(vehicle, spans);
    for (const range of this.#writer.epochs.getDiskRanges(ALL_TIME, this.#writer.startUs)) {
      const span = intersectSpans(range, shiftSpan(diskSpan, -range.stepUs));
      if (span) spans.add(span);
    }
  }
}

async function* omitSamples(
  slices: AsyncIterable<SnapshotSlice>,
  spansByVehicle: ReadonlyMap<string, Span[]>,
): AsyncGenerator<SnapshotSlice> {
  for await (const slice of slices) {
    const samples = slice.samples.filter(
      ({ vehicle, ingestUs }) =>
        !spansByVehicle.get(vehicle)!.some(({ fromUs, toUs }) => fromUs <= ingestUs && ingestUs < toUs),
    );
    if (samples.length > 0) yield { ...slice, samples };
  }
}
