import { lowerBound } from '../series/columns';
import { SILENCE_THRESHOLD_US } from '../series/silence';
import { IntervalSet } from '../time/interval-set';
import type { Span } from '../time/span';
import { MINUTE_US, MS_US, SECOND_US } from '../time/units';
import { CadenceTracker, type SignalCadence } from './cadence-tracker';

const SAMPLE_INDEX_INTERVAL_US = 20 * MS_US;
const MAX_SPANS = 500;
const CADENCE_RETENTION_US = 2 * MINUTE_US;
const SKEW_BUCKET_FRAMES = 2_000;

/** One signal's cadence, and its skew: ingest time minus car time. Each ECU may have its own clock. */
interface SignalTiming extends SignalCadence {
  /** The index of the bucket of frames that `minSkewUs` is from. */
  skewBucket: number;
  minSkewUs: number;
  lastSkewUs: number;
  /** `minSkewUs` of the previous bucket. */
  previousMinSkewUs: number;
}

/**
 * Tracks when one vehicle was sending, in ingest time. It reports silences, and finds received samples to use as
 * request cursors.
 */
export class SilenceTracker {
  /** Each sample covers the {@link SILENCE_THRESHOLD_US} after it. */
  private readonly activeSpans = new IntervalSet();
  /** The active spans of fast signals. A pause that starts in one is a silence, however short. */
  private readonly fastSpans = new IntervalSet();
  private readonly cadenceTracker = new CadenceTracker();
  /** The sorted ingest times of received samples, about one per `SAMPLE_INDEX_INTERVAL_US`. */
  private sampleTimesUs: number[] = [];
  private readonly timings = new Map<string, SignalTiming>();
  private frameCount = 0;

  get hasReceivedSamples(): boolean {
    return this.sampleTimesUs.length > 0;
  }

  /** Ignores ingest times after `maxIngestUs`, which are outliers. */
  addSamples(
    names: readonly string[],
    carUs: readonly number[],
    ingestUs: readonly number[],
    maxIngestUs: number,
  ): void {
    const span = {
      fromUs: Number.NaN,
      toUs: Number.NaN,
      lastIndexedUs: Number.NEGATIVE_INFINITY,
      lastFastUs: Number.NaN,
    };
    ingestUs.forEach((sampleIngestUs, index) => {
      if ((index > 0 && sampleIngestUs === ingestUs[index - 1]) || sampleIngestUs > maxIngestUs) return;
      if (Math.abs(sampleIngestUs - span.lastIndexedUs) >= SAMPLE_INDEX_INTERVAL_US) {
        span.lastIndexedUs = sampleIngestUs;
        this.indexSampleTime(sampleIngestUs);
      }
      if (
        !(sampleIngestUs >= span.fromUs - SILENCE_THRESHOLD_US && sampleIngestUs <= span.toUs + SILENCE_THRESHOLD_US)
      ) {
        this.markSampleSpan(span);
        span.fromUs = span.toUs = sampleIngestUs;
        span.lastFastUs = Number.NaN;
      }
      span.fromUs = Math.min(span.fromUs, sampleIngestUs);
      span.toUs = Math.max(span.toUs, sampleIngestUs);
      const timing = this.timings.get(names[index]!);
      if (timing && this.cadenceTracker.addSample(timing, sampleIngestUs) && !(span.lastFastUs > sampleIngestUs))
        span.lastFastUs = sampleIngestUs;
      this.recordLateUpload(timing ?? this.createTiming(names[index]!, sampleIngestUs), carUs[index]!, sampleIngestUs);
    });
    this.markSampleSpan(span);
  }

  /** Records that a pause that starts at `ingestUs` is a silence, where the signals' intervals are not known. */
  markSilenceStart(ingestUs: number): void {
    this.fastSpans.add({ fromUs: ingestUs, toUs: ingestUs + SILENCE_THRESHOLD_US });
  }

  /** Whether the last samples were of slow signals, and the next is not yet overdue at `nowUs`. */
  isAwaitingSlowSignal(nowUs: number): boolean {
    const lastSpan = this.activeSpans.spans.at(-1);
    return lastSpan !== undefined && !this.isSilence({ fromUs: lastSpan.toUs - SILENCE_THRESHOLD_US, toUs: nowUs });
  }

  /** Records that the car was sending during a span, according to received samples or restored coverage. */
  markActive({ fromUs, toUs }: Span): void {
    this.activeSpans.add({ fromUs, toUs: toUs + SILENCE_THRESHOLD_US });
  }

