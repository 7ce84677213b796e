import { MINUTE_US, SECOND_US } from '../../../time/units';
import type { ClientContext } from '../../context';
import type { QueryServiceStatus } from '../../types';
import type { HistoryEndpoint } from './history-endpoint';
import { fetchServiceTimeUs, listSignals } from './queries';
import { QueryError, QueryRunner, type QueryTask, type TaskHandle } from './query-runner';

/** A sample is assumed to be in the database this long after it was ingested. */
export const STORAGE_DELAY_US = 3 * SECOND_US;
const DETECTION_TIMEOUT_US = 10 * SECOND_US;
const DETECTION_INTERVAL_US = 30 * SECOND_US;
const NEEDED_DURATION_US = MINUTE_US;
const MAX_RETRIES = 3;
/** The assumed difference between the clocks of the query service and the ingest server. */
const MAX_CLOCK_DIFFERENCE_US = SECOND_US;

/** Detects Mapache's query service, tracks whether it can be used, and runs the client's queries on it. */
export class QueryService {
  private state: QueryServiceStatus['state'] = 'unused';
  private detail = '';
  private readonly runner: QueryRunner;
  private detection: TaskHandle | undefined;
  private lastDetectionActiveUs = 0;
  private clockRequest: 'unsent' | 'open' | 'ended' = 'unsent';
  private neededUntilActiveUs = 0;

  constructor(
    private readonly context: ClientContext,
    private readonly endpoint: HistoryEndpoint,
  ) {
    const { totals } = context.requestLog;
    this.runner = new QueryRunner(context, endpoint.baseUrl, endpoint.token, (bytes) => {
      totals.bytes += bytes;
      totals.backfillBytes += bytes;
    });
  }

  get isAvailable(): boolean {
    return this.state === 'available';
  }

  /** Whether a first response is awaited that may make more history available. */
  get isStarting(): boolean {
    const needsClock = this.isAvailable && !this.context.clock.isKnown && this.clockRequest !== 'ended';
    return this.state === 'detecting' || needsClock;
  }

  getStatus(): QueryServiceStatus {
    const { state, detail } = this;
    const isUnusable = state === 'absent' || state === 'unauthorized' || state === 'unreachable';
    const isNeeded = isUnusable && this.context.activeUs < this.neededUntilActiveUs;
    return { state, detail, url: this.endpoint.baseUrl, isNeeded };
  }

  /** Call it when a live stream has opened. */
  handleConnect(): void {
    if (this.context.server.isRelay && !this.endpoint.isExplicit) {
      this.detection?.close();
      this.detection = undefined;
      this.state = 'unused';
    } else if (!this.isAvailable) this.detect();
  }

  /** Call it when the live server lacks data that the service might have. */
  markNeeded(): void {
    this.neededUntilActiveUs = this.context.activeUs + NEEDED_DURATION_US;
  }

  setToken(token: string): void {
    this.runner.token = token;
    this.detection?.close();
    this.detection = undefined;
    this.state = 'detecting';
    this.markNeeded();
    this.detect();
  }

  /** `isLiveServerEmpty` is whether the live service has responded, and has no sample from which to learn its time. */
  update(isLiveServerEmpty: boolean): void {
    const isDetectionDue = this.context.activeUs - this.lastDetectionActiveUs >= DETECTION_INTERVAL_US;
    const shouldRetry = this.state === 'unreachable' || (this.state === 'absent' && this.endpoint.isExplicit);
    if (shouldRetry && isDetectionDue) this.detect();
    if (isLiveServerEmpty && this.isAvailable && this.clockRequest === 'unsent') this.syncClock();
  }

  runTask<Result>(task: QueryTask<Result>, onEnd: (result: Result | QueryError) => void): TaskHandle {
    return this.runner.runTask(task, {
      maxRetries: MAX_RETRIES,
      onEnd: (result) => {
        if (result instanceof QueryError) this.handleError(result);
        else this.context.warnings.delete('query service');
        onEnd(result);
      },
    });
  }

  close(): void {
    this.runner.close();
  }

  private handleError(error: QueryError): void {
    if (error.isUnauthorized) {
      this.state = 'unauthorized';
      this.detail = error.message;
      this.markNeeded();
    } else {
      const text = `Mapache's database could not be read: ${error.message}. It will be retried.`;
      this.context.warnings.set('query service', text);
    }
  }

  /** One small listing tests both the address and the token, which `/query/ping` does not check. */
  private detect(): void {
    if (this.detection) return;
    if (this.state === 'unused') this.state = 'detecting';
    this.detection = this.runner.runTask(listSignals('pitwall-detection', { fromUs: 0, toUs: SECOND_US }), {
      timeoutUs: DETECTION_TIMEOUT_US,
      onEnd: (result) => {
        const error = result instanceof QueryError ? result : undefined;
        if (error && this.state === 'detecting' && this.endpoint.isExplicit) this.markNeeded();
        this.detection = undefined;
        this.lastDetectionActiveUs = this.context.activeUs;
        this.detail = error?.message ?? '';
        if (!error) this.state = 'available';
        else if (error.isUnauthorized) this.state = 'unauthorized';
        else this.state = error.isServiceAbsent ? 'absent' : 'unreachable';
        this.context.update();
      },
    });
  }

  /** Without an ingest clock no range can be requested, so the history of a car that is off would be out of reach. */
  private syncClock(): void {
    const { clock, timers } = this.context;
    const sentMonoUs = timers.getMonotonicUs();
    this.clockRequest = 'open';
    this.runTask(fetchServiceTimeUs(), (nowUs) => {
      this.clockRequest = 'ended';
      if (nowUs instanceof QueryError || clock.isKnown) return;
      const lowUs = nowUs - MAX_CLOCK_DIFFERENCE_US - timers.getMonotonicUs();
      clock.applyOffsetBounds(lowUs, nowUs + MAX_CLOCK_DIFFERENCE_US - sentMonoUs);
      this.context.update();
    });
  }
}
