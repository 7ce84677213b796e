import { WebSocket } from 'ws';
import { createClient } from '../../client/client';
import { systemTimers } from '../../client/timers';
import type { WebSocketConstructor } from '../../client/transport/transport';
import type { Client, SampleBatch, TransportKind } from '../../client/types';
import { MS_US, SECOND_US } from '../../time/units';
import { getErrorMessage } from '../../util/errors';
import { getTokenFromUrl } from '../url-token';
import { UserError } from '../user-error';
import { RangeEnd, type TimeOption } from './range-end';
import { MAX_BUFFERED_ROWS, RowPrinter } from './row-printer';
import { StatusReporter } from './status-reporter';

const POLL_INTERVAL_MS = 50;
/**
 * The minimum interval between reports of losses and small backfills, so that a bad connection does not flood stderr.
 */
const REPORT_INTERVAL_US = 2 * SECOND_US;
/** The timeout for the first connection if the server does not respond. A busy server is retried without limit. */
const FIRST_CONNECT_TIMEOUT_US = 10 * SECOND_US;
/** How long a pattern may have no samples before the server is asked whether it knows the name. */
const NAME_CHECK_DELAY_US = 1.5 * SECOND_US;

export interface StreamCommandOptions {
  server: string;
  vehicle: string;
  signals: string[];
  since?: TimeOption;
  until?: TimeOption;
  replay: boolean;
  count?: number;
  /** In µs. */
  duration?: number;
  transport: TransportKind;
  token?: string;
  history?: string;
  historyToken?: string;
}

const writeStatusLine = (line: string): void => void process.stderr.write(`${line}\n`);

/** The state of one invocation of `pitwall stream`. */
class StreamCommand {
  private readonly client: Client;
  private readonly printer: RowPrinter;
  private readonly reporter: StatusReporter;
  private readonly rangeEnd: RangeEnd | undefined;
  private readonly startMonotonicUs = systemTimers.getMonotonicUs();
  private readonly pollTimer: NodeJS.Timeout;
  private lastReportMonotonicUs = this.startMonotonicUs;
  private hasConnected = false;
  private isReplaying = false;
  private isInitialReplay: boolean;
  /**
   * With `--replay=false`, the end of the range that `--since` still needs. Replay stays enabled until it is fetched.
   */
  private replayUntilUs: number | undefined;
  private isEnded = false;
  private nameCheckMonotonicUs: number | undefined;

  constructor(
    private readonly options: StreamCommandOptions,
    private readonly onEnd: (result: number | Error) => void,
  ) {
    const { server, token = getTokenFromUrl(server), history, transport, since, until, vehicle, signals } = options;
    this.isInitialReplay = since !== undefined;
    this.client = createClient({
      server,
      token,
      history: { url: history, token: options.historyToken ?? (history && getTokenFromUrl(history)) },
      transport,
      replay: options.replay || this.isInitialReplay,
      firstWindowUs: since?.ageUs ?? 0,
      sinceUs: since?.timeUs,
      getUntilUs: () => this.rangeEnd?.getUntilUs(),
      newestFirst: false,
      includeRecords: true,
      WebSocket: WebSocket as unknown as WebSocketConstructor,
      onSamples: (batch) => this.handleBatch(batch),
    });
    this.rangeEnd = until && new RangeEnd(until, this.client, systemTimers);
    this.reporter = new StatusReporter(this.client, writeStatusLine, () => this.rangeEnd?.getUntilUs());
    this.printer = new RowPrinter(process.stdout, options.count, {
      onBackpressure: (isFull) => this.client.setPaused(isFull),
      onBufferOverflow: () =>
        writeStatusLine(
          `warning: over ${MAX_BUFFERED_ROWS} live rows came during the replay, so they print among its rows`,
        ),
    });
    try {
      this.client.subscribe([{ vehicle, patterns: signals }]);
    } catch (error) {
      this.client.close();
      throw error;
    }
    this.pollTimer = setInterval(() => this.poll(), POLL_INTERVAL_MS);
    this.updateReplayState();
  }

  end(result: number | Error, isOutputOpen = true): void {
    if (this.isEnded) return;
    this.isEnded = true;
    clearInterval(this.pollTimer);
    if (isOutputOpen && this.hasConnected) {
      this.printer.stopBuffering();
      this.reporter.reportBackfills(this.options.replay);
      this.reporter.reportMalformedRecords();
      this.reporter.reportPendingAtExit();
    }
    this.client.close();
    this.onEnd(result);
  }

  private handleBatch(receivedBatch: SampleBatch): void {
    if (this.isEnded) return;
    this.hasConnected = true;
    this.updateReplayState();
    const batch = this.rangeEnd?.clipBatch(receivedBatch) ?? receivedBatch;
    if (batch.names.length === 0) return;
    if (batch.origin === 'backfill') this.reporter.recordReplayedBatch(batch);
    this.printer.printBatch(batch);
    // Poll before exiting, so that a rejection or warning since the last poll is reported.
    if (this.printer.isDone) this.poll();
  }

  /** Returns an error if `--until` is before `--since`. A time and an age can be compared only once the server's clock is known. */
  private findRangeError(): string | undefined {
    const { since, until } = this.options;
    if (!since || !until || (since.ageUs === undefined) === (until.ageUs === undefined)) return undefined;
    const [sinceUs, untilUs] = [this.getSinceUs(), this.rangeEnd?.getUntilUs()];
    const isReversed = sinceUs !== undefined && untilUs !== undefined && untilUs + SECOND_US < sinceUs;
    return isReversed ? '--until must be after --since' : undefined;
  }

