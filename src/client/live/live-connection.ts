import { MS_US, SECOND_US } from '../../time/units';
import { type ClientContext, computeBackoffUs, computeBusyBackoffUs } from '../context';
import type { ConnectReason, RequestFailure, TransportKind } from '../types';
import type { VehicleSubscription } from '../vehicle-subscription';
import { LagMeter } from './lag-meter';
import { LiveStream } from './live-stream';

/**
 * After this time without a response, a second attempt starts in parallel. The first may still succeed on a slow
 * network, and the second succeeds if the network has just recovered.
 */
const HEDGE_DELAY_US = 2500 * MS_US;
const RESPONSE_TIMEOUT_US = 15 * SECOND_US;
const HANDOVER_TIMEOUT_US = 2500 * MS_US;
const MAX_STREAMS = 3;
const REFUSED_BACKOFF_US = 5 * SECOND_US;
const WEBSOCKET_RETRY_DELAY_US = 30 * SECOND_US;
/** A stream that stays open this long resets `failureCount`. */
const STABLE_DURATION_US = 3 * SECOND_US;

/**
 * Maintains a live stream for a group of vehicles, reconnecting as needed. A replacement stream is always opened before
 * the old one is closed.
 */
export class LiveConnection {
  vehicles: readonly VehicleSubscription[] = [];
  transport: TransportKind = 'sse';
  readonly lagMeter: LagMeter;
  /** Why the last attempt or stream ended. Cleared when a stream opens. */
  failure: RequestFailure | undefined;
  hasConnected = false;
  /** Open streams, oldest first. All but the last are being replaced. */
  private streams: LiveStream[] = [];
  private attempts: LiveStream[] = [];
  private failureCount = 0;
  private backoff = { startActiveUs: 0, durationUs: 0 };
  private webSocketRetryActiveUs = 0;
  private isWebSocketFailing = false;
  private lastAliveActiveUs = 0;
  private extraIdleTimeoutUs = 0;
  private wasRestarted = false;

  constructor(
    private readonly context: ClientContext,
    private readonly onOpen: () => void,
  ) {
    this.lagMeter = new LagMeter(context);
  }

  get stream(): LiveStream | undefined {
    return this.streams.at(-1);
  }

  update(): void {
    const { activeUs } = this.context;
    this.closeObsoleteStreams();
    for (const stream of this.streams) stream.update();
    const reason = this.getConnectReason();
    const expiredAttempts = this.attempts.filter(
      (attempt) => !reason || activeUs - attempt.sentActiveUs > RESPONSE_TIMEOUT_US,
    );
    for (const attempt of expiredAttempts) this.cancelAttempt(attempt, reason !== undefined);
    const latestAttempt = this.attempts.at(-1);
    if (
      !reason ||
      activeUs < this.backoff.startActiveUs + this.backoff.durationUs ||
      this.streams.length >= MAX_STREAMS
    )
      return;
    if (latestAttempt && activeUs - latestAttempt.sentActiveUs < HEDGE_DELAY_US) return;
    if (latestAttempt && reason === 'transport' && latestAttempt.options.transport === 'ws') {
      this.cancelAttempt(latestAttempt, true);
      this.handleWebSocketFailure(reason);
      return;
    }
    if (latestAttempt && this.attempts.length > 1) this.cancelAttempt(latestAttempt, true);
    if (latestAttempt) this.failure ??= { outcome: 'failed', detail: 'the server is not responding' };
    // Some proxies leave a WebSocket hanging, so attempts that get no response alternate between transports.
    this.connect(reason, latestAttempt?.options.transport === 'ws' ? 'sse' : this.selectTransport());
  }

  /** Ends the current backoff, after a change that may let the next attempt succeed. */
  retryNow(): void {
    this.backoff.durationUs = Math.min(this.backoff.durationUs, this.context.activeUs - this.backoff.startActiveUs);
  }

  /**
   * Closes all streams if `shouldCloseAll`, and otherwise only those whose start time was derived from the ingest
   * clock.
   */
  restart(detail: string, shouldCloseAll: boolean): void {
    for (const stream of [...this.streams, ...this.attempts]) {
      if (shouldCloseAll || stream.monitor?.startUs !== undefined) this.closeStream(stream, detail);
    }
    this.lagMeter.reset();
    this.wasRestarted = this.streams.length === 0;
    this.retryNow();
  }

  shift(deltaUs: number): void {
    for (const stream of this.streams) stream.monitor!.shift(deltaUs);
    this.lagMeter.reset();
  }

  /** Returns why a new stream is needed, or undefined if the current one is adequate. */
  private getConnectReason(): ConnectReason | undefined {
    const { stream } = this;
    if (!stream) return !this.hasConnected ? 'first-connect' : this.wasRestarted ? 'wake' : 'reconnect';
    if (stream.monitor!.failureReason) return 'dead-stream';
    if (!stream.matchesSubscriptions(this.vehicles)) return 'subscription';
    if (stream.isBehind) return 'lag';
    return stream.options.transport === this.selectTransport() ? undefined : 'transport';
  }

