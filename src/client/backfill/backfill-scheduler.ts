import { type CoverageState, isPending, isUnavailable, needsBackfill } from '../../coverage/coverage-state';
import type { CoverageTracker } from '../../coverage/coverage-tracker';
import { CONNECT_GRACE_US } from '../../coverage/displayed-coverage';
import { intersectSpans } from '../../time/span';
import { MINUTE_US, MS_US, SECOND_US } from '../../time/units';
import { type ClientContext, computeBackoffUs, computeBusyBackoffUs } from '../context';
import type { BackfillReason, RequestFailure } from '../types';
import type { VehicleSubscription } from '../vehicle-subscription';
import { type BackfillPlan, BackfillRequest, type BackfillResult, getPrimaryRange } from './backfill-request';
import { MAX_CONCURRENT_BACKFILLS } from './hedged-request';
import { getOldestAvailableUs } from './history-source';
import { findOldestMergedRange, type MergedRange } from './merged-range';

const MAX_FOLLOW_UPS = 50;
const MAX_FAILED_ATTEMPTS = 5;
const MAX_STALLS = 2;
/**
 * The number of responses that may omit a span before it is reported as lost. It is lower for history, since the server
 * often has nothing from before the subscription.
 */
const MAX_MISSES = { history: 2, gap: 6 };

const IDLE_RETRY_INTERVAL_US = 5 * SECOND_US;
const MAX_RETRY_ROUND_INTERVAL_US = 2.5 * MINUTE_US;
/** The length of the newest part of a first window, which is fetched first. */
const NEWEST_RANGE_US = 3 * SECOND_US;
const MAX_DROP_CHECK_DELAY_US = SECOND_US;
/** A response that takes longer than this to start is reported as the cause of any expiry. */
const SLOW_RESPONSE_US = 4 * SECOND_US;

/**
 * Decides which missing range of one vehicle to backfill next, and when to retry. It runs one `BackfillRequest` at a
 * time, and only while the vehicle's live stream is connected.
 */
export class BackfillScheduler {
  /** True after repeated failures: a warning is set, and retries are infrequent. */
  isSuspended = false;
  private request: BackfillRequest | undefined;
  private backoff = { startActiveUs: 0, durationUs: 0 };
  /** Consecutive outcomes. A stall is an interruption without progress, and a miss is a response that omits a range. */
  private counts = { followUps: 0, stalls: 0, busy: 0, failures: 0, misses: 0 };
  /** Where the last response was interrupted. */
  private followUpFromUs: number | undefined;
  private shouldFetchNewestFirst = false;
  /** The time that the server took to start its last response. */
  private responseDelayUs = 0;
  /** Why the last backfill failed without progress or was slow, as a lower-case clause. Undefined if it was neither. */
  private delayCause: string | undefined;
  private dropCheck = { notBeforeActiveUs: 0, lastIdleActiveUs: 0 };
  /** Unavailable spans are retried in rounds, at doubling intervals. */
  private retryRound = { intervalUs: SECOND_US, dueActiveUs: 0, afterUs: Number.NEGATIVE_INFINITY };

  constructor(
    private readonly context: ClientContext,
    private readonly vehicle: VehicleSubscription,
  ) {}

  /** Mapache sends the oldest samples first, so the newest seconds of a first window get a separate request. */
  handleFirstWindowRequested(): void {
    this.shouldFetchNewestFirst = this.context.newestFirst && !this.context.server.isRelay;
  }

  /**
   * Called when a live stream opens. `hasStreamFailed` is false if the previous stream was only lagging, which is no
   * evidence that the request in flight has failed.
   */
  handleReconnect(hasStreamFailed: boolean): void {
    if (hasStreamFailed && this.request?.handleReconnect()) this.cancel('the connection was lost');
    this.setBackoff(0);
    this.isSuspended = false;
    this.resetRetryRounds(SECOND_US);
  }

  /** Called when a range has left the server's window without being fetched. Warns if backfills are the cause. */
  handleExpiry(): void {
    if (this.delayCause === undefined) return;
    const { id } = this.vehicle;
    const text = `Data of ${id} expired on the server before it could be fetched: ${this.delayCause}.`;
    this.context.warnings.set(`expired ${id}`, text);
  }

  cancel(detail: string): void {
    this.request?.cancel(detail);
    this.request = undefined;
    this.followUpFromUs = undefined;
  }

