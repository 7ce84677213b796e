import { UncertainSpans } from '../../../coverage/uncertain-spans';
import type { VehicleDescription } from '../../../protocol/catalogue';
import { subtractSpans } from '../../../time/interval-set';
import { intersectSpans, type Span } from '../../../time/span';
import { MINUTE_US, SECOND_US } from '../../../time/units';
import type { RelayClock } from '../../clock';
import { MIB } from '../../limits';
import type { HistoryStore } from '../history-store';
import type { IngestedSample } from '../sample';
import type { ArchiveClient } from './archive-client';
import { ClockEpochs } from './clock-epochs';
import type { DescriptionChange, EpochBatch, VehicleSpan } from './messages';
import { BatchBuilder, readBatch, type SampleBatch, selectSamples } from './sample-batch';

/** A burst is written without waiting for the timer. */
const MAX_BATCH_SAMPLES = 65_536;
/** The memory for writes that a slow disk has not finished. Samples beyond it are not stored, and are reported missing. */
const MAX_PENDING_BYTES = 64 * MIB;
/** What a write counts as, in addition to its samples. */
const WRITE_OVERHEAD_BYTES = 16 * 1024;
/** After a minute without samples, writes become this rare, to spare a memory card. */
const IDLE_WRITE_INTERVAL_US = 5 * SECOND_US;

/** Collects what the relay ingests, and sends it to the disk together with the range that it completes. */
export class ArchiveWriter {
  readonly epochs: ClockEpochs;
  /** No sample of this process is earlier. */
  startUs: number;
  /** The watermark of the last write, in relay time. */
  watermarkUs = 0;
  getWatermarkUs: () => number = () => 0;
  takeVehicleGaps: (span: Span) => VehicleSpan[] = () => [];
  readonly #builders = new Map<string, BatchBuilder>();
  readonly #descriptions = new Map<string, DescriptionChange>();
  /** The builder of the last sample, which is usually that of the next. */
  #lastBuilder: BatchBuilder | undefined;
  #uncertainSpans = new UncertainSpans();
  #sampleCount = 0;
  #newestIngestUs: number;
  /** The start of the range that no write has claimed or lost. */
  #unclaimedFromUs = 0;
  #pendingBytes = 0;
  #lastWriteUs = 0;

  constructor(
    private readonly client: ArchiveClient,
    private readonly gaps: Pick<HistoryStore, 'confirmRange'>,
    private readonly clock: RelayClock,
  ) {
    this.startUs = clock();
    this.#newestIngestUs = this.startUs;
    this.epochs = new ClockEpochs(clock.stepUs);
  }

