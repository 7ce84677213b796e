import type { CoverageTracker, TrackedStream } from '../../coverage/coverage-tracker';
import type { StreamEvent } from '../../protocol/stream-reader';
import { SILENCE_THRESHOLD_US } from '../../series/silence';
import { SECOND_US } from '../../time/units';
import { type ClientContext, getServerKind } from '../context';
import { ClockStepDetector } from '../servers/mapache/clock-step-detector';
import { MapacheStreamMonitor } from '../servers/mapache/mapache-stream-monitor';
import { RelayStreamMonitor } from '../servers/relay/relay-stream-monitor';
import { StreamingRequest } from '../transport/streaming-request';
import type {
  ConnectReason,
  RequestFailure,
  RequestLogEntry,
  RequestOutcome,
  Subscription,
  TransportKind,
} from '../types';
import { BACKFILL_OVERLAP_US, type VehicleSubscription } from '../vehicle-subscription';
import { LAG_THRESHOLD_US, type LagMeter } from './lag-meter';
import type { StreamMonitor } from './stream-monitor';

/** A stream that has lagged or had suspected drops for this long is replaced by one that starts from the present. */
const MAX_BEHIND_DURATION_US = 8 * SECOND_US;

export interface LiveStreamOptions {
  vehicles: readonly VehicleSubscription[];
  transport: TransportKind;
  reason: ConnectReason;
  backoffUs: number;
  extraIdleTimeoutUs: number;
}

interface StreamVehicle {
  vehicle: VehicleSubscription;
  subscription: Subscription;
  trackers: readonly CoverageTracker[];
}

/** One live request, without backfill. It records in the coverage trackers the ranges that its monitor confirms. */
export class LiveStream implements TrackedStream {
  /** Set once the server has responded. */
  monitor: StreamMonitor | undefined;
  readonly logEntry: RequestLogEntry;
  readonly sentActiveUs: number;
  openedActiveUs = Number.POSITIVE_INFINITY;
  private streamVehicles: StreamVehicle[];
  private readonly request: StreamingRequest;
  private lastCurrentActiveUs: number;
  /** Set if the server is Mapache. */
  private stepDetector: ClockStepDetector | undefined;

  constructor(
    private readonly context: ClientContext,
    private readonly lagMeter: LagMeter,
    readonly options: LiveStreamOptions,
    private readonly listener: { onOpen(): void; onEnd(failure: RequestFailure): void },
  ) {
    const { vehicles, transport, reason, backoffUs } = options;
    this.sentActiveUs = this.lastCurrentActiveUs = context.activeUs;
    this.streamVehicles = vehicles.map((vehicle) => ({
      vehicle,
      subscription: vehicle.subscription,
      trackers: [...vehicle.trackers],
    }));
    this.logEntry = context.requestLog.startEntry({
      vehicle: vehicles.map(({ id }) => id).join(', '),
      origin: 'live',
      transport,
      reason,
      backoffUs,
    });
    this.request = new StreamingRequest(
      context,
      { origin: 'live', transport, subscriptions: vehicles.map((vehicle) => vehicle.subscription), backfillSec: 0 },
      {
        onEvents: (events) => this.handleEvents(events),
        onEnd: (failure) => {
          this.close(failure.outcome, failure.detail);
          listener.onEnd(failure);
        },
      },
    );
  }

  /** Whether the time since the monitor's watermark can be displayed as live. */
  get isCurrent(): boolean {
    const { monitor } = this;
    if (!monitor || monitor.failureReason || monitor.degradedReason || this.isLagging(monitor)) return false;
    return monitor.isHealthy || this.request.idleUs < SILENCE_THRESHOLD_US;
  }

  get isBehind(): boolean {
    return this.context.activeUs - this.lastCurrentActiveUs > MAX_BEHIND_DURATION_US;
  }

  matchesSubscriptions(vehicles: readonly VehicleSubscription[]): boolean {
    return (
      vehicles.length === this.streamVehicles.length &&
      vehicles.every((vehicle) => this.streamVehicles.some(({ subscription }) => subscription === vehicle.subscription))
    );
  }

  update(): void {
    const { monitor, context } = this;
    if (!monitor) return;
    monitor.update();
    const hasSuspectedDrop = this.updateTrackers(monitor);
    if (!hasSuspectedDrop && !this.isLagging(monitor)) this.lastCurrentActiveUs = context.activeUs;
  }

