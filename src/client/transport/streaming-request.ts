import { parseJson } from '../../protocol/record-buffer';
import { encodeRequest, type StreamRequest } from '../../protocol/request';
import { shiftRequestTime } from '../../protocol/shift-times';
import { type StreamEvent, StreamReader } from '../../protocol/stream-reader';
import type { ClientContext } from '../context';
import { shiftStreamEvent } from '../server-clock-steps';
import type { RequestFailure, TransportKind } from '../types';
import type { RequestHandle } from './transport';

const MAX_ERROR_LENGTH = 4096;

export interface RequestParams extends Omit<StreamRequest, 'frames'> {
  origin: 'live' | 'backfill';
  transport?: TransportKind;
  lastEventIdUs?: number;
}

export interface RequestListener {
  /** The events of one network read, without malformed records and server notices. */
  onEvents(events: StreamEvent[]): void;
  /** Every end of a stream is a failure. On success, the caller closes the request itself. */
  onEnd(failure: RequestFailure): void;
}

export function createAuthorizationHeaders({ token }: { token?: string | undefined }): Record<string, string> {
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** Parses a JSON response, and removes the envelope that Mapache's gateway adds. A service's own `data` field remains. */
export function parseJsonResponse(text: string): unknown {
  const response = parseJson(text) as { status?: unknown; data?: unknown } | null | undefined;
  return response?.status !== undefined && response.data !== undefined ? response.data : response;
}

/** Removes control characters from a server's message, since it may be printed to a terminal, and limits its length. */
function sanitizeMessage(serverMessage: string): string {
  return serverMessage
    .replace(/\p{Cc}+/gu, ' ')
    .trim()
    .slice(0, MAX_ERROR_LENGTH);
}

function createStatusFailure(status: number, serverMessage: string): RequestFailure {
  const detail = `the server answered ${status}${serverMessage && `: ${serverMessage}`}`;
  if (status === 429 || status === 503 || serverMessage.startsWith('limit_exceeded'))
    return { outcome: 'busy', detail };
  return { outcome: [400, 401, 403, 414, 431].includes(status) ? 'refused' : 'failed', detail };
}

export function createResponseFailure(status: number, contentType: string, body: string): RequestFailure {
  if (status === 0 || (status >= 300 && status < 400)) {
    return {
      outcome: 'refused',
      detail: 'the server redirects elsewhere, and a token is only sent to the address it was given for',
    };
  }
  const isHtml = contentType.includes('html');
  if (status === 200) {
    const contentDescription = isHtml ? 'an HTML page, perhaps a login page,' : contentType || 'something';
    return { outcome: 'failed', detail: `the server sent ${contentDescription} in place of a stream` };
  }
  const { error, message, detail } = (parseJsonResponse(body) ?? {}) as Record<string, unknown>;
  const serverMessage = [error, message, detail, isHtml ? '' : body].find((text) => typeof text === 'string') as string;
  return createStatusFailure(status, sanitizeMessage(serverMessage));
}

/** One request to `/live/sse` or `/live/ws`, read as it arrives. */
export class StreamingRequest {
  readonly sentMonoUs: number;
  /** Whether the server has started a valid stream. */
  hasResponded = false;
  isClosed = false;
  private lastDataActiveUs: number;
  /** The server's times on this stream minus the client's. A `ClockStepDetector` converts Mapache's live times. */
  private timeOffsetUs: number;
  private readonly isLive: boolean;
  private readonly handle: RequestHandle;

  constructor(
    private readonly context: ClientContext,
    { origin, transport = 'sse', lastEventIdUs, ...request }: RequestParams,
    private readonly listener: RequestListener,
  ) {
    this.sentMonoUs = context.timers.getMonotonicUs();
    this.lastDataActiveUs = context.activeUs;
    this.isLive = origin === 'live';
    this.timeOffsetUs = this.isLive ? 0 : context.clockSteps.totalUs;
    const isWebSocket = transport === 'ws';
    const query = encodeRequest({
      ...request,
      sinceUs: shiftRequestTime(request.sinceUs, context.clockSteps.totalUs),
      untilUs: shiftRequestTime(request.untilUs, context.clockSteps.totalUs),
      frames: context.includeRecords ? 'rows' : 'columns',
    });
    const url = isWebSocket
      ? `${context.baseUrl.replace(/^http/, 'ws')}/live/ws?${query}${context.token ? `&token=${encodeURIComponent(context.token)}` : ''}`
      : `${context.baseUrl}/live/sse?${query}`;
    const headers = isWebSocket ? {} : createAuthorizationHeaders(context);
    if (lastEventIdUs !== undefined)
      headers['Last-Event-ID'] = String(Math.max(1, Math.floor(context.clockSteps.convertCursor(lastEventIdUs))));

    const reader = new StreamReader(context.includeRecords);
    let errorResponse: { status: number; contentType: string; body: string } | undefined;
    const failWithErrorResponse = (): void =>
      this.fail(createResponseFailure(errorResponse!.status, errorResponse!.contentType, errorResponse!.body));
    this.handle = context.openRequest(
      { url, headers },
      {
        onHeaders: (status, contentType) => {
          if (status !== 200 || !contentType.includes('text/event-stream'))
            errorResponse = { status, contentType, body: '' };
          if (errorResponse && status === 200) failWithErrorResponse();
        },
        onData: (texts, bytes) => {
          this.lastDataActiveUs = context.activeUs;
          context.requestLog.totals.bytes += bytes;
          if (origin === 'backfill') context.requestLog.totals.backfillBytes += bytes;
          if (!errorResponse)
            return this.handleEvents(isWebSocket ? reader.readFrames(texts) : reader.readSse(texts[0]!));
          errorResponse.body += texts[0];
          if (errorResponse.body.length > MAX_ERROR_LENGTH) failWithErrorResponse();
        },
        onEnd: (error) => {
          if (errorResponse) failWithErrorResponse();
          else
            this.fail({
              outcome: this.hasResponded ? 'cut' : 'failed',
              detail: error ?? 'the server ended the stream',
            });
        },
      },
    );
  }

  /** The active time since data last arrived. */
  get idleUs(): number {
    return this.context.activeUs - this.lastDataActiveUs;
  }

  close(): void {
    this.isClosed = true;
    this.handle.close();
  }

  fail(failure: RequestFailure): void {
    if (this.isClosed) return;
    this.close();
    this.listener.onEnd(failure);
  }

  private handleEvents(events: StreamEvent[]): void {
    const { requestLog, warnings, clockSteps, uncertainSpans } = this.context;
    const forwardedEvents: StreamEvent[] = [];
    let failure: RequestFailure | undefined;
    for (const serverEvent of events) {
      if (serverEvent.type === 'hello')
        this.timeOffsetUs = clockSteps.resolveOffsetUs(serverEvent, this.sentMonoUs, this.isLive);
      const event = shiftStreamEvent(serverEvent, -this.timeOffsetUs);
      if (event.type === 'samples' && !this.isLive && !this.context.server.isRelay) {
        clockSteps.removeSamplesBeforeStep(event);
        if (event.names.length === 0) continue;
      }
      if ('uncertain' in event) for (const span of event.uncertain ?? []) uncertainSpans.add(span.vehicle, span);
      if (event.type === 'malformed' || event.type === 'oversize' || event.type === 'broken')
        requestLog.totals.malformedCount++;
      if (event.type === 'oversize') {
        warnings.set(
          `oversize ${event.name}`,
          `Skipped a sample of ${sanitizeMessage(event.name ?? 'an unnamed signal')} that is over 16 MiB.`,
        );
      } else if (event.type === 'broken') failure = { outcome: 'cut', detail: sanitizeMessage(event.reason) };
      else if (event.type === 'notice') {
        const serverMessage = sanitizeMessage(event.error);
        failure = this.hasResponded
          ? { outcome: 'cut', detail: serverMessage }
          : createStatusFailure(event.status, serverMessage);
      } else if (event.type !== 'malformed') forwardedEvents.push(event);
      if (failure) break;
      this.hasResponded ||= forwardedEvents.length > 0;
    }
    if (forwardedEvents.length > 0 && !this.isClosed) this.listener.onEvents(forwardedEvents);
    if (failure) this.fail(failure);
  }
}