  append(sample: IngestedSample): void {
    if (this.clock.stepUs !== this.epochs.current.stepUs) this.#beginEpoch();
    const { vehicle, ingestUs } = sample;
    if (this.#lastBuilder === undefined || this.#lastBuilder.vehicle !== vehicle) {
      this.#lastBuilder = this.#builders.get(vehicle);
      if (!this.#lastBuilder) {
        this.#lastBuilder = new BatchBuilder(vehicle);
        this.#builders.set(vehicle, this.#lastBuilder);
      }
    }
    this.#lastBuilder.append(sample);
    if (ingestUs > this.#newestIngestUs) this.#newestIngestUs = ingestUs;
    if (ingestUs < this.startUs) this.startUs = ingestUs;
    if (++this.#sampleCount >= MAX_BATCH_SAMPLES) this.flush();
  }

  setDescription(vehicle: string, description: VehicleDescription | undefined): void {
    this.#descriptions.set(vehicle, { vehicle, fromUs: this.clock() + this.clock.stepUs, description });
  }

  markUncertain(vehicle: string, span: Span): void {
    this.#uncertainSpans.add(vehicle, span);
  }

  /** A preload moves the watermark back, and ends the gap there. */
  handleGapEnd(toUs: number): void {
    if (toUs < this.startUs) this.#unclaimedFromUs = Math.min(this.#unclaimedFromUs, toUs);
  }

  flushIfDue(): void {
    const nowUs = this.clock();
    const isIdle = nowUs - this.#newestIngestUs > MINUTE_US && this.#sampleCount === 0 && this.#descriptions.size === 0;
    if (!isIdle || nowUs - this.#lastWriteUs >= IDLE_WRITE_INTERVAL_US) this.flush();
  }

  flushSamples(): void {
    if (this.#sampleCount > 0 || this.#descriptions.size > 0) this.flush();
  }

  /** Sends everything so far. The worker handles it before any later request. */
  flush(): void {
    this.#lastWriteUs = this.clock();
    if (this.clock.stepUs !== this.epochs.current.stepUs) this.#beginEpoch();
    const { epochs, client } = this;
    this.watermarkUs = this.getWatermarkUs();
    const batches = this.#takeBatches();
    const sizeBytes = batches.reduce((sum, { buffer }) => sum + buffer.byteLength, WRITE_OVERHEAD_BYTES);
    if (this.#pendingBytes + sizeBytes > MAX_PENDING_BYTES) {
      if (batches.length > 0) this.#unclaimedFromUs = Math.max(this.#unclaimedFromUs, this.#newestIngestUs + 1);
      client.markSlow();
      return;
    }
    const span = { fromUs: this.#unclaimedFromUs, toUs: Math.max(this.#unclaimedFromUs, this.watermarkUs) };
    const recordedSpans = subtractSpans(span, this.gaps.confirmRange(span.fromUs, span.toUs).missing);
    const uncertainSpans = this.#uncertainSpans.findOverlapping(Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY);
    const write = {
      batches,
      recordedSpans: recordedSpans.flatMap((part) => epochs.toDiskSpans(part)),
      vehicleGaps: this.takeVehicleGaps(span).flatMap((part) => epochs.toDiskSpans(part)),
      uncertainSpans: uncertainSpans.flatMap((part) => epochs.toDiskSpans(part)),
      descriptions: [...this.#descriptions.values()],
      epoch: epochs.current.id,
      watermarkUs: this.watermarkUs + epochs.current.stepUs,
    };
    this.#unclaimedFromUs = span.toUs;
    this.#uncertainSpans = new UncertainSpans();
    this.#descriptions.clear();
    this.#pendingBytes += sizeBytes;
    const buffers = batches.map(({ buffer }) => buffer);
    // It rejects only if the worker has stopped, which the client reports.
    void Promise.allSettled([client.call('write', [write], buffers)]).then(() => {
      this.#pendingBytes -= sizeBytes;
    });
  }

  #beginEpoch(): void {
    this.epochs.beginEpoch(Math.max(this.clock(), this.#newestIngestUs + 1), this.clock.stepUs);
  }

  #takeBatches(): EpochBatch[] {
    for (const [vehicle, builder] of this.#builders) if (builder.isEmpty) this.#builders.delete(vehicle);
    this.#lastBuilder = undefined;
    this.#sampleCount = 0;
    return [...this.#builders.values()].flatMap((builder) => this.#splitByEpoch(builder.takeBatch()));
  }

  /** Also converts the ingest times to the times on disk. */
  #splitByEpoch({ vehicle, namesJson, buffer: wholeBuffer }: SampleBatch): EpochBatch[] {
    const columns = readBatch(wholeBuffer);
    const epochs = this.epochs.all.filter((epoch) => intersectSpans(epoch, columns));
    return epochs.flatMap((epoch) => {
      const isWhole = epochs.length === 1 && epoch.stepUs === 0;
      const buffer = isWhole ? wholeBuffer : selectSamples(columns, epoch, epoch.stepUs);
      const { values, toUs } = isWhole ? columns : readBatch(buffer);
      return values.length > 0 ? [{ vehicle, namesJson, buffer, toUs, epoch: epoch.id }] : [];
    });
  }
}