  update(): void {
    const { activeUs, inFlight } = this.context;
    if (this.request?.plan.trackers.every((tracker) => tracker.patterns.length === 0))
      this.cancel('it is no longer subscribed');
    this.request?.checkTimeout();
    if (
      this.request ||
      activeUs < this.backoff.startActiveUs + this.backoff.durationUs ||
      inFlight.backfillCount >= MAX_CONCURRENT_BACKFILLS
    )
      return;
    const trackers = this.vehicle.trackers.filter((tracker) => tracker.hasActiveStream && !tracker.needsFirstWindow);
    if (trackers.length === 0) return;
    // An interrupted response is resumed before the ranges that it omitted are retried. Otherwise it would restart from
    // the beginning each time.
    const followUpRange =
      this.followUpFromUs === undefined
        ? undefined
        : findOldestMergedRange(trackers, needsBackfill, this.followUpFromUs, this.responseDelayUs);
    if (!followUpRange) this.followUpFromUs = undefined;
    const nextRange =
      followUpRange ??
      findOldestMergedRange(trackers, needsBackfill, this.findPriorityStartUs(trackers), this.responseDelayUs);
    if (!nextRange) {
      this.dropCheck.lastIdleActiveUs = activeUs;
      this.isSuspended = false;
      this.retryUnavailableRanges(trackers);
    } else if (followUpRange || findOldestMergedRange(trackers, isPending) || this.isDropCheckDue()) {
      this.startRequest(nextRange, needsBackfill);
    }
  }

  /**
   * With a fallback source, returns the start of the first range that the primary source may still have. That range
   * precedes older ones, which do not expire and may take long to fetch.
   */
  private findPriorityStartUs(trackers: readonly CoverageTracker[]): number | undefined {
    if (!this.context.historySources.slice(1).some((source) => source.getAvailableRange())) return undefined;
    const ranges = trackers.flatMap((tracker) => tracker.findRanges(this.isDropCheckDue() ? needsBackfill : isPending));
    if (ranges.length === 0) return undefined;
    const primaryRange = getPrimaryRange(this.context, this.vehicle);
    const startsUs = ranges
      .filter(({ fromUs, toUs }) => primaryRange.slice(fromUs, toUs).length > 0)
      .map(({ fromUs }) => fromUs);
    return startsUs.length > 0 ? Math.min(...startsUs) : undefined;
  }

  /**
   * Drop checks are debounced: one is due once the stream stops reporting suspected drops, or after
   * `MAX_DROP_CHECK_DELAY_US`.
   */
  private isDropCheckDue(): boolean {
    const { activeUs } = this.context;
    const { notBeforeActiveUs, lastIdleActiveUs } = this.dropCheck;
    return (
      activeUs >= notBeforeActiveUs &&
      (activeUs > this.vehicle.lastSuspectedDropActiveUs || activeUs - lastIdleActiveUs >= MAX_DROP_CHECK_DELAY_US)
    );
  }

  private resetRetryRounds(intervalUs: number): void {
    this.retryRound = { intervalUs, dueActiveUs: this.context.activeUs + SECOND_US, afterUs: Number.NEGATIVE_INFINITY };
  }

  private retryUnavailableRanges(trackers: readonly CoverageTracker[]): void {
    const { retryRound } = this;
    if (this.context.activeUs < retryRound.dueActiveUs) return;
    const range = findOldestMergedRange(trackers, isUnavailable, retryRound.afterUs);
    if (range) {
      retryRound.afterUs = range.span.toUs;
      // The round continues after this span, so it includes every tracker that lacks a part of it.
      const overlappingTrackers = trackers.filter((tracker) =>
        tracker.findRanges(isUnavailable).some((span) => intersectSpans(span, range.span)),
      );
      this.startRequest({ trackers: overlappingTrackers, span: range.span }, isUnavailable);
    } else if (retryRound.afterUs > Number.NEGATIVE_INFINITY) {
      retryRound.afterUs = Number.NEGATIVE_INFINITY;
      const historyDurationUs = this.context.clock.getNowUs() - getOldestAvailableUs(this.context.historySources);
      retryRound.intervalUs = Math.min(2 * retryRound.intervalUs, historyDurationUs / 4, MAX_RETRY_ROUND_INTERVAL_US);
      retryRound.dueActiveUs = this.context.activeUs + retryRound.intervalUs;
    }
  }

