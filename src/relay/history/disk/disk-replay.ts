import type { ConfirmedRange } from '../../../protocol/messages';
import { encodeSignal } from '../../../protocol/mqtt';
import { formatTimeUs } from '../../../protocol/signal';
import { IntervalSet } from '../../../time/interval-set';
import { ALL_TIME, intersectSpans, type Span, shiftSpan } from '../../../time/span';
import { ArchiveError } from '../history-archive';
import type { SampleFilter, SnapshotSlice } from '../history-store';
import type { IngestedSample } from '../sample';
import type { TimeSlicer } from '../time-slicer';
import type { ArchiveClient } from './archive-client';
import { coversPatterns } from './archive-coverage';
import type { DiskRange } from './clock-epochs';
import { REPLAY_ROW, type ReplayWindow } from './messages';

const SAMPLES_PER_SLICE = { rows: 1024, columns: 8192 };

const getSampleKey = ({ vehicle, name, ingestUs, carUs, value }: IngestedSample): string =>
  JSON.stringify([vehicle, name, ingestUs, carUs, value]);

/** The disk has no `id`, `raw_value` or `produced_at`, so they are left out instead of being made up. */
function encodeRow({ vehicle, name, carUs, value, createdUs }: IngestedSample): string {
  return encodeSignal({ timestamp: carUs, vehicle_id: vehicle, name, value, created_at: formatTimeUs(createdUs) });
}

/** The part of a replay that is read from disk. Its times are in relay time. */
export class DiskReplay {
  /** How often each sample was appended to the replay's range after its snapshot. */
  readonly #lateSampleCounts = new Map<string, number>();
  readonly #unreadSpans = new IntervalSet();
  /** For each vehicle, the spans that were imported in time for this replay, and have all its signals. */
  readonly #filledSpans = new Map<string, Span[]>();

  /** The samples so far must already have been sent to the worker. */
  constructor(
    private readonly client: ArchiveClient,
    private readonly timeSlicer: TimeSlicer,
    private readonly filters: ReadonlyMap<string, SampleFilter>,
    private readonly ranges: readonly DiskRange[],
  ) {
    for (const [vehicle, { patterns }] of filters) {
      const importedSpans = client.coverage.findImportedSpans(vehicle, ALL_TIME);
      this.#filledSpans.set(
        vehicle,
        importedSpans.filter((span) => coversPatterns(span, patterns)),
      );
    }
  }

  get toUs(): number {
    return this.ranges.at(-1)!.toUs;
  }

  /** Leaves `sample`, which was appended after the snapshot, out of the replay. */
  excludeSample(sample: IngestedSample): void {
    if (sample.ingestUs >= this.toUs) return;
    const key = getSampleKey(sample);
    this.#lateSampleCounts.set(key, (this.#lateSampleCounts.get(key) ?? 0) + 1);
  }

  async *readSlices(): AsyncGenerator<SnapshotSlice> {
    const selections = [...this.filters].map(([vehicle, { patterns }]) => ({ vehicle, patterns }));
    for (const { stepUs, excludedEpochs, toUs, fromUs: startUs } of this.ranges) {
      const readWindow = (fromUs: number) =>
        Promise.allSettled([
          this.client.call('readReplayWindow', [selections, shiftSpan({ fromUs, toUs }, stepUs), excludedEpochs]),
        ]);
      for (let fromUs = startUs, nextWindow = readWindow(fromUs); fromUs < toUs;) {
        const [result] = await nextWindow;
        if (result.status === 'rejected') {
          if (!(result.reason instanceof ArchiveError)) throw result.reason;
          // What is in memory, and the live stream, must not depend on the disk.
          this.#unreadSpans.add({ fromUs, toUs: this.toUs });
          return;
        }
        const window = result.value;
        fromUs = window.toUs - stepUs;
        // The worker reads the next window while this one is sent.
        if (fromUs < toUs) nextWindow = readWindow(fromUs);
        yield* this.timeSlicer.iterate(this.#splitWindow(window, stepUs));
      }
    }
  }

  /** Call it for a range that has been read. It ignores what is outside the disk's part of the replay. */
  confirmRange(span: Span): Required<Pick<ConfirmedRange, 'missing' | 'uncertain'>> {
    const { coverage } = this.client;
    const missing = this.#unreadSpans.slice(span.fromUs, span.toUs);
    const uncertain: NonNullable<ConfirmedRange['uncertain']> = [];
    for (const range of this.ranges) {
      const part = intersectSpans(range, span);
      if (!part) continue;
      const diskSpan = shiftSpan(part, range.stepUs);
      const toRelayTime = <Part extends Span>(diskPart: Part): Part => shiftSpan(diskPart, -range.stepUs);
      missing.push(...new IntervalSet(range.maskedSpans).slice(part.fromUs, part.toUs));
      for (const vehicle of this.filters.keys()) {
        for (const missingSpan of coverage.findMissingSpans(vehicle, diskSpan, this.#filledSpans.get(vehicle)!))
          missing.push(toRelayTime(missingSpan));
        for (const uncertainSpan of coverage.findUncertainSpans(vehicle, diskSpan))
          uncertain.push(toRelayTime(uncertainSpan));
      }
    }
    return { missing, uncertain };
  }

  /** Samples with one ingest time stay in one slice. */
  *#splitWindow({ signals, rows, toUs }: ReplayWindow, stepUs: number): Generator<SnapshotSlice> {
    const filters = signals.map(({ vehicle, name }) => {
      const filter = this.filters.get(vehicle)!;
      return filter.matches(name) ? filter : undefined;
    });
    let samples: IngestedSample[] = [];
    for (let offset = 0; offset < rows.length; offset += REPLAY_ROW.length) {
      const nameIndex = rows[offset + REPLAY_ROW.nameIndex]!;
      const filter = filters[nameIndex];
      const ingestUs = rows[offset + REPLAY_ROW.ingestUs]! - stepUs;
      const createdUs = rows[offset + REPLAY_ROW.createdUs]!;
      if (!filter || ingestUs < filter.fromUs || ingestUs >= filter.toUs || createdUs < filter.createdFromUs) continue;
      const isSliceFull = samples.length >= SAMPLES_PER_SLICE[filter.includeJson ? 'rows' : 'columns'];
      if (isSliceFull && ingestUs > samples.at(-1)!.ingestUs) {
        yield { samples, nextUs: ingestUs };
        samples = [];
      }
      const { vehicle, name } = signals[nameIndex]!;
      const sample = {
        vehicle,
        name,
        carUs: rows[offset + REPLAY_ROW.carUs]!,
        ingestUs,
        createdUs,
        value: rows[offset + REPLAY_ROW.value]!,
        json: '',
      };
      if (this.#lateSampleCounts.size > 0 && this.#consumeLateSample(sample)) continue;
      if (filter.includeJson) sample.json = encodeRow(sample);
      samples.push(sample);
    }
    if (samples.length > 0) yield { samples, nextUs: toUs - stepUs };
  }

  #consumeLateSample(sample: IngestedSample): boolean {
    const key = getSampleKey(sample);
    const count = this.#lateSampleCounts.get(key) ?? 0;
    if (count > 0) this.#lateSampleCounts.set(key, count - 1);
    return count > 0;
  }
}
