import type { TransportKind } from '../../../client/types';
import { ConnectionCoordinator, MAX_SSE_STREAMS } from './connection-coordinator';
import { FetchFailureDiagnoser } from './fetch-diagnostics';

const CONNECTION_LIMIT_MESSAGE = `this browser has no connection to spare for the server: ${MAX_SSE_STREAMS} other live streams are using them, and WebSocket is not in use or doesn't get through. Close a window, or let /live/ws or HTTP/2 through the server's proxy`;

/**
 * Whether `origin` uses HTTP/1, or undefined if unknown. Browsers use HTTP/2 only over TLS, and report the protocol
 * only for the page's origin or one that allows timing access.
 */
function isConnectionLimited(origin: string): boolean | undefined {
  if (origin.startsWith('http:')) return true;
  const entries = performance.getEntriesByType('resource') as PerformanceResourceTiming[];
  const timing = entries.findLast(({ name, nextHopProtocol }) => nextHopProtocol && name.startsWith(`${origin}/`));
  return timing?.nextHopProtocol.startsWith('http/1');
}

/**
 * Returns the client's `fetch` for a browser. It shares the connection limit with other tabs, and its errors say why a
 * request failed.
 */
export function createBrowserFetch(
  server: string,
  onPreferredTransport: (transport: TransportKind) => void,
): typeof fetch {
  const { origin } = new URL(server);
  const diagnoser = new FetchFailureDiagnoser(server, location.origin);
  const coordinator = new ConnectionCoordinator({
    channel: new BroadcastChannel(`pitwall.windows.v1 ${origin}`),
    getWallClockMs: Date.now,
    isConnectionLimited: () => isConnectionLimited(origin),
    onPreferredTransport,
  });
  return async (url, init = {}) => {
    const { host, searchParams: query } = new URL(String(url));
    const requestsHistory = query.has('since') || query.has('until') || new Headers(init.headers).has('Last-Event-ID');
    const abortController = new AbortController();
    // The client aborts every request when it is finished with it, whatever the outcome.
    init.signal?.addEventListener('abort', () => abortController.abort());
    if (query.get('backfill') === '0' && !requestsHistory) {
      const release = coordinator.acquireSlot(query.get('vehicle_id')!, () =>
        abortController.abort(new Error(CONNECTION_LIMIT_MESSAGE)),
      );
      init.signal?.addEventListener('abort', release);
    }
    try {
      return await fetch(url, { ...init, signal: abortController.signal });
    } catch (error) {
      if (abortController.signal.aborted) throw error;
      if (String(url).startsWith(`${server}/live/`)) throw new Error(diagnoser.describeFailure(init.headers));
      throw new Error(`nothing answers at ${host}, or the browser blocks it (CORS or mixed content)`);
    }
  };
}
