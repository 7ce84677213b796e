import { findSourceProblems } from '../../protocol/sources';
import type { IngestPipeline } from '../ingest/pipeline';
import type { StreamManager } from '../streaming/stream-manager';
import { createMetrics, getStats } from './metrics';
import type { RejectionHandler } from './rejection-handler';
import { sendJson, sendResponse } from './responses';
import type { Route } from './route';
import { StreamEndpoints } from './stream-endpoints';

export interface RouteDependencies {
  pipeline: IngestPipeline;
  streams: StreamManager;
  rejections: RejectionHandler;
  version: string;
}

/** Creates the relay's route table. A path that is not in it is served from the dashboard's static files. */
export function createRoutes({ pipeline, streams, rejections, version }: RouteDependencies): Route[] {
  const streamEndpoints = new StreamEndpoints(streams, rejections);
  const metricsRegistry = createMetrics(pipeline, streams, rejections.countsByCode);
  return [
    {
      method: 'GET',
      path: '/live/sse',
      access: 'token',
      handleRequest: (context) => streamEndpoints.handleSseRequest(context),
    },
    {
      method: 'GET',
      path: '/live/ws',
      access: 'token',
      handleRequest: (context) => streamEndpoints.handleMissingUpgrade(context),
      upgradeHandler: streamEndpoints,
    },
    {
      method: 'GET',
      path: '/live/ping',
      access: 'origin',
      handleRequest: ({ response }) => sendJson(response, 200, { message: `Pitwall v${version} is online!` }),
    },
    {
      method: 'GET',
      path: '/live/stats',
      access: 'token',
      handleRequest: ({ response }) => sendJson(response, 200, getStats(pipeline, streams)),
    },
    {
      method: 'GET',
      path: '/live/catalogue',
      access: 'token',
      handleRequest: ({ response }) => sendJson(response, 200, pipeline.history.getCatalogue(pipeline.clock())),
    },
    {
      method: 'GET',
      path: '/live/sources',
      access: 'token',
      handleRequest: ({ response }) => sendJson(response, 200, pipeline.getSourcesReport()),
    },
    {
      method: 'GET',
      path: '/live/sources/problems',
      access: 'token',
      handleRequest: ({ response }) =>
        sendJson(response, 200, { problems: findSourceProblems(pipeline.getSourcesReport()) }),
    },
    {
      method: 'GET',
      path: '/metrics',
      access: 'token',
      handleRequest: async ({ response }) =>
        sendResponse(response, 200, metricsRegistry.contentType, await metricsRegistry.metrics()),
    },
    {
      // A load balancer may use any method and host name, and the response contains no telemetry.
      method: 'ANY',
      path: '/readyz',
      access: 'unrestricted',
      handleRequest({ response }) {
        const brokerConnected = pipeline.watermark.isConnected;
        const ready = brokerConnected && !streams.isClosing;
        sendJson(response, ready ? 200 : 503, { ready, brokerConnected });
      },
    },
  ];
}
