import { setTimeout } from 'node:timers/promises';
import { MAX_TIMESTAMP_US } from '../../../decoders/mqtt-payload';
import { compilePatterns, isGlob } from '../../../protocol/glob';
import type { HistoryQuery, HistoryRange, HistorySignals, SampleBlock, SignalSummary } from '../../../protocol/history';
import {
  IMPORT_OVERLAP_US,
  type ImportConfirmation,
  type LogAlignment,
  type LogColumns,
} from '../../../protocol/log-import';
import { ALL_TIME, intersectSpans, padSpan, type Span, widenToGrid } from '../../../time/span';
import { MINUTE_US, SECOND_US } from '../../../time/units';
import type { RelayClock } from '../../clock';
import {
  type ArchiveRecord,
  type ArchiveStatus,
  type HistoryArchive,
  InvalidLogError,
  type RecordChange,
  type SampleWindow,
} from '../history-archive';
import type { TimeSlicer } from '../time-slicer';
import type { ArchiveClient } from './archive-client';
import { coversPatterns } from './archive-coverage';
import type { ArchiveWriter } from './archive-writer';
import { findBuffers } from './messages';
import { ResendFilter } from './resend-filter';
import { countSamplesBefore, getColumnsSpan } from './signal-columns';

const DEFAULT_WINDOW_SAMPLES = 2 ** 20;
/** Bounds the memory of one request for summaries. */
const MAX_REQUEST_BUCKETS = 2 ** 19;
const WATERMARK_POLL_INTERVAL_MS = 25;
const MAX_WATERMARK_POLLS = 80;

/** Throws unless `block` can be stored. */
function validateBlock({ name, ingestUs, carUs, values }: SampleBlock, nowUs: number): void {
  const fail = (reason: string): never => {
    throw new InvalidLogError(`Signal ${JSON.stringify(name)} cannot be imported: ${reason}.`);
  };
  if (ingestUs.length !== values.length || carUs.length !== values.length) fail('its columns differ in length');
  for (let index = 0; index < values.length; index++) {
    if (!Number.isInteger(ingestUs[index]) || !Number.isInteger(carUs[index])) fail('its times are not whole µs');
    if (Math.abs(carUs[index]!) > MAX_TIMESTAMP_US) fail('a timestamp is out of range');
    if (index > 0 && (ingestUs[index]! < ingestUs[index - 1]! || carUs[index]! < carUs[index - 1]!))
      fail('its samples are not in time order');
  }
  if (ingestUs[0]! < 0 || ingestUs.at(-1)! > nowUs) fail('its times are not between 1970 and the present');
}

/** Returns a copy of the samples in the span. */
function copyBlock({ name, ingestUs, carUs, values }: SampleBlock, { fromUs, toUs }: Span): SampleBlock {
  const range = [countSamplesBefore(ingestUs, fromUs), countSamplesBefore(ingestUs, toUs)] as const;
  return { name, ingestUs: ingestUs.slice(...range), carUs: carUs.slice(...range), values: values.slice(...range) };
}

/** The {@link HistoryArchive} of a `DiskHistoryStore`. */
export class DiskArchive implements HistoryArchive {
  /** `onDeleted` is called with each range that was deleted. */
  constructor(
    private readonly client: ArchiveClient,
    private readonly writer: ArchiveWriter,
    private readonly clock: RelayClock,
    private readonly timeSlicer: TimeSlicer,
    private readonly onDeleted: (vehicle: string, span: Span) => void,
  ) {}

  getStatus(): ArchiveStatus {
    return this.client.getStatus();
  }