  private startRequest({ trackers, span }: MergedRange, predicate: (state: CoverageState) => boolean): void {
    const { context, vehicle, followUpFromUs } = this;
    const isNewestRange =
      this.shouldFetchNewestFirst && predicate === needsBackfill && span.toUs - span.fromUs > 2 * NEWEST_RANGE_US;
    const requestedSpan = isNewestRange ? { fromUs: span.toUs - NEWEST_RANGE_US, toUs: span.toUs } : span;
    const backfillFromUs = isNewestRange
      ? Number.POSITIVE_INFINITY
      : Math.min(...trackers.map((tracker) => tracker.backfillFromUs ?? Number.POSITIVE_INFINITY));
    const neededFromUs = Math.min(requestedSpan.fromUs, backfillFromUs);
    const isFollowUp =
      followUpFromUs !== undefined && followUpFromUs <= neededFromUs && neededFromUs - followUpFromUs < NEWEST_RANGE_US;
    // A Mapache response is confirmed only from its first sample, so the cursor is set at a sample that it is known to
    // have had.
    const marginStartUs = requestedSpan.fromUs - vehicle.reorderMarginUs;
    const knownSampleUs = context.server.isRelay
      ? marginStartUs
      : (vehicle.silenceTracker.findSampleAtOrBeforeUs(marginStartUs) ?? marginStartUs - vehicle.reorderMarginUs);
    const startUs = isFollowUp
      ? followUpFromUs
      : Math.min(backfillFromUs, isNewestRange ? marginStartUs - vehicle.reorderMarginUs : knownSampleUs);
    // Servers accept only a positive cursor.
    const cursorUs = Math.max(1, Math.floor(startUs));
    const reason = isFollowUp ? 'follow-up' : this.getBackfillReason(trackers[0]!, requestedSpan.fromUs);
    for (const tracker of trackers) tracker.reserve(requestedSpan, predicate);
    const plan: BackfillPlan = {
      trackers,
      span: requestedSpan,
      cursorUs,
      reorderMarginUs: vehicle.reorderMarginUs,
      reason,
      backoffUs: this.backoff.durationUs,
      expectedDelayUs: this.responseDelayUs,
      fallbackPolicy: isNewestRange ? 'never' : this.isSuspended ? 'always' : 'unless-transient',
    };
    this.shouldFetchNewestFirst = false;
    if (!isFollowUp) this.followUpFromUs = undefined;
    this.backoff.durationUs = 0;
    this.request = new BackfillRequest(context, vehicle, plan, (result) => {
      this.request = undefined;
      this.recordDelay(trackers, result, neededFromUs);
      if (!isNewestRange) this.updateBackfillStart(trackers, result, requestedSpan.toUs);
      this.dropCheck = {
        notBeforeActiveUs: context.activeUs + vehicle.reorderMarginUs,
        lastIdleActiveUs: context.activeUs,
      };
      if (result.failure) this.handleFailure(result.failure, result.progressUs, neededFromUs);
      else this.handleSuccess(isNewestRange || predicate === isUnavailable ? { ...result, unconfirmed: [] } : result);
      context.update();
      context.notifyBackfilled();
    });
  }

  private recordDelay(trackers: readonly CoverageTracker[], result: BackfillResult, neededFromUs: number): void {
    this.responseDelayUs = result.responseDelayUs ?? this.responseDelayUs;
    const failure = result.progressUs > neededFromUs ? undefined : result.failure;
    const isSlow = this.responseDelayUs > SLOW_RESPONSE_US;
    this.delayCause = failure?.detail ?? (isSlow ? 'the server is slow to respond' : undefined);
    if (this.delayCause !== undefined) for (const tracker of trackers) tracker.clearWindowEdge();
  }

  private getBackfillReason(tracker: CoverageTracker, fromUs: number): BackfillReason {
    const state = tracker.getStateAt(fromUs);
    if (state === 'unavailable' || this.counts.misses > 0) return 'retry';
    if (state === 'suspected-drop') return 'possible-drop';
    return fromUs < tracker.subscribedUs ? 'history' : 'gap';
  }

