import { isLost, isRequestable } from '../coverage/coverage-state';
import { CoverageTracker } from '../coverage/coverage-tracker';
import type { RestoredSpans } from '../coverage/restored-coverage';
import { type CoverageSpan, isConfirmed } from '../coverage/types';
import { compilePatterns, type NameMatcher } from '../protocol/glob';
import { type SamplesMessage, truncateSamples } from '../protocol/messages';
import { findUnmatchedPatterns } from '../protocol/unknown-names';
import { IntervalSet, subtractSpans } from '../time/interval-set';
import { ALL_TIME, type Span } from '../time/span';
import { MS_US, SECOND_US } from '../time/units';
import { ESTIMATE_MARGIN_US, getOldestAvailableUs } from './backfill/history-source';
import type { ClientContext } from './context';
import { DuplicateFilter, pruneDuplicateFilters } from './duplicate-filter';
import { fitSubscription } from './patterns';
import { QueryRanges } from './query-ranges';
import type { SignalDelay } from './signal-delay';
import { SignalQuota } from './signal-quota';
import { SilenceTracker } from './silence-tracker';
import type { RequestLogEntry, SampleBatch, Subscription } from './types';

/**
 * An ingest time further than this from its neighbours, or this far ahead of the clock, is an outlier and not merely
 * out of order.
 */
export const OUTLIER_THRESHOLD_US = 5 * SECOND_US;
/** How far before a gap its backfill starts, to include samples that were published unusually late. */
export const BACKFILL_OVERLAP_US = 2 * SECOND_US;
/** The oldest part of the server's window, which may expire between a request for history and a prompt response. */
export const WINDOW_EDGE_US = 5 * SECOND_US;
const MAX_UNMATCHED_NAMES = 20_000;
/** For this many of the newest losses, and of the newest silences, the adjacent samples are retained. */
const MAX_PINNED_GAPS = 3;

/** The patterns, coverage trackers and duplicate filters of one subscribed vehicle. */
export class VehicleSubscription {
  trackers: CoverageTracker[] = [];
  /** The subscription to send to the server. Its identity changes whenever the live stream must be reopened. */
  subscription: Subscription;
  readonly signalQuota: SignalQuota;
  readonly queryRanges = new QueryRanges();
  readonly silenceTracker = new SilenceTracker();
  /**
   * The recent maximum by which samples arrived out of `created_at` order. Starts at an estimate, and decays in
   * `prune`.
   */
  reorderingUs = 150 * MS_US;
  /** When the last live sample arrived. */
  lastSampleActiveUs: number | undefined;
  /** When the server was last suspected of dropping samples. */
  lastSuspectedDropActiveUs = Number.NEGATIVE_INFINITY;
  /** The earliest ingest time requested. Backfilled samples before it, which an overlap may fetch, are discarded. */
  minIngestUs = Number.POSITIVE_INFINITY;
  private evictedBeforeUs = Number.NEGATIVE_INFINITY;
  /** The ingest times from which the duplicate filters have pruned nothing. */
  private readonly unprunedSpans = new IntervalSet([ALL_TIME]);
  private matcher: NameMatcher = () => false;
  /** The compiled form of each tracker's `patterns`. */
  private readonly trackerMatchers = new WeakMap<readonly string[], NameMatcher>();
  /** The filter of each signal name, or `null` if no pattern matches the name or the quota excludes it. */
  private readonly duplicateFilters = new Map<string, DuplicateFilter | null>();

  constructor(
    readonly id: string,
    private readonly context: ClientContext,
  ) {
    this.subscription = { vehicle: id, patterns: [] };
    this.signalQuota = new SignalQuota(context.maxVehicleSignals);
  }

  /** How much older than the newest sample a sample that is still to arrive may be. */
  get reorderMarginUs(): number {
    return Math.round(Math.max(100 * MS_US, 2 * this.reorderingUs));
  }