  async confirmRange(
    vehicle: string,
    { fromUs, toUs, patterns }: Omit<HistoryQuery, 'vehicle'>,
  ): Promise<HistoryRange> {
    this.writer.flush();
    const span = { fromUs, toUs: Math.max(fromUs, Math.min(toUs, this.#getWatermarkUs())) };
    // Any response brings the coverage up to date.
    await this.client.call('listActiveSpans', [vehicle, { fromUs: 0, toUs: 0 }]);
    const { coverage } = this.client;
    const uncertain = coverage.findUncertainSpans(vehicle, span);
    const importedSpans = coverage.findImportedSpans(vehicle, span);
    const filledSpans = importedSpans.filter((importedSpan) => coversPatterns(importedSpan, patterns));
    const imported = importedSpans.map(({ names, fromUs, toUs }) => ({
      fromUs,
      toUs,
      names: patterns ? names.filter(compilePatterns(patterns)) : names,
    }));
    return {
      ...span,
      missing: coverage.findMissingSpans(vehicle, span, filledSpans),
      ...(uncertain.length > 0 && { uncertain }),
      ...(imported.length > 0 && { imported }),
    };
  }

  listActiveSpans(vehicle: string, { fromUs, toUs }: Span): Promise<Span[]> {
    this.writer.flushSamples();
    return this.client.call('listActiveSpans', [vehicle, { fromUs, toUs }]);
  }

  listSignals({ vehicle, patterns, fromUs, toUs }: HistoryQuery): Promise<HistorySignals> {
    this.writer.flushSamples();
    return this.client.call('listSignals', [
      { vehicle, patterns },
      { fromUs, toUs },
    ]);
  }

  async *readSamples(query: HistoryQuery, maxWindowSamples = DEFAULT_WINDOW_SAMPLES): AsyncGenerator<SampleWindow> {
    const { vehicle, patterns } = query;
    this.writer.flushSamples();
    const filtersByName = new Map<string, ResendFilter>();
    for (let { fromUs } = query; fromUs < query.toUs;) {
      const span = { fromUs, toUs: query.toUs };
      const { toUs, blocks: storedBlocks } = await this.client.call('readWindow', [
        { vehicle, patterns },
        span,
        maxWindowSamples,
      ]);
      const steps = storedBlocks.values().flatMap((block) => {
        const filter = filtersByName.get(block.name) ?? new ResendFilter();
        filtersByName.set(block.name, filter);
        return filter.filterBlock(block);
      });
      const blocks: SampleBlock[] = [];
      for await (const block of this.timeSlicer.iterate(steps)) if (block.values.length > 0) blocks.push(block);
      if (blocks.length > 0) yield { fromUs, toUs, blocks };
      fromUs = toUs;
    }
  }

  async *readSummaries(query: HistoryQuery, requestedBucketUs: number): AsyncGenerator<SignalSummary> {
    const { vehicle, patterns } = query;
    if (!(query.fromUs < query.toUs)) return;
    const unitUs = requestedBucketUs >= SECOND_US ? SECOND_US : 1;
    const bucketUs = Math.max(1, Math.floor(requestedBucketUs / unitUs) * unitUs);
    const span = widenToGrid(query, bucketUs);
    this.writer.flushSamples();
    const names =
      patterns && !patterns.some(isGlob)
        ? [...new Set(patterns)].sort()
        : (await this.listSignals({ ...query, ...span })).signals.map(({ name }) => name);
    const groupSize = Math.ceil((MAX_REQUEST_BUCKETS * bucketUs) / (span.toUs - span.fromUs));
    for (let index = 0; index < names.length; index += groupSize)
      yield* await this.client.call('readSummaries', [
        { vehicle, names: names.slice(index, index + groupSize) },
        span,
        bucketUs,
      ]);
  }

  async deleteRange(vehicle: string, { fromUs, toUs }: Span): Promise<void> {
    const span = { fromUs: Math.max(0, fromUs), toUs: Math.min(toUs, this.#getNowUs()) };
    if (!(span.fromUs < span.toUs)) return;
    // Samples that are still in flight belong to the range too.
    for (let pollCount = 0; this.#getWatermarkUs() < span.toUs && pollCount < MAX_WATERMARK_POLLS; pollCount++)
      await setTimeout(WATERMARK_POLL_INTERVAL_MS);
    this.writer.flush();
    await this.client.call('deleteRange', [vehicle, span]);
    this.onDeleted(vehicle, span);
  }

  findAlignments(vehicle: string, probes: readonly LogColumns[], span: Span): Promise<LogAlignment[]> {
    this.writer.flushSamples();
    return this.client.call('findAlignments', [vehicle, probes, span]);
  }

  async importSamples(vehicle: string, blocks: readonly SampleBlock[], storedSpan = ALL_TIME): Promise<number> {
    if (new Set(blocks.map(({ name }) => name)).size < blocks.length)
      throw new InvalidLogError('The log cannot be imported: two signals have the same name.');
    for (const block of blocks) validateBlock(block, this.#getNowUs());
    const span = intersectSpans(getColumnsSpan(blocks), storedSpan);
    if (!span) return 0;
    this.writer.flushSamples();
    let addedCount = 0;
    for (let { fromUs } = span; fromUs < span.toUs;) {
      const { toUs: minuteEndUs } = widenToGrid({ fromUs, toUs: fromUs + 1 }, MINUTE_US);
      const partSpan = { fromUs, toUs: Math.min(minuteEndUs, span.toUs) };
      const parts = blocks
        .map((block) => copyBlock(block, padSpan(partSpan, IMPORT_OVERLAP_US)))
        .filter(({ values }) => values.length > 0);
      addedCount += await this.client.call('importSamples', [vehicle, parts, partSpan], [...findBuffers(parts)]);
      fromUs = blocks.reduce(
        (nextUs, { ingestUs }) => Math.min(nextUs, ingestUs[countSamplesBefore(ingestUs, minuteEndUs)] ?? nextUs),
        span.toUs,
      );
    }
    return addedCount;
  }

  confirmImport(confirmation: ImportConfirmation): Promise<void> {
    return this.client.call('confirmImport', [confirmation]);
  }

  listRecords(kind: string): Promise<ArchiveRecord[]> {
    return this.client.call('listRecords', [kind]);
  }

  writeRecords(changes: readonly RecordChange[]): Promise<void> {
    return this.client.call('writeRecords', [changes]);
  }

  #getNowUs(): number {
    return this.clock() + this.clock.stepUs;
  }

  #getWatermarkUs(): number {
    return this.writer.getWatermarkUs() + this.clock.stepUs;
  }
}
