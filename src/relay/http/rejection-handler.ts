import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ServerNotice } from '../../protocol/messages';
import type { Logger } from '../logger';
import { sendJson } from './responses';

export interface RequestRejection {
  code: ServerNotice['code'] | 'forbidden';
  status: number;
  error: string;
}

/** Counts, logs and answers the requests that the relay rejects. */
export class RejectionHandler {
  readonly countsByCode = new Map<RequestRejection['code'], number>();

  constructor(private readonly logger: Logger) {}

  recordRejection(request: IncomingMessage, { code, error }: RequestRejection): void {
    this.countsByCode.set(code, (this.countsByCode.get(code) ?? 0) + 1);
    // The request URL may contain the token, so it is never logged.
    const fields = { reason: code, client: request.socket.remoteAddress };
    this.logger.warnThrottled(code, fields, `refused: ${error.slice(0, 300)}`);
  }

  /** Records `rejection` and sends it as an HTTP error. */
  rejectRequest(request: IncomingMessage, response: ServerResponse, rejection: RequestRejection): void {
    this.recordRejection(request, rejection);
    if (rejection.status === 401) response.setHeader('WWW-Authenticate', 'Bearer');
    sendJson(response, rejection.status, { error: rejection.error });
  }
}
