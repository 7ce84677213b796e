import type { SamplesMessage } from '../../../protocol/messages';
import type { StreamEvent } from '../../../protocol/stream-reader';
import { getBoundingSpan, type Span } from '../../../time/span';
import { MS_US } from '../../../time/units';
import type { ClientContext } from '../../context';
import type { LagMeter } from '../../live/lag-meter';
import type { StreamMonitor } from '../../live/stream-monitor';
import type { Subscription } from '../../types';
import type { VehicleSubscription } from '../../vehicle-subscription';
import { DropDetector } from './drop-detector';
import { Probe, type ProbeResult } from './probe';

/** The maximum error of the ingest clock estimate while live samples are arriving. */
const CLOCK_ERROR_US = 50 * MS_US;
/** How long to wait for live samples to synchronize the ingest clock before a probe does. */
const CLOCK_SYNC_DELAY_US = 250 * MS_US;
const PROBE_INTERVAL_US = 1500 * MS_US;
/**
 * The car may have resumed just as the probe was sent, so the stream has this long to deliver the samples that the
 * probe found.
 */
const PROBE_GRACE_US = 500 * MS_US;
const MAX_CONCURRENT_PROBES = 2;
const MAX_START_REVISION_READS = 20;

/** Mapache does not report completeness, so this monitor infers it from the samples and from probes. */
export class MapacheStreamMonitor implements StreamMonitor {
  startUs: number | undefined;
  watermarkUs: number;
  latestOffsetUs = Number.POSITIVE_INFINITY;
  readonly degradedReason = undefined;
  private readonly dropDetector = new DropDetector();
  private readonly openedMonoUs: number;
  private readonly openedActiveUs: number;
  private lastSampleActiveUs: number;
  private probe: Probe | undefined;
  private lastProbeActiveUs = Number.NEGATIVE_INFINITY;
  /** The latest probe result. Cleared when the stream delivers a sample. */
  private probeResult: ProbeResult | undefined;
  /** When the last probe that found no undelivered samples was sent. */
  private lastCleanProbeMonoUs = Number.NEGATIVE_INFINITY;
  private hasSyncedClock = false;
  private readCount = 0;
  private suspectedDrop: Span | undefined;

  constructor(
    private readonly context: ClientContext,
    private readonly vehicle: VehicleSubscription,
    private readonly subscription: Subscription,
    private readonly lagMeter: LagMeter,
    /**
     * `extraIdleTimeoutUs` extends the idle time that triggers a probe. `shouldCheckClock` forces a clock
     * synchronization probe.
     */
    private readonly options: { extraIdleTimeoutUs: number; shouldCheckClock: boolean },
  ) {
    context.server.historyFromUs = undefined;
    this.openedMonoUs = context.timers.getMonotonicUs();
    this.openedActiveUs = this.lastSampleActiveUs = context.activeUs;
    this.watermarkUs = context.clock.getNowUs() - vehicle.reorderMarginUs;
  }

  get failureReason(): string | undefined {
    if (this.probeResult === 'unreachable') return 'the stream stopped, and the server is not responding';
    const isOverdue =
      this.probeResult === 'undelivered' && this.context.activeUs - this.lastProbeActiveUs >= PROBE_GRACE_US;
    return isOverdue ? 'the stream stopped while the server was still receiving samples' : undefined;
  }

  get isHealthy(): boolean {
    return this.probeResult === 'confirmed' || this.probeResult === 'clean' || this.probeResult === 'unknown';
  }

  handleEvent(event: StreamEvent): void {
    if (event.type === 'samples' && event.lane === 'live') this.handleSamples(event);
    // A keepalive proves that the server has not restarted since the stream opened, which a `clean` probe result does
    // not.
    else if (event.type === 'keepalive')
      this.advanceWatermark(this.context.clock.toIngestUs(this.lastCleanProbeMonoUs));
  }

  update(): void {
    const { activeUs, clock, inFlight } = this.context;
    this.initializeStart();
    this.probe?.checkTimeout();
    if (this.probe || inFlight.probeCount >= MAX_CONCURRENT_PROBES || (this.probeResult && !this.isHealthy)) return;
    const idleTimeoutUs = PROBE_INTERVAL_US + this.options.extraIdleTimeoutUs + 1.5 * this.lagMeter.lagUs;
    const isIdle =
      activeUs - this.lastSampleActiveUs >= idleTimeoutUs && activeUs - this.lastProbeActiveUs >= PROBE_INTERVAL_US;
    const isClockUncertain = !this.hasSyncedClock && (clock.isUnreliable || this.options.shouldCheckClock);
    if (isClockUncertain ? activeUs - this.openedActiveUs < CLOCK_SYNC_DELAY_US : !isIdle) return;
    const shouldSyncClock = isClockUncertain || !clock.isKnown;
    const { lastSampleActiveUs } = this;
    const probe = new Probe(this.context, this.vehicle, this.subscription, (probeResult) => {
      this.probe = undefined;
      this.lastProbeActiveUs = this.context.activeUs;
      this.hasSyncedClock ||= shouldSyncClock && probeResult !== 'unreachable';
      this.initializeStart();
      if (this.lastSampleActiveUs === lastSampleActiveUs) this.applyProbeResult(probeResult, probe.sentMonoUs);
      this.context.update();
    });
    this.probe = probe;
    if (shouldSyncClock) probe.syncClock(this.hasSyncedClock);
    else
      probe.checkForUndeliveredSamples(
        Math.max(this.watermarkUs - this.vehicle.reorderMarginUs, clock.toIngestUs(this.openedMonoUs)),
      );
  }

