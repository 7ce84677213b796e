import { RejectedSpans } from '../coverage/rejected-spans';
import { shiftCoverage } from '../coverage/shift-coverage';
import { UncertainSpans } from '../coverage/uncertain-spans';
import { shiftSpan } from '../time/span';
import { MINUTE_US, MS_US, SECOND_US } from '../time/units';
import { getOldestAvailableUs, type HistorySource } from './backfill/history-source';
import { type ClientContext, WarningList } from './context';
import { IngestClock } from './ingest-clock';
import { MetadataClient } from './metadata-client';
import { checkNames } from './name-check';
import { parseSubscriptions } from './patterns';
import { RequestLog } from './request-log';
import { ServerClockSteps } from './server-clock-steps';
import { type HistoryOptions, parseBaseUrl, resolveHistoryEndpoint } from './servers/mapache/history-endpoint';
import { QueryHistorySource } from './servers/mapache/query-history-source';
import { QueryService } from './servers/mapache/query-service';
import { ServerHistorySource } from './servers/server-history-source';
import { SilenceDiagnoser } from './silence-diagnoser';
import { computeOverallStatus } from './status';
import { SubscriptionManager } from './subscription-manager';
import { systemTimers, type Timers } from './timers';
import { findTokenError } from './token';
import { FaultInjectingTransport } from './transport/fault-injector';
import { createTransport, type Transport, type WebSocketConstructor } from './transport/transport';
import type { Client, SampleBatch, TransportKind } from './types';

const DEFAULT_FLUSH_INTERVAL_MS = 12;
const TICK_INTERVAL_US = 100 * MS_US;
/** The maximum that one tick adds to the active time. Timers in a hidden page may fire only once a second. */
const MAX_TICK_US = SECOND_US;
/** A longer interval between ticks indicates system sleep. */
const SLEEP_TICK_GAP_US = 5 * SECOND_US;
/** If the wall clock gains more than this on the monotonic clock in one tick, that also indicates system sleep. */
const SLEEP_CLOCK_SKEW_US = 500 * MS_US;
const PRUNE_INTERVAL_US = 2 * SECOND_US;
const NO_HISTORY_WARNING = 'Replay is unavailable, because the server keeps no history. Staying live.';

export interface ClientOptions {
  /** The URL that precedes `/live/sse`. */
  server: string;
  /** Sent only to the origin of `server`. */
  token?: string;
  /** The transport of live streams. Default: `sse`. */
  transport?: TransportKind;
  /** Whether to backfill history and gaps. Default: true. */
  replay?: boolean;
  /** The duration of history to backfill for a new pattern. With 0, the first connect is live only. */
  firstWindowUs: number;
  /** An ingest time to start from. Overrides `firstWindowUs`. */
  sinceUs?: number;
  /** Returns where the first window ends, if that is before the present. It is called once the ingest clock is known. */
  getUntilUs?(): number | undefined;
  /** Enables Mapache's query service as a source of what `server` lacks. Without `url`, it is detected beside Mapache. */
  history?: HistoryOptions;
  /** An older gap is marked lost and is not fetched, unless `requestRange` covers it. Default: no limit. */
  maxGapAgeUs?: number;
  /** Queried in order for the ranges that `server` does not confirm. */
  fallbackHistorySources?: readonly HistorySource[];
  /** Whether the newest seconds of a first window may be fetched first, so that a chart fills sooner. Default: true. */
  newestFirst?: boolean;
  /** How many signals of one vehicle wildcards may deliver. The status has a warning if it applies. Default: no limit. */
  maxVehicleSignals?: number;
  /** Whether to ask the server why a vehicle's subscribed signals have stopped, and report that in the status. */
  diagnosesSilence?: boolean;
  /** Whether batches include `records`. On a relay this multiplies the traffic. */
  includeRecords?: boolean;
  /**
   * The maximum delay between network reads, for a receiver that only flushes samples at multiples of this interval.
   */
  getFlushIntervalMs?: () => number;
  /** Called after each network read. Each sample is delivered once. */
  onSamples(batch: SampleBatch): void;
  /**
   * Called when a backfill has ended, or lacks only the last half second of its span. The coverage is already updated.
   */
  onBackfilled?(): void;
  fetch?: typeof fetch;
  /** Replaces the built-in `WebSocket`, which cannot pause. */
  WebSocket?: WebSocketConstructor;
  /** Replaces both `fetch` and `WebSocket`. */
  openRequest?: Transport;
  timers?: Timers;
  random?: () => number;
}