  private updateBackfillStart(
    trackers: readonly CoverageTracker[],
    { progressUs, failure, unconfirmed }: BackfillResult,
    toUs: number,
  ): void {
    // `backfillFromUs` is unchanged while another replica may have the unconfirmed ranges, so that the retry includes
    // the overlap.
    const retryableFromUs = getOldestAvailableUs(this.context.historySources.slice(0, 1)) + SECOND_US;
    if (!failure && unconfirmed.some(({ span }) => span.toUs > retryableFromUs)) return;
    for (const tracker of trackers) {
      if (tracker.backfillFromUs === undefined || tracker.backfillFromUs >= toUs) continue;
      if (failure) tracker.advanceBackfillStart(progressUs);
      else tracker.clearBackfillStart();
    }
  }

  private handleSuccess({ unconfirmed, evictedBeforeUs }: BackfillResult): void {
    const { context } = this;
    this.followUpFromUs = undefined;
    for (const { tracker, span } of unconfirmed) {
      if (evictedBeforeUs === Number.POSITIVE_INFINITY) tracker.markMissing(span, 'lost');
      else if (tracker.markExpired({ ...span, toUs: Math.min(span.toUs, evictedBeforeUs) })) this.handleExpiry();
    }
    const retryableRanges = unconfirmed.filter(({ span }) => span.toUs > evictedBeforeUs);
    const missCount = retryableRanges.length > 0 ? this.counts.misses + 1 : 0;
    const isHistory = retryableRanges.every(
      ({ tracker, span }) => span.toUs <= tracker.subscribedUs + CONNECT_GRACE_US,
    );
    const hasReachedMissLimit = missCount >= MAX_MISSES[isHistory ? 'history' : 'gap'];
    this.counts.misses = missCount;
    if (missCount === 0 || hasReachedMissLimit) {
      this.counts = { followUps: 0, stalls: 0, busy: 0, failures: 0, misses: 0 };
      this.isSuspended = false;
      context.warnings.delete(`backfill ${this.vehicle.id}`);
    }
    this.setBackoff(missCount > 1 && !hasReachedMissLimit ? Math.round((1 + context.random()) * 50 * MS_US) : 0);
    if (!hasReachedMissLimit) return;
    for (const { tracker, span } of retryableRanges) {
      tracker.markMissing(span, 'unavailable');
      tracker.clearBackfillStart();
    }
    this.resetRetryRounds(isHistory ? IDLE_RETRY_INTERVAL_US : SECOND_US);
  }

  private handleFailure({ outcome, detail }: RequestFailure, progressUs: number, neededFromUs: number): void {
    const { counts, context } = this;
    if (progressUs >= neededFromUs) this.followUpFromUs = progressUs;
    // The replica that failed may be the one that has the ranges that the others lack.
    if (outcome === 'cut') counts.misses = 0;
    if (outcome === 'refused') this.suspend(detail);
    else if (outcome === 'busy') {
      if (++counts.busy >= MAX_FAILED_ATTEMPTS) this.suspend(`${detail}, ${MAX_FAILED_ATTEMPTS} times in a row`);
      else this.setBackoff(computeBusyBackoffUs(context.random));
    } else if (progressUs > neededFromUs) {
      Object.assign(counts, { stalls: 0, busy: 0, failures: 0 });
      if (++counts.followUps <= MAX_FOLLOW_UPS) return;
      counts.followUps = 0;
      this.suspend(`the response was still incomplete after ${MAX_FOLLOW_UPS} follow-ups`);
    } else if (outcome === 'cut' && ++counts.stalls >= MAX_STALLS)
      this.suspend(`two requests made no progress (${detail})`);
    else if (++counts.failures >= MAX_FAILED_ATTEMPTS)
      this.suspend(detail, computeBackoffUs(counts.failures, context.random));
    else this.setBackoff(computeBackoffUs(counts.failures, context.random));
  }

  private suspend(reason: string, backoffUs = IDLE_RETRY_INTERVAL_US): void {
    const { id } = this.vehicle;
    this.isSuspended = true;
    this.setBackoff(backoffUs);
    this.context.warnings.set(
      `backfill ${id}`,
      `Replay of ${id} is paused: ${reason}. It will be retried for as long as the server keeps the data.`,
    );
  }

  private setBackoff(durationUs: number): void {
    this.backoff = { startActiveUs: this.context.activeUs, durationUs };
  }
}