  /** Starts buffering live rows when a replay is pending, and prints them when it ends. */
  private updateReplayState(): void {
    const isReplaying = this.client.getStatus().vehicles[0]?.isBackfilling ?? false;
    const hasInitialReplayEnded = this.isInitialReplay && this.hasConnected && !isReplaying;
    if (isReplaying && !this.isReplaying) this.printer.startBuffering();
    else if ((this.isReplaying && !isReplaying) || hasInitialReplayEnded) {
      const abandonedSpans = this.reporter.reportReplayEnd(this.isInitialReplay ? this.getSinceUs() : undefined);
      if (this.isInitialReplay && !this.options.replay) this.replayUntilUs = abandonedSpans.at(-1)?.toUs ?? 0;
      this.printer.stopBuffering();
      this.isInitialReplay = false;
    }
    this.isReplaying = isReplaying;
    this.disableReplayWhenFetched();
  }

  /** Applies `--replay=false` once the range of `--since` is fetched or has expired, after any number of retries. */
  private disableReplayWhenFetched(): void {
    const untilUs = this.replayUntilUs;
    if (untilUs === undefined) return;
    if (this.client.getCoverage()[0]?.spans.some(({ kind, fromUs }) => kind === 'pending' && fromUs < untilUs)) return;
    this.replayUntilUs = undefined;
    this.client.setReplay(false);
  }

  private getSinceUs(): number | undefined {
    const { since } = this.options;
    const nowUs = this.client.getIngestNowUs();
    if (since?.ageUs === undefined || nowUs === undefined) return since?.timeUs;
    // The client computes a slightly different start from the same age. The 500 ms margin keeps that difference from
    // being reported as lost.
    return nowUs - (systemTimers.getMonotonicUs() - this.startMonotonicUs) - since.ageUs + 500 * MS_US;
  }

  private poll(): void {
    const monotonicUs = systemTimers.getMonotonicUs();
    const isDurationElapsed =
      monotonicUs - this.startMonotonicUs >= (this.options.duration ?? Number.POSITIVE_INFINITY);
    const errorMessage = this.findFatalError(
      isDurationElapsed,
      monotonicUs - this.startMonotonicUs > FIRST_CONNECT_TIMEOUT_US,
    );
    if (errorMessage) {
      this.end(new UserError(errorMessage));
      return;
    }
    const status = this.client.getStatus();
    this.reporter.reportConnectionStatus(status);
    this.updateReplayState();
    this.checkNamesWhenDue(monotonicUs);
    if (isDurationElapsed || this.printer.isDone || (!this.isInitialReplay && this.rangeEnd?.isReached())) this.end(0);
    else if (
      monotonicUs - this.lastReportMonotonicUs > REPORT_INTERVAL_US &&
      !this.isReplaying &&
      status.state !== 'reconnecting'
    ) {
      this.lastReportMonotonicUs = monotonicUs;
      this.reporter.reportBackfills(this.options.replay);
      this.reporter.reportMalformedRecords();
    }
  }

  /** Warns once about a vehicle or patterns that the server does not know, which would otherwise look like silence. */
  private checkNamesWhenDue(monotonicUs: number): void {
    if (!this.hasConnected || this.isReplaying) return;
    this.nameCheckMonotonicUs ??= monotonicUs + NAME_CHECK_DELAY_US;
    if (monotonicUs < this.nameCheckMonotonicUs) return;
    this.nameCheckMonotonicUs = Number.POSITIVE_INFINITY;
    const writeWarning = (text: string) => this.isEnded || writeStatusLine(`warning: ${text}`);
    this.client.describeUnknownNames().then(
      (warnings) => warnings.map(writeWarning),
      (error: unknown) =>
        writeWarning(`some names have no samples, and could not be checked: ${getErrorMessage(error)}`),
    );
  }

  /** Returns an error message if the server rejected a request or the first connection failed. */
  private findFatalError(isDurationElapsed: boolean, isConnectTimedOut: boolean): string | undefined {
    const requestLog = this.client.getRequestLog();
    const rejectedRequest = requestLog.find(({ outcome }) => outcome === 'refused');
    if (rejectedRequest) return rejectedRequest.detail;
    const rangeError = this.findRangeError();
    if (rangeError) return rangeError;
    this.hasConnected ||= requestLog.some(({ hasResponded }) => hasResponded);
    if (this.hasConnected) return undefined;
    // A failed WebSocket attempt is followed by an HTTP attempt, whose error gives the reason.
    const failure = requestLog.findLast(
      ({ outcome, transport }) => outcome === 'busy' || (outcome === 'failed' && transport === 'sse'),
    );
    if (!isDurationElapsed && (failure ? failure.outcome === 'busy' : !isConnectTimedOut)) return undefined;
    return `cannot connect to ${new URL(this.options.server).origin}: ${failure?.detail ?? 'the server does not respond'}`;
  }
}

/** Resolves with the exit code. */
export function runStream(options: StreamCommandOptions): Promise<number> {
  return new Promise((resolve, reject) => {
    let command: StreamCommand;
    try {
      command = new StreamCommand(options, (result) => (result instanceof Error ? reject(result) : resolve(result)));
    } catch (error) {
      throw error instanceof TypeError || error instanceof RangeError ? new UserError(error.message) : error;
    }
    process.stdout.on('error', (error: NodeJS.ErrnoException) => {
      command.end(error.code === 'EPIPE' ? 0 : new UserError(`cannot write the output: ${error.message}`), false);
    });
    process.stderr.on('error', () => {});
    for (const [signal, code] of [
      ['SIGINT', 130],
      ['SIGTERM', 143],
    ] as const) {
      process.once(signal, () => {
        command.end(code);
        // Force the exit if a reader has stopped reading and output is still pending.
        setTimeout(() => process.exit(code), 1000).unref();
      });
    }
  });
}