  /** Returns the latest indexed ingest time of a received sample at or before `ingestUs`. */
  findSampleAtOrBeforeUs(ingestUs: number): number | undefined {
    return this.sampleTimesUs[this.countSampleTimesUpTo(ingestUs) - 1];
  }

  /** Returns the spans before `nowUs` in which the car sent nothing. The first starts at -Infinity. */
  getSilences(nowUs: number): Span[] {
    const silences: Span[] = [];
    let activeUntilUs = Number.NEGATIVE_INFINITY;
    for (const { fromUs, toUs } of this.activeSpans.spans) {
      silences.push({ fromUs: activeUntilUs - SILENCE_THRESHOLD_US, toUs: fromUs });
      activeUntilUs = toUs;
    }
    if (activeUntilUs < nowUs) silences.push({ fromUs: activeUntilUs - SILENCE_THRESHOLD_US, toUs: nowUs });
    return silences.filter((pause) => this.isSilence(pause));
  }

  /** Drops all but the last sample time up to `ingestUs`. Beyond `MAX_SPANS`, the oldest active spans are merged. */
  compact(ingestUs: number): void {
    this.sampleTimesUs = this.sampleTimesUs.slice(Math.max(0, this.countSampleTimesUpTo(ingestUs) - 1));
    const { spans } = this.activeSpans;
    if (spans.length > MAX_SPANS) this.activeSpans.add({ fromUs: spans[0]!.fromUs, toUs: spans.at(-MAX_SPANS)!.toUs });
    this.fastSpans.delete({ fromUs: Number.NEGATIVE_INFINITY, toUs: (spans[0]?.toUs ?? 0) - 2 * SILENCE_THRESHOLD_US });
    for (const [name, { lastUs }] of this.timings)
      if (lastUs < ingestUs - CADENCE_RETENTION_US) this.timings.delete(name);
  }

  private createTiming(name: string, ingestUs: number): SignalTiming {
    const timing = {
      lastUs: ingestUs,
      intervalUs: Number.POSITIVE_INFINITY,
      previousIntervalUs: Number.POSITIVE_INFINITY,
      skewBucket: 0,
      minSkewUs: Number.POSITIVE_INFINITY,
      lastSkewUs: Number.POSITIVE_INFINITY,
      previousMinSkewUs: Number.POSITIVE_INFINITY,
    };
    this.timings.set(name, timing);
    return timing;
  }

  private markSampleSpan(span: Span & { lastFastUs: number }): void {
    this.markActive(span);
    this.fastSpans.add({ fromUs: span.fromUs, toUs: span.lastFastUs + SILENCE_THRESHOLD_US });
  }

  /** `pause` starts at a sample. */
  private isSilence({ fromUs, toUs }: Span): boolean {
    return toUs - fromUs > this.cadenceTracker.slowThresholdUs || this.fastSpans.has(fromUs);
  }

  private countSampleTimesUpTo(ingestUs: number): number {
    return lowerBound(this.sampleTimesUs, Math.floor(ingestUs) + 1);
  }

  private indexSampleTime(ingestUs: number): void {
    const index = this.countSampleTimesUpTo(ingestUs);
    if (index === 0 || ingestUs - this.sampleTimesUs[index - 1]! >= SAMPLE_INDEX_INTERVAL_US)
      this.sampleTimesUs.splice(index, 0, ingestUs);
  }

  /** A sample that was uploaded late is plotted at the time when it was measured, so that time is marked active too. */
  private recordLateUpload(timing: SignalTiming, carUs: number, ingestUs: number): void {
    const bucket = Math.floor(++this.frameCount / SKEW_BUCKET_FRAMES);
    if (bucket !== timing.skewBucket) {
      timing.previousMinSkewUs = bucket === timing.skewBucket + 1 ? timing.minSkewUs : Number.POSITIVE_INFINITY;
      timing.minSkewUs = timing.lastSkewUs = Number.POSITIVE_INFINITY;
      timing.skewBucket = bucket;
    }
    // Lowering the skew requires two consecutive frames, so one outlier timestamp has no effect.
    timing.minSkewUs = Math.min(timing.minSkewUs, Math.max(timing.lastSkewUs, ingestUs - carUs));
    timing.lastSkewUs = ingestUs - carUs;
    const measuredUs = carUs + Math.min(timing.previousMinSkewUs, timing.minSkewUs);
    if (measuredUs < ingestUs - SECOND_US) {
      this.markSampleSpan({ fromUs: measuredUs, toUs: measuredUs, lastFastUs: measuredUs });
    }
  }
}
