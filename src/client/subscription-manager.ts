import { isExpired, needsBackfill } from '../coverage/coverage-state';
import { RestoredCoverage } from '../coverage/restored-coverage';
import type { PatternCoverage } from '../coverage/types';
import { IntervalSet } from '../time/interval-set';
import type { Span } from '../time/span';
import { SECOND_US } from '../time/units';
import { BackfillScheduler } from './backfill/backfill-scheduler';
import type { ClientContext } from './context';
import { HistoryPlanner, type HistoryPlannerOptions } from './history-planner';
import { ConnectionPool } from './live/connection-pool';
import type { LiveConnection } from './live/live-connection';
import { SilenceChecker } from './servers/mapache/silence-checker';
import { computeVehicleStatus } from './status';
import type { VehicleStatus } from './types';
import { listTrackers, type VehicleEntry } from './vehicle-entry';
import { VehicleSubscription } from './vehicle-subscription';

/** The number of samples that all duplicate filters together may store, at about 30 bytes each. */
const DUPLICATE_FILTER_CAPACITY = 1_000_000;
/** The maximum time to detect a backward step of the server's clock. This much history is refetched after one. */
const CLOCK_STEP_REFETCH_US = 15 * SECOND_US;
const CLOCK_JUMP_DETAIL = "the server's clock jumped";

export interface SubscriptionManagerOptions extends HistoryPlannerOptions {
  /** Called when a stream opens on a new connection. */
  onConnect(): void;
}

/** Owns the vehicle subscriptions, with their live connections and backfill schedulers. */
export class SubscriptionManager {
  readonly restoredCoverage = new RestoredCoverage();
  readonly historyPlanner: HistoryPlanner;
  private readonly entries = new Map<string, VehicleEntry>();
  private readonly pool: ConnectionPool;

  constructor(
    private readonly context: ClientContext,
    private readonly options: SubscriptionManagerOptions,
  ) {
    this.historyPlanner = new HistoryPlanner(context, options, this.entries);
    this.pool = new ConnectionPool(context, (connection) => this.handleStreamOpen(connection));
  }

  subscribe(patternsByVehicle: ReadonlyMap<string, readonly string[]>): void {
    for (const [id, { scheduler, silenceChecker }] of this.entries) {
      if (patternsByVehicle.has(id)) continue;
      scheduler.cancel('it is no longer subscribed');
      silenceChecker?.close();
      this.entries.delete(id);
    }
    let hasChanged = false;
    for (const [id, patterns] of patternsByVehicle) {
      const { vehicle } = this.entries.get(id) ?? this.addVehicle(id);
      const previousSubscription = vehicle.subscription;
      vehicle.setPatterns(patterns, (pattern) => this.restoredCoverage.takeSpans(id, pattern));
      hasChanged ||= vehicle.subscription !== previousSubscription;
    }
    this.pool.assignVehicles(this.getVehicles());
    if (hasChanged) this.retryNow();
  }

  update(): void {
    const { clock, isReplayEnabled } = this.context;
    this.pool.update();
    this.historyPlanner.update();
    for (const { scheduler, silenceChecker } of this.entries.values()) {
      if (isReplayEnabled && clock.isKnown) scheduler.update();
      else scheduler.cancel('replay was disabled');
      silenceChecker?.update();
    }
    this.historyPlanner.updateQueryService(this.pool.connections.some(({ stream }) => stream?.monitor?.isHealthy));
  }

  prune(): void {
    if (!this.context.clock.isKnown) return;
    for (const { vehicle } of this.entries.values()) vehicle.prune(DUPLICATE_FILTER_CAPACITY / this.entries.size);
  }

  evictBefore(ingestUs: number, pinnedSpan: Span = { fromUs: ingestUs, toUs: ingestUs }): void {
    for (const [vehicle, tracker] of listTrackers(this.entries)) {
      if (tracker.needsFirstWindow) continue;
      tracker.evictBefore(ingestUs, pinnedSpan);
      vehicle.evictBefore(ingestUs, Math.min(pinnedSpan.fromUs, ingestUs));
    }
  }

  retryNow(): void {
    for (const connection of this.pool.connections) connection.retryNow();
  }

  /** Ends every request. The live connections reconnect at the next update. */
  closeAllRequests(detail: string): void {
    for (const connection of this.pool.connections) connection.restart(detail, true);
    for (const { scheduler, silenceChecker } of this.entries.values()) {
      scheduler.cancel(detail);
      silenceChecker?.close();
    }
  }

