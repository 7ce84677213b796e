import type { Timers } from '../timers';
import type { RequestFailure } from '../types';
import { createResponseFailure, parseJsonResponse } from './streaming-request';
import type { Transport, TransportRequest } from './transport';

const MAX_RESPONSE_LENGTH = 32 * 1024 * 1024;

export interface JsonRequestContext {
  readonly openRequest: Transport;
  readonly timers: Timers;
  /** The clock of timeouts. */
  readonly activeUs: number;
}

export interface JsonResult {
  /** The body of a 200 response, without a gateway's envelope. Undefined if it is not JSON. */
  body?: unknown;
  /** Undefined if the response was not received completely. */
  status?: number;
  failure?: RequestFailure;
  hasTimedOut?: boolean;
  bytes: number;
}

/** One request whose response is a JSON document. It fails if no data arrives for `idleTimeoutUs`. */
export class JsonRequest {
  private lastDataActiveUs: number;
  private cancelTimeout: () => void;
  private readonly closeConnection: () => void;
  private bytes = 0;

  constructor(
    private readonly context: JsonRequestContext,
    request: TransportRequest,
    private readonly idleTimeoutUs: number,
    private readonly onResult: (result: JsonResult) => void,
  ) {
    let text = '';
    let head: { status: number; contentType: string } | undefined;
    this.lastDataActiveUs = context.activeUs;
    this.cancelTimeout = context.timers.schedule(idleTimeoutUs, () => this.checkTimeout());
    this.closeConnection = context.openRequest(request, {
      onHeaders: (status, contentType) => {
        head = { status, contentType };
      },
      onData: ([chunk], bytes) => {
        text += chunk;
        this.bytes += bytes;
        this.lastDataActiveUs = context.activeUs;
        if (text.length > MAX_RESPONSE_LENGTH) this.fail('the response is larger than 32 MiB');
      },
      onEnd: (error) => {
        if (!head || error) return this.fail(error ?? 'the server sent nothing');
        const { status, contentType } = head;
        if (status === 200) this.finish({ status, body: parseJsonResponse(text) });
        else this.finish({ status, failure: createResponseFailure(status, contentType, text) });
      },
    }).close;
  }

  get idleUs(): number {
    return this.context.activeUs - this.lastDataActiveUs;
  }

  /** Ends the request without a result. */
  close(): void {
    this.cancelTimeout();
    this.closeConnection();
  }

  fail(detail: string, hasTimedOut = false): void {
    this.finish({ failure: { outcome: 'failed', detail }, hasTimedOut });
  }

  private checkTimeout(): void {
    const remainingUs = this.idleTimeoutUs - this.idleUs;
    if (remainingUs <= 0) this.fail('the server is not responding', true);
    else this.cancelTimeout = this.context.timers.schedule(remainingUs, () => this.checkTimeout());
  }

  private finish(result: Omit<JsonResult, 'bytes'>): void {
    this.close();
    this.onResult({ ...result, bytes: this.bytes });
  }
}
