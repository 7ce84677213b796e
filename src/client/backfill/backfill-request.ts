import { isUnavailable } from '../../coverage/coverage-state';
import type { CoverageTracker } from '../../coverage/coverage-tracker';
import { IntervalSet, subtractSpans } from '../../time/interval-set';
import { ALL_TIME, intersectSpans, type Span } from '../../time/span';
import { SECOND_US } from '../../time/units';
import type { ClientContext } from '../context';
import { fitSubscription } from '../patterns';
import type { BackfillReason, RequestFailure, RequestLogEntry } from '../types';
import { BACKFILL_OVERLAP_US, type VehicleSubscription, WINDOW_EDGE_US } from '../vehicle-subscription';
import { HedgedRequest, MAX_IDLE_AT_RECONNECT_US } from './hedged-request';
import {
  getOldestAvailableUs,
  type HistorySource,
  type RangeListener,
  type RangeQuery,
  type RangeRequest,
  type RangeResult,
} from './history-source';

/** The timeout of a response that has started, and the default for any request to a fallback source. */
const IDLE_TIMEOUT_US = 8 * SECOND_US;

export interface BackfillPlan {
  /** Each tracker has already reserved its parts of `span`. */
  trackers: readonly CoverageTracker[];
  span: Span;
  cursorUs: number;
  /** The vehicle's `reorderMarginUs` at the time when `cursorUs` was chosen. */
  reorderMarginUs: number;
  reason: BackfillReason;
  backoffUs: number;
  /** The `responseDelayUs` of the previous backfill. */
  expectedDelayUs: number;
  /**
   * When fallback sources are queried for what the primary source leaves unconfirmed. They cost more, so by default a
   * failure of the primary source that may be temporary is retried first.
   */
  fallbackPolicy: 'never' | 'unless-transient' | 'always';
}

interface TrackedSpan {
  tracker: CoverageTracker;
  span: Span;
}

export interface BackfillResult {
  /** The ingest time that the primary source's response reached. */
  progressUs: number;
  /** Why that response ended before the end of the span, unless a fallback source confirmed the remainder. */
  failure: RequestFailure | undefined;
  /** The reserved ranges before `progressUs` that no source confirmed. */
  unconfirmed: TrackedSpan[];
  /** Every source that was queried has evicted the time before this, so a retry cannot fetch it. */
  evictedBeforeUs: number;
  /** The time that the primary source took to start its response, if it did. */
  responseDelayUs: number | undefined;
}

/** Returns the times that the primary source may be able to confirm for `vehicle`. */
export function getPrimaryRange({ historySources }: ClientContext, vehicle: VehicleSubscription): IntervalSet {
  const range = { ...ALL_TIME, fromUs: getOldestAvailableUs(historySources.slice(0, 1)) };
  return new IntervalSet(subtractSpans(range, vehicle.queryRanges.unpublished.spans));
}

/** The request to one source. */
interface Attempt {
  request: RangeRequest;
  logEntry: RequestLogEntry;
  progressUs: number;
  confirmedSpans: IntervalSet;
}

/**
 * Backfills one span. It queries the primary source, and then each fallback source that may have a part that is still
 * unconfirmed. It updates the trackers as the responses arrive, so an interruption loses no progress.
 *
 * Only the primary source can fail the backfill. A fallback's failure leaves ranges unconfirmed, to be retried later,
 * so that a broken fallback does not suspend the backfills that the primary source can serve.
 */