  /**
   * A browser does not report why a WebSocket failed, so the next attempt uses SSE, which either succeeds or reports
   * the cause.
   */
  private selectTransport(): TransportKind {
    const shouldAvoidWebSocket =
      this.isWebSocketFailing && (!this.stream || this.context.activeUs < this.webSocketRetryActiveUs);
    return shouldAvoidWebSocket ? 'sse' : this.transport;
  }

  private connect(reason: ConnectReason, transport: TransportKind): void {
    const { vehicles, extraIdleTimeoutUs } = this;
    const options = { vehicles, transport, reason, backoffUs: this.backoff.durationUs, extraIdleTimeoutUs };
    const stream: LiveStream = new LiveStream(this.context, this.lagMeter, options, {
      onOpen: () => this.handleOpen(stream),
      onEnd: (failure) => this.handleEnd(stream, failure),
    });
    this.attempts.push(stream);
    this.backoff.durationUs = 0;
  }

  private handleOpen(stream: LiveStream): void {
    for (const attempt of this.attempts) if (attempt !== stream) this.cancelAttempt(attempt, false);
    this.attempts = [];
    this.streams.push(stream);
    this.failure = undefined;
    this.hasConnected = true;
    this.wasRestarted = false;
    if (stream.options.transport === 'ws') {
      this.isWebSocketFailing = false;
      this.context.warnings.delete('socket');
    }
    this.onOpen();
  }

  private handleEnd(stream: LiveStream, failure: RequestFailure): void {
    const { activeUs, random } = this.context;
    const isSuperseded = stream.monitor && stream !== this.stream;
    this.removeStream(stream);
    if (stream.options.transport === 'ws' && failure.outcome === 'failed')
      this.handleWebSocketFailure(stream.options.reason);
    else if (!isSuperseded) {
      // The network or the server failed, so the failure is not specific to WebSockets.
      if (!stream.monitor) this.isWebSocketFailing = false;
      this.failureCount = activeUs - stream.openedActiveUs > STABLE_DURATION_US ? 1 : this.failureCount + 1;
      const backoffUs =
        failure.outcome === 'busy' ? computeBusyBackoffUs(random) : computeBackoffUs(this.failureCount, random);
      this.backoff = {
        startActiveUs: activeUs,
        durationUs: failure.outcome === 'refused' ? REFUSED_BACKOFF_US : backoffUs,
      };
      this.failure = failure;
    }
    this.context.update();
  }

  /** With the reason `transport`, an SSE stream is working, so the failure is specific to WebSockets. */
  private handleWebSocketFailure(reason: ConnectReason): void {
    const { activeUs, warnings } = this.context;
    this.isWebSocketFailing = true;
    this.webSocketRetryActiveUs =
      activeUs + (reason === 'transport' ? WEBSOCKET_RETRY_DELAY_US : this.stream ? HEDGE_DELAY_US : 0);
    if (reason === 'transport')
      warnings.set('socket', 'A WebSocket could not be opened, so the live stream stays on SSE.');
  }

  /** Closes the streams that have failed, and those whose replacement has taken over. */
  private closeObsoleteStreams(): void {
    const { activeUs, clock } = this.context;
    for (const [index, stream] of [...this.streams].entries()) {
      const { failureReason, watermarkUs } = stream.monitor!;
      const nextStream = this.streams[this.streams.indexOf(stream) + 1];
      if (!nextStream && !failureReason) this.lastAliveActiveUs = activeUs;
      if (failureReason && (nextStream || activeUs - this.lastAliveActiveUs > RESPONSE_TIMEOUT_US)) {
        // A buffering proxy delays the first samples of every stream, so the idle timeout grows after each stream that
        // delivered none.
        const receivedNothing = stream.logEntry.sampleCount === 0 && index === 0;
        this.extraIdleTimeoutUs = receivedNothing
          ? Math.min(6 * SECOND_US, this.extraIdleTimeoutUs + 2 * SECOND_US)
          : 0;
        this.failure ??= nextStream ? undefined : { outcome: 'cut', detail: failureReason };
        this.removeStream(stream);
        stream.close('cut', failureReason);
      } else if (nextStream) {
        const isHandoverComplete = watermarkUs >= (nextStream.monitor!.startUs ?? clock.getNowUs());
        if (!isHandoverComplete && !stream.isBehind && activeUs - nextStream.openedActiveUs < HANDOVER_TIMEOUT_US)
          continue;
        this.removeStream(stream);
        stream.close('closed', stream.isBehind ? 'it had fallen behind' : 'a new stream took over', isHandoverComplete);
      }
    }
  }

  private cancelAttempt(attempt: LiveStream, hasTimedOut: boolean): void {
    this.removeStream(attempt);
    attempt.close(hasTimedOut ? 'failed' : 'closed', hasTimedOut ? 'the server did not respond' : 'it was not needed');
  }

  private closeStream(stream: LiveStream, detail: string): void {
    this.removeStream(stream);
    stream.close('closed', detail);
  }

  private removeStream(stream: LiveStream): void {
    this.streams = this.streams.filter((other) => other !== stream);
    this.attempts = this.attempts.filter((other) => other !== stream);
  }
}
