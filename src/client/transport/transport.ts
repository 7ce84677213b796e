/** The client's only I/O. All other client code is driven by these callbacks and a timer. */

import { getErrorMessage } from '../../util/errors';
import { ReadCoalescer } from './read-coalescer';

export interface TransportRequest {
  /** A `ws:` or `wss:` URL opens a WebSocket. */
  url: string;
  headers: Record<string, string>;
  /** With a body, the method is POST. */
  body?: string | undefined;
}

export interface TransportListener {
  /** The status and content type of an HTTP response. A redirect that was not followed may have the status 0. */
  onHeaders(status: number, contentType: string): void;
  /** One read of an HTTP body, or the WebSocket frames that arrived together. */
  onData(texts: string[], bytes: number): void;
  onEnd(error?: string): void;
}

export interface RequestHandle {
  setPaused(isPaused: boolean): void;
  /** The listener is not called after this. */
  close(): void;
}

/** Starts a request. It never calls `listener` synchronously. */
export type Transport = (request: TransportRequest, listener: TransportListener) => RequestHandle;

/** The subset of WebSocket that the client uses. Only the `ws` package's implementation can pause. */
export type WebSocketConstructor = new (
  url: string,
) => Pick<WebSocket, 'onmessage' | 'onclose' | 'onerror' | 'close'> & {
  pause?(): void;
  resume?(): void;
  terminate?(): void;
};

/**
 * A browser may return megabytes in one read. Decoding small chunks reuses memory, whereas one large string needs new
 * pages.
 */
const DECODE_CHUNK_BYTES = 48 * 1024;

/** Node's `fetch` rejects with a generic message, and has the specific one in `cause`. */
export function getCauseMessage(error: unknown): string {
  return (error instanceof Error && error.cause instanceof Error && error.cause.message) || getErrorMessage(error);
}

function openHttpRequest(
  fetchFunction: typeof fetch,
  getFlushIntervalMs: () => number,
  { url, headers, body }: TransportRequest,
  listener: TransportListener,
): RequestHandle {
  const abortController = new AbortController();
  let resumePromise: Promise<void> | undefined;
  let resume = (): void => {};
  /**
   * Awaits `operation`, and then the end of any pause. Returns undefined if the request failed or was closed. Errors
   * thrown by `listener` are not caught.
   */
  const runOperation = async <Result>(operation: () => Promise<Result>): Promise<Result | undefined> => {
    try {
      const result = await operation();
      await resumePromise;
      return abortController.signal.aborted ? undefined : result;
    } catch (error) {
      await resumePromise;
      if (!abortController.signal.aborted) listener.onEnd(getCauseMessage(error));
      return undefined;
    }
  };
  const readResponse = async (): Promise<void> => {
    // Without `no-store`, Chromium delays a request while another to the same URL is in flight.
    const init = {
      headers,
      signal: abortController.signal,
      cache: 'no-store',
      ...(body && { method: 'POST', body }),
    } as const;
    const response = await runOperation(() =>
      fetchFunction(url, { ...init, redirect: headers.Authorization ? 'manual' : 'follow' }),
    );
    if (!response) return;
    listener.onHeaders(response.status, response.headers.get('Content-Type') ?? '');
    const reader = response.body?.getReader();
    const decoder = new TextDecoder();
    const coalescer = new ReadCoalescer(getFlushIntervalMs, performance.now());
    for (;;) {
      const readStartMs = performance.now();
      const readResult = await runOperation(async () => (await reader?.read()) ?? { value: undefined });
      if (!readResult) return;
      if (!readResult.value) return listener.onEnd();
      const hasWaited = performance.now() - readStartMs >= 1;
      for (
        let offset = 0;
        offset < readResult.value.length && !abortController.signal.aborted;
        offset += DECODE_CHUNK_BYTES
      ) {
        const chunk = readResult.value.subarray(offset, offset + DECODE_CHUNK_BYTES);
        listener.onData([decoder.decode(chunk, { stream: true })], chunk.length);
      }
      const delayMs = coalescer.computeDelayMs(readResult.value.length, hasWaited, performance.now());
      if (delayMs > 0) await new Promise((resolve) => setTimeout(resolve, delayMs));
    }
  };
  void readResponse();
  return {
    setPaused(isPaused) {
      if (isPaused) {
        resumePromise ??= new Promise((resolve) => {
          resume = resolve;
        });
      } else {
        resumePromise = undefined;
        resume();
      }
    },
    close: () => abortController.abort(),
  };
}

function openWebSocket(WebSocketClass: WebSocketConstructor, url: string, listener: TransportListener): RequestHandle {
  let isOpen = true;
  let frames: string[] = [];
  const flush = (): void => {
    const texts = frames;
    frames = [];
    const bytes = texts.reduce((sum, text) => sum + text.length, 0);
    if (isOpen && texts.length > 0) listener.onData(texts, bytes);
  };
  const handleEnd = (error?: string): void => {
    flush();
    if (isOpen) listener.onEnd(error);
    isOpen = false;
  };
  let socket: InstanceType<WebSocketConstructor> | undefined;
  try {
    socket = new WebSocketClass(url);
    // Mapache sends one frame per sample. The timer batches the frames that arrive together.
    socket.onmessage = ({ data }) => frames.push(String(data)) === 1 && setTimeout(flush);
    socket.onclose = ({ reason }) => handleEnd(reason || undefined);
    socket.onerror = () => handleEnd('the WebSocket failed');
  } catch {
    // The error is not forwarded: it may quote the URL, which contains the token.
    queueMicrotask(() => handleEnd('the WebSocket could not be created'));
  }
  return {
    setPaused: (isPaused) => (isPaused ? socket?.pause?.() : socket?.resume?.()),
    close() {
      isOpen = false;
      if (socket?.terminate) socket.terminate();
      else socket?.close();
    },
  };
}

export function createTransport(
  fetchFunction: typeof fetch,
  WebSocketClass: WebSocketConstructor,
  getFlushIntervalMs: () => number,
): Transport {
  return (request, listener) =>
    request.url.startsWith('ws')
      ? openWebSocket(WebSocketClass, request.url, listener)
      : openHttpRequest(fetchFunction, getFlushIntervalMs, request, listener);
}