  setPatterns(patterns: readonly string[], takeRestoredSpans: (pattern: string) => RestoredSpans | undefined): void {
    const addedPatterns = new Set(patterns);
    let hasRemovedPatterns = false;
    for (const tracker of this.trackers) {
      const remainingPatterns = tracker.patterns.filter((pattern) => addedPatterns.delete(pattern));
      if (remainingPatterns.length === tracker.patterns.length) continue;
      tracker.setPatterns(remainingPatterns);
      hasRemovedPatterns = true;
    }
    if (!hasRemovedPatterns && addedPatterns.size === 0) return;
    this.trackers = this.trackers.filter((tracker) => tracker.patterns.length > 0);
    const groups = new Map<RestoredSpans | undefined, string[]>();
    for (const pattern of addedPatterns) {
      const restored = takeRestoredSpans(pattern);
      groups.set(restored, [...(groups.get(restored) ?? []), pattern]);
    }
    for (const [restored, group] of groups) {
      // If no stream has carried the last tracker yet, the new patterns join it, which limits the number of trackers.
      const lastTracker = this.trackers.at(-1);
      const mergedTracker =
        lastTracker && lastTracker.headUs === undefined && lastTracker.restored === restored
          ? this.trackers.pop()
          : undefined;
      const subscribedUs = mergedTracker?.subscribedUs ?? this.context.clock.getNowUs();
      this.trackers.push(new CoverageTracker([...(mergedTracker?.patterns ?? []), ...group], subscribedUs, restored));
    }
    this.subscription = fitSubscription({ vehicle: this.id, patterns });
    this.matcher = compilePatterns(patterns);
    for (const [name, filter] of this.duplicateFilters)
      if (!filter || !this.matcher(name)) this.duplicateFilters.delete(name);
    this.signalQuota.setPatterns(patterns, this.matcher, this.duplicateFilters.size);
  }

  /**
   * Requests the time that an earlier client did not confirm, from the start of its `restoredSpans` to the present. The
   * ingest clock must be known.
   */
  resumeAfterRestoredSpans(tracker: CoverageTracker, restoredSpans: readonly CoverageSpan[]): void {
    const [firstSpan] = restoredSpans;
    if (!firstSpan) return;
    for (const span of restoredSpans)
      if (isConfirmed(span) && span.kind !== 'silent') this.silenceTracker.markActive(span);
    for (const span of restoredSpans) if (span.kind === 'silent') this.silenceTracker.markSilenceStart(span.fromUs);
    for (const span of restoredSpans) if (span.kind === 'uncertain') this.context.uncertainSpans.add(this.id, span);
    const untrackedFromUs = tracker.findFirstUntrackedUs(firstSpan.fromUs, tracker.headUs!);
    if (untrackedFromUs === undefined) return;
    const fromUs = Math.max(untrackedFromUs, tracker.headUs! - this.context.maxGapAgeUs);
    if (this.context.isReplayEnabled) this.requestRange(tracker, fromUs, tracker.headUs!);
    tracker.fillUntracked(untrackedFromUs, tracker.headUs!, 'lost');
  }

  /**
   * Marks as pending the parts of [`fromUs`, `toUs`) that have no state in `tracker` and that a history source may
   * still have.
   */
  requestRange(tracker: CoverageTracker, fromUs: number, toUs: number): void {
    const { historySources } = this.context;
    const oldestUs = getOldestAvailableUs(historySources);
    tracker.recordRequest({ fromUs, toUs });
    const untrackedFromUs = tracker.findFirstUntrackedUs(Math.max(fromUs, oldestUs), toUs);
    this.minIngestUs = Math.min(this.minIngestUs, fromUs);
    if (untrackedFromUs === undefined) return;
    if (untrackedFromUs < this.evictedBeforeUs) {
      for (const filter of this.duplicateFilters.values()) filter?.resetBefore(this.evictedBeforeUs);
      this.evictedBeforeUs = Number.NEGATIVE_INFINITY;
    }
    const serverOldestUs = getOldestAvailableUs(historySources.slice(0, 1));
    tracker.markWindowEdge({ fromUs: untrackedFromUs, toUs: Math.min(toUs, serverOldestUs + WINDOW_EDGE_US) });
    tracker.fillUntracked(untrackedFromUs, toUs, 'pending');
    tracker.extendBackfillTo((untrackedFromUs > oldestUs ? untrackedFromUs : fromUs) - BACKFILL_OVERLAP_US);
  }