export class BackfillRequest {
  /** Undefined once the backfill has ended. */
  private attempt: Attempt | undefined;
  private primaryRequest: HedgedRequest | undefined;
  private sourceIndex = 0;
  private primaryResult: Pick<BackfillResult, 'progressUs' | 'failure'> | undefined;
  private evictedBeforeUs = Number.POSITIVE_INFINITY;
  private hasNewSamples = false;
  private reconnectActiveUs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly context: ClientContext,
    private readonly vehicle: VehicleSubscription,
    readonly plan: BackfillPlan,
    private readonly onResult: (result: BackfillResult) => void,
  ) {
    context.inFlight.backfillCount++;
    const fallbackSource = this.canPrimaryHelp() ? undefined : this.selectNextSource();
    if (fallbackSource) this.primaryResult = { progressUs: plan.span.toUs, failure: undefined };
    this.startAttempt(fallbackSource ?? context.historySources[0]!);
  }

  checkTimeout(): void {
    const idleUs = this.attempt?.request.idleUs ?? 0;
    // A request that has received nothing since before a reconnect has probably failed with the live stream.
    const isSuspect = this.context.activeUs - idleUs <= this.reconnectActiveUs;
    const { idleTimeoutUs = IDLE_TIMEOUT_US } = this.context.historySources[this.sourceIndex]!;
    if (this.unansweredRequest) this.unansweredRequest.update();
    else if (this.attempt && idleUs > (isSuspect ? IDLE_TIMEOUT_US : idleTimeoutUs))
      this.finishAttempt(this.attempt, { failure: { outcome: 'failed', detail: 'the response timed out' } });
  }

  /** Call it when a failed live stream is replaced. Returns whether the response has stalled and should be cancelled. */
  handleReconnect(): boolean {
    this.reconnectActiveUs = this.context.activeUs;
    if (!this.unansweredRequest) return (this.attempt?.request.idleUs ?? 0) > MAX_IDLE_AT_RECONNECT_US;
    this.unansweredRequest.handleReconnect();
    return false;
  }

  cancel(detail: string): void {
    if (!this.attempt) return;
    this.context.requestLog.finishEntry(this.attempt.logEntry, 'closed', detail);
    this.attempt.request.close();
    this.release();
  }

  /** The request to the primary source, while it is in flight and has no response. */
  private get unansweredRequest(): HedgedRequest | undefined {
    const { primaryRequest } = this;
    const isInFlight = this.sourceIndex === 0 && this.attempt !== undefined;
    return isInFlight && primaryRequest?.responseDelayUs === undefined ? primaryRequest : undefined;
  }

  private canPrimaryHelp(): boolean {
    const primaryRange = getPrimaryRange(this.context, this.vehicle);
    return this.getUnconfirmed().some(({ span }) => primaryRange.slice(span.fromUs, span.toUs).length > 0);
  }

  private startAttempt(source: HistorySource): void {
    const { vehicle } = this;
    const { trackers, reorderMarginUs, reason, backoffUs } = this.plan;
    const isPrimary = this.sourceIndex === 0;
    const span = isPrimary ? this.plan.span : this.getUnconfirmedBounds();
    const cursorUs = isPrimary ? this.plan.cursorUs : span.fromUs - BACKFILL_OVERLAP_US;
    const logEntry = this.context.requestLog.startEntry({
      vehicle: vehicle.id,
      origin: 'backfill',
      transport: 'sse',
      reason,
      source: source.kind,
      backoffUs,
      cursorUs: isPrimary ? cursorUs : undefined,
      requestedSpan: span,
    });
    // The receiver may cancel the backfill from `onSamples`, while the source is still handling that read.
    const isActive = (): boolean => this.attempt === attempt;
    const listener: RangeListener = {
      onResponse: () => {
        logEntry.hasResponded = true;
      },
      onSamples: (samples) => {
        if (isActive() && vehicle.deliverNewSamples(samples, 'backfill', logEntry) > 0) this.hasNewSamples = true;
      },
      onConfirmed: (confirmedSpan) => {
        if (isActive()) this.markConfirmed(attempt, confirmedSpan);
      },
      onProgress: (toUs) => {
        attempt.progressUs = Math.max(attempt.progressUs, toUs);
      },
      onEnd: (result) => {
        if (isActive()) this.finishAttempt(attempt, result);
      },
    };
    const patterns = trackers.flatMap((tracker) => tracker.patterns);
    const query: RangeQuery = {
      // Only the primary source has the patterns in a URL.
      subscription: isPrimary ? fitSubscription({ vehicle: vehicle.id, patterns }) : { vehicle: vehicle.id, patterns },
      span,
      cursorUs,
      reorderMarginUs,
      isFollowUp: reason === 'follow-up',
      estimateDelays: () => vehicle.estimateDelays(span),
    };
    if (isPrimary)
      this.primaryRequest = new HedgedRequest(this.context, source, query, listener, this.plan.expectedDelayUs);
    const attempt: Attempt = {
      request: isPrimary ? this.primaryRequest! : source.fetchRange(query, listener),
      confirmedSpans: new IntervalSet(),
      logEntry,
      progressUs: Number.NEGATIVE_INFINITY,
    };
    this.attempt = attempt;
  }

  private markConfirmed({ logEntry, confirmedSpans }: Attempt, confirmedSpan: Span): void {
    const { unpublished } = this.vehicle.queryRanges;
    const isPrimary = this.sourceIndex === 0;
    if (!isPrimary) this.vehicle.markQueried(this.plan.trackers, confirmedSpan);
    for (const span of isPrimary ? subtractSpans(confirmedSpan, unpublished.spans) : [confirmedSpan]) {
      for (const tracker of this.plan.trackers)
        for (const part of tracker.markBackfilled(span, this.hasNewSamples)) confirmedSpans.add(part);
    }
    logEntry.confirmedSpans = confirmedSpans.slice();
  }

  /** Releases the reservations outside `servedSpan`, so that they count as neither confirmed nor missing. */
  private deferRemainder({ logEntry, confirmedSpans }: Attempt, servedSpan: Span): void {
    logEntry.requestedSpan = servedSpan;
    for (const { tracker, span } of this.getUnconfirmed()) {
      for (const deferredSpan of subtractSpans(span, [servedSpan])) {
        tracker.releaseReservations(deferredSpan);
        // The source has recovered, so the remainder need not wait for the next round of retries.
        if (confirmedSpans.spans.length > 0) tracker.reopen(deferredSpan, isUnavailable);
      }
    }
  }

  private finishAttempt(attempt: Attempt, result: RangeResult): void {
    const { request, logEntry, progressUs: reachedUs } = attempt;
    if (result.servedSpan) this.deferRemainder(attempt, result.servedSpan);
    const { toUs } = this.plan.span;
    const failure = reachedUs >= toUs ? undefined : result.failure;
    const progressUs = failure ? reachedUs : Math.max(reachedUs, toUs);
    request.close();
    // Several trackers may lack the same span, which is logged once.
    const unconfirmedSpans = new IntervalSet(this.getUnconfirmed(progressUs).map(({ span }) => span));
    const availableRange = this.context.historySources[this.sourceIndex]!.getAvailableRange();
    const expiredBeforeUs =
      availableRange && this.sourceIndex === 0
        ? (result.evictedBeforeUs ?? availableRange.fromUs)
        : Number.NEGATIVE_INFINITY;
    const boundaryUs = this.findExpiryBoundaryUs(unconfirmedSpans, expiredBeforeUs);
    logEntry.expiredSpans = unconfirmedSpans.slice(Number.NEGATIVE_INFINITY, boundaryUs);
    logEntry.unavailableSpans = unconfirmedSpans.slice(boundaryUs, Number.POSITIVE_INFINITY);
    this.context.requestLog.finishEntry(logEntry, failure?.outcome ?? 'done', failure?.detail);
    this.primaryResult ??= { progressUs, failure };
    this.evictedBeforeUs = Math.min(this.evictedBeforeUs, result.evictedBeforeUs ?? Number.NEGATIVE_INFINITY);

    const { fallbackPolicy } = this.plan;
    const isTransient = (this.primaryResult.failure?.outcome ?? 'refused') !== 'refused';
    const usesFallback = fallbackPolicy === 'always' || (fallbackPolicy === 'unless-transient' && !isTransient);
    const fallbackSource = usesFallback ? this.selectNextSource() : undefined;
    if (fallbackSource) this.startAttempt(fallbackSource);
    else this.finish(this.primaryResult);
  }

  /**
   * Returns the time before which `unconfirmedSpans` count as expired. History that is missing on both sides of the
   * limit of the source's window, `expiredBeforeUs`, was never stored, although the limit moved during the request.
   */
  private findExpiryBoundaryUs({ spans }: IntervalSet, expiredBeforeUs: number): number {
    const span = spans.find(({ fromUs, toUs }) => fromUs < expiredBeforeUs && toUs > expiredBeforeUs);
    const isNeverStored =
      span &&
      expiredBeforeUs - span.fromUs <= WINDOW_EDGE_US &&
      this.plan.trackers.every(
        (tracker) => span.fromUs < tracker.subscribedUs || isUnavailable(tracker.getStateAt(span.fromUs)),
      );
    return isNeverStored ? span.fromUs : expiredBeforeUs;
  }

  /** Advances to the next source whose available range overlaps an unconfirmed range. */
  private selectNextSource(): HistorySource | undefined {
    const unconfirmed = this.getUnconfirmed();
    const index = this.context.historySources.findIndex((source, sourceIndex) => {
      const range = sourceIndex > this.sourceIndex && source.getAvailableRange();
      return range && unconfirmed.some(({ span }) => intersectSpans(span, range));
    });
    if (index < 0) return undefined;
    this.sourceIndex = index;
    return this.context.historySources[index];
  }

  private finish({ progressUs, failure }: Pick<BackfillResult, 'progressUs' | 'failure'>): void {
    const isCompletedByFallback = this.sourceIndex > 0 && this.getUnconfirmed().length === 0;
    const unconfirmed = this.getUnconfirmed(progressUs);
    this.release();
    this.onResult({
      progressUs,
      failure: isCompletedByFallback ? undefined : failure,
      unconfirmed,
      evictedBeforeUs: this.evictedBeforeUs,
      responseDelayUs: this.primaryRequest?.responseDelayUs,
    });
  }

  private getUnconfirmed(beforeUs = Number.POSITIVE_INFINITY): TrackedSpan[] {
    return this.plan.trackers.flatMap((tracker) =>
      tracker.getReservationsBefore(beforeUs).map((span) => ({ tracker, span })),
    );
  }

  private getUnconfirmedBounds(): Span {
    const { spans } = new IntervalSet(this.getUnconfirmed().map(({ span }) => span));
    return { fromUs: spans[0]!.fromUs, toUs: spans.at(-1)!.toUs };
  }

  private release(): void {
    this.attempt = undefined;
    this.context.inFlight.backfillCount--;
    for (const tracker of this.plan.trackers) tracker.clearReservations();
  }
}