  /**
   * The time after the watermark needs a backfill. With `isHandoverComplete`, the replacement stream already covers it,
   * so no overlap is fetched.
   */
  close(outcome: RequestOutcome, detail = '', isHandoverComplete = false): void {
    if (this.logEntry.outcome !== 'open') return;
    const { monitor } = this;
    this.context.requestLog.finishEntry(this.logEntry, outcome, detail);
    this.request.close();
    if (!monitor) return;
    monitor.close();
    this.updateTrackers(monitor);
    if (this.context.clock.isKnown) {
      for (const { vehicle } of this.streamVehicles)
        vehicle.minIngestUs = Math.min(vehicle.minIngestUs, monitor.watermarkUs);
    }
    const backfillFromUs = isHandoverComplete ? undefined : monitor.watermarkUs - BACKFILL_OVERLAP_US;
    for (const tracker of this.streamVehicles.flatMap(({ trackers }) => trackers))
      tracker.detachStream(this, monitor.watermarkUs, backfillFromUs);
  }

  private isLagging(monitor: StreamMonitor): boolean {
    return this.context.clock.offsetUs - monitor.latestOffsetUs > LAG_THRESHOLD_US;
  }

  /** Applies the monitor's state to the trackers. Returns whether it reported a suspected drop. */
  private updateTrackers(monitor: StreamMonitor): boolean {
    const { startUs, watermarkUs } = monitor;
    if (startUs === undefined) return false;
    const suspectedDrop = monitor.takeSuspectedDrop();
    for (const { vehicle, trackers } of this.streamVehicles) {
      if (suspectedDrop) vehicle.lastSuspectedDropActiveUs = this.context.activeUs;
      // A Mapache response confirms nothing within `reorderMarginUs` of its first sample.
      const marginUs = this.context.server.isRelay ? 0 : vehicle.reorderMarginUs;
      for (const tracker of trackers) {
        tracker.attachStream(this, startUs, marginUs);
        if (suspectedDrop) tracker.markSuspectedDrop(suspectedDrop);
        tracker.advanceLive(this, watermarkUs, (fromUs, toUs) => monitor.getMissingSpans(fromUs, toUs));
      }
    }
    return suspectedDrop !== undefined;
  }

  private handleEvents(events: StreamEvent[]): void {
    const { context, logEntry } = this;
    for (const serverEvent of events) {
      if (this.request.isClosed) return;
      const isFirstEvent = !this.monitor;
      this.monitor ??= this.createMonitor(serverEvent);
      const event = (serverEvent.type === 'samples' && this.stepDetector?.convertSamples(serverEvent)) || serverEvent;
      // A clock step may restart the stream.
      if (this.request.isClosed) return;
      const wasStartUnknown = this.monitor.startUs === undefined;
      this.monitor.handleEvent(event);
      if (isFirstEvent && !this.request.isClosed) this.listener.onOpen();
      else if (wasStartUnknown && this.monitor.startUs !== undefined) context.update();
      if (event.type !== 'samples' || this.request.isClosed) continue;
      const vehicle = this.streamVehicles.find((candidate) => candidate.vehicle.id === event.vehicle)?.vehicle;
      if (!vehicle) continue;
      if (event.lane === 'live') {
        vehicle.lastSampleActiveUs = context.activeUs;
        logEntry.timeToFirstLiveSampleUs ??= context.timers.getMonotonicUs() - this.request.sentMonoUs;
      }
      vehicle.deliverNewSamples(event, event.lane === 'live' ? 'live' : 'backfill', logEntry);
    }
  }

  /**
   * The first event identifies the server type: only a relay sends `hello`. Mapache serves only the first vehicle of a
   * request.
   */
  private createMonitor(firstEvent: StreamEvent): StreamMonitor {
    const { context, lagMeter, options } = this;
    this.openedActiveUs = this.lastCurrentActiveUs = context.activeUs;
    this.logEntry.hasResponded = true;
    context.server.isRelay = firstEvent.type === 'hello';
    this.logEntry.source = getServerKind(context.server);
    if (firstEvent.type === 'hello') return new RelayStreamMonitor(context, this.request, lagMeter, firstEvent);
    this.streamVehicles = this.streamVehicles.slice(0, 1);
    const { vehicle, subscription } = this.streamVehicles[0]!;
    this.logEntry.vehicle = vehicle.id;
    const previousUs = vehicle.silenceTracker.findSampleAtOrBeforeUs(context.clock.toIngestUs(this.request.sentMonoUs));
    this.stepDetector = new ClockStepDetector(context, vehicle, previousUs);
    const monitorOptions = {
      extraIdleTimeoutUs: options.extraIdleTimeoutUs,
      shouldCheckClock: options.reason === 'lag',
    };
    return new MapacheStreamMonitor(context, vehicle, subscription, lagMeter, monitorOptions);
  }
}
