import { isLost } from '../coverage/coverage-state';
import type { CoverageTracker } from '../coverage/coverage-tracker';
import { CONNECT_GRACE_US } from '../coverage/displayed-coverage';
import { ALL_TIME, type Span } from '../time/span';
import { SECOND_US } from '../time/units';
import type { BackfillScheduler } from './backfill/backfill-scheduler';
import { getOldestAvailableUs } from './backfill/history-source';
import type { ClientContext } from './context';
import type { QueryService } from './servers/mapache/query-service';
import { listTrackers, type VehicleEntry } from './vehicle-entry';
import { BACKFILL_OVERLAP_US, type VehicleSubscription } from './vehicle-subscription';

/** Smaller differences between the start of a range and the start of the history come from clock estimates. */
const HISTORY_START_TOLERANCE_US = 5 * SECOND_US;

export interface HistoryPlannerOptions {
  firstWindowUs: number;
  sinceUs: number | undefined;
  getUntilUs(): number | undefined;
  queryService: QueryService | undefined;
  /** Whether a first response is awaited that may make older history available. */
  isHistoryUnresolved(): boolean;
}

/** Decides which past ranges are pending, and which are lost, from what the history sources have. */
export class HistoryPlanner {
  private lastOldestAvailableUs = Number.NEGATIVE_INFINITY;
  private lastLostUntilUs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly context: ClientContext,
    private readonly options: HistoryPlannerOptions,
    private readonly entries: ReadonlyMap<string, VehicleEntry>,
  ) {}

  update(): void {
    const { server, clock, isReplayEnabled } = this.context;
    const nowUs = clock.getNowUs();
    const oldestAvailableUs = getOldestAvailableUs(this.context.historySources);
    if (clock.isKnown && server.isWindowResolved) this.updateHistoryStart(oldestAvailableUs);
    for (const { vehicle, scheduler } of this.entries.values()) {
      for (const tracker of vehicle.trackers) {
        if (tracker.headUs === undefined) continue;
        if (!clock.isUnreliable) tracker.extendOutage(nowUs);
        if (!clock.isKnown || !server.isWindowResolved) continue;
        if (tracker.needsFirstWindow && tracker.hasActiveStream) this.requestFirstWindow(vehicle, scheduler, tracker);
        if (!isReplayEnabled) tracker.clearBackfillStart();
        if (!isReplayEnabled || oldestAvailableUs === Number.POSITIVE_INFINITY) tracker.markMissing(ALL_TIME, 'lost');
        else if (tracker.expireBefore(oldestAvailableUs)) scheduler.handleExpiry();
        this.expireOldGaps(tracker, nowUs - this.context.maxGapAgeUs);
      }
    }
    this.excludeConflictingHistory();
  }

  handleClockInitialized(): void {
    this.lastOldestAvailableUs = Number.NEGATIVE_INFINITY;
  }

  requestRange({ fromUs, toUs }: Span): void {
    if (!this.context.isReplayEnabled) return;
    for (const [vehicle, tracker] of listTrackers(this.entries)) {
      // A sample measured before `toUs` may have been uploaded at any later time, so the request extends to the head.
      if (!tracker.needsFirstWindow && fromUs < toUs)
        this.requestHistory(vehicle, tracker, { fromUs: Math.floor(fromUs), toUs: tracker.headUs! });
    }
  }

  private requestHistory(vehicle: VehicleSubscription, tracker: CoverageTracker, { fromUs, toUs }: Span): void {
    vehicle.requestRange(tracker, fromUs, toUs);
    if (fromUs < tracker.startUs! - HISTORY_START_TOLERANCE_US) this.options.queryService?.markNeeded();
  }

  /** Whether `vehicle` needs older history than is available, and an awaited response may provide it. */
  mayGainHistory({ trackers }: VehicleSubscription): boolean {
    if (!this.context.isReplayEnabled || !this.options.isHistoryUnresolved()) return false;
    return trackers.some(
      (tracker) =>
        !tracker.requestedSpan ||
        tracker.requestedSpan.fromUs < this.lastOldestAvailableUs ||
        tracker.findRanges(isLost).length > 0,
    );
  }

  /**
   * When older history becomes available, requests the ranges that were out of reach. That happens when a slow server
   * reports its window, when the query service is found, and when a relay with disk history replaces one without.
   */
  private updateHistoryStart(oldestAvailableUs: number): void {
    const { clock, maxGapAgeUs, isReplayEnabled } = this.context;
    const hasGrown = oldestAvailableUs < this.lastOldestAvailableUs - HISTORY_START_TOLERANCE_US;
    this.lastOldestAvailableUs = oldestAvailableUs;
    if (!hasGrown || !isReplayEnabled) return;
    const reachableSpan = { ...ALL_TIME, fromUs: Math.max(oldestAvailableUs, clock.getNowUs() - maxGapAgeUs) };
    for (const [vehicle, tracker] of listTrackers(this.entries)) {
      const { requestedSpan } = tracker;
      tracker.reopen(reachableSpan, isLost);
      if (requestedSpan) vehicle.requestRange(tracker, requestedSpan.fromUs, requestedSpan.toUs);
    }
  }

  /** Finalizes the gaps before `beforeUs` that were not requested, such as a night's sleep, which a disk may still have. */
  private expireOldGaps(tracker: CoverageTracker, beforeUs: number): void {
    const fromUs = tracker.requestedSpan?.toUs ?? ALL_TIME.fromUs;
    if (fromUs < beforeUs && tracker.markExpired({ fromUs, toUs: beforeUs })) tracker.advanceBackfillStart(beforeUs);
  }

  updateQueryService(hasHealthyStream: boolean): void {
    const { queryService } = this.options;
    const { clock, isReplayEnabled } = this.context;
    if (!queryService) return;
    queryService.update(!clock.isKnown && hasHealthyStream);
    if (queryService.isAvailable || !isReplayEnabled) return;
    const lostUntilUs = Math.max(
      ...listTrackers(this.entries).map(([, tracker]) => {
        const lastLoss = tracker.findRanges(isLost).at(-1);
        return lastLoss && lastLoss.toUs > tracker.subscribedUs + CONNECT_GRACE_US ? lastLoss.toUs : ALL_TIME.fromUs;
      }),
    );
    if (lostUntilUs > this.lastLostUntilUs) queryService.markNeeded();
    this.lastLostUntilUs = lostUntilUs;
  }

  /**
   * A restarted demo generates history for a time in which this client, or the one whose coverage it restored, received
   * other samples live. That history is a different data set, so the outage is lost instead of being filled from it.
   */
  private excludeConflictingHistory(): void {
    const { server } = this.context;
    const { generatedHistory } = server;
    if (!generatedHistory || server.excludedBeforeUs === generatedHistory.toUs) return;
    const trackers = listTrackers(this.entries).map(([, tracker]) => tracker);
    const adjacentSpan = { ...generatedHistory, fromUs: generatedHistory.fromUs - BACKFILL_OVERLAP_US };
    if (!trackers.some((tracker) => tracker.hasLiveRangeIn(adjacentSpan))) return;
    server.excludedBeforeUs = generatedHistory.toUs;
    for (const { scheduler } of this.entries.values()) scheduler.cancel('the server has restarted');
    for (const tracker of trackers) tracker.markMissing({ ...ALL_TIME, toUs: generatedHistory.toUs }, 'lost');
  }

  private requestFirstWindow(
    vehicle: VehicleSubscription,
    scheduler: BackfillScheduler,
    tracker: CoverageTracker,
  ): void {
    const { firstWindowUs, sinceUs } = this.options;
    // Clamped to the tracker's start: with `sinceUs` in the future, backfills of gaps would discard the samples that
    // they fetch.
    const fromUs = Math.min(sinceUs ?? tracker.subscribedUs - firstWindowUs, tracker.startUs!);
    vehicle.resumeAfterRestoredSpans(tracker, tracker.beginFirstWindow());
    if (sinceUs === undefined && firstWindowUs === 0) {
      vehicle.minIngestUs = Math.min(vehicle.minIngestUs, tracker.startUs!);
    } else if (this.context.isReplayEnabled) {
      tracker.fillUntracked(Math.max(fromUs, tracker.subscribedUs), tracker.headUs!, 'pending');
      const toUs = Math.min(tracker.headUs!, this.options.getUntilUs() ?? ALL_TIME.toUs);
      this.requestHistory(vehicle, tracker, { fromUs, toUs });
      scheduler.handleFirstWindowRequested();
    } else vehicle.minIngestUs = Math.min(vehicle.minIngestUs, tracker.subscribedUs);
  }
}
