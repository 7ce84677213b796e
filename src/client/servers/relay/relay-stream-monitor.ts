import type { ControlMessage } from '../../../protocol/messages';
import type { StreamEvent } from '../../../protocol/stream-reader';
import { IntervalSet } from '../../../time/interval-set';
import type { Span } from '../../../time/span';
import { MINUTE_US, MS_US, SECOND_US } from '../../../time/units';
import { type ClientContext, recordRelayInstance } from '../../context';
import type { LagMeter } from '../../live/lag-meter';
import type { StreamMonitor } from '../../live/stream-monitor';
import type { StreamingRequest } from '../../transport/streaming-request';
import { formatRejectionWarning } from './rejection-warning';

/** The relay sends a heartbeat every second. */
const HEARTBEAT_LATE_US = 1600 * MS_US;
const HEARTBEAT_TIMEOUT_US = 2500 * MS_US;
const BROKER_TIMEOUT_US = 3 * SECOND_US;

/** A relay's heartbeats state which ranges are complete, and it never drops a sample without reporting it. */
export class RelayStreamMonitor implements StreamMonitor {
  readonly startUs: number;
  watermarkUs: number;
  latestOffsetUs = 0;
  degradedReason: string | undefined;
  private readonly gaps = new IntervalSet();

  constructor(
    private readonly context: ClientContext,
    private readonly request: StreamingRequest,
    private readonly lagMeter: LagMeter,
    hello: Extract<ControlMessage, { type: 'hello' }>,
  ) {
    this.startUs = hello.liveFromUs;
    this.watermarkUs = hello.liveFromUs;
    recordRelayInstance(context.server, hello.instance);
    context.server.windowUs = hello.windowUs;
    context.server.historyFromUs = hello.historyFromUs;
    context.server.isWindowResolved = true;
    context.server.generatedHistory = hello.generatedHistory;
    context.clock.applyOffsetBounds(hello.nowUs - context.timers.getMonotonicUs(), hello.nowUs - request.sentMonoUs);
  }

  get failureReason(): string | undefined {
    return this.request.idleUs > HEARTBEAT_TIMEOUT_US + 1.5 * this.lagMeter.lagUs
      ? "the relay's heartbeat has stopped"
      : undefined;
  }

  get isHealthy(): boolean {
    return this.request.idleUs < HEARTBEAT_LATE_US;
  }

  handleEvent(event: StreamEvent): void {
    if (event.type !== 'hello' && event.type !== 'heartbeat') return;
    if (event.type === 'heartbeat') {
      this.gaps.add({ fromUs: this.watermarkUs, toUs: event.fromUs });
      for (const span of event.missing) this.gaps.add(span);
      for (const { vehicle } of event.uncertain ?? []) {
        this.context.warnings.set(
          `uncertain ${vehicle}`,
          `Samples from ${vehicle} reached the relay late and had no timestamps, so their times are marked as uncertain.`,
        );
      }
      this.gaps.delete({ fromUs: Number.NEGATIVE_INFINITY, toUs: this.watermarkUs - MINUTE_US });
    }
    this.latestOffsetUs = event.nowUs - this.context.timers.getMonotonicUs();
    this.context.clock.observeOffset(this.latestOffsetUs);
    this.lagMeter.observeOffset(this.latestOffsetUs);
    if (event.type === 'heartbeat') this.watermarkUs = Math.max(this.watermarkUs, event.toUs);
    for (const rejection of event.rejections ?? []) {
      const { reason, vehicle, signals = [] } = rejection;
      this.context.warnings.set(`${reason} ${vehicle}`, formatRejectionWarning(rejection));
      if (vehicle !== undefined)
        for (const signal of signals) this.context.rejectedSpans.addSpans({ vehicle, ...signal });
    }
    const isCheckingDrops = event.type === 'heartbeat' && event.checkingDrops;
    if (!event.brokerConnected) this.degradedReason = 'The relay has lost its broker, and is trying to reach it again.';
    else if (!isCheckingDrops && event.nowUs - this.watermarkUs > BROKER_TIMEOUT_US)
      this.degradedReason = "The relay's broker has stopped responding.";
    else this.degradedReason = undefined;
  }

  getMissingSpans(fromUs: number, toUs: number): Span[] {
    return this.gaps.slice(fromUs, toUs);
  }

  takeSuspectedDrop(): undefined {}
  update(): void {}
  shift(): void {}
  close(): void {}
}
