import { type Interval, IntervalMap } from '../time/interval-map';
import { IntervalSet, subtractSpans } from '../time/interval-set';
import { getBoundingSpan, intersectSpans, type Span } from '../time/span';
import {
  type CoverageState,
  isComplete,
  isExpired,
  isPending,
  isRequestable,
  needsBackfill,
  type OptionalState,
} from './coverage-state';
import { computeDisplayedCoverage } from './displayed-coverage';
import type { RestoredSpans } from './restored-coverage';
import { type CoverageSpan, isConfirmed } from './types';

/** What a tracker needs to know of a live stream. */
export interface TrackedStream {
  /** Whether the time since the stream's watermark can be displayed as live. */
  readonly isCurrent: boolean;
}

const MAX_SPANS = 500;

/**
 * Tracks which ranges of ingest time have been received, for a group of one vehicle's patterns that were subscribed
 * together. A live stream advances the head of the tracked range, and backfills resolve the ranges behind it.
 */
export class CoverageTracker {
  #patterns: readonly string[];
  #subscribedUs: number;
  #headUs: number | undefined;
  #backfillFromUs: number | undefined;
  #requestedSpan: Span | undefined;
  #needsFirstWindow = true;
  /**
   * The time from which the first stream was complete. Any loss after it is an outage, even within `CONNECT_GRACE_US`.
   */
  #connectedUs = Number.POSITIVE_INFINITY;
  /** The live stream that advances the head. During a handover it is still the old stream. */
  #activeStream: TrackedStream | undefined;
  readonly #states = new IntervalMap<CoverageState>();
  /**
   * The ranges that the backfill in flight may mark as backfilled. A range invalidated after the request was sent is
   * removed, since the response cannot cover it.
   */
  readonly #reservations = new IntervalSet();
  /** Requested history so close to the limit of the server's window that it may expire during a normal request. */
  readonly #windowEdge = new IntervalSet();

  constructor(
    patterns: readonly string[],
    subscribedUs: number,
    /** The coverage of an earlier client, which `beginFirstWindow` applies. */
    readonly restored?: RestoredSpans,
  ) {
    this.#patterns = patterns;
    this.#subscribedUs = subscribedUs;
  }

  get patterns(): readonly string[] {
    return this.#patterns;
  }

  /** When the patterns were subscribed. */
  get subscribedUs(): number {
    return this.#subscribedUs;
  }

  /** The start of the tracked range. */
  get startUs(): number | undefined {
    return this.#states.spans[0]?.fromUs ?? this.#headUs;
  }

  /** The end of the tracked range. Undefined until a stream has started for these patterns. */
  get headUs(): number | undefined {
    return this.#headUs;
  }

  /**
   * Where the next backfill starts, if that precedes the pending range. It fetches samples that were published late or
   * that the server retains beyond its window.
   */
  get backfillFromUs(): number | undefined {
    return this.#backfillFromUs;
  }

  /** Bounds the history that has been requested and not evicted, including any that no source had. */
  get requestedSpan(): Span | undefined {
    return this.#requestedSpan;
  }

  /** True until `beginFirstWindow`, which requires the ingest clock and the server's window. */
  get needsFirstWindow(): boolean {
    return this.#needsFirstWindow;
  }

  get hasActiveStream(): boolean {
    return this.#activeStream !== undefined;
  }

  getStateAt(ingestUs: number): CoverageState | undefined {
    return this.#states.getKindAt(ingestUs);
  }

  findRanges(predicate: (state: CoverageState) => boolean): Interval<CoverageState>[] {
    return this.#states.spans.filter((span) => predicate(span.kind));
  }

  hasLiveRangeIn({ fromUs, toUs }: Span): boolean {
    return this.#states.slice(fromUs, toUs).some(({ kind }) => kind === 'live');
  }