  /**
   * Delivers the samples of `message` that are not duplicates, and returns their count. Compacts the columns of
   * `message` in place.
   */
  deliverNewSamples(message: SamplesMessage, origin: SampleBatch['origin'], logEntry: RequestLogEntry): number {
    const { clock, requestLog } = this.context;
    const { names, carUs, ingestUs, values, records } = message;
    const nowUs = clock.isKnown ? clock.getNowUs() : Number.POSITIVE_INFINITY;
    const minIngestUs = origin === 'live' ? Number.NEGATIVE_INFINITY : this.minIngestUs;
    const receivedSpan = { fromUs: Number.POSITIVE_INFINITY, toUs: Number.NEGATIVE_INFINITY, ...logEntry.receivedSpan };
    const hasEstimatedTimes = logEntry.source === 'mapache-query';
    let newCount = 0;
    let duplicateCount = 0;
    names.forEach((name, index) => {
      const sampleIngestUs = ingestUs[index]! || clock.getNowUs();
      const filter = this.getDuplicateFilter(name);
      if (!filter || sampleIngestUs < minIngestUs) return;
      if (origin === 'backfill' && this.wasDeliveredBeforeStep(filter, message, index)) return;
      receivedSpan.fromUs = Math.min(receivedSpan.fromUs, sampleIngestUs);
      if (sampleIngestUs < nowUs + OUTLIER_THRESHOLD_US)
        receivedSpan.toUs = Math.max(receivedSpan.toUs, sampleIngestUs);
      const isBeforeFilterRange = origin === 'backfill' && sampleIngestUs <= filter.prunedUntilUs;
      const isDuplicate = hasEstimatedTimes
        ? filter.isDuplicateRow(carUs[index]!, sampleIngestUs) ||
          (isBeforeFilterRange && !this.unprunedSpans.has(sampleIngestUs) && this.wasDelivered(name, sampleIngestUs))
        : filter.isDuplicate(origin, carUs[index]!, sampleIngestUs, values[index]!, logEntry) ||
          (isBeforeFilterRange && this.wasDelivered(name, sampleIngestUs));
      if (isDuplicate) {
        duplicateCount++;
        return;
      }
      filter.add(carUs[index]!, sampleIngestUs, values[index]!, nowUs);
      names[newCount] = name;
      carUs[newCount] = carUs[index]!;
      ingestUs[newCount] = sampleIngestUs;
      values[newCount] = values[index]!;
      if (records) records[newCount] = records[index]!;
      newCount++;
    });
    if (receivedSpan.fromUs <= receivedSpan.toUs) logEntry.receivedSpan = receivedSpan;
    logEntry.sampleCount += newCount + duplicateCount;
    logEntry.duplicateCount += duplicateCount;
    requestLog.totals.sampleCount += newCount;
    requestLog.totals.duplicateCount += duplicateCount;
    if (newCount === 0) return 0;
    truncateSamples(message, newCount);
    if (hasEstimatedTimes) this.queryRanges.addSampleTimes(ingestUs);
    else this.silenceTracker.addSamples(names, carUs, ingestUs, nowUs + OUTLIER_THRESHOLD_US);
    this.context.deliverBatch({
      vehicle: this.id,
      origin,
      names,
      carUs,
      ingestUs,
      values,
      ...(records && { records }),
    });
    return newCount;
  }

  /** Returns the spans before `nowUs` in which no source has delivered a sample. */
  getSilences(nowUs: number): Span[] {
    return this.queryRanges.narrowSilences(this.silenceTracker.getSilences(nowUs));
  }

  /** Records that the query service has confirmed `span`. A late upload may still fill a silence that has not ended. */
  markQueried(trackers: readonly CoverageTracker[], span: Span): void {
    const nowUs = this.context.clock.getNowUs();
    const openSilences = this.getSilences(nowUs).filter(({ toUs }) => toUs >= nowUs);
    for (const part of subtractSpans(span, openSilences))
      for (const tracker of trackers) this.queryRanges.getChecked(tracker).add(part);
  }

  /** Returns the delay in `span` of each received signal. */
  estimateDelays(span: Span): Map<string, SignalDelay> {
    const delays = new Map<string, SignalDelay>();
    for (const [name, filter] of this.duplicateFilters) {
      const delay = filter?.estimateDelay(span);
      if (delay !== undefined) delays.set(name, delay);
    }
    return delays;
  }

  /** Returns the subscribed patterns that no received sample has matched. */
  findPatternsWithoutSamples(): string[] {
    const receivedNames = [...this.duplicateFilters].flatMap(([name, filter]) => (filter ? name : []));
    return findUnmatchedPatterns(
      this.trackers.flatMap(({ patterns }) => patterns),
      receivedNames,
    );
  }

  /** Whether `message` has a sample at or after `sinceUs` that has not been delivered. */
  hasUndeliveredSamples(message: SamplesMessage, sinceUs: number): boolean {
    const { names, carUs, ingestUs, values } = message;
    const untilUs = this.context.clock.getNowUs() + OUTLIER_THRESHOLD_US;
    return names.some((name, index) => {
      const sampleIngestUs = ingestUs[index]!;
      const filter = this.getDuplicateFilter(name);
      if (!filter || this.wasDeliveredBeforeStep(filter, message, index)) return false;
      const isDuplicate = filter.isDuplicate('probe', carUs[index]!, sampleIngestUs, values[index]!);
      return !isDuplicate && sampleIngestUs >= sinceUs && sampleIngestUs < untilUs;
    });
  }