  getMissingSpans(): Span[] {
    return [];
  }

  takeSuspectedDrop(): Span | undefined {
    const { suspectedDrop } = this;
    const { reorderMarginUs } = this.vehicle;
    this.suspectedDrop = undefined;
    return (
      suspectedDrop && { fromUs: suspectedDrop.fromUs - reorderMarginUs, toUs: suspectedDrop.toUs + reorderMarginUs }
    );
  }

  shift(deltaUs: number): void {
    this.watermarkUs += deltaUs;
    if (this.startUs !== undefined) this.startUs += deltaUs;
  }

  close(): void {
    this.probe?.close();
  }

  /**
   * Sets `startUs`. The clock estimate may be behind, so this waits briefly for a sample and never starts before the
   * first one.
   */
  private initializeStart(): void {
    const { clock, activeUs } = this.context;
    if (this.startUs !== undefined || (clock.isUnreliable && !this.hasSyncedClock)) return;
    if (this.dropDetector.firstUs === undefined && activeUs - this.openedActiveUs < CLOCK_SYNC_DELAY_US) return;
    const firstUs = Math.min(this.dropDetector.firstUs ?? Number.NEGATIVE_INFINITY, clock.getNowUs());
    this.startUs = Math.max(clock.toIngestUs(this.openedMonoUs) + clock.uncertaintyUs, firstUs) + CLOCK_ERROR_US;
    this.advanceWatermark(clock.toIngestUs(this.openedMonoUs));
  }

  /**
   * If the first samples advance the clock estimate, `startUs` was too early. The difference becomes a suspected drop.
   */
  private reviseStart(): void {
    if (this.startUs === undefined || ++this.readCount > MAX_START_REVISION_READS) return;
    const openUs = this.context.clock.toIngestUs(this.openedMonoUs);
    if (openUs <= this.startUs) return;
    this.suspectedDrop = getBoundingSpan(this.suspectedDrop, { fromUs: this.startUs, toUs: openUs });
    this.startUs = openUs + CLOCK_ERROR_US;
  }

  private applyProbeResult(probeResult: ProbeResult, sentMonoUs: number): void {
    this.probeResult = probeResult;
    if (probeResult !== 'confirmed' && probeResult !== 'clean') return;
    this.lastCleanProbeMonoUs = sentMonoUs;
    this.latestOffsetUs = Number.POSITIVE_INFINITY;
    if (probeResult === 'confirmed') this.advanceWatermark(this.context.clock.toIngestUs(sentMonoUs));
  }

  private advanceWatermark(ingestUs: number): void {
    this.watermarkUs = Math.max(this.watermarkUs, ingestUs - this.vehicle.reorderMarginUs);
  }

  private handleSamples({ ingestUs, carUs }: SamplesMessage): void {
    const { clock, timers, warnings } = this.context;
    const monoUs = timers.getMonotonicUs();
    const arrival = this.dropDetector.analyzeRead(ingestUs, monoUs);
    this.lastSampleActiveUs = this.context.activeUs;
    this.probeResult = undefined;
    this.vehicle.reorderingUs = Math.max(this.vehicle.reorderingUs, arrival.reorderingUs);
    if (arrival.suspectedDrop) this.suspectedDrop = getBoundingSpan(this.suspectedDrop, arrival.suspectedDrop);
    if (Number.isFinite(arrival.maxOffsetUs)) {
      this.latestOffsetUs = arrival.maxOffsetUs;
      clock.observeOffset(arrival.maxOffsetUs);
      this.lagMeter.observeOffset(arrival.minOffsetUs);
      this.advanceWatermark(this.dropDetector.newestUs);
      this.initializeStart();
      this.reviseStart();
    }
    if (!arrival.hasMissingIngestTime) return;
    const { id } = this.vehicle;
    warnings.set(`no created_at ${id}`, `Replay is unavailable for samples that ${id} publishes without a created_at.`);
    if (this.dropDetector.firstUs !== undefined) return;
    clock.setFallbackOffset(carUs.at(-1)! - monoUs);
    this.advanceWatermark(clock.getNowUs());
  }
}