  /** Returns the first time in [`fromUs`, `toUs`) that has no state. */
  findFirstUntrackedUs(fromUs: number, toUs: number): number | undefined {
    return subtractSpans({ fromUs, toUs }, this.#states.slice(fromUs, toUs))[0]?.fromUs;
  }

  /** Whether no new sample is expected at `ingestUs`: it is complete, or is lost and precedes `backfillFromUs`. */
  isFinalAt(ingestUs: number): boolean {
    const state = this.getStateAt(ingestUs);
    const isFinalLoss = state === 'lost' || isExpired(state);
    return isComplete(state) || (isFinalLoss && ingestUs < (this.#backfillFromUs ?? Number.POSITIVE_INFINITY));
  }

  /**
   * Returns the coverage to display. The server has not yet confirmed the time from the head to `nowUs`: it is reported
   * as `live` while the stream is current, and otherwise as `outageKind`.
   */
  getCoverageSpans(
    nowUs: number,
    outageKind: 'pending' | 'lost',
    silences: readonly Span[],
    uncertainSpans: readonly Span[] = [],
  ): CoverageSpan[] {
    const tracked = {
      states: this.#states.spans,
      subscribedUs: this.#subscribedUs,
      connectedUs: this.#connectedUs,
      headUs: this.#headUs,
      tailKind: this.#activeStream?.isCurrent ? ('live' as const) : outageKind,
    };
    return computeDisplayedCoverage(tracked, nowUs, silences, uncertainSpans);
  }

  // Subscription

  /** Replaces the patterns with a subset, after an unsubscription. */
  setPatterns(patterns: readonly string[]): void {
    this.#patterns = patterns;
  }

  /**
   * Clears `needsFirstWindow`, and copies the ranges that an earlier client confirmed. Returns that client's spans up
   * to the time of this subscription.
   */
  beginFirstWindow(): CoverageSpan[] {
    this.#needsFirstWindow = false;
    const spans = new IntervalMap(this.restored?.spans).slice(Number.NEGATIVE_INFINITY, this.#subscribedUs);
    const lastSpan = spans.at(-1);
    if (!lastSpan) return [];
    for (const { fromUs, toUs, kind } of spans.filter(isConfirmed))
      this.fillUntracked(fromUs, toUs, kind === 'live' ? kind : 'backfilled');
    // The part of the earlier client's first window that it never received is not an outage.
    this.#subscribedUs = spans.find(isConfirmed)?.fromUs ?? lastSpan.toUs;
    return spans;
  }

  /** Assigns `state` to the parts of [`fromUs`, `toUs`) that have none. */
  fillUntracked(fromUs: number, toUs: number, state: CoverageState): void {
    this.#states.update(fromUs, toUs, (oldState) => oldState ?? state);
  }

  // Live stream

  /**
   * Makes `stream` the active stream, unless there is one. The time from the head to `startUs` becomes pending. A
   * backfill of the time before the first stream may leave up to `marginUs` after `startUs` unconfirmed.
   */
  attachStream(stream: TrackedStream, startUs: number, marginUs: number): void {
    if (this.#activeStream) return;
    this.#activeStream = stream;
    if (this.#headUs === undefined) this.#connectedUs = startUs + marginUs;
    this.#advanceHead(startUs, 'pending');
  }

  /**
   * If `stream` is the active stream, marks the time from the head to `watermarkUs` as live, except for the spans that
   * `getMissingSpans` reports in that range.
   */
  advanceLive(
    stream: TrackedStream,
    watermarkUs: number,
    getMissingSpans: (fromUs: number, toUs: number) => readonly Span[],
  ): void {
    if (this.#activeStream !== stream) return;
    for (const { fromUs, toUs } of getMissingSpans(this.#headUs!, watermarkUs))
      this.fillUntracked(fromUs, toUs, 'unavailable');
    this.#advanceHead(watermarkUs, 'live');
  }

  markSuspectedDrop(span: Span): void {
    this.#states.update(span.fromUs, span.toUs, (state) => (isPending(state) ? state : 'suspected-drop'));
    this.#reservations.delete(span);
  }

  /**
   * Handles the end of `stream`, if it is the active stream or none has started. The head returns to `watermarkUs`,
   * and the next backfill starts no later than `backfillFromUs`.
   */
  detachStream(stream: TrackedStream, watermarkUs: number, backfillFromUs: number | undefined): void {
    if (this.#activeStream !== stream && this.#headUs !== undefined) return;
    this.#activeStream = undefined;
    this.#rewindHead(watermarkUs);
    if (backfillFromUs !== undefined) this.extendBackfillTo(backfillFromUs);
  }

  /** While a stream has ended and none has replaced it, marks the time up to `nowUs` as pending. */
  extendOutage(nowUs: number): void {
    if (this.#headUs !== undefined && !this.#activeStream) this.#advanceHead(nowUs, 'pending');
  }

  // Backfill

  recordRequest(span: Span): void {
    this.#requestedSpan = getBoundingSpan(this.#requestedSpan, span);
  }

  /** Makes pending the parts of the span whose state satisfies `predicate`. */
  reopen({ fromUs, toUs }: Span, predicate: (state: OptionalState) => boolean): void {
    this.#states.update(fromUs, toUs, (state) => (predicate(state) ? 'pending' : state));
  }

  /** Makes the next backfill start no later than `ingestUs`. */
  extendBackfillTo(ingestUs: number): void {
    this.#backfillFromUs = Math.min(this.#backfillFromUs ?? ingestUs, ingestUs);
  }

  /** Records that an interrupted backfill has fetched the samples up to `progressUs`. */
  advanceBackfillStart(progressUs: number): void {
    if (this.#backfillFromUs !== undefined) this.#backfillFromUs = Math.max(this.#backfillFromUs, progressUs);
  }

  clearBackfillStart(): void {
    this.#backfillFromUs = undefined;
  }

  /** Reserves for a backfill the parts of the span whose state satisfies `predicate`. */
  reserve({ fromUs, toUs }: Span, predicate: (state: CoverageState) => boolean): void {
    for (const part of this.#states.slice(fromUs, toUs)) if (predicate(part.kind)) this.#reservations.add(part);
  }

  /**
   * Marks the reserved parts of `span` as backfilled, and releases and returns them. A suspected-drop range reverts to `live` if
   * `hasNewSamples` is false.
   */
  markBackfilled(span: Span, hasNewSamples: boolean): Span[] {
    const parts = this.#reservations.slice(span.fromUs, span.toUs);
    for (const { fromUs, toUs } of parts) {
      this.#states.update(
        fromUs,
        toUs,
        (state) => state && (state === 'suspected-drop' && !hasNewSamples ? 'live' : 'backfilled'),
      );
    }
    this.#reservations.delete(span);
    return parts;
  }

  getReservationsBefore(beforeUs: number): Span[] {
    return this.#reservations.slice(Number.NEGATIVE_INFINITY, beforeUs);
  }

  releaseReservations(span: Span): void {
    this.#reservations.delete(span);
  }

  clearReservations(): void {
    this.#reservations.clear();
  }

  /** Assigns `state` to the requestable parts of the span. */
  markMissing({ fromUs, toUs }: Span, state: 'unavailable' | 'lost'): void {
    this.#states.update(fromUs, toUs, (oldState) => (isRequestable(oldState) ? state : oldState));
  }

  /** Records that the untracked parts of `span` are about to be requested, and do not count as `expired` if missed. */
  markWindowEdge(span: Span): void {
    for (const part of subtractSpans(span, this.#states.slice(span.fromUs, span.toUs))) this.#windowEdge.add(part);
  }

  clearWindowEdge(): void {
    this.#windowEdge.clear();
  }

  /**
   * Finalizes the requestable parts of a span that no source has any more. A part that the server has already omitted,
   * or that is at the edge of its window, becomes `lost`, and any other `expired`. Returns whether any became `expired`.
   */
  markExpired(span: Span): boolean {
    for (const edge of this.#windowEdge.slice(span.fromUs, span.toUs)) this.markMissing(edge, 'lost');
    this.#windowEdge.delete(span);
    const hasExpired = this.#states.slice(span.fromUs, span.toUs).some(({ kind }) => needsBackfill(kind));
    this.#states.update(span.fromUs, span.toUs, (state) => (needsBackfill(state) ? 'expired' : state));
    this.markMissing(span, 'lost');
    return hasExpired;
  }

  /**
   * Applies `markExpired` to the time before `beforeUs`, and returns its result. Stops at the first reservation, which
   * the response in flight may still cover.
   */
  expireBefore(beforeUs: number): boolean {
    const toUs = Math.min(beforeUs, this.#reservations.spans[0]?.fromUs ?? beforeUs);
    const firstRange = this.#states.spans.find((span) => isRequestable(span.kind));
    return firstRange !== undefined && this.markExpired({ fromUs: firstRange.fromUs, toUs });
  }

  // Clock changes and memory limits

  /** Adds `deltaUs` to every time, when the ingest clock first becomes known. */
  shift(deltaUs: number): void {
    this.#states.shift(deltaUs);
    this.#subscribedUs += deltaUs;
    this.#connectedUs += deltaUs;
    if (this.#headUs !== undefined) this.#headUs += deltaUs;
    if (this.#backfillFromUs !== undefined) this.#backfillFromUs += deltaUs;
  }

  /** Handles a backward step of the ingest clock to `nowUs`: the time from `refetchFromUs` is fetched again. */
  handleClockStepBack(refetchFromUs: number, nowUs: number): void {
    this.#clearRange(refetchFromUs, Number.POSITIVE_INFINITY);
    if (this.#headUs !== undefined) this.#rewindHead(Math.min(this.#headUs, refetchFromUs));
    this.#subscribedUs = Math.min(this.#subscribedUs, nowUs);
    this.extendBackfillTo(refetchFromUs);
  }

  /** Removes the states before `ingestUs`, except within `pinnedSpan`. */
  evictBefore(ingestUs: number, pinnedSpan: Span): void {
    const cutoffUs = Math.min(ingestUs, this.#headUs ?? ingestUs);
    this.#clearRange(Number.NEGATIVE_INFINITY, Math.min(pinnedSpan.fromUs, cutoffUs));
    this.#clearRange(pinnedSpan.toUs, cutoffUs);
    this.#requestedSpan &&= intersectSpans(this.#requestedSpan, { fromUs: cutoffUs, toUs: Number.POSITIVE_INFINITY });
  }

  /**
   * Limits the tracker to `MAX_SPANS`. First merges older `live` ranges into `backfilled`, and then, if needed, drops
   * the oldest ranges.
   */
  compact(): void {
    const states = this.#states;
    if (states.spans.length <= MAX_SPANS) return;
    const middleUs = states.spans.at(-MAX_SPANS / 2)!.fromUs;
    states.update(Number.NEGATIVE_INFINITY, middleUs, (state) => (state === 'live' ? 'backfilled' : state));
    if (states.spans.length > MAX_SPANS)
      this.#clearRange(Number.NEGATIVE_INFINITY, states.spans.at(-MAX_SPANS)!.fromUs);
  }

  /** Advances the head to `toUs`, and assigns `state` to the untracked parts of the range passed. */
  #advanceHead(toUs: number, state: CoverageState): void {
    this.fillUntracked(this.#headUs ?? toUs, toUs, state);
    this.#headUs = Math.max(this.#headUs ?? toUs, toUs);
  }

  /**
   * Moves the head back to `ingestUs`, and clears the states after it except those that need a backfill. A backfill of
   * that range is complete only if the live stream stayed connected.
   */
  #rewindHead(ingestUs: number): void {
    this.#states.update(ingestUs, Number.POSITIVE_INFINITY, (state) => (needsBackfill(state) ? state : undefined));
    this.#reservations.delete({ fromUs: ingestUs, toUs: Number.POSITIVE_INFINITY });
    this.#headUs = ingestUs;
  }

  #clearRange(fromUs: number, toUs: number): void {
    this.#states.set(fromUs, toUs, undefined);
    this.#reservations.delete({ fromUs, toUs });
  }
}
