import { MINUTE_US, SECOND_US } from '../../time/units';
import type { ClientContext } from '../context';
import type { HistorySource, RangeListener, RangeQuery, RangeRequest } from './history-source';

/** The limit on `inFlight.backfillCount`, which includes hedges. */
export const MAX_CONCURRENT_BACKFILLS = 2;
/** A request that has been idle for longer than this when a failed live stream is replaced may have failed with it. */
export const MAX_IDLE_AT_RECONNECT_US = 2 * SECOND_US;
const MIN_HEDGE_DELAY_US = 8 * SECOND_US;
const RESPONSE_TIMEOUT_US = MINUTE_US;

/**
 * A range request to a server that may take long to start its response. Mapache builds a whole backfill before it sends
 * a byte, and a repeated request takes longer still, so a slow request must not be abandoned. It cannot be distinguished
 * from a dead connection, so a second request, the hedge, is sent in parallel. The first to respond is used.
 */
export class HedgedRequest implements RangeRequest {
  /** The time that the request in use took to respond, or undefined until one has. */
  responseDelayUs: number | undefined;
  /** Oldest first. After a response, only the request that responded remains. */
  private requests: RangeRequest[] = [];
  private readonly startActiveUs: number;
  private hedgeDelayUs: number;
  private reconnectHedgeCount = 0;

  /** The caller counts the first request in `inFlight.backfillCount`. */
  constructor(
    private readonly context: ClientContext,
    private readonly source: HistorySource,
    private readonly query: RangeQuery,
    private readonly listener: RangeListener,
    expectedDelayUs: number,
  ) {
    this.startActiveUs = context.activeUs;
    this.hedgeDelayUs = Math.max(MIN_HEDGE_DELAY_US, 1.5 * expectedDelayUs);
    this.sendRequest();
  }

  get idleUs(): number {
    return this.requests.at(-1)?.idleUs ?? 0;
  }

  /** Sends a hedge if one is due, or fails after `RESPONSE_TIMEOUT_US`. Call it only until a request has responded. */
  update(): void {
    if (this.context.activeUs - this.startActiveUs > RESPONSE_TIMEOUT_US) {
      this.listener.onEnd({ failure: { outcome: 'failed', detail: 'the server did not respond' } });
    } else if (this.idleUs > this.hedgeDelayUs) {
      this.hedgeDelayUs *= 2;
      this.sendHedge();
    }
  }

  /** Sends a hedge early. The thresholds double with each one, so that frequent reconnects cannot prevent a response. */
  handleReconnect(): void {
    const backoffFactor = 2 ** this.reconnectHedgeCount;
    this.hedgeDelayUs = backoffFactor * MIN_HEDGE_DELAY_US;
    if (this.idleUs <= backoffFactor * MAX_IDLE_AT_RECONNECT_US) return;
    this.reconnectHedgeCount++;
    this.sendHedge();
  }

  close(): void {
    this.closeRequests(() => true);
  }

  /** The hedge replaces the newest request if that is already a hedge, or if no connection is available. */
  private sendHedge(): void {
    const newestRequest = this.requests.at(-1);
    if (this.requests.length > 1 || this.context.inFlight.backfillCount >= MAX_CONCURRENT_BACKFILLS)
      this.closeRequests((request) => request === newestRequest);
    this.sendRequest();
  }

  private sendRequest(): void {
    const { context, listener } = this;
    const sentActiveUs = context.activeUs;
    const request: RangeRequest = this.source.fetchRange(this.query, {
      ...listener,
      onResponse: () => {
        this.responseDelayUs ??= context.activeUs - sentActiveUs;
        if (this.requests.length > 1) this.closeRequests((other) => other !== request);
        listener.onResponse();
      },
      onEnd: (result) => {
        if (this.requests.length > 1) this.closeRequests((other) => other === request);
        else listener.onEnd(result);
      },
    });
    this.setRequests([...this.requests, request]);
  }

  private closeRequests(predicate: (request: RangeRequest) => boolean): void {
    for (const request of this.requests.filter(predicate)) request.close();
    this.setRequests(this.requests.filter((request) => !predicate(request)));
  }

  private setRequests(requests: RangeRequest[]): void {
    this.context.inFlight.backfillCount += Math.max(1, requests.length) - Math.max(1, this.requests.length);
    this.requests = requests;
  }
}