/** Creates a lossless client of Mapache's live service or of a relay. It connects on the first subscription. */
export function createClient(options: ClientOptions): Client {
  const { timers = systemTimers, WebSocket: WebSocketClass = globalThis.WebSocket, firstWindowUs, sinceUs } = options;
  const tokenError = findTokenError(options.token) ?? findTokenError(options.history?.token);
  if (tokenError) throw new TypeError(tokenError);
  const {
    fetch: fetchFunction = (url, init) => fetch(url, init),
    getFlushIntervalMs = () => DEFAULT_FLUSH_INTERVAL_MS,
  } = options;
  const faultInjector = new FaultInjectingTransport(
    options.openRequest ?? createTransport(fetchFunction, WebSocketClass, getFlushIntervalMs),
    timers,
  );
  const clock = new IngestClock(
    () => timers.getMonotonicUs(),
    (clockChange, deltaUs) => {
      if (clockChange === 'jumped') return manager.handleClockJump(deltaUs);
      context.requestLog.shift(deltaUs);
      manager.handleClockInitialized(deltaUs);
    },
  );
  let isClosed = false;
  let isPaused = false;
  let pendingUpdateCount = 0;
  const historySources: HistorySource[] = [];
  const warnings = new WarningList(timers);
  const clockSteps = new ServerClockSteps(clock, (text) => warnings.set('clock step', text));
  const context: ClientContext = {
    openRequest: faultInjector.openRequest,
    timers,
    random: options.random ?? Math.random,
    clock,
    requestLog: new RequestLog(() => clock.getNowUs()),
    server: { isRelay: true, hasReplicas: false, windowUs: MINUTE_US, isWindowResolved: false },
    warnings,
    clockSteps,
    uncertainSpans: new UncertainSpans(),
    rejectedSpans: new RejectedSpans(),
    historySources,
    baseUrl: parseBaseUrl(options.server, 'server'),
    token: options.token,
    includeRecords: options.includeRecords ?? false,
    newestFirst: options.newestFirst ?? true,
    maxVehicleSignals: options.maxVehicleSignals ?? Number.POSITIVE_INFINITY,
    maxGapAgeUs: options.maxGapAgeUs ?? Number.POSITIVE_INFINITY,
    transport: options.transport ?? 'sse',
    isReplayEnabled: options.replay ?? true,
    activeUs: 0,
    inFlight: { backfillCount: 0, probeCount: 0 },
    deliverBatch: (batch) => options.onSamples(batch),
    notifyBackfilled: () => options.onBackfilled?.(),
    // On some systems the monotonic clock runs during sleep and on others it stops, so both are tested. A false
    // positive costs one reconnect.
    hasSleptSinceTick() {
      const elapsedUs = timers.getMonotonicUs() - lastTick.monoUs;
      return (
        elapsedUs > SLEEP_TICK_GAP_US || timers.getWallClockUs() - lastTick.wallUs - elapsedUs > SLEEP_CLOCK_SKEW_US
      );
    },
    handleClockStep: (refetchFromUs) => manager.handleClockStep(refetchFromUs),
    update() {
      // Not reentrant: a request that times out during an update calls `update` again, and that call runs after this
      // one.
      if (pendingUpdateCount++ > 0) return;
      try {
        for (; pendingUpdateCount > 0 && !isClosed; pendingUpdateCount = Math.min(pendingUpdateCount - 1, 1))
          manager.update();
      } finally {
        pendingUpdateCount = 0;
      }
    },
  };
  historySources.push(new ServerHistorySource(context), ...(options.fallbackHistorySources ?? []));
  const historyEndpoint = options.history && resolveHistoryEndpoint(options);
  const queryService = historyEndpoint && new QueryService(context, historyEndpoint);
  if (queryService) historySources.push(new QueryHistorySource(context, queryService));
  const metadataClient = new MetadataClient(context, historyEndpoint?.baseUrl);
  const manager = new SubscriptionManager(context, {
    firstWindowUs,
    sinceUs,
    getUntilUs: () => options.getUntilUs?.(),
    queryService,
    isHistoryUnresolved: () => metadataClient.isAwaitingWindow || queryService?.isStarting === true,
    onConnect() {
      metadataClient.refreshServerWindow();
      queryService?.handleConnect();
    },
  });

  const silenceDiagnoser = new SilenceDiagnoser(context, metadataClient);

  let lastTick = { monoUs: timers.getMonotonicUs(), wallUs: timers.getWallClockUs() };
  let lastPruneActiveUs = 0;
  const handleTick = (): void => {
    cancelTick = timers.schedule(TICK_INTERVAL_US, handleTick);
    const now = { monoUs: timers.getMonotonicUs(), wallUs: timers.getWallClockUs() };
    const elapsedUs = now.monoUs - lastTick.monoUs;
    const hasSlept = context.hasSleptSinceTick();
    lastTick = now;
    if (hasSlept) {
      manager.closeAllRequests('the computer appears to have resumed from sleep');
      clock.markUnreliable();
    }
    if (isPaused) return;
    context.activeUs += Math.min(elapsedUs, MAX_TICK_US);
    context.update();
    if (options.diagnosesSilence) silenceDiagnoser.update(manager.getVehicles(), manager.getStatuses());
    if (context.activeUs - lastPruneActiveUs < PRUNE_INTERVAL_US) return;
    lastPruneActiveUs = context.activeUs;
    manager.prune();
  };
  let cancelTick = timers.schedule(TICK_INTERVAL_US, handleTick);

  /** Wraps `applyChange` so that the change takes effect immediately. */
  const withUpdate =
    <Value>(applyChange: (value: Value) => void) =>
    (value: Value): void => {
      applyChange(value);
      context.update();
    };

  return {
    subscribe: withUpdate((subscriptions) => manager.subscribe(parseSubscriptions(subscriptions))),
    restoreCoverage: (coverage) => manager.restoredCoverage.load(shiftCoverage(coverage, -clockSteps.totalUs)),
    requestRange: withUpdate((span) => manager.historyPlanner.requestRange(shiftSpan(span, -clockSteps.totalUs))),
    retryNow: withUpdate<void>(() => manager.retryNow()),
    setHistoryToken(token) {
      const error = findTokenError(token);
      if (error) throw new TypeError(error);
      queryService?.setToken(token);
    },
    setTransport: withUpdate((transport) => Object.assign(context, { transport })),
    setReplay: withUpdate((replay) => Object.assign(context, { isReplayEnabled: replay })),
    evictBefore(serverUs, serverSpan) {
      const ingestUs = serverUs - clockSteps.totalUs;
      const pinnedSpan = serverSpan && shiftSpan(serverSpan, -clockSteps.totalUs);
      manager.restoredCoverage.evictBefore(ingestUs);
      if (!clock.isKnown) return;
      manager.evictBefore(ingestUs, pinnedSpan);
      const oldestUs = Math.min(ingestUs, pinnedSpan?.fromUs ?? ingestUs);
      context.requestLog.evictBefore(oldestUs);
      context.uncertainSpans.evictBefore(oldestUs);
      context.rejectedSpans.evictBefore(oldestUs);
    },
    getIngestNowUs: () => (clock.isKnown ? clock.getSmoothedNowUs()! + clockSteps.totalUs : undefined),
    getClockStepUs: () => clockSteps.totalUs,
    getStatus() {
      const vehicles = manager.getStatuses().map((status) => silenceDiagnoser.refineStatus(status));
      const { windowUs, historyFromUs } = context.server;
      const hasNoHistory = getOldestAvailableUs(historySources) === Number.POSITIVE_INFINITY;
      const messages = [
        ...(hasNoHistory && context.isReplayEnabled ? [NO_HISTORY_WARNING] : []),
        ...vehicles.flatMap(({ signalLimitWarning }) => signalLimitWarning ?? []),
        ...vehicles.flatMap(({ unknownName, detail }) => (unknownName === 'vehicle' ? detail : [])),
        ...warnings.getActiveMessages(),
      ];
      return {
        ...computeOverallStatus(vehicles),
        vehicles,
        warnings: messages,
        serverWindowUs: windowUs,
        historyFromUs: queryService?.isAvailable ? 0 : historyFromUs && historyFromUs + clockSteps.totalUs,
        queryService: queryService?.getStatus(),
      };
    },
    isResolvedBefore: (serverUs) => manager.isResolvedBefore(serverUs - clockSteps.totalUs),
    getExpiredSpans: () => manager.getExpiredSpans().map((span) => shiftSpan(span, clockSteps.totalUs)),
    getCoverage: () => shiftCoverage(manager.getCoverage(), clockSteps.totalUs),
    fetchCatalogue: () => metadataClient.fetchCatalogue(),
    discoverSignals: (vehicle) => metadataClient.discoverSignals(vehicle),
    async describeUnknownNames() {
      const vehicles = manager.getVehicles().filter((vehicle) => vehicle.findPatternsWithoutSamples().length > 0);
      const checks = await Promise.all(vehicles.map((vehicle) => checkNames(context, metadataClient, vehicle)));
      return checks.flatMap(({ warning }) => warning ?? []);
    },
    getRejectedSpans: () => context.rejectedSpans.listSpans(clockSteps.totalUs),
    getRequestLog: () => context.requestLog.getEntries(clock.isKnown, clockSteps.totalUs),
    getTotals: () => ({ ...context.requestLog.totals }),
    setFault: (fault) => faultInjector.setFault(fault),
    getFault: () => faultInjector.getFault(),
    setPaused(shouldPause) {
      isPaused = shouldPause;
      faultInjector.setPaused(shouldPause);
    },
    close() {
      isClosed = true;
      cancelTick();
      manager.closeAllRequests('the client was closed');
      metadataClient.close();
      queryService?.close();
    },
  };
}