  /**
   * Records that the receiver evicted samples before `ingestUs`, so that they are delivered again if requested. It
   * retains none before `minIngestUs`.
   */
  evictBefore(ingestUs: number, minIngestUs: number): void {
    this.minIngestUs = Math.max(this.minIngestUs, minIngestUs);
    this.evictedBeforeUs = Math.max(this.evictedBeforeUs, ingestUs);
  }

  /**
   * Bounds memory. Call it every few seconds. `capacity` is the number of samples that this vehicle's duplicate filters
   * may store.
   */
  prune(capacity: number): void {
    const { clock, server } = this.context;
    // If a stream has stalled, the time from its head will be fetched, and a disk has it after the window has passed.
    const backfillStartsUs = this.trackers.flatMap(({ backfillFromUs, headUs }) =>
      [backfillFromUs, headUs].filter((timeUs) => timeUs !== undefined),
    );
    const beforeUs =
      Math.min(clock.getNowUs() - server.windowUs, ...backfillStartsUs) - OUTLIER_THRESHOLD_US - BACKFILL_OVERLAP_US;
    const filters = [...this.duplicateFilters.values()].filter((filter) => filter !== null);
    if (this.duplicateFilters.size - filters.length > MAX_UNMATCHED_NAMES) {
      for (const [name, filter] of this.duplicateFilters) if (!filter) this.duplicateFilters.delete(name);
    }
    const pinnedSpans = this.getPinnedSpans();
    const prunedSpan = { ...ALL_TIME, toUs: pruneDuplicateFilters(filters, beforeUs, capacity, pinnedSpans) };
    for (const span of subtractSpans(prunedSpan, pinnedSpans.spans)) this.unprunedSpans.delete(span);
    this.queryRanges.compact(this.trackers);
    this.silenceTracker.compact(beforeUs);
    for (const tracker of this.trackers) tracker.compact();
    this.reorderingUs *= 0.95;
  }

  /**
   * Returns the spans whose samples the duplicate filters must retain. A fallback source also needs the samples beside
   * each range that it may fetch, to estimate their delays and to remove its overlap.
   */
  private getPinnedSpans(): IntervalSet {
    const { historySources, clock } = this.context;
    const requestableSpans = this.trackers.flatMap((tracker) => tracker.findRanges(isRequestable));
    if (historySources.length === 1) return new IntervalSet(requestableSpans);
    const adjacentSpans = [
      ...requestableSpans,
      ...this.getSilences(clock.getNowUs()).slice(-MAX_PINNED_GAPS),
      ...this.trackers.flatMap((tracker) => [
        ...tracker.findRanges(isLost).slice(-MAX_PINNED_GAPS),
        { fromUs: tracker.startUs ?? 0, toUs: tracker.startUs ?? 0 },
      ]),
    ];
    const marginUs = 2 * ESTIMATE_MARGIN_US;
    return new IntervalSet(
      adjacentSpans.map(({ fromUs, toUs }) => ({ fromUs: fromUs - marginUs, toUs: toUs + marginUs })),
    );
  }

  private getDuplicateFilter(name: string): DuplicateFilter | null {
    let filter = this.duplicateFilters.get(name);
    if (filter === undefined) {
      const isAdmitted = this.matcher(name) && this.signalQuota.admitSignal(name);
      filter = isAdmitted ? new DuplicateFilter(this.context.server) : null;
      this.duplicateFilters.set(name, filter);
    }
    return filter;
  }

  /** After a backward step, Mapache's clock repeats its times, so a backfill may mix samples from both passes. */
  private wasDeliveredBeforeStep(filter: DuplicateFilter, message: SamplesMessage, row: number): boolean {
    const ingestUs = this.context.clockSteps.findTimeBeforeStepUs(message.ingestUs[row]!);
    return ingestUs !== undefined && filter.hasSample(message.carUs[row]!, ingestUs, message.values[row]!);
  }

  /** The duplicate test for times that the filter has pruned: a sample counts as delivered if its coverage is final. */
  private wasDelivered(name: string, ingestUs: number): boolean {
    return this.trackers.some((tracker) => tracker.isFinalAt(ingestUs) && this.getMatcher(tracker.patterns)(name));
  }

  private getMatcher(patterns: readonly string[]): NameMatcher {
    if (!this.trackerMatchers.has(patterns)) this.trackerMatchers.set(patterns, compilePatterns(patterns));
    return this.trackerMatchers.get(patterns)!;
  }
}
