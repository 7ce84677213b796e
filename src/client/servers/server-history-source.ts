import type { StreamEvent } from '../../protocol/stream-reader';
import type { Span } from '../../time/span';
import { MS_US } from '../../time/units';
import { isEqual } from '../../util/equality';
import type { HistorySource, RangeListener, RangeQuery, RangeRequest } from '../backfill/history-source';
import { type ClientContext, getServerKind, recordRelayInstance } from '../context';
import { StreamingRequest } from '../transport/streaming-request';
import type { SourceKind } from '../types';
import { MapacheRangeReader } from './mapache/mapache-range-reader';
import { RelayRangeReader } from './relay/relay-range-reader';

/** The maximum clock difference between a relay's replicas. */
const MAX_REPLICA_SKEW_US = 250 * MS_US;

/** The history of the server that provides the live stream: Mapache's live service, or a relay. */
export class ServerHistorySource implements HistorySource {
  constructor(private readonly context: ClientContext) {}

  get kind(): SourceKind {
    return getServerKind(this.context.server);
  }

  getAvailableRange(): Span | undefined {
    const { clock, server } = this.context;
    if (server.windowUs <= 0) return undefined;
    const retainedFromUs = Math.min(
      clock.getNowUs() - server.windowUs,
      server.historyFromUs ?? Number.POSITIVE_INFINITY,
    );
    const fromUs = Math.max(retainedFromUs, server.excludedBeforeUs ?? Number.NEGATIVE_INFINITY);
    return { fromUs, toUs: Number.POSITIVE_INFINITY };
  }

  fetchRange(query: RangeQuery, listener: RangeListener): RangeRequest {
    const { context } = this;
    const { subscription, span, cursorUs } = query;
    const { generatedHistory } = context.server;
    // For Mapache the cursor is a header and the URL is constant, so a browser needs only one CORS preflight.
    const range = context.server.isRelay
      ? { sinceUs: Math.max(cursorUs, context.server.excludedBeforeUs ?? 0), untilUs: span.toUs + MAX_REPLICA_SKEW_US }
      : { lastEventIdUs: cursorUs };
    // The response determines the reader, since the server may have been replaced after the live stream opened.
    let reader: MapacheRangeReader | RelayRangeReader = new MapacheRangeReader(context, query, listener);
    const handleEvents = (events: StreamEvent[]): void => {
      listener.onResponse();
      for (const event of events) {
        if (request.isClosed) return;
        if (event.type === 'hello') {
          recordRelayInstance(context.server, event.instance);
          reader = new RelayRangeReader(query, listener);
          if (!event.generatedHistory || isEqual(event.generatedHistory, generatedHistory)) continue;
          context.server.generatedHistory = event.generatedHistory;
          request.fail({ outcome: 'cut', detail: 'the server has restarted' });
        } else if (event.type !== 'samples' || (event.lane === 'replay' && event.vehicle === subscription.vehicle))
          reader.handleEvent(event);
      }
      if (reader instanceof RelayRangeReader && reader.isAlmostComplete && !request.isClosed)
        context.notifyBackfilled();
    };
    const request = new StreamingRequest(
      context,
      { origin: 'backfill', subscriptions: [subscription], ...range },
      { onEvents: handleEvents, onEnd: (failure) => listener.onEnd({ failure }) },
    );
    return request;
  }
}