  handleClockInitialized(deltaUs: number): void {
    for (const connection of this.pool.connections) connection.shift(deltaUs);
    for (const { scheduler } of this.entries.values()) scheduler.cancel('the server time became known');
    for (const [, tracker] of listTrackers(this.entries)) tracker.shift(deltaUs);
    this.historyPlanner.handleClockInitialized();
  }

  handleClockJump(deltaUs: number): void {
    if (deltaUs > 0) for (const connection of this.pool.connections) connection.restart(CLOCK_JUMP_DETAIL, false);
    this.handleClockStep(deltaUs > 0 ? undefined : this.context.clock.getNowUs() - CLOCK_STEP_REFETCH_US);
  }

  /** Cancels the backfills, whose cursors are outdated, and discards the coverage from `refetchFromUs`. */
  handleClockStep(refetchFromUs: number | undefined): void {
    if (refetchFromUs !== undefined)
      for (const connection of this.pool.connections) connection.restart(CLOCK_JUMP_DETAIL, false);
    for (const { scheduler } of this.entries.values()) scheduler.cancel(CLOCK_JUMP_DETAIL);
    if (refetchFromUs === undefined) return;
    for (const [vehicle, tracker] of listTrackers(this.entries)) {
      tracker.handleClockStepBack(refetchFromUs, this.context.clock.getNowUs());
      vehicle.minIngestUs = Math.min(vehicle.minIngestUs, refetchFromUs);
    }
  }

  getVehicles(): VehicleSubscription[] {
    return [...this.entries.values()].map(({ vehicle }) => vehicle);
  }

  getStatuses(): VehicleStatus[] {
    const { firstWindowUs, sinceUs } = this.options;
    return this.pool.connections.flatMap((connection) =>
      connection.vehicles.map((vehicle) => {
        const { scheduler } = this.entries.get(vehicle.id)!;
        const hasFirstWindow = firstWindowUs > 0 || sinceUs !== undefined;
        const status = computeVehicleStatus(this.context, vehicle, connection, scheduler, hasFirstWindow);
        return hasFirstWindow && this.historyPlanner.mayGainHistory(vehicle)
          ? { ...status, isBackfilling: true }
          : status;
      }),
    );
  }

  /** Patterns that share a tracker share one array of spans. */
  getCoverage(): PatternCoverage[] {
    const { clock, isReplayEnabled, uncertainSpans } = this.context;
    const nowUs = clock.getSmoothedNowUs();
    const outageKind = isReplayEnabled ? 'pending' : 'lost';
    return [...this.entries.values()].flatMap(({ vehicle }) => {
      const silences = nowUs === undefined ? [] : vehicle.getSilences(nowUs);
      return vehicle.trackers.flatMap((tracker) => {
        const spans =
          nowUs === undefined
            ? []
            : tracker.getCoverageSpans(nowUs, outageKind, silences, uncertainSpans.getSpans(vehicle.id));
        return tracker.patterns.map((pattern) => ({ vehicle: vehicle.id, pattern, spans }));
      });
    });
  }

  isResolvedBefore(ingestUs: number): boolean {
    if ([...this.entries.values()].some(({ silenceChecker }) => silenceChecker?.hasUncheckedSilenceBefore(ingestUs)))
      return false;
    return listTrackers(this.entries).every(
      ([, tracker]) =>
        !tracker.needsFirstWindow &&
        tracker.headUs! >= ingestUs &&
        tracker.findRanges(needsBackfill).every(({ fromUs }) => fromUs >= ingestUs),
    );
  }

  getExpiredSpans(): Span[] {
    return new IntervalSet(listTrackers(this.entries).flatMap(([, tracker]) => tracker.findRanges(isExpired))).slice();
  }

  private addVehicle(id: string): VehicleEntry {
    const { context } = this;
    const { queryService } = this.options;
    const vehicle = new VehicleSubscription(id, context);
    const silenceChecker = queryService && new SilenceChecker(context, vehicle, queryService);
    const entry = { vehicle, scheduler: new BackfillScheduler(context, vehicle), silenceChecker };
    this.entries.set(id, entry);
    return entry;
  }

  private handleStreamOpen(connection: LiveConnection): void {
    const { reason } = connection.stream!.options;
    if (reason !== 'subscription' && reason !== 'transport') {
      for (const entry of connection.vehicles.map(({ id }) => this.entries.get(id))) {
        entry?.scheduler.handleReconnect(reason !== 'lag');
        // A check on a dead connection would delay every other query until its timeout.
        entry?.silenceChecker?.close();
      }
      this.options.onConnect();
    }
    this.context.update();
  }
}
